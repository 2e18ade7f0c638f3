"""Targets that fly stretches of recorded flights, moved and turned to a random place."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from radar_envs.compiled.algebra import Vector, add, rotate, scale, store, subtract, vector
from radar_envs.compiled.jit import compiled
from radar_envs.compiled.records import Double3, Record, Records, f8, i8, zeros

if TYPE_CHECKING:
    from radar_envs.world.flights import Flight


class Replay(Record):
    """Where in the recording a target is."""

    clock_s: f8
    heading: Double3
    recorded_m: Double3
    knot: i8


class Knot(Record):
    """Flights are laid end to end on one clock, so a uniform time is a uniform stretch."""

    clock_s: f8
    position_m: Double3
    velocity_m_s: Double3
    flight_end_s: f8
    true_class: i8


def lay_end_to_end(flights: Sequence["Flight"], classes: Sequence[int]) -> Records[Knot]:
    knots = zeros(sum(len(flight.time_s) for flight in flights), Knot)
    first, clock_s = 0, 0.0
    for flight, true_class in zip(flights, classes, strict=True):
        own = knots[first : first + len(flight.time_s)]
        own["clock_s"], own["position_m"] = clock_s + flight.time_s, flight.position_m
        own["velocity_m_s"] = np.gradient(flight.position_m, flight.time_s, axis=0)
        first, clock_s = first + len(own), own[-1].clock_s
        own["flight_end_s"], own["true_class"] = clock_s, true_class
    return knots


@compiled
def begin_replay(replay: Replay, knots: Records[Knot], heading: Vector, fraction: float) -> Vector:
    """Join the recording `fraction` of the way through. Returns the velocity there."""
    replay.clock_s = fraction * knots[-1].clock_s
    low, high = 0, len(knots) - 1
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if knots[middle].clock_s <= replay.clock_s else (low, middle)
    replay.knot = low
    store(replay.heading, heading)
    return _interpolate(replay, knots)


@compiled
def has_landed(replay: Replay, knots: Records[Knot], step_s: float) -> bool:
    """Whether the flight ends within the next step."""
    return replay.clock_s + step_s >= knots[replay.knot].flight_end_s


@compiled
def continue_replay(replay: Replay, knots: Records[Knot], step_s: float) -> tuple[Vector, Vector]:
    """Fly one step. Returns the displacement and the new velocity."""
    replay.clock_s += step_s
    while knots[replay.knot + 1].clock_s <= replay.clock_s:
        replay.knot += 1
    before_m = vector(replay.recorded_m)
    velocity = _interpolate(replay, knots)
    return rotate(vector(replay.heading), subtract(vector(replay.recorded_m), before_m)), velocity


@compiled
def _interpolate(replay: Replay, knots: Records[Knot]) -> Vector:
    """A cubic Hermite curve, so that velocity is continuous between sparse samples."""
    start, end = knots[replay.knot], knots[replay.knot + 1]
    span_s = end.clock_s - start.clock_s
    u = (replay.clock_s - start.clock_s) / span_s
    chord = scale(subtract(vector(end.position_m), vector(start.position_m)), 1 / span_s)
    leaving = subtract(vector(start.velocity_m_s), chord)
    arriving = subtract(vector(end.velocity_m_s), chord)
    mean_velocity = add(chord, add(scale(leaving, (1 - u) ** 2), scale(arriving, u * (u - 1))))
    store(replay.recorded_m, add(vector(start.position_m), scale(mean_velocity, u * span_s)))
    bend = add(scale(leaving, (1 - u) * (1 - 3 * u)), scale(arriving, u * (3 * u - 2)))
    return rotate(vector(replay.heading), add(chord, bend))
