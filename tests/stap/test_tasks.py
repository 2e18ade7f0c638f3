"""What the three tasks observe, reward and refuse."""

import gymnasium
import numpy as np
import pytest

from radar_envs.stap.adaptation import AdaptationObservation
from radar_envs.stap.search import Action, Plane
from radar_envs.tasks import find_task

LOCALIZATION, ADAPTATION, SEARCH = (
    f"radar/Stap{name}-v0" for name in ("Localization", "Adaptation", "Search")
)


def started(task, n_worlds=1, **settings):
    simulator = find_task(task).build(n_worlds, **settings)
    simulator.reset(list(range(n_worlds)))
    return simulator


def look(n_worlds, azimuth=0.0, width=-1.0):
    return np.tile([0, 0, 0, azimuth, width, -1], (n_worlds, 1))


def test_the_error_is_the_euclidean_distance():
    simulator = started(LOCALIZATION, 50, site="SW")
    answers = np.random.default_rng(0).uniform(-1, 1, (50, 3))
    assert not any(term.any() for term in simulator.info().values())
    simulator.step(answers)
    site, info = simulator.scene.sites.layout[0], simulator.info()

    def cartesian(action):
        azimuth = np.radians(25 + 5 * action[:, 1])
        elevation = site["elevation_rad"] + np.radians(0.1 * action[:, 2])
        unit = [np.cos(elevation) * np.cos(azimuth), np.cos(elevation) * np.sin(azimuth)]
        return (site["range_m"] + 75 * action[:, 0]) * np.array([*unit, np.sin(elevation)])

    expected = np.linalg.norm(cartesian(answers) - cartesian(info["target_action"]), axis=0)
    np.testing.assert_allclose(info["error_m"], expected, atol=0.01)
    np.testing.assert_allclose(simulator.reward(), -expected / 100, atol=1e-4)
    assert simulator.terminated.all()


def test_actions_outside_the_box_are_clipped_and_nan_is_refused():
    env = gymnasium.make(LOCALIZATION).unwrapped
    env.reset(seed=0)
    with pytest.raises(ValueError, match="NaN"):
        env.step([0, np.nan, 0])
    outside = env.step([7, -1e9, 0.5])[1]
    env.reset(seed=0)
    assert env.step([1, -1, 0.5])[1] == outside


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"site": "NNE"}, "unknown site"),
        ({"site": [9000, 9000]}, "at most 10,000 m"),
        ({"snapshots": 15}, "too few to estimate"),
        ({"subarrays": 7}, "must divide 48"),
        ({"scnr_db": [5, -5]}, "lower first"),
        ({"platform_height_m": -5}, "under the ground"),
        ({"platform_height_m": 100, "site": [0, 9900]}, "under the ground"),
        ({"platform_height_m": 8000, "site": [7000, 6000]}, "too high"),
        ({"origin": [48, 11]}, "needs terrain"),
        ({"azimuth_cells": 1024, "elevation_cells": 1024, "range_bins": 64}, "GiB"),
    ],
)
def test_bad_settings_name_their_cause(settings, cause):
    with pytest.raises(ValueError, match=cause):
        find_task(LOCALIZATION).build(64, **settings)


@pytest.mark.parametrize(
    "settings",
    [
        {"cnr_db": 40, "scnr_db": 60, "snapshots": 16},
        {"cnr_db": 40, "scnr_db": -60, "site": [-7000, 7000], "subarrays": 48},
        {"snapshots": 1, "covariance": "known", "subarrays": 2, "range_bins": 1},
        {"platform_height_m": 5},
    ],
)
def test_extreme_settings_stay_inside_the_space(settings):
    search = started(SEARCH, 30, **settings)
    search.step(look(30, 1.0))
    for simulator in (started(LOCALIZATION, 30, **settings), search):
        assert all(map(simulator.observation_space.contains, simulator.observe()))


def test_random_sites_fill_their_disc_and_equal_the_fixed_site():
    roaming = started(LOCALIZATION, 300, site="random", scnr_db=[0, 10], max_offset_m=900)
    sites = roaming.scene.sites
    radii_m = np.hypot(sites.layout["north_m"], sites.layout["east_m"])
    assert radii_m.max() < 900
    assert radii_m.mean() == pytest.approx(600, abs=40)
    assert roaming.scene.worlds["mean_scnr_db"].std() == pytest.approx(10 / 12**0.5, rel=0.1)
    fixed = started(LOCALIZATION, site=sites.layout[7].item()[:2], scnr_db=[0, 10])
    fixed.reset([7])
    np.testing.assert_array_equal(fixed.observe()[0], roaming.observe()[7])


def test_only_a_vertical_split_reveals_elevation():
    def correlation(**settings):
        simulator = started(LOCALIZATION, 200, scnr_db=30, azimuth_cells=501, **settings)
        peaks = simulator.observe().reshape(200, -1).argmax(axis=1) % 21
        return np.corrcoef(peaks, simulator.scene.worlds["target"][:, 2])[0, 1]

    assert abs(correlation(range_bins=1)) < 0.2
    assert correlation(range_bins=1, subarrays=4, vertical_subarrays=5) > 0.8


def test_adaptation_labels_and_then_scores():
    simulator = started(ADAPTATION, 2, labelled_targets=3, scored_targets=2)
    site, errors_m = simulator.scene.sites.layout.copy(), []
    assert not simulator.observe()[:, -5:].any()
    for step in range(5):
        assert not simulator.terminated.any()
        target = simulator.scene.worlds["target"].astype(np.float32)
        simulator.step(np.zeros((2, 3)))
        seen = AdaptationObservation.split(simulator.config, simulator.observe())
        errors_m.append(simulator.info()["error_m"])
        np.testing.assert_array_equal(seen.has_label, step < 3)
        np.testing.assert_array_equal(seen.label, target * (step < 3))
        np.testing.assert_array_equal(simulator.reward(), -errors_m[-1] / 100 * (step >= 3))
    assert simulator.terminated.all()
    assert len(np.unique(errors_m)) == 10
    np.testing.assert_array_equal(simulator.scene.sites.layout, site)
    np.testing.assert_allclose(simulator.episode_metrics()["error_m"], np.mean(errors_m[3:], 0))


def test_search_charges_each_look_and_forces_an_answer():
    simulator = started(SEARCH, 2, max_looks=2, look_price_m=7)
    for _ in range(2):
        simulator.step(look(2))
        np.testing.assert_allclose(simulator.reward(), -0.07)
        assert not simulator.info()["target_action"].any()
        assert not simulator.terminated.any()
    simulator.step(look(2))
    assert simulator.terminated.all()
    np.testing.assert_allclose(simulator.reward(), -simulator.info()["error_m"] / 100)
    np.testing.assert_array_equal(simulator.episode_metrics()["looks"], 2)


def test_a_wider_or_missed_beam_weakens_the_target():
    def scnr_db(width, miss=0.0):
        simulator = started(SEARCH, 20, cnr_db=-60)
        actions = look(20, width=width)
        targets = simulator.scene.worlds["target"][:, 1]
        actions[:, Action.BEAM_AZIMUTH] = targets - miss * np.sign(targets)
        simulator.step(actions)
        return simulator.scene.worlds["scnr_db"]

    np.testing.assert_allclose(scnr_db(1) - scnr_db(-1), 10 * np.log10(6 / 48), atol=0.01)
    np.testing.assert_allclose(scnr_db(-1, 1.1 / 5) - scnr_db(-1), -3, atol=0.3)


def test_sensitivity_predicts_the_scnr_and_shows_the_land():
    simulator = started(SEARCH, 400)
    simulator.scene.worlds["apparent"], simulator.scene.worlds["rcs"] = (0, -0.2, 0), 1
    simulator.step(look(400, 0.2, 0.5))
    planes = simulator.observe()
    sensitivity = planes[:, Plane.SENSITIVITY, 2].mean(axis=0)
    mean_loss_db = -2.86  # of the RCS and the chip, in decibels averaged over targets
    predicted_db = simulator.config.scnr_db + 10 * np.log10(sensitivity[10]) - mean_loss_db
    assert predicted_db == pytest.approx(simulator.scene.worlds["scnr_db"][0], abs=0.15)
    assert sensitivity[25] < sensitivity[5] / 5
    np.testing.assert_allclose(planes[:, Plane.EXPOSURE], planes[:, Plane.SENSITIVITY] ** 2, 1e-5)
    assert abs(planes[:, Plane.EVIDENCE, 0].mean()) < 0.005  # a bin with no target


def test_the_picture_marks_the_truth_and_then_the_estimate():
    def shows(picture, colour):
        return (picture == np.frombuffer(bytes.fromhex(colour[1:]), np.uint8)).all(axis=2).any()

    from radar_envs.stap.viewer.maps import ANSWER, AREA, TRUTH

    simulator = started(LOCALIZATION, range_bins=12)
    before = simulator.draw(0)
    simulator.step(simulator.scene.worlds["target"] * [1, -0.5, 0])
    assert [shows(before, colour) for colour in (TRUTH, AREA, ANSWER)] == [True, True, False]
    assert shows(simulator.draw(0), ANSWER)
