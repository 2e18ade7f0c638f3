"""A kernel's arguments as a row of 64-bit words, and back again inside each thread.

numba-cuda would type and marshal every array at every launch, and a stage has about fifty. Here an
array is only its address and its shape, and the kernel is compiled for the rest.
"""

import ctypes
import enum
import math
import struct
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from radar_envs.compiled.cuda.arrays import DeviceArray


class Share(enum.IntEnum):
    """What a thread sees of an array."""

    WHOLE = 0
    ROW_OF_THREAD = 1
    ROW_OF_ITEM = 2


class Part(NamedTuple):
    """An array as a thread sees it, or with no axes a number."""

    dtype: np.dtype[Any]
    ndim: int
    share: Share


class Bundle(NamedTuple):
    """A tuple, named or not."""

    kind: Any
    parts: "tuple[Part | Bundle, ...]"


def pack(value: Any, share: Share, words: list[int]) -> Part | Bundle:
    """Append the value's words, and return its layout."""
    if isinstance(value, DeviceArray):
        if not value.tensor.is_contiguous():
            raise ValueError("a kernel takes only contiguous arrays")
        shape = value.shape[1:] if share else value.shape
        words += value.tensor.data_ptr(), *shape
        return Part(value.dtype, len(shape), share)
    if isinstance(value, tuple):
        return Bundle(type(value), tuple([pack(each, share, words) for each in value]))
    dtype = np.result_type(value)
    words += struct.unpack("q", dtype.type(value).tobytes().ljust(8, b"\0"))
    return Part(dtype, 0, share)


def unpack(layout: Part | Bundle, words: Iterator[int], thread: int, item: int) -> Any:
    """What a thread makes of the words, in plain Python. `lowering.py` has its machine code."""
    if isinstance(layout, Bundle):
        parts = [unpack(part, words, thread, item) for part in layout.parts]
        return tuple.__new__(layout.kind, parts)
    if not layout.ndim:
        return np.frombuffer(struct.pack("q", next(words)), layout.dtype, 1)[0]
    address, shape = next(words), [next(words) for _ in range(layout.ndim)]
    size = math.prod(shape) * layout.dtype.itemsize
    memory = (ctypes.c_char * size).from_address(address + (0, thread, item)[layout.share] * size)
    return np.ndarray(shape, layout.dtype, memoryview(memory))


def count_words(layout: Part | Bundle) -> int:
    return sum(map(count_words, layout.parts)) if isinstance(layout, Bundle) else 1 + layout.ndim
