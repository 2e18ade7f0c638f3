"""Fit an estimator to labelled tensors at site O, and see how it fares as the platform moves."""

import numpy as np

from radar_envs import evaluate, stap
from radar_envs.policy import Policy

TASK = "radar/StapLocalization-v0"


def features(tensors: np.ndarray) -> np.ndarray:
    """The share of the brightest heatmap cells that lies in each range bin and at each azimuth."""
    weights = tensors.mean(axis=3) ** 4
    weights /= weights.sum(axis=(1, 2), keepdims=True)
    return np.hstack([weights.sum(axis=2), weights.sum(axis=1)])


class LeastSquares(Policy):
    def __init__(self) -> None:
        data = stap.labelled_tensors(5000, seed=0, site="O")
        self.weights = np.linalg.lstsq(features(data.tensors), data.actions, rcond=1e-3)[0]

    def act(self, observations: np.ndarray) -> np.ndarray:
        return features(observations) @ self.weights


estimator = LeastSquares()
for site in ("O", "NE", "N", "E"):
    error_m = evaluate(estimator, TASK, episodes=1000, workers=1, site=site)["error_m"]
    print(f"{site:>2}: chordal distance {stap.chordal_distance(site):.2f}, error {error_m} m")
