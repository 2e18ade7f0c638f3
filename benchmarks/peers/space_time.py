"""The adaptive detectors' equations, written directly in NumPy."""

import numpy as np


def direct_maps(
    samples: np.ndarray,
    spatial: np.ndarray,
    doppler: np.ndarray,
    method: str = "amf",
    training_cells: int | None = None,
    guard_cells: int = 4,
    loading_db: float | None = -30.0,
    doppler_bins: int | None = None,
    cells: range | None = None,
) -> np.ndarray:
    """`stap.angle_doppler_maps`, for the given range cells: a covariance and a solve for each."""
    ranges, pulses, channels = samples.shape
    load = 0 if loading_db is None else np.mean(np.abs(samples) ** 2) * 10 ** (loading_db / 10)
    in_space = np.exp(2j * np.pi * np.outer(np.arange(channels), spatial))
    in_time = np.exp(2j * np.pi * np.outer(np.arange(pulses), doppler))
    if doppler_bins is None:
        steering = np.einsum("md,ns->mnsd", in_time, in_space).reshape(pulses * channels, -1)
        problems = [(samples.reshape(ranges, -1), steering)]
    else:
        problems = []
        for frequency, tone in zip(doppler, in_time.T, strict=True):
            bins = frequency + (np.arange(doppler_bins) - doppler_bins // 2) / pulses
            bank = np.exp(-2j * np.pi * np.outer(bins, np.arange(pulses))) / np.sqrt(pulses)
            steering = np.kron((bank @ tone)[:, None], in_space)
            problems.append(((bank @ samples).reshape(ranges, -1), steering))

    maps = []
    for cell in cells or range(ranges):
        guarded = 2 * guard_cells + 1
        width = ranges if training_cells is None else training_cells + guarded
        training = np.setdiff1d(_window(cell, width, ranges), _window(cell, guarded, ranges))
        outputs = [
            _detect(vectors[cell], vectors[training], steering, load, method)
            for vectors, steering in problems
        ]
        maps.append(np.transpose(outputs).reshape(len(spatial), len(doppler)))
    return np.array(maps)


def _window(cell: int, width: int, ranges: int) -> np.ndarray:
    return min(max(cell - width // 2, 0), ranges - width) + np.arange(width)


def _detect(
    x: np.ndarray, training: np.ndarray, steering: np.ndarray, load: float, method: str
) -> np.ndarray:
    if method == "matched":
        return np.abs(x.conj() @ steering) ** 2 / np.vecdot(steering, steering, axis=0).real
    estimate = training.T @ training.conj() / len(training) + load * np.eye(len(x))
    inverse = np.linalg.inv(estimate)
    weights = inverse @ steering
    amf = np.abs(x.conj() @ weights) ** 2 / np.vecdot(steering, weights, axis=0).real
    if method == "amf":
        return amf
    return amf / ((x.conj() @ inverse @ x).real + len(training) * (method == "kelly"))
