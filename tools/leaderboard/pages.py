"""The manual's generated blocks: `<!-- KIND: TASK -->`, then its content, then `<!-- end -->`.

`<!-- settings: TASK beside BASE -->` lists only what differs from BASE.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from radar_baselines.catalog import settings_rows, task_slug
from radar_baselines.learning.runs import curves_figure
from radar_envs.evaluation.figures import save_figure
from radar_envs.evaluation.tables import markdown_row
from radar_envs.runs.files import write_text
from radar_envs.tasks import TASKS, Task, find_task
from tools.leaderboard.protocol import PROTOCOLS
from tools.leaderboard.sections import task_section, trainings

_BLOCK = re.compile(
    r"^(<!-- (\w+): (\S+)(?: beside (\S+))? -->\n).*?^(?=<!-- end -->)", re.MULTILINE | re.DOTALL
)


def generated_pages(root: Path, results: Path) -> Iterator[tuple[Path, str]]:
    """Each page of the manual, with the text that it should have."""
    for page in [root / "README.md", *sorted((root / "docs").rglob("*.md"))]:
        yield page, _filled(page, root, results)


def write_pages(root: Path, results: Path) -> Iterator[Path]:
    """Draw the training curves and rewrite the pages that are stale. Yields each file written."""
    for folder in sorted(results.glob("*/")):
        if groups := trainings(folder):
            path = _curves_path(root, groups[0][0].task)
            save_figure(curves_figure(groups), path, overwrite=True)
            yield path
    for page, text in generated_pages(root, results):
        if text != page.read_text(encoding="utf-8"):
            write_text(page, text, overwrite=True)
            yield page


def _filled(page: Path, root: Path, results: Path) -> str:
    def section(task: Task) -> str:
        link = Path(os.path.relpath(_curves_path(root, task.id), page.parent)).as_posix()
        return task_section(task, results / task_slug(task.id), link)

    def fill(block: re.Match[str]) -> str:
        opening, kind, task_id, base_id = block.groups()
        if kind == "settings":
            content = _settings(find_task(task_id), find_task(base_id) if base_id else None)
        elif (kind, task_id) == ("leaderboard", "all"):
            scored = (
                each for each in PROTOCOLS if (results / task_slug(each) / "scores.json").exists()
            )
            content = "\n\n".join(section(TASKS[each]) for each in scored)
        else:
            raise ValueError(f"{page}: a block is 'settings: TASK' or 'leaderboard: all'")
        return f"{opening}\n{content}\n\n"

    return _BLOCK.sub(fill, page.read_text(encoding="utf-8"))


def _settings(task: Task, base: Task | None) -> str:
    """With a `base`, only the settings that its table does not give already."""
    known = settings_rows(base) if base else []
    rows = [
        markdown_row([f"`{name}`", f"`{default}`", " ".join(meaning.replace("|", r"\|").split())])
        for name, default, meaning in settings_rows(task)
        if (name, default, meaning) not in known
    ]
    return "\n".join([markdown_row(["Setting", "Default", "Meaning"]), "|---|---|---|", *rows])


def _curves_path(root: Path, task_id: str) -> Path:
    return root / "docs" / "images" / f"curves-{task_slug(task_id)}.png"
