"""Means with 95% confidence intervals."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit


class Interval(NamedTuple):
    """A mean and its 95% interval. What the data cannot tell is NaN."""

    mean: float
    low: float
    high: float

    def __str__(self) -> str:
        """`mean ± half-width`, with two digits of the half-width and at most five of the mean."""
        half_width = self.high - self.mean
        if math.isnan(self.mean):
            return "n/a"
        if not half_width > 0:
            return f"{self.mean:.5g}"
        finest = max(half_width, abs(self.mean) * 1e-3, 1e-5)
        decimals = max(0, 1 - math.floor(math.log10(finest)))
        return f"{self.mean:z.{decimals}f} ± {half_width:.{decimals}f}"


def mean_interval(values: ArrayLike) -> Interval:
    """Student's t interval for the mean of independent values, leaving out any NaN."""
    sample = np.asarray(values, float).ravel()
    sample = sample[~np.isnan(sample)]
    mean = float(sample.mean()) if len(sample) else math.nan
    if len(sample) < 2:
        return Interval(mean, math.nan, math.nan)
    # Shifted, so that equal values have a spread of exactly zero.
    standard_error = (sample - sample[0]).std(ddof=1) / math.sqrt(len(sample))
    half_width = float(stdtrit(len(sample) - 1, 0.975) * standard_error)
    return Interval(mean, mean - half_width, mean + half_width)
