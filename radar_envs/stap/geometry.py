"""Where the platform and the constrained area are (Tables I and II).

Positions are metres north and east of site O. Bearings run clockwise from north.
"""

import math

import numpy as np

SCENE_CENTRE_M = (16_635.0, 14_080.0)
SITES_M = {  # Table II's latitudes and longitudes, in Table III's order
    "O": (0.0, 0.0),
    "N": (998.0, 0.0),
    "NW": (721.0, -687.0),
    "W": (0.0, -997.0),
    "SW": (-721.0, -687.0),
    "S": (-998.0, 0.0),
    "SE": (-721.0, 687.0),
    "E": (0.0, 997.0),
    "NE": (721.0, 687.0),
}
MAX_OFFSET_M = 10_000.0

RANGE_AT_O_M = 14_613.0
BIN_M = 30.0
AZIMUTH_RAD = math.radians(25.0)
HALF_AZIMUTH_RAD = math.radians(5.0)
HALF_ELEVATION_RAD = math.radians(0.1)
EARTH_RADIUS_M = 6_371_000.0


def half_extent_m(range_bins: int) -> tuple[float, float, float]:
    """The metres that one unit of action spans at site O, in range, azimuth and elevation."""
    return (
        range_bins * BIN_M / 2,
        RANGE_AT_O_M * HALF_AZIMUTH_RAD,
        RANGE_AT_O_M * HALF_ELEVATION_RAD,
    )


def cell_actions(shape: tuple[int, ...]) -> list[np.ndarray]:
    """The action at the middle of each cell, along each axis of a tensor of this shape."""
    bins, *angles = shape
    ranges = (2 * np.arange(bins) + 1) / bins - 1
    return [ranges, *(np.linspace(-1, 1, cells) if cells > 1 else np.zeros(1) for cells in angles)]
