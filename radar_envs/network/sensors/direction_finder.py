"""An ESM that reaches as far as its link budget allows, and gives both angles of an emission."""

import math

from radar_envs.compiled.algebra import Vector, dot, subtract, vector
from radar_envs.compiled.jit import compiled
from radar_envs.compiled.random import Stream, normal_pair, poisson, uniform
from radar_envs.compiled.records import Array, Records, assign, local
from radar_envs.network.sensors.esm import dipole_gain
from radar_envs.network.sensors.radar import NO_ROOM, polar
from radar_envs.tracking.central.looks import FALSE_ELEVATION_RAD, Bearing, EsmModel
from radar_envs.tracking.tracks import NONE
from radar_envs.world.ground import Ground, in_sight
from radar_envs.world.motion import N_SIGNALS, SILENCE
from radar_envs.world.targets import Target


@compiled
def find_directions(
    bearings: Records[Bearing],
    place_m: Vector,
    targets: Records[Target],
    in_reach: Array,
    esm: EsmModel,
    ground: Ground,
    stream: Stream,
) -> int:
    """Fill `bearings` in order of azimuth, which hides their origin. Returns their number."""
    count, found = 0, local(Bearing)
    for index in in_reach:
        target = targets[index]
        if target.signal == SILENCE or uniform(stream) >= esm.intercept_probability:
            continue
        offset_m = subtract(vector(target.position_m), place_m)
        if (
            dot(offset_m, offset_m)
            > dipole_gain(uniform(stream)) * esm.signal_range_m[target.signal] ** 2
        ):
            continue
        if not in_sight(ground, place_m, vector(target.position_m)):
            continue
        if count == len(bearings):
            return NO_ROOM
        _, azimuth_rad, elevation_rad = polar(offset_m)
        across, up = normal_pair(stream)
        found.azimuth_rad = azimuth_rad + esm.sigma_rad * float(across)
        found.elevation_rad, found.signal = elevation_rad + esm.sigma_rad * float(up), target.signal
        _insert(bearings, count, found)
        count += 1
    for _ in range(poisson(stream, esm.false_intercepts)):
        if count == len(bearings):
            return NO_ROOM
        found.azimuth_rad = 2 * math.pi * uniform(stream)
        found.elevation_rad = FALSE_ELEVATION_RAD * uniform(stream)
        found.signal = 1 + int((N_SIGNALS - 1) * uniform(stream))
        _insert(bearings, count, found)
        count += 1
    return count


@compiled
def _insert(bearings: Records[Bearing], row: int, found: Bearing) -> None:
    found.azimuth_rad -= 2 * math.pi * math.floor(found.azimuth_rad / (2 * math.pi))
    found.track = NONE
    while row > 0 and bearings[row - 1].azimuth_rad > found.azimuth_rad:
        assign(bearings[row], bearings[row - 1])
        row -= 1
    assign(bearings[row], found)
