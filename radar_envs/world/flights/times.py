"""Times as people write them, turned into seconds."""

import pandas as pd

from radar_envs.world.flights.table import refuse, to_numbers
from radar_envs.world.units import SECONDS_PER

EARLIEST_EPOCH_S = 1e8  # 1973; a smaller number counts from the start of a log

_CLOCK = (
    r"(?i)^(?P<before>.*?)T?(?P<hour>\d{1,2}):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?"
    r"\s*(?:(?P<half>[ap])\.?m\.?)?\s*(?:Z|UTC|GMT)?"
    r"\s*(?:(?P<zone_hour>[+-]\d\d):?(?P<zone_minute>\d\d)?)?(?P<after>.*)$"
)
_DAY_OR_MONTH_FIRST = r"^(\d{1,2})[-/. ]+(\d{1,2})[-/. ]+(\d{4}|\d\d)$"
_EPOCH = pd.Timestamp(0, tz="UTC")


def are_numbers(times: pd.Series) -> bool:
    """Whether the column counts time, where others spell out a date or a clock."""
    sample = times.iloc[:: max(len(times) // 100, 1)]
    return bool(sample.str.fullmatch(r"[-+]?[\d.,'’\s]+(?:[eE][-+]?\d+)?").mean() > 0.5)


def counted_seconds(times: pd.Series, unit: str, decimal_mark: str) -> pd.Series:
    """Without a unit, a Unix time's size tells seconds from milli-, micro- and nanoseconds."""
    counts = to_numbers(times, decimal_mark)
    if not unit:
        size = counts.abs().median()
        unit = "ns" if size > 1e17 else "us" if size > 1e14 else "ms" if size > 1e11 else "s"
    return counts * SECONDS_PER[unit]


def spelled_seconds(times: pd.Series, dates: pd.Series | None, day_first: bool | None) -> pd.Series:
    """Unix times from dates with clocks, or from clocks and an optional column of dates."""
    times = times.str.replace("Z.", ".")  # Flightradar24 puts the zone before the fraction
    if times.str.match(r"\d{4}-\d\d-\d\d.").all():
        stamps = pd.to_datetime(times, format="ISO8601", utc=True, errors="coerce")
        if stamps.notna().all():
            return (stamps - _EPOCH).dt.total_seconds()
    parts = times.str.extract(_CLOCK)
    refuse(parts["hour"].isna(), times, "is neither a number nor a time of day")
    hour, minute = parts["hour"].astype(int), parts["minute"].astype(int)
    second = parts["second"].fillna("0").str.replace(",", ".").astype(float)
    refuse((hour > 24) | (minute > 59) | (second >= 61), times, "is not a time of day")
    hour = hour.where(parts["half"].isna(), hour % 12 + 12 * parts["half"].isin(["p", "P"]))
    zone_sign = 1 - 2 * parts["zone_hour"].str.startswith("-", na=False)
    hour -= parts["zone_hour"].fillna("0").astype(int)
    minute -= zone_sign * parts["zone_minute"].fillna("0").astype(int)
    days = (parts["before"] + " " + parts["after"]).str.strip(" ,").rename("date")
    if (days == "").all():
        days = days if dates is None else dates.ffill().bfill().fillna("")
    return _midnights_s(days, day_first) + hour * 3600 + minute * 60 + second


def _midnights_s(dates: pd.Series, day_first: bool | None) -> pd.Series | float:
    """Only differences matter, so a file of a single date needs no reading of it."""
    distinct = dates.drop_duplicates()
    if len(distinct) == 1:
        return 0.0
    fields = distinct.str.extract(_DAY_OR_MONTH_FIRST).astype(float)
    if day_first is None:
        day_first = bool((fields[0] > 12).any())
        if not (day_first or (fields[1] > 12).any()):
            unclear = fields[0].notna() & (fields[0] != fields[1])
            refuse(unclear, distinct, "could start with its day or month: set traffic_day_first")
    day, month = (fields[0], fields[1]) if day_first else (fields[1], fields[0])
    year = fields[2].where(fields[2] > 99, fields[2] + 2000)
    numeric = pd.to_datetime({"year": year, "month": month, "day": day}, errors="coerce", utc=True)
    named = pd.to_datetime(distinct, format="mixed", errors="coerce", utc=True)
    midnights = (numeric - _EPOCH).where(fields[0].notna(), named - _EPOCH).dt.total_seconds()
    order = "day" if day_first else "month"
    refuse(midnights.isna(), distinct, f"is not a date, with the {order} first (traffic_day_first)")
    return dates.map(dict(zip(distinct, midnights, strict=True)))
