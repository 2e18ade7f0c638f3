"""Elementary functions as short series, good to about 1e-8. libm's took an eighth of a step."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from radar_envs.compiled.algebra import Number
from radar_envs.compiled.jit import compiled

_TAN_PI_8 = math.tan(math.pi / 8)


def sine_series(number: Any, highest_order: int) -> Callable[[Number], tuple[Number, Number]]:
    """A compiled function that gives sin(a)/a and (1 - cos(a))/a², in the precision `number`."""

    @compiled
    def sinc_and_versine(angle_rad: Number) -> tuple[Number, Number]:
        square = angle_rad * angle_rad
        sinc = versine = square * number(0) + number(1)
        for order in range(highest_order, 0, -2):
            sinc = number(1) - sinc * (square * number(1 / (order * (order + 1))))
            versine = number(1) - versine * (square * number(1 / ((order + 1) * (order + 2))))
        return sinc, versine * number(0.5)

    return sinc_and_versine


sinc_and_versine = sine_series(np.float64, 18)  # for angles within ±π
single_sinc_and_versine = sine_series(np.float32, 10)  # for angles within ±π/2


@compiled
def sine_and_cosine(angle_rad: float) -> tuple[float, float]:
    """For angles within ±π."""
    sinc, versine = sinc_and_versine(angle_rad)
    return sinc * angle_rad, 1 - versine * angle_rad**2


@compiled
def atan2(y: float, x: float) -> float:
    small, large = min(abs(x), abs(y)), max(abs(x), abs(y)) + 1e-300
    shifted = 1.0 * (small > _TAN_PI_8 * large)  # then measured from 45°
    ratio = (small - shifted * large) / (large + shifted * small)
    series = 0.0
    for order in range(17, 0, -2):
        series = 1 / order - series * ratio**2
    angle = shifted * math.pi / 4 + series * ratio
    angle = math.pi / 4 + math.copysign(math.pi / 4 - angle, abs(y) - abs(x))
    return math.copysign(math.pi / 2 - math.copysign(math.pi / 2 - angle, x), y)


@compiled
def gaussian_falloff(squared_distance: Number) -> Number:
    """exp(-d²/2), which keeps falling, however far out."""
    part = squared_distance * (1 / 128)
    growth = part * 0.0 + 1.0
    for order in range(8, 0, -1):
        growth = 1.0 + growth * (part * (1 / order))
    falloff = 1.0 / growth
    for _ in range(6):
        falloff *= falloff
    return falloff
