"""Whole-array steps for kernels. Numba's own slice assignment may allocate."""

from radar_envs.compiled.jit import compiled
from radar_envs.compiled.records import Array, Kind, Records, assign


@compiled
def assign_all(into: Records[Kind], source: Records[Kind]) -> None:
    """Copy records to the front of another array."""
    for row in range(len(source)):
        assign(into[row], source[row])


@compiled
def set_all(array: Array, value: float) -> None:
    for entry in range(len(array)):
        array[entry] = value
