"""Stone Soup's GM-PHD filter at each of a network's nodes.

It has the easier job: one motion model, one detection a target, already in Cartesian form, and no
sensors, fusion, classes or scoring. The scans are made before the clock starts.
"""

import itertools
from datetime import datetime, timedelta

import numpy as np
from stonesoup.hypothesiser.distance import DistanceHypothesiser
from stonesoup.hypothesiser.gaussianmixture import GaussianMixtureHypothesiser
from stonesoup.measures import Mahalanobis
from stonesoup.mixturereducer.gaussianmixture import GaussianMixtureReducer
from stonesoup.models.measurement.linear import LinearGaussian
from stonesoup.models.transition.linear import (
    CombinedLinearGaussianTransitionModel,
    ConstantVelocity,
)
from stonesoup.predictor.kalman import KalmanPredictor
from stonesoup.types.detection import Detection
from stonesoup.types.state import TaggedWeightedGaussianState
from stonesoup.updater.kalman import KalmanUpdater
from stonesoup.updater.pointprocess import PHDUpdater

from benchmarks.timing import Workload
from radar_envs import TASKS
from radar_envs.network.config import NetworkSettings

STEPS_A_ROUND = 10  # three whole epochs in a run, because the mixtures grow through each
SIGMA_M, CEILING_M = 20.0, 1500.0
SENSOR = LinearGaussian(ndim_state=6, mapping=(0, 2, 4), noise_covar=SIGMA_M**2 * np.eye(3))


def record_scans(task: str) -> tuple[NetworkSettings, list[list[np.ndarray]]]:
    """Each node's detections at each step of one epoch of a default world."""
    simulator = TASKS[task].build(1)
    simulator.reset([0])
    config, rng, steps = simulator.config, np.random.default_rng(0), []
    radius_m = 1000 * config.coverage_radius_km
    for _ in range(config.steps_per_epoch - 1):
        simulator.step(np.ones((1, config.n_nodes)))
        worlds, scans = simulator.worlds, []
        targets_m = worlds.targets["position_m"][0, : worlds.status["population"]["n_targets"][0]]
        for node_m in worlds.nodes["position_m"][0]:
            seen_m = targets_m[np.hypot(*(targets_m - node_m)[:, :2].T) < radius_m] - node_m
            seen_m = seen_m[rng.random(len(seen_m)) < config.detection_probability]
            count = rng.poisson(config.false_alarms_per_scan)
            ground_m = radius_m * np.sqrt(rng.random(count)) * 1j ** (4 * rng.random(count))
            false_m = np.column_stack([ground_m.real, ground_m.imag, CEILING_M * rng.random(count)])
            scans.append(np.vstack([rng.normal(seen_m, SIGMA_M), false_m]))
        steps.append(scans)
    return config, steps


class NodeFilter:
    def __init__(self, config: NetworkSettings) -> None:
        radius_m = 1000 * config.coverage_radius_km
        motion = CombinedLinearGaussianTransitionModel([ConstantVelocity(q) for q in (9, 9, 0.1)])
        kalman = KalmanUpdater(SENSOR)
        gate = DistanceHypothesiser(KalmanPredictor(motion), kalman, Mahalanobis(), 4)
        self.hypothesiser = GaussianMixtureHypothesiser(gate, order_by_detection=True)
        self.updater = PHDUpdater(
            kalman,
            clutter_spatial_density=config.false_alarms_per_scan
            / (np.pi * radius_m**2 * CEILING_M),
            prob_detection=config.detection_probability,
            prob_survival=1 - config.death_rate_per_s * config.step_s,
        )
        self.reducer = GaussianMixtureReducer(prune_threshold=1e-4, merge_threshold=16)
        self.birth_sigmas = np.array([radius_m / 2, 30, radius_m / 2, 30, CEILING_M / 2, 2])
        self.components: list[TaggedWeightedGaussianState] = []

    def update(self, scan_m: np.ndarray, time: datetime) -> None:
        birth = TaggedWeightedGaussianState(
            [0, 0, 0, 0, CEILING_M / 2, 0],
            np.diag(self.birth_sigmas**2),
            timestamp=time,
            weight=0.03,
            tag=TaggedWeightedGaussianState.BIRTH,
        )
        detections = {Detection(row, timestamp=time, measurement_model=SENSOR) for row in scan_m}
        hypotheses = self.hypothesiser.hypothesise([*self.components, birth], detections, time)
        self.components = list(self.reducer.reduce(self.updater.update(hypotheses)))


def stone_soup_network(task: str) -> Workload:
    config, steps = record_scans(task)
    filters = [NodeFilter(config) for _ in range(config.n_nodes)]
    clock = itertools.cycle(enumerate(steps))

    def run() -> int:
        step, scans = next(clock)
        time = datetime(2000, 1, 1) + timedelta(seconds=step * config.step_s)
        for node, scan_m in zip(filters, scans, strict=True):
            if step == 0:
                node.components = []
            node.update(scan_m, time)
        return 1

    return Workload(run, STEPS_A_ROUND)
