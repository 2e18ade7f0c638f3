"""The ground under a square region, and which places it hides from each other."""

import math
from typing import NamedTuple

import numpy as np

from radar_envs.compiled.algebra import Vector
from radar_envs.compiled.jit import compiled
from radar_envs.compiled.records import Array
from radar_envs.world.terrain import Grid

RADIO_EARTH_RADIUS_M = 4 / 3 * 6_371_000.0  # refraction bends a ray towards the ground


class Ground(NamedTuple):
    """Without heights it is a plane, which hides nothing."""

    height_m: Array  # [north, east]
    cell_m: float
    corner_m: float  # east and north of the first point, from the region's corner
    # [southward, westward, north, east]: from each cell, the steepest that the ground can rise
    # towards any place in that quarter of the compass.
    steepest: Array


def flat_ground() -> Ground:
    return Ground(np.zeros((0, 0), np.float32), 1.0, 0.0, np.zeros((2, 2, 0, 0), np.float32))


def centred_ground(height_m: Array, grid: Grid, region_m: float) -> Ground:
    height_m = np.array(height_m, np.float32, order="C")
    steepest = np.empty((2, 2, len(height_m) - 1, len(height_m) - 1), np.float32)
    for southward, westward in np.ndindex(2, 2):
        mirror = np.s_[:: 1 - 2 * southward, :: 1 - 2 * westward]
        steepest[southward, westward][mirror] = _rise_per_cell_m(height_m[mirror]) / grid.cell_m
    corner_m = region_m / 2 - grid.half_cells * grid.cell_m
    return Ground(height_m, float(grid.cell_m), corner_m, steepest)


def _rise_per_cell_m(height_m: Array) -> Array:
    """Towards the north-east. Near ground is bounded by its slopes, and far ground by its peaks."""
    northward, eastward = (np.diff(height_m, axis=axis).clip(min=0) for axis in (0, 1))
    rise_m = np.hypot(
        np.maximum(northward[:, :-1], northward[:, 1:]), np.maximum(eastward[:-1], eastward[1:])
    )
    lowest_m, highest_m = -_spread(-height_m, 1)[:-1, :-1], _spread(height_m, 1)[:-1, :-1]
    for cells in (1, 2):
        rise_m, highest_m = _spread(rise_m, cells), _spread(highest_m, cells)
    reach = 3  # cells
    while reach < len(rise_m):
        highest_m = _spread(highest_m, reach // 2)
        rise_m = np.maximum(rise_m, (highest_m - lowest_m) / reach)
        reach += reach // 2
    return rise_m


def _spread(values: Array, cells: int) -> Array:
    """The greatest of each value and those this far to its north, east and north-east."""
    spread = values.copy()
    np.maximum(spread[:-cells], values[cells:], out=spread[:-cells])
    np.maximum(spread[:, :-cells], spread[:, cells:], out=spread[:, :-cells])
    return spread


@compiled
def _locate(ground: Ground, along_m: float) -> tuple[np.uintp, float]:
    """A cell on either axis, and the share of it that lies behind. Unsigned indexes faster."""
    place = min(max((along_m - ground.corner_m) / ground.cell_m, 0.0), len(ground.height_m) - 1.001)
    return np.uintp(int(place)), place - math.floor(place)


@compiled
def ground_height_m(ground: Ground, east_m: float, north_m: float) -> float:
    """Bilinear between the grid's points, and level beyond its edge."""
    heights, one = ground.height_m, np.uintp(1)
    if not len(heights):
        return 0.0
    (column, across), (row, up) = _locate(ground, east_m), _locate(ground, north_m)
    south_m = (1 - across) * heights[row, column] + across * heights[row, column + one]
    beyond_m = (1 - across) * heights[row + one, column] + across * heights[row + one, column + one]
    return (1 - up) * south_m + up * beyond_m


@compiled
def in_sight(ground: Ground, eye_m: Vector, place_m: Vector) -> bool:
    """Whether the ray between two places clears the ground.

    It strides as far as the ground ahead could not reach it, and at least a quarter of a cell.
    """
    if not len(ground.height_m):
        return True
    length_m = math.sqrt((place_m[0] - eye_m[0]) ** 2 + (place_m[1] - eye_m[1]) ** 2) + 1e-9
    east, north = (place_m[0] - eye_m[0]) / length_m, (place_m[1] - eye_m[1]) / length_m
    climb = (place_m[2] - eye_m[2]) / length_m
    ahead, along_m = ground.steepest[int(north < 0), int(east < 0)], ground.cell_m / 4
    while along_m < length_m:
        east_m, north_m = eye_m[0] + along_m * east, eye_m[1] + along_m * north
        ray_m = eye_m[2] + along_m * (climb - (length_m - along_m) / (2 * RADIO_EARTH_RADIUS_M))
        rising = climb - (length_m - 2 * along_m) / (2 * RADIO_EARTH_RADIUS_M)  # and ever more so
        clear_m = ray_m - ground_height_m(ground, east_m, north_m)
        if clear_m < 0:
            return False
        closing = ahead[_locate(ground, north_m)[0], _locate(ground, east_m)[0]] - rising
        along_m += max(clear_m / max(closing, 1e-9), ground.cell_m / 4)
    return True
