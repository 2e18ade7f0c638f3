"""The paper's task."""

from radar_envs.network.scoring import ENTROPY
from radar_envs.network.simulator import NetworkSimulator


class ModeSelection(NetworkSimulator):
    """Each node earns the chosen mode's entry of Eq 42, which does not measure tracking."""

    reward_term = ENTROPY
