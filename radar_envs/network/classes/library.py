"""The class library that nodes share, and the association of a track with a class (Eq 41)."""

import math
from typing import Any

import numpy as np

from radar_envs.compiled.jit import compiled, inlined
from radar_envs.network.classes.evidence import (
    EVIDENCE,
    entropy,
    esm_samples,
    motion_shares,
    radar_samples,
    signal_shares,
)
from radar_envs.network.config import MAX_CLASSES, NetworkSettings
from radar_envs.network.maths.lanes import local
from radar_envs.network.maths.records import Record, Records, record
from radar_envs.network.motion import MOTION, N_SIGNALS, motion_record

# The two stationary distributions, by which tracks and classes are compared.
PROFILE = record(motion=("f8", 3), signal=("f8", N_SIGNALS))

CLASS = record(
    profile=PROFILE,
    motion=MOTION,  # what its tracks' filters assume
    evidence=EVIDENCE,
    n_samples="i8",
    true_class="i8",  # for scoring alone
)

_LEAST_ESM_SAMPLES = 2
_LEAST_RADAR_SAMPLES = 4


def initial_library(config: NetworkSettings) -> Records:
    """Empty, or the true classes for an oracle. The last entry serves tracks without a class."""
    library = np.zeros(MAX_CLASSES + 1, CLASS)
    library["motion"] = motion_record(config.default_filter, config.step_s)
    for index, kind in enumerate(config.target_classes if config.classes == "oracle" else ()):
        library["profile"][index] = kind.motion_shares, kind.signal_shares
        library["motion"][index] = motion_record(kind, config.step_s)
        library["true_class"][index] = index
    return library


@compiled
def write_profile(profile: Record, evidence: Record, intercept_probability: float) -> None:
    motion, signal = profile.motion, profile.signal
    motion[0], motion[1], motion[2] = motion_shares(evidence)
    signal[0], signal[1], signal[2], signal[3] = signal_shares(evidence, intercept_probability)


@inlined
def profile_distance(one: Record, other: Record) -> float:
    """The sum in Eq 41."""
    return _distance(one.motion, other.motion) + _distance(one.signal, other.signal)


@inlined
def _distance(one: Any, other: Any) -> float:
    """Eq 38 with p = 2."""
    squares = 0.0
    for state in range(len(one)):
        squares += (one[state] - other[state]) ** 2
    return math.sqrt(squares / len(one))


@compiled
def associate_classes(tracks: Records, classes: Records, intercept_probability: float) -> None:
    """Eq 41, for each track that has enough samples of its own."""
    profile = local(PROFILE)
    for track in tracks:
        if esm_samples(track.evidence) < _LEAST_ESM_SAMPLES:
            continue
        if radar_samples(track.evidence) < _LEAST_RADAR_SAMPLES:
            continue
        write_profile(profile, track.evidence, intercept_probability)
        nearest, least = track.class_index, math.inf
        for index in range(len(classes)):
            distance = profile_distance(profile, classes[index].profile)
            if distance < least:
                nearest, least = index, distance
        adopt_class(track, classes, nearest)


@compiled
def adopt_class(track: Record, classes: Records, index: int) -> None:
    if index != track.class_index:
        track.class_index = index
        track.motion_entropy = entropy(classes[index].profile.motion)
        track.signal_entropy = entropy(classes[index].profile.signal)
