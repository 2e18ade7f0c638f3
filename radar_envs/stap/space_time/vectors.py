"""Space-time steering vectors, covariances, reduced dimension and SINR loss."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import linalg

Complex = NDArray[np.complex128]
Floats = NDArray[np.float64]

MAX_DIMENSIONS = 4096


def tones(frequencies: ArrayLike, length: int) -> Complex:
    """exp(2πi·frequency·index), along a new last axis."""
    steps = np.exp(2j * np.pi * np.asarray(frequencies, float))
    powers = np.ones((length, *steps.shape), complex)
    for index in range(1, length):
        powers[index] = powers[index - 1] * steps
    return np.moveaxis(powers, 0, -1)


def space_time_steering(
    spatial: ArrayLike, doppler: ArrayLike, pulses: int, channels: int
) -> Complex:
    """Of shape (..., pulses · channels), for frequencies that broadcast together."""
    both = tones(doppler, pulses)[..., None] * tones(spatial, channels)[..., None, :]
    return both.reshape(*both.shape[:-2], pulses * channels)


def spread_taper(doppler_spread: float, pulses_apart: NDArray[np.intp]) -> Floats:
    """The correlation between pulses of an echo whose spectrum is a Gaussian of this width."""
    return np.exp(-2 * (np.pi * doppler_spread * pulses_apart) ** 2)


def clutter_covariance(
    power: ArrayLike,
    spatial: ArrayLike,
    doppler: ArrayLike,
    pulses: int,
    channels: int,
    doppler_spread: float = 0.0,
) -> Complex:
    """Σ power·v·vᴴ over independent patches, without noise."""
    check_dimensions(pulses * channels)
    lags = clutter_lags(power, spatial, doppler, pulses, channels, doppler_spread)
    blocks = lags[lag_indices(pulses)[:, None, :, None], lag_indices(channels)[:, None]]
    return blocks.reshape(pulses * channels, -1)


def clutter_lags(
    power: ArrayLike,
    spatial: ArrayLike,
    doppler: ArrayLike,
    pulses: int,
    channels: int,
    doppler_spread: float,
) -> Complex:
    """The patches' correlation at each separation in pulses and channels, negative ones first."""
    power, spatial, doppler = map(np.ravel, np.broadcast_arrays(power, spatial, doppler))
    first = power * np.exp(-2j * np.pi * (doppler * (pulses - 1) + spatial * (channels - 1)))
    lags = (tones(doppler, 2 * pulses - 1).T * first) @ tones(spatial, 2 * channels - 1)
    return lags * spread_taper(doppler_spread, np.arange(1 - pulses, pulses))[:, None]


def lag_indices(size: int) -> NDArray[np.intp]:
    """For each pair of pulses or of channels, its place in `clutter_lags`."""
    return np.subtract.outer(np.arange(size), np.arange(size)) + size - 1


def doppler_filters(doppler: Floats, pulses: int, bins: int) -> Complex:
    """Orthonormal filters at each frequency and the bins beside it: (frequencies, bins, pulses)."""
    if not is_count(bins) or bins % 2 == 0 or not 1 <= bins <= pulses:
        raise ValueError(f"doppler_bins must be odd and at most the {pulses} pulses, not {bins!r}")
    offsets = (np.arange(bins) - bins // 2) / pulses
    return tones(-(doppler[:, None] + offsets), pulses) / np.sqrt(pulses)


def sinr_loss(
    covariance: ArrayLike,
    spatial_frequencies: ArrayLike,
    doppler_frequencies: ArrayLike,
    *,
    channels: int,
    estimate: ArrayLike | None = None,
    doppler_bins: int | None = None,
) -> Floats:
    """The SINR left by an adaptive filter, over the SNR in noise alone: (spatial, Doppler).

    `covariance` is the true one, in units of the noise power. The filter's weights come from
    `estimate`, by default the truth, in full or in `doppler_bins` adjacent bins.
    """
    true = _checked_covariance(covariance, "covariance", channels)
    assumed = true if estimate is None else _checked_covariance(estimate, "estimate", channels)
    if assumed.shape != true.shape:
        raise ValueError(f"estimate has shape {assumed.shape}, and covariance {true.shape}")
    spatial = checked_frequencies(spatial_frequencies, "spatial_frequencies")
    doppler = checked_frequencies(doppler_frequencies, "doppler_frequencies")
    pulses, loss = len(true) // channels, np.empty((len(spatial), len(doppler)))
    factor = _factor(assumed) if doppler_bins is None else None
    for index, frequency in enumerate(doppler):
        steering, seen = space_time_steering(spatial, frequency, pulses, channels).T, true
        if doppler_bins is not None:
            filters = doppler_filters(frequency[None], pulses, doppler_bins)[0]
            steering = (filters @ steering.reshape(pulses, -1)).reshape(-1, len(spatial))
            seen = _reduced(true, filters)
            factor = _factor(seen if estimate is None else _reduced(assumed, filters))
        weights = linalg.cho_solve(factor, steering, check_finite=False)
        signal = np.abs(np.vecdot(weights.T, steering.T)) ** 2
        loss[:, index] = signal / np.vecdot(weights.T, (seen @ weights).T).real / len(true)
    return loss


def _reduced(covariance: Complex, filters: Complex) -> Complex:
    bins, pulses = filters.shape
    for _ in range(2):
        rows = filters @ covariance.reshape(pulses, -1)
        covariance = rows.reshape(bins * len(covariance) // pulses, -1).conj().T
    return covariance


def _factor(covariance: Complex) -> Any:
    try:
        return linalg.cho_factor(covariance, check_finite=False)
    except linalg.LinAlgError:
        raise ValueError("the covariance is singular: add the noise, or diagonal loading") from None


def _checked_covariance(given: ArrayLike, name: str, channels: int) -> Complex:
    matrix = np.asarray(given)
    if matrix.ndim != 2 or len(matrix) != len(matrix.T) or channels < 1 or len(matrix) % channels:
        raise ValueError(
            f"{name} must be square, of pulses × {channels} channels a side, not {matrix.shape}"
        )
    check_dimensions(len(matrix))
    if not np.isfinite(matrix).all():
        raise ValueError(f"{name} holds NaN or infinity")
    if np.abs(matrix - matrix.conj().T).max() > 1e-5 * np.abs(matrix).max():
        raise ValueError(f"{name} is not Hermitian")
    return matrix.astype(complex, copy=False)


def checked_frequencies(given: ArrayLike, name: str) -> Floats:
    values = np.atleast_1d(given)
    if values.ndim != 1 or not values.size or values.dtype.kind not in "iuf":
        raise ValueError(f"{name} must be a number or a flat list of real numbers, in cycles")
    if not np.isfinite(values).all():
        raise ValueError(f"{name} holds NaN or infinity")
    return values.astype(float)


def check_dimensions(dimensions: int, advice: str = "") -> None:
    if dimensions > MAX_DIMENSIONS:
        raise ValueError(
            f"pulses × channels is {dimensions:,}, and the limit is {MAX_DIMENSIONS:,}{advice}"
        )


def is_count(value: Any) -> bool:
    return isinstance(value, int | np.integer) and not isinstance(value, bool) and bool(value >= 0)
