"""Clutter from geometry: ground patches along each range ring, summed into a covariance.

The patches of one ring are reduced to their spatial autocorrelation at every separation of two
elements. The covariance under any transmit beam is then a short sum over those separations.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from radar_envs.compiled.jit import compiled
from radar_envs.stap.array import Radar, direction_steps, line_gain, phasor
from radar_envs.stap.config import ARRAY_COLUMNS, ARRAY_ROWS
from radar_envs.stap.geometry import BIN_M, EARTH_RADIUS_M, RANGE_AT_O_M
from radar_envs.stap.matrices import aligned_zeros
from radar_envs.stap.positions import Site
from radar_envs.stap.terrain import BLOCK_CELLS, CELL_M, HALF_CELLS, Terrain

Floats = NDArray[np.float64]

RAYS = 720  # a quarter of a degree apart, over the half-plane in front of the array
RAY_RAD = (np.arange(RAYS) + 0.5) * np.pi / RAYS - np.pi / 2
SEPARATIONS = 2 * ARRAY_COLUMNS
LAND_GAMMA, SEA_GAMMA = 10 ** (-10 / 10), 10 ** (-35 / 10)  # σ⁰ = γ·sin(grazing angle)

_STRIDE_CELLS = 2 * (BLOCK_CELLS - 1)  # the longest stretch that one ceiling covers
_USUAL_SUBARRAY = 3
_RAY_SINE, _RAY_COSINE = np.sin(RAY_RAD), np.cos(RAY_RAD)
DROP_PER_M2 = 1 / (2 * EARTH_RADIUS_M * 4 / 3)  # curvature, with standard refraction


class Patches(NamedTuple):
    """The ground that each ray meets, of shape (rings, RAYS)."""

    power: Floats  # with every pattern but the transmit beam's horizontal one
    across_rad: Floats  # phase steps at the array
    up_rad: Floats
    distance_m: Floats  # along the ground
    slope: Floats  # of the line of sight

    @classmethod
    def empty(cls, rings: int) -> "Patches":
        return cls(*np.zeros((len(cls._fields), rings, RAYS)))


def empty_terms() -> Floats:
    """Scratch for `correlate`."""
    return aligned_zeros(4, 2 * RAYS).view(np.float64)


@compiled
def _cell(position_m: float) -> float:
    return min(max(position_m / CELL_M + HALF_CELLS, 0.0), 2 * HALF_CELLS - 1e-6)


@compiled
def ground(terrain: Terrain, north_m: float, east_m: float) -> tuple[float, float, float]:
    """The height, interpolated bilinearly, and its slopes to the north and east."""
    north, east = _cell(north_m), _cell(east_m)
    row, column, one = np.uint32(north), np.uint32(east), np.uint32(1)
    north, east = north - row, east - column
    heights = terrain.height_m
    south_rise = heights[row, column + one] - heights[row, column]
    north_rise = heights[row + one, column + one] - heights[row + one, column]
    south_m = heights[row, column] + east * south_rise
    rise = heights[row + one, column] + east * north_rise - south_m
    east_rise = south_rise + north * (north_rise - south_rise)
    return south_m + north * rise, rise / CELL_M, east_rise / CELL_M


@compiled
def survey(
    patches: Patches,
    radar: Radar,
    site: Site,
    terrain: Terrain,
    first_range_m: float,
    ring_step_m: float,
) -> None:
    """Find each patch's echo, which is zero where nearer ground hides it."""
    ahead, tilt = phasor(site.boresight_rad), math.sin(site.tilt_rad)
    # Each step is its own loop over the patches, so that the processor can overlap them.
    for ring in range(len(patches.power)):
        range_m = first_range_m + ring * ring_step_m
        for ray in range(RAYS):
            slope = _sight_slope(radar, site, terrain, _heading(ahead, ray), range_m)
            patches.distance_m[ring, ray] = range_m * math.sqrt(max(1 - slope**2, 1e-6))
        spreading = (RANGE_AT_O_M / range_m) ** 3  # R⁻⁴, and a patch that widens with R
        for ray in range(RAYS):
            distance_m = patches.distance_m[ring, ray]
            heading = _heading(ahead, ray)
            place = complex(site.north_m, site.east_m) + heading * distance_m
            slope, reflected = backscatter(terrain, radar.height_m, place, heading, distance_m)
            level = distance_m / range_m
            facing = level * _RAY_COSINE[ray]  # each element's power pattern, met twice
            patches.slope[ring, ray] = slope
            patches.power[ring, ray] = reflected * facing**2 * spreading
            steps = direction_steps(level, _RAY_SINE[ray], slope * level, tilt)
            patches.across_rad[ring, ray], patches.up_rad[ring, ray] = steps
        _apply_patterns(patches.power[ring], patches.across_rad[ring], patches.up_rad[ring], radar)
    for ray in range(RAYS):
        _cast_shadows(patches, radar, site, terrain, _heading(ahead, ray), ray)


@compiled
def _heading(ahead: complex, ray: int) -> complex:
    """A ray's direction, as north + j·east."""
    return ahead * complex(_RAY_COSINE[ray], _RAY_SINE[ray])


@compiled
def _apply_patterns(power: Floats, across_rad: Floats, up_rad: Floats, radar: Radar) -> None:
    """The whole height of the array on transmit, and one subarray on receive."""
    for ray in range(RAYS):
        upward = line_gain(up_rad[ray], ARRAY_ROWS)
        power[ray] *= upward * (upward if radar.rows == 1 else 1.0)
    elements = ARRAY_COLUMNS // radar.columns
    if elements == _USUAL_SUBARRAY:  # a constant lets the loop vectorise
        for ray in range(RAYS):
            power[ray] *= line_gain(across_rad[ray], _USUAL_SUBARRAY)
    else:
        for ray in range(RAYS):
            power[ray] *= line_gain(across_rad[ray], elements)


@compiled
def _cast_shadows(
    patches: Patches, radar: Radar, site: Site, terrain: Terrain, heading: complex, ray: int
) -> None:
    """Walk out along a ray, keeping the steepest sight of the ground so far."""
    horizon, searched_m = -np.inf, 0.0
    for ring in range(len(patches.power)):
        distance_m, slope = patches.distance_m[ring, ray], patches.slope[ring, ray]
        while searched_m + 2 * CELL_M < distance_m:
            steps = min(_STRIDE_CELLS, max(math.ceil((distance_m - searched_m) / CELL_M) - 2, 1))
            if _may_hide(radar, site, terrain, heading, slope, searched_m, steps * CELL_M):
                for step in range(1, steps + 1):
                    at_m = searched_m + step * CELL_M
                    horizon = max(horizon, _sight_slope(radar, site, terrain, heading, at_m))
            searched_m += steps * CELL_M
        patches.power[ring, ray] *= slope >= horizon


@compiled
def _may_hide(
    radar: Radar,
    site: Site,
    terrain: Terrain,
    heading: complex,
    slope: float,
    from_m: float,
    length_m: float,
) -> bool:
    """Whether a stretch of the line of sight dips below the highest ground around it."""
    middle_m = from_m + length_m / 2
    row = np.uint32(_cell(site.north_m + middle_m * heading.real) / BLOCK_CELLS)
    column = np.uint32(_cell(site.east_m + middle_m * heading.imag) / BLOCK_CELLS)
    return terrain.ceiling_m[row, column] > radar.height_m + slope * (
        from_m + length_m * (slope < 0)
    )


@compiled
def _sight_slope(
    radar: Radar, site: Site, terrain: Terrain, heading: complex, distance_m: float
) -> float:
    """The tangent of the elevation at which the platform sees the ground at this distance."""
    north_m = site.north_m + distance_m * heading.real
    height_m = ground(terrain, north_m, site.east_m + distance_m * heading.imag)[0]
    return (height_m - radar.height_m) / distance_m - distance_m * DROP_PER_M2


@compiled
def backscatter(
    terrain: Terrain, platform_height_m: float, place: complex, heading: complex, distance_m: float
) -> tuple[float, float]:
    """The sight slope of the patch at north + j·east, and its σ⁰ times its relative area."""
    height_m, north_slope, east_slope = ground(terrain, place.real, place.imag)
    slope = (height_m - platform_height_m) / distance_m - distance_m * DROP_PER_M2
    rise = north_slope * heading.real + east_slope * heading.imag - 2 * distance_m * DROP_PER_M2
    # sin(grazing) times area is the patch's size across the line of sight: tan(grazing) per bin.
    tangent = max(rise - slope, 0.0) / max(1 + rise * slope, 0.1)
    return slope, (SEA_GAMMA if is_sea(terrain, place) else LAND_GAMMA) * tangent


@compiled
def is_sea(terrain: Terrain, place: complex) -> bool:
    return terrain.is_sea[int(_cell(place.real) + 0.5), int(_cell(place.imag) + 0.5)]


@compiled
def correlate(out: NDArray[np.complex128], patches: Patches, terms: Floats) -> None:
    """out[ring, rows - 1 + m, n] = Σ power · exp(j(m·up + n·across))."""
    real, imag, step_real, step_imag = terms[0], terms[1], terms[2], terms[3]
    for ring in range(out.shape[0]):
        power, across_rad, up_rad = (
            patches.power[ring],
            patches.across_rad[ring],
            patches.up_rad[ring],
        )
        for ray in range(RAYS):
            step = phasor(across_rad[ray])
            step_real[ray], step_imag[ray] = step.real, step.imag
        for level in range(out.shape[1]):
            rows_apart = level - out.shape[1] // 2
            for ray in range(RAYS):
                term = phasor(rows_apart * up_rad[ray] / 4)
                term *= term
                term *= term
                real[ray], imag[ray] = power[ray] * term.real, power[ray] * term.imag
            for separation in range(SEPARATIONS):
                real_sum = imag_sum = 0.0
                for ray in range(RAYS):
                    x, y = real[ray], imag[ray]
                    real_sum += x
                    imag_sum += y
                    real[ray] = x * step_real[ray] - y * step_imag[ray]
                    imag[ray] = x * step_imag[ray] + y * step_real[ray]
                out[ring, level, separation] = complex(real_sum, imag_sum)


@compiled
def fill_covariance(
    out: NDArray[np.complex128],
    radar: Radar,
    correlation: NDArray[np.complex128],
    beam_rad: float,
    beam_columns: float,
) -> None:
    """The lower triangle of Σ (Eq 6) for one ring, under a beam steered by a phase step."""
    stride, middle = ARRAY_COLUMNS // radar.columns, radar.rows - 1
    turn = phasor(-beam_rad)
    for rows_apart in range(radar.rows):
        for columns_apart in range(1 - radar.columns if rows_apart else 0, radar.columns):
            apart = columns_apart * stride
            value, steer = _at(correlation, middle, rows_apart, apart), 1 + 0j
            for lag in range(1, math.ceil(beam_columns)):
                steer *= turn
                both = steer * _at(correlation, middle, rows_apart, apart + lag)
                both += steer.conjugate() * _at(correlation, middle, rows_apart, apart - lag)
                value += (1 - lag / beam_columns) * both
            for row in range(radar.rows - rows_apart):
                for column in range(max(-columns_apart, 0), radar.columns - max(columns_apart, 0)):
                    channel = row * radar.columns + column
                    other = channel + rows_apart * radar.columns + columns_apart
                    out[other, channel] = radar.clutter_scale * value + (other == channel)


@compiled
def _at(correlation: NDArray[np.complex128], middle: int, rows: int, columns: int) -> complex:
    if columns < 0:
        return correlation[middle - rows, -columns].conjugate()
    return correlation[middle + rows, columns]


@compiled
def first_range_m(radar: Radar, site: Site) -> float:
    """r_min, the middle of the nearest bin."""
    return site.range_m - (radar.range_bins - 1) / 2 * BIN_M
