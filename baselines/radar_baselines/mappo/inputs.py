"""Observations and states as the network's inputs. `xp` is NumPy in play, and torch in training.

Nothing here is learned, so training works it out once for each sample.
"""

import math
from dataclasses import dataclass
from typing import Any

from radar_baselines.mappo.recipe import MappoRecipe
from radar_envs.network.layout import (
    NeighbourState,
    NodeView,
    TrackState,
    split_observation,
    split_state,
)

Inputs = dict[str, Any]

_CLOCK_SHARPNESS = 20.0
# In squared coverage radii: the range at which a plot is worth half of one made overhead.
_HALF_WORTH_RANGE2 = 0.2
# Brings a sum over a typical disc's tracks near 1.
_TRACK_WEIGHT = 0.3


@dataclass(frozen=True)
class Reader:
    """
    Attributes:
        state_entries: The entries in a node's row of the state, before its `NodeState`.
        radii: Each node slot's coverage radius, as a share of the region's side.
        mean, gain: What standardises a node's entries.
        max_tracks: How many of the state's track rows to read; by default, all.
    """

    xp: Any
    recipe: MappoRecipe
    state_entries: int
    n_nodes: int
    radii: Any
    mean: Any
    gain: Any
    max_tracks: int | None = None

    def own_view(self, observations: Any) -> Inputs:
        """Each node's entries, and its rows of tracks and of neighbours."""
        entries, tracks, neighbours = self.split_view(observations)
        inputs = self._entries(entries)
        for kind, rows in (("track", tracks), ("neighbour", neighbours)):
            if rows.shape[-2]:
                centred = 2 * rows[..., 1:] - 1
                parts = [centred, 2 * (centred[..., :1] ** 2 + centred[..., 1:2] ** 2) - 1]
                if kind == "track" and neighbours.shape[-2]:
                    parts.append(self._watched(tracks, neighbours))
                inputs[f"{kind}_rows"] = self.xp.concatenate(parts, axis=-1)
                inputs[f"{kind}_weights"] = _TRACK_WEIGHT * rows[..., :1]
        return inputs

    def split_view(self, observations: Any) -> NodeView:
        flat = observations.reshape(*observations.shape[:2], -1)
        return split_observation(flat, self.recipe.observed_tracks, self.recipe.observed_neighbours)

    def _watched(self, tracks: Any, neighbours: Any) -> Any:
        """How well neighbours see each of a node's tracks: now, lately, and if they all radiated.

        It takes a neighbour's disc to be as wide as the node's own.
        """
        east, north = (
            2 * tracks[..., None, column] - 4 * neighbours[..., None, :, column] + 1
            for column in (TrackState.EAST, TrackState.NORTH)
        )
        present = neighbours[..., NeighbourState.PRESENT, None]
        looks = [
            neighbours[..., NeighbourState.LAST_MODE, None] > 0,
            1 - neighbours[..., NeighbourState.TIME_SINCE_RADAR, None],
            _TRACK_WEIGHT,
        ]
        worth = _plot_worth(east * east + north * north)
        summed = worth @ self.xp.concatenate([present * look for look in looks], axis=-1)
        return 4 * summed / (summed + 0.5) - 2

    def remember(self, inputs: Inputs, means: list[Any]) -> list[Any]:
        """Add to `inputs` the running means of what each node saw earlier, and return the next.

        At an episode's start there are no `means`. A choice gets the rows beside its own too.
        """
        xp, recipe = self.xp, self.recipe
        spans = {"entries": recipe.memory_steps, "choices": recipe.choice_memory_steps}
        kept = [(name, span) for name in spans if name in inputs for span in spans[name]]
        parts = {name: [inputs[name]] for name in spans if name in inputs}
        later = []
        for index, (name, span) in enumerate(kept):
            mean = means[index] if means else 0 * inputs[name]
            parts[name].append(mean)
            later.append(mean + (inputs[name] - mean) / span)
        for shift in range(1, 1 + recipe.choice_span * ("choices" in inputs)):
            parts["choices"] += [xp.roll(inputs["choices"], by, -2) for by in (shift, -shift)]
        inputs |= {name: xp.concatenate(parts[name], axis=-1) for name in parts}
        return later

    def central_view(self, state: Any) -> Inputs:
        """Every node's entries, the fused tracks, and which tracks and nodes each node reaches."""
        nodes, tracks = self._split(state)
        range2 = self._range2(nodes, tracks[..., TrackState.EAST : TrackState.NORTH + 1])
        present = tracks[:, None, :, TrackState.PRESENT] * nodes[..., :1]
        east, north = (
            tracks[..., column, None] - 0.5
            for column in (TrackState.EAST_VELOCITY, TrackState.NORTH_VELOCITY)
        )
        columns = [
            tracks[..., TrackState.HEIGHT, None],
            2 * self.xp.sqrt(east**2 + north**2),
            tracks[..., TrackState.UNCERTAINTY :],
        ]
        return {
            **self._entries(nodes[..., : self.state_entries]),
            **self.graph(state),
            "tracks": 6 * (self.xp.concatenate(columns, axis=-1) - 0.3),
            "coverage": _TRACK_WEIGHT * present * (range2 < 1),
            "plot_worth": present * _plot_worth(range2),
        }

    def graph(self, state: Any) -> Inputs:
        """Which slots hold nodes, and how much each node hears of each other, by their overlap."""
        nodes, _ = self._split(state)
        distance = self.xp.sqrt(self._range2(nodes, self._positions(nodes)))
        reach = 1 + self.radii / self.radii[:, None]
        nearness = (1 - distance / reach).clip(min=0)
        overlap = nearness * self.xp.sqrt(nearness) * (distance > 0) * nodes[:, None, :, 0]
        links = 2 * overlap / (1 + overlap.sum(-1)[..., None])
        return {"links": links, "active": nodes[..., 0]}

    def node_entries(self, state: Any) -> Any:
        return self._split(state)[0][..., : self.state_entries]

    def _entries(self, entries: Any) -> Inputs:
        standard, recipe = (entries - self.mean) * self.gain, self.recipe
        read, choices = recipe.entries, {}
        if recipe.choice_rows:
            first, width = recipe.choice_rows
            rows = entries[..., first:].reshape(*entries.shape[:-1], -1, width)
            columns = [entry - first for entry in read or () if first <= entry < first + width]
            choices["choices"] = 4 * (rows[..., columns] if read else rows) - 1
            read = tuple(entry for entry in read or range(first) if entry < first)
        seen = [standard if read is None else standard[..., list(read)]]
        for entry in recipe.clock_entries:
            phase = entries[..., entry, None]
            seen += [3 * self.xp.exp(-_CLOCK_SHARPNESS * gap) for gap in (phase, 1 - phase)]
        if counts := recipe.node_counts:  # a radar's price is shared out over the nodes
            count = min(max(self.n_nodes, min(counts)), max(counts))
            seen.append(self.xp.full_like(entries[..., :1], 2 * math.log(count / counts[0])))
        hidden = {} if recipe.entries is None else {"all_entries": standard}
        return {"entries": self.xp.concatenate(seen, axis=-1), **choices, **hidden}

    def _split(self, state: Any) -> tuple[Any, Any]:
        nodes, tracks, _ = split_state(state, len(self.radii), self.state_entries)
        return nodes, tracks[:, : self.max_tracks]

    def _positions(self, nodes: Any) -> Any:
        return nodes[..., self.state_entries : self.state_entries + 2]

    def _range2(self, nodes: Any, places: Any) -> Any:
        """From each node to each place, in that node's coverage radii, squared."""
        own = self._positions(nodes)
        east, north = (own[..., axis, None] - places[:, None, :, axis] for axis in (0, 1))
        return (east * east + north * north) / self.radii[:, None] ** 2


def _plot_worth(range2: Any) -> Any:
    """Angle noise makes a plot's variance grow with the square of the range."""
    return (range2 < 1) * (_HALF_WORTH_RANGE2 / (range2 + _HALF_WORTH_RANGE2))


def coverage_radii(config: Any) -> Any:
    """A reader's `radii`."""
    return (config.coverage_km / config.region_km).astype("float32")
