"""Mending the faults of receivers in one unbroken stretch, and leaving manoeuvres as they are."""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d, maximum_filter1d, median_filter

_NEARBY_SAMPLES = 11
_SPIKE_M, _SPIKE_M_S, _SPIKE_IN_CLIMBS = 30.0, 40.0, 4
_LURCH_M, _LURCH_M_S2 = 5.0, 1.0
_SMOOTHING_S, _SMOOTHING_SAMPLES = 4.0, (1.5, 4.0)


def mended(time_s: NDArray[np.float64], position_m: NDArray[np.float64]) -> NDArray[np.float64]:
    """Under five samples cannot outvote a bad one."""
    if len(time_s) < 5:
        return position_m
    ground_track_m = _without_lurches(time_s, position_m[:, :2])
    return np.column_stack([ground_track_m, _without_spikes(time_s, position_m[:, 2])])


def nearby_median(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Padded here, because SciPy 1.15 and 1.16.0 overrun an input that is short for the window."""
    half = _NEARBY_SAMPLES // 2
    padded = np.pad(values, half, "symmetric")
    return median_filter(padded, _NEARBY_SAMPLES)[half:-half]


def _without_spikes(
    time_s: NDArray[np.float64], height_m: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Interpolate over heights that lie farther from those nearby than a climb could explain."""
    leap_m = np.abs(np.diff(height_m, prepend=height_m[0]))
    if leap_m.max() < _SPIKE_M:
        return height_m
    level_m = nearby_median(height_m)
    climb_m = maximum_filter1d(np.abs(np.gradient(level_m)), _NEARBY_SAMPLES)
    reach_m = _SPIKE_M + np.maximum(_SPIKE_M_S * np.gradient(time_s), _SPIKE_IN_CLIMBS * climb_m)
    sound = np.abs(height_m - level_m) <= reach_m
    # The top of a loop leaves the median behind too, but only a spike starts with a leap.
    sound |= ~maximum_filter1d(leap_m > reach_m, _NEARBY_SAMPLES)
    return np.interp(time_s, time_s[sound], height_m[sound]) if sound.any() else level_m


def _without_lurches(
    time_s: NDArray[np.float64], track_m: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Slide fixes that are older than their stamps along the track, to where they belong.

    A late fix lies on the true path, so only progress along it is smoothed, and turns keep their
    radius. It shows as a lurch: a sharp change of speed that the next leg undoes.
    """
    place_m = track_m[:, 0] + 1j * track_m[:, 1]
    step_s = np.diff(time_s)
    leg_m_s, span_s = np.diff(place_m) / step_s, (step_s[1:] + step_s[:-1]) / 2
    change_m_s = np.diff(leg_m_s)
    sharp = np.abs(change_m_s) > _LURCH_M / span_s + _LURCH_M_S2 * span_s
    undone = (change_m_s[1:] * change_m_s[:-1].conj()).real < 0
    lurches = np.pad(sharp[1:] & sharp[:-1] & undone, (1, 2))
    if not lurches.any():
        return track_m

    width = np.clip(_SMOOTHING_S / np.median(step_s), *_SMOOTHING_SAMPLES)
    flown_m = np.append(0, np.abs(np.diff(place_m)).cumsum())
    # Time is smoothed like position, so that uneven steps and the two ends cause no bias.
    mean_s, mean_m, flown_m = (gaussian_filter1d(v, width) for v in (time_s, place_m, flown_m))
    velocity_m_s = np.gradient(mean_m, mean_s)
    heading = np.exp(1j * np.angle(velocity_m_s))
    ahead_m = ((place_m - mean_m - velocity_m_s * (time_s - mean_s)) / heading).real
    # A hovering or shuttling drone makes no headway, and really does turn back.
    lurches &= np.abs(velocity_m_s) > 0.7 * np.gradient(flown_m, mean_s)
    share = gaussian_filter1d(maximum_filter1d(lurches * 1.0, _NEARBY_SAMPLES), 1)
    place_m -= share * ahead_m * heading
    return np.column_stack([place_m.real, place_m.imag])
