"""The settings that choose a terrain, for any task that has one."""

import os
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from radar_envs.settings import Settings

DEFAULT_ORIGIN_DEG = (32.4005, -117.1993)  # the localization paper's site O, off San Diego
MAX_TILES = 256

_TILE_SUFFIXES = (".tif", ".tiff", ".hgt", ".hgt.zip", ".dt0", ".dt1", ".dt2", ".asc", ".img")


class TerrainSettings(Settings):
    """A raster and where the scene lies on it, or the seed of generated ground."""

    terrain: str | tuple[str, ...] | None = Field(
        None,
        description="An elevation raster, a list of tiles or their folder. Default: generated.",
    )
    origin: tuple[float, float] = Field(
        DEFAULT_ORIGIN_DEG,
        description="`[latitude, longitude]` of the scene's origin on the raster, in degrees.",
    )
    below_sea_level: Literal["land", "sea"] | None = Field(
        None, description="What a raster's negative heights are. Default: land, down to -450 m."
    )
    terrain_height_unit: Literal["m", "ft"] | None = Field(
        None, description="The unit of heights in a raster that declares none. Default: metres."
    )
    terrain_crs: str | None = Field(
        None, description="The coordinate system of a raster that declares none, as `EPSG:4326`."
    )
    terrain_seed: int = Field(0, ge=0, description="Which terrain is generated.")

    @field_validator("terrain", mode="before")
    @classmethod
    def _paths_as_text(cls, terrain: Any) -> Any:
        if isinstance(terrain, list | tuple):
            if not 1 <= len(terrain) <= MAX_TILES:
                raise ValueError(f"give between 1 and {MAX_TILES} tiles")
            return tuple(map(cls._paths_as_text, terrain))
        return os.fspath(terrain) if isinstance(terrain, os.PathLike) else terrain

    @model_validator(mode="after")
    def _describes_a_raster(self) -> Self:
        if abs(self.origin[0]) > 90 or not -180 <= self.origin[1] <= 360:
            raise ValueError(f"origin={list(self.origin)} must be [latitude, longitude] in degrees")
        for name in ("origin", "terrain_height_unit", "terrain_crs"):
            if not self.terrain and getattr(self, name) != type(self).model_fields[name].default:
                raise ValueError(f"{name} applies to a raster, so it needs terrain='file.tif'")
        return self


def terrain_files(terrain: str | tuple[str, ...]) -> list[Path]:
    """The tiles that a `terrain` setting names, in the order of their precedence."""
    names = [terrain] if isinstance(terrain, str) else terrain
    paths = [tile.resolve() for name in names for tile in _tiles(Path(name).expanduser())]
    if len(paths) > MAX_TILES:
        raise ValueError(f"terrain has {len(paths)} tiles, and the limit is {MAX_TILES}")
    return paths


def _tiles(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise ValueError(f"cannot read terrain '{path}': there is no such file")
    tiles = [tile for tile in path.glob("[!.]*") if tile.name.lower().endswith(_TILE_SUFFIXES)]
    if not tiles:
        raise ValueError(f"terrain folder '{path}' holds no {', '.join(_TILE_SUFFIXES)} file")
    return sorted(tiles)
