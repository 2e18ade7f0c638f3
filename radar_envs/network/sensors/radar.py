"""A radar scan: misses, several detections a target, and false alarms (Sec IV-B)."""

import math
from typing import Any

from radar_envs.compiled.algebra import Vector, subtract, vector
from radar_envs.compiled.jit import compiled
from radar_envs.compiled.random import Stream, fill_normal, poisson, small_poisson, uniform
from radar_envs.compiled.series import atan2
from radar_envs.network.maths.records import Record, Records, record

DETECTION = record(range_m="f8", azimuth_rad="f8", elevation_rad="f8")
NO_ROOM = -1


@compiled
def scan(
    detections: Records,
    noise: Any,
    node: Record,
    targets: Records,
    covered: Any,
    model: Record,
    stream: Stream,
) -> int:
    """Fill `detections` in order of range, which hides their origin. Returns their number."""
    count, extra_cells = 0, model.detections_per_target - 1
    no_extra_cell = math.exp(-extra_cells)
    for index in covered:
        if uniform(stream) >= model.detection_probability:
            continue
        cells = 1 + small_poisson(stream, extra_cells, no_extra_cell)
        if count + cells > len(detections):
            return NO_ROOM
        polar = _polar(subtract(vector(targets[index].position_m), vector(node.position_m)))
        for detection in detections[count : count + cells]:
            detection.range_m, detection.azimuth_rad, detection.elevation_rad = polar
        count += cells

    fill_normal(stream, noise[: 32 * (3 * count // 32 + 1)])
    for index in range(count):
        detections[index].range_m += model.range_sigma_m * noise[3 * index]
        detections[index].azimuth_rad += model.angle_sigma_rad * noise[3 * index + 1]
        detections[index].elevation_rad += model.angle_sigma_rad * noise[3 * index + 2]

    false_alarms = poisson(stream, model.false_alarms_per_scan)
    if count + false_alarms > len(detections):
        return NO_ROOM
    for detection in detections[count : count + false_alarms]:
        ground_m = model.coverage_radius_m * math.sqrt(uniform(stream))
        height_m = model.ceiling_m * uniform(stream)
        detection.range_m, _, detection.elevation_rad = _polar((0.0, ground_m, height_m))
        detection.azimuth_rad = math.pi * (2 * uniform(stream) - 1)
    _sort_by_range(detections[: count + false_alarms])
    return count + false_alarms


@compiled
def _polar(offset_m: Vector) -> Vector:
    """Range, azimuth clockwise from north, and elevation."""
    east, north, up = offset_m
    ground = math.sqrt(east**2 + north**2)
    return math.sqrt(ground**2 + up**2), atan2(east, north), atan2(up, ground)


@compiled
def _sort_by_range(detections: Records) -> None:
    for index in range(1, len(detections)):
        moving = detections[index]
        held = moving.range_m, moving.azimuth_rad, moving.elevation_rad
        while index > 0 and detections[index - 1].range_m > held[0]:
            detections[index] = detections[index - 1]
            index -= 1
        moving = detections[index]
        moving.range_m, moving.azimuth_rad, moving.elevation_rad = held
