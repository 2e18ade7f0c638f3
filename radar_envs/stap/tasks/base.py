"""What the localization tasks share: a scene, Box actions, and answers scored in metres."""

from abc import abstractmethod
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray

from radar_envs.compiled.devices import on_host
from radar_envs.simulator import Simulator, Terms
from radar_envs.stap.config import StapSettings
from radar_envs.stap.scene import Scene
from radar_envs.stap.snapshots import Snapshots, last_returns
from radar_envs.stap.state import Indices

METRES_PER_REWARD = 100.0


class StapSimulator(Simulator):
    """An answer is the first three entries of an action: range, azimuth and elevation."""

    config: StapSettings
    render_fps = 2
    runs_on_gpu = True

    def __init__(
        self, config: StapSettings, n_worlds: int, action_size: int = 3, steered: bool = False
    ) -> None:
        super().__init__(config, n_worlds, Scene.world_bytes(config))
        self.scene = Scene(config, n_worlds, steered)
        self.action_space = spaces.Box(-1.0, 1.0, (action_size,), np.float32)
        self.tensor_bound = np.float32(np.sqrt(config.snapshots))
        # Of the last answer; all zero until there is one, so that `info` gives nothing away.
        self.answered = np.zeros(n_worlds, bool)
        self.answers = np.zeros((n_worlds, 3))
        self.error_m = np.zeros(n_worlds)
        self.scnr_db = np.zeros(n_worlds)
        self.target_action = np.zeros((n_worlds, 3), np.float32)

    def _checked_actions(self, actions: ArrayLike) -> NDArray[Any]:
        array = self._numeric_actions(actions).astype(np.float64)
        if not np.isfinite(array).all():
            world = np.flatnonzero(~np.isfinite(array).all(axis=1))[0]
            raise ValueError(f"an action must be finite, with no NaN, but one is {array[world]}")
        return np.minimum(np.maximum(array, -1.0), 1.0, order="C")

    def _start(self, worlds: Indices, keys: NDArray[np.uint64]) -> None:
        self.scene.start(worlds, keys)
        self.answered[worlds] = False
        self.error_m[worlds] = self.scnr_db[worlds] = self.target_action[worlds] = 0.0

    def _answer(self, worlds: Indices, actions: NDArray[np.float64]) -> None:
        truth = self.scene.worlds
        self.scene.score(self.error_m, actions, worlds)
        self.answered[worlds] = True
        self.answers[worlds] = actions[worlds, :3]
        self.scnr_db[worlds] = truth["scnr_db"][worlds]
        self.target_action[worlds] = truth["target"][worlds]

    def observe(self, snapshots: bool = False) -> Any:
        """With `snapshots`, a `Snapshots`: the observation, and the raw returns behind it."""
        observation = self._observe()
        if not snapshots:
            return observation
        return Snapshots(on_host(observation), *last_returns(on_host(self.scene)))

    @abstractmethod
    def _observe(self) -> NDArray[np.float32]: ...

    def info(self) -> Terms:
        return {
            "error_m": self.error_m.copy(),
            "scnr_db": self.scnr_db.copy(),
            "target_action": self.target_action.copy(),
        }

    def caption(self, world: int) -> str:
        """The line above a world's picture."""
        site = self.scene.sites.layout[self.scene.worlds["site"][world]]
        place = f"{site['north_m']:,.0f} m north and {site['east_m']:,.0f} m east of O"
        named = isinstance(self.config.site, str) and self.config.offset_m is not None
        error = f", error {self.error_m[world]:,.0f} m" if self.answered[world] else ""
        scnr = f"mean SCNR {self.scene.worlds['mean_scnr_db'][world]:.0f} dB"
        return f"Site {self.config.site if named else place}, {scnr}{error}"

    def draw(self, world: int) -> NDArray[np.uint8]:
        from radar_envs.stap.viewer.looks import draw_heatmaps

        return draw_heatmaps(self.scene, world, self._answer_of(world), self.caption(world))

    def _answer_of(self, world: int) -> NDArray[np.float64] | None:
        return self.answers[world] if self.answered[world] else None
