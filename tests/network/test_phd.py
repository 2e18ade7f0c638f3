from datetime import datetime, timedelta

import numpy as np
import pytest
from scipy.linalg import expm
from scipy.stats import multivariate_normal
from stonesoup.functions import gm_reduce_single
from stonesoup.hypothesiser.distance import DistanceHypothesiser
from stonesoup.hypothesiser.gaussianmixture import GaussianMixtureHypothesiser
from stonesoup.measures import Mahalanobis
from stonesoup.models.measurement.linear import LinearGaussian
from stonesoup.models.transition import linear
from stonesoup.predictor.kalman import KalmanPredictor
from stonesoup.types.array import StateVectors
from stonesoup.types.detection import Detection
from stonesoup.types.state import TaggedWeightedGaussianState
from stonesoup.updater.kalman import KalmanUpdater
from stonesoup.updater.pointprocess import PHDUpdater

from radar_envs.network.config import DEFAULT_CLASSES
from radar_envs.tracking import bearings, phd
from radar_envs.tracking.measurements import Plot
from radar_envs.tracking.tracks import Birth, Track
from radar_envs.tracking.tracks import Filter as FilterState

NOISE_M2 = np.array([[400.0, 120, -40], [120, 250, 60], [-40, 60, 300]])
INTERLEAVED = [0, 3, 1, 4, 2, 5]  # Stone Soup's order: x, vx, y, vy, z, vz
ONE_MODEL = {"motion_shares": (1, 0, 0), "turn_deg_s": 0, "quiet_noise": 3, "hard_noise": 3}


class Filter:
    """One node's PHD, fed with positions."""

    def __init__(self, call, simulator):
        self.call, self.model, self.library = (
            call,
            simulator.model.equipment[0].assumed,
            simulator.worlds.library[0],
        )
        self.node, self.slots = np.zeros(1, FilterState)[0], np.zeros(32, Track)
        self.node["undetected"] = 5.0

    @property
    def tracks(self):
        return self.slots[: self.node["n_tracks"]]

    def predict(self):
        self.call(phd.predict_tracks, self.node, self.slots, self.library, self.model)

    def update(self, positions_m):
        plots, pairs = np.zeros(len(positions_m), Plot), np.zeros(257, phd.Pair)
        plots["position_m"] = np.reshape(positions_m, (-1, 3))
        plots["covariance_m2"], plots["variance_m2"] = (
            NOISE_M2[np.triu_indices(3)],
            NOISE_M2.trace(),
        )
        births, shared = np.zeros(8, Birth), (self.library, self.model)
        self.call(phd.update_tracks, self.node, self.slots, births, plots, pairs, *shared)
        self.call(phd.start_labels, self.node, self.slots, births, *shared)

    def scan(self, positions_m):
        self.predict()
        self.update(positions_m)


def merged(weights, means, covariances):
    mean = np.average(means, axis=0, weights=weights)
    spreads = [c + np.outer(m - mean, m - mean) for m, c in zip(means, covariances, strict=True)]
    return mean, np.average(spreads, axis=0, weights=weights)


def test_with_one_model_it_equals_stone_soup(call, network, unpack):
    """Stone Soup runs on its own posterior throughout, with each label merged to one Gaussian."""
    ours = Filter(call, network(default_filter=ONE_MODEL))
    model, rng = ours.model, np.random.default_rng(3)
    places_m, velocities = rng.uniform(-1500, 1500, (4, 3)), rng.normal(0, (20, 20, 1), (4, 3))
    ours.update(rng.multivariate_normal(np.zeros(3), NOISE_M2, 4) + places_m)
    time, theirs = datetime(2020, 1, 1), []
    for track in ours.tracks:
        mean, covariance = unpack(track["mixture"][:, 0])
        covariance = covariance[np.ix_(INTERLEAVED, INTERLEAVED)]
        theirs.append((track["weight"], mean[INTERLEAVED], covariance))

    sensor = LinearGaussian(ndim_state=6, mapping=(0, 2, 4), noise_covar=NOISE_M2)
    motion = linear.CombinedLinearGaussianTransitionModel(
        [linear.ConstantVelocity(psd) for psd in (9, 9, 0.09)]
    )
    gate = DistanceHypothesiser(
        KalmanPredictor(motion), KalmanUpdater(sensor), Mahalanobis(), missed_distance=20
    )
    hypothesiser = GaussianMixtureHypothesiser(gate, order_by_detection=True)
    survival, undetected = np.exp(-0.005), 0.5
    for step in range(20):
        places_m += 0.5 * velocities
        seen_m = rng.multivariate_normal(np.zeros(3), NOISE_M2, 4) + places_m
        seen_m = [*np.delete(seen_m, [step % 4] if step % 3 == 2 else [], 0), (0, 900 * step, 9000)]
        ours.scan(seen_m)
        ours.node["n_tracks"] = 4  # forget the false alarm's tentative label

        # Survival is applied here, since Stone Soup leaves it out of its missed components.
        prior = [
            TaggedWeightedGaussianState(mean, covariance, time, survival * weight, tag=str(label))
            for label, (weight, mean, covariance) in enumerate(theirs)
        ]
        time += timedelta(seconds=0.5)
        undetected = survival * undetected + model["births_per_step"]
        clutter = (1 + 0.9 * undetected) / model["coverage_volume_m3"]
        undetected *= 0.1
        updater = PHDUpdater(KalmanUpdater(sensor), clutter, normalisation=True, prob_detection=0.9)
        scan = {Detection(np.array(z), time, measurement_model=sensor) for z in seen_m}
        posterior = updater.update(hypothesiser.hypothesise(prior, scan, time))
        for label, track in enumerate(ours.tracks):
            parts = [part for part in posterior if part.tag == str(label)]
            weights = np.array([float(part.weight) for part in parts])
            means = StateVectors([part.state_vector for part in parts])
            mean, covariance = gm_reduce_single(means, np.dstack([p.covar for p in parts]), weights)
            theirs[label] = weights.sum(), np.ravel(mean), np.asarray(covariance)
            our_mean, our_covariance = unpack(track["mixture"][:, 0])
            assert track["weight"] == pytest.approx(weights.sum(), rel=1e-6)
            assert our_mean[INTERLEAVED] == pytest.approx(np.ravel(mean), abs=2e-3)
            our_covariance = our_covariance[np.ix_(INTERLEAVED, INTERLEAVED)]
            assert our_covariance == pytest.approx(np.asarray(covariance), rel=1e-4, abs=2e-3)


def transition(turn_rad_s):
    """The exact step of dv/dt = ω × v."""
    rates = np.eye(6, k=3)
    rates[3, 4], rates[4, 3] = -turn_rad_s, turn_rad_s
    return expm(0.5 * rates)


def test_with_four_models_it_equals_eq_20_to_23_written_directly(call, network, unpack):
    motion = {"motion_shares": (0.5, 0.3, 0.2), "turn_deg_s": 20, "quiet_noise": 1, "hard_noise": 6}
    ours = Filter(call, network(default_filter=motion))
    for step in range(8):
        ours.scan([(500 + 20 * step, step**2, 300)])
    track, seen_m = ours.tracks[0], np.array([668.0, 70, 290])
    weights = track["weight"] * track["probabilities"][0].astype(float)
    means, covariances = zip(*(unpack(table) for table in track["mixture"].T), strict=True)
    ours.predict()
    clutter = (1 + 0.9 * ours.node["undetected"]) / ours.model["coverage_volume_m3"]
    ours.update([seen_m])

    chain = np.exp(-0.1) * np.eye(4) + (1 - np.exp(-0.1)) * np.array([0.5, 0.15, 0.15, 0.2])
    white = np.kron([[0.5**3 / 3, 0.5**2 / 2], [0.5**2 / 2, 0.5]], np.diag([1, 1, 0.01]))
    missed, detected = [], []
    for to, (turn_deg_s, psd) in enumerate([(0, 1), (20, 1), (-20, 1), (0, 36)]):
        mean, covariance = merged(weights * chain[:, to], means, covariances)
        move, weight = transition(np.radians(turn_deg_s)), np.exp(-0.005) * weights @ chain[:, to]
        mean, covariance = move @ mean, move @ covariance @ move.T + psd * white
        spread = covariance[:3, :3] + NOISE_M2
        gain = covariance[:, :3] @ np.linalg.inv(spread)
        missed.append((0.1 * weight, mean, covariance))
        weight *= 0.9 * multivariate_normal.pdf(seen_m, mean[:3], spread)
        updated = mean + gain @ (seen_m - mean[:3]), covariance - gain @ spread @ gain.T
        detected.append((weight, *updated))
    intensity = clutter + sum(weight for weight, _, _ in detected)
    for to, (miss, hit) in enumerate(zip(missed, detected, strict=True)):
        parts = [miss[0], hit[0] / intensity]
        expected = merged(parts, [miss[1], hit[1]], [miss[2], hit[2]])
        assert track["weight"] * track["probabilities"][0, to] == pytest.approx(
            sum(parts), rel=1e-5
        )
        for got, wanted in zip(unpack(track["mixture"][:, to]), expected, strict=True):
            assert got == pytest.approx(wanted, rel=1e-5, abs=1e-4)


def test_mass_without_detections_is_the_missed_share_of_survivors_and_births(call, network):
    ours = Filter(call, network())
    ours.scan([(500, 0, 300), (-900, 400, 100)])
    before = ours.tracks["weight"].sum() + ours.node["undetected"]
    ours.scan([])
    expected = 0.1 * (np.exp(-0.005) * before + ours.model["births_per_step"])
    assert ours.tracks["weight"].sum() + ours.node["undetected"] == pytest.approx(expected)


@pytest.mark.parametrize("detection_probability", [0.9, 1.0])
@pytest.mark.parametrize("jump_m", [200, 1e4])
def test_a_far_outlier_leaves_the_filter_finite(call, network, detection_probability, jump_m):
    ours = Filter(call, network(detection_probability=detection_probability))
    for step in range(12):
        ours.scan([(500 + jump_m * (step == 8), 0, 300)])
    assert np.isfinite(ours.tracks["mixture"]).all()
    assert ours.tracks["probabilities"].sum(axis=2) == pytest.approx(1)


def test_a_target_that_appears_beside_another_gets_its_own_label(call, network):
    ours = Filter(call, network())
    for step in range(16):
        ours.scan([(500, 0, 300), (590, 0, 300)][: 1 + (step > 7)])
    confirmed = ours.tracks[ours.tracks["existence"] > 0.5]
    assert confirmed["position_m"][:, 0] == pytest.approx([500, 590], abs=8)


def test_a_bearing_corrects_a_track_as_an_extended_kalman_filter_does(call, network, unpack):
    ours = Filter(call, network(default_filter=ONE_MODEL))
    for _ in range(3):
        ours.scan([(600, 800, 300)])
    mean, covariance = unpack(ours.tracks[0]["mixture"][:, 0])
    call(bearings._correct, ours.tracks[0], np.arctan2(6, 8) + 0.03, ours.model)
    jacobian = np.array([8e-4, -6e-4, 0, 0, 0, 0])
    gain = covariance @ jacobian / (jacobian @ covariance @ jacobian + np.radians(2) ** 2)
    got_mean, got_covariance = unpack(ours.tracks[0]["mixture"][:, 0])
    assert got_mean == pytest.approx(mean + 0.03 * gain, abs=1e-3)
    assert got_covariance == pytest.approx(
        covariance - np.outer(gain, jacobian @ covariance), abs=1e-3
    )


@pytest.mark.parametrize(
    ("task", "radar_share", "detection_probability", "least_nees"),
    [
        ("radar/ModeSelection-v0", 1.0, 1.0, 5.4),
        ("radar/QuietTracking-v0", 0.6, 1.0, 5.4),
        # A PHD keeps a missed component beside a detected one, and merging them widens the track.
        ("radar/QuietTracking-v0", 0.6, 0.9, 4.5),
    ],
)
@pytest.mark.parametrize("kind", DEFAULT_CLASSES, ids=lambda kind: kind.name)
def test_node_tracks_are_consistent_when_the_model_is_right(
    network, steps, unpack, kind, task, radar_share, detection_probability, least_nees
):
    """NEES over all six states, on tracks old enough to have forgotten their velocity prior.

    The targets fly high, since pulling up from the ground is not in the filter's model.
    """
    kind = kind.model_copy(update={"altitude_m": (1000, 1500)})
    settings = {"classes": "oracle", "target_classes": [kind], "n_nodes": 2, "n_epochs": 1}
    settings["detection_probability"] = detection_probability
    settings["birth_speed_sigma_m_s"] = kind.speed_m_s / np.sqrt(2)
    *_, worlds = steps(network(80, task, vertical_noise_ratio=0.5, **settings), radar_share)
    errors = []
    for world, node in np.ndindex(worlds.nodes.shape):
        targets = worlds.targets[world, : worlds.status["population"]["n_targets"][world]]
        offsets_m = targets["position_m"] - worlds.nodes["position_m"][world, node]
        truths = np.hstack([offsets_m, targets["velocity_m_s"]])
        count = worlds.reports["n_tracks"][world, node, 0]
        for track in worlds.reported_tracks[world, node, 0, :count]:
            mean, covariance = unpack(track["gaussian"])
            error = min(truths - mean, key=lambda error: np.linalg.norm(error[:3]))
            age_steps = worlds.tracks["age_steps"][world, node, track["slot"]]
            if age_steps > 30 and np.linalg.norm(error[:3]) < 200:
                errors.append(error @ np.linalg.solve(covariance, error))
    assert len(errors) > 300
    assert least_nees < np.mean(errors) < 6.6


def test_several_detections_a_target_do_not_inflate_the_count(network, steps, live):
    *_, worlds = steps(network(20, n_epochs=1, detections_per_target=6))
    mass = live(worlds.tracks, worlds.filters["n_tracks"])["weight"].sum()
    covered = 0
    for nodes, targets, count in zip(
        worlds.nodes, worlds.targets, worlds.status["population"]["n_targets"], strict=True
    ):
        gaps_m = nodes["position_m"][:, None, :2] - targets["position_m"][:count, :2]
        covered += np.sum(np.linalg.norm(gaps_m, axis=2) < 2500)
    assert mass == pytest.approx(covered, rel=0.05)


def test_a_listening_node_predicts_until_the_coasting_limit(network, steps):
    simulator = network(3, n_epochs=1)
    list(steps(simulator, 1, count=10))
    counts = [worlds.filters["n_tracks"].sum() for worlds in steps(simulator, 0, count=11)]
    assert counts[9] > 0.7 * counts[0] > 0
    assert counts[10] == 0
