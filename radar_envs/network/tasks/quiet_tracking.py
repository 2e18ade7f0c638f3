"""Good tracks at little radar time."""

import numpy as np
from numpy.typing import NDArray

from radar_envs.network.config import QuietTrackingSettings
from radar_envs.network.simulator import NetworkSimulator
from radar_envs.simulator import Terms

COST_SCALE_M = 25.0


class QuietTracking(NetworkSimulator):
    """The team pays for the fused picture's error and for its radar time."""

    settings_type = QuietTrackingSettings
    config: QuietTrackingSettings

    def agent_rewards(self) -> NDArray[np.float64]:
        scores = self.worlds.status["scores"]
        cost_m = scores["gospa_m"] + self.config.radar_price_m * scores["radar_share"]
        return np.where(self.active_agents(), -cost_m[:, None] / COST_SCALE_M, 0.0)

    def info(self) -> Terms:
        """A node's `cost_share` is the cost in its disc, with each radar's spread over its own."""
        terms, scores = super().info(), self.worlds.node_scores
        price_m = self.config.radar_price_m / np.maximum(self.worlds.status["n_nodes"][:, None], 1)
        terms["local_gospa_m"] = local_m = scores["local_gospa_m"].copy()
        terms["neighbour_radar"] = neighbours = scores["neighbour_radar"].copy()
        terms["cost_share"] = local_m + price_m * (terms["radar"] + neighbours)
        return terms
