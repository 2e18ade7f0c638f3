"""A platform's site, and the position that an action names there."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from radar_envs.compiled.algebra import Number
from radar_envs.compiled.jit import compiled
from radar_envs.compiled.records import Record, f8
from radar_envs.stap.geometry import AZIMUTH_RAD, BIN_M, HALF_AZIMUTH_RAD, HALF_ELEVATION_RAD


class Site(Record):
    north_m: f8
    east_m: f8
    boresight_rad: f8  # the bearing that the array faces
    tilt_rad: f8  # and its elevation
    range_m: f8  # the middle of the constrained area
    elevation_rad: f8
    target_power: f8  # of a mean target at an output SCNR of 0 dB


@compiled
def action_azimuth_rad(action: Number) -> Number:
    return AZIMUTH_RAD + action * HALF_AZIMUTH_RAD


@compiled
def action_elevation_rad(action: Number, site: Site) -> Number:
    return site.elevation_rad + action * HALF_ELEVATION_RAD


@compiled
def spherical(action: Any, site: Site, range_bins: int) -> tuple[Number, Number, Number]:
    """An action's slant range, azimuth and elevation."""
    return (
        site.range_m + action[0] * range_bins * BIN_M / 2,
        action_azimuth_rad(action[1]),
        action_elevation_rad(action[2], site),
    )


def cartesian_m(actions: NDArray[np.floating], sites: Any, range_bins: int) -> NDArray[np.float64]:
    """Actions at the given sites, as metres north, west and up from the platform."""
    fields: Any = np.asarray(sites).view(np.recarray)
    range_m, azimuth_rad, elevation_rad = spherical(np.moveaxis(actions, -1, 0), fields, range_bins)
    level_m = range_m * np.cos(elevation_rad)
    north_m, west_m = level_m * np.cos(azimuth_rad), -level_m * np.sin(azimuth_rad)
    return np.stack([north_m, west_m, range_m * np.sin(elevation_rad)], axis=-1)
