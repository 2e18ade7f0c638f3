"""A track: one label of a node's PHD, with one Gaussian for each motion model."""

import math
from typing import Any

from radar_envs.compiled.algebra import dot, store, subtract, trace
from radar_envs.compiled.jit import compiled
from radar_envs.compiled.lanes import Lanes, get, put, total
from radar_envs.network.classes.evidence import EVIDENCE, WINDOWS
from radar_envs.network.maths.records import Record, local, record
from radar_envs.network.motion import N_MODELS
from radar_envs.network.tracking.gaussians import (
    MIXTURE,
    N_ROWS,
    SINGLE,
    from_raw_moments,
    read,
    write,
    write_moments,
)

NONE = -1

TRACK = record(
    mixture=("f4", (N_ROWS, N_MODELS)),  # from the node, where single precision is ample
    probabilities=("f4", (1, N_MODELS)),  # each model's share of the weight
    earlier_probabilities=("f4", (1, N_MODELS)),  # the same, one step ago
    weight="f8",  # PHD mass
    existence="f8",  # the probability that the label is a target
    position_m=("f4", 3),  # this and the next two summarise the mixture
    variance_m2="f4",
    speed_m_s="f4",
    label="i4",
    hits="i4",
    age_steps="i4",
    coast_steps="i4",
    class_index="i4",
    dossier="i4",
    motion_entropy="f4",
    signal_entropy="f4",
    evidence=EVIDENCE,
    windows=WINDOWS,
)


@compiled
def is_confirmed(track: Record) -> bool:
    return bool((track.hits >= 2) & (track.existence > 0.5))


@compiled
def summarise(track: Record) -> None:
    shares, models = get(track.probabilities, 0), read(track.mixture)
    east, north, up = models.position
    position = total(shares * east), total(shares * north), total(shares * up)
    spread = subtract(models.position, position)
    store(track.position_m, position)
    track.variance_m2 = total(shares * (trace(models.pp) + dot(spread, spread)))
    track.speed_m_s = math.sqrt(total(shares * dot(models.velocity, models.velocity)))


@compiled
def set_probabilities(track: Record, weights: Lanes) -> None:
    """Normalise `weights`. The floor lets a model recover from a far outlier."""
    shares = weights * (1 / (total(weights) + 1e-300)) + 1e-20
    put(track.probabilities, 0, shares * (1 / total(shares)))


@compiled
def collapse(table: Any, track: Record) -> None:
    """Write the one Gaussian that has the mixture's mean and covariance."""
    moments, pooled = local(MIXTURE).table, local(SINGLE).table
    write_moments(moments, track.mixture)
    shares = get(track.probabilities, 0)
    shares /= total(shares)  # raw moments need a sum of 1 in double precision
    for row in range(N_ROWS):
        put(pooled, row, total(shares * get(moments, row)))
    write(table, from_raw_moments(read(pooled)))
