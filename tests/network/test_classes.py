import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from radar_envs.evaluation.statistics import mean_interval
from radar_envs.network.classes import clustering
from radar_envs.network.config import DEFAULT_CLASSES
from radar_envs.network.layout import Observation


@pytest.fixture(scope="module")
def learned(network, steps):
    simulator = network(30)
    list(steps(simulator, 0.8))
    return simulator


def test_three_classes_form_and_tracks_find_theirs(learned):
    metrics = learned.episode_metrics()
    assert np.mean(learned.info()["n_classes"] == 3) > 0.9
    assert metrics["class_accuracy"].mean() > 0.9
    assert 0.85 < metrics["association_accuracy"].mean() < 1


def test_learned_classes_track_better_than_the_tuned_filter_alone(learned, network, steps):
    without = network(30, classes="none")
    list(steps(without, 0.8))
    gain_m = without.episode_metrics()["gospa_m"] - learned.episode_metrics()["gospa_m"]
    assert mean_interval(gain_m).low > 0
    assert not without.observe_agents()[..., Observation.CLASSIFIED_SHARE].any()


@pytest.mark.parametrize("index", range(3))
def test_a_class_learns_its_emissions_speed_and_manoeuvres(learned, index):
    kind, classes = DEFAULT_CLASSES[index], learned.worlds.library[:, :3]
    own = classes[learned.worlds.class_labels[:, :3] == index]
    assert own["profile"]["signal"].mean(axis=0) == pytest.approx(kind.signal_shares, abs=0.1)
    assert np.median(own["speed_m_s"]) == pytest.approx(kind.speed_m_s, abs=4)
    hard = kind.motion_shares[2]
    true_psd = (1 - hard) * kind.quiet_noise**2 + hard * kind.hard_noise**2
    psd = np.median(np.sum(own["motion"]["shares"] * own["motion"]["noise_psd"], axis=2))
    assert true_psd < psd < 2 * true_psd + 1
    if kind.name != "balloon":  # too slow for its turns to show
        turn_deg_s = np.degrees(np.median(own["motion"]["turn_rad_s"]))
        assert turn_deg_s == pytest.approx(kind.turn_deg_s, rel=0.35)


@pytest.mark.parametrize("count", [1, 2, 4])
def test_the_number_of_classes_is_estimated(network, steps, count):
    kinds = [
        DEFAULT_CLASSES[index % 3].model_dump()
        | {"name": str(index), "signal_shares": tuple(np.roll([0.02, 0.94, 0.02, 0.02], index))}
        for index in range(count)
    ]
    simulator = network(8, target_classes=kinds, n_epochs=6)
    list(steps(simulator, 0.7))
    assert np.median(simulator.info()["n_classes"]) == count


def test_clusters_agree_with_scikit_learn(call):
    rng = np.random.default_rng(0)
    points = np.zeros(240, clustering.Point)
    signal = np.vstack([rng.dirichlet(1 + 25 * np.eye(4)[peak], 60) for peak in range(4)])
    points["profile"]["signal"], points["profile"]["motion"] = signal, 1 / 3
    centres = np.zeros(8, clustering.Centroid)
    assert call(clustering.cluster, points, centres, np.ones(1, np.uint64)) == 4
    theirs = KMeans(4, n_init=3, random_state=0).fit_predict(signal)
    assert adjusted_rand_score(theirs, points["cluster"]) == 1
    assert centres["profile"]["signal"][0] == pytest.approx(signal[points["cluster"] == 0].mean(0))


def test_without_listening_no_class_forms(network, steps):
    simulator = network(2, n_epochs=2)
    list(steps(simulator))
    assert not simulator.info()["n_classes"].any()


def test_true_classes_never_reach_what_agents_see(network, steps):
    """Spoil every stored true class that is not a target's own, at every step."""
    honest, spoiled = network(2, n_epochs=3), network(2, n_epochs=3)
    for _, worlds in zip(steps(honest, 0.7), steps(spoiled, 0.7), strict=True):
        worlds.pool_labels["true_class"] = worlds.sample_labels[:] = worlds.class_labels[:] = 5
        np.testing.assert_array_equal(honest.observe(), spoiled.observe())
    assert honest.info()["class_accuracy"].min() > 0.8
