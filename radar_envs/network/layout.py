"""The entries of a node's observation and of `state()`, by name. All lie in [0, 1].

A quantity without an upper bound is squashed as x / (x + scale); `unsquash` undoes that.
"""

from enum import IntEnum, auto
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

COUNT_SCALE = 5.0
DISTANCE_SCALE_M = 30.0
HEIGHT_SCALE_M = 1000.0
SPEED_SCALE_M_S = 20.0
TIME_SCALE_S = 2.0
RECENT_S = 1.5


class Observation(IntEnum):
    """What a node knows of itself and of the neighbours whose coverage overlaps its own."""

    ACTIVE = 0
    MOTION_ENTROPY = auto()
    SIGNAL_ENTROPY = auto()
    AGE_WEIGHTED_RADAR = auto()
    AGE_WEIGHTED_ESM = auto()
    TRACKS = auto()
    TENTATIVE_TRACKS = auto()
    MEAN_UNCERTAINTY = auto()
    MAX_UNCERTAINTY = auto()
    TIME_SINCE_RADAR = auto()
    UNDETECTED_TARGETS = auto()
    UNMATCHED_INTERCEPTS = auto()
    CLASSIFIED_SHARE = auto()
    LAST_MODE = auto()
    AREA_IN_REGION = auto()
    NEIGHBOUR_OVERLAP = auto()
    NEIGHBOUR_RADAR_SHARE = auto()
    AREA_ALONE = auto()
    AREA_UNWATCHED = auto()
    AREA_UNWATCHED_RECENTLY = auto()
    UNWATCHED_TRACKS = auto()
    UNWATCHED_UNCERTAINTY = auto()
    EPOCH_PHASE = auto()


N_NODE_ENTRIES = len(Observation)


class NodeState(IntEnum):
    """What a node's row of the state holds after the observation in its newest report."""

    EAST = N_NODE_ENTRIES
    NORTH = auto()
    REPORT_AGE = auto()


class TrackState(IntEnum):
    """A track's row. In the state, EAST and NORTH span the region; in a node's, its own disc."""

    PRESENT = 0
    EAST = auto()
    NORTH = auto()
    HEIGHT = auto()
    EAST_VELOCITY = auto()
    NORTH_VELOCITY = auto()
    UNCERTAINTY = auto()
    VELOCITY_UNCERTAINTY = auto()
    TIME_SINCE_RADAR = auto()


class NeighbourState(IntEnum):
    """A neighbour's row of a node's observation. EAST and NORTH span both their discs' reach."""

    PRESENT = 0
    EAST = auto()
    NORTH = auto()
    OVERLAP = auto()
    LAST_MODE = auto()
    TIME_SINCE_RADAR = auto()


N_NEIGHBOUR_ENTRIES = len(NeighbourState)
N_NODE_STATE_ENTRIES = N_NODE_ENTRIES + len(NodeState)
N_TRACK_ENTRIES = len(TrackState)


class State(NamedTuple):
    """Views of a state vector, or of a batch of them."""

    nodes: NDArray[np.float32]  # (..., node slots, Observation then NodeState)
    tracks: NDArray[np.float32]  # (..., track slots, TrackState)
    epoch_phase: NDArray[np.float32]


def split_state(state: Any, node_slots: int, n_entries: int = N_NODE_ENTRIES) -> State:
    """`n_entries` is the length of a node's own entries, which differs between tasks."""
    width = n_entries + len(NodeState)
    batch, edge = state.shape[:-1], node_slots * width
    nodes = state[..., :edge].reshape(*batch, node_slots, width)
    return State(nodes, state[..., edge:-1].reshape(*batch, -1, N_TRACK_ENTRIES), state[..., -1])


class NodeView(NamedTuple):
    """Views of a node's observation, or of a batch of them."""

    entries: NDArray[np.float32]  # (..., Observation)
    tracks: NDArray[np.float32]  # (..., observed_tracks, TrackState), nearest first
    neighbours: NDArray[np.float32]  # (..., observed_neighbours, NeighbourState), nearest first


def split_observation(
    observations: Any, observed_tracks: int, observed_neighbours: int
) -> NodeView:
    """For any network task, on NumPy arrays or torch tensors."""
    *batch, size = observations.shape
    edge = size - observed_neighbours * N_NEIGHBOUR_ENTRIES
    n_entries = edge - observed_tracks * N_TRACK_ENTRIES
    return NodeView(
        observations[..., :n_entries],
        observations[..., n_entries:edge].reshape(*batch, observed_tracks, N_TRACK_ENTRIES),
        observations[..., edge:].reshape(*batch, observed_neighbours, N_NEIGHBOUR_ENTRIES),
    )


def unsquash(entry: Any, scale: float) -> Any:
    """The quantity behind a squashed entry."""
    return scale * entry / np.maximum(1 - entry, 1e-7)
