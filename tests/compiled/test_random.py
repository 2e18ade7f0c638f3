import numba
import numpy as np
import pytest
from scipy import stats

from radar_envs.compiled import random


@numba.njit
def normals(key, count):
    out = np.empty(count, np.float32)
    random.fill_normal(np.array([np.uint64(key)]), out)
    return out


@numba.njit
def counts(mean, count):
    stream = np.array([np.uint64(3)])
    return np.array([random.poisson(stream, mean) for _ in range(count)])


@numba.njit
def first_draws(key, count):
    stream = np.zeros(1, np.uint64)
    out = np.empty(count)
    for index in range(count):
        stream[0] = random.subkey(np.uint64(key), index)
        out[index] = random.uniform(stream)
    return out


def splitmix64(state, count):
    for _ in range(count):
        state = z = (state + 0x9E3779B97F4A7C15) % 2**64
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
        yield z ^ z >> 31


def test_normals_are_box_muller_to_single_precision():
    bits = np.array(list(splitmix64(7, 5000)), np.uint64)
    radius = np.sqrt(-2 * np.log(((bits >> 33) + 0.5) / 2**31))
    angle = bits.astype(np.uint32).view(np.int32) * (np.pi / 2**31)
    expected = np.concatenate([radius * np.cos(angle), radius * np.sin(angle)])
    np.testing.assert_allclose(normals(7, 10_000), expected, atol=1e-5)


def test_normals_have_the_normal_law_and_tails():
    draws = normals(1, 2_000_000)
    assert stats.kstest(draws, "norm").pvalue > 0.001
    assert np.sum(np.abs(draws) > 4) == pytest.approx(2e6 * 2 * stats.norm.sf(4), rel=0.3)


@pytest.mark.parametrize("mean", [0.15, 4.0, 1000.0])
def test_poisson_counts_have_equal_mean_and_variance(mean):
    draws = counts(mean, 40_000)
    assert draws.mean() == pytest.approx(mean, abs=4 * np.sqrt(mean / 40_000))
    assert draws.var() == pytest.approx(mean, rel=0.05)


def test_streams_of_neighbouring_keys_are_unrelated():
    one, two = first_draws(0, 50_000), first_draws(1, 50_000)
    assert stats.kstest(one, "uniform").pvalue > 0.001
    assert abs(np.corrcoef(one, two)[0, 1]) < 0.02
    assert not set(one) & set(two)
