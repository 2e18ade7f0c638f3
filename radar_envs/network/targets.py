"""The truth: a stationary Poisson field of targets (Sec III, IV-A)."""

import math
from typing import NamedTuple

import numpy as np

from radar_envs.compiled.algebra import add, dot, rotate, store, vector
from radar_envs.compiled.jit import compiled
from radar_envs.compiled.random import Stream, categorical, normal_pair, uniform
from radar_envs.network.config import NetworkSettings
from radar_envs.network.maths.records import Record, Records, record
from radar_envs.network.motion import (
    MOTION,
    N_SIGNALS,
    TURN_SIGNS,
    coordinated_turn,
    motion_record,
    transition_matrix,
    turn_rate_rad_s,
)
from radar_envs.network.recorded import REPLAY, Recording, begin_replay, continue_replay

TARGET = record(
    position_m=("f8", 3),  # east, north, up
    velocity_m_s=("f8", 3),
    age_s="f8",
    true_class="i4",
    model="i4",
    signal="i4",
    covered="?",
    replay=REPLAY,
)

_TRUE_CLASS = record(
    motion=MOTION,
    speed_m_s="f8",
    altitude_m=("f8", 2),
    signal_shares=("f8", N_SIGNALS),
    signal_transitions=("f8", (N_SIGNALS, N_SIGNALS)),
)


class Traffic(NamedTuple):
    """What targets are drawn from. They fly the recording when it has any flights."""

    classes: Records
    class_shares: Records
    recording: Recording


def describe_traffic(config: NetworkSettings, recording: Recording) -> Traffic:
    classes = np.zeros(len(config.target_classes), _TRUE_CLASS)
    for row, kind in zip(classes, config.target_classes, strict=True):
        row["motion"] = motion_record(kind, config.step_s)
        row["speed_m_s"], row["altitude_m"] = kind.speed_m_s, kind.altitude_m
        row["signal_shares"] = kind.signal_shares
        row["signal_transitions"] = transition_matrix(
            kind.signal_shares, kind.signal_time_s, config.step_s
        )
    abundance = np.array([kind.abundance for kind in config.target_classes])
    return Traffic(classes, abundance / abundance.sum(), recording)


@compiled
def place_target(target: Record, traffic: Traffic, region_m: float, stream: Stream) -> None:
    """A newborn, anywhere in the region, with both chains in their stationary distributions."""
    target.position_m[0] = region_m * uniform(stream)
    target.position_m[1] = region_m * uniform(stream)
    target.age_s = 0.0
    heading_rad = 2 * math.pi * uniform(stream)
    heading = math.cos(heading_rad), math.sin(heading_rad), 1.0
    if len(traffic.recording.flights):
        begin_replay(target, traffic.recording, heading, uniform(stream))
    else:
        target.true_class = categorical(stream, traffic.class_shares)
        kind = traffic.classes[target.true_class]
        low_m, high_m = kind.altitude_m[0], kind.altitude_m[1]
        target.position_m[2] = low_m + (high_m - low_m) * uniform(stream)
        store(target.velocity_m_s, rotate(heading, (kind.speed_m_s, 0.0, 0.0)))
        target.model = categorical(stream, kind.motion.shares[0])
    target.signal = categorical(stream, traffic.classes[target.true_class].signal_shares)


@compiled
def advance_targets(
    targets: Records, count: int, births: int, traffic: Traffic, model: Record, stream: Stream
) -> int:
    """One step of deaths, motion, emissions and births. Returns the new count."""
    survivors = 0
    for index in range(count):
        if uniform(stream) >= model.survival_probability:
            continue
        if survivors < index:
            targets[survivors] = targets[index]
        target = targets[survivors]
        survivors += 1
        kind = traffic.classes[target.true_class]
        target.age_s += model.step_s
        target.signal = categorical(stream, kind.signal_transitions[target.signal])
        if not len(traffic.recording.flights):
            _fly(target, kind.motion, model, stream)
        elif not continue_replay(target, traffic.recording, model.step_s):
            place_target(target, traffic, model.region_m, stream)
        _replace_if_outside(target, model.region_m)
    for target in targets[survivors : survivors + births]:
        place_target(target, traffic, model.region_m, stream)
    return survivors + births


@compiled
def _fly(target: Record, motion: Record, model: Record, stream: Stream) -> None:
    """A coordinated turn plus white acceleration noise, integrated exactly over the step."""
    step_s = model.step_s
    target.model = categorical(stream, motion.transitions[target.model])
    velocity = vector(target.velocity_m_s)
    rate_rad_s = turn_rate_rad_s(motion, math.sqrt(dot(velocity, velocity)))
    displacement, turn = coordinated_turn(TURN_SIGNS[0, target.model] * rate_rad_s, step_s)
    store(target.position_m, add(vector(target.position_m), rotate(displacement, velocity)))
    store(target.velocity_m_s, rotate(turn, velocity))
    sigma_m_s = math.sqrt(motion.noise_psd[0, target.model] * step_s)
    for axis in range(3):
        if axis == 2:
            sigma_m_s *= model.vertical_noise_ratio
        shared, own = normal_pair(stream)
        target.velocity_m_s[axis] += sigma_m_s * shared
        target.position_m[axis] += sigma_m_s * step_s * (shared / 2 + own / math.sqrt(12))
    if target.position_m[2] < 0:  # pull up from the ground
        target.position_m[2] *= -1
        target.velocity_m_s[2] *= -1


@compiled
def _replace_if_outside(target: Record, region_m: float) -> None:
    """A like target enters at the opposite edge, which keeps density and class mix exact."""
    for axis in range(2):
        if not 0 <= target.position_m[axis] < region_m:
            target.position_m[axis] -= region_m * math.floor(target.position_m[axis] / region_m)
            target.age_s = 0.0
