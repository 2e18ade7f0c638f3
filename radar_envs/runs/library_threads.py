"""The threads of BLAS and torch, whose rounding depends on how many there are."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from threadpoolctl import threadpool_limits


@contextmanager
def library_threads(threads: int) -> Iterator[None]:
    """Hold BLAS, and torch if it is loaded, to `threads`. It also decorates a function."""
    with ExitStack() as stack:
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(threads)
        stack.enter_context(threadpool_limits(threads))
        yield
