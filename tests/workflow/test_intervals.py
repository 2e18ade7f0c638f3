import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from radar_envs.evaluation.statistics import Interval, mean_interval


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.integers(2, 500), st.floats(-1e6, 1e6), st.floats(1e-2, 1e4))
def test_the_interval_equals_scipys(size, centre, spread):
    values = np.random.default_rng(size).normal(centre, spread, size)
    expected = stats.ttest_1samp(values, 0).confidence_interval(0.95)
    interval = mean_interval([*values, math.nan])
    assert interval == pytest.approx((values.mean(), *expected), abs=1e-5 * spread)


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
