"""NAMF heatmaps (Eq 5-7), drawn exactly but without the work of the equations as written.

- Snapshots are drawn already whitened by the true Σ = C·Cᴴ, where clutter and noise are white.
- There the estimate of Σ is Wishart, so its Cholesky factor R is drawn directly (Bartlett).
- Eq 7 ignores each snapshot's phase and the noise is circular, so the target's phase is left out.
- Both sides of Eq 7 are quadratic forms in a(θ, φ). On a uniform array such a form is a short
  trigonometric polynomial, whose coefficients are the sums of its matrix along each lag.

Row k of a snapshot matrix is yₖᴴ. Normals have variance 2, which Eq 7 cancels.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from radar_envs.compiled.jit import compiled
from radar_envs.compiled.lanes import WIDTH, repeat, store, total
from radar_envs.compiled.random import Stream, fill_normal, normal_pair, skip_normals, uniform
from radar_envs.stap.array import Radar, phase_steps, phasor, raised
from radar_envs.stap.config import ARRAY_COLUMNS
from radar_envs.stap.matrices import (
    Matrix,
    add_product,
    aligned_zeros,
    constant,
    entry,
    invert_cholesky,
    multiply_adjoint,
    padded,
    read,
    times,
    times_triangle,
    upper_half,
    write,
)
from radar_envs.stap.positions import Site, action_azimuth_rad, action_elevation_rad


class Workspace(NamedTuple):
    """One thread's scratch. Each `Matrix` keeps its padding at zero."""

    snapshots: Matrix  # whitened by the true Σ
    whitened: Matrix  # and then by its estimate
    filtered: Matrix  # and then taken back to the channels
    residual: Matrix  # R⁻¹, which does the second whitening
    whitener: Matrix  # both whitenings together
    gram: Matrix
    product: Matrix
    echo: Matrix  # the target's part of every snapshot
    lag_sums: Matrix  # rows 2·bin and 2·bin + 1: Eq 7's numerator and denominator
    powers: Matrix
    heatmaps: NDArray[np.float32]
    steering_energies: NDArray[np.float32]  # âᴴâ, up to the scale of R

    @classmethod
    def empty(cls, radar: Radar) -> "Workspace":
        channels = radar.columns * radar.rows
        rows, columns = padded(channels, 4), padded(channels)
        lags = (radar.rows - 1) * (2 * radar.columns - 1) + radar.columns
        directions = padded(radar.azimuth_cells * radar.elevation_cells)
        shapes = [
            *[(2, padded(radar.snapshots, 4), columns)] * 3,
            *[(2, rows, columns)] * 4,
            (2, 1, columns),
            (2, 2 * radar.range_bins, lags),
            (2, lags, WIDTH),
            *[(radar.range_bins, directions)] * 2,
        ]
        return cls._make(aligned_zeros(*shape) for shape in shapes)


@compiled
def fill_grid(grid: Matrix, radar: Radar, site: Site) -> None:
    """For each steering direction, the phasors from one lag to the next: in a row, and past it."""
    for elevation in range(radar.elevation_cells):
        elevation_rad = action_elevation_rad(cell_action(elevation, radar.elevation_cells), site)
        for azimuth in range(radar.azimuth_cells):
            azimuth_rad = action_azimuth_rad(cell_action(azimuth, radar.azimuth_cells))
            across_rad, up_rad = phase_steps(site, azimuth_rad, elevation_rad)
            along = raised(phasor(across_rad), ARRAY_COLUMNS // radar.columns)
            cell = azimuth * radar.elevation_cells + elevation
            grid[0, 0, cell], grid[1, 0, cell] = along.real, along.imag
            if radar.rows > 1:
                past = phasor(up_rad) * raised(along.conjugate(), 2 * radar.columns - 2)
                grid[0, 1, cell], grid[1, 1, cell] = past.real, past.imag


@compiled
def cell_action(cell: int, cells: int) -> float:
    """Where a steering cell lies along its axis, from -1 to 1."""
    return (2 * cell - (cells - 1)) / max(cells - 1, 1)


@compiled
def whiten_echo(echo: Matrix, whitener: Matrix, steering: NDArray[np.complex128]) -> float:
    """Set `echo` to (C⁻¹a)ᴴ, and return aᴴΣ⁻¹a."""
    energy = 0.0
    for row in range(len(steering)):
        value = 0j
        for column in range(row + 1):
            value += _at(whitener, row, column) * steering[column]
        echo[0, 0, row], echo[1, 0, row] = value.real, -value.imag
        energy += value.real**2 + value.imag**2
    return energy


@compiled
def draw_snapshots(work: Workspace, radar: Radar, stream: Stream, amplitude: float) -> None:
    """Eq 4: K white snapshots, each with `amplitude` times the echo."""
    snapshots = work.snapshots
    _fill_white(snapshots, stream, radar.snapshots, radar.columns * radar.rows)
    if amplitude > 0:
        scale = constant(amplitude * math.sqrt(2))
        for column in range(0, snapshots.shape[2], WIDTH):
            echo = read(work.echo, 0, column)
            for row in range(radar.snapshots):
                write(
                    snapshots, row, column, add_product(read(snapshots, row, column), scale, echo)
                )


@compiled
def _fill_white(matrix: Matrix, stream: Stream, rows: int, columns: int) -> None:
    fill_normal(stream, matrix.reshape(matrix.size))
    for plane in range(2):
        for row in range(0 if columns < matrix.shape[2] else rows, matrix.shape[1]):
            for column in range(columns if row < rows else 0, matrix.shape[2]):
                matrix[plane, row, column] = 0


@compiled
def draw_factor(work: Workspace, radar: Radar, stream: Stream) -> None:
    """The Bartlett factor R of K target-free snapshots, in the upper triangle of `product`."""
    channels, factor = radar.columns * radar.rows, work.product
    rank = min(channels, radar.snapshots)
    if not radar.estimates_covariance:
        skip_normals(stream, factor.size)
    else:
        _fill_white(factor, stream, rank, channels)
        for row in range(rank - 1, -1, -1):
            factor[0, row, row] = math.sqrt(2 * gamma(stream, radar.snapshots - row))
            factor[1, row, row] = 0


@compiled
def draw_residual(
    work: Workspace, radar: Radar, true_whitener: Matrix, spare: NDArray[np.complex128]
) -> None:
    """After `draw_factor`, the whitening by the estimate that is left after the true one."""
    if radar.loading > 0:
        _invert_loaded(work, radar, true_whitener, spare)
    elif radar.estimates_covariance:
        _back_substitute(work.residual, work.product, radar.columns * radar.rows)


@compiled
def _back_substitute(inverse: Matrix, factor: Matrix, size: int) -> None:
    for row in range(size - 1, -1, -1):
        scale = 1 / factor[0, row, row]
        for column in range(0, inverse.shape[2], WIDTH):
            rest = constant(0.0)
            for inner in range(size - 1, row, -1):
                rest = add_product(rest, entry(factor, row, inner), read(inverse, inner, column))
            write(inverse, row, column, times(rest, constant(-scale)))
        inverse[0, row, row] = scale


@compiled
def _invert_loaded(
    work: Workspace, radar: Radar, true_whitener: Matrix, estimate: NDArray[np.complex128]
) -> None:
    """Loading is white in the channels, so here it is a multiple of C⁻¹·C⁻ᴴ."""
    factor, load = work.product, 2 * radar.snapshots * radar.loading
    for row in range(len(estimate)):
        for column in range(row + 1):
            value = 0j
            for inner in range(column + 1):
                value += _at(factor, inner, row).conjugate() * _at(factor, inner, column)
                across = _at(true_whitener, column, inner).conjugate()
                value += load * _at(true_whitener, row, inner) * across
            estimate[row, column] = value
    invert_cholesky(work.gram, estimate)
    for row in range(len(estimate)):
        for column in range(len(estimate)):
            value = _at(work.gram, column, row) if column >= row else 0j
            work.residual[0, row, column], work.residual[1, row, column] = value.real, -value.imag


@compiled
def _at(matrix: Matrix, row: int, column: int) -> complex:
    return complex(np.float64(matrix[0, row, column]), np.float64(matrix[1, row, column]))


@compiled
def gamma(stream: Stream, shape: float) -> float:
    """A Gamma(shape ≥ 1) draw, by Marsaglia and Tsang's rejection method."""
    centre = shape - 1 / 3
    while True:
        normal = float(normal_pair(stream)[0])
        cube = (1 + normal / math.sqrt(9 * centre)) ** 3
        chance = uniform(stream)
        if cube > 0 and (
            chance < 1 - 0.0331 * normal**4
            or math.log(chance) < normal**2 / 2 + centre * (1 - cube + math.log(cube))
        ):
            return centre * cube


@compiled
def fold_bin(work: Workspace, radar: Radar, true_whitener: Matrix, range_bin: int) -> None:
    """Reduce one bin's snapshots to the lag sums of Eq 7's two quadratic forms."""
    whitened, whitener = work.snapshots, true_whitener
    if radar.estimates_covariance:
        whitened, whitener = work.whitened, work.whitener
        times_triangle(whitened, work.snapshots, work.residual, False)  # Eq 5
        multiply_adjoint(whitener, work.residual, true_whitener)
    # (Y·W)ᴴ·(Y·W) or Wᴴ·(YᴴY·W), whichever is less work.
    rows, left, right = whitened, work.filtered, work.filtered
    if radar.snapshots >= 2 * radar.columns * radar.rows:
        rows, left, right = work.gram, whitener, work.product
        multiply_adjoint(rows, whitened, whitened)
    times_triangle(right, rows, whitener, True)
    upper_half(work.gram, left, right, False)
    _sum_lags(work.lag_sums, 2 * range_bin, radar, work.gram, 1 / _energy_norm(whitened))
    upper_half(work.gram, whitener, whitener, True)
    _sum_lags(work.lag_sums, 2 * range_bin + 1, radar, work.gram, 1.0)


@compiled
def _energy_norm(snapshots: Matrix) -> float:
    """‖diag(ŶᴴŶ)‖₂."""
    squares = 0.0
    for row in range(snapshots.shape[1]):
        energy = repeat(0.0)
        for column in range(0, snapshots.shape[2], WIDTH):
            real, imag = read(snapshots, row, column)
            energy = energy + real * real + imag * imag
        squares += np.float64(total(energy)) ** 2
    return math.sqrt(squares)


@compiled
def _sum_lags(out: Matrix, form: int, radar: Radar, matrix: Matrix, scale: float) -> None:
    """Coefficients c such that scale·aᴴ·matrix·a = Re Σ c[lag]·(a's phasor across that lag)."""
    lag = 0
    for rows_apart in range(radar.rows):
        for columns_apart in range(1 - radar.columns if rows_apart else 0, radar.columns):
            apart = rows_apart * radar.columns + columns_apart
            real = imag = np.float32(0)
            for row in range(radar.rows - rows_apart):
                channel = row * radar.columns + max(-columns_apart, 0)
                end = channel + radar.columns - abs(columns_apart)
                while channel < end:
                    real += matrix[0, np.uintp(channel), np.uintp(channel + apart)]
                    imag += matrix[1, np.uintp(channel), np.uintp(channel + apart)]
                    channel += 1
            weight = 2 * scale if lag else scale
            out[0, form, lag], out[1, form, lag] = weight * real, weight * imag
            lag += 1


@compiled
def sweep(out: NDArray[np.float32], work: Workspace, radar: Radar, grid: Matrix) -> None:
    """Eq 7 at every steering direction, from the lag sums. `out` is (bins, directions)."""
    sums, powers, heatmaps = work.lag_sums, work.powers, work.heatmaps
    for cell in range(0, heatmaps.shape[1], WIDTH):
        power, row_end = constant(1.0), radar.columns - 1
        for lag in range(powers.shape[1]):
            write(powers, lag, 0, power)
            power = times(power, read(grid, int(lag == row_end), cell))
            row_end += (lag == row_end) * (2 * radar.columns - 1)
        for range_bin in range(radar.range_bins):
            above = below = repeat(0.0)
            for lag in range(powers.shape[1]):
                power = read(powers, lag, 0)
                above = above + times(entry(sums, 2 * range_bin, lag), power)[0]
                below = below + times(entry(sums, 2 * range_bin + 1, lag), power)[0]
            store(heatmaps, (range_bin, cell), above / below)
            store(work.steering_energies, (range_bin, cell), below)
    bound = np.float32(math.sqrt(radar.snapshots))
    for range_bin in range(radar.range_bins):
        for cell in range(out.shape[1]):  # only rounding can leave [0, √K]
            out[range_bin, cell] = min(max(heatmaps[range_bin, cell], np.float32(0)), bound)


@compiled
def fill_sinr_losses(out: NDArray[np.float32], work: Workspace, radar: Radar) -> None:
    """After a sweep, the radar's own estimate of aᴴΣ⁻¹a / aᴴa: 1 in noise, less in clutter."""
    channels = radar.columns * radar.rows
    scale = 2 * radar.snapshots / radar.inverse_bias if radar.estimates_covariance else 1
    for range_bin in range(out.shape[0]):
        for cell in range(out.shape[1]):
            out[range_bin, cell] = work.steering_energies[range_bin, cell] * scale / channels
