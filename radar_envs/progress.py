"""Progress bars. They go to standard error, so that standard output holds only results."""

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


@contextmanager
def progress_bar(
    description: str | None, total: int, completed: int = 0
) -> Iterator[Callable[[float], None]]:
    """Yields `advance(amount)`. Without a description, nothing is shown."""
    console = Console(stderr=True)
    with Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        TimeRemainingColumn(),
        console=console,
        disable=description is None,
        redirect_stdout=False,
        refresh_per_second=4,
        speed_estimate_period=300,
    ) as progress:
        bar = progress.add_task(description or "", total=total, completed=completed)
        yield lambda amount: progress.advance(bar, amount)
