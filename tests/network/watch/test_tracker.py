"""The central tracker: its updates against Stone Soup, its consistency, and its ghosts."""

from datetime import datetime

import numpy as np
import pytest
from scipy.linalg import block_diag
from scipy.spatial.distance import cdist
from stonesoup.models.measurement.nonlinear import (
    CartesianToElevationBearing,
    CombinedReversibleGaussianMeasurementModel,
)
from stonesoup.types.angle import Bearing, Elevation
from stonesoup.types.array import StateVector
from stonesoup.types.detection import Detection
from stonesoup.types.hypothesis import SingleHypothesis
from stonesoup.types.prediction import GaussianStatePrediction
from stonesoup.updater.kalman import ExtendedKalmanUpdater

from radar_envs.compiled.records import zeros
from radar_envs.network.watch.config import WATCH_CLASSES
from radar_envs.tracking.central import looks
from radar_envs.tracking.central.information import Information, add_measurement, apply_information
from radar_envs.tracking.central.listening import angles_to, sum_bearing
from radar_envs.tracking.tracks import Track

MEAN = np.array([3000.0, 4000, 300, 10, -20, 1])
ROOT = np.random.default_rng(0).normal(0, [[30]] * 3 + [[3]] * 3, (6, 8))
COVARIANCE = ROOT @ ROOT.T / 8
PLACE = ("east_m", "north_m", "up_m")
SILENT = {"signal_shares": (1, 0, 0, 0)}


def track_at_mean():
    track, upper = zeros(1, Track)[0], np.triu_indices(3)
    blocks = MEAN, COVARIANCE[:3, :3][upper], COVARIANCE[:3, 3:], COVARIANCE[3:, 3:][upper]
    track.mixture[:], track.probabilities[:] = np.concatenate(blocks, axis=None)[:, None], 0.25
    return track


def places(table, world):
    return np.column_stack([table[axis][world] for axis in PLACE])[table["present"][world]]


@pytest.mark.parametrize("n_nodes", [1, 2, 5])
def test_bearings_update_a_track_as_stone_soups_extended_filter_does(call, unpack, n_nodes):
    rng, sigma = np.random.default_rng(n_nodes), np.radians(0.5)
    track, sums, models, measured = track_at_mean(), zeros(1, Information)[0], [], []
    for node_m in rng.uniform(0, (8000, 8000, 50), (n_nodes, 3)):
        east, north, up = MEAN[:3] + rng.normal(0, 25, 3) - node_m
        bearing = zeros(1, looks.Bearing)[0]
        bearing.azimuth_rad, bearing.elevation_rad = (
            np.arctan2(east, north),
            np.arctan2(up, np.hypot(east, north)),
        )
        call(sum_bearing, sums, bearing, call(angles_to, tuple(MEAN[:3] - node_m)), sigma**2)
        models.append(
            CartesianToElevationBearing(
                6, (0, 1, 2), sigma**2 * np.eye(2), translation_offset=StateVector(node_m)
            )
        )
        measured += [
            Elevation(bearing.elevation_rad),
            Bearing(np.pi / 2 - float(bearing.azimuth_rad)),
        ]
    call(apply_information, track, sums, tuple(MEAN[:3]), False)

    model, now = CombinedReversibleGaussianMeasurementModel(models), datetime(2027, 1, 1)
    model.covar = lambda **_: block_diag(*(each.covar() for each in models))
    detection = Detection(StateVector(measured), now, measurement_model=model)
    hypothesis = SingleHypothesis(GaussianStatePrediction(MEAN, COVARIANCE, now), detection)
    theirs = ExtendedKalmanUpdater(model).update(hypothesis)
    mean, covariance = unpack(track.mixture[:, 0])
    assert np.abs(mean - MEAN).max() > 1
    assert mean == pytest.approx(np.ravel(theirs.mean).astype(float), abs=0.01)
    assert covariance == pytest.approx(np.asarray(theirs.covar), abs=0.05)


def test_a_radial_velocity_updates_a_track_as_kalmans_equations_do(call, unpack):
    track, sums, row = track_at_mean(), zeros(1, Information)[0], np.array([0, 0, 0, 0.6, 0.8, 0])
    call(add_measurement, sums, tuple(row[3:]), 2.0, 0.25)
    call(apply_information, track, sums, tuple(MEAN[3:]), True)
    gain = COVARIANCE @ row / (row @ COVARIANCE @ row + 0.25)
    mean, covariance = unpack(track.mixture[:, 0])
    assert mean == pytest.approx(MEAN + 2 * gain, abs=1e-3)
    assert covariance == pytest.approx(COVARIANCE - np.outer(gain, row @ COVARIANCE), abs=1e-3)


def position_nees(simulator, chosen):
    """Of the shown tracks that `chosen` picks from their table, each against its nearest target."""
    tracks, targets, errors = simulator.table("tracks"), simulator.table("targets"), []
    names = [
        [f"cov_{PLACE[min(i, j)][:-2]}_{PLACE[max(i, j)][:-2]}_m2" for j in range(3)]
        for i in range(3)
    ]
    for world, row in np.argwhere(tracks["present"] & chosen(tracks)):
        gaps_m = places(targets, world) - [tracks[axis][world, row] for axis in PLACE]
        gap_m = min(gaps_m, key=np.linalg.norm, default=np.full(3, np.inf))
        if np.linalg.norm(gap_m) < 200:
            errors.append(
                gap_m
                @ np.linalg.solve(
                    [[tracks[name][world, row] for name in line] for line in names], gap_m
                )
            )
    return errors


@pytest.mark.parametrize("latency_s", [0, 2])
def test_tracks_held_by_bearings_alone_are_consistent(watch, play, latency_s):
    simulator, fresh, settled = watch(40, latency_median_s=latency_s), [], []
    for step in play(simulator, 60, radar_share=0):
        if step == latency_s:
            fresh = position_nees(simulator, lambda tracks: tracks["from_bearings"])
        elif step % 10 == 9:
            settled += position_nees(simulator, lambda tracks: tracks["age_s"] > 8)
    assert min(len(fresh), len(settled)) > 150
    assert 2.0 < np.mean(fresh) < 3.7
    assert (1.7 if latency_s else 2.2) < np.mean(settled) < 3.7  # late looks are trusted less


def test_tracks_held_by_radar_are_consistent(watch, play):
    simulator, errors = watch(30, esm_time_overlap=0), []
    for step in play(simulator, 60, radar_share=0.6):
        errors += (
            position_nees(simulator, lambda tracks: tracks["age_s"] > 8) if step % 10 == 9 else []
        )
    assert len(errors) > 500
    assert 2.0 < np.mean(errors) < 3.7


def ghost_share(simulator, play):
    """Of the tracks started by bearings, those never near a target."""
    started, real = set(), set()
    for _ in play(simulator, 100, radar_share=0):
        targets = simulator.table("targets")
        for tracks in map(simulator.table, ("tracks", "hidden_tracks")):
            for world in range(simulator.n_worlds):
                ids = [(world, each) for each in tracks["id"][world][tracks["present"][world]]]
                near = (cdist(places(tracks, world), places(targets, world)) < 300).any(axis=1)
                started |= set(ids)
                real |= {each for each, is_near in zip(ids, near, strict=True) if is_near}
    return 1 - len(real) / len(started)


def test_ghosts_are_rare_and_come_with_poor_bearings(watch, play):
    assert ghost_share(watch(8), play) < 0.1
    assert ghost_share(watch(8, bearing_sigma_deg=2, false_intercepts_per_step=2), play) > 0.3


def test_two_listeners_start_no_track_and_three_do(watch, play):
    corners_km = [[4, 4], [8, 4], [6, 8]]
    for count in (2, 3):
        simulator = watch(8, node_positions_km=corners_km[:count])
        list(play(simulator, 20, radar_share=0))
        assert simulator.table("tracks")["present"].any() == (count == 3)


def test_a_track_outside_the_beam_only_coasts(watch):
    kinds = [WATCH_CLASSES[2].model_copy(update=SILENT)]
    simulator = watch(
        100, node_positions_km=[[6, 6]], target_classes=kinds, target_density_per_km2=0.3
    )
    for _ in range(3):
        simulator.step(np.ones((100, 1)))
    before = simulator.table("tracks")
    simulator.step(np.full((100, 1), 2))  # the sector from north to north-east
    after, checked = simulator.table("tracks"), 0
    for world, row in np.argwhere(before["present"] & (before["north_m"] < 5500)):
        (same,) = (
            np.flatnonzero(
                after["present"][world] & (after["id"][world] == before["id"][world, row])
            )
            if before["existence"][world, row] > 0.9
            else (None,)
        )
        if same is not None:
            assert after["existence"][world, same] == pytest.approx(
                before["existence"][world, row] * np.exp(-0.0033)
            )
            checked += 1
    assert checked > 50


def test_the_map_of_unseen_targets_counts_the_targets_never_detected(watch):
    kinds = [WATCH_CLASSES[2].model_copy(update=SILENT)]
    simulator = watch(60, target_classes=kinds)
    simulator.step(np.ones((60, 16)))
    expected = simulator.table("unseen")["expected_targets"].sum(axis=1).mean()
    assert 0.5 < expected < 8
    assert simulator.info()["missed_targets"].mean() == pytest.approx(expected, rel=0.25)


def test_learned_classes_follow_the_true_ones(watch, play):
    simulator = watch(6, classes="learned", target_density_per_km2=0.2)
    list(play(simulator, 200, radar_share=0.4))
    tracks, targets, right, total = simulator.table("tracks"), simulator.table("targets"), 0, 0
    for world in range(6):
        truths = targets["class_index"][world][
            cdist(places(tracks, world), places(targets, world)).argmin(axis=1)
        ]
        learned = tracks["class_index"][world][tracks["present"][world]]
        right += sum(np.bincount(truths[learned == each]).max() for each in set(learned) - {-1})
        total += np.sum(learned >= 0)
    assert total > 80
    assert right / total > 0.8
