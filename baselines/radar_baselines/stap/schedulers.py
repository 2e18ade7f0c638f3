"""Policies for StapTracking. Their defaults were tuned on tuning seeds, at the task's defaults."""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from radar_baselines.stap.median import Floats
from radar_baselines.stap.steering import Navigator, orbit_course
from radar_envs.policy import Policy
from radar_envs.stap.airborne.layout import AircraftState, Bearing, TrackingObservation, TrackState
from radar_envs.stap.airborne.settings import DWELL_PULSES, TrackingSettings

Choices = NDArray[np.integer]
Dwell = Annotated[int, Field(ge=0, le=len(DWELL_PULSES) - 1)]
Orbit = Annotated[float, Field(ge=1000, le=30_000)]
Share = Annotated[float, Field(gt=0, le=1)]
Weight = Annotated[float, Field(ge=0, le=1000)]


class Raster(Policy):
    """Sweeps the area from a fixed orbit, whatever it finds: the best blind policy.

    Attributes:
        dwell: An index into `DWELL_PULSES`.
        orbit_m: The distance that it flies to and keeps, or the stand-off if that is farther.
        stride: Beam positions from one dwell to the next. A fraction shifts each sweep.
        margin: The share of the fan that it skips at each edge, where the disc is thin.
    """

    def __init__(
        self,
        dwell: Dwell = 1,
        orbit_m: Orbit = 5500.0,
        stride: Annotated[float, Field(gt=0, le=16)] = 1.8,
        margin: Annotated[float, Field(ge=0, le=0.4)] = 0.08,
    ) -> None:
        self.dwell, self.orbit_m, self.stride, self.margin = dwell, orbit_m, stride, margin

    def reset(self, config: TrackingSettings, rngs: Sequence[np.random.Generator]) -> None:
        self.config, self._swept = config, np.zeros(len(rngs))

    def act(self, observations: NDArray[np.float32]) -> Choices:
        seen = TrackingObservation.split(observations, self.config.beams)
        return np.column_stack([*self.schedule(seen), orbit_course(seen.aircraft, self.orbit_m)])

    def schedule(self, seen: TrackingObservation) -> tuple[Choices, Choices]:
        """Each world's beam and dwell."""
        return self.sweep(True), np.full(len(self._swept), self.dwell)

    def sweep(self, searching: Any) -> Choices:
        """The next beam of the sweep, which moves on in the worlds that are searching."""
        edge = self.margin * self.config.beams
        beams = edge + self._swept % (self.config.beams - 2 * edge)
        self._swept += self.stride * searching
        return beams.astype(int)


class SearchAndTrack(Raster):
    """A sweep that breaks off for any track whose doubt across the beam is too large (Van Keuk).

    Attributes:
        sharpness: That limit, as a share of the beamwidth.
        least_chance: A track that is less likely than this to be detected is left to coast.
        track_dwell: The dwell for a revisit.
    """

    def __init__(
        self,
        dwell: Dwell = 1,
        orbit_m: Orbit = 5500.0,
        stride: Annotated[float, Field(gt=0, le=16)] = 1.4,
        margin: Annotated[float, Field(ge=0, le=0.4)] = 0.06,
        sharpness: Share = 0.09,
        least_chance: Share = 0.15,
        track_dwell: Dwell = 2,
    ) -> None:
        super().__init__(dwell, orbit_m, stride, margin)
        self.sharpness, self.least_chance, self.track_dwell = sharpness, least_chance, track_dwell

    def schedule(self, seen: TrackingObservation) -> tuple[Choices, Choices]:
        tracks, worlds = seen.tracks, np.arange(len(seen.tracks))
        chance = (
            tracks[..., TrackState.EXISTENCE] * tracks[..., TrackState.DETECTION + self.track_dwell]
        )
        reachable = (chance > self.least_chance) & (np.abs(tracks[..., TrackState.BEAM]) < 1.05)
        doubt = tracks[..., TrackState.BEAM_SPREAD] * reachable
        worst, due = doubt.argmax(axis=1), doubt.max(axis=1) > self.sharpness
        position = (tracks[worlds, worst, TrackState.BEAM] + 1) / 2 * self.config.beams
        beams = np.where(due, position.clip(0, self.config.beams - 1).astype(int), self.sweep(~due))
        return beams, np.where(due, self.track_dwell, self.dwell)


class InformationGreedy(Policy):
    """Takes the beam and dwell that gain the most in each second, and flies where it sees best.

    Attributes:
        track_weight: What one nat about a track's position is worth, in vehicles found.
        settled_m: The spread that a revisit is taken to leave.
        urgency: The power that the nats are raised to, which favours the vaguest tracks.
        haste: The power that the dwell's time is raised to. Under 1 it allows for long dwells'
            sharper measurements, which the chance of detection does not show.
        horizon_s: How far ahead it weighs courses. With 0, it keeps to `orbit_m`.
        shadow_weight: The power that the visible share is raised to in a place's worth.
        orbit_m: The distance that a place is worth most at, shadows aside.
    """

    def __init__(
        self,
        track_weight: Weight = 0.2,
        settled_m: Annotated[float, Field(gt=0, le=1000)] = 50.0,
        urgency: Annotated[float, Field(gt=0, le=8)] = 1.2,
        haste: Annotated[float, Field(ge=0, le=2)] = 0.35,
        horizon_s: Weight = 240.0,
        shadow_weight: Weight = 6.0,
        orbit_m: Orbit = 5500.0,
    ) -> None:
        self.track_weight, self.settled_m, self.urgency = track_weight, settled_m, urgency
        self.haste = haste
        self.horizon_s, self.shadow_weight, self.orbit_m = horizon_s, shadow_weight, orbit_m

    def reset(self, config: TrackingSettings, rngs: Sequence[np.random.Generator]) -> None:
        self.config, self._navigator = config, None
        if self.horizon_s:
            self._navigator = Navigator(config, self.horizon_s, self.orbit_m, self.shadow_weight)

    def act(self, observations: NDArray[np.float32]) -> Choices:
        seen = TrackingObservation.split(observations, self.config.beams)
        rates = self._gains(seen) / np.power(self.config.dwells_s, self.haste)
        beams, dwells = np.divmod(rates.reshape(len(rates), -1).argmax(axis=1), len(DWELL_PULSES))
        if self._navigator is None:
            return np.column_stack([beams, dwells, orbit_course(seen.aircraft, self.orbit_m)])
        return np.column_stack([beams, dwells, self._navigator.course(seen.aircraft)])

    def _gains(self, seen: TrackingObservation) -> Floats:
        """Of shape (worlds, beams, dwells)."""
        tracks, count = seen.tracks, self.config.beams
        step = seen.aircraft[:, AircraftState.BEAM_STEP, None, None]
        finds = seen.bearings[..., Bearing.UNSEEN, None] * seen.bearings[..., Bearing.DETECTION :]
        finds = _lit(np.subtract.outer(np.arange(count), np.arange(count)) * step, 0.0) @ finds

        spread_m = tracks[..., TrackState.SPREAD] * self.config.gospa_cutoff_m
        nats = np.log1p((spread_m / self.settled_m) ** 2)
        worth = self.track_weight * tracks[..., TrackState.EXISTENCE] * nats**self.urgency
        positions = (tracks[:, None, :, TrackState.BEAM] + 1) / 2 * count - 0.5
        off_beam = (positions - np.arange(count)[:, None]) * step
        lit = _lit(off_beam, tracks[:, None, :, TrackState.BEAM_SPREAD])
        return finds + lit @ (worth[..., None] * tracks[..., TrackState.DETECTION :])


def _lit(off_beam: Floats, spread: Any) -> Floats:
    """About what is left of the chance of detection, this many beamwidths from the beam's peak."""
    variance = 0.2 + spread**2
    return np.sqrt(0.2 / variance) * np.exp(-np.minimum(off_beam**2 / (2 * variance), 30))
