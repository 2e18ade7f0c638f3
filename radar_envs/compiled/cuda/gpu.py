"""A GPU as a simulator's device: its memory, and how a kernel's work is shared between threads."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from radar_envs.compiled.cuda.arguments import Bundle, Share, pack
from radar_envs.compiled.cuda.arrays import DeviceArray
from radar_envs.compiled.cuda.card import Card
from radar_envs.compiled.devices import Device, move
from radar_envs.settings import MAX_BATCH_BYTES, MAX_WORLDS

# Of the free memory. The rest is for scratch, for arrays that grow, and for what a step returns.
_WORLDS_SHARE = 2 / 3
_SCRATCH_SHARE = 1 / 16  # for each kind
_SHARES = {
    "which": Share.ROW_OF_ITEM,
    "keys": Share.ROW_OF_ITEM,
    "scratch": Share.ROW_OF_THREAD,
    "stream": Share.ROW_OF_THREAD,
}


def open_gpu(name: str) -> "Gpu":
    return Gpu(Card.open(name))


class Gpu(Device):
    """Serves one batch of worlds, whose scratch it keeps."""

    is_gpu = True

    def __init__(self, card: Card) -> None:
        self.card = card
        self._free_bytes = card.free_bytes()
        self._scratch: dict[type, tuple[Any, int, Any]] = {}

    def __reduce__(self) -> Any:
        return Gpu, (self.card,)

    def hold(self, array: Any) -> DeviceArray:
        return DeviceArray.of(array, self.card.place)

    def check_batch_size(self, n_worlds: int, world_bytes: float) -> None:
        room_bytes = min(_WORLDS_SHARE * self._free_bytes, MAX_BATCH_BYTES)
        fitting = min(int(room_bytes // max(world_bytes, 1)), MAX_WORLDS)
        if n_worlds > fitting:
            raise ValueError(
                f"{n_worlds:,} world(s) with these settings need about"
                f" {n_worlds * world_bytes / 2**30:,.1f} GiB, and {self.card.place} has room for"
                f" {room_bytes / 2**30:,.1f} GiB a batch: at most {fitting:,} would fit"
            )

    def from_user(self, values: Any) -> Any:
        if isinstance(values, dict):
            return {name: self.from_user(each) for name, each in values.items()}
        return self.hold(values) if isinstance(values, torch.Tensor) else values

    def to_user(self, values: Any) -> Any:
        if isinstance(values, dict):
            return {name: self.to_user(each) for name, each in values.items()}
        if isinstance(values, tuple):
            return tuple(map(self.to_user, values))
        return self.hold(values).tensor

    def run(self, kernel: Any, *arguments: Any) -> None:
        """Call the kernel once for each entry of `which`, as if that were all of it.

        `keys` is shared out in the same way. Each thread has its own copy of the CPU's `scratch`
        and `stream`. A NumPy array is copied to the GPU, so a kernel must only read it.
        """
        shares = _shares(kernel)
        n_items = n_threads = len(arguments[shares.index(Share.ROW_OF_ITEM)])
        if not n_items:
            return
        held = []  # a temporary array must outlive the launch
        for share, value in zip(shares, arguments, strict=True):
            if share is Share.ROW_OF_THREAD:
                n_copies, value = self._copies(value, n_items)
                n_threads = min(n_threads, n_copies)
            value = move(value, self)
            held.append(value[:, None] if share is Share.ROW_OF_ITEM else value)
        words = [n_items]
        parts = tuple(pack(value, share, words) for share, value in zip(shares, held, strict=True))
        self.card.launch(kernel, Bundle(tuple, parts), -(-n_threads // self.card.block_size), words)

    def _copies(self, scratch: Any, n_items: int) -> tuple[int, Any]:
        """Copies for whole blocks of threads. With too few, a thread takes several items."""
        known, count, copies = self._scratch.get(type(scratch), (None, 0, None))
        block = self.card.block_size
        most_blocks = int(_SCRATCH_SHARE * self._free_bytes // (block * _size(scratch)))
        wanted = block * max(min(-(-n_items // block), most_blocks), 1)
        if known is not scratch or count < wanted:
            count, copies = wanted, self._repeated(scratch, wanted)
            self._scratch[type(scratch)] = scratch, count, copies
        return count, copies

    def _repeated(self, scratch: Any, count: int) -> Any:
        if isinstance(scratch, tuple):
            return tuple.__new__(type(scratch), [self._repeated(each, count) for each in scratch])
        one = self.hold(scratch)
        copies = np.zeros((count, *one.shape), one.dtype, like=one)
        copies[...] = one
        return copies


@functools.cache
def _shares(kernel: Callable[..., None]) -> tuple[Share, ...]:
    return tuple(_SHARES.get(name, Share.WHOLE) for name in inspect.signature(kernel).parameters)


def _size(scratch: Any) -> int:
    return sum(map(_size, scratch)) if isinstance(scratch, tuple) else scratch.nbytes
