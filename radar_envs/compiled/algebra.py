"""3-vectors and 3×3 matrices as tuples, which stay in registers. Entries are numbers or lanes."""

import math
from typing import Any

import numpy as np

from radar_envs.compiled.jit import compiled

Number = Any
Vector = tuple[Number, Number, Number]
Matrix = tuple[Vector, Vector, Vector]

ZERO_MATRIX = ((0.0, 0.0, 0.0),) * 3


@compiled
def vector(array: Any) -> Vector:
    return np.float64(array[0]), np.float64(array[1]), np.float64(array[2])


@compiled
def store(array: Any, a: Vector) -> None:
    array[0], array[1], array[2] = a


@compiled
def add(a: Vector, b: Vector) -> Vector:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@compiled
def subtract(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@compiled
def scale(a: Vector, factor: Number) -> Vector:
    return a[0] * factor, a[1] * factor, a[2] * factor


@compiled
def dot(a: Vector, b: Vector) -> Number:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@compiled
def plus(a: Matrix, b: Matrix) -> Matrix:
    return add(a[0], b[0]), add(a[1], b[1]), add(a[2], b[2])


@compiled
def minus(a: Matrix, b: Matrix) -> Matrix:
    return subtract(a[0], b[0]), subtract(a[1], b[1]), subtract(a[2], b[2])


@compiled
def plus_diagonal(a: Matrix, b: Vector) -> Matrix:
    return (
        (a[0][0] + b[0], a[0][1], a[0][2]),
        (a[1][0], a[1][1] + b[1], a[1][2]),
        (a[2][0], a[2][1], a[2][2] + b[2]),
    )


@compiled
def outer(a: Vector, b: Vector) -> Matrix:
    return scale(b, a[0]), scale(b, a[1]), scale(b, a[2])


@compiled
def transpose(a: Matrix) -> Matrix:
    return (a[0][0], a[1][0], a[2][0]), (a[0][1], a[1][1], a[2][1]), (a[0][2], a[1][2], a[2][2])


@compiled
def trace(a: Matrix) -> Number:
    return a[0][0] + a[1][1] + a[2][2]


@compiled
def apply(a: Matrix, b: Vector) -> Vector:
    return dot(a[0], b), dot(a[1], b), dot(a[2], b)


@compiled
def times_transpose(a: Matrix, b: Matrix) -> Matrix:
    """A Bᵀ."""
    return apply(b, a[0]), apply(b, a[1]), apply(b, a[2])


@compiled
def invert_symmetric(a: Matrix) -> tuple[Matrix, Number]:
    """The inverse and its determinant."""
    (xx, xy, xz), (_, yy, yz), (_, _, zz) = a
    first = yy * zz - yz * yz, xz * yz - xy * zz, xy * yz - xz * yy
    determinant = 1.0 / dot(a[0], first)
    x = scale(first, determinant)
    rest = scale((xx * zz - xz * xz, xy * xz - xx * yz, xx * yy - xy * xy), determinant)
    return (x, (x[1], rest[0], rest[1]), (x[2], rest[1], rest[2])), determinant


@compiled
def rotate(by: Vector, a: Vector) -> Vector:
    """Multiply the horizontal part by the complex number by[0] + i·by[1], and height by by[2]."""
    return by[0] * a[0] - by[1] * a[1], by[1] * a[0] + by[0] * a[1], by[2] * a[2]


@compiled
def rotate_rows(by: Vector, a: Matrix) -> Matrix:
    """A Rᵀ, where R is the matrix of `rotate`."""
    return rotate(by, a[0]), rotate(by, a[1]), rotate(by, a[2])


@compiled
def rotate_columns(by: Vector, a: Matrix) -> Matrix:
    """R A, where R is the matrix of `rotate`."""
    return transpose(rotate_rows(by, transpose(a)))


@compiled
def wrap_angle(angle_rad: float) -> float:
    """Into [-π, π)."""
    return angle_rad - 2 * math.pi * math.floor(angle_rad / (2 * math.pi) + 0.5)
