"""Reading tasks, settings and policies from what the user typed."""

import json
import os
import re
import tomllib
from pathlib import Path
from typing import TYPE_CHECKING, Any

from radar_baselines.catalog import load_policy, task_slug

if TYPE_CHECKING:
    from radar_envs.policy import Policy
    from radar_envs.tasks import Task

_PATH_SETTINGS = {"terrain", "traffic"}


def parse_task(name: str) -> "Task":
    """A task by its id, or by its short name in any spelling."""
    from radar_envs.tasks import TASKS, find_task

    def letters(task_id: str) -> str:
        return task_slug(task_id).replace("-", "").replace("_", "")

    short_names = {letters(task_id): task_id for task_id in TASKS}
    return find_task(name if "/" in name or ":" in name else short_names.get(letters(name), name))


def parse_assignments(assignments: list[str] | None) -> dict[str, Any]:
    values = {}
    for assignment in assignments or []:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not (key and equals):
            raise ValueError(f"expected KEY=VALUE, not '{assignment}'")
        if key in values:
            raise ValueError(f"'{key}' is given twice")
        values[key] = parse_value(text)
    return values


def parse_value(text: str) -> Any:
    """JSON if it is JSON, and text otherwise."""
    try:
        return json.loads(text)
    except ValueError:
        return text


def parse_values(text: str) -> list[Any]:
    """Values between commas."""
    values = parse_value(f"[{text}]")
    return (
        values
        if isinstance(values, list)
        else [parse_value(each.strip()) for each in text.split(",")]
    )


def parse_policy(text: str) -> tuple[str | None, str, dict[str, Any]]:
    """The label, the source and the parameters in `[LABEL=]P[,KEY=VALUE...]`."""

    def exists(name: str) -> bool:
        return any(os.path.exists(os.path.expanduser(name + end)) for end in ("", ".zip"))  # noqa: PTH110, PTH111

    # A path may itself hold "=" or ",", as a sweep's folders often do.
    ends = [len(text), *reversed([comma.start() for comma in re.finditer(r",\s*\w+\s*=", text)])]
    label, equals, _ = text[: ends[-1]].partition("=")
    start = len(label) + 1 if label and equals else 0
    spans = [(first, end) for end in ends for first in (0, start)]
    first, end = next((span for span in spans if exists(text[slice(*span)])), spans[-1])
    assignments = re.split(r",(?=\s*\w+\s*=)", text[end:])[1:]
    return label if first else None, text[first:end], parse_assignments(assignments)


def load_policies(texts: list[str], task: "Task") -> dict[str, "Policy"]:
    """Each `--policy` under its label, or else its name."""
    policies: dict[str, Policy] = {}
    for text in dict.fromkeys(texts):
        label, source, parameters = parse_policy(text)
        policy = load_policy(source, task, **parameters)
        if policies.setdefault(label := label or str(policy.name), policy) is not policy:
            raise ValueError(f"two policies have the label '{label}'")
    return policies


def given_settings(assignments: list[str] | None, config: Path | None) -> dict[str, Any]:
    """The file's settings, and over them each `--set`."""
    return (_read_config(config) if config else {}) | parse_assignments(assignments)


def parse_settings(
    task: "Task", assignments: list[str] | None, config: Path | None
) -> dict[str, Any]:
    """The settings that the user gave, checked before any work starts."""
    settings = given_settings(assignments, config)
    task.configure(**settings)
    return settings


def _read_config(path: Path) -> dict[str, Any]:
    """A path in the file starts from the file's folder, so that it can travel with its data."""
    path = path.expanduser()
    try:
        settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise ValueError(f"'{path}' is not UTF-8 text; save it again as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"'{path}' is not valid TOML: {error}") from None

    def placed(value: Any) -> Any:
        if isinstance(value, list):
            return [*map(placed, value)]
        return str(path.parent / Path(value).expanduser()) if isinstance(value, str) else value

    return settings | {name: placed(settings[name]) for name in _PATH_SETTINGS & settings.keys()}
