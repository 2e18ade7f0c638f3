"""Sharing a batch of worlds between threads.

Kernels release the GIL and run on plain threads, because OpenMP aborts in a forked child.
"""

import functools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Result = TypeVar("Result")


def split_over_threads(
    work: Callable[[NDArray[np.intp], int], Result], worlds: NDArray[np.intp], threads: int
) -> list[Result]:
    """Call `work(some_worlds, thread_index)` until every world has been handled once."""
    threads = min(threads, len(worlds))
    if threads <= 1:
        return [work(worlds, 0)]
    shares = np.array_split(worlds, threads)
    pool = _pool(os.getpid(), threads - 1)
    others = [pool.submit(work, shares[thread], thread) for thread in range(1, threads)]
    return [work(shares[0], 0), *(other.result() for other in others)]


@functools.cache
def _pool(process_id: int, workers: int) -> ThreadPoolExecutor:
    """Keyed by process, because a forked child inherits the pool but not its threads."""
    return ThreadPoolExecutor(workers, thread_name_prefix="radar-envs")
