"""Angle-Doppler maps of any cube.

Neighbouring range cells share nearly all their training cells. So one covariance is factored for
a whole block of them, and each cell takes out the few that it may not use, by Woodbury's identity.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.linalg import lapack

from radar_envs.compiled.jit import compiled, kernel
from radar_envs.stap.space_time.vectors import (
    Complex,
    Floats,
    check_dimensions,
    checked_frequencies,
    doppler_filters,
    is_count,
    tones,
)

METHODS = ("matched", "amf", "namf", "kelly")
MAX_SAMPLES = 2**25
MAX_MAP_ENTRIES = 2**27
MAX_GUARD_CELLS = 64

Cells = NDArray[np.intp]

_AMF, _NAMF = METHODS.index("amf"), METHODS.index("namf")
_SLIDING_BLOCK = 16  # cells that share a factor when the training window slides
_CHUNK_CELLS = 64
_CHUNK_ENTRIES = 2**18
_LANE_COUNT = 128  # steering vectors that are worked on together, to stay in the cache
_SMALLEST_PIVOT = 1e-13  # of a covariance, over its largest: beyond this, rounding decides


def angle_doppler_maps(
    samples: ArrayLike,
    spatial_frequencies: ArrayLike,
    doppler_frequencies: ArrayLike,
    method: str = "amf",
    *,
    training_cells: int | None = None,
    guard_cells: int = 4,
    loading_db: float | None = -30.0,
    doppler_bins: int | None = None,
) -> Floats:
    """A detector's output as power, of shape (ranges, spatial, Doppler).

    Args:
        samples: Complex returns after pulse compression, of shape (ranges, pulses, channels).
        method: "matched", which does not adapt, "amf", "namf" or "kelly".
        training_cells: The nearest this many cells beyond the guards. By default, all.
        guard_cells: Cells left out on each side. At the cube's ends both windows shift inwards,
            so that every cell trains on the same number.
        loading_db: Diagonal loading, relative to the cube's mean power. `None` for none.
        doppler_bins: Adapt in this many adjacent Doppler bins by all channels, not in full.
    """
    if method not in METHODS:
        raise ValueError(f"unknown method {method!r}; the methods are {', '.join(METHODS)}")
    spatial = checked_frequencies(spatial_frequencies, "spatial_frequencies")
    doppler = checked_frequencies(doppler_frequencies, "doppler_frequencies")
    cube = _checked_cube(samples, len(spatial) * len(doppler))
    ranges, pulses, channels = cube.shape
    in_space, in_time = tones(spatial, channels), tones(doppler, pulses)
    if method == "matched":
        outputs = _correlate(cube, in_space.conj(), in_time.conj())
        return (outputs.real**2 + outputs.imag**2) / (pulses * channels)

    filters = None if doppler_bins is None else doppler_filters(doppler, pulses, doppler_bins)
    dimensions = (doppler_bins or pulses) * channels
    advice = f": check that {cube.shape} is (ranges, pulses, channels), or set doppler_bins=3"
    check_dimensions(dimensions, advice)
    count = _training_count(ranges, training_cells, guard_cells)
    load = count * _loading(cube, loading_db, count, dimensions)
    blocks = list(_blocks(ranges, count, guard_cells))
    maps = np.empty((ranges, len(spatial), len(doppler)))
    detector = METHODS.index(method), count, load
    if filters is None:
        _adapt(maps, cube, in_space, in_time, blocks, *detector)
    else:
        own_bin = np.eye(filters.shape[1], dtype=complex)[None, filters.shape[1] // 2]
        by_pulse = cube.transpose(1, 0, 2).reshape(pulses, -1)
        for index, bank in enumerate(filters):
            reduced = (bank @ by_pulse).reshape(-1, ranges, channels).transpose(1, 0, 2)
            _adapt(maps[:, :, index : index + 1], reduced, in_space, own_bin, blocks, *detector)
    return maps


def _checked_cube(samples: ArrayLike, steering_count: int) -> Complex:
    cube = np.asarray(samples)
    if cube.ndim != 3 or not cube.size:
        raise ValueError(f"samples must have shape (ranges, pulses, channels), not {cube.shape}")
    if cube.dtype.kind != "c":
        raise ValueError(f"samples must be complex (I + jQ), not {cube.dtype}")
    if cube.size > MAX_SAMPLES:
        raise ValueError(f"the cube has {cube.size:,} samples, and the limit is {MAX_SAMPLES:,}")
    if (entries := len(cube) * steering_count) > MAX_MAP_ENTRIES:
        raise ValueError(
            f"the maps would have {entries:,} entries, and the limit is {MAX_MAP_ENTRIES:,}:"
            " ask for fewer frequencies at a time"
        )
    if not np.isfinite(cube).all():
        where = np.argwhere(~np.isfinite(cube))[0].tolist()
        raise ValueError(f"samples holds NaN or infinity, first at (range, pulse, channel) {where}")
    return np.ascontiguousarray(cube, complex)


def _training_count(ranges: int, training_cells: int | None, guard_cells: int) -> int:
    if not is_count(guard_cells) or guard_cells > MAX_GUARD_CELLS:
        raise ValueError(f"guard_cells must be from 0 to {MAX_GUARD_CELLS}, not {guard_cells!r}")
    spare = ranges - 2 * guard_cells - 1
    count = spare if training_cells is None else training_cells
    if not is_count(count) or not 1 <= count <= spare:
        raise ValueError(
            f"{ranges} range cells, with {guard_cells} guard cells a side, leave {max(spare, 0)} to"
            f" train on, and training_cells is {training_cells!r}"
        )
    return count


def _loading(cube: Complex, loading_db: float | None, count: int, dimensions: int) -> float:
    power = np.vdot(cube, cube).real / cube.size
    if not power > 0:
        raise ValueError("samples is all zero, so there is no covariance to estimate")
    if loading_db is None:
        if count < dimensions:
            raise ValueError(
                f"{count} training cells are too few for {dimensions} dimensions without loading:"
                " set loading_db, or reduce the dimension with doppler_bins"
            )
        return 0.0
    if not abs(loading_db) <= 200:
        raise ValueError(f"loading_db must lie within ±200 dB, or be None, not {loading_db!r}")
    return float(power * 10 ** (loading_db / 10))


def _blocks(ranges: int, count: int, guard: int) -> Iterator[tuple[slice, list[tuple[Any, ...]]]]:
    """Each span of cells that is factored as one, and the chunks of cells that it serves.

    A chunk is its cells, the rows of the span that they involve, and for each cell those of the
    rows that it leaves out, with its own last.
    """
    width, guarded = count + 2 * guard + 1, 2 * guard + 1
    size = ranges if width == ranges else _SLIDING_BLOCK
    for first in range(0, ranges, size):
        block = np.arange(first, min(first + size, ranges))[:, None]
        windows = (block - width // 2).clip(0, ranges - width)
        start, stop = int(windows[0, 0]), int(windows[-1, 0]) + width
        outside = start + np.arange(stop - start - width)
        guards = (block - guard).clip(0, ranges - guarded)
        guards = guards + (block - guards + 1 + np.arange(guarded)) % guarded
        left_out = np.hstack([outside + width * (outside >= windows), guards]) - start
        chunks = []
        for at in range(0, len(block), _CHUNK_CELLS):
            rows, places = np.unique(left_out[at : at + _CHUNK_CELLS], return_inverse=True)
            chunks.append((slice(first + at, first + at + len(places)), rows, places))
        yield slice(start, stop), chunks


def _correlate(rows: Complex, in_space: Complex, in_time: Complex) -> Complex:
    """Each (pulses, channels) row times every steering vector: (rows, spatial, Doppler)."""
    count, pulses, channels = rows.shape
    by_beam = (rows.reshape(-1, channels) @ in_space.T).reshape(count, pulses, -1)
    return (by_beam.mT.reshape(-1, pulses) @ in_time.T).reshape(count, len(in_space), -1)


def _adapt(
    maps: Floats,
    cube: Complex,
    in_space: Complex,
    in_time: Complex,
    blocks: list[tuple[slice, list[tuple[Any, ...]]]],
    method: int,
    count: int,
    load: float,
) -> None:
    shape, vectors = cube.shape[1:], cube.reshape(len(cube), -1)
    beams = max(1, _CHUNK_ENTRIES // (max(vectors.shape[1], _CHUNK_CELLS) * len(in_time)))
    for span, chunks in blocks:
        whitener = _whitener(vectors[span], load)
        whitened = [vectors[span][rows] @ whitener.T for _, rows, _ in chunks]
        grams = [each.conj() @ each.T for each in whitened]
        weights = [(each.conj() @ whitener).reshape(-1, *shape) for each in whitened]
        for first in range(0, len(in_space), beams):
            steering = in_space[first : first + beams], in_time
            steered = _correlate(whitener.reshape(-1, *shape), *steering).reshape(len(whitener), -1)
            energies = np.einsum("ij,ij->j", steered.view(float), steered.view(float))
            energies = energies[::2] + energies[1::2]
            for (cells, _, left_out), gram, rows in zip(chunks, grams, weights, strict=True):
                cross = _correlate(rows, *steering).reshape(len(rows), -1)
                out = np.empty((len(left_out), len(energies)))
                size = left_out.shape[1]
                scratch = np.empty((size, size), complex), np.empty((size + 1, 2, _LANE_COUNT))
                planes = np.stack([cross.real, cross.imag], axis=1)
                if not _filter_range_cells(
                    out, gram, planes, energies, left_out, method, count, *scratch
                ):
                    raise _singular()
                maps[cells, first : first + beams] = out.reshape(len(out), -1, len(in_time))


def _whitener(vectors: Complex, load: float) -> Complex:
    """L⁻¹, where L·Lᴴ is the loaded sum of x·xᴴ."""
    total = vectors.T @ vectors.conj()
    total.flat[:: len(total) + 1] += load
    factor, failed = lapack.zpotrf(total, lower=True)
    pivots = factor.diagonal().real ** 2
    if failed or pivots.min() < _SMALLEST_PIVOT * pivots.max():
        raise _singular()
    return np.ascontiguousarray(lapack.ztrtri(factor, lower=True)[0])


def _singular() -> ValueError:
    return ValueError(
        "the training cells' covariance is singular, as with a dead or repeated channel or with"
        " no noise: set loading_db, or raise it"
    )


@kernel
def _filter_range_cells(
    out: Floats,
    gram: Complex,
    cross: Floats,
    energies: Floats,
    left_out: Cells,
    method: int,
    count: int,
    factor: Complex,
    solved: Floats,
) -> bool:
    """With S the span's sum: `gram` is xᴴS⁻¹x′, `cross` is xᴴS⁻¹v, and `energies` is vᴴS⁻¹v."""
    for cell in range(len(out)):
        rows = left_out[cell]
        if not _factor_downdate(factor, gram, rows):
            return False
        last = len(rows) - 1
        boost = factor[last, last].real ** 2  # 1 + xᴴS⁻¹x, with the left-out cells gone from S
        scale = float(count) if method == _AMF else 1 / boost
        if method == _NAMF:
            scale = 1 / (boost - 1) if boost > 1 else 0.0
        for first in range(0, len(energies), _LANE_COUNT):
            size = min(_LANE_COUNT, len(energies) - first)
            _substitute(solved, factor, cross, rows, first, size)
            real, imag, added = solved[last, 0], solved[last, 1], solved[last + 1, 0]
            results, before = out[cell, first:], energies[first:]
            for lane in range(size):
                power = (real[lane] ** 2 + imag[lane] ** 2) * (boost * scale)
                results[lane] = power / (before[lane] + added[lane])
    return True


@compiled
def _factor_downdate(factor: Complex, gram: Complex, rows: Cells) -> bool:
    """The Cholesky factor of I - gram[rows, rows], with its diagonal inverted."""
    for row in range(len(rows)):
        for column in range(row + 1):
            rest = (row == column) - gram[rows[row], rows[column]]
            for inner in range(column):
                rest -= factor[row, inner] * factor[column, inner].conjugate()
            if column < row:
                factor[row, column] = rest * factor[column, column].real
            elif rest.real > 100 * _SMALLEST_PIVOT:
                factor[row, row] = 1 / math.sqrt(rest.real)
            else:
                return False
    return True


@compiled
def _substitute(
    solved: Floats, factor: Complex, cross: Floats, rows: Cells, first: int, size: int
) -> None:
    """Solve factor·z = cross[rows], and put Σ|z|² in the row after it."""
    added = solved[len(rows), 0]
    for lane in range(size):
        added[lane] = 0.0
    for row in range(len(rows)):
        real, imag = solved[row, 0], solved[row, 1]
        given_real, given_imag = cross[rows[row], 0, first:], cross[rows[row], 1, first:]
        for lane in range(size):
            real[lane], imag[lane] = given_real[lane], given_imag[lane]
        for inner in range(row):
            by, other_real, other_imag = factor[row, inner], solved[inner, 0], solved[inner, 1]
            for lane in range(size):
                real[lane] -= by.real * other_real[lane] - by.imag * other_imag[lane]
                imag[lane] -= by.real * other_imag[lane] + by.imag * other_real[lane]
        scale = factor[row, row].real
        for lane in range(size):
            real[lane] *= scale
            imag[lane] *= scale
            added[lane] += real[lane] ** 2 + imag[lane] ** 2
