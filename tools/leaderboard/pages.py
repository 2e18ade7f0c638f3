"""The manual's generated blocks: `<!-- KIND: TASK -->`, then its content, then `<!-- end -->`."""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from radar_baselines.catalog import settings_rows, task_slug
from radar_baselines.learning.runs import Run, curves_figure, load_runs
from radar_envs.evaluation import Results
from radar_envs.evaluation.figures import save_figure
from radar_envs.evaluation.tables import format_table, markdown_row
from radar_envs.runs.files import atomic_output
from radar_envs.tasks import Task, find_task

_BLOCK = re.compile(r"^(<!-- (\w+): (\S+) -->\n).*?^(?=<!-- end -->)", re.MULTILINE | re.DOTALL)


def generated_pages(root: Path, results: Path) -> Iterator[tuple[Path, str]]:
    """Each page of the manual, with the text that it should have."""
    for page in [root / "README.md", *sorted((root / "docs").rglob("*.md"))]:
        yield page, _filled(page, root, results)


def write_pages(root: Path, results: Path) -> Iterator[Path]:
    """Draw the training curves and rewrite the pages that are stale. Yields each file written."""
    for folder in sorted(results.glob("*/")):
        if trainings := _trainings(folder):
            path = _curves_path(root, trainings[0][0].task)
            save_figure(curves_figure(trainings), path, overwrite=True)
            yield path
    for page, text in generated_pages(root, results):
        if text != page.read_text(encoding="utf-8"):
            with atomic_output(page, overwrite=True) as partial:
                partial.write_text(text, encoding="utf-8")
            yield page


@dataclass(frozen=True)
class _Subject:
    task: Task
    records: Path
    curves_link: str


def _filled(page: Path, root: Path, results: Path) -> str:
    def fill(block: re.Match[str]) -> str:
        opening, kind, task_id = block.groups()
        if kind not in _KINDS:
            raise ValueError(f"{page} has a block '{kind}'; the kinds are {', '.join(_KINDS)}")
        link = Path(os.path.relpath(_curves_path(root, task_id), page.parent)).as_posix()
        content = _KINDS[kind](_Subject(find_task(task_id), results / task_slug(task_id), link))
        return f"{opening}\n{content}\n\n" if content else opening

    return _BLOCK.sub(fill, page.read_text(encoding="utf-8"))


def _settings(subject: _Subject) -> str:
    rows = [
        markdown_row([f"`{name}`", f"`{default}`", " ".join(meaning.replace("|", r"\|").split())])
        for name, default, meaning in settings_rows(subject.task)
    ]
    return "\n".join([markdown_row(["Setting", "Default", "Meaning"]), "|---|---|---|", *rows])


def _scores(subject: _Subject) -> str:
    if not (subject.records / "scores.json").exists():
        return ""
    scores = Results.load(subject.records / "scores.json")
    ranked = _ranked(scores)
    cells = {
        policy: {"return": str(scores[policy, "return"]), "behind the best": ""}
        | {metric: str(scores[policy, metric]) for metric in scores.metrics}
        for policy in ranked
    }
    for policy in ranked[1:]:
        cells[policy]["behind the best"] = str(scores.difference(ranked[0], policy))
    command = f"radar-envs compare {scores.task} --episodes {scores.n_episodes}"
    return f"{_table(cells, 'policy')}\n\nMeans and 95% intervals from `{command}`."


def _training(subject: _Subject) -> str:
    cells = {}
    for runs in _trainings(subject.records):
        name, cost = runs[0].policy, runs[0].cost
        seeds = Results.load(subject.records / name / "seeds.json")
        cells[name] = {
            "return of each seed": ", ".join(str(seeds[run, "return"]) for run in seeds.policies),
            "samples a seed": f"{cost['samples']:,}",
            "seconds a seed": f"{sum(run.cost['wall_s'] for run in runs) / len(runs):,.0f}",
            "hardware": f"{cost['device']}, {cost['threads']} thread{'s' * (cost['threads'] > 1)}",
        }
    if not cells:
        return ""
    return f"{_table(cells, 'learned policy')}\n\n![Training curves]({subject.curves_link})"


def _shifted(subject: _Subject) -> str:
    paths = sorted(subject.records.glob("shifted/*.json"))
    if not paths:
        return ""
    default, cells = Results.load(subject.records / "scores.json"), {}
    for scores in [default, *map(Results.load, paths)]:
        changed = [key for key, value in scores.settings.items() if value != default.settings[key]]
        label = ", ".join(f"{key}={json.dumps(scores.settings[key])}" for key in changed)
        returns = {policy: str(scores[policy, "return"]) for policy in _ranked(default)}
        cells[label or "the defaults"] = {"episodes": f"{scores.n_episodes:,}", **returns}
    return _table(cells, "return under")


_KINDS = {"settings": _settings, "scores": _scores, "training": _training, "shifted": _shifted}


def _ranked(scores: Results) -> list[str]:
    return sorted(scores.policies, key=lambda policy: -scores[policy, "return"].mean)


def _table(cells: dict[str, dict[str, str]], corner: str) -> str:
    table = pd.DataFrame.from_dict(cells, orient="index").rename_axis(corner)
    return format_table(table, "markdown")


def _trainings(records: Path) -> list[list[Run]]:
    return [load_runs(seeds.parent) for seeds in sorted(records.glob("*/seeds.json"))]


def _curves_path(root: Path, task_id: str) -> Path:
    return root / "docs" / "images" / f"curves-{task_slug(task_id)}.png"
