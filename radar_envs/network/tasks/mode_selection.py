"""The paper's task."""

import numpy as np
from numpy.typing import NDArray

from radar_envs.network.simulator import NetworkSimulator


class ModeSelection(NetworkSimulator):
    """Each node earns the chosen mode's entry of Eq 42, which does not measure tracking."""

    def agent_rewards(self) -> NDArray[np.float64]:
        return self.worlds.node_scores["entropy_reward"].copy()
