"""Good tracks at little radar time, where listening and feedback decide the score."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from radar_envs.network.scoring import ACTIVE, COST_TERMS, RADAR, TEAM_REWARD, tracking_metrics
from radar_envs.network.staged import StagedSimulator
from radar_envs.network.watch import kernels, tables
from radar_envs.network.watch.config import WatchSettings
from radar_envs.network.watch.layout import ACTIONS_A_LEVEL
from radar_envs.network.watch.memory import EXPOSED, Capacity, initial_capacity
from radar_envs.network.watch.model import describe_model
from radar_envs.simulator import Terms


class SilentWatch(StagedSimulator):
    """Each node listens, lights a sector or scans all round. The team pays for errors and radar."""

    settings_type = WatchSettings
    pipeline = kernels.PIPELINE
    node_terms: ClassVar[Mapping[str, int]] = {
        "radar": RADAR,
        "exposed": EXPOSED,
        "active": ACTIVE,
        **COST_TERMS,
    }
    reward_term = TEAM_REWARD
    table_makers: ClassVar[Mapping[str, Any]] = tables.TABLES
    table_names = tuple(table_makers)
    truth_tables = frozenset({"targets", "interceptors"})
    config: WatchSettings

    def __init__(self, config: WatchSettings, n_worlds: int) -> None:
        super().__init__(config, n_worlds, self._first_capacity(config))
        self.model = describe_model(config, self.room.births)
        self.agent_observation_space = spaces.Box(0, 1, self._observation_edges()[1:], np.float32)
        self.agent_action_space = spaces.Discrete(1 + ACTIONS_A_LEVEL * len(config.power_levels))
        self.observation_space = spaces.Box(0, 1, self.worlds.state.shape[1:], np.float32)

    def _first_capacity(self, config: Any) -> Capacity:
        return initial_capacity(config)

    def _room_needed(self) -> Capacity:
        most = int(self.worlds.status["filter"]["n_tracks"].max())
        return self.room._replace(tracks=self.room.births + most + most // 4)

    def table(self, name: str) -> Terms:
        return self.table_makers[name](self.worlds, self.config)

    def episode_metrics(self) -> Terms:
        status = self.worlds.status
        steps = np.maximum(status["step"], 1)
        return {
            **tracking_metrics(status["totals"], self.config.gospa_cutoff_m),
            "radar_share": status["radar_use"] / steps,
            "exposure": status["exposure"] / steps,
            "passive_share": status["passive_tracks"] / np.maximum(status["shown_tracks"], 1),
        }

    def draw(self, world: int) -> NDArray[np.uint8]:
        from radar_envs.network.watch.viewer import draw_watch  # matplotlib is slow to import

        return draw_watch(self.pipeline.one_world(self.worlds, world), self.model, self.config)
