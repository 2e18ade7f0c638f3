"""The flights that a `traffic` file gives a network, each with the class whose signals it emits."""

import functools
import os
from pathlib import Path
from typing import Literal

import numpy as np

from radar_envs.compiled.records import Records
from radar_envs.network.config import CommonSettings
from radar_envs.world.flights import Flight, read_flights
from radar_envs.world.recorded import Knot, lay_end_to_end

__all__ = ["Flight", "load_recording", "read_flights"]


def load_recording(config: CommonSettings) -> Records[Knot]:
    path = Path(str(config.traffic)).expanduser()
    stat = path.stat() if os.path.isfile(path) else None  # noqa: PTH113  (the reader says why not)
    flights = _read_once(
        config.traffic,
        stat and (stat.st_dev, stat.st_ino, stat.st_mtime_ns, stat.st_size),
        config.traffic_altitude_unit,
        tuple((config.traffic_columns or {}).items()),
        config.traffic_day_first,
    )
    return lay_end_to_end(flights, [_emitter_class(flight, config) for flight in flights])


@functools.lru_cache(maxsize=1)
def _read_once(
    path: str,
    version: object,
    altitude_unit: Literal["m", "ft"] | None,
    columns: tuple[tuple[str, str], ...],
    day_first: bool | None,
) -> list[Flight]:
    """A comparison builds many simulators on one file. `version` changes when the file does."""

    return read_flights(
        path, altitude_unit=altitude_unit, columns=dict(columns), day_first=day_first
    )


def _emitter_class(flight: Flight, config: CommonSettings) -> int:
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
