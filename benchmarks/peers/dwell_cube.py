"""A StapTracking dwell done in full: its cube over the terrain, and the AMF on that cube."""

import math
from typing import Any

import numpy as np

from radar_envs.compiled.records import zeros
from radar_envs.stap import angle_doppler_maps
from radar_envs.stap.airborne import settings
from radar_envs.stap.array import PHASE_PER_SINE, beam_gain, line_gain
from radar_envs.stap.clutter import LAND_GAMMA, RAY_RAD
from radar_envs.stap.geometry import BIN_M, RANGE_AT_O_M
from radar_envs.stap.positions import Site
from radar_envs.stap.space_time.ground import (
    Ground,
    Platform,
    complex_normal,
    draw_echoes,
    survey_ground,
)

DETECTOR: dict[str, Any] = {
    "training_cells": settings.TRAINING_CELLS,
    "doppler_bins": settings.DOPPLER_BINS,
    "loading_db": None,
}


def platform_of(simulator: Any) -> Platform:
    height_m = simulator.config.platform_height_m
    return Platform(height_m, settings.CHANNELS, settings.SPEED_M_S, settings.PRF_HZ)


def dwell_ground(simulator: Any, world: int, ranges_m: np.ndarray) -> Ground:
    """Every patch under a world's last beam."""
    state, layout = simulator.batch.worlds[world], zeros(1, Site)
    site = layout[0]
    site.north_m, site.east_m, site.tilt_rad = (
        state.north_m,
        state.east_m,
        math.asin(state.tilt_sine),
    )
    site.boresight_rad = math.remainder(state.heading_rad + state.side * math.pi / 2, 2 * math.pi)
    # The radar constant that gives `cnr_db` for land at the reference range and grazing angle.
    across_rad = PHASE_PER_SINE * np.sin(RAY_RAD)
    lit = 48 * beam_gain(across_rad, 48) * line_gain(across_rad, 3) @ np.cos(RAY_RAD) ** 2
    land = (
        LAND_GAMMA * settings.REFERENCE_GRAZING * (RANGE_AT_O_M / settings.REFERENCE_RANGE_M) ** 3
    )
    constant = 10 ** (simulator.config.cnr_db / 10) / (land * lit)
    # To the right the picture is the mirror image, in which forwards is still positive.
    beam_rad = -state.side * state.beam_rad
    ground = survey_ground(
        platform_of(simulator), layout, simulator.terrain, ranges_m, beam_rad, constant
    )
    return Ground(ground.power, -state.side * ground.spatial, -state.side * ground.doppler)


def draw_cube(ground: Ground, pulses: int, rng: np.random.Generator) -> np.ndarray:
    spread = Platform(0, 1, 0, settings.PRF_HZ).doppler(settings.CLUTTER_SPREAD_M_S)
    echoes = draw_echoes(ground, pulses, settings.CHANNELS, spread, rng)
    return echoes + complex_normal(rng, *echoes.shape)


def filter_dwell(simulator: Any, world: int, rng: np.random.Generator) -> np.ndarray:
    """One beam's AMF output in each range and Doppler cell across the area."""
    state, radius_m = simulator.batch.worlds[world], simulator.config.area_radius_m
    ranges_m = simulator.config.start_distance_m + np.arange(-radius_m, radius_m, BIN_M)
    cube = draw_cube(dwell_ground(simulator, world, ranges_m), state.pulses, rng)
    beam = platform_of(simulator).spatial(state.beam_rad)
    return angle_doppler_maps(cube, beam, np.fft.fftfreq(state.pulses), **DETECTOR)
