"""A radar scan: misses, several detections a target, and false alarms (Sec IV-B)."""

import math

from radar_envs.compiled.algebra import Vector, subtract, vector
from radar_envs.compiled.jit import compiled
from radar_envs.compiled.random import Stream, fill_normal, poisson, small_poisson, uniform
from radar_envs.compiled.records import (
    Array,
    Record,
    Records,
    assign,
    f8,
)
from radar_envs.compiled.series import atan2
from radar_envs.tracking.measurements import Detection
from radar_envs.world.targets import Target

NO_ROOM = -1


class Radar(Record):
    range_m: f8  # along the ground
    ceiling_m: f8  # of its false alarms
    detection_probability: f8
    detections_per_target: f8
    false_alarms_per_scan: f8
    range_sigma_m: f8
    angle_sigma_rad: f8


@compiled
def scan(
    detections: Records[Detection],
    noise: Array,
    place_m: Array,
    targets: Records[Target],
    covered: Array,
    radar: Radar,
    stream: Stream,
) -> int:
    """Fill `detections` in order of range, which hides their origin. Returns their number."""
    count, extra_cells = 0, radar.detections_per_target - 1
    no_extra_cell = math.exp(-extra_cells)
    for index in covered:
        offset_m = subtract(vector(targets[index].position_m), vector(place_m))
        too_far = offset_m[0] ** 2 + offset_m[1] ** 2 > radar.range_m**2
        if too_far | (uniform(stream) >= radar.detection_probability):
            continue
        cells = 1 + small_poisson(stream, extra_cells, no_extra_cell)
        if count + cells > len(detections):
            return NO_ROOM
        seen = polar(offset_m)
        for detection in detections[count : count + cells]:
            detection.range_m, detection.azimuth_rad, detection.elevation_rad = seen
        count += cells

    fill_normal(stream, noise[: 32 * (3 * count // 32 + 1)])
    for index in range(count):
        detections[index].range_m += radar.range_sigma_m * noise[3 * index]
        detections[index].azimuth_rad += radar.angle_sigma_rad * noise[3 * index + 1]
        detections[index].elevation_rad += radar.angle_sigma_rad * noise[3 * index + 2]

    false_alarms = poisson(stream, radar.false_alarms_per_scan)
    if count + false_alarms > len(detections):
        return NO_ROOM
    for detection in detections[count : count + false_alarms]:
        ground_m = radar.range_m * math.sqrt(uniform(stream))
        height_m = radar.ceiling_m * uniform(stream)
        detection.range_m, _, detection.elevation_rad = polar(
            (0.0, ground_m, height_m - place_m[2])
        )
        detection.azimuth_rad = math.pi * (2 * uniform(stream) - 1)
    sort_by_range(detections[: count + false_alarms])
    return count + false_alarms


@compiled
def polar(offset_m: Vector) -> Vector:
    """Range, azimuth clockwise from north, and elevation."""
    east, north, up = offset_m
    ground = math.sqrt(east**2 + north**2)
    return math.sqrt(ground**2 + up**2), atan2(east, north), atan2(up, ground)


@compiled
def sort_by_range(detections: Records[Detection]) -> None:
    for index in range(1, len(detections)):
        moving = detections[index]
        held = moving.range_m, moving.azimuth_rad, moving.elevation_rad
        while index > 0 and detections[index - 1].range_m > held[0]:
            assign(detections[index], detections[index - 1])
            index -= 1
        moving = detections[index]
        moving.range_m, moving.azimuth_rad, moving.elevation_rad = held
