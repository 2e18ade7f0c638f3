import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from radar_envs.compiled import assignment, series, strips
from radar_envs.compiled.records import zeros
from radar_envs.world.targets import Target


def test_series_equal_numpy(call):
    for angle in np.linspace(-np.pi, np.pi, 401):
        sine, cosine = np.sin(angle), np.cos(angle)
        assert call(series.sine_and_cosine, angle) == pytest.approx((sine, cosine), abs=2e-8)
        assert call(series.atan2, 7 * sine, 7 * cosine) == pytest.approx(angle, abs=2e-8)
    assert np.isfinite(call(series.atan2, 0.0, 0.0))


def test_gaussian_falloff_is_accurate_near_and_tiny_far(call):
    for squared in np.linspace(0, 40, 81):
        expected = np.exp(-squared / 2)
        assert call(series.gaussian_falloff, squared) == pytest.approx(expected, rel=1e-8)
    assert all(0 <= call(series.gaussian_falloff, far) < 1e-200 for far in (1e3, 1e9, 1e300))


@settings(deadline=None, derandomize=True, max_examples=300)
@given(st.integers(0, 12), st.integers(0, 12), st.floats(0.1, 1), st.booleans(), st.integers(0))
def test_sparse_matching_costs_the_same_as_scipy(call, n_rows, n_columns, density, ties, seed):
    rng = np.random.default_rng(seed)
    costs = rng.uniform(0, 10, (n_rows, n_columns)).round(0 if ties else 9)
    costs[rng.random(costs.shape) > density] = np.inf
    matching = assignment.allocate_matching(12, 144)
    for row in range(n_rows):
        call(assignment.open_row, matching, row)
        for column in np.flatnonzero(np.isfinite(costs[row])):
            call(assignment.add_edge, matching, row, int(column), costs[row, column])
    call(assignment.solve, matching, n_rows, n_columns, 7.0)

    chosen = matching.rows["column"][:n_rows]
    assert len(set(chosen[chosen >= 0])) == np.sum(chosen >= 0)
    paid = sum(7.0 if column < 0 else costs[row, column] for row, column in enumerate(chosen))
    padded = np.hstack([costs, np.full((n_rows, n_rows), 7.0)])
    assert paid == pytest.approx(padded[linear_sum_assignment(padded)].sum())


@settings(deadline=None, derandomize=True)
@given(st.integers(0, 60), st.floats(0, 8000), st.integers(0))
def test_strips_find_what_brute_force_finds(call, count, radius_m, seed):
    rng = np.random.default_rng(seed)
    items = zeros(count, Target)
    items["position_m"], centre_m = rng.uniform(-900, 6000, (count, 3)), rng.uniform(-900, 6000, 3)
    index = strips.Strips(np.zeros(strips.n_starts(5000), int), zeros(count, strips.Point))
    call(strips.sort_into_strips, index, items)
    near = np.linalg.norm((items["position_m"] - centre_m)[:, :2], axis=1) <= radius_m
    found = np.zeros(count + 1, int)
    found = found[: call(strips.find_within, found, index, centre_m, radius_m)]
    assert sorted(found) == list(np.flatnonzero(near))
