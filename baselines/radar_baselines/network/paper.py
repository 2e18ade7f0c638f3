"""The paper's two policies (Sec V). Under both, a node with no track radiates."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from radar_baselines.network.blind import NodeDraws
from radar_envs.network.config import CommonSettings
from radar_envs.network.layout import Observation, split_state
from radar_envs.policy import Policy


class Ucb(Policy):
    """Eq 44: one bandit a node, run at the fusion centre on the reports that have reached it."""

    central = True
    n_entries = len(Observation)

    def reset(self, config: CommonSettings, rngs: Sequence[np.random.Generator]) -> None:
        self._radar_pulls = np.zeros((len(rngs), config.node_slots))
        self._steps = np.zeros((len(rngs), 1))

    def act(self, observations: NDArray[np.float32]) -> NDArray[np.bool_]:
        nodes, _, epoch_phase = split_state(
            observations, self._radar_pulls.shape[1], self.n_entries
        )
        self._radar_pulls[epoch_phase == 0] = self._steps[epoch_phase == 0] = 0
        log_time = np.log(self._steps + 1)
        radar, esm = (
            nodes[..., entropy] + np.sqrt(log_time / np.maximum(pulls, 1e-12))
            for entropy, pulls in (
                (Observation.MOTION_ENTROPY, self._radar_pulls),
                (Observation.SIGNAL_ENTROPY, self._steps - self._radar_pulls),
            )
        )
        radiate = (radar >= esm) | (nodes[..., Observation.TRACKS] == 0)
        self._radar_pulls += radiate
        self._steps += 1
        return radiate


class AgeWeighted(Policy):
    """Eq 45-47: each node draws its mode by a utility that favours its youngest tracks."""

    def reset(self, config: CommonSettings, rngs: Sequence[np.random.Generator]) -> None:
        self._draws = NodeDraws(rngs, config.node_slots)

    def act(self, observations: NDArray[np.float32]) -> NDArray[np.bool_]:
        radar = observations[..., Observation.AGE_WEIGHTED_RADAR]
        esm = observations[..., Observation.AGE_WEIGHTED_ESM]
        return next(self._draws) * (radar + esm) <= radar
