"""Finding the points near a place, by sorting them into north-south strips."""

from typing import Any, NamedTuple

import numpy as np

from radar_envs.compiled.jit import compiled, expanded
from radar_envs.compiled.records import Array, Record, Records, f8, i8, zeros

_WIDTH_M = 500.0


class _Point(Record):
    x_m: f8
    y_m: f8
    index: i8


class Strips(NamedTuple):
    starts: Array
    points: Records[_Point]
    found: Array  # the indices that `find_within` found


def allocate_strips(region_m: float, capacity: int) -> Strips:
    starts = np.zeros(int(region_m / _WIDTH_M) + 2, np.int64)
    return Strips(starts, zeros(capacity, _Point), np.zeros(capacity + 1, np.int64))


@compiled
def sort_into_strips(strips: Strips, items: Records[Any]) -> None:
    """A counting sort of anything with a `position_m`."""
    starts = strips.starts
    for strip in range(len(starts)):
        starts[strip] = 0
    for item in items:
        starts[_strip(starts, item.position_m[0])] += 1
    for strip in range(1, len(starts)):
        starts[strip] += starts[strip - 1]
    for index in range(len(items)):
        position_m = items[index].position_m
        strip = _strip(starts, position_m[0])
        starts[strip] -= 1
        point = strips.points[starts[strip]]
        point.x_m, point.y_m, point.index = position_m[0], position_m[1], index


@expanded
def find_within(strips: Strips, position_m: Any, radius_m: float) -> Any:
    """The indices of the items within a ground range, valid until the next search."""
    x_m, y_m, starts = position_m[0], position_m[1], strips.starts
    first, last = _strip(starts, x_m - radius_m), _strip(starts, x_m + radius_m)
    count = 0
    for point in strips.points[starts[first] : starts[last + 1]]:
        strips.found[count] = point.index
        count += (point.x_m - x_m) ** 2 + (point.y_m - y_m) ** 2 <= radius_m**2
    return strips.found[:count]


@compiled
def _strip(starts: Any, x_m: float) -> int:
    return int(min(max(x_m / _WIDTH_M, 0.0), len(starts) - 2.0))
