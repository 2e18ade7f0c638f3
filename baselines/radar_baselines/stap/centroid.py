"""The strongest untrained estimator here: it undoes the NAMF's normalisation, and interpolates."""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from radar_baselines.stap.classical import Estimator
from radar_baselines.stap.median import Floats
from radar_envs.stap.array import PHASE_PER_SINE
from radar_envs.stap.config import ARRAY_ROWS, StapSettings
from radar_envs.stap.estimation import estimation_loss, no_target_mean
from radar_envs.stap.geometry import HALF_ELEVATION_RAD, cell_actions

_POINTS = 5  # whitening skews the peak, which biases a parabola through three by some metres
_LEAST_FALL = np.var(range(ARRAY_ROWS)) * (PHASE_PER_SINE * HALF_ELEVATION_RAD) ** 2  # in noise
_UNIFORM_VARIANCE = 1 / 3
_SURE_SIGMAS = 2.0  # how far over the no-target mean a neighbour must be to hold some of the echo


class Reading(NamedTuple):
    """What each tensor says of its target, before any prior. One row a tensor."""

    position: Floats  # as an action, but not held inside the area
    energies: Floats  # whitened, of one snapshot's echo, in the nearest bin and in the next
    elevation_variance: Floats


def read_tensors(tensors: NDArray[np.float32], config: StapSettings) -> Reading:
    """A target of whitened energy S lifts Eq 7's peak to √K·(S + 1/ρ) / (S + L).

    Solving that for S in two adjacent bins gives two amplitudes, and the echo's range is their
    centroid. Azimuth and elevation are the vertices of polynomials through the peak.
    """
    worlds = np.arange(len(tensors))[:, None]
    ranges, azimuths, elevations = cell_actions(config.tensor_shape)
    heat = tensors.mean(axis=3)
    pair, cell = _brightest_pair(heat, no_target_mean(config))
    shares = _energies(heat[worlds, pair, cell], config) + np.array([1e-9, 0])
    shares /= shares.sum(axis=1, keepdims=True)

    points = min(_POINTS, len(azimuths))
    first = (cell - points // 2).clip(0, len(azimuths) - points)
    around = tensors[worlds[..., None], pair[..., None], (first + np.arange(points))[:, None]]
    places, weights = _interpolation(points)
    vertex = (np.einsum("wb,wbc->wc", shares, around.mean(axis=3)) @ weights.T).argmax(axis=1)
    azimuth = azimuths[first[:, 0]] + places[vertex] * (azimuths[1] - azimuths[0])
    by_elevation = np.einsum("wc,wbce->wbe", weights[vertex], around)

    elevation: Floats = np.zeros(len(heat))
    fall = elevation
    if config.vertical_subarrays > 1 and len(elevations) > 2:
        elevation, fall = _elevation(np.einsum("wb,wbe->we", shares, by_elevation), elevations)
    peaks = by_elevation.mean(axis=2)
    energies = _energies(peaks, config)
    gathered = config.snapshots * estimation_loss(config) * energies.sum(axis=1)
    offset = _range_offset(pair, peaks, energies, config)
    range_ = ranges[pair[:, 0]] + offset * 2 / config.range_bins
    position = np.stack([range_, azimuth, elevation], axis=1)
    return Reading(position, energies, 1 / (2 * fall * gathered + 1e-9))


def _brightest_pair(heat: Floats, quiet: float) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The target's bin and its brighter neighbour, and its azimuth cell."""
    worlds, (_, bins, cells) = np.arange(len(heat))[:, None], heat.shape
    beside = np.pad(heat, ((0, 0), (1, 1), (0, 0)))
    neighbours = np.maximum(np.maximum(beside[:, :-2], beside[:, 2:]) - quiet, 0)
    strength = np.maximum(heat - quiet, 0) ** 2 + 0.5 * neighbours**2 + 1e-9 * heat
    own, cell = np.divmod(strength.reshape(len(heat), -1).argmax(axis=1)[:, None], cells)
    step = np.where(beside[worlds, own + 2, cell] > beside[worlds, own, cell], 1, -1)
    return np.hstack([own, (own + step).clip(0, bins - 1)]), cell


@functools.cache
def _interpolation(points: int) -> tuple[Floats, Floats]:
    """Fine places among some cells, and the cells' weights in the polynomial through them all."""
    places = np.linspace(0, points - 1, 200 * (points - 1) + 1)
    return places, np.vander(places, points) @ np.linalg.inv(np.vander(np.arange(points)))


def _range_offset(
    pair: NDArray[np.intp], peaks: Floats, energies: Floats, config: StapSettings
) -> Floats:
    """From the middle of the target's bin, in bins."""
    amplitudes, quiet = np.sqrt(energies), no_target_mean(config)
    noise = quiet * np.sqrt((1 + (config.covariance == "estimated")) / config.snapshots)
    # Beside an end bin, a silent neighbour means that the target lies in the bin's outer half.
    at_end = np.isin(pair[:, 0], (0, config.range_bins - 1))
    outward = at_end & (peaks[:, 1] < quiet + _SURE_SIGMAS * noise)
    inward = amplitudes[:, 1] / (amplitudes.sum(axis=1) + 1e-9)
    return (pair[:, 1] - pair[:, 0]) * np.where(outward, -0.2, inward)


def _elevation(heat: Floats, elevations: Floats) -> tuple[Floats, Floats]:
    """A parabola's vertex, and the share by which it falls one unit of action from there."""
    curve, slope, level = np.polyfit(elevations, heat.T, 2)
    fall = np.maximum(-curve / np.maximum(level, 1e-6), _LEAST_FALL)
    return slope / np.maximum(level, 1e-6) / (2 * fall), fall


def _energies(peaks: Floats, config: StapSettings) -> Floats:
    bound = np.sqrt(config.snapshots)
    above = np.maximum(peaks - no_target_mean(config), 0)
    return config.channels * above / np.maximum(bound - peaks, 1e-4 * bound)


def inside_area(position: Floats, elevation_variance: Floats) -> Floats:
    """The answer for a target that is uniform in the area. A vague elevation shrinks to 0."""
    trust = _UNIFORM_VARIANCE / (_UNIFORM_VARIANCE + elevation_variance)
    return np.column_stack([position[:, :2], trust * position[:, 2]]).clip(-1, 1)


class Centroid(Estimator):
    """Range from the amplitudes in adjacent bins, and the interpolated peak in azimuth."""

    def locate(self, tensors: NDArray[np.float32]) -> Floats:
        reading = read_tensors(tensors, self.config)
        return inside_area(reading.position, reading.elevation_variance)
