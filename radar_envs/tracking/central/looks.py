"""What nodes send to the central tracker, and what it knows of their sensors."""

import math
from typing import Annotated

from radar_envs.compiled.algebra import Vector
from radar_envs.compiled.jit import compiled
from radar_envs.compiled.records import Array, Record, f4, f8, i4
from radar_envs.compiled.series import gaussian_falloff
from radar_envs.world.motion import DIPOLE_PEAK_GAIN, N_SIGNALS

N_SECTORS = 8  # clockwise from north
SECTOR_RAD = 2 * math.pi / N_SECTORS
ALL_ROUND = N_SECTORS
LISTENING = -1
FASTEST_M_S = 150.0  # the Doppler filters, and so the false alarms, span this much either way
FALSE_ELEVATION_RAD = 0.35  # false intercepts come from near the horizon

_BEST_SNR = 1000.0  # beyond it, calibration limits the accuracy
_MONOPULSE_SLOPE = 1.6


class RadarModel(Record):
    reach_m: f8  # along the ground
    snr_m2: f8  # SNR × range⁴ / cross-section, all round and at full power
    threshold: f8  # over the noise
    false_alarms_per_scan: f8  # all round
    range_resolution_m: f8
    beam_rad: f8
    velocity_resolution_m_s: f8


class EsmModel(Record):
    reach_m: f8  # of the strongest signal
    sigma_rad: f8
    intercept_probability: f8
    false_intercepts: f8  # in a step
    signal_range_m: Annotated[Array, "f8", N_SIGNALS]  # for an isotropic emitter


class Look(Record):
    """One node's step."""

    gain: f8  # on its SNR, over an all-round scan at full power
    sector: i4  # or ALL_ROUND, or LISTENING
    sent_step: i4
    arrival_step: i4
    count: i4  # of its returns, or its bearings


class Return(Record):
    range_m: f4
    azimuth_rad: f4  # clockwise from north
    elevation_rad: f4
    radial_velocity_m_s: f4  # away from the node
    snr: f4  # the power of echo and noise, over the noise's mean


class Bearing(Record):
    azimuth_rad: f4
    elevation_rad: f4
    signal: i4
    track: i4  # the tracker's note of which track explains it, or NONE


@compiled
def mean_snr(radar: RadarModel, gain_m2: float, range_m2: float) -> float:
    """The radar equation. `gain_m2` is the look's gain times the cross-section."""
    return radar.snr_m2 * gain_m2 / (range_m2 * range_m2 + 1.0)


@compiled
def detection_probability(radar: RadarModel, snr: float) -> float:
    """Swerling 1: exp(-threshold / (1 + SNR))."""
    return gaussian_falloff(2 * radar.threshold / (1 + snr))


@compiled
def accuracies(radar: RadarModel, snr: float) -> Vector:
    """The deviations of range, of each angle, and of radial velocity."""
    share = 1 / math.sqrt(2 * min(snr, _BEST_SNR))
    angle_rad = radar.beam_rad / _MONOPULSE_SLOPE * share
    return radar.range_resolution_m * share, angle_rad, radar.velocity_resolution_m_s * share


@compiled
def intercept_probability(esm: EsmModel, signal: int, range_m2: float) -> float:
    """A little under the chance that a dipole, pointing anywhere, is strong enough towards us."""
    margin = 1 - range_m2 / (DIPOLE_PEAK_GAIN * esm.signal_range_m[signal] ** 2)
    return 0.85 * esm.intercept_probability * math.sqrt(max(margin, 0.0))


@compiled
def sector_of(east_m: float, north_m: float) -> int:
    west, south, is_flat = east_m < 0, north_m < 0, abs(east_m) > abs(north_m)
    quadrant = 2 * int(west) + int(west != south)
    return 2 * quadrant + int(is_flat != (west != south))
