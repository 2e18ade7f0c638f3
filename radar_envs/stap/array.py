"""The 48×5 array of Table I: its subarrays, steering vectors and transmit beam.

A direction reaches the array as two phase steps, between neighbouring columns and between
neighbouring rows of elements. Channel `row * columns + column` sums one subarray.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from radar_envs.compiled.jit import compiled
from radar_envs.stap.config import ARRAY_COLUMNS, ARRAY_ROWS, StapSettings

WAVELENGTH_M = 299_792_458 / 10e9
PHASE_PER_SINE = 2 * math.pi * 0.015 / WAVELENGTH_M

Record = Any


class Radar(NamedTuple):
    """The settings as the kernels take them."""

    columns: int
    rows: int
    snapshots: int
    estimates_covariance: bool
    range_bins: int
    azimuth_cells: int
    elevation_cells: int
    height_m: float
    steered: bool  # whether the agent points the transmit beam
    clutter_scale: float  # the radar constant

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
            1.0,
        )


def beam_gain(phase_off_beam: ArrayLike, columns: ArrayLike) -> NDArray[np.float64]:
    """The transmit power gain of `columns` columns, relative to the peak of the whole array.

    The radiated power is constant. A fractional aperture mixes the two nearest whole ones, which
    makes its autocorrelation the triangle that `clutter.fill_covariance` uses.
    """
    half = np.asarray(phase_off_beam, float) / 2
    half = np.where(np.abs(half) < 1e-9, 1e-9, half)
    fraction, whole = np.modf(columns)
    lobes = (1 - fraction) * np.sin(whole * half) ** 2 + fraction * np.sin((whole + 1) * half) ** 2
    return lobes / (np.sin(half) ** 2 * (whole + fraction) * ARRAY_COLUMNS)


@compiled
def phase_steps(site: Record, azimuth_rad: float, elevation_rad: float) -> tuple[float, float]:
    """The phase from one element to the next, across the array and up it."""
    across = math.cos(elevation_rad) * math.sin(azimuth_rad - site.boresight_rad)
    up = math.sin(elevation_rad) - math.sin(site.tilt_rad)
    return PHASE_PER_SINE * across, PHASE_PER_SINE * up


@compiled
def phasor(phase: float) -> complex:
    """exp(j·phase) for |phase| up to a little over π, by a series, which vectorises."""
    square = phase * phase / 16
    sine = cosine = 1.0
    for order in range(14, 0, -2):
        sine = 1 - sine * square * (1 / (order * (order + 1)))
        cosine = 1 - cosine * square * (1 / (order * (order - 1)))
    quarter = complex(cosine, sine * phase / 4)
    half = quarter * quarter
    return half * half


@compiled
def raised(base: complex, exponent: int) -> complex:
    result = 1 + 0j
    for _ in range(exponent):
        result *= base
    return result


@compiled
def line_gain(step: complex, elements: int) -> float:
    """The power pattern of a line of equally weighted elements, 1 at its peak."""
    field = 0j
    for _ in range(elements):
        field = field * step + 1
    return (field.real**2 + field.imag**2) / elements**2


@compiled
def fill_steering(
    out: NDArray[np.complex128],
    radar: Radar,
    site: Record,
    azimuth_rad: float,
    elevation_rad: float,
) -> None:
    """The channels' response a(θ, φ) to a plane wave."""
    across_rad, up_rad = phase_steps(site, azimuth_rad, elevation_rad)
    across, up = phasor(across_rad), phasor(up_rad)
    columns, rows = ARRAY_COLUMNS // radar.columns, ARRAY_ROWS // radar.rows  # of one subarray
    next_column = raised(across, columns)
    row_start = complex(math.sqrt(line_gain(across, columns) * line_gain(up, rows)))
    for row in range(radar.rows):
        response = row_start
        for column in range(radar.columns):
            out[row * radar.columns + column] = response
            response *= next_column
        row_start *= up
