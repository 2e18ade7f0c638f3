"""A radar whose detections and accuracy follow from its SNR, against Swerling 1 targets."""

import math

from radar_envs.compiled.algebra import Vector, dot, subtract, vector
from radar_envs.compiled.jit import compiled
from radar_envs.compiled.random import Stream, normal_pair, poisson, uniform
from radar_envs.compiled.records import Array, Records, assign, local
from radar_envs.network.sensors.radar import NO_ROOM, polar
from radar_envs.tracking.central.looks import (
    ALL_ROUND,
    FASTEST_M_S,
    SECTOR_RAD,
    Look,
    RadarModel,
    Return,
    accuracies,
    mean_snr,
    sector_of,
)
from radar_envs.world.ground import Ground, in_sight
from radar_envs.world.targets import Target


@compiled
def scan(
    returns: Records[Return],
    look: Look,
    place_m: Vector,
    targets: Records[Target],
    in_reach: Array,
    cross_sections_m2: Array,
    radar: RadarModel,
    ground: Ground,
    stream: Stream,
) -> int:
    """Fill `returns` in order of range, which hides their origin. Returns their number."""
    count = 0
    for index in in_reach:
        target = targets[index]
        offset_m = subtract(vector(target.position_m), place_m)
        if look.sector != ALL_ROUND and look.sector != sector_of(offset_m[0], offset_m[1]):
            continue
        snr = mean_snr(
            radar, look.gain * cross_sections_m2[target.true_class], dot(offset_m, offset_m)
        )
        # Echo and noise are both complex Gaussian, so the power of their sum is exponential.
        power = -(1 + snr) * math.log(1 - uniform(stream))
        if power < radar.threshold or not in_sight(ground, place_m, vector(target.position_m)):
            continue
        if count == len(returns):
            return NO_ROOM
        range_m, azimuth_rad, elevation_rad = polar(offset_m)
        range_sigma_m, angle_sigma_rad, velocity_sigma_m_s = accuracies(radar, power)
        first, second = normal_pair(stream), normal_pair(stream)
        found = returns[count]
        found.range_m = abs(range_m + range_sigma_m * float(first[0]))
        found.azimuth_rad = azimuth_rad + angle_sigma_rad * float(first[1])
        found.elevation_rad = elevation_rad + angle_sigma_rad * float(second[0])
        receding_m_s = dot(offset_m, vector(target.velocity_m_s)) / (range_m + 1e-9)
        found.radial_velocity_m_s = receding_m_s + velocity_sigma_m_s * float(second[1])
        found.snr = min(power, 1e30)
        count += 1

    first_rad, span = 0.0, 1.0
    if look.sector != ALL_ROUND:
        first_rad, span = look.sector * SECTOR_RAD, SECTOR_RAD / (2 * math.pi)
    false_alarms = poisson(stream, span * radar.false_alarms_per_scan)
    if count + false_alarms > len(returns):
        return NO_ROOM
    for found in returns[count : count + false_alarms]:  # any resolution cell is as likely
        found.range_m = radar.reach_m * uniform(stream)
        found.azimuth_rad = first_rad + 2 * math.pi * span * uniform(stream)
        found.elevation_rad = math.pi / 2 * uniform(stream)
        found.radial_velocity_m_s = FASTEST_M_S * (2 * uniform(stream) - 1)
        found.snr = radar.threshold - math.log(1 - uniform(stream))
    count += false_alarms
    held = local(Return)
    for row in range(count):
        assign(held, returns[row])
        held.azimuth_rad -= 2 * math.pi * math.floor(held.azimuth_rad / (2 * math.pi))
        while row > 0 and returns[row - 1].range_m > held.range_m:
            assign(returns[row], returns[row - 1])
            row -= 1
        assign(returns[row], held)
    return count
