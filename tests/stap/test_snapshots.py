"""Raw snapshots, and diagonal loading."""

import gymnasium
import numpy as np
import pytest
from scipy import stats

from radar_envs import stap
from radar_envs.stap.config import StapSettings
from radar_envs.stap.estimation import no_target_mean

LOCALIZATION = "radar/StapLocalization-v0"


def sample_covariance(snapshots):
    return snapshots @ snapshots.conj().mT / snapshots.shape[-1]


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"snapshots": 7, "diagonal_loading_db": 3},
        {"snapshots": 30, "diagonal_loading_db": -10, "subarrays": 4, "vertical_subarrays": 5},
    ],
)
def test_the_snapshots_give_the_observed_tensor(settings):
    env = gymnasium.make(LOCALIZATION, scnr_db=0, **settings)
    tensor, _ = env.reset(seed=1)
    _, test, training = stap.raw_snapshots(env)
    loading = env.unwrapped.config.loading * np.eye(test.shape[1])
    array = {name: value for name, value in settings.items() if name != "snapshots"}
    again = stap.namf_tensor(test, sample_covariance(training) + loading, **array)
    np.testing.assert_allclose(again, tensor, rtol=3e-3, atol=1e-3)


def test_asking_changes_nothing_and_follows_the_beam():
    asked, unasked = (gymnasium.make("radar/StapSearch-v0") for _ in range(2))
    asked.reset(seed=0), unasked.reset(seed=0)
    assert not stap.raw_snapshots(asked).test.any()
    for azimuth in (-0.5, 0.9):
        action = np.float32([0, 0, 0, azimuth, -1, -1])
        asked.step(action)
        planes, test, training = stap.raw_snapshots(asked)
        np.testing.assert_array_equal(planes, unasked.step(action)[0])
        again = stap.namf_tensor(test, sample_covariance(training), elevation_cells=1)
        np.testing.assert_allclose(again[..., 0], planes[0], rtol=3e-3)


@pytest.mark.parametrize(
    "settings", [{"snapshots": 20}, {"snapshots": 5, "diagonal_loading_db": 0}]
)
def test_training_snapshots_are_independent_draws_of_the_clutter(settings):
    envs = gymnasium.make_vec(LOCALIZATION, 200, range_bins=1, **settings)
    envs.reset(seed=0)
    factor = np.linalg.cholesky(stap.covariances(range_bins=1))
    white = np.linalg.solve(factor, stap.raw_snapshots(envs).training)[:, 0]
    for part in (white[..., 0], white[..., -1], white[:, 0], white[:, -1]):
        assert stats.kstest(part.real.ravel() * 2**0.5, "norm").pvalue > 1e-3
    np.testing.assert_allclose(sample_covariance(white).mean(axis=0), np.eye(16), atol=0.13)


def test_the_targets_phase_is_new_in_each_snapshot():
    env = gymnasium.make(LOCALIZATION, scnr_db=40, range_bins=1)
    env.reset(seed=0)
    channel = stap.raw_snapshots(env).test[0, 0]
    assert abs(channel.mean()) < 0.3 * abs(channel).mean()


@pytest.mark.parametrize(("count", "loading_db"), [(4, 10), (12, 0), (40, -10)])
def test_the_no_target_mean_under_loading(count, loading_db):
    settings = {"snapshots": count, "diagonal_loading_db": loading_db, "cnr_db": -60}
    measured = stap.labelled_tensors(300, scnr_db=-60, **settings).tensors.mean()
    assert measured == pytest.approx(no_target_mean(StapSettings(**settings)), rel=0.06)
