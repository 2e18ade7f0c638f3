"""Reading a file of recorded flights."""

import os
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from radar_envs.world.flights import times
from radar_envs.world.flights.columns import check_roles
from radar_envs.world.flights.heights import heights_m, on_ground
from radar_envs.world.flights.segments import Flight, split_into_flights
from radar_envs.world.flights.table import Table, read_table, refuse, to_numbers
from radar_envs.world.units import DEGREES_PER, METRES_PER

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
    east, north = ("longitude", "latitude") if table.is_geographic else ("east", "north")
    cells = _rows_of_samples(_with_position_split(table.cells), east, north)
    cells = cells[~on_ground(cells, table.columns)]
    if cells.empty:
        raise ValueError("it has no row with a time and a position in the air")
    table = table._replace(cells=cells)
    # Coordinates never group their thousands, so they show which mark is the decimal one.
    has_comma, has_point = (cells[north].str.contains(mark, regex=False).any() for mark in ",.")
    decimal_mark = "," if has_comma and not has_point else "."

    samples = pd.DataFrame({"id": _ids(cells), "class": cells.get("class")}, cells.index)
    samples["north"] = _coordinates(table, north, decimal_mark)
    samples["east"] = _coordinates(table, east, decimal_mark)
    samples["height_m"] = heights_m(table, samples["id"], decimal_mark, altitude_unit)
    time, counted = table.columns["time"], times.are_numbers(cells["time"])
    samples["time_s"] = (
        times.counted_seconds(cells["time"], time.unit, decimal_mark)
        if counted
        else times.spelled_seconds(cells["time"], cells.get("date"), day_first)
    )

    usable = samples["height_m"].notna()
    if table.is_geographic:  # a receiver without a fix reports latitude and longitude 0
        usable &= (samples["east"] != 0) | (samples["north"] != 0)
    flights = split_into_flights(samples[usable], table.is_geographic)
    could_be_elapsed = samples["time_s"].min() < times.EARLIEST_EPOCH_S or not flights
    unit_assumed = counted and not time.unit and could_be_elapsed and usable.sum() > 1
    if unit_assumed and _top_speed_m_s(flights) < _SLOWEST_FLIGHT_M_S:
        raise ValueError(
            f"nothing flies if column '{time.heading}' is in seconds: give its unit in"
            f" traffic_columns, as in {{'time': '{time.heading} [ms]'}} (or [s], [us])"
        )
    if not flights:
        raise ValueError("no aircraft in it has two airborne positions within ten minutes")
    return flights


def _coordinates(table: Table, role: str, decimal_mark: str) -> pd.Series:
    """Degrees of latitude or longitude, or metres east or north."""
    cells, values = table.cells[role], to_numbers(table.cells[role], decimal_mark)
    unit = table.columns[role].unit if role in table.columns else ""
    if not table.is_geographic:
        return values * METRES_PER[unit or "m"]
    values *= DEGREES_PER.get(unit, 1.0)
    cause = "is out of range for degrees"
    if values.abs().max() > 1e5:
        cause += (
            ". If it is degrees times 10^7, as in older PX4 logs, set traffic_columns="
            "{'latitude': 'lat [e7]', 'longitude': 'lon [e7]', 'altitude': 'alt [mm]'}"
        )
    refuse(values.abs() > (90 if role == "latitude" else 360), cells, cause)
    return values


def _with_position_split(cells: pd.DataFrame) -> pd.DataFrame:
    """Flightradar24 writes both coordinates in one cell."""
    if "position" not in cells or ("latitude" in cells and "longitude" in cells):
        return cells
    position = cells["position"]
    pair = position.str.extract(r"^\(?([^\s,;]+)[\s,;]+([^\s,;)]+)\)?$")
    has_digits = position.str.contains(r"\d", na=False)
    refuse(pair[0].isna() & has_digits, position, "is not 'latitude,longitude'")
    return cells.assign(latitude=pair[0], longitude=pair[1])


def _rows_of_samples(cells: pd.DataFrame, east: str, north: str) -> pd.DataFrame:
    """Without empty rows, repeated headers, rows of units and footers."""
    cells = cells.dropna(subset=["time", east, north])
    wordy = cells[~cells[north].str[-1].str.isdigit()]
    cells = cells.drop(wordy.index[~(wordy[east] + wordy[north]).str.contains(r"\d")])
    labels = cells.filter(["time", "id"]).iloc[-3:]
    return cells.drop(labels.index[labels.isin(["Total", "TOTAL", "Sum"]).any(axis=1)])


def _ids(cells: pd.DataFrame) -> pd.Series | str:
    """What tells aircraft apart. Row numbers do not, nor does a lone callsign with blanks."""
    for role in ("id", "class"):
        if role in cells:
            ids = cells[role].str.casefold()
            if 1 < ids.nunique() < len(cells.drop_duplicates()):
                return ids.fillna("")
    return ""


def _top_speed_m_s(flights: list[Flight]) -> float:
    speeds = [
        np.linalg.norm(np.diff(flight.position_m, axis=0), axis=1) / np.diff(flight.time_s)
        for flight in flights
    ]
    return float(np.quantile(np.concatenate(speeds), 0.95)) if speeds else 0.0
