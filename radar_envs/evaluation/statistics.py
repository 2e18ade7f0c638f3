"""Means with 95% confidence intervals."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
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


def seeds_interval(scores: ArrayLike, reference: ArrayLike | None = None) -> Interval:
    """The mean over training seeds (rows) that all played the same episodes (columns).

    A score is taken as a seed's effect, plus an episode's, plus a residual. The seeds' means carry
    the variance of the first and the last, and the episodes' means add that of the second. Each
    part gets the t factor of its own count, which keeps the coverage with as few as two seeds.

    With `reference`, it is the interval of `scores` minus that, whose seeds are independent of
    theirs. One row each gives Student's interval, paired. NaN is left out.
    """
    tables = [
        np.atleast_2d(np.asarray(each, float)) for each in (scores, reference) if each is not None
    ]
    played = np.all([~np.isnan(table).all(axis=0) for table in tables], axis=0)
    if not played.any():
        return mean_interval([])
    tables = [table[~np.isnan(table[:, played]).all(axis=1)][:, played] for table in tables]
    if reference is not None:  # so that equal scores differ by exactly zero
        tables = [table - np.nanmax(tables[1], axis=0) for table in tables]
    signed = [sign * table for sign, table in zip((1, -1), tables, strict=False)]
    by_episode = mean_interval(sum(np.nanmean(table, axis=0) for table in signed))
    by_seed = [mean_interval(np.nanmean(table, axis=1)) for table in signed]
    if all(len(table) == 1 for table in tables):
        return by_episode
    mean, n_episodes = sum(each.mean for each in by_seed), int(played.sum())
    if n_episodes < 2:
        return Interval(mean, math.nan, math.nan)
    counted_twice = sum(_residual_variance(table) for table in tables if len(table) > 1)
    episodes_part = (by_episode.high - by_episode.mean) ** 2
    episodes_part -= stdtrit(n_episodes - 1, 0.975) ** 2 * counted_twice
    seeds_part = np.nansum([(each.high - each.mean) ** 2 for each in by_seed])
    half_width = math.sqrt(seeds_part + max(episodes_part, 0))
    return Interval(mean, mean - half_width, mean + half_width)


def _residual_variance(table: NDArray[np.float64]) -> float:
    """What the residuals add to the variance of the table's mean."""
    residuals = table - np.nanmean(table, axis=0)
    residuals -= np.nanmean(residuals, axis=1, keepdims=True)
    n_scores = np.count_nonzero(~np.isnan(table))
    freedom = max(n_scores - sum(table.shape) + 1, 1)
    return float(np.nansum(residuals**2) / freedom / n_scores)
