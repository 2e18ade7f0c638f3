import itertools

import numpy as np
import pytest

from radar_baselines.network.blind import Periodic
from radar_baselines.network.cover import CoverSearch, StaticCover
from radar_envs.evaluation import run_episodes
from radar_envs.tasks import find_task

TASK = find_task("radar/QuietTracking-v0")


def modelled_cost_m(model, places, radars):
    """The docstring's cost under the default settings, on the same grid."""
    centres = (np.arange(32) + 0.5) / 32
    cells = np.array(list(itertools.product(centres, centres)))
    range_m = 10_000 * np.linalg.norm(cells[:, None] - places, axis=-1)
    variance_m2 = 15**2 + 2 * np.radians(1) ** 2 * (range_m**2 + model.height_m**2) + 1
    information = ((range_m <= 2500) * 0.9 * 3 / variance_m2) @ radars
    sigma_m = np.maximum(information, 1e-30) ** -0.5
    errors_m = np.minimum(model.error_m * (sigma_m / 30) ** model.exponent, model.gap_m)
    return errors_m[(range_m <= 2500).any(axis=1)].mean() + 20 * np.mean(radars)


@pytest.mark.parametrize("seed", range(5))
def test_the_search_finds_the_best_of_all_sets(seed):
    model, places = StaticCover(), 0.6 * np.random.default_rng(seed).random((8, 2))
    found = CoverSearch(model, TASK.configure(n_nodes=8), places).best_set()
    sets = itertools.product([0, 1], repeat=8)
    least_m = min(modelled_cost_m(model, places, np.array(radars)) for radars in sets)
    assert modelled_cost_m(model, places, found) == pytest.approx(least_m, rel=0.005)


def test_one_wide_radar_stands_in_for_those_that_it_covers():
    places = [[5, 5], [4, 5], [6, 5], [5, 6]]
    simulator = TASK.build(1, node_positions_km=places, coverage_radius_km=[1, 1, 4, 1])
    simulator.reset([0])
    policy = StaticCover()
    policy.reset(simulator.config, [])
    assert policy.act(simulator.observe()).tolist() == [[False, False, True, False]]
    assert policy.act(np.zeros_like(simulator.observe())).tolist() == [[False, False, True, False]]


@pytest.mark.parametrize("settings", [{}, {"poisson_nodes": True}])
def test_it_beats_taking_turns(settings):
    cover, periodic = (
        run_episodes(policy, TASK, range(12), settings={"n_epochs": 2, **settings})["return"]
        for policy in (StaticCover(), Periodic())
    )
    assert cover.mean() > periodic.mean()
