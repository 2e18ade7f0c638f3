"""From samples in any order to unbroken flights in local metres."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from radar_envs.world.flights.repairs import mended, nearby_median

MAX_SPEED_M_S = 1200.0
_GAP_IN_USUAL_STEPS = 5
_GAP_LIMITS_S = (10.0, 600.0)
_WGS84_RADIUS_M, _WGS84_ECCENTRICITY_SQUARED = 6_378_137.0, 6.694_379_990_14e-3
_NAME_THE_ID = "if it holds several aircraft, name the column that tells them apart as 'id'"


class Flight(NamedTuple):
    """At least two samples. Time, east and north start at 0; height is as recorded."""

    time_s: NDArray[np.float64]
    position_m: NDArray[np.float64]
    class_name: str | None


def split_into_flights(samples: pd.DataFrame, geographic: bool) -> list[Flight]:
    """`samples` has `id`, `time_s`, `east`, `north`, `height_m` and `class`, indexed by line.

    East and north are degrees if `geographic`, else metres. A flight ends at a gap or a jump.
    """
    values = ["time_s", "east", "north", "height_m"]
    samples = samples.sort_values(["id", *values]).drop_duplicates(["id", *values])
    named = samples.dropna(subset="class").groupby("id")["class"].first()
    classes = {name: " ".join(text.split()) for name, text in named.items()}
    table, lines = samples[values].to_numpy(float), samples.index.to_numpy()
    flights, n_legs, n_jumps = [], 0, 0
    for name, rows in samples.groupby("id").indices.items():
        time_s, position_m = table[rows, 0], table[rows, 1:]
        position_m = _flattened(position_m) if geographic else position_m
        time_s, position_m = _one_a_time(time_s - time_s[0], position_m, lines[rows])
        gaps, jumps = _are_gaps(np.diff(time_s)), _are_jumps(time_s, position_m[:, :2])
        n_legs, n_jumps = n_legs + len(jumps), n_jumps + jumps.sum()
        for times, path in _cut(time_s, position_m, gaps | jumps):
            path = mended(times, path)
            for own_s, own_m in _cut(times, path, _are_jumps(times, path)):
                start_m = own_m[0] * (1, 1, 0)
                flights.append(Flight(own_s - own_s[0], own_m - start_m, classes.get(name)))
    if n_jumps > max(n_legs / 4, 2):
        raise ValueError(
            f"{n_jumps:,} of its {n_legs:,} legs are faster than {MAX_SPEED_M_S:,.0f} m/s. In"
            " traffic_columns, give the time's unit ({'time': 'time [d]'} for a spreadsheet's"
            f" dates), or, {_NAME_THE_ID}"
        )
    return flights


def _are_gaps(step_s: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Against the nearby steps, because receivers report far less often in cruise."""
    if (step_s <= _GAP_LIMITS_S[0]).all():
        return np.zeros(len(step_s), bool)
    return step_s > np.clip(_GAP_IN_USUAL_STEPS * nearby_median(step_s), *_GAP_LIMITS_S)


def _are_jumps(time_s: NDArray[np.float64], position_m: NDArray[np.float64]) -> NDArray[np.bool_]:
    """The margin keeps position noise between fast samples from counting as a jump."""
    return np.linalg.norm(np.diff(position_m, axis=0), axis=1) > MAX_SPEED_M_S * np.diff(time_s) + 1


def _cut(
    time_s: NDArray[np.float64], position_m: NDArray[np.float64], broken: NDArray[np.bool_]
) -> list[tuple[NDArray[np.float64], NDArray[np.float64]]]:
    """The stretches of two samples or more between the `broken` legs."""
    ends = pairwise([0, *np.flatnonzero(broken) + 1, len(time_s)])
    return [(time_s[start:end], position_m[start:end]) for start, end in ends if end > start + 1]


def _flattened(points: NDArray[np.float64]) -> NDArray[np.float64]:
    """Lay each leg flat at its own latitude, which keeps speeds true on a flight of any length."""
    longitude, latitude = np.radians(points[:, :2].T)
    middle = (latitude[1:] + latitude[:-1]) / 2
    squash = 1 - _WGS84_ECCENTRICITY_SQUARED * np.sin(middle) ** 2
    across_m = _WGS84_RADIUS_M / np.sqrt(squash)
    along_m = across_m * (1 - _WGS84_ECCENTRICITY_SQUARED) / squash
    flat = points * (0, 0, 1)
    flat[1:, 0] = np.cumsum(np.diff(np.unwrap(longitude)) * across_m * np.cos(middle))
    flat[1:, 1] = np.cumsum(np.diff(latitude) * along_m)
    return flat


def _one_a_time(
    time_s: NDArray[np.float64], position_m: NDArray[np.float64], lines: NDArray[np.int64]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Average the samples that share a time, as when a 10 Hz log is stamped in whole seconds."""
    time_s, first, counts = np.unique(time_s.round(6), return_index=True, return_counts=True)
    mean_m = np.add.reduceat(position_m, first) / counts[:, np.newaxis]
    extent_m = np.maximum.reduceat(position_m, first) - np.minimum.reduceat(position_m, first)
    spread_m = np.hypot(extent_m[:, 0], extent_m[:, 1])
    if len(time_s) > 2 and spread_m.any():
        leg_m = np.hypot(*np.diff(mean_m[:, :2], axis=0).T)
        apart = spread_m > 2 * np.quantile(leg_m, 0.9) + 10
        coarse = np.median(np.diff(time_s)) > 2 and (spread_m > 0).mean() > 0.5
        if coarse or apart.sum() > max(len(time_s) / 20, 2):
            worst = spread_m.argmax()
            one, other = lines[first[worst]], lines[first[worst] + counts[worst] - 1]
            raise ValueError(
                f"lines {one} and {other}, like many others, share a time but lie"
                f" {spread_m[worst]:,.0f} m apart. The times may have lost their seconds; or,"
                f" {_NAME_THE_ID} in traffic_columns"
            )
    return time_s, mean_m
