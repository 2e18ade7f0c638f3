"""Passive listening: which emissions a node intercepts, and from what bearing (Sec IV-C)."""

import math
from typing import Any

from radar_envs.compiled.algebra import dot, subtract, vector
from radar_envs.compiled.jit import compiled
from radar_envs.compiled.random import Stream, normal_pair, uniform
from radar_envs.compiled.series import atan2
from radar_envs.network.maths.records import Record, Records, record
from radar_envs.network.motion import SILENCE

INTERCEPT = record(bearing_rad="f4", signal="i4")
_DIPOLE_PEAK_GAIN = 1.641


@compiled
def listen(
    intercepts: Records, node: Record, targets: Records, heard: Any, model: Record, stream: Stream
) -> int:
    """Fill `intercepts`, which has room for every target in `heard`. Returns their number."""
    count = 0
    for index in heard:
        target = targets[index]
        if target.signal == SILENCE or uniform(stream) >= model.intercept_probability:
            continue
        offset_m = subtract(vector(target.position_m), vector(node.position_m))
        # A manoeuvring target's antenna points anywhere, so its nulls cause random outages.
        gain = dipole_gain(uniform(stream))
        if dot(offset_m, offset_m) > gain * model.signal_range_m[target.signal] ** 2:  # Eq 16
            continue
        error_rad = model.bearing_sigma_rad * normal_pair(stream)[0]
        intercepts[count].bearing_rad = atan2(offset_m[0], offset_m[1]) + error_rad
        intercepts[count].signal = target.signal
        count += 1
    return count


@compiled
def dipole_gain(axis_cosine: float) -> float:
    """A half-wave dipole's power gain, by the cosine of the angle from its axis."""
    return _DIPOLE_PEAK_GAIN * math.cos(math.pi / 2 * axis_cosine) ** 2 / (1 - axis_cosine**2)
