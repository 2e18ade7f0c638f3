"""Lanes: a few numbers that compiled code treats as one, in a single SIMD instruction.

The kernels' inner loops are too short for the compiler's own vectoriser, so they name their
vectors. Lanes take `+ - * /`, with each other or with a number. These are their meanings in plain
Python, and `llvm.py` has their machine code.

`get` and `put` move 4 doubles, one for each motion model, so a filter written for one model runs
all four. `load`, `store` and `repeat` move 16 singles, which is about one row of a STAP matrix.
"""

from typing import Any

import numpy as np

Lanes = Any

ROW_WIDTH = 4
WIDTH = 16


class _Value(np.ndarray):
    """As with a number, `a += b` leaves other names for `a` alone."""

    __iadd__ = np.ndarray.__add__  # type: ignore[assignment]
    __isub__ = np.ndarray.__sub__  # type: ignore[assignment]
    __imul__ = np.ndarray.__mul__  # type: ignore[assignment]
    __itruediv__ = np.ndarray.__truediv__  # type: ignore[assignment]


def get(table: Any, row: int) -> Lanes:
    """`table[row]` in double precision: lanes from a (rows, 4) table, a number from a flat one."""
    values = table[row].astype(np.float64)
    return values.view(_Value) if table.ndim == 2 else values


def put(table: Any, row: int, value: Lanes) -> None:
    """`table[row] = value`, the reverse of `get`."""
    table[row] = value


def load(array: Any, index: tuple[Any, ...]) -> Lanes:
    """The 16 values that start at `array[index]`, of a C-contiguous float32 array."""
    return array[index[:-1]][int(index[-1]) + np.arange(WIDTH)].view(_Value)


def store(array: Any, index: tuple[Any, ...], lanes: Lanes) -> None:
    """Write 16 values, starting at `array[index]`."""
    array[index[:-1]][int(index[-1]) + np.arange(WIDTH)] = lanes


def repeat(value: Any) -> Lanes:
    """One value in each of 16 lanes."""
    return np.full(WIDTH, value, np.float32).view(_Value)


def sqrt(lanes: Lanes) -> Lanes:
    return np.sqrt(lanes)


def total(lanes: Lanes) -> float:
    """The sum of the lanes."""
    return np.asarray(lanes).sum()
