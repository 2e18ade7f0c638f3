"""`radar-envs list`."""

import textwrap
from typing import Annotated

from typer import Argument

from radar_baselines.catalog import baseline_names, settings_rows
from radar_baselines.cli.parsing import parse_task

_COLUMNS = 80


def list_tasks(
    task: Annotated[str | None, Argument(metavar="[TASK]", help="Show its settings too.")] = None,
) -> None:
    """List the tasks and their baselines, or one task's settings."""
    from radar_envs.tasks import TASKS

    for each in [parse_task(task)] if task else TASKS.values():
        print(each.id)
        _print_wrapped(each.summary, 2, 2)
        _print_wrapped(f"baselines: {', '.join(baseline_names(each)) or 'none'}", 2, 13)
    if task:
        print("\nSettings and their defaults, for --set KEY=VALUE or --config FILE:")
        for name, default, meaning in settings_rows(parse_task(task)):
            _print_wrapped(f"{name}={default}", 2, 4)
            _print_wrapped(meaning, 6, 6)


def _print_wrapped(text: str, first_indent: int, later_indent: int) -> None:
    wrapper = textwrap.TextWrapper(
        _COLUMNS, " " * first_indent, " " * later_indent, break_on_hyphens=False
    )
    for line in wrapper.wrap(text):
        print(line)
