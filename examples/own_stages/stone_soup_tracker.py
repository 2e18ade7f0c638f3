"""Stone Soup's nearest-neighbour Kalman tracker at every node. Score a baseline with it:

radar-envs compare stone_soup_tracker:my/StoneSoup-v0 --policy periodic --episodes 2
"""

from datetime import datetime, timedelta

import numpy as np
from stonesoup.dataassociator.neighbour import GNNWith2DAssignment
from stonesoup.hypothesiser.distance import DistanceHypothesiser
from stonesoup.measures import Mahalanobis
from stonesoup.models.measurement.linear import LinearGaussian
from stonesoup.models.transition.linear import (
    CombinedLinearGaussianTransitionModel,
    ConstantVelocity,
)
from stonesoup.predictor.kalman import KalmanPredictor
from stonesoup.types.detection import Detection
from stonesoup.types.state import GaussianState
from stonesoup.types.track import Track
from stonesoup.updater.kalman import KalmanUpdater

import radar_envs
from radar_envs.network.own_stages import TrackEstimate

OURS = [0, 2, 4, 1, 3, 5]  # Stone Soup's state is x, vx, y, vy, z, vz
MOTION = CombinedLinearGaussianTransitionModel([ConstantVelocity(psd) for psd in (30, 30, 0.5)])
UPDATER = KalmanUpdater()
ASSOCIATOR = GNNWith2DAssignment(
    DistanceHypothesiser(KalmanPredictor(MOTION), UPDATER, Mahalanobis(), 5)
)


class StoneSoupTracker:
    """Each node has an instance of its own, which is made anew at each epoch."""

    def __init__(self):
        self.tracks, self.next_id = [], 0

    def __call__(self, node, tracks, scan):
        now = datetime(2027, 1, 1) + timedelta(seconds=node.time_s)
        plots = [
            Detection(plot.position_m, now, LinearGaussian(6, (0, 2, 4), plot.covariance_m2))
            for plot in scan.plots
        ]
        for track, choice in ASSOCIATOR.associate(set(self.tracks), set(plots), now).items():
            state = UPDATER.update(choice) if choice else choice.prediction
            track.states = [GaussianState(state.mean, state.covar, now)]  # the past is not needed
            track.hits += bool(choice)
            track.misses = 0 if choice else track.misses + node.mode
            track.coast_steps = 0 if choice else track.coast_steps + 1
            plots = [plot for plot in plots if plot is not choice.measurement]
        self.tracks = [
            track
            for track in self.tracks
            if track.misses < min(track.hits, 3) and track.coast_steps <= 10
        ]
        self.tracks += [self.start_track(plot) for plot in plots]

        estimates = np.zeros(len(self.tracks), TrackEstimate)
        for estimate, track in zip(estimates, self.tracks, strict=True):
            estimate.id, estimate.confirmed = track.id, track.hits >= 2
            estimate.state = np.ravel(track.mean)[OURS]
            estimate.covariance = track.covar[np.ix_(OURS, OURS)]
            estimate.coast_steps = track.coast_steps
        return estimates

    def start_track(self, plot):
        mean, covariance = np.zeros(6), np.diag([0, 30.0, 0, 30, 0, 2]) ** 2
        mean[::2], covariance[::2, ::2] = (
            np.ravel(plot.state_vector),
            plot.measurement_model.covar(),
        )
        track = Track([GaussianState(mean, covariance, plot.timestamp)], id=self.next_id)
        track.hits, track.misses, track.coast_steps = 1, 0, 0
        self.next_id += 1
        return track


radar_envs.register_task(
    "my/StoneSoup-v0",
    "radar/QuietTracking-v0",
    tracker=StoneSoupTracker,
    n_nodes=4,
    region_km=5,
    n_epochs=1,
)
