"""A grid over the region that holds only the cells that some node covers."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

OUTSIDE = -1
_CELLS_PER_RADIUS = 4
_MOST_CELLS_PER_RADIUS = 12


class CoveredCells(NamedTuple):
    """Cells are numbered across the whole batch."""

    of_node: NDArray[np.int32]  # (worlds, nodes, candidates), or OUTSIDE
    worlds: NDArray[np.int64]  # each cell's
    area_km2: float


def covered_cells(
    places_km: NDArray[np.float64], radii_km: NDArray[np.float64], region_km: float
) -> CoveredCells:
    """A node covers the cell that it stands in, and those whose centres are in its disc."""
    side_km = max(radii_km.mean() / _CELLS_PER_RADIUS, radii_km.max() / _MOST_CELLS_PER_RADIUS)
    across = math.ceil(region_km / max(side_km, 1e-3))
    side_km = region_km / across
    reach = min(math.ceil(radii_km.max() / side_km), across)
    offsets = np.stack(np.meshgrid(*[np.arange(-reach, reach + 1)] * 2), axis=-1).reshape(-1, 2)
    home = np.minimum(places_km // side_km, across - 1).astype(np.int64)
    cells = home[:, :, None] + offsets
    gaps_km = np.linalg.norm((cells + 0.5) * side_km - places_km[:, :, None], axis=-1)
    covered = (gaps_km <= radii_km[:, None]) | ~offsets.any(axis=1)
    covered &= ((cells >= 0) & (cells < across)).all(axis=-1)
    codes = (np.arange(len(cells))[:, None, None] * across + cells[..., 0]) * across + cells[..., 1]
    of_node = np.full(codes.shape, OUTSIDE, np.int32)
    distinct, of_node[covered] = np.unique(codes[covered], return_inverse=True)
    return CoveredCells(of_node, distinct // across**2, side_km**2)
