"""Score a filter of your own on the raw snapshots, beside the baselines that read heatmaps."""

import numpy as np

import radar_envs
from radar_baselines import load_policy
from radar_envs import stap
from radar_envs.evaluation import compare

TASK = "radar/StapLocalization-v0"
AZIMUTHS = np.linspace(-1, 1, 401)  # as actions


class AdaptiveMatchedFilter(radar_envs.Policy):
    observation_settings = {"snapshots": True}  # noqa: RUF012

    def reset(self, config, rngs):
        self.steering = stap.steering_vectors(25 + 5 * AZIMUTHS, -4.0, config.site).T

    def act(self, observations):
        _, test, training = observations  # each (worlds, bins, channels, snapshots)
        weights = np.linalg.solve(training @ training.conj().mT, self.steering)
        power = np.vecdot(weights, test @ test.conj().mT @ weights, axis=2).real
        power /= np.vecdot(self.steering, weights, axes=[0, 2]).real
        cells = power.max(axis=1).argmax(axis=1)
        by_bin = power[np.arange(len(power)), :, cells]
        amplitudes = np.sqrt(
            np.maximum(by_bin - 2 * np.median(by_bin, axis=1, keepdims=True), 1e-9)
        )
        ranges = amplitudes @ np.linspace(-0.8, 0.8, 5) / amplitudes.sum(axis=1)
        return np.column_stack([ranges, AZIMUTHS[cells], 0 * ranges])


if __name__ == "__main__":
    policies = {"amf": AdaptiveMatchedFilter(), "centroid": load_policy("centroid", TASK)}
    print(compare(policies, TASK, 200, workers=1, scnr_db=0))
