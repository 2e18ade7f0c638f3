"""A track: one label of a node's PHD, with one Gaussian for each motion model."""

import math
from typing import Annotated, Any

from radar_envs.compiled.algebra import dot, store, subtract, trace
from radar_envs.compiled.jit import compiled
from radar_envs.compiled.lanes import Lanes, get, put, total
from radar_envs.compiled.records import (
    Array,
    Double3,
    Float3,
    Record,
    Records,
    assign,
    f4,
    f8,
    i4,
    local,
)
from radar_envs.tracking.gaussians import (
    N_ROWS,
    Mixture,
    Single,
    from_raw_moments,
    read,
    write,
    write_moments,
)
from radar_envs.world.motion import N_MODELS, N_SIGNALS, Motion

NONE = -1

_ByModel = Annotated[Array, "f4", 1, N_MODELS]


class Evidence(Record):
    """What tracks have shown of a target's motion and emissions."""

    motion_counts: _ByModel
    motion_transitions: Annotated[Array, "f4", N_MODELS, N_MODELS]
    signal_counts: Annotated[Array, "f4", N_SIGNALS]
    signal_transitions: Annotated[Array, "f4", N_SIGNALS, N_SIGNALS]
    manoeuvres: Annotated[Array, "f4", 5]


class Windows(Record):
    """Plots summed over the open window of time, and over the two before it."""

    sums: Annotated[Array, "f4", 3, 4]
    opened_s: f4
    last_signal: i4


class Track(Record):
    mixture: Annotated[Array, "f4", N_ROWS, N_MODELS]  # from the node, so single precision is ample
    probabilities: _ByModel  # each model's share of the weight
    earlier_probabilities: _ByModel  # the same, one step ago
    weight: f8  # PHD mass
    existence: f8  # the probability that the label is a target
    position_m: Float3  # this and the next two summarise the mixture
    variance_m2: f4
    speed_m_s: f4
    label: i4
    hits: i4
    age_steps: i4
    coast_steps: i4
    class_index: i4
    pool: i4  # where the evidence of all tracks on its target is gathered
    motion_entropy: f4
    signal_entropy: f4
    evidence: Evidence
    windows: Windows


class Birth(Record):
    """A plot that becomes a track when the next step begins, once there is room for it."""

    position_m: Float3
    covariance_m2: Annotated[Array, "f4", 6]
    weight: f4
    class_index: i4


class Filter(Record):
    """One PHD, but for its arrays. The retired tracks lie just after the living ones."""

    undetected: f8  # the mass of the targets in its coverage that it has no track on
    n_tracks: i4
    n_births: i4
    n_retired: i4
    next_label: i4
    unmatched_intercepts: i4


class Profile(Record):
    """The two stationary distributions, by which tracks and classes are compared."""

    motion: Double3
    signal: Annotated[Array, "f8", N_SIGNALS]


class KnownClass(Record):
    """An entry of the library that trackers share. Its last entry serves tracks without a class."""

    profile: Profile
    motion: Motion  # what its tracks' filters assume
    evidence: Evidence
    speed_m_s: f8  # typical


@compiled
def is_confirmed(track: Track) -> bool:
    return bool((track.hits >= 2) & (track.existence > 0.5))


@compiled
def summarise(track: Track) -> None:
    shares, models = get(track.probabilities, 0), read(track.mixture)
    east, north, up = models.position
    position = total(shares * east), total(shares * north), total(shares * up)
    spread = subtract(models.position, position)
    store(track.position_m, position)
    track.variance_m2 = total(shares * (trace(models.pp) + dot(spread, spread)))
    track.speed_m_s = math.sqrt(total(shares * dot(models.velocity, models.velocity)))


@compiled
def set_probabilities(track: Track, weights: Lanes) -> None:
    """Normalise `weights`. The floor lets a model recover from a far outlier."""
    shares = weights * (1 / (total(weights) + 1e-300)) + 1e-20
    put(track.probabilities, 0, shares * (1 / total(shares)))


@compiled
def collapse(table: Any, track: Track) -> None:
    """Write the one Gaussian that has the mixture's mean and covariance."""
    moments, pooled = local(Mixture).table, local(Single).table
    write_moments(moments, track.mixture)
    shares = get(track.probabilities, 0)
    shares /= total(shares)  # raw moments need a sum of 1 in double precision
    for row in range(N_ROWS):
        put(pooled, row, total(shares * get(moments, row)))
    write(table, from_raw_moments(read(pooled)))


@compiled
def retire(state: Filter, tracks: Records[Track], index: int) -> None:
    """End a track. It stays among the retired until its evidence has been handed in."""
    state.n_tracks -= 1
    state.n_retired += 1
    last = state.n_tracks
    if index == last:
        return
    if tracks[index].pool == NONE:  # nothing to hand in, as with most false alarms
        assign(tracks[index], tracks[last])
        tracks[last].pool = NONE
    else:
        held = local(Track)
        assign(held, tracks[index])
        assign(tracks[index], tracks[last])
        assign(tracks[last], held)
