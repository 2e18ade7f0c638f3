"""The detectors against their equations, their theory, and real returns."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal, special, stats

from benchmarks.peers.space_time import direct_maps
from radar_envs import stap

MOUNTAIN_TOP = Path(__file__).parents[3] / "shared/data/mountain_top.npy"
ADAPTIVE = ["amf", "namf", "kelly"]


def white(rng, *shape):
    return rng.standard_normal((*shape, 2)).view(complex)[..., 0] / np.sqrt(2)


def ridge(pulses, channels, cnr_db):
    spatial = np.linspace(-0.5, 0.5, 200, endpoint=False)
    clutter = stap.clutter_covariance(10 ** (cnr_db / 10) / 200, spatial, spatial, pulses, channels)
    return clutter + np.eye(pulses * channels)


def coloured(rng, covariance, ranges, pulses):
    vectors = white(rng, ranges, len(covariance)) @ np.linalg.cholesky(covariance).T
    return vectors.reshape(ranges, pulses, -1)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    method=st.sampled_from(["matched", *ADAPTIVE]),
    ranges=st.integers(40, 80),
    pulses=st.integers(3, 5),
    channels=st.integers(1, 4),
    training_cells=st.none() | st.integers(2, 30),
    guard_cells=st.integers(0, 4),
    loading_db=st.sampled_from([None, -30, 5]),
    doppler_bins=st.sampled_from([None, 1, 3]),
)
def test_maps_equal_the_equations(ranges, pulses, channels, **options):
    rng = np.random.default_rng(ranges)
    if options["loading_db"] is None and options["training_cells"]:
        options["training_cells"] = max(options["training_cells"], pulses * channels + 2)
    samples = coloured(rng, ridge(pulses, channels, 30), ranges, pulses)
    samples[7] += 100
    grid = rng.uniform(-1, 1, 3), rng.uniform(-1, 1, 2)
    fast = stap.angle_doppler_maps(samples, *grid, **options)
    np.testing.assert_allclose(fast, direct_maps(samples, *grid, **options), rtol=1e-5, atol=1e-9)


def test_a_fine_grid_and_a_strong_target_equal_the_equations():
    samples = stap.data_cube(ranges=40, pulses=8, cnr_db=40, target_snr_db=60).samples
    grid = np.linspace(-0.5, 0.5, 61), np.linspace(-0.5, 0.5, 53)
    direct = direct_maps(samples, *grid, cells=range(0, 40, 3))
    np.testing.assert_allclose(stap.angle_doppler_maps(samples, *grid)[::3], direct, 1e-4, 1e-9)


@pytest.mark.parametrize("method", ADAPTIVE)
@pytest.mark.parametrize(("cnr_db", "doppler_bins"), [(-60, None), (50, None), (50, 3)])
def test_false_alarm_rates_do_not_depend_on_the_covariance(method, cnr_db, doppler_bins):
    samples = coloured(np.random.default_rng(0), ridge(4, 2, cnr_db), 12_000, 4)
    options = {"training_cells": 16, "loading_db": None, "doppler_bins": doppler_bins}
    maps = stap.angle_doppler_maps(samples, [-0.3, 0.2], 0.25, method, guard_cells=0, **options)
    for rate, slack in ((0.1, 0.08), (0.01, 0.22)):
        sizes = {"dimensions": 2 * (doppler_bins or 4), "training_cells": 16}
        passed = maps > stap.detection_threshold(rate, method, **sizes)
        assert passed.mean() == pytest.approx(rate, rel=slack)


@pytest.mark.parametrize(("size", "count"), [(2, 2), (8, 16), (48, 96), (224, 295), (16, 5000)])
@pytest.mark.parametrize("rate", [1e-2, 1e-9])
def test_thresholds_match_the_closed_forms(size, count, rate):
    amf, namf, kelly = (
        stap.detection_threshold(rate, method, dimensions=size, training_cells=count)
        for method in ADAPTIVE
    )
    free = count - size + 1
    assert (1 - kelly) ** free == pytest.approx(rate, rel=1e-5)
    if count < 100:  # beyond this, SciPy's hypergeometric function overflows
        assert special.hyp2f1(free, free + 1, count + 1, -amf / count) == pytest.approx(rate, 1e-5)
        expected = special.hyp2f1(free, size - 1, count + 1, -namf / (1 - namf))
        assert expected == pytest.approx(rate, rel=1e-4)


@pytest.mark.parametrize("method", ["matched", *ADAPTIVE])
@pytest.mark.parametrize("fluctuating", [False, True])
def test_detection_probability_and_roc_match_trials(method, fluctuating):
    rng, sizes = np.random.default_rng(1), {"dimensions": 4, "training_cells": 10}
    samples = white(rng, 24_000, 2, 2)
    echoes = white(rng, 2000, 1, 1) if fluctuating else 1
    samples[6::12] += echoes * np.sqrt(10**0.9 / 4)
    options = {"training_cells": 10, "guard_cells": 0, "loading_db": None}
    maps = stap.angle_doppler_maps(samples, 0, 0, method, **options).ravel()
    expected = stap.detection_probability(9, 0.03, method, **sizes, fluctuating=fluctuating)
    found = maps[6::12] > stap.detection_threshold(0.03, method, **sizes)
    assert found.mean() == pytest.approx(expected, abs=0.035)
    for curve in (
        stap.measured_roc(maps[::12], maps[6::12]),
        stap.roc_curve(9, method, **sizes, fluctuating=fluctuating),
    ):
        assert np.interp(0.03, *curve) == pytest.approx(expected, abs=0.08)


@pytest.mark.parametrize("method", ["matched", "amf"])
@pytest.mark.parametrize("cnr_db", [-60, 40])
def test_range_thresholds_hold_the_rate_under_default_loading(method, cnr_db):
    rng, grid = np.random.default_rng(2), np.linspace(-0.5, 0.5, 8, endpoint=False)
    cubes = (coloured(rng, ridge(8, 8, cnr_db), 200, 8) for _ in range(8))
    maps = [stap.angle_doppler_maps(cube, grid, grid, method) for cube in cubes]
    passed = [each > stap.range_thresholds(each, 0.01) for each in maps]
    assert np.mean(passed) == pytest.approx(0.01, rel=0.25)


@pytest.mark.parametrize("count", [16, 32, 80])
def test_reed_mallett_and_brennans_loss(count):
    rng, true = np.random.default_rng(count), ridge(4, 4, 40)
    best, kept = stap.sinr_loss(true, 0.1, -0.2, channels=4), []
    for _ in range(400):
        training = coloured(rng, true, count, 4).reshape(count, -1)
        estimate = training.T @ training.conj() / count
        kept.append((stap.sinr_loss(true, 0.1, -0.2, channels=4, estimate=estimate) / best).item())
    assert np.mean(kept) == pytest.approx((count + 2 - 16) / (count + 1), abs=0.012)
    assert stats.kstest(kept, stats.beta(count + 2 - 16, 15).cdf).pvalue > 1e-3


def test_sinr_loss_has_a_notch_on_the_ridge_which_reduced_dimension_barely_widens():
    true, doppler = ridge(16, 8, 40), [0.1, 0.2, -0.4]
    full, every_bin, reduced = (
        stap.sinr_loss(true[8:, 8:], 0.1, doppler, channels=8, doppler_bins=bins)[0]
        for bins in (None, 15, 3)
    )
    steering = stap.space_time_steering(0.1, doppler, 15, 8)
    best = np.vecdot(steering, np.linalg.solve(true[8:, 8:], steering.T).T).real / 120
    np.testing.assert_allclose([full, every_bin], [best, best], rtol=1e-6)
    assert full[0] < 1e-3
    assert 0.6 < reduced[2] < full[2] < 1


@pytest.mark.skipif(not MOUNTAIN_TOP.exists(), reason="needs the Mountain Top returns")
def test_the_amf_finds_the_mountain_top_target_that_the_matched_filter_misses():
    time_s = (np.arange(100) - 49.5) * 1e-6
    chirp = np.hamming(100) * np.exp(1j * np.pi * 5e9 * time_s**2)
    cube = signal.correlate(np.load(MOUNTAIN_TOP), chirp[:, None, None], "valid")

    def margin_db(method):
        power = stap.angle_doppler_maps(cube, 0.13, 0.25, method).ravel()
        return 10 * np.log10(power[146] / np.delete(power, range(142, 151)).max())

    assert margin_db("amf") == pytest.approx(14.9, abs=0.5)
    assert margin_db("matched") < -10


NOISE = white(np.random.default_rng(0), 30, 4, 3)
DEAD_CHANNEL = NOISE * [1, 0, 1]


@pytest.mark.parametrize(
    ("samples", "options", "cause"),
    [
        (NOISE[0], {}, "ranges, pulses, channels"),
        (NOISE.real, {}, "must be complex"),
        (NOISE * [1, np.nan, 1], {}, r"NaN.*\[0, 0, 1\]"),
        (0 * NOISE, {}, "all zero"),
        (NOISE[:9], {}, "leave 0 to train on"),
        (NOISE, {"training_cells": 22}, "leave 21"),
        (NOISE, {"training_cells": 11, "loading_db": None}, "too few for 12 dimensions"),
        (DEAD_CHANNEL, {"loading_db": None}, "singular"),
        (np.concatenate([DEAD_CHANNEL, NOISE[:4]]), {"loading_db": None}, "singular"),
        (NOISE, {"doppler_bins": 2}, "must be odd"),
        (NOISE, {"method": "AMF"}, "unknown method"),
        (np.ones((14, 16, 403), complex), {}, r"check that \(14, 16, 403\) is \(ranges"),
        (np.broadcast_to(1j, (10**6, 128, 48)), {}, "the limit is 33,554,432"),
    ],
)
def test_bad_cubes_name_their_cause(samples, options, cause):
    with pytest.raises(ValueError, match=cause):
        stap.angle_doppler_maps(samples, 0.1, 0.2, **options)
