"""Good tracks at little radar time."""

import numpy as np
from numpy.typing import NDArray

from radar_envs.network.config import QuietTrackingSettings
from radar_envs.network.simulator import NetworkSimulator

COST_SCALE_M = 25.0


class QuietTracking(NetworkSimulator):
    """The team pays for the fused picture's error and for its radar time."""

    settings_type = QuietTrackingSettings
    config: QuietTrackingSettings

    def agent_rewards(self) -> NDArray[np.float64]:
        scores = self.worlds.status["scores"]
        cost_m = scores["gospa_m"] + self.config.radar_price_m * scores["radar_share"]
        return np.where(self.active_agents(), -cost_m[:, None] / COST_SCALE_M, 0.0)
