"""A batch of radar networks, behind the interface that every API is a view of."""

from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray

from radar_envs.compiled.threads import split_over_threads
from radar_envs.network import kernels, memory, tables
from radar_envs.network.capacity import Capacity, initial_capacity
from radar_envs.network.config import NetworkSettings
from radar_envs.network.layout import N_NODE_ENTRIES, observation_size
from radar_envs.network.model import describe_model
from radar_envs.network.own_stages import OwnStages
from radar_envs.network.scoring import Scores
from radar_envs.network.sensors.link_budget import intercept_range_km
from radar_envs.settings import check_batch_size
from radar_envs.simulator import Mask, TeamSimulator, Terms
from radar_envs.tracking.tracks import NONE


class NetworkSimulator(TeamSimulator):
    """Everything but the reward, which each task adds."""

    settings_type: ClassVar[type[NetworkSettings]] = NetworkSettings
    replaceable_stages = ("sensor", "tracker")
    table_names = tuple(tables.TABLES)
    truth_tables = frozenset({"targets"})
    render_fps = 8
    config: NetworkSettings

    def __init__(
        self, config: NetworkSettings, n_worlds: int, sensor: Any = None, tracker: Any = None
    ) -> None:
        self.room = initial_capacity(config, sensor is not None)
        super().__init__(config, n_worlds, memory.world_bytes(config, self.room))
        self.model = describe_model(config)
        self.worlds = memory.allocate_worlds(config, self.room, n_worlds)
        self._scratch: dict[int, tuple[memory.NodeScratch, memory.WorldScratch]] = {}
        self._is_cramped = False
        self._own = OwnStages(self.model, sensor, tracker) if sensor or tracker else None

        slots = config.node_slots
        self._slots = np.arange(slots)
        self.agent_names = [f"node_{slot}" for slot in range(slots)]
        size = observation_size(config.observed_tracks, config.observed_neighbours)
        self.agent_observation_space = spaces.Box(0, 1, (size,), np.float32)
        self.agent_action_space = spaces.Discrete(2)
        self.observation_space = spaces.Box(0, 1, self.worlds.state.shape[1:], np.float32)
        self.action_space = spaces.MultiBinary(slots)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_scratch": {}}

    def _checked_actions(self, actions: ArrayLike) -> NDArray[np.bool_]:
        array = self._numeric_actions(actions)
        modes = array == 1
        if np.count_nonzero(array) != np.count_nonzero(modes):
            world, node = np.argwhere((array != 0) & ~modes)[0]
            raise ValueError(
                f"an action is 0 (ESM) or 1 (radar), but node_{node} was given {array[world, node]}"
            )
        return modes

    def _start(self, worlds: NDArray[np.intp], keys: NDArray[np.uint64]) -> None:
        self.worlds.keys[worlds] = keys
        for selected in kernels.RESET:
            self.run_stages(worlds, selected)

    def _advance(self, worlds: NDArray[np.intp], actions: NDArray[np.bool_]) -> None:
        if self._is_cramped:
            self._make_room()
        self.worlds.actions[...] = actions
        if self._own:
            self._own.step(self, worlds)
        else:
            self.run_stages(worlds, kernels.STEP)
        np.equal(self.worlds.status["epoch"], self.config.n_epochs, out=self.truncated)

    def run_stages(self, worlds: NDArray[np.intp], selected: int) -> None:
        def run_share(share: NDArray[np.intp], thread: int) -> int:
            return kernels.run_radar_networks(
                self.worlds, share, selected, self.model, *self.scratch(thread)
            )

        if any(split_over_threads(run_share, worlds, self.config.threads)):
            self._is_cramped = True
            if self.worlds.status["overflowed"][worlds].any():
                raise RuntimeError(
                    "a world had more targets or measurements than its settings make possible,"
                    " so this step is wrong: reset the environment, and please report the settings"
                )

    def scratch(self, thread: int) -> tuple[memory.NodeScratch, memory.WorldScratch]:
        if thread not in self._scratch:
            self._scratch[thread] = (
                memory.allocate_node_scratch(self.room),
                memory.allocate_world_scratch(self.config, self.room),
            )
        return self._scratch[thread]

    def enlarge(self, room: Capacity) -> None:
        """Move the worlds to longer arrays, unless those would pass the limit of a batch."""
        check_batch_size(self.n_worlds, memory.world_bytes(self.config, room))
        self.worlds = memory.allocate_worlds(self.config, room, self.n_worlds, self.worlds)
        self.room, self._scratch = room, {}

    def _make_room(self) -> None:
        room, filters = self.room, self.worlds.filters
        if (tracks := int(np.max(filters["n_tracks"] + filters["n_births"]))) > room.tracks:
            room = room._replace(tracks=tracks + tracks // 16)
        is_sent = self.worlds.reports["sent_step"] != NONE
        if self.config.latency_median_s and is_sent.all(axis=2).any():
            room = room._replace(reports=room.reports + room.reports // 8 + 1)
        self.enlarge(room)
        self.worlds.status["cramped"] = self._is_cramped = False

    def active_agents(self) -> Mask:
        return np.asarray(self._slots < self.worlds.status["n_nodes"][:, None])

    def observe(self) -> NDArray[np.float32]:
        return self.worlds.state.copy()

    def observe_agents(
        self, observed_tracks: int | None = None, observed_neighbours: int | None = None
    ) -> NDArray[np.float32]:
        """With as many rows as the settings say, unless others are asked for."""
        config = self.config
        tracks = config.observed_tracks if observed_tracks is None else observed_tracks
        neighbours = (
            config.observed_neighbours if observed_neighbours is None else observed_neighbours
        )
        if (size := observation_size(tracks, neighbours)) == N_NODE_ENTRIES:
            return self.worlds.observations.copy()
        observations = np.zeros((self.n_worlds, self.room.nodes, size), np.float32)
        edge = observation_size(tracks, 0)
        kernels.observe_tracks_and_neighbours(observations, edge, self.worlds, self.model)
        return observations

    def table(self, name: str) -> Terms:
        return tables.TABLES[name](self.worlds, self.config)

    def info(self) -> Terms:
        scores = self.worlds.status["scores"]
        terms: dict[str, Any] = {name: scores[name].copy() for name in Scores.dtype.names or ()}
        terms["entropy"] = self.worlds.node_scores["entropy_reward"].copy()
        terms["radar"] = self.worlds.nodes["mode"].astype(np.float64)
        terms["active"] = self.active_agents().astype(np.float64)
        return terms

    def episode_metrics(self) -> Terms:
        config, status = self.config, self.worlds.status
        totals, n_nodes = status["totals"], np.maximum(status["n_nodes"], 1)
        steps = np.maximum(totals["steps"], 1)
        shares = self.worlds.nodes["radar_steps"] / steps[:, None]
        never_matched_m = config.gospa_cutoff_m * (totals["covered_targets"] > 0)
        mean_error_m = totals["error_m"] / np.maximum(totals["matches"], 1)
        return {
            "gospa_m": totals["gospa_m"] / steps,
            "position_error_m": np.where(totals["matches"], mean_error_m, never_matched_m),
            "radar_share": shares.sum(axis=1) / n_nodes,
            "intercept_range_km": intercept_range_km(config, shares).sum(axis=1) / n_nodes,
            "class_accuracy": status["scores"]["class_accuracy"].copy(),
            "association_accuracy": status["scores"]["association_accuracy"].copy(),
        }

    def draw(self, world: int) -> NDArray[np.uint8]:
        from radar_envs.network.viewer import draw_network  # matplotlib is slow to import

        return draw_network(memory.one_world(self.worlds, world), self.config)
