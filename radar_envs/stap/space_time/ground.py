"""The ground's echo at a moving array: each patch's power, spatial frequency and Doppler."""

import math
from typing import NamedTuple

import numpy as np
from scipy import linalg

from radar_envs.compiled.algebra import Number
from radar_envs.compiled.records import Records
from radar_envs.stap import clutter
from radar_envs.stap.analysis import survey_stap_rings
from radar_envs.stap.array import WAVELENGTH_M, Radar, beam_gain, line_gain
from radar_envs.stap.config import ARRAY_COLUMNS
from radar_envs.stap.geometry import BIN_M
from radar_envs.stap.positions import Site
from radar_envs.stap.space_time.vectors import Complex, Floats, spread_taper, tones
from radar_envs.stap.terrain import Terrain

_RINGS_AT_ONCE = 8


class Platform(NamedTuple):
    """It flies along its array, towards rising bearings, swung towards boresight by its crab."""

    height_m: float
    channels: int
    speed_m_s: float
    prf_hz: float
    crab_rad: float = 0.0

    def spatial(self, across_rad: Number) -> Number:
        """A phase step between elements, in cycles a channel."""
        return across_rad * (ARRAY_COLUMNS // self.channels) / (2 * math.pi)

    def doppler(self, closing_m_s: Number) -> Number:
        """A closing speed, in cycles a pulse."""
        return 2 * closing_m_s / (WAVELENGTH_M * self.prf_hz)

    def closing_m_s(self, level: Number, off_boresight_rad: Number) -> Number:
        """How fast still ground nears. `level` is the cosine of its elevation."""
        return self.speed_m_s * level * np.sin(off_boresight_rad + self.crab_rad)


class Ground(NamedTuple):
    """Each of shape (rings, rays)."""

    power: Floats  # in one channel and pulse, over the noise
    spatial: Floats
    doppler: Floats


def survey_ground(
    platform: Platform,
    layout: Records[Site],
    terrain: Terrain,
    ranges_m: Floats,
    beam_rad: float,
    radar_constant: float,
) -> Ground:
    """Rings 30 m apart, with the transmit beam and each subarray steered by a phase step."""
    elements = Radar(ARRAY_COLUMNS, 1, 1, False, 1, 1, 1, float(platform.height_m))
    patches = clutter.Patches.empty(len(ranges_m))
    survey_stap_rings(patches, elements, layout, terrain, float(ranges_m[0]), BIN_M)
    off_beam_rad = patches.across_rad - beam_rad
    gain = ARRAY_COLUMNS * beam_gain(off_beam_rad, ARRAY_COLUMNS)
    gain *= line_gain(off_beam_rad, ARRAY_COLUMNS // platform.channels)
    closing_m_s = platform.closing_m_s(patches.distance_m / ranges_m[:, None], clutter.RAY_RAD)
    return Ground(
        radar_constant * patches.power * gain,
        platform.spatial(patches.across_rad),
        platform.doppler(closing_m_s),
    )


def draw_echoes(
    ground: Ground, pulses: int, channels: int, doppler_spread: float, rng: np.random.Generator
) -> Complex:
    """The sum of every patch's Gaussian echo, of shape (rings, pulses, channels)."""
    values, vectors = np.linalg.eigh(
        linalg.toeplitz(spread_taper(doppler_spread, np.arange(pulses)))
    )
    kept = values > 1e-10 * values[-1]
    sways = (vectors[:, kept] * np.sqrt(values[kept])).astype(complex)
    echoes = np.empty((len(ground.power), pulses, channels), complex)
    for first in range(0, len(echoes), _RINGS_AT_ONCE):
        power, spatial, doppler = (each[first : first + _RINGS_AT_ONCE] for each in ground)
        amplitudes = complex_normal(rng, kept.sum(), power.size) * np.sqrt(power.ravel())
        series = (sways @ amplitudes).reshape(pulses, *power.shape).transpose(1, 0, 2)
        echoes[first : first + _RINGS_AT_ONCE] = (
            series * tones(doppler, pulses).mT @ tones(spatial, channels)
        )
    return echoes


def complex_normal(rng: np.random.Generator, *shape: int) -> Complex:
    """Circular, of unit power."""
    return rng.standard_normal((*shape, 2)).view(complex)[..., 0] * math.sqrt(0.5)
