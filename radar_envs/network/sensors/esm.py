"""Passive listening: which emissions a node intercepts, and from what bearing (Sec IV-C)."""

import math
from typing import Annotated

from radar_envs.compiled.algebra import dot, subtract, vector
from radar_envs.compiled.jit import compiled
from radar_envs.compiled.random import Stream, normal_pair, uniform
from radar_envs.compiled.records import (
    Array,
    Record,
    Records,
    f8,
)
from radar_envs.compiled.series import atan2
from radar_envs.tracking.measurements import Intercept
from radar_envs.world.motion import DIPOLE_PEAK_GAIN, N_SIGNALS, SILENCE
from radar_envs.world.targets import Target


class Esm(Record):
    radius_m: f8
    bearing_sigma_rad: f8
    intercept_probability: f8
    signal_range_m: Annotated[Array, "f8", N_SIGNALS]  # for an isotropic emitter


@compiled
def listen(
    intercepts: Records[Intercept],
    place_m: Array,
    targets: Records[Target],
    heard: Array,
    esm: Esm,
    stream: Stream,
) -> int:
    """Fill `intercepts`, which has room for every target in `heard`. Returns their number."""
    count = 0
    for index in heard:
        target = targets[index]
        if target.signal == SILENCE or uniform(stream) >= esm.intercept_probability:
            continue
        offset_m = subtract(vector(target.position_m), vector(place_m))
        # A manoeuvring target's antenna points anywhere, so its nulls cause random outages.
        gain = dipole_gain(uniform(stream))
        if dot(offset_m, offset_m) > gain * esm.signal_range_m[target.signal] ** 2:  # Eq 16
            continue
        error_rad = esm.bearing_sigma_rad * float(normal_pair(stream)[0])
        intercepts[count].bearing_rad = atan2(offset_m[0], offset_m[1]) + error_rad
        intercepts[count].signal = target.signal
        count += 1
    return count


@compiled
def dipole_gain(axis_cosine: float) -> float:
    """A half-wave dipole's power gain, by the cosine of the angle from its axis."""
    return DIPOLE_PEAK_GAIN * math.cos(math.pi / 2 * axis_cosine) ** 2 / (1 - axis_cosine**2)
