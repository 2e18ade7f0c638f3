"""The one way that the truth can reach a tracker: `classes="oracle"`."""

import math
from typing import Any

from radar_envs.compiled.algebra import dot, subtract, vector
from radar_envs.compiled.jit import compiled
from radar_envs.compiled.records import Array, Records
from radar_envs.tracking.tracks import NONE
from radar_envs.world.targets import Target


@compiled
def nearest_class(targets: Records[Target], among: Array, place_m: Any, reach_m: float) -> int:
    nearest, least_m2 = NONE, math.inf
    for index in among:
        gap_m = subtract(vector(targets[index].position_m), place_m)
        if gap_m[0] ** 2 + gap_m[1] ** 2 <= reach_m**2 and dot(gap_m, gap_m) < least_m2:
            nearest, least_m2 = targets[index].true_class, dot(gap_m, gap_m)
    return nearest
