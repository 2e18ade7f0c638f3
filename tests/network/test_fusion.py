import numpy as np
import pytest
from scipy.stats import lognorm
from stonesoup.metricgenerator.ospametric import GOSPAMetric
from stonesoup.types.state import State

from radar_envs.compiled.strips import Point, Strips, n_starts
from radar_envs.network.layout import NodeState, Observation, TrackState, split_state, unsquash
from radar_envs.tracking import fusion

SYMMETRIC = [[0, 1, 2], [1, 3, 4], [2, 4, 5]]


def estimates_of(positions_m, nodes):
    estimates = np.zeros(len(nodes), fusion.Estimate)
    estimates["position_m"], estimates["node"] = positions_m, nodes
    estimates["covariance_m2"], estimates["variance_m2"] = (100, 0, 0, 100, 0, 100), 300
    estimates["velocity_variance"] = 9
    return estimates


def test_close_targets_stay_apart_and_one_target_stays_whole(call):
    east_m, nodes = [1000, 1050, 1046, 1007, 1055, 4000], [0, 0, 1, 1, 2, 2]
    estimates = estimates_of([(x, 500, 100) for x in east_m], nodes)
    strips = Strips(np.zeros(n_starts(5000), int), np.zeros(6, Point))
    count = call(fusion.group_estimates, estimates, strips, np.zeros(7, int), np.full(3, -1))
    assert (count, list(estimates["group"])) == (3, [0, 1, 1, 0, 1, 2])


def test_positions_are_weighted_by_their_information(call):
    rng = np.random.default_rng(0)
    estimates = estimates_of(rng.normal(1000, 10, (3, 3)), range(3))
    covariances = np.array([root @ root.T for root in rng.normal(0, 9, (3, 3, 5))])
    estimates["covariance_m2"] = [covariance[np.triu_indices(3)] for covariance in covariances]
    fused = np.zeros(1, fusion.FusedTrack)
    call(fusion.fuse_groups, fused, estimates)
    information = np.linalg.inv(covariances)
    covariance = np.linalg.inv(information.sum(axis=0))
    expected_m = covariance @ np.einsum("nij,nj->i", information, estimates["position_m"])
    assert fused["position_m"][0] == pytest.approx(expected_m)
    assert fused["covariance_m2"][0][SYMMETRIC] == pytest.approx(covariance)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"region_km": 1, "target_density_per_km2": 12, "n_nodes": 3},  # contested assignments
        {"gospa_cutoff_m": 12},  # many pairs beyond the cut-off
    ],
)
def test_gospa_equals_stone_soup(network, steps, settings):
    simulator = network(1, n_epochs=1, epoch_s=6, **settings)
    cutoff_m = simulator.config.gospa_cutoff_m
    for worlds in list(map(np_copy, steps(simulator, 0.6)))[1:]:
        status, targets = worlds["status"], worlds["targets"]
        targets = targets[: status["population"]["n_targets"]]
        truths = [
            State(position) for position in targets["position_m"][worlds["covered"][: len(targets)]]
        ]
        tracks = [
            State(position)
            for position in worlds["fused"]["position_m"][: status["centre"]["n_fused"]]
        ]
        theirs = GOSPAMetric(p=1, c=cutoff_m).compute_gospa_metric(tracks, truths)[0].value
        assert worlds["scores"]["gospa_m"] * len(truths) == pytest.approx(theirs["distance"])
        assert worlds["scores"]["false_tracks"] * cutoff_m / 2 == pytest.approx(theirs["false"])


def np_copy(worlds):
    return {
        name: getattr(worlds, name).copy()[0]
        for name in ("status", "targets", "fused", "covered", "scores")
    }


def test_gospa_of_empty_sets(network, steps):
    assert next(steps(network(), 0)).scores["gospa_m"] == 100
    empty = network(target_density_per_km2=0, false_alarms_per_scan=0)
    assert next(steps(empty)).scores["gospa_m"] == 0


@pytest.mark.parametrize("in_order", [False, True])
def test_the_newest_reports_age_follows_the_lognormal_law(network, steps, in_order):
    latency = {"latency_median_s": 1.0, "latency_sigma": 0.8, "in_order_link": in_order}
    simulator = network(100, n_epochs=1, target_density_per_km2=0.01, **latency)
    list(steps(simulator, count=40))
    ages_s = unsquash(split_state(simulator.observe(), 20).nodes[..., NodeState.REPORT_AGE], 2.0)
    moments_s = 0.5 * (np.arange(40)[:, None] + np.linspace(0.005, 0.995, 100))  # within each step
    arrived = lognorm.cdf(moments_s, 0.8, scale=1.0).mean(axis=1)  # by the age of a report
    within = np.cumprod(arrived[::-1])[::-1] if in_order else 1 - np.cumprod(1 - arrived)
    measured = [np.mean(ages_s < 0.5 * age + 0.25) for age in range(40)]
    assert measured == pytest.approx(within, abs=0.03)


def test_the_state_holds_delayed_observations_and_extrapolated_tracks(network, steps):
    simulator, seen = network(4, n_epochs=1, latency_median_s=1.5), []
    for _ in steps(simulator, 0.8, count=30):
        seen.append(simulator.observe_agents())
    nodes, tracks, _ = split_state(simulator.observe(), 20)
    np.testing.assert_array_equal(nodes[..., : len(Observation)], seen[-4])
    assert list(tracks[..., TrackState.PRESENT].sum(axis=1)) == list(
        simulator.worlds.status["centre"]["n_fused"]
    )
    # Without extrapolation, a third of the targets would be 75 m out.
    assert 10 < simulator.info()["position_error_m"].mean() < 20


def gospa_m(network, steps, **settings):
    simulator = network(8, n_epochs=2, **settings)
    list(steps(simulator))
    return simulator.episode_metrics()["gospa_m"].mean()


def test_a_delay_costs_in_proportion_even_within_one_step(network, steps):
    none, short, half, whole = (
        gospa_m(network, steps, latency_median_s=delay_s) for delay_s in (0, 0.01, 0.25, 0.5)
    )
    assert none < short < none + 0.1 * (whole - none)
    assert short < half < none + 0.7 * (whole - none)


def test_more_coverage_never_tracks_worse(network, steps):
    costs_m = [gospa_m(network, steps, coverage_radius_km=radius) for radius in (2.5, 5, 10)]
    assert costs_m == sorted(costs_m, reverse=True)
