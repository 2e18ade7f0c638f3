"""Finding the points near a place, by sorting them into north-south strips."""

from typing import Any, NamedTuple

from radar_envs.compiled.jit import compiled
from radar_envs.compiled.records import Array, Record, Records, f8, i8

_WIDTH_M = 500.0


class Point(Record):
    x_m: f8
    y_m: f8
    index: i8


class Strips(NamedTuple):
    starts: Array
    points: Records[Point]


def n_starts(region_m: float) -> int:
    return int(region_m / _WIDTH_M) + 2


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


@compiled
def find_within(found: Array, strips: Strips, position_m: Any, radius_m: float) -> int:
    """List the items within a ground range, and count them. A full list may lack some."""
    x_m, y_m, starts = position_m[0], position_m[1], strips.starts
    first, last = _strip(starts, x_m - radius_m), _strip(starts, x_m + radius_m)
    count = 0
    for point in strips.points[starts[first] : starts[last + 1]]:
        found[count] = point.index
        count += (point.x_m - x_m) ** 2 + (point.y_m - y_m) ** 2 <= radius_m**2
        if count == len(found):
            break
    return count


@compiled
def _strip(starts: Any, x_m: float) -> int:
    return int(min(max(x_m / _WIDTH_M, 0.0), len(starts) - 2.0))
