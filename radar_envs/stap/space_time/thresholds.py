"""Thresholds, detection probabilities and ROC curves.

In Gaussian clutter, each adaptive detector compares one F-distributed ratio with a level that
depends on ρ, the share of the SINR kept by estimating the covariance, which is Beta-distributed.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize, special, stats

from radar_envs.stap.space_time.detectors import METHODS
from radar_envs.stap.space_time.vectors import Floats, is_count

MIN_FALSE_ALARM_PROBABILITY = 1e-15


class Roc(NamedTuple):
    false_alarm_probability: Floats
    detection_probability: Floats


def detection_threshold(
    false_alarm_probability: float, method: str = "amf", *, dimensions: int, training_cells: int
) -> float:
    """The exact threshold for maps made with `loading_db=None`, in homogeneous Gaussian clutter.

    `dimensions` is channels times pulses, or times `doppler_bins`. The matched filter's threshold
    is for white noise of unit power. For loaded detectors, see `range_thresholds`.
    """
    _check_probability(false_alarm_probability)
    _check_detector(method, dimensions, training_cells)
    if method == "matched":
        return -math.log(false_alarm_probability)
    kept, weights = _kept_shares(dimensions, training_cells)
    freedom = training_cells - dimensions + 1

    def excess(log_odds: float) -> float:
        levels = _levels(method, math.exp(log_odds), kept, training_cells)
        rate = special.logsumexp(-freedom * np.log1p(levels), b=weights)
        return float(rate - math.log(false_alarm_probability))

    odds = math.exp(optimize.brentq(excess, -60, 60))
    return odds if method == "amf" else odds / (1 + odds)


def detection_probability(
    sinr_db: ArrayLike,
    false_alarm_probability: float,
    method: str = "amf",
    *,
    dimensions: int,
    training_cells: int,
    fluctuating: bool = False,
) -> Floats:
    """For a target of the best filter's SINR: steady, or Swerling I if `fluctuating`."""
    sizes = {"dimensions": dimensions, "training_cells": training_cells}
    threshold = detection_threshold(false_alarm_probability, method, **sizes)
    if np.isnan(sinr_db).any():
        raise ValueError("sinr_db holds NaN")
    sinr = 10 ** (np.clip(sinr_db, -100, 100) / 10)
    if method == "matched":
        if fluctuating:
            return np.exp(-threshold / (1 + sinr))
        return stats.ncx2.sf(2 * threshold, 2, 2 * sinr)
    kept, weights = _kept_shares(dimensions, training_cells)
    odds = threshold if method == "amf" else threshold / (1 - threshold)
    levels, left = _levels(method, odds, kept, training_cells), sinr[..., None] * kept
    freedom = training_cells - dimensions + 1
    if fluctuating:
        return (1 + levels / (1 + left)) ** -freedom @ weights
    return stats.ncf.sf(levels * freedom, 2, 2 * freedom, 2 * left) @ weights


def roc_curve(
    sinr_db: float,
    method: str = "amf",
    *,
    dimensions: int,
    training_cells: int,
    fluctuating: bool = False,
) -> Roc:
    """`detection_probability` at false-alarm probabilities from 1e-8 to 0.9."""
    rates = np.geomspace(1e-8, 0.9, 41)
    found = [
        detection_probability(
            sinr_db, rate, method,
            dimensions=dimensions, training_cells=training_cells, fluctuating=fluctuating,
        )
        for rate in rates
    ]  # fmt: skip
    return Roc(rates, np.array(found))


def measured_roc(without_target: ArrayLike, with_target: ArrayLike) -> Roc:
    """Any detector's curve from its outputs, with a point for each output on a target."""
    absent, present = (np.sort(each, axis=None) for each in (without_target, with_target))
    if not (absent.size and present.size) or np.isnan([absent[-1], present[-1]]).any():
        raise ValueError("both sets of outputs must hold numbers, and no NaN")
    levels = np.unique(present)[::-1]
    return Roc(*(1 - np.searchsorted(each, levels) / len(each) for each in (absent, present)))


def range_thresholds(maps: ArrayLike, false_alarm_probability: float) -> Floats:
    """A threshold for each angle and Doppler, from the median over range (ordered-statistic CFAR).

    It needs no model of the covariance, so it serves loaded detectors and the matched filter. It
    takes the output to be exponential along range, as the AMF's and matched filter's nearly are.
    """
    _check_probability(false_alarm_probability)
    power = np.asarray(maps)
    if power.ndim != 3 or len(power) < 8 or power.dtype.kind != "f" or not (power >= 0).all():
        raise ValueError(
            "maps must be powers of shape (ranges, spatial, Doppler), 8 ranges or more"
        )
    # A cell that passes is above the median, which is then an order statistic of the other cells.
    rank = len(power) // 2
    others = len(power) - 1 - np.arange(rank)
    level = -math.log(false_alarm_probability)
    factor = optimize.brentq(lambda trial: np.log1p(trial / others).sum() - level, 0, 1e6)
    return factor * np.partition(power, rank - 1, axis=0)[rank - 1]


def _levels(method: str, odds: float, kept: Floats, training_cells: int) -> Floats:
    """What the F ratio must pass. `odds` is the AMF's threshold, or η / (1 - η) of the others'."""
    if method == "amf":
        return odds * kept / training_cells
    return odds * (1 - kept if method == "namf" else np.ones_like(kept))


def _kept_shares(dimensions: int, training_cells: int) -> tuple[Floats, Floats]:
    """Values of ρ and their probabilities, evenly spaced in log-odds to resolve both tails."""
    if dimensions == 1:
        return np.ones(1), np.ones(1)
    a, b = training_cells - dimensions + 2, dimensions - 1
    reach = 14 * math.sqrt(1 / a + 1 / b)
    log_odds = math.log(a / b) + np.linspace(-reach - 40 / a, reach + 40 / b, 600)
    density = a * special.log_expit(log_odds) + b * special.log_expit(-log_odds)
    return special.expit(log_odds), special.softmax(density)


def _check_probability(probability: float) -> None:
    if not MIN_FALSE_ALARM_PROBABILITY <= probability < 1:
        raise ValueError(
            f"false_alarm_probability must lie from {MIN_FALSE_ALARM_PROBABILITY:g} to below 1,"
            f" not {probability!r}"
        )


def _check_detector(method: str, dimensions: int, training_cells: int) -> None:
    if method not in METHODS:
        raise ValueError(f"unknown method {method!r}; the methods are {', '.join(METHODS)}")
    if not is_count(dimensions) or dimensions < 1 + (method == "namf"):
        raise ValueError(f"dimensions={dimensions!r} is too few for the {method} detector")
    if method != "matched" and not (is_count(training_cells) and training_cells >= dimensions):
        raise ValueError(
            f"training_cells={training_cells!r} is too few for {dimensions} dimensions without"
            " loading, and a loaded detector has no exact threshold: use range_thresholds"
        )
