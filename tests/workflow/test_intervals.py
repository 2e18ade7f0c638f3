import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from radar_envs.evaluation.statistics import Interval, mean_interval, seeds_interval


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.integers(2, 500), st.floats(-1e6, 1e6), st.floats(1e-2, 1e4))
def test_the_interval_equals_scipys(size, centre, spread):
    values = np.random.default_rng(size).normal(centre, spread, size)
    expected = stats.ttest_1samp(values, 0).confidence_interval(0.95)
    interval = mean_interval([*values, math.nan])
    assert interval == pytest.approx((values.mean(), *expected), abs=1e-5 * spread)


def scores(rng, n_seeds, episodes, seed_sigma):
    """With a mean of zero. The episodes' effects and the residuals are skewed, as errors are."""
    residuals = rng.gamma(4, 0.5, (n_seeds, len(episodes))) - 2
    return rng.normal(0, seed_sigma, (n_seeds, 1)) + episodes + residuals


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize(
    ("n_seeds", "seed_sigma", "episode_sigma"), [(3, 1, 1), (3, 0.2, 1), (5, 0, 3), (2, 0.5, 0)]
)
def test_the_interval_covers_seeds_and_episodes(n_seeds, seed_sigma, episode_sigma, paired):
    rng, covered = np.random.default_rng(n_seeds), []
    for _ in range(600):
        episodes = episode_sigma * (rng.gamma(4, 0.5, 30) - 2)
        rival = scores(rng, 5, episodes / 2, seed_sigma) if paired else None
        _, low, high = seeds_interval(scores(rng, n_seeds, episodes, seed_sigma), rival)
        covered.append(low < 0 < high)
    assert np.mean(covered) > 0.93


@pytest.mark.parametrize("shape", [(6, 1), (1, 9)])
def test_with_one_source_of_spread_it_is_students_interval(shape):
    values = np.random.default_rng(0).normal(size=shape)
    interval = seeds_interval(np.broadcast_to(values, (6, 9)))
    assert interval == pytest.approx(mean_interval(values))


def test_undefined_scores_are_left_out():
    table = np.random.default_rng(0).normal(size=(3, 6))
    padded = np.pad(table, (0, 1), constant_values=np.nan)
    assert seeds_interval(padded) == pytest.approx(seeds_interval(table))
    table[0, 0] = np.nan
    assert np.isfinite(seeds_interval(table, table[::-1] + 1)).all()


def test_too_few_values_give_no_interval():
    assert np.isnan(mean_interval([math.nan])).all()
    assert mean_interval([3.0]) == pytest.approx((3, math.nan, math.nan), nan_ok=True)


@pytest.mark.parametrize(
    ("interval", "text"),
    [
        (Interval(12.3456, 12.1, 12.5912), "12.35 ± 0.25"),
        (Interval(639.2, 600, 678.4), "639 ± 39"),
        (Interval(-0.001, -1.001, 0.999), "0.0 ± 1.0"),
        (Interval(0.8000004, 0.8, 0.8000008), "0.80000 ± 0.00000"),
        (mean_interval([0.1] * 30), "0.1"),
        (mean_interval([]), "n/a"),
    ],
)
def test_digits_follow_the_interval(interval, text):
    assert str(interval) == text
