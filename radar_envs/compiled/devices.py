"""Where a simulator keeps its arrays and runs its kernels. This module loads no compiler.

A simulator is built on the CPU, and may then `move`. On a GPU its arrays keep NumPy's
interface, and `device.run(kernel, ...)` shares the kernel's loop over `which` between threads.
"""

import copy
import operator
import re
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

Value = TypeVar("Value")


class Device:
    """The CPU. `cuda.gpu.Gpu` is the other kind."""

    is_gpu = False
    run: Any = operator.call

    def __reduce__(self) -> Any:
        return "CPU"

    def hold(self, array: Any) -> Any:
        """The array in this device's memory."""
        return np.asarray(array) if is_on_device(array) else array

    def check_batch_size(self, n_worlds: int, world_bytes: float) -> None:
        """Refuse a batch that this device in particular cannot hold."""

    def from_user(self, values: Any) -> Any:
        return values

    def to_user(self, values: Any) -> Any:
        return values


CPU = Device()


def names_gpu(name: Any) -> bool:
    """`name` is text or a `torch.device`."""
    if not re.fullmatch(r"cpu|cuda(:[0-9]+)?", str(name)):
        raise ValueError(f"device={name!r}: choose 'cpu', 'cuda' or one card, as in 'cuda:1'")
    return str(name) != "cpu"


def is_on_device(value: Any) -> bool:
    return hasattr(value, "is_on_device")


def move(value: Value, device: Device) -> Value:
    """Put a simulator's arrays on the device, also those in tuples and in parts with a `device`."""
    return _moved(value, device, lambda owner: owner)


def on_host(value: Value) -> Value:
    """An array or a simulator as the CPU has it: itself, or a copy of one that is on a GPU."""
    return value if type(value) is np.ndarray else _moved(value, CPU, copy.copy)


def _moved(value: Any, device: Device, take: Callable[[Any], Any]) -> Any:
    if isinstance(value, np.ndarray) or is_on_device(value):
        return device.hold(value)
    if isinstance(value, tuple):
        return tuple.__new__(type(value), [_moved(each, device, take) for each in value])
    if isinstance(held := getattr(value, "device", None), Device) and held is not device:
        value, kept = take(value), getattr(value, "host_arrays", ())
        value.device = device
        for name in vars(value).keys() - kept:
            vars(value)[name] = _moved(vars(value)[name], device, take)
    return value
