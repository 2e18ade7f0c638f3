"""Pilots who hold their class's speed, and their own height above the ground."""

import math

from radar_envs.compiled.jit import compiled
from radar_envs.compiled.records import Record, Records, f8
from radar_envs.world.ground import Ground, ground_height_m
from radar_envs.world.targets import Target, Traffic

LEAST_HEIGHT_M = 5.0


class Cruising(Record):
    speed_memory: f8  # the share of an error of speed that is left after a step
    height_rate_per_s: f8
    step_s: f8


@compiled
def keep_cruising(
    targets: Records[Target], traffic: Traffic, ground: Ground, cruising: Cruising
) -> None:
    """Call it after the targets have moved. A recorded flight keeps its speed and its profile."""
    rate = cruising.height_rate_per_s
    for target in targets:
        position, velocity, replay = target.position_m, target.velocity_m_s, target.replay
        floor_m = ground_height_m(ground, position[0], position[1])
        if len(traffic.knots):
            if target.age_s == 0:
                target.level_m = floor_m
            position[2] = target.level_m + replay.recorded_m[2]
        elif target.age_s == 0:
            position[2], velocity[2] = floor_m + target.level_m, 0.0
        else:
            speed_m_s = math.sqrt(velocity[0] ** 2 + velocity[1] ** 2) + 1e-9
            wanted = traffic.classes[target.true_class].speed_m_s / speed_m_s
            factor = wanted + cruising.speed_memory * (1 - wanted)
            velocity[0], velocity[1] = factor * velocity[0], factor * velocity[1]
            # A critically damped climb.
            pull = rate**2 * (floor_m + target.level_m - position[2]) - 2 * rate * velocity[2]
            velocity[2] += cruising.step_s * pull
        position[2] = max(position[2], floor_m + LEAST_HEIGHT_M)
