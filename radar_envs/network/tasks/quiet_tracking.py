"""Good tracks at little radar time."""

from collections.abc import Mapping
from typing import ClassVar

from radar_envs.network.config import QuietTrackingSettings
from radar_envs.network.scoring import COST_TERMS, TEAM_REWARD
from radar_envs.network.simulator import NetworkSimulator


class QuietTracking(NetworkSimulator):
    """The team pays for the fused picture's error and for its radar time."""

    settings_type = QuietTrackingSettings
    config: QuietTrackingSettings

    reward_term = TEAM_REWARD
    node_terms: ClassVar[Mapping[str, int]] = {**NetworkSimulator.node_terms, **COST_TERMS}
