"""The settings of the STAP tasks."""

import math
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from radar_envs.stap.geometry import MAX_OFFSET_M, SITES_M
from radar_envs.world.terrain import TerrainSettings

ARRAY_COLUMNS, ARRAY_ROWS = 48, 5
MAX_SCNR_DB = 60.0

Site = Annotated[
    str | tuple[float, float],
    Field(
        description="`O`, `N`, `NW`, `W`, `SW`, `S`, `SE`, `E`, `NE`, an offset from O as"
        " `[north_m, east_m]`, or `random` for a new offset each episode."
    ),
]
Scnr = Annotated[
    float | tuple[float, float],
    Field(description="Mean output SCNR (Eq 10), or `[low, high]` to draw it each episode."),
]
Cnr = Annotated[
    float, Field(ge=-60, le=40, description="Clutter-to-noise ratio in one channel at site O.")
]
ElevationCells = Annotated[
    int, Field(ge=1, le=1024, description="Steering elevations across the area's 0.2°.")
]


class SiteSettings(TerrainSettings):
    """The platform and its array over the terrain, whose origin is site O."""

    site: Site = "O"
    platform_height_m: float = Field(
        1000.0, ge=-400, le=8000, description="Height of the platform above sea level."
    )
    cnr_db: Cnr = 20.0
    subarrays: int = Field(16, ge=2, description="Channels across the array; divides 48.")

    @property
    def offset_m(self) -> tuple[float, float] | None:
        """The platform's offset north and east of O, or `None` if each episode draws one."""
        return SITES_M.get(self.site) if isinstance(self.site, str) else self.site

    @field_validator("site")
    @classmethod
    def _known_site(cls, site: str | tuple[float, float]) -> str | tuple[float, float]:
        if not isinstance(site, str):
            if math.hypot(*site) > MAX_OFFSET_M:
                raise ValueError(f"a site lies at most {MAX_OFFSET_M:,.0f} m from O")
            return site
        for name in (*SITES_M, "random"):
            if name.lower() == site.strip().lower():
                return name
        raise ValueError(f"unknown site; use {', '.join(SITES_M)}, random or [north_m, east_m]")

    @field_validator("subarrays")
    @classmethod
    def _whole_subarrays(cls, subarrays: int) -> int:
        if ARRAY_COLUMNS % subarrays:
            raise ValueError(f"subarrays must divide {ARRAY_COLUMNS} columns")
        return subarrays


class StapSettings(SiteSettings):
    """The targets, the looks and the heatmap grid."""

    scnr_db: Scnr = 20.0
    max_offset_m: float = Field(
        1500.0, gt=0, le=MAX_OFFSET_M, description="Radius of the disc that `random` sites fill."
    )
    vertical_subarrays: Literal[1, 5] = Field(
        1, description="Channels up the array. With 5, elevation is observable."
    )
    snapshots: int = Field(100, ge=1, le=100_000, description="K, the returns in each range bin.")
    covariance: Literal["estimated", "known"] = Field(
        "estimated", description="Whiten by K target-free snapshots, or by the true Σ."
    )
    diagonal_loading_db: float | None = Field(
        None, ge=-20, le=60, description="Loading of the estimate, over the noise. Allows K < L."
    )
    range_bins: int = Field(5, ge=1, le=64, description="κ, the 30 m bins of the area.")
    azimuth_cells: int = Field(
        26, ge=2, le=1024, description="Steering azimuths across the area's 10°."
    )
    elevation_cells: ElevationCells = 21

    @property
    def channels(self) -> int:
        """L, the number of receive channels."""
        return self.subarrays * self.vertical_subarrays

    @property
    def tensor_shape(self) -> tuple[int, int, int]:
        return self.range_bins, self.azimuth_cells, self.elevation_cells

    @property
    def scnr_range_db(self) -> tuple[float, float]:
        return self.scnr_db if isinstance(self.scnr_db, tuple) else (self.scnr_db, self.scnr_db)

    @property
    def loading(self) -> float:
        """What is added to the estimate's diagonal, in units of the noise power."""
        return 0.0 if self.diagonal_loading_db is None else 10 ** (self.diagonal_loading_db / 10)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        low_db, high_db = self.scnr_range_db
        if not -MAX_SCNR_DB <= low_db <= high_db <= MAX_SCNR_DB:
            raise ValueError(
                f"scnr_db={self.scnr_db} must lie within ±{MAX_SCNR_DB:.0f} dB, the lower first"
            )
        if self.covariance == "known" and self.loading:
            raise ValueError("diagonal_loading_db loads an estimate: use covariance='estimated'")
        if self.covariance == "estimated" and self.snapshots < self.channels and not self.loading:
            raise ValueError(
                f"snapshots={self.snapshots} is too few to estimate the covariance of"
                f" {self.channels} channels: use at least {self.channels}, diagonal_loading_db,"
                " or covariance='known'"
            )
        return self


class AdaptationSettings(StapSettings):
    """An episode stays at one site: first labelled targets, then scored ones."""

    site: Site = "random"
    labelled_targets: int = Field(
        64, ge=0, le=100_000, description="Targets whose position is revealed after the answer."
    )
    scored_targets: int = Field(
        64, ge=1, le=100_000, description="Targets that follow, scored and never revealed."
    )


class SearchSettings(StapSettings):
    """One weak target, and a transmit beam to steer. `scnr_db` holds under the narrowest beam."""

    scnr_db: Scnr = -14.0
    cnr_db: Cnr = 0.0
    elevation_cells: ElevationCells = 1
    look_price_m: float = Field(
        10.0, ge=0, le=1e6, description="What one look costs, in metres of error."
    )
    max_looks: int = Field(
        32, ge=1, le=10_000, description="After this many looks, the next action commits."
    )
