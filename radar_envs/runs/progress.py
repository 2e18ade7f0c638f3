"""Progress bars. They go to standard error, so that standard output holds only results."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import (
    BarColumn,
    Progress,
    TaskProgressColumn,
    TextColumn,
    TimeElapsedColumn,
    TimeRemainingColumn,
)

_LOG_PERIOD_S = 30


@contextmanager
def progress_bar(
    description: str | None, total: int, completed: int = 0
) -> Iterator[Callable[[float], None]]:
    """Yields `advance(amount)`. Without a description, nothing is shown."""
    if description is None:
        yield lambda amount: None
        return
    console = Console(stderr=True)
    progress = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        TimeRemainingColumn(),
        console=console,
        redirect_stdout=False,
        refresh_per_second=4,
        speed_estimate_period=300,
    )
    bar = progress.add_task(description, total=total, completed=completed)
    if console.is_interactive or console.is_jupyter:
        with progress:
            yield lambda amount: progress.advance(bar, amount)
        return

    # A log cannot be redrawn, so it gets the bar now and then.
    printed_s = time.monotonic()

    def advance(amount: float) -> None:
        nonlocal printed_s
        progress.advance(bar, amount)
        if time.monotonic() - printed_s > _LOG_PERIOD_S and not progress.finished:
            console.print(progress)
            printed_s = time.monotonic()

    yield advance
    console.print(progress)
