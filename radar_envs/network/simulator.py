"""A batch of radar networks, behind the interface that every API is a view of."""

from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray

from radar_envs.compiled.threads import split_over_threads
from radar_envs.network import memory
from radar_envs.network.classes.library import initial_library
from radar_envs.network.config import MAX_NODES, MAX_RETURNS_A_SCAN, MAX_TARGETS, NetworkSettings
from radar_envs.network.kernels import NEW_EPISODE, run_radar_networks
from radar_envs.network.layout import N_NODE_ENTRIES
from radar_envs.network.model import describe_model
from radar_envs.network.recorded import load_recording
from radar_envs.network.scoring import SCORES
from radar_envs.network.sensors.link_budget import intercept_range_km
from radar_envs.network.targets import describe_traffic
from radar_envs.simulator import Mask, TeamSimulator, Terms


class NetworkSimulator(TeamSimulator):
    """Everything but the reward, which each task adds."""

    settings_type: ClassVar[type[NetworkSettings]] = NetworkSettings
    render_fps = 8
    config: NetworkSettings

    def __init__(self, config: NetworkSettings, n_worlds: int) -> None:
        self._capacities = memory.initial_capacities(config)
        world_bytes = memory.world_bytes(config, self._capacities)
        _check_limits(config, world_bytes)
        super().__init__(config, n_worlds, world_bytes)
        self._traffic = describe_traffic(config, load_recording(config))
        self.model = describe_model(config, self._traffic)
        self._initial_library = initial_library(config)
        self.worlds = memory.allocate_worlds(config, self._capacities, n_worlds)
        self._scratch: dict[int, memory.Scratch] = {}

        slots = config.node_slots
        self._slots = np.arange(slots)
        self.agent_names = [f"node_{slot}" for slot in range(slots)]
        self.agent_observation_space = spaces.Box(0, 1, (N_NODE_ENTRIES,), np.float32)
        self.agent_action_space = spaces.Discrete(2)
        self.observation_space = spaces.Box(0, 1, self.worlds.state.shape[1:], np.float32)
        self.action_space = spaces.MultiBinary(slots)

    def _checked_actions(self, actions: ArrayLike) -> NDArray[np.int8]:
        array = self._numeric_actions(actions)
        modes = array == 1
        if np.count_nonzero(array) != np.count_nonzero(modes):
            world, node = np.argwhere((array != 0) & ~modes)[0]
            raise ValueError(
                f"an action is 0 (ESM) or 1 (radar), but node_{node} was given {array[world, node]}"
            )
        return np.ascontiguousarray(modes).view(np.int8)

    def _start(self, worlds: NDArray[np.intp], keys: NDArray[np.uint64]) -> None:
        status, dossiers = self.worlds.status, self.worlds.dossiers
        status[worlds] = self.worlds.nodes[worlds] = dossiers["holders"][worlds] = 0
        status["key"][worlds], status["stages_done"][worlds] = keys, NEW_EPISODE
        self.worlds.library[worlds] = self._initial_library
        self._run(worlds, np.zeros((0, 0), np.int8))

    def _advance(self, worlds: NDArray[np.intp], actions: NDArray[np.int8]) -> None:
        self._run(worlds, actions)
        np.equal(self.worlds.status["epoch"], self.config.n_epochs, out=self.truncated)

    def _run(self, worlds: NDArray[np.intp], modes: NDArray[np.int8]) -> None:
        def run_share(share: NDArray[np.intp], thread: int) -> int:
            if thread not in self._scratch:
                self._scratch[thread] = memory.allocate_scratch(self.config, self.worlds)
            scratch = self._scratch[thread]
            return run_radar_networks(self.worlds, share, modes, self._traffic, self.model, scratch)

        while any(split_over_threads(run_share, worlds, self.config.threads)):
            shortages = self.worlds.status["shortage"]
            worlds = np.flatnonzero(shortages)
            for shortage in map(memory.Shortage, set(shortages[worlds])):
                self._capacities[shortage] += self._capacities[shortage] // 16 + 1
            self.worlds = memory.enlarged(self.worlds, self.config, self._capacities)
            self._scratch.clear()

    def active_agents(self) -> Mask:
        return np.asarray(self._slots < self.worlds.status["n_nodes"][:, None])

    def observe(self) -> NDArray[np.float32]:
        return np.array(self.worlds.state)

    def observe_agents(self) -> NDArray[np.float32]:
        return np.array(self.worlds.nodes["observation"])

    def info(self) -> Terms:
        scores, nodes = self.worlds.status["scores"], self.worlds.nodes
        terms: dict[str, Any] = {name: scores[name].copy() for name in SCORES.names or ()}
        terms["entropy"] = nodes["entropy_reward"].copy()
        terms["radar"] = nodes["mode"].astype(np.float64)
        terms["active"] = self.active_agents().astype(np.float64)
        return terms

    def episode_metrics(self) -> Terms:
        config, status = self.config, self.worlds.status
        totals, n_nodes = status["totals"], np.maximum(status["n_nodes"], 1)
        finished = np.minimum(status["epoch"], config.n_epochs - 1)
        steps = np.maximum(finished * config.steps_per_epoch + status["step"], 1)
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

        return draw_network(memory.Worlds(*(array[world] for array in self.worlds)), self.config)


def _check_limits(config: NetworkSettings, world_bytes: int) -> None:
    returns = config.mean_covered_targets + config.false_alarms_per_scan
    for what, amount, limit in (
        ("nodes (n_nodes)", config.n_nodes, MAX_NODES),
        ("targets (target_density_per_km2 × region_km²)", config.mean_targets, MAX_TARGETS),
        ("targets and false alarms in one node's scan", returns, MAX_RETURNS_A_SCAN),
    ):
        if amount > limit:
            raise ValueError(
                f"{amount:,.0f} {what} is past the limit of {limit:,};"
                f" one such world would need about {world_bytes / 2**20:,.0f} MiB"
            )
