"""The class library that nodes share, and the association of a track with a class (Eq 41)."""

import math
from typing import Any

from radar_envs.compiled.jit import compiled
from radar_envs.compiled.records import (
    Records,
    local,
    zeros,
)
from radar_envs.network.config import MAX_CLASSES, CommonSettings
from radar_envs.tracking.evidence import (
    adopt_class,
    esm_samples,
    motion_shares,
    radar_samples,
    signal_shares,
)
from radar_envs.tracking.tracks import NONE, Evidence, KnownClass, Profile, Track
from radar_envs.world.motion import motion_record

_LEAST_ESM_SAMPLES = 1
_LEAST_RADAR_SAMPLES = 2
_SPEED_MARGIN = 1.5
_SPEED_NOISE_M_S = 2.0


def initial_library(config: CommonSettings) -> Records[KnownClass]:
    """Empty, or the true classes for an oracle. The last entry serves tracks without a class."""
    library = zeros(MAX_CLASSES + 1, KnownClass)
    library["motion"] = motion_record(config.default_filter, config.step_s)
    for index, kind in enumerate(config.target_classes if config.classes == "oracle" else ()):
        library["profile"][index] = kind.motion_shares, kind.signal_shares
        library["motion"][index] = motion_record(kind, config.step_s)
    return library


@compiled
def write_profile(profile: Profile, evidence: Evidence, intercept_probability: float) -> None:
    motion, signal = profile.motion, profile.signal
    motion[0], motion[1], motion[2] = motion_shares(evidence)
    signal[0], signal[1], signal[2], signal[3] = signal_shares(evidence, intercept_probability)


@compiled
def profile_distance(one: Profile, other: Profile) -> float:
    """The sum in Eq 41."""
    return _distance(one.motion, other.motion) + _distance(one.signal, other.signal)


@compiled
def _distance(one: Any, other: Any) -> float:
    """Eq 38 with p = 2."""
    squares = 0.0
    for state in range(len(one)):
        squares += (one[state] - other[state]) ** 2
    return math.sqrt(squares / len(one))


@compiled
def associate_classes(
    tracks: Records[Track], classes: Records[KnownClass], intercept_probability: float
) -> None:
    """Eq 41, for each track that has enough samples of its own.

    A track far too fast for its nearest class stays without one. A few missed intercepts make any
    target look like a silent balloon, whose filter would then lose it.
    """
    if not len(classes):
        return
    profile = local(Profile)
    for track in tracks:
        if esm_samples(track.evidence) < _LEAST_ESM_SAMPLES:
            continue
        if radar_samples(track.evidence) < _LEAST_RADAR_SAMPLES:
            continue
        write_profile(profile, track.evidence, intercept_probability)
        nearest, least = NONE, math.inf
        for index in range(len(classes)):
            distance = profile_distance(profile, classes[index].profile)
            if distance < least:
                nearest, least = index, distance
        if track.speed_m_s > _SPEED_MARGIN * classes[nearest].speed_m_s + _SPEED_NOISE_M_S:
            nearest = NONE
        adopt_class(track, classes, nearest, intercept_probability)
