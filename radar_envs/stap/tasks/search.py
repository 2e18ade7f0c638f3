"""Search for one weak target: steer the transmit beam and look again, or commit to a position."""

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from radar_envs.compiled.devices import on_host
from radar_envs.simulator import Terms
from radar_envs.stap import beams
from radar_envs.stap.config import SearchSettings
from radar_envs.stap.estimation import no_target_mean
from radar_envs.stap.search import MAX_SENSITIVITY, Action, Plane
from radar_envs.stap.state import Indices
from radar_envs.stap.tasks.base import METRES_PER_REWARD, StapSimulator


class Search(StapSimulator):
    """A look costs its price, and the answer its error, both in hundreds of metres."""

    settings_type = SearchSettings
    config: SearchSettings

    def __init__(self, config: SearchSettings, n_worlds: int) -> None:
        super().__init__(config, n_worlds, len(Action), steered=True)
        shape = (len(Plane), config.range_bins, config.azimuth_cells)
        low, high = np.zeros(shape, np.float32), np.ones(shape, np.float32)
        high[Plane.NAMF] = self.tensor_bound
        high[Plane.SENSITIVITY] = MAX_SENSITIVITY
        low[Plane.EVIDENCE] = -MAX_SENSITIVITY * config.max_looks
        high[Plane.EVIDENCE] = MAX_SENSITIVITY * config.max_looks * (config.channels + 1)
        high[Plane.EXPOSURE] = MAX_SENSITIVITY**2 * config.max_looks
        self.observation_space = spaces.Box(low, high)
        self.planes = np.zeros((n_worlds, *shape), np.float32)
        self.looks = np.zeros(n_worlds)
        self._look_cost_m = np.zeros(n_worlds)

    def _start(self, worlds: Indices, keys: NDArray[np.uint64]) -> None:
        super()._start(worlds, keys)
        self.planes[worlds] = self.scene.tensors[worlds] = 0
        self.looks[worlds] = self._look_cost_m[worlds] = self.scene.worlds["scnr_db"][worlds] = 0

    def _advance(self, worlds: Indices, actions: NDArray[np.float64]) -> None:
        is_last = self.looks[worlds] >= self.config.max_looks
        commits = on_host((actions[worlds, Action.COMMIT] > 0) | is_last)
        self.terminated[worlds] = commits
        self._look_cost_m[worlds] = self.config.look_price_m * ~commits
        if commits.any():
            self._answer(worlds[commits], actions)
        if not commits.all():
            self._look(worlds[~commits], actions)

    def _look(self, worlds: Indices, actions: NDArray[np.float64]) -> None:
        scene, layout = self.scene, self.scene.sites.layout
        self.device.run(beams.point_stap_beams, scene.worlds, worlds, actions, layout)
        scene.look(worlds)
        self.looks[worlds] += 1
        looks = self.planes, scene.tensors, scene.sinr_losses, scene.worlds, worlds, layout
        self.device.run(beams.record_stap_looks, *looks, scene.radar, no_target_mean(self.config))
        self.planes[worlds, Plane.PROGRESS] = self.looks[worlds, None, None] / self.config.max_looks

    def _observe(self) -> NDArray[np.float32]:
        return self.planes.copy()

    def reward(self) -> NDArray[np.float64]:
        return (self.error_m + self._look_cost_m) / -METRES_PER_REWARD

    def info(self) -> Terms:
        return {
            **super().info(),
            "looks": self.looks.copy(),
            "look_cost_m": self._look_cost_m.copy(),
        }

    def episode_metrics(self) -> Terms:
        return {"error_m": self.error_m.copy(), "looks": self.looks.copy()}

    def caption(self, world: int) -> str:
        looks = int(self.looks[world])
        return f"{super().caption(world)}, {looks} look{'s' * (looks != 1)}"

    def draw(self, world: int) -> NDArray[np.uint8]:
        from radar_envs.stap.viewer.looks import draw_search

        return draw_search(
            self.scene, world, self._answer_of(world), self.caption(world), self.planes[world]
        )
