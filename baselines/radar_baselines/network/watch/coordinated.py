"""A central scheduler that adds looks for as long as the next one is worth its price."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from radar_baselines.network.watch.worth import Search, is_waiting, price_of_a_look_m
from radar_envs.compiled.algebra import dot, subtract, vector
from radar_envs.compiled.jit import compiled, kernel
from radar_envs.compiled.records import Array, Records
from radar_envs.network.layout import split_state
from radar_envs.network.watch.config import WatchSettings
from radar_envs.network.watch.layout import N_ENTRIES, N_SECTORS
from radar_envs.network.watch.model import Equipment, equip, load_ground
from radar_envs.policy import Policy
from radar_envs.tracking.central.looks import (
    RadarModel,
    accuracies,
    detection_probability,
    mean_snr,
    sector_of,
)
from radar_envs.world.ground import Ground, in_sight

_PLACE = ("east_m", "north_m", "up_m")
_SIGMA, _SIZE, _WEIGHT, _DOUBT = range(3, 7)  # a track's row, after its place


class _Terms(NamedTuple):
    price_m: float
    sharp_m: float
    noise_weight: float


@dataclass
class Coordinated(Search, Policy):
    """To the worth of searching, a look adds that of the uncertainty that no chosen look removes.

    Attributes:
        track_weight: The worth of each metre that it takes from a track, down to `sharp_m`.
        noise_weight: How much of the look's own error is left in the track.
        heard_weight: The share of that worth for a track that was heard in the last step.
        doubt_m: The worth of checking a track that is as likely gone as not.
    """

    search_m: float = 800.0
    shared_weight: Annotated[float, Field(ge=0, le=1)] = 0.3
    round_weight: float = 0.62
    track_weight: float = 3.5
    sharp_m: float = 7.5
    noise_weight: float = 0.34
    heard_weight: float = 0.5
    doubt_m: float = 130.0

    central = True

    def reset(self, config: WatchSettings, rngs: Sequence[np.random.Generator]) -> None:
        self._config = config
        self._equipment, self._ground = equip(config), load_ground(config)
        self._equipment["radar"]["snr_m2"] *= config.power_levels[0]
        self._terms = _Terms(
            price_of_a_look_m(config), float(self.sharp_m), float(self.noise_weight)
        )

    def act(self, observations: NDArray[np.float32], tables: Mapping[str, Any]) -> NDArray[Any]:  # type: ignore[override]
        entries = split_state(observations, len(self._equipment), N_ENTRIES).nodes
        places_m = np.stack([tables["nodes"][axis] for axis in _PLACE], axis=-1)
        tracks = self._describe(tables["tracks"]) + self._describe(tables["hidden_tracks"])
        search_m = self.search_worth_m(entries).astype(float)
        search_m[~tables["nodes"]["present"] | is_waiting(entries, self._config)] = -np.inf
        actions, worth_m = np.zeros(entries.shape[:2], np.int8), np.zeros(1 + N_SECTORS)
        schedule_looks(
            actions, worth_m, search_m, places_m, self._equipment, tracks, self._ground, self._terms
        )
        return actions

    def _describe(self, tracks: Mapping[str, Any]) -> NDArray[np.float64]:
        """The two tables share their rows, and each is zero where the other is present."""
        variance_m2 = sum(tracks[f"cov_{axis}_{axis}_m2"] for axis in ("east", "north", "up"))
        existence, heard = tracks["existence"], tracks["time_since_heard_s"] == 0
        columns = [
            *(tracks[axis] for axis in _PLACE),
            np.sqrt(variance_m2),
            tracks["cross_section_m2"],
            self.track_weight * existence * np.where(heard, self.heard_weight, 1),
            self.doubt_m * 4 * existence * (1 - existence),
        ]
        return np.stack(columns, axis=-1, dtype=np.float64)


@kernel
def schedule_looks(
    actions: Array,
    worth_m: Array,
    search_m: Array,
    places_m: Array,
    equipment: Records[Equipment],
    tracks: Array,
    ground: Ground,
    terms: _Terms,
) -> None:
    """Greedy. A node that is not worth its price never becomes so, and drops out."""
    for world in range(len(actions)):
        while True:
            chosen, chosen_look, greatest_m = -1, 0, terms.price_m
            for node in range(actions.shape[1]):
                if search_m[world, node, 0] == -math.inf:
                    continue
                for look in range(len(worth_m)):
                    worth_m[look] = search_m[world, node, look]
                _weigh_tracks(
                    worth_m,
                    tracks[world],
                    places_m[world, node],
                    equipment[node].radar,
                    ground,
                    terms,
                    -1,
                )
                own_m = 0.0
                for look in range(len(worth_m)):
                    own_m = max(own_m, worth_m[look])
                    if worth_m[look] > greatest_m:
                        chosen, chosen_look, greatest_m = node, look, worth_m[look]
                if own_m <= terms.price_m:
                    search_m[world, node, 0] = -math.inf
            if chosen < 0:
                break
            actions[world, chosen], search_m[world, chosen, 0] = 1 + chosen_look, -math.inf
            _weigh_tracks(
                worth_m,
                tracks[world],
                places_m[world, chosen],
                equipment[chosen].radar,
                ground,
                terms,
                chosen_look,
            )


@compiled
def _weigh_tracks(
    worth_m: Array,
    tracks: Array,
    place_m: Array,
    radar: RadarModel,
    ground: Ground,
    terms: _Terms,
    taken: int,
) -> None:
    """Add each track to the worth of the node's looks. The look `taken` uses up what it gains."""
    for row in range(len(tracks)):
        track = tracks[row]
        offset_m = subtract(vector(track), vector(place_m))
        if track[_SIZE] == 0 or offset_m[0] ** 2 + offset_m[1] ** 2 > radar.reach_m**2:
            continue
        if not in_sight(ground, vector(place_m), vector(track)):
            continue
        for look in (0, 1 + sector_of(offset_m[0], offset_m[1])):
            snr = mean_snr(
                radar, track[_SIZE] * (N_SECTORS if look else 1), dot(offset_m, offset_m)
            )
            noise_m2 = (
                2 * dot(offset_m, offset_m) * accuracies(radar, snr + radar.threshold)[1] ** 2
            )
            after_m = 1 / math.sqrt(track[_SIGMA] ** -2 + 1 / (terms.noise_weight * noise_m2 + 1))
            chance, cut_m = (
                detection_probability(radar, snr),
                max(track[_SIGMA] - max(after_m, terms.sharp_m), 0.0),
            )
            worth_m[look] += chance * (track[_WEIGHT] * cut_m + track[_DOUBT])
            if look == taken:
                track[_SIGMA] -= chance * cut_m
                track[_DOUBT] *= 1 - chance
