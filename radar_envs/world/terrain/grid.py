"""Square grids of metres about an origin, and the heights on them."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

MAX_HALF_CELLS = 2048


class Grid(NamedTuple):
    """Points `cell_m` apart: the origin, and `half_cells` more in each direction."""

    cell_m: float
    half_cells: int

    @classmethod
    def covering(cls, side_m: float, cell_m: float) -> "Grid":
        """The smallest grid that holds a square centred on the origin."""
        if not 0 < side_m <= 2 * MAX_HALF_CELLS * cell_m:
            raise ValueError(
                f"terrain {side_m:,g} m across must take between 1 and {2 * MAX_HALF_CELLS:,}"
                f" cells a side, which cells of {cell_m:g} m do not"
            )
        return cls(cell_m, math.ceil(side_m / 2 / cell_m))

    @property
    def axis_m(self) -> NDArray[np.float64]:
        """How far north of the origin each row lies, and how far east each column."""
        return np.arange(-self.half_cells, self.half_cells + 1, dtype=np.float64) * self.cell_m

    @property
    def shape(self) -> tuple[int, int]:
        return 2 * self.half_cells + 1, 2 * self.half_cells + 1


class Heights(NamedTuple):
    """Above sea level, indexed by [north, east]."""

    height_m: NDArray[np.float32]
    is_sea: NDArray[np.bool_]


class Region(NamedTuple):
    """The points that a raster must cover. `where` completes "it needs heights ... the origin"."""

    north_m: tuple[float, ...]
    east_m: tuple[float, ...]
    where: str
