"""Which column of a flight table holds what, and in which unit."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from radar_envs.world.units import METRES_PER, SECONDS_PER, UNIT_SPELT

_UNITS = UNIT_SPELT | dict.fromkeys(("utc", "gmt", "local"), "")
_PREFIXES = ("osd", "gps", "general", "clock")  # DJI's logs name a column's source first

_ABOVE_GROUND = (
    "heightabovetakeoff heightaboveground relativeheight relativealtitude relalt altitudeagl ascent"
)
# Each role's names, best first. OpenSky repeats stale positions, so the fix's time beats `time`.
_NAMES = {
    "time": "lastposupdate timeposition offsettime time t timestamp datetime flytime elapsed"
    " elapsedtime utc epoch unixtime timeus timems receivertime customupdatetime customdatetime"
    " date",
    "date": "date customdate",
    "latitude": "latitude lat",
    "longitude": "longitude lon lng long",
    "position": "position",
    "east": "east easting x",
    "north": "north northing y",
    "altitude": f"{_ABOVE_GROUND} geoaltitude height altitude alt altgeom altitudeabovesealevel"
    " altitudemsl altmsl heightmsl baroaltitude altbaro elevation ele up z",
    "down": "down",
    "other_altitude": "baroaltitude altbaro altitude alt",
    "id": "flightid icao24 icao hex id trackid aircraftid serial registration flight callsign",
    "class": "class",
    "on_ground": "onground isonground groundorsky",
}
_ROLES = [role for role in _NAMES if role != "other_altitude"]
_MEASURED_IN = {"time": SECONDS_PER} | dict.fromkeys(
    ("altitude", "down", "east", "north"), METRES_PER
)


class Column(NamedTuple):
    """`name` is the heading without case, punctuation or unit. `unit` is empty if not given."""

    place: int
    heading: str
    name: str
    unit: str

    @property
    def is_above_ground(self) -> bool:
        """Whether it counts from take-off, so that exactly 0 is the ground."""
        is_dji_height = self.name == "height" and self.heading.casefold().startswith("osd")
        return is_dji_height or self.name in _ABOVE_GROUND.split()


def match_columns(headings: Sequence[str], chosen: Mapping[str, str]) -> dict[str, Column]:
    """The column for each role that the headings fill. `chosen` holds the user's own choices."""
    columns = [
        Column(place, text.strip(), *split_heading(text)) for place, text in enumerate(headings)
    ]
    matches = {}
    for role, names in _NAMES.items():
        candidates = _named(chosen[role], columns) if role in chosen else _usual(names, columns)
        if role in _MEASURED_IN:
            # A bare x or y could be anything, and `t_m` is no time.
            bare_is_fine = role in chosen or role in ("time", "altitude", "down")
            units = {*_MEASURED_IN[role], *([""] if bare_is_fine else [])}
            candidates = [column for column in candidates if column.unit in units]
        if candidates:
            matches[role] = candidates[0]
    if "down" in matches and ("down" in chosen or "altitude" not in matches):
        matches["altitude"] = matches["down"]
    else:
        matches.pop("down", None)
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


def from_flightradar24(matches: Mapping[str, Column]) -> bool:
    names = {column.name for column in matches.values()}
    return {"position", "callsign", "altitude"} <= names


def _usual(names: str, columns: Sequence[Column]) -> list[Column]:
    rank = {name: place for place, name in enumerate(names.split())}
    known = [column for column in columns if column.name in rank]
    return sorted(known, key=lambda column: (rank[column.name], not column.unit))


def _named(choice: str, columns: Sequence[Column]) -> list[Column]:
    """The user may add a unit that the heading lacks, as in `timestamp [ms]`."""
    name, unit = split_heading(choice)
    exact = [column for column in columns if column.heading.casefold() == choice.casefold()]
    return exact or [
        column._replace(unit=unit or column.unit)
        for column in columns
        if column.name == name and (not unit or column.unit in ("", unit))
    ]


def split_heading(heading: str) -> tuple[str, str]:
    """A heading's name and unit: `OSD.altitude [ft]` gives `altitude` and `ft`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading.replace("µ", "u"))
    words = re.findall(r"[^\W_]+", spaced.casefold())
    if len(words) > 1 and words[0] in _PREFIXES:
        words = words[1:]
    unit = _UNITS[words.pop()] if len(words) > 1 and words[-1] in _UNITS else ""
    name = "".join(words)
    return name, unit or {"timeus": "us", "timems": "ms"}.get(name, "")
