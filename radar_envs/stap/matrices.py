"""Small complex matrices in compiled code.

A `Matrix` is float32 of shape (2, rows, columns): the real plane, then the imaginary one. Rows
are padded with zeros to a multiple of 4, and columns to a multiple of the lanes' width.
"""

import math

import numpy as np
from numpy.typing import NDArray

from radar_envs.compiled.jit import compiled
from radar_envs.compiled.lanes import WIDTH, Lanes, load, repeat, store

Matrix = NDArray[np.float32]
ComplexLanes = tuple[Lanes, Lanes]


def padded(count: int, multiple: int = WIDTH) -> int:
    return -(-count // multiple) * multiple


def aligned_zeros(*shape: int) -> NDArray[np.float32]:
    """Zeros that start on a cache line, so that no load of lanes straddles two."""
    size = math.prod(shape)
    spare = np.zeros(size + WIDTH, np.float32)
    start = -spare.ctypes.data % (4 * WIDTH) // 4
    return spare[start : start + size].reshape(shape)


def as_complex(matrices: NDArray[np.float32]) -> NDArray[np.complex128]:
    """A `Matrix`, or a stack of them, with its padding."""
    return matrices[..., 0, :, :] + 1j * matrices[..., 1, :, :].astype(float)


@compiled
def read(matrix: Matrix, row: int, column: int) -> ComplexLanes:
    return load(matrix, (0, row, column)), load(matrix, (1, row, column))


@compiled
def write(matrix: Matrix, row: int, column: int, value: ComplexLanes) -> None:
    store(matrix, (0, row, column), value[0])
    store(matrix, (1, row, column), value[1])


@compiled
def entry(matrix: Matrix, row: int, column: int) -> ComplexLanes:
    """One entry, in every lane."""
    at_row, at_column = np.uintp(row), np.uintp(column)  # unsigned skips the test for wraparound
    return repeat(matrix[0, at_row, at_column]), repeat(matrix[1, at_row, at_column])


@compiled
def constant(value: float) -> ComplexLanes:
    return repeat(value), repeat(0.0)


@compiled
def times(a: ComplexLanes, b: ComplexLanes) -> ComplexLanes:
    return a[0] * b[0] - a[1] * b[1], a[0] * b[1] + a[1] * b[0]


@compiled
def add_product(to: ComplexLanes, a: ComplexLanes, b: ComplexLanes) -> ComplexLanes:
    return to[0] + a[0] * b[0] - a[1] * b[1], to[1] + a[0] * b[1] + a[1] * b[0]


@compiled
def _add_conjugate_product(to: ComplexLanes, a: ComplexLanes, b: ComplexLanes) -> ComplexLanes:
    return to[0] + a[0] * b[0] + a[1] * b[1], to[1] + a[0] * b[1] - a[1] * b[0]


@compiled
def times_triangle(out: Matrix, left: Matrix, right: Matrix, is_lower: bool) -> None:
    """out = left · right, for a triangular `right`. Four rows at a time keep the units busy."""
    size = right.shape[1]
    for row in range(0, out.shape[1], 4):
        for column in range(0, out.shape[2], WIDTH):
            first = second = third = fourth = constant(0.0)
            for inner in range(column * is_lower, size if is_lower else min(column + WIDTH, size)):
                lanes = read(right, inner, column)
                first = add_product(first, entry(left, row, inner), lanes)
                second = add_product(second, entry(left, row + 1, inner), lanes)
                third = add_product(third, entry(left, row + 2, inner), lanes)
                fourth = add_product(fourth, entry(left, row + 3, inner), lanes)
            _write_rows(out, row, column, (first, second, third, fourth))


@compiled
def multiply_adjoint(out: Matrix, left: Matrix, right: Matrix) -> None:
    """out = leftᴴ · right."""
    for row in range(0, out.shape[1], 4):
        for column in range(0, out.shape[2], WIDTH):
            _adjoint_block(out, left, right, row, column, 0)


@compiled
def upper_half(out: Matrix, left: Matrix, right: Matrix, are_lower: bool) -> None:
    """The same on and above the diagonal. `are_lower` says that both factors are triangular."""
    for row in range(0, out.shape[1], 4):
        for column in range(row - row % WIDTH, out.shape[2], WIDTH):
            _adjoint_block(out, left, right, row, column, max(row, column) * are_lower)


@compiled
def _adjoint_block(
    out: Matrix, left: Matrix, right: Matrix, row: int, column: int, first_inner: int
) -> None:
    first = second = third = fourth = constant(0.0)
    for inner in range(first_inner, right.shape[1]):
        lanes = read(right, inner, column)
        first = _add_conjugate_product(first, entry(left, inner, row), lanes)
        second = _add_conjugate_product(second, entry(left, inner, row + 1), lanes)
        third = _add_conjugate_product(third, entry(left, inner, row + 2), lanes)
        fourth = _add_conjugate_product(fourth, entry(left, inner, row + 3), lanes)
    _write_rows(out, row, column, (first, second, third, fourth))


@compiled
def _write_rows(out: Matrix, row: int, column: int, rows: tuple[ComplexLanes, ...]) -> None:
    write(out, row, column, rows[0])
    write(out, row + 1, column, rows[1])
    write(out, row + 2, column, rows[2])
    write(out, row + 3, column, rows[3])


@compiled
def invert_cholesky(out: Matrix, matrix: NDArray[np.complex128]) -> None:
    """out = C⁻¹, where C·Cᴴ = `matrix`, whose lower triangle is read and overwritten."""
    size = len(matrix)
    for row in range(size):
        for column in range(row + 1):
            rest = matrix[row, column]
            for inner in range(column):
                rest -= matrix[row, inner] * matrix[column, inner].conjugate()
            if column < row:
                matrix[row, column] = rest * matrix[column, column].real
            else:
                matrix[row, row] = 1 / math.sqrt(rest.real)  # the diagonal is kept inverted
    for row in range(size):
        for column in range(row):
            rest = 0j
            for inner in range(column, row):
                rest -= matrix[row, inner] * matrix[inner, column]
            matrix[row, column] = rest * matrix[row, row].real
        for column in range(row + 1):
            out[0, row, column] = matrix[row, column].real
            out[1, row, column] = matrix[row, column].imag
