"""The arrays that the kernels of the localization tasks work on."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from radar_envs.compiled.random import Stream
from radar_envs.compiled.records import Double3, Record, Records, f8, i8, u8, zeros
from radar_envs.stap import clutter, namf
from radar_envs.stap.array import Radar
from radar_envs.stap.matrices import Matrix, aligned_zeros, padded
from radar_envs.stap.positions import Site

Indices = NDArray[np.intp]


class World(Record):
    """One world's truth."""

    key: u8
    draws: i8  # streams opened so far in this episode
    site: i8
    mean_scnr_db: f8
    target: Double3  # as an action
    apparent: Double3  # where a radar with this world's biases sees it
    range_bias: f8  # as actions
    azimuth_bias: f8
    rcs: f8  # relative to the mean
    beam_rad: f8  # the transmit beam's phase step
    beam_columns: f8
    beam_gain: f8  # towards the target
    scnr_db: f8  # Eq 8 in the last look


class Episodes(NamedTuple):
    """What each episode draws from."""

    low_scnr_db: float
    high_scnr_db: float
    max_offset_m: float  # 0 where the site is fixed
    reach: float = 1.0  # how far out targets appear in range and azimuth, as an action
    max_range_bias: float = 0.0  # as actions
    max_azimuth_bias: float = 0.0
    gain_error_np: float = 0.0  # standard deviations, in nepers and radians
    phase_error_rad: float = 0.0


class Sites(NamedTuple):
    """What is known of each platform position before any target is drawn."""

    layout: Records[Site]
    correlations: NDArray[np.complex128]  # see `clutter.correlate`
    whiteners: NDArray[np.float32]  # a `Matrix` C⁻¹ for each bin, under the resting beam
    grids: NDArray[np.float32]  # see `namf.fill_grid`

    @staticmethod
    def shapes(radar: Radar) -> tuple[tuple[int, ...], ...]:
        channels = radar.columns * radar.rows
        return (
            (radar.range_bins, 2 * radar.rows - 1, clutter.SEPARATIONS),
            (radar.range_bins, 2, padded(channels, 4), padded(channels)),
            (2, 2, padded(radar.azimuth_cells * radar.elevation_cells)),
        )

    @classmethod
    def empty(cls, radar: Radar, count: int) -> "Sites":
        correlations, whiteners, grids = cls.shapes(radar)
        return cls(
            zeros(count, Site),
            np.zeros((count, *correlations), complex),
            aligned_zeros(count, *whiteners),
            aligned_zeros(count, *grids),
        )


class Scratch(NamedTuple):
    """One thread's working memory."""

    stream: Stream
    work: namf.Workspace
    steering: NDArray[np.complex128]
    covariance: NDArray[np.complex128]
    whitener: Matrix
    patches: clutter.Patches
    terms: NDArray[np.float64]

    @classmethod
    def empty(cls, radar: Radar) -> "Scratch":
        channels = radar.columns * radar.rows
        return cls(
            np.zeros(1, np.uint64),
            namf.Workspace.empty(radar),
            np.zeros(channels, complex),
            np.zeros((channels, channels), complex),
            aligned_zeros(2, padded(channels, 4), padded(channels)),
            clutter.Patches.empty(radar.range_bins),
            clutter.empty_terms(),
        )
