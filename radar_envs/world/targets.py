"""The truth: a stationary Poisson field of targets (Sec III, IV-A)."""

import math
from collections.abc import Sequence
from typing import Annotated, NamedTuple

import numpy as np

from radar_envs.compiled.algebra import Vector, add, dot, rotate, store, vector
from radar_envs.compiled.jit import compiled
from radar_envs.compiled.random import Stream, categorical, normal_pair, poisson, uniform
from radar_envs.compiled.records import (
    Array,
    Double3,
    Record,
    Records,
    assign,
    f8,
    i4,
    i8,
    zeros,
)
from radar_envs.world.classes import TargetClass
from radar_envs.world.motion import (
    N_SIGNALS,
    TURN_SIGNS,
    Motion,
    coordinated_turn,
    motion_record,
    transition_matrix,
    turn_rate_rad_s,
)
from radar_envs.world.recorded import Knot, Replay, begin_replay, continue_replay, has_landed


class Target(Record):
    position_m: Double3  # east, north, up
    velocity_m_s: Double3
    age_s: f8
    level_m: f8  # over terrain: the height that it holds, or its recording's ground
    id: i4
    true_class: i4
    model: i4
    signal: i4
    replay: Replay


class TrueClass(Record):
    motion: Motion
    speed_m_s: f8
    altitude_m: Annotated[Array, "f8", 2]
    signal_shares: Annotated[Array, "f8", N_SIGNALS]
    signal_transitions: Annotated[Array, "f8", N_SIGNALS, N_SIGNALS]


class Airspace(Record):
    """The constants of the field of targets."""

    region_m: f8
    step_s: f8
    mean_targets: f8
    survival_probability: f8  # through one step
    vertical_noise_ratio: f8


class Population(Record):
    """One world's count of targets, and the stream that they alone draw from."""

    stream: Annotated[Array, "u8", 1]
    n_targets: i8
    next_id: i8


class Traffic(NamedTuple):
    """What targets are drawn from. They fly the recording when it has any knots."""

    classes: Records[TrueClass]
    class_shares: Array
    knots: Records[Knot]


def describe_traffic(kinds: Sequence[TargetClass], step_s: float, knots: Records[Knot]) -> Traffic:
    classes = zeros(len(kinds), TrueClass)
    for row, kind in zip(classes, kinds, strict=True):
        row.motion, row.speed_m_s = motion_record(kind, step_s), kind.speed_m_s
        row.altitude_m[:], row.signal_shares[:] = kind.altitude_m, kind.signal_shares
        row.signal_transitions = transition_matrix(kind.signal_shares, kind.signal_time_s, step_s)
    abundance = np.array([kind.abundance for kind in kinds])
    return Traffic(classes, abundance / abundance.sum(), knots)


@compiled
def draw_targets(
    targets: Records[Target], population: Population, traffic: Traffic, airspace: Airspace
) -> None:
    """A new field of targets. A full array may lack some."""
    population.n_targets = min(poisson(population.stream, airspace.mean_targets), len(targets))
    for target in targets[: population.n_targets]:
        _place(target, traffic, airspace.region_m, population.stream)
    _name_newborns(targets, population)


@compiled
def advance_targets(
    targets: Records[Target], population: Population, traffic: Traffic, airspace: Airspace
) -> None:
    """One step of deaths, motion, emissions and births. A full array may lack some."""
    stream, survivors = population.stream, 0
    births = poisson(stream, airspace.mean_targets * (1 - airspace.survival_probability))
    for index in range(population.n_targets):
        if uniform(stream) >= airspace.survival_probability:
            continue
        if survivors < index:
            assign(targets[survivors], targets[index])
        target = targets[survivors]
        survivors += 1
        kind = traffic.classes[target.true_class]
        target.age_s += airspace.step_s
        target.signal = categorical(stream, kind.signal_transitions[target.signal])
        if not len(traffic.knots):
            _fly(target, kind.motion, airspace, stream)
        elif has_landed(target.replay, traffic.knots, airspace.step_s):
            _place(target, traffic, airspace.region_m, stream)
        else:
            moved_m, velocity = continue_replay(target.replay, traffic.knots, airspace.step_s)
            _follow_recording(target, moved_m, velocity)
        _replace_if_outside(target, airspace.region_m)
    population.n_targets = min(survivors + births, len(targets))
    for target in targets[survivors : population.n_targets]:
        _place(target, traffic, airspace.region_m, stream)
    _name_newborns(targets, population)


@compiled
def _name_newborns(targets: Records[Target], population: Population) -> None:
    for target in targets[: population.n_targets]:
        if target.age_s == 0:
            target.id = population.next_id
            population.next_id += 1


@compiled
def _place(target: Target, traffic: Traffic, region_m: float, stream: Stream) -> None:
    """A newborn, anywhere in the region, with both chains in their stationary distributions."""
    target.position_m[0] = region_m * uniform(stream)
    target.position_m[1] = region_m * uniform(stream)
    target.age_s = 0.0
    heading_rad = 2 * math.pi * uniform(stream)
    heading = math.cos(heading_rad), math.sin(heading_rad), 1.0
    if len(traffic.knots):
        velocity = begin_replay(target.replay, traffic.knots, heading, uniform(stream))
        _follow_recording(target, (0.0, 0.0, 0.0), velocity)
        target.true_class = traffic.knots[target.replay.knot].true_class
    else:
        target.true_class = categorical(stream, traffic.class_shares)
        kind = traffic.classes[target.true_class]
        low_m, high_m = kind.altitude_m[0], kind.altitude_m[1]
        target.position_m[2] = target.level_m = low_m + (high_m - low_m) * uniform(stream)
        store(target.velocity_m_s, rotate(heading, (kind.speed_m_s, 0.0, 0.0)))
        target.model = categorical(stream, kind.motion.shares[0])
    target.signal = categorical(stream, traffic.classes[target.true_class].signal_shares)


@compiled
def _follow_recording(target: Target, moved_m: Vector, velocity_m_s: Vector) -> None:
    store(target.position_m, add(vector(target.position_m), moved_m))
    target.position_m[2] = max(target.replay.recorded_m[2], 0.0)
    store(target.velocity_m_s, velocity_m_s)


@compiled
def _fly(target: Target, motion: Motion, airspace: Airspace, stream: Stream) -> None:
    """A coordinated turn plus white acceleration noise, integrated exactly over the step."""
    step_s = airspace.step_s
    target.model = categorical(stream, motion.transitions[target.model])
    velocity = vector(target.velocity_m_s)
    rate_rad_s = turn_rate_rad_s(motion, math.sqrt(dot(velocity, velocity)))
    displacement, turn = coordinated_turn(TURN_SIGNS[0, target.model] * rate_rad_s, step_s)
    store(target.position_m, add(vector(target.position_m), rotate(displacement, velocity)))
    store(target.velocity_m_s, rotate(turn, velocity))
    sigma_m_s = math.sqrt(motion.noise_psd[0, target.model] * step_s)
    for axis in range(3):
        if axis == 2:
            sigma_m_s *= airspace.vertical_noise_ratio
        shared, own = normal_pair(stream)
        target.velocity_m_s[axis] += sigma_m_s * shared
        target.position_m[axis] += sigma_m_s * step_s * (shared / 2 + own / math.sqrt(12))
    if target.position_m[2] < 0:  # pull up from the ground
        target.position_m[2] *= -1
        target.velocity_m_s[2] *= -1


@compiled
def _replace_if_outside(target: Target, region_m: float) -> None:
    """A like target enters at the opposite edge, which keeps density and class mix exact."""
    for axis in range(2):
        if not 0 <= target.position_m[axis] < region_m:
            target.position_m[axis] -= region_m * math.floor(target.position_m[axis] / region_m)
            target.age_s = 0.0
