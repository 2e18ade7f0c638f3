"""Reading a file of recorded flights."""

import os
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from radar_envs.world.flights import times
from radar_envs.world.flights.columns import (
    METRES_PER,
    check_roles,
    from_flightradar24,
    metres_per_altitude_unit,
    zero_is_ground,
)
from radar_envs.world.flights.segments import Flight, split_into_flights
from radar_envs.world.flights.table import Table, read_table, refuse, to_numbers

_TRUE = ["true", "t", "yes", "y", "1", "1.0", "1,0", "wahr", "vrai"]
_FALSE = ["false", "f", "no", "n", "0", "0.0", "0,0", "falsch", "faux"]
_SLOWEST_FLIGHT_M_S = 0.4  # an airliner, if its milliseconds are taken for seconds


def read_flights(
    path: str | os.PathLike[str],
    *,
    altitude_unit: Literal["m", "ft"] | None = None,
    columns: Mapping[str, str] | None = None,
    day_first: bool | None = None,
) -> list[Flight]:
    """Every unbroken airborne stretch in a CSV file, in an order that its rows do not affect.

    `columns` maps a role, such as `"time"` or `"id"`, to a heading. Whatever is wrong or ambiguous
    raises a `ValueError` that names the line or the setting.
    """
    check_roles(columns or {})
    try:
        table = read_table(Path(path).expanduser(), columns or {})
        return _flights_in(table, altitude_unit, day_first)
    except (ValueError, OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise ValueError(f"cannot read flights from '{path}': {cause}") from None


def _flights_in(table: Table, altitude_unit: str | None, day_first: bool | None) -> list[Flight]:
    altitude_scale = metres_per_altitude_unit(table.columns, table.headings, altitude_unit)
    geographic = "position" in table.columns or {"latitude", "longitude"} <= table.columns.keys()
    east, north = ("longitude", "latitude") if geographic else ("east", "north")
    cells = _airborne_rows(_with_position_split(table.cells), east, north)
    # Coordinates never group their thousands, so they show which mark is the decimal one.
    has_comma, has_point = (cells[north].str.contains(mark, regex=False).any() for mark in ",.")
    decimal_mark = "," if has_comma and not has_point else "."

    samples = pd.DataFrame({"id": _ids(cells), "class": cells.get("class")}, cells.index)
    for axis, role, limit in (("east", east, 360), ("north", north, 90)):
        samples[axis] = to_numbers(cells[role], decimal_mark)
        if geographic:
            refuse(samples[axis].abs() > limit, cells[role], "is out of range for degrees")
        else:
            samples[axis] *= METRES_PER[table.columns[role].unit or "m"]
    # Flightradar24's feet are whole, so a point before three digits groups thousands.
    if from_flightradar24(table.columns):
        cells["altitude"] = cells["altitude"].str.replace(
            r"^(\d\d?)\.(\d{3})$", r"\1\2", regex=True
        )
    samples["height_m"] = _altitudes(cells, samples["id"], decimal_mark) * altitude_scale
    time_unit, counted = table.columns["time"].unit, times.are_numbers(cells["time"])
    samples["time_s"] = (
        times.counted_seconds(cells["time"], time_unit, decimal_mark)
        if counted
        else times.spelled_seconds(cells["time"], cells.get("date"), day_first)
    )

    usable = samples["height_m"].notna()
    if geographic:  # a receiver without a fix reports latitude and longitude 0
        usable &= (samples["east"] != 0) | (samples["north"] != 0)
    if zero_is_ground(table.columns):
        usable &= samples["height_m"] != 0
    flights = split_into_flights(samples[usable], geographic)
    unit_assumed = counted and not time_unit and samples["time_s"].min() < times.EARLIEST_EPOCH_S
    if unit_assumed and _top_speed_m_s(flights) < _SLOWEST_FLIGHT_M_S:
        heading = table.columns["time"].heading
        raise ValueError(
            f"nothing flies if column '{heading}' is in seconds: give its unit in traffic_columns,"
            f" as in {{'time': '{heading} [ms]'}} (or [s], [us])"
        )
    if not flights:
        raise ValueError("no aircraft in it has two airborne positions within ten minutes")
    return flights


def _with_position_split(cells: pd.DataFrame) -> pd.DataFrame:
    """Flightradar24 writes both coordinates in one cell."""
    if "position" not in cells or ("latitude" in cells and "longitude" in cells):
        return cells
    position = cells["position"].astype(str)
    pair = position.str.extract(r"^\(?([^\s,;]+)[\s,;]+([^\s,;)]+)\)?$")
    has_digits = position.str.contains(r"\d", na=False)
    refuse(pair[0].isna() & has_digits, position, "is not 'latitude,longitude'")
    return cells.assign(latitude=pair[0], longitude=pair[1])


def _airborne_rows(cells: pd.DataFrame, east: str, north: str) -> pd.DataFrame:
    """Without empty rows, repeated headers, rows of units, footers and rows on the ground."""
    cells = cells.dropna(subset=["time", east, north]).astype(str)
    wordy = cells[~cells[north].str[-1].str.isdigit()]
    cells = cells.drop(wordy.index[~(wordy[east] + wordy[north]).str.contains(r"\d")])
    labels = cells.filter(["time", "id"]).iloc[-3:]
    cells = cells.drop(labels.index[labels.isin(["Total", "TOTAL", "Sum"]).any(axis=1)])
    if "on_ground" in cells:
        flags = cells["on_ground"].fillna("no").str.casefold()
        refuse(~flags.isin(_TRUE + _FALSE), cells["on_ground"], "is neither true nor false")
        cells = cells[flags.isin(_FALSE)]
    cells = cells[cells["altitude"].str.casefold() != "ground"]
    if cells.empty:
        raise ValueError("it has no row with a time and a position in the air")
    return cells


def _ids(cells: pd.DataFrame) -> pd.Series | str:
    """What tells aircraft apart. Row numbers do not, nor does a lone callsign with blanks."""
    for role in ("id", "class"):
        if role in cells:
            ids = cells[role].str.casefold()
            if 1 < ids.nunique() < len(cells.drop_duplicates()):
                return ids.fillna("")
    return ""


def _altitudes(cells: pd.DataFrame, ids: pd.Series, decimal_mark: str) -> pd.Series:
    """Where OpenSky lacks a GNSS altitude, the barometric one stands in, less its usual offset."""
    altitudes = to_numbers(cells["altitude"], decimal_mark)
    if "spare_altitude" in cells and altitudes.isna().any():
        spare = to_numbers(cells["spare_altitude"], decimal_mark)
        offset = (altitudes - spare).groupby(ids).transform("median").fillna(0)
        altitudes = altitudes.fillna(spare + offset)
    if altitudes.isna().all():
        raise ValueError("its altitude column is empty: name another in traffic_columns")
    return altitudes


def _top_speed_m_s(flights: list[Flight]) -> float:
    speeds = [
        np.linalg.norm(np.diff(flight.position_m, axis=0), axis=1) / np.diff(flight.time_s)
        for flight in flights
    ]
    return float(np.quantile(np.concatenate(speeds), 0.95)) if speeds else 0.0
