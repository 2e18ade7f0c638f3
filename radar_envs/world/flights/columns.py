"""Which column of a flight table holds what, and in which unit."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

METRES_PER = {"m": 1.0, "ft": 0.3048, "km": 1e3, "mm": 1e-3}
SECONDS_PER = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "min": 60.0, "d": 86_400.0}

_SPELLINGS = {
    "m": "m meter meters metre metres",
    "ft": "ft feet foot",
    "s": "s sec secs second seconds",
    "ms": "ms msec millisecond milliseconds",
    "us": "us usec microsecond microseconds",
    "min": "min minutes",
    "d": "d days",
    **{unit: unit for unit in ("km", "mm", "ns")},
    "": "deg degree degrees utc gmt local",
}
_UNITS = {spelling: unit for unit, words in _SPELLINGS.items() for spelling in words.split()}

_ABOVE_GROUND = "heightabovetakeoff heightaboveground relativealtitude relalt altitudeagl ascent"
# Each role's names, best first. OpenSky repeats stale positions, so the fix's time beats `time`.
_NAMES = {
    "time": "lastposupdate timeposition time t timestamp datetime flytime elapsed elapsedtime utc"
    " epoch unixtime timeus timems date",
    "date": "date",
    "latitude": "latitude lat",
    "longitude": "longitude lon lng long",
    "position": "position",
    "east": "east easting x",
    "north": "north northing y",
    "altitude": f"{_ABOVE_GROUND} geoaltitude altitude alt altgeom height altitudeabovesealevel"
    " altitudemsl altmsl baroaltitude altbaro elevation ele up z",
    "spare_altitude": "baroaltitude",
    "id": "flightid icao24 icao hex id trackid aircraftid serial registration flight callsign",
    "class": "class",
    "on_ground": "onground isonground",
}
_ROLES = [role for role in _NAMES if role != "spare_altitude"]
_MEASURED_IN = {"time": SECONDS_PER} | dict.fromkeys(("altitude", "east", "north"), METRES_PER)


class Column(NamedTuple):
    """`name` is the heading without case, punctuation or unit. `unit` is empty if not given."""

    place: int
    heading: str
    name: str
    unit: str


def match_columns(headings: Sequence[str], chosen: Mapping[str, str]) -> dict[str, Column]:
    """The column for each role that the headings fill. `chosen` holds the user's own choices."""
    columns = [Column(place, text.strip(), *_split(text)) for place, text in enumerate(headings)]
    matches = {}
    for role, names in _NAMES.items():
        candidates = _named(chosen[role], columns) if role in chosen else _usual(names, columns)
        if role in _MEASURED_IN:
            # A bare x or y could be anything, and `t_m` is no time.
            bare_is_fine = role in chosen or role in ("time", "altitude")
            units = {*_MEASURED_IN[role], *([""] if bare_is_fine else [])}
            candidates = [column for column in candidates if column.unit in units]
        if candidates:
            matches[role] = candidates[0]
    if (
        "altitude" in chosen
        or "altitude" not in matches
        or matches["altitude"].name != "geoaltitude"
    ):
        matches.pop("spare_altitude", None)
    if "position" in chosen or {"east", "north"} <= chosen.keys():
        for role in {"latitude", "longitude", "position"} - chosen.keys():
            matches.pop(role, None)
    return matches


def missing_roles(matches: Mapping[str, Column], chosen: Mapping[str, str]) -> list[str]:
    """The roles that a table must have, or that the user asked for, and that have no column."""
    needed = ["time", "latitude", "longitude", "altitude"]
    if "position" in matches or {"east", "north"} <= matches.keys():
        needed = ["time", "altitude"]
    return [role for role in dict.fromkeys([*needed, *chosen]) if role not in matches]


def check_roles(chosen: Mapping[str, str]) -> None:
    if unknown := [role for role in chosen if role not in _ROLES]:
        raise ValueError(f"traffic_columns has unknown keys {unknown}; the keys are {_ROLES}")


def metres_per_altitude_unit(
    matches: Mapping[str, Column], headings: Sequence[str], given: str | None
) -> float:
    """From the heading, the user, or the exporter's convention, in that order."""
    column = matches["altitude"]
    if column.unit and given and column.unit != given:
        raise ValueError(
            f"column '{column.heading}' is in {column.unit}, but traffic_altitude_unit='{given}'"
        )
    names = {_split(heading)[0] for heading in headings}
    # Tables that went through the `traffic` library keep OpenSky's name but hold feet.
    from_opensky = column.name in ("geoaltitude", "baroaltitude") and not (
        names & {"altitude", "groundspeed"}
    )
    usual = "m" if from_opensky else "ft" if from_flightradar24(matches) else None
    unit = column.unit or given or usual
    if unit not in METRES_PER:
        raise ValueError(
            f"column '{column.heading}' could be in metres or feet:"
            " set traffic_altitude_unit to 'm' or 'ft'"
        )
    return METRES_PER[unit]


def zero_is_ground(matches: Mapping[str, Column]) -> bool:
    """Flightradar24 and drones report a height of exactly 0 while on the ground."""
    return from_flightradar24(matches) or matches["altitude"].name in _ABOVE_GROUND.split()


def from_flightradar24(matches: Mapping[str, Column]) -> bool:
    names = {column.name for column in matches.values()}
    return {"position", "callsign", "altitude"} <= names


def _usual(names: str, columns: Sequence[Column]) -> list[Column]:
    rank = {name: place for place, name in enumerate(names.split())}
    known = [column for column in columns if column.name in rank]
    return sorted(known, key=lambda column: (rank[column.name], not column.unit))


def _named(choice: str, columns: Sequence[Column]) -> list[Column]:
    """The user may add a unit that the heading lacks, as in `timestamp [ms]`."""
    name, unit = _split(choice)
    exact = [column for column in columns if column.heading.casefold() == choice.casefold()]
    return exact or [
        column._replace(unit=unit or column.unit)
        for column in columns
        if column.name == name and (not unit or column.unit in ("", unit))
    ]


def _split(heading: str) -> tuple[str, str]:
    """A heading's name and unit: `OSD.altitude [ft]` gives `altitude` and `ft`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading.replace("µ", "u"))
    words = re.findall(r"[^\W_]+", spaced.casefold())
    if len(words) > 1 and words[0] in ("osd", "gps"):
        words = words[1:]
    unit = _UNITS[words.pop()] if len(words) > 1 and words[-1] in _UNITS else ""
    name = "".join(words)
    return name, unit or {"timeus": "us", "timems": "ms"}.get(name, "")
