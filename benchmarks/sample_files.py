"""Made-up files of any size, in the formats that users bring."""

from pathlib import Path

import numpy as np
import pandas as pd
import rasterio

from radar_envs.world.terrain import DEFAULT_ORIGIN_DEG

_ROWS_A_FLIGHT = 250


def flights(folder: Path, rows: int) -> Path:
    """Circling aircraft, in OpenSky's layout."""
    aircraft, sample = np.divmod(np.arange(rows), _ROWS_A_FLIGHT)
    place_deg = 0.004 * (1 + aircraft % 10) * np.exp(0.1j * sample)
    table = {
        "time": 1_700_000_000 + 5 * sample,
        "icao24": [f"{number:06x}" for number in aircraft],
        "lat": 50 + place_deg.real,
        "lon": 8 + place_deg.imag,
        "onground": False,
        "geoaltitude": 300 + sample,
    }
    path = folder / f"flights-{rows}.csv"
    pd.DataFrame(table).to_csv(path, index=False)
    return path


def terrain(folder: Path, side: int) -> Path:
    """Rolling hills in a one-degree GeoTIFF around site O."""
    waves = np.sin(np.linspace(0, 150, side, dtype=np.float32))
    latitude, longitude = DEFAULT_ORIGIN_DEG
    transform = rasterio.Affine(1 / side, 0, longitude - 0.5, 0, -1 / side, latitude + 0.5)
    path = folder / f"terrain-{side}.tif"
    with rasterio.open(path, "w", "GTiff", side, side, 1, "EPSG:4326", transform, "int16") as tile:
        tile.write((120 + 100 * np.outer(waves, waves)).astype(np.int16), 1)
    return path
