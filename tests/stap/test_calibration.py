"""What StapCalibration hides and reveals, and its baselines."""

import numpy as np
import pytest

from radar_baselines import load_policy
from radar_envs import stap
from radar_envs.evaluation import compare
from radar_envs.stap.adaptation import AdaptationObservation
from radar_envs.stap.matrices import as_complex
from radar_envs.tasks import find_task

CALIBRATION = "radar/StapCalibration-v0"
UNBIASED = {"max_heading_bias_deg": 0, "max_range_bias_m": 0}
PERFECT = {"gain_error_db": 0, "phase_error_deg": 0, **UNBIASED}
SMALL = {"subarrays": 4, "vertical_subarrays": 1, "site": "O"}


def started(n_worlds, **settings):
    simulator = find_task(CALIBRATION).build(n_worlds, **settings)
    simulator.reset(list(range(n_worlds)))
    return simulator


def test_every_target_is_scored_and_the_first_are_labelled():
    simulator, errors_m = started(2, targets=4, labelled_targets=2, **SMALL), []
    for step in range(4):
        target = simulator.scene.worlds["target"].astype(np.float32)
        simulator.step(np.zeros((2, 3)))
        seen = AdaptationObservation.split(simulator.config, simulator.observe())
        np.testing.assert_array_equal(seen.label, target * (step < 2))
        errors_m.append(simulator.info()["error_m"])
        np.testing.assert_array_equal(simulator.reward(), -errors_m[-1] / 100)
    assert simulator.terminated.all()
    np.testing.assert_allclose(simulator.episode_metrics()["error_m"], np.mean(errors_m, axis=0))


def test_biases_move_the_truth_and_leave_the_heatmaps_alone():
    biased, unbiased = started(300, **SMALL), started(300, **SMALL, **UNBIASED)
    np.testing.assert_array_equal(biased.observe(), unbiased.observe())
    shifts = (biased.scene.worlds["target"] - unbiased.scene.worlds["target"]) * [75, 5, 1]
    np.testing.assert_allclose(shifts.std(axis=0), np.array([15, 0.5, 0]) / 3**0.5, rtol=0.1)
    assert np.abs(biased.scene.worlds["target"]).max() <= 1


def test_channel_errors_multiply_the_returns_that_give_the_heatmaps():
    flawed, perfect = started(20, site="O"), started(20, site="O", **PERFECT)
    tensors, test, _ = flawed.observe(snapshots=True)
    gains = test / perfect.observe(snapshots=True).test
    np.testing.assert_allclose(gains, gains[:, :1, :, :1] + 0 * gains, rtol=0.02)
    gains = 1 / as_complex(flawed.scene.corrections)[:, 0, :60]
    assert np.std(20 * np.log10(np.abs(gains))) == pytest.approx(0.5, rel=0.1)
    assert np.std(np.angle(gains, deg=True)) == pytest.approx(3, rel=0.1)
    array = {"subarrays": 12, "vertical_subarrays": 5, "elevation_cells": 11}
    covariances = gains[0, :, None] * stap.covariances(**array) * gains[0].conj()
    again = stap.namf_tensor(test[0], covariances, **array)
    np.testing.assert_allclose(again.ravel(), tensors[0, :-5], rtol=5e-3)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"max_heading_bias_deg": 2}, "use at most 1"),
        ({"range_bins": 2}, "max_range_bias_m .* at most 6"),
        ({"targets": 4}, "more than targets"),
    ],
)
def test_bad_settings_name_their_cause(settings, cause):
    with pytest.raises(ValueError, match=cause):
        started(1, **settings)


def test_only_the_baselines_that_read_labels_come_near_the_oracle():
    pytest.importorskip("torch")

    def errors_m(names, **settings):
        policies = [load_policy(name, CALIBRATION) for name in names]
        results = compare(policies, CALIBRATION, 8, workers=1, targets=16, **settings)
        return [results[name, "error_m"].mean for name in names]

    names = ["centroid", "posterior-net", "cnn-fsl", "self-calibrating", "in-context"]
    centroid, posterior, tuned, *readers = errors_m(names)
    assert errors_m(["centroid"], **PERFECT)[0] < min(readers)
    assert max(readers) < 0.4 * min(centroid, posterior)
    assert tuned < centroid


def test_the_in_context_network_trains_and_loads(tmp_path):
    pytest.importorskip("torch")
    from radar_baselines.stap.training import train

    settings = {**SMALL, "labelled_targets": 2, "targets": 3}
    train("in-context", tmp_path, steps=64, settings=settings, workers=1, task=CALIBRATION)
    policy = load_policy(tmp_path, CALIBRATION)
    assert np.isfinite(
        compare([policy], CALIBRATION, 2, workers=1, **settings).episodes.error_m
    ).all()
    with pytest.raises(ValueError, match="cannot play"):
        load_policy(tmp_path, "radar/StapLocalization-v0")
