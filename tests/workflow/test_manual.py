import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from tools.leaderboard.pages import generated_pages

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        *(
            f"docs/{name}.md"
            for name in ("getting-started", "comparing", "sweeps", "data", "own-stages")
        ),
        "docs/tasks/silent-watch.md",
        "docs/tasks/spectrum-sharing.md",
    ],
)
def test_a_pages_python_runs_from_top_to_bottom(page, tmp_path, monkeypatch):
    text = (ROOT / page).read_text(encoding="utf-8")
    blocks = re.findall(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    assert blocks
    monkeypatch.chdir(tmp_path)
    Path("page.py").write_text("\n".join(blocks), encoding="utf-8")
    runpy.run_path("page.py")


def test_the_generated_tables_are_current():
    pages = generated_pages(ROOT, ROOT / "baselines" / "results")
    stale = [page.name for page, text in pages if text != page.read_text(encoding="utf-8")]
    assert not stale, "run: python -m tools.leaderboard write"


def test_the_site_builds_in_strict_mode(tmp_path):
    command = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", tmp_path]
    built = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert built.returncode == 0, built.stderr


def test_the_demo_trains_prints_a_table_and_saves_a_plot(tmp_path, monkeypatch, capsys):
    arguments = ["demo.py", "--steps", "1", "--episodes", "2", "--out", str(tmp_path)]
    monkeypatch.setattr(sys, "argv", arguments)
    runpy.run_path(ROOT / "examples" / "demo.py")
    assert re.search(r"^your-mappo .*±", capsys.readouterr().out, re.MULTILINE)
    assert (tmp_path / "comparison" / "comparison.png").stat().st_size
