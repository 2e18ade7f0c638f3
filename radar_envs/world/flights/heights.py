"""How high each row of a flight table is, and whether it is in the air at all."""

import pandas as pd

from radar_envs.world.flights.columns import Column, from_flightradar24, split_heading
from radar_envs.world.flights.table import Table, refuse, to_numbers
from radar_envs.world.units import METRES_PER

_GROUND = ["true", "t", "yes", "y", "1", "1.0", "1,0", "wahr", "vrai", "g", "ground"]
_AIR = ["false", "f", "no", "n", "0", "0.0", "0,0", "falsch", "faux", "a", "air", "airborne", "sky"]
_DJI_CODES = {"0": "ground", "1": "ground", "2": "sky", "3": "sky"}
_EDGE_OF_SPACE_M = 100e3


def on_ground(cells: pd.DataFrame, columns: dict[str, Column]) -> pd.Series:
    """From a flag, or from the word that readsb writes in place of an altitude."""
    grounded = pd.Series(False, cells.index)
    for _, altitudes in cells.filter(["altitude", "other_altitude"]).items():
        grounded |= altitudes.str.casefold() == "ground"
    if "on_ground" in cells:
        flags = cells["on_ground"].fillna("air").str.casefold()
        if columns["on_ground"].name == "groundorsky":
            flags = flags.replace(_DJI_CODES)
        refuse(~flags.isin(_GROUND + _AIR), cells["on_ground"], "is neither true nor false")
        grounded |= flags.isin(_GROUND)
    return grounded


def heights_m(table: Table, ids: pd.Series, decimal_mark: str, unit: str | None) -> pd.Series:
    """NaN where a row has no height, or one that stands for the ground."""
    column, cells = table.columns["altitude"], table.cells["altitude"]
    unit_m = METRES_PER[_unit_of(table, unit)]
    # Flightradar24's feet are whole, so a point before three digits groups thousands.
    if from_flightradar24(table.columns):
        cells = cells.str.replace(r"^(\d\d?)\.(\d{3})$", r"\1\2", regex=True)
    heights = to_numbers(cells, decimal_mark)
    spare = table.columns.get("other_altitude")
    if spare and "baro" in spare.name and "geo" in column.name and spare.unit == column.unit:
        heights = _filled(heights, table.cells["other_altitude"], ids, decimal_mark)
    if heights.isna().all():
        raise ValueError("its altitude column is empty: name another in traffic_columns")
    if from_flightradar24(table.columns) or column.is_above_ground:
        heights = heights.where(heights != 0)
    heights *= -unit_m if "down" in table.columns else unit_m
    _check_plausible(heights, column, is_axis="down" in table.columns or not table.is_geographic)
    return heights


def _unit_of(table: Table, given: str | None) -> str:
    """From the heading, the user, or the exporter's convention, in that order."""
    column = table.columns["altitude"]
    if column.unit and given and column.unit != given:
        raise ValueError(
            f"column '{column.heading}' is in {column.unit}, but traffic_altitude_unit='{given}'"
        )
    names = {split_heading(heading)[0] for heading in table.headings}
    # Tables that went through the `traffic` library keep OpenSky's name but hold feet.
    from_opensky = column.name in ("geoaltitude", "baroaltitude") and not (
        names & {"altitude", "groundspeed"}
    )
    usual = "m" if from_opensky else "ft" if from_flightradar24(table.columns) else None
    unit = column.unit or given or usual
    if unit not in METRES_PER:
        raise ValueError(
            f"column '{column.heading}' could be in metres or feet:"
            " set traffic_altitude_unit to 'm' or 'ft'"
        )
    return unit


def _filled(gnss: pd.Series, barometric: pd.Series, ids: pd.Series, decimal_mark: str) -> pd.Series:
    """For a GNSS altitude that is missing or 0, the barometric one less its usual offset."""
    known = gnss.where(gnss != 0)
    if known.notna().all():
        return gnss
    spare = to_numbers(barometric, decimal_mark)
    offset = (known - spare).groupby(ids).transform("median").fillna(0)
    return known.fillna(spare + offset)


def _check_plausible(height_m: pd.Series, column: Column, is_axis: bool) -> None:
    low_m, high_m = height_m.quantile([0.05, 0.95])
    if low_m > _EDGE_OF_SPACE_M:
        raise ValueError(
            f"column '{column.heading}' puts every flight in space: give its unit in"
            f" traffic_columns, as in {{'altitude': '{column.name} [mm]'}}"
        )
    if (is_axis or column.name == "z") and low_m + high_m < -1:
        raise ValueError(
            f"column '{column.heading}' puts the flight under the ground. If it points down, as in"
            f" PX4's and ArduPilot's frames, add {{'down': '{column.heading}'}} to traffic_columns;"
            " if not, make its zero the ground"
        )
