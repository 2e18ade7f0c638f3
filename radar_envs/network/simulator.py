"""The paper's network: each node scans all round or listens, and keeps its own tracks."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray

from radar_envs.network import kernels, memory, tables
from radar_envs.network.capacity import Capacity, initial_capacity
from radar_envs.network.config import NetworkSettings
from radar_envs.network.model import describe_model
from radar_envs.network.own_stages import OwnStages
from radar_envs.network.scoring import ACTIVE, ENTROPY, RADAR, tracking_metrics
from radar_envs.network.sensors.link_budget import intercept_range_km
from radar_envs.network.staged import StagedSimulator
from radar_envs.simulator import Terms


class NetworkSimulator(StagedSimulator):
    """Everything but the reward, which each task adds."""

    settings_type: ClassVar[type[NetworkSettings]] = NetworkSettings
    replaceable_stages = ("sensor", "tracker")
    table_names = tuple(tables.TABLES)
    pipeline = kernels.PIPELINE
    node_terms: ClassVar[Mapping[str, int]] = {"entropy": ENTROPY, "radar": RADAR, "active": ACTIVE}
    config: NetworkSettings

    def __init__(
        self, config: NetworkSettings, n_worlds: int, sensor: Any = None, tracker: Any = None
    ) -> None:
        super().__init__(config, n_worlds, initial_capacity(config, sensor is not None))
        self.model = describe_model(config)
        self._own = OwnStages(self.model, sensor, tracker) if sensor or tracker else None
        self.agent_observation_space = spaces.Box(0, 1, self._observation_edges()[1:], np.float32)
        self.agent_action_space = spaces.Discrete(2)
        self.observation_space = spaces.Box(0, 1, self.worlds.state.shape[1:], np.float32)
        self.action_space = spaces.MultiBinary(config.node_slots)

    def _checked_actions(self, actions: ArrayLike) -> NDArray[np.bool_]:
        array = self._numeric_actions(actions)
        modes = array == 1
        if np.count_nonzero(array) != np.count_nonzero(modes):
            world, node = np.argwhere((array != 0) & ~modes)[0]
            raise ValueError(
                f"an action is 0 (ESM) or 1 (radar), but node_{node} was given {array[world, node]}"
            )
        return modes

    def _take_step(self, worlds: NDArray[np.intp]) -> None:
        if self._own:
            self._own.step(self, worlds)
        else:
            super()._take_step(worlds)

    def _room_needed(self) -> Capacity:
        room, filters = self.room, self.worlds.filters
        if (tracks := int(np.max(filters["n_tracks"] + filters["n_births"]))) > room.tracks:
            room = room._replace(tracks=tracks + tracks // 16)
        if self.config.latency_median_s and self.worlds.reports["in_use"].all(axis=2).any():
            room = room._replace(reports=room.reports + room.reports // 8 + 1)
        return room

    def table(self, name: str) -> Terms:
        return tables.TABLES[name](self.worlds, self.config)

    def episode_metrics(self) -> Terms:
        config, status = self.config, self.worlds.status
        totals, n_nodes = status["totals"], np.maximum(status["n_nodes"], 1)
        steps = np.maximum(totals["steps"], 1)
        shares = self.worlds.nodes["radar_steps"] / steps[:, None]
        return {
            **tracking_metrics(totals, config.gospa_cutoff_m),
            "radar_share": shares.sum(axis=1) / n_nodes,
            "intercept_range_km": intercept_range_km(config, shares).sum(axis=1) / n_nodes,
            "class_accuracy": self.worlds.scores["class_accuracy"].copy(),
            "association_accuracy": self.worlds.scores["association_accuracy"].copy(),
        }

    def draw(self, world: int) -> NDArray[np.uint8]:
        from radar_envs.network.viewer import draw_network  # matplotlib is slow to import

        return draw_network(memory.one_world(self.worlds, world), self.config)
