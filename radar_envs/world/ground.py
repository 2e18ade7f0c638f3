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
    top_m: float
    steepest: float  # slope, in any direction


def flat_ground() -> Ground:
    return Ground(np.zeros((0, 0), np.float32), 1.0, 0.0, 0.0, 0.0)


def centred_ground(height_m: Array, grid: Grid, region_m: float) -> Ground:
    height_m = np.array(height_m, np.float32, order="C")
    rises_m = (float(np.abs(np.diff(height_m, axis=axis)).max()) for axis in (0, 1))
    corner_m = region_m / 2 - grid.half_cells * grid.cell_m
    steepest = math.hypot(*rises_m) / grid.cell_m
    return Ground(height_m, float(grid.cell_m), corner_m, float(height_m.max()), steepest)


@compiled
def ground_height_m(ground: Ground, east_m: float, north_m: float) -> float:
    """Bilinear between the grid's points, and level beyond its edge."""
    heights = ground.height_m
    if not len(heights):
        return 0.0
    last = len(heights) - 1.000001
    across = min(max((east_m - ground.corner_m) / ground.cell_m, 0.0), last)
    up = min(max((north_m - ground.corner_m) / ground.cell_m, 0.0), last)
    column, row = int(across), int(up)
    across, up = across - column, up - row
    south_m = (1 - across) * heights[row, column] + across * heights[row, column + 1]
    north_side_m = (1 - across) * heights[row + 1, column] + across * heights[row + 1, column + 1]
    return (1 - up) * south_m + up * north_side_m


@compiled
def in_sight(ground: Ground, eye_m: Vector, place_m: Vector) -> bool:
    """Whether the ray between two places clears the ground.

    It strides as far as the steepest slope could not reach it, and at least a quarter of a cell.
    """
    if not len(ground.height_m):
        return True
    length_m = math.sqrt((place_m[0] - eye_m[0]) ** 2 + (place_m[1] - eye_m[1]) ** 2) + 1e-9
    east, north = (place_m[0] - eye_m[0]) / length_m, (place_m[1] - eye_m[1]) / length_m
    climb = (place_m[2] - eye_m[2]) / length_m
    along_m = ground.cell_m / 4
    while along_m < length_m:
        ray_m = eye_m[2] + along_m * (climb - (length_m - along_m) / (2 * RADIO_EARTH_RADIUS_M))
        rising = climb - (length_m - 2 * along_m) / (2 * RADIO_EARTH_RADIUS_M)  # and ever more so
        if rising >= ground.steepest or (rising >= 0 and ray_m > ground.top_m):
            return ray_m > ground_height_m(
                ground, eye_m[0] + along_m * east, eye_m[1] + along_m * north
            )
        clear_m = ray_m - ground_height_m(
            ground, eye_m[0] + along_m * east, eye_m[1] + along_m * north
        )
        if clear_m < 0:
            return False
        along_m += max(clear_m / (ground.steepest - rising), ground.cell_m / 4)
    return True
