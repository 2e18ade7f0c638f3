"""A central scheduler that adds radars for as long as the next one is worth its price."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from radar_baselines.network.cells import OUTSIDE, CoveredCells, covered_cells
from radar_envs.compiled.jit import compiled, kernel
from radar_envs.network.config import NetworkSettings
from radar_envs.network.layout import (
    COUNT_SCALE,
    DISTANCE_SCALE_M,
    HEIGHT_SCALE_M,
    SPEED_SCALE_M_S,
    TIME_SCALE_S,
    NodeState,
    Observation,
    TrackState,
    split_state,
    unsquash,
)
from radar_envs.policy import Policy


class _Terms(NamedTuple):
    """Lengths are in metres, and values in metres of GOSPA summed over the targets."""

    price: float
    track_weight: float
    search_value: float


@dataclass
class Coordinated(Policy):
    """A look is worth the fused uncertainty that it removes, plus the new targets that it may find.

    Attributes:
        price_m: The price of radar to plan for; by default the task's `radar_price_m`.
        track_weight: For how many steps a cut in a track's uncertainty pays.
        search_weight: For how many steps finding a target early pays.
        confirm_weight: The same for the second look, which confirms what the first found.
        lookahead_s: How far a track's velocity uncertainty is projected into its position.
        stale_s: The idle time that halves the worth of a node's look, as its own tracks decay.
        cold_worth: The share of that worth that a long-idle node keeps.
        look_strength: The share of a plot's information that reaches the fused track.
        upkeep_m: The worth, for each of a node's tracks, of learning early that it has ended.
        doubt_m: The worth of making a node look at, and so drop, a track that seems to have ended.
        doubt_s: The time without a detection after which a track half seems so.
    """

    price_m: float | None = None
    track_weight: float = 4.6
    search_weight: float = 4.5
    confirm_weight: float = 4.0
    lookahead_s: float = 0.16
    stale_s: float = 4.9
    cold_worth: float = 0.22
    look_strength: float = 0.43
    upkeep_m: float = 0.45
    doubt_m: float = 22.0
    doubt_s: float = 0.63

    central = True

    def reset(self, config: NetworkSettings, rngs: Sequence[np.random.Generator]) -> None:
        price_m = getattr(config, "radar_price_m", 20.0) if self.price_m is None else self.price_m
        self._config = config
        self._terms = _Terms(
            price=price_m * max(config.mean_targets, 1.0) / config.n_nodes,
            track_weight=float(self.track_weight),
            search_value=self.search_weight * config.gospa_cutoff_m / 2,
        )
        each, cells = config.per_node, config.per_node("detections_per_target")
        self._sensors = np.column_stack(
            [
                1000 * config.radar_range_km,
                each("assumed_range_sigma_m") ** 2 / cells,
                np.radians(each("assumed_angle_sigma_deg")) ** 2 / cells,
                each("assumed_detection_probability"),
            ]
        )
        self._map: CoveredCells | None = None
        self._unconfirmed = np.zeros((len(rngs), config.node_slots))
        self._idle_s = np.zeros((len(rngs), config.node_slots))

    def act(self, observations: NDArray[np.float32]) -> NDArray[np.bool_]:
        config = self._config
        nodes, tracks, epoch_phase = split_state(observations, config.node_slots)
        if self._map is None:
            places = nodes[..., [NodeState.EAST, NodeState.NORTH]].astype(float)
            self._map = covered_cells(
                config.region_km * places, config.radar_range_km, config.region_km
            )
            self._unseen = np.zeros(len(self._map.worlds))  # expected targets without a track
        per_cell = config.per_node("assumed_target_density_per_km2").mean() * self._map.area_km2
        self._unseen += per_cell * max(config.death_rate_per_s, 1e-3) * config.step_s
        if not epoch_phase.all():
            self._unseen[(epoch_phase == 0)[self._map.worlds]] = per_cell
        self._unconfirmed[epoch_phase == 0] = self._idle_s[epoch_phase == 0] = 0

        n_tracks = np.count_nonzero(tracks[..., TrackState.PRESENT], axis=1)
        track_rows = self._describe_tracks(tracks[:, : n_tracks.max()], nodes)
        node_rows = self._describe_nodes(nodes)
        # A value starts as a bound that any real one is under; an empty slot is never chosen.
        values = np.where(nodes[..., Observation.ACTIVE] > 0, 1e30, -1.0)
        radiate = np.zeros(values.shape, bool)
        self._unconfirmed *= 0.5
        schedule_radars(
            radiate,
            values,
            node_rows,
            track_rows,
            n_tracks,
            self._sensors,
            self._map.of_node,
            self._unseen,
            self._unconfirmed,
            self._terms,
        )
        self._idle_s = np.where(radiate, 0, self._idle_s + config.step_s)
        return radiate

    def _describe_tracks(self, tracks: Any, nodes: Any) -> NDArray[np.float64]:
        """East, north, height, variance, and the worth of checking that it still exists."""
        region_m = 1000 * self._config.region_km
        drift_m = self.lookahead_s * unsquash(
            tracks[..., TrackState.VELOCITY_UNCERTAINTY], SPEED_SCALE_M_S
        )
        unseen_s = unsquash(tracks[..., TrackState.TIME_SINCE_RADAR], TIME_SCALE_S)
        delay_s = unsquash(nodes[..., NodeState.REPORT_AGE], TIME_SCALE_S).max(1, keepdims=True)
        unseen_s = np.maximum(unseen_s - delay_s, 0)  # a slow link says nothing about a target
        columns = [
            region_m * tracks[..., TrackState.EAST],
            region_m * tracks[..., TrackState.NORTH],
            unsquash(tracks[..., TrackState.HEIGHT], HEIGHT_SCALE_M),
            unsquash(tracks[..., TrackState.UNCERTAINTY], DISTANCE_SCALE_M) ** 2 + drift_m**2,
            self.doubt_m * (1 - 1 / (1 + (unseen_s / self.doubt_s) ** 4)) / self.track_weight,
        ]
        return np.stack(columns, axis=-1, dtype=np.float64)

    def _describe_nodes(self, nodes: Any) -> NDArray[np.float64]:
        """East, north, readiness, a look's worth to the node itself, and whether it has tracks."""
        config, region_m = self._config, 1000 * self._config.region_km
        fresh = 1 / (1 + (self._idle_s / self.stale_s) ** 2)
        columns = [
            region_m * nodes[..., NodeState.EAST],
            region_m * nodes[..., NodeState.NORTH],
            self.look_strength * (self.cold_worth + (1 - self.cold_worth) * fresh),
            self.confirm_weight * config.gospa_cutoff_m / 2 * self._unconfirmed
            + self.upkeep_m * unsquash(nodes[..., Observation.TRACKS], COUNT_SCALE),
            nodes[..., Observation.TRACKS] > 0,
        ]
        return np.stack(columns, axis=-1, dtype=np.float64)


@kernel
def schedule_radars(
    radiate: Any,
    values: Any,
    nodes: Any,
    tracks: Any,
    n_tracks: Any,
    sensors: Any,
    cells: Any,
    unseen: Any,
    unconfirmed: Any,
    terms: _Terms,
) -> None:
    """Lazy greedy: a node's value only falls as others are added, so only the best is renewed."""
    for world in range(len(radiate)):
        value, present, renewed = values[world], tracks[world, : n_tracks[world]], -1
        while True:
            best = 0
            for node in range(len(value)):
                best = node if value[node] > value[best] else best
            if value[best] <= terms.price:
                break
            east_m, north_m, readiness, own_value, holds_tracks = nodes[world, best]
            chosen = best == renewed
            sharpened_m = _look(
                present, east_m, north_m, readiness, holds_tracks, sensors[best], chosen
            )
            found = _search(unseen, cells[world, best], sensors[best, 3], chosen)
            value[best] = terms.track_weight * sharpened_m + terms.search_value * found
            value[best] += own_value
            renewed = best
            if chosen:
                radiate[world, best], value[best], unconfirmed[world, best] = True, -1.0, found


@compiled
def _look(
    tracks: Any,
    east_m: float,
    north_m: float,
    readiness: float,
    holds_tracks: float,
    sensor: Any,
    apply: bool,
) -> float:
    """How many metres of uncertainty one node's look takes from the tracks that it covers."""
    radius_m, range_variance, angle_variance, _ = sensor
    sharpened_m = 0.0
    for index in range(len(tracks)):
        track_east_m, track_north_m, height_m, variance_m2, doubt_m = tracks[index]
        ground_m2 = (track_east_m - east_m) ** 2 + (track_north_m - north_m) ** 2
        if ground_m2 <= radius_m**2:
            noise_m2 = range_variance + 2 * angle_variance * (ground_m2 + height_m**2)
            after_m2 = 1 / (1 / variance_m2 + readiness / noise_m2)
            sharpened_m += math.sqrt(variance_m2) - math.sqrt(after_m2) + holds_tracks * doubt_m
            if apply:
                tracks[index, 3] = after_m2
    return sharpened_m


@compiled
def _search(unseen: Any, cells: Any, detection_probability: float, apply: bool) -> float:
    """How many new targets one node's look is expected to detect."""
    found = 0.0
    for cell in cells:
        if cell != OUTSIDE:
            found += detection_probability * unseen[cell]
            if apply:
                unseen[cell] *= 1 - detection_probability
    return found
