"""Targets that fly stretches of recorded flights, moved and turned to a random place."""

import functools
import os
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from radar_envs.compiled.algebra import Vector, add, rotate, scale, store, subtract, vector
from radar_envs.compiled.jit import compiled
from radar_envs.network.config import NetworkSettings
from radar_envs.network.maths.records import Record, Records, record

if TYPE_CHECKING:
    from radar_envs.world.flights import Flight

REPLAY = record(clock_s="f8", heading=("f8", 3), recorded_m=("f8", 3), knot="i8")

# Flights are laid end to end on one clock, so a uniform time is a uniform stretch.
_KNOT = record(clock_s="f8", position_m=("f8", 3), velocity_m_s=("f8", 3), flight="i8")
_FLIGHT = record(end_s="f8", true_class="i8")


class Recording(NamedTuple):
    knots: Records
    flights: Records


def load_recording(config: NetworkSettings) -> Recording:
    """The flights of `config.traffic`, or an empty recording when there is no file."""
    if config.traffic is None:
        return Recording(np.zeros(0, _KNOT), np.zeros(0, _FLIGHT))
    path = Path(config.traffic).expanduser()
    stat = path.stat() if os.path.isfile(path) else None  # noqa: PTH113  (the reader says why not)
    flights = _read_once(
        config.traffic,
        stat and (stat.st_dev, stat.st_ino, stat.st_mtime_ns, stat.st_size),
        config.traffic_altitude_unit,
        tuple((config.traffic_columns or {}).items()),
        config.traffic_day_first,
    )
    knots = np.zeros(sum(len(flight.time_s) for flight in flights), _KNOT)
    table = np.zeros(len(flights), _FLIGHT)
    first, clock_s = 0, 0.0
    for index, flight in enumerate(flights):
        own = knots[first : first + len(flight.time_s)]
        own["clock_s"], own["flight"] = clock_s + flight.time_s, index
        own["position_m"] = flight.position_m
        own["velocity_m_s"] = np.gradient(flight.position_m, flight.time_s, axis=0)
        first, clock_s = first + len(own), own["clock_s"][-1]
        table[index] = clock_s, _emitter_class(flight, config)
    return Recording(knots, table)


@functools.lru_cache(maxsize=1)
def _read_once(
    path: str,
    version: object,
    altitude_unit: Literal["m", "ft"] | None,
    columns: tuple[tuple[str, str], ...],
    day_first: bool | None,
) -> list["Flight"]:
    """A comparison builds many simulators on one file. `version` changes when the file does."""
    from radar_envs.world.flights import read_flights  # pandas is slow to import

    return read_flights(
        path, altitude_unit=altitude_unit, columns=dict(columns), day_first=day_first
    )


def _emitter_class(flight: "Flight", config: NetworkSettings) -> int:
    """The class that the file names, or else the one nearest in speed."""
    if flight.class_name is None:
        distance_m = np.linalg.norm(np.diff(flight.position_m[:, :2], axis=0), axis=1).sum()
        speeds_m_s = np.array([kind.speed_m_s for kind in config.target_classes])
        return int(np.argmin(np.abs(speeds_m_s - distance_m / flight.time_s[-1])))
    names = [kind.name for kind in config.target_classes]
    for index, name in enumerate(names):
        if _letters(name) == _letters(flight.class_name):
            return index
    raise ValueError(
        f"{config.traffic} has the class '{flight.class_name}', which is not among the"
        f" target_classes ({', '.join(names)})"
    )


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))


@compiled
def begin_replay(target: Record, recording: Recording, heading: Vector, fraction: float) -> None:
    """Join the recording `fraction` of the way through, without moving the target sideways."""
    knots, replay = recording.knots, target.replay
    replay.clock_s = fraction * knots[-1].clock_s
    low, high = 0, len(knots) - 1
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if knots[middle].clock_s <= replay.clock_s else (low, middle)
    replay.knot = low
    store(replay.heading, heading)
    target.true_class = recording.flights[knots[low].flight].true_class
    _interpolate(target, knots)


@compiled
def continue_replay(target: Record, recording: Recording, step_s: float) -> bool:
    """Fly one step, or return False because the flight has ended."""
    knots, replay = recording.knots, target.replay
    replay.clock_s += step_s
    if replay.clock_s >= recording.flights[knots[replay.knot].flight].end_s:
        return False
    while knots[replay.knot + 1].clock_s <= replay.clock_s:
        replay.knot += 1
    before_m = vector(replay.recorded_m)
    _interpolate(target, knots)
    moved_m = rotate(vector(replay.heading), subtract(vector(replay.recorded_m), before_m))
    target.position_m[0] += moved_m[0]
    target.position_m[1] += moved_m[1]
    return True


@compiled
def _interpolate(target: Record, knots: Records) -> None:
    """A cubic Hermite curve, so that velocity is continuous between sparse samples."""
    replay = target.replay
    start, end = knots[replay.knot], knots[replay.knot + 1]
    span_s = end.clock_s - start.clock_s
    u = (replay.clock_s - start.clock_s) / span_s
    chord = scale(subtract(vector(end.position_m), vector(start.position_m)), 1 / span_s)
    leaving = subtract(vector(start.velocity_m_s), chord)
    arriving = subtract(vector(end.velocity_m_s), chord)
    mean_velocity = add(chord, add(scale(leaving, (1 - u) ** 2), scale(arriving, u * (u - 1))))
    store(replay.recorded_m, add(vector(start.position_m), scale(mean_velocity, u * span_s)))
    bend = add(scale(leaving, (1 - u) * (1 - 3 * u)), scale(arriving, u * (3 * u - 2)))
    store(target.velocity_m_s, rotate(vector(replay.heading), add(chord, bend)))
    target.position_m[2] = max(replay.recorded_m[2], 0.0)
