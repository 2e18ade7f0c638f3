"""Policies for StapSearch. All three read the looks with the same Bayesian estimator.

Their defaults are the best of a grid search on tuning seeds, at the task's default settings.
"""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from radar_baselines.stap.median import Floats, geometric_median
from radar_envs.policy import Policy
from radar_envs.stap.array import beam_gain, direction_steps
from radar_envs.stap.config import SearchSettings
from radar_envs.stap.estimation import estimation_loss, no_target_mean
from radar_envs.stap.geometry import SCENE_CENTRE_M, cell_actions, half_extent_m
from radar_envs.stap.kernels import MEAN_LOG_LOSS
from radar_envs.stap.positions import action_azimuth_rad
from radar_envs.stap.search import Action, Plane, beam_columns

Looks = Annotated[int, Field(ge=1)]
Entry = Annotated[float, Field(ge=-1, le=1)]  # of an action

_RANGES_PER_BIN = 3
_AZIMUTHS = 51
_RCS_DB = 10 * np.log10([2 / 3, 1, 4 / 3])
_MEAN_LOSS = np.exp(MEAN_LOG_LOSS)


class Posterior:
    """Each world's belief over the target's range, azimuth and strength.

    With a target of whitened energy s in a cell, its NAMF is taken as log-normal around
    (1 + ρ·s) / (1 + s / L) times the no-target mean, where ρ is the loss from estimating Σ.
    """

    def __init__(self, config: SearchSettings, n_worlds: int) -> None:
        self.config = config
        bins, cells = config.range_bins, cell_actions(config.tensor_shape)[1]
        self.azimuths = (2 * np.arange(_AZIMUTHS) + 1) / _AZIMUTHS - 1
        ranges = cell_actions((bins * _RANGES_PER_BIN,))[0]
        resample = [np.interp(self.azimuths, cells, row) for row in np.eye(len(cells))]
        self._resample = np.array(resample, np.float32)
        self._scale_m = np.array(half_extent_m(bins))
        grid = np.meshgrid(
            ranges * self._scale_m[0], self.azimuths * self._scale_m[1], indexing="ij"
        )
        self._points_m = np.array(grid, np.float32).reshape(2, 1, -1)
        cell_m = self._scale_m / (len(ranges), _AZIMUTHS, 1)
        self._spread_m = float(np.linalg.norm(cell_m) / np.sqrt(3))

        low_db, high_db = config.scnr_range_db
        strengths_db = _RCS_DB + np.linspace(low_db, high_db, 7)[1::2]
        self.energies = (config.channels * 10 ** (strengths_db / 10) / _MEAN_LOSS).astype(
            np.float32
        )
        shift = (np.arange(_RANGES_PER_BIN) + 0.5) / _RANGES_PER_BIN - 0.5
        self._chips = np.maximum(1 - np.abs(shift - [[-1], [0], [1]]), 0, dtype=np.float32) ** 2
        spare = estimation_loss(config) * (config.snapshots + 1)
        self.variance = 1 / config.snapshots + (config.covariance == "estimated") / spare
        shape = (n_worlds, len(self.energies), bins, _RANGES_PER_BIN, _AZIMUTHS)
        self._log_odds = np.zeros(shape, np.float32)
        self.sensitivity = np.zeros((n_worlds, _AZIMUTHS))  # in the last look

    def log_rise(self, energy: Floats) -> Floats:
        """How far a target of this whitened energy lifts the NAMF's logarithm."""
        return np.log(
            (1 + estimation_loss(self.config) * energy) / (1 + energy / self.config.channels)
        )

    def update(self, worlds: NDArray[np.intp], observations: NDArray[np.float32]) -> None:
        """Take in the last look of the listed worlds."""
        heatmaps = observations[worlds, Plane.NAMF] @ self._resample
        gains = observations[worlds, Plane.SENSITIVITY].mean(axis=1, keepdims=True) @ self._resample
        self.sensitivity[worlds] = gains[:, 0]
        seen = np.log(np.maximum(heatmaps / no_target_mean(self.config), 1e-3)) + self.variance / 2
        bins, energy = self.config.range_bins, self.energies[:, None, None] * gains[:, None]
        log_odds = self._log_odds[worlds]
        for step, chips in zip((-1, 0, 1), self._chips, strict=True):
            rise = self.log_rise(energy * chips[:, None])[:, :, None]
            here = slice(max(-step, 0), bins - max(step, 0))
            there = slice(max(step, 0), bins - max(-step, 0))
            log_odds[:, :, here] += rise / self.variance * (seen[:, None, there, None] - rise / 2)
        self._log_odds[worlds] = log_odds

    def probabilities(self, worlds: NDArray[np.intp]) -> Floats:
        """Of shape (worlds, strengths, ranges, azimuths)."""
        log_odds = self._log_odds[worlds]
        odds = np.exp(np.maximum(log_odds - log_odds.max(axis=(1, 2, 3, 4), keepdims=True), -40))
        odds /= odds.sum(axis=(1, 2, 3, 4), keepdims=True)
        return odds.reshape(len(worlds), len(self.energies), -1, _AZIMUTHS)

    def best_answer(self, probabilities: Floats) -> tuple[Floats, Floats]:
        """The range and azimuth to commit to, and the error to expect."""
        weights = probabilities.sum(axis=1).reshape(len(probabilities), -1)
        median_m, error_m = geometric_median(self._points_m, weights, self._spread_m, 12)
        return median_m.T / self._scale_m[:2], error_m


class Searcher(Policy):
    """Keeps the posterior up to date. A subclass chooses the beams and when to stop."""

    def reset(self, config: SearchSettings, rngs: Sequence[np.random.Generator]) -> None:
        self.config = config
        self.posterior = Posterior(config, len(rngs))
        self._actions = np.zeros((len(rngs), len(Action)))
        self.looks = 0

    def act(self, observations: NDArray[np.float32]) -> Floats:
        worlds = np.flatnonzero(self._actions[:, Action.COMMIT] <= 0)
        if len(worlds):
            if self.looks:
                self.posterior.update(worlds, observations)
            self._actions[worlds] = self.decide(worlds)
            self.looks += 1
        return self._actions.copy()

    @abstractmethod
    def decide(self, worlds: NDArray[np.intp]) -> Floats:
        """The actions of the worlds that have not committed."""


class FixedSchedule(Searcher):
    """The same beams in every episode, and then the posterior's best answer."""

    def __init__(self, azimuths: Sequence[float], width: float) -> None:
        self.azimuths, self.width = azimuths, width

    def decide(self, worlds: NDArray[np.intp]) -> Floats:
        actions = np.zeros((len(worlds), len(Action)))
        if self.looks < min(len(self.azimuths), self.config.max_looks):
            actions[:, Action.BEAM_AZIMUTH :] = self.azimuths[self.looks], self.width, -1
        else:
            actions[:, :2] = self.posterior.best_answer(self.posterior.probabilities(worlds))[0]
            actions[:, Action.COMMIT] = 1
        return actions


def wide_beam(looks: Looks = 13, azimuth: Entry = -0.4, width: Entry = -0.12) -> FixedSchedule:
    """Stare with one broad beam. It pays to aim away from the land."""
    return FixedSchedule([azimuth] * looks, width)


def raster(looks: Looks = 10, first: Entry = -1.0, last: Entry = 0.6) -> FixedSchedule:
    """Step the narrowest beam across the area. It pays to stop short of the land."""
    return FixedSchedule(np.linspace(first, last, looks).tolist(), -1.0)


class BayesSearch(Searcher):
    """Point where the posterior expects to see the target, until a look is not worth its price.

    Attributes:
        patience: The share of the expected error that one more look is taken to remove.
        saturation: The detection index d² at which more gain stops being of use.
    """

    def __init__(
        self,
        patience: Annotated[float, Field(gt=0, le=1)] = 0.15,
        saturation: Annotated[float, Field(gt=0)] = 5.0,
    ) -> None:
        self.patience, self.saturation = patience, saturation

    def reset(self, config: SearchSettings, rngs: Sequence[np.random.Generator]) -> None:
        super().reset(config, rngs)
        posterior = self.posterior
        azimuths, widths = np.meshgrid(np.linspace(-1, 1, 41), np.linspace(-1, 1, 7))
        self._beams = np.stack([azimuths.ravel(), widths.ravel()], axis=1)
        boresight_rad = np.arctan2(SCENE_CENTRE_M[1], SCENE_CENTRE_M[0])
        cells, beams = (
            direction_steps(1, np.sin(action_azimuth_rad(each) - boresight_rad), 0, 0)[0]
            for each in (posterior.azimuths, azimuths[0])
        )
        self._gains = np.hstack(
            [beam_gain(cells[:, None] - beams, beam_columns(width)) for width in widths[:, 0]]
        )
        rise = posterior.log_rise(posterior.energies[:, None, None] * _MEAN_LOSS * self._gains)
        found = 1 - np.exp(-(rise**2) / posterior.variance / self.saturation)
        self._found = found.reshape(-1, len(self._beams))
        # A running fit of each azimuth's sensitivity to the beam's gain shows where clutter masks.
        self._beam = np.zeros(len(rngs), int)
        self._fit = np.full((2, len(rngs), _AZIMUTHS), 0.05)

    def decide(self, worlds: NDArray[np.intp]) -> Floats:
        if self.looks:
            gains = self._gains.T[self._beam[worlds]]
            self._fit[:, worlds] += gains * np.stack([self.posterior.sensitivity[worlds], gains])
        visible = np.minimum(self._fit[0, worlds] / self._fit[1, worlds], 1)
        probabilities = self.posterior.probabilities(worlds)
        answers, error_m = self.posterior.best_answer(probabilities)
        findable = (probabilities.sum(axis=2) * visible[:, None]).reshape(len(worlds), -1)
        self._beam[worlds] = (findable @ self._found).round(9).argmax(axis=1)
        worth_m = self.patience * error_m * findable.sum(axis=1)
        commits = np.where(worth_m < self.config.look_price_m, 1, -1)
        return np.column_stack([answers, 0 * commits, self._beams[self._beam[worlds]], commits])
