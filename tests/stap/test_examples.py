"""The examples, and the Python blocks of the STAP pages."""

import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
pytest.importorskip("stable_baselines3")


@pytest.mark.parametrize(
    ("name", "printed"), [("own_estimator", "NE: "), ("train_agents", "sac"), ("own_filter", "amf")]
)
def test_examples_run(name, printed, monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", [name, "1000"])
    runpy.run_path(str(ROOT / "examples/stap" / f"{name}.py"), run_name="__main__")
    assert printed in capsys.readouterr().out


@pytest.mark.parametrize(
    "path",
    [*sorted(ROOT.glob("docs/tasks/stap-*.md")), ROOT / "docs/space-time.md"],
    ids=lambda path: path.stem,
)
def test_the_pages_python_runs(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = path.read_text(encoding="utf-8")
    blocks = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert blocks
    exec("\n".join(blocks), {})
