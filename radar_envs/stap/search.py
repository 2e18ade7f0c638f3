"""Search for one weak target: steer the transmit beam and look again, or commit to a position."""

import math
from enum import IntEnum

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, NDArray

from radar_envs.simulator import Terms
from radar_envs.stap.array import PHASE_PER_SINE, beam_gain
from radar_envs.stap.config import ARRAY_COLUMNS, SearchSettings, StapSettings
from radar_envs.stap.geometry import AZIMUTH_RAD, HALF_AZIMUTH_RAD, cell_actions
from radar_envs.stap.kernels import MEAN_LOG_LOSS, Indices
from radar_envs.stap.simulator import METRES_PER_REWARD, StapSimulator

FEWEST_COLUMNS = 6
MAX_SENSITIVITY = 100.0


class Action(IntEnum):
    """The entries of an action, each in [-1, 1]."""

    RANGE = 0
    AZIMUTH = 1
    ELEVATION = 2
    BEAM_AZIMUTH = 3
    BEAM_WIDTH = 4
    COMMIT = 5  # above 0, the first three are the answer; otherwise the next two take a look


class Plane(IntEnum):
    """The planes of an observation, each of shape (range bins, azimuth cells)."""

    NAMF = 0  # of the last look
    SENSITIVITY = 1  # the SCNR that a mean target there had in the last look, over `scnr_db`
    EVIDENCE = 2  # Σ sensitivity · (NAMF / its no-target mean - 1), over all looks
    EXPOSURE = 3  # Σ sensitivity²
    PROGRESS = 4  # looks / max_looks


def beam_columns(width: ArrayLike) -> NDArray[np.float64]:
    """The columns that transmit: all 48 at a width of -1 (a 2.1° beam), and 6 at +1 (17°)."""
    return ARRAY_COLUMNS * (FEWEST_COLUMNS / ARRAY_COLUMNS) ** ((np.asarray(width) + 1) / 2)


def azimuth_phase_rad(
    azimuth: ArrayLike, boresight_rad: ArrayLike, elevation_rad: ArrayLike
) -> NDArray[np.float64]:
    """The phase step across the array towards an azimuth that is given as an action."""
    off_boresight_rad = AZIMUTH_RAD + HALF_AZIMUTH_RAD * np.asarray(azimuth) - boresight_rad
    return PHASE_PER_SINE * np.cos(elevation_rad) * np.sin(off_boresight_rad)


def estimation_loss(config: StapSettings) -> float:
    """The share of the SCNR kept when Σ is estimated (Reed, Mallett and Brennan)."""
    if config.covariance == "known":
        return 1.0
    return (config.snapshots - config.channels + 2) / (config.snapshots + 1)


def no_target_mean(config: StapSettings) -> float:
    """About what Eq 7 averages in clutter and noise alone."""
    known = math.sqrt(config.snapshots / (config.channels * (config.channels + 1)))
    return known / estimation_loss(config)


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
        self._cell_azimuths = cell_actions(config.tensor_shape)[1]

    def _start(self, worlds: Indices, keys: NDArray[np.uint64]) -> None:
        super()._start(worlds, keys)
        self.planes[worlds] = self.scene.tensors[worlds] = 0
        self.looks[worlds] = self._look_cost_m[worlds] = self.scene.worlds["scnr_db"][worlds] = 0

    def _advance(self, worlds: Indices, actions: NDArray[np.float64]) -> None:
        commits = (actions[worlds, Action.COMMIT] > 0) | (
            self.looks[worlds] >= self.config.max_looks
        )
        self.terminated[worlds] = commits
        self._look_cost_m[worlds] = self.config.look_price_m * ~commits
        if commits.any():
            self._answer(worlds[commits], actions)
        if not commits.all():
            self._look(worlds[~commits], actions[worlds[~commits]])

    def _look(self, worlds: Indices, actions: NDArray[np.float64]) -> None:
        truth = self.scene.worlds
        sites = self.scene.sites.layout[truth["site"][worlds], None]
        azimuths = np.empty((len(worlds), 2 + len(self._cell_azimuths)))
        azimuths[:, 0] = actions[:, Action.BEAM_AZIMUTH]
        azimuths[:, 1] = truth["target"][worlds, 1]
        azimuths[:, 2:] = self._cell_azimuths
        phases = azimuth_phase_rad(azimuths, sites["boresight_rad"], sites["elevation_rad"])
        columns = beam_columns(actions[:, Action.BEAM_WIDTH])
        gains = beam_gain(phases[:, 1:] - phases[:, :1], columns[:, None]).clip(0, 1)
        truth["beam_rad"][worlds], truth["beam_columns"][worlds] = phases[:, 0], columns
        truth["beam_gain"][worlds] = gains[:, 0]
        self.scene.look(worlds)
        self.looks[worlds] += 1
        elements = ARRAY_COLUMNS // self.config.subarrays
        receive_gains = beam_gain(phases[:, 2:], elements) * self.config.subarrays
        radar_constant = sites["target_power"] * math.exp(MEAN_LOG_LOSS)
        self._record(worlds, radar_constant * gains[:, 1:] * receive_gains)

    def _record(self, worlds: Indices, cell_gains: NDArray[np.float64]) -> None:
        planes = self.planes[worlds]
        heatmaps = np.minimum(self.scene.tensors[worlds].mean(axis=3), self.tensor_bound)
        sensitivity = cell_gains[:, None] * self.scene.clearness[worlds].mean(axis=3)
        sensitivity = sensitivity.clip(0, MAX_SENSITIVITY)
        planes[:, Plane.NAMF], planes[:, Plane.SENSITIVITY] = heatmaps, sensitivity
        planes[:, Plane.EVIDENCE] += sensitivity * (heatmaps / no_target_mean(self.config) - 1)
        planes[:, Plane.EXPOSURE] += sensitivity**2
        planes[:, Plane.PROGRESS] = self.looks[worlds, None, None] / self.config.max_looks
        self.planes[worlds] = planes

    def observe(self) -> NDArray[np.float32]:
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
        return f"{super().caption(world)}, {self.looks[world]:.0f} looks"
