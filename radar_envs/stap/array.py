"""The 48×5 array of Table I: its subarrays, steering vectors and transmit beam.

A direction reaches the array as two phase steps, between neighbouring columns and between
neighbouring rows of elements. Channel `row * columns + column` sums one subarray.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from radar_envs.compiled.algebra import Number
from radar_envs.compiled.jit import compiled
from radar_envs.compiled.series import sine_and_cosine, sine_series
from radar_envs.stap.config import ARRAY_COLUMNS, ARRAY_ROWS, StapSettings
from radar_envs.stap.estimation import inverse_bias
from radar_envs.stap.positions import Site

WAVELENGTH_M = 299_792_458 / 10e9
ELEMENT_SPACING_M = 0.015
PHASE_PER_SINE = 2 * math.pi * ELEMENT_SPACING_M / WAVELENGTH_M

_quarter_series = sine_series(np.float64, 14)  # exact in double precision within ±π/4


class Radar(NamedTuple):
    """The settings as the kernels take them."""

    columns: int
    rows: int
    snapshots: int
    estimates_covariance: bool
    range_bins: int
    azimuth_cells: int
    elevation_cells: int
    height_m: float = 0.0
    steered: bool = False  # whether the agent points the transmit beam
    loading: float = 0.0
    inverse_bias: float = 1.0  # see `estimation.inverse_bias`
    has_channel_errors: bool = False
    clutter_scale: float = 1.0  # the radar constant

    @classmethod
    def of(cls, config: StapSettings, steered: bool = False) -> "Radar":
        return cls(
            config.subarrays,
            config.vertical_subarrays,
            config.snapshots,
            config.covariance == "estimated",
            *config.tensor_shape,
            config.platform_height_m,
            steered,
            config.loading,
            inverse_bias(config),
        )


@compiled
def line_gain(phase_rad: Number, elements: float) -> Number:
    """The power pattern of a line of equal elements, 1 at its peak, for phase steps within ±2π.

    The field sin(nx) / sin(x) comes from Chebyshev's recurrence. A fractional line mixes the two
    nearest whole ones, which makes its autocorrelation the triangle of `clutter.fill_covariance`.
    """
    twice_cosine = 2 * sine_and_cosine(phase_rad / 2)[1]
    whole = int(elements)
    field, longer = twice_cosine * 0 + 1, twice_cosine
    for _ in range(whole - 1):
        field, longer = longer, twice_cosine * longer - field
    fraction = elements - whole
    return ((1 - fraction) * field * field + fraction * longer * longer) / (elements * elements)


@compiled
def beam_gain(phase_off_beam_rad: Number, columns: float) -> Number:
    """The transmit gain of `columns` columns at constant power, over the whole array's peak."""
    return line_gain(phase_off_beam_rad, columns) * (columns / ARRAY_COLUMNS)


@compiled
def direction_steps(
    level: Number, side_sine: Number, rise: Number, tilt_sine: Number
) -> tuple[Number, Number]:
    """The phase from one element to the next, across the array and up it.

    `level` and `rise` are the cosine and sine of a direction's elevation, and `side_sine` is the
    sine of its bearing from boresight.
    """
    return PHASE_PER_SINE * level * side_sine, PHASE_PER_SINE * (rise - tilt_sine)


@compiled
def phase_steps(site: Site, azimuth_rad: float, elevation_rad: float) -> tuple[float, float]:
    """`direction_steps` from a site."""
    side_sine, tilt_sine = math.sin(azimuth_rad - site.boresight_rad), math.sin(site.tilt_rad)
    return direction_steps(math.cos(elevation_rad), side_sine, math.sin(elevation_rad), tilt_sine)


@compiled
def phasor(phase: float) -> complex:
    """exp(j·phase) for |phase| up to a little over π, by a series, which vectorises."""
    angle = phase / 4
    sinc, versine = _quarter_series(angle)
    quarter = complex(1 - versine * angle * angle, sinc * angle)
    half = quarter * quarter
    return half * half


@compiled
def raised(base: complex, exponent: int) -> complex:
    result = 1 + 0j
    for _ in range(exponent):
        result *= base
    return result


@compiled
def fill_steering(
    out: NDArray[np.complex128],
    radar: Radar,
    site: Site,
    azimuth_rad: float,
    elevation_rad: float,
) -> None:
    """The channels' response a(θ, φ) to a plane wave."""
    across_rad, up_rad = phase_steps(site, azimuth_rad, elevation_rad)
    across, up = phasor(across_rad), phasor(up_rad)
    columns, rows = ARRAY_COLUMNS // radar.columns, ARRAY_ROWS // radar.rows  # of one subarray
    next_column = raised(across, columns)
    row_start = complex(math.sqrt(line_gain(across_rad, columns) * line_gain(up_rad, rows)))
    for row in range(radar.rows):
        response = row_start
        for column in range(radar.columns):
            out[row * radar.columns + column] = response
            response *= next_column
        row_start *= up
