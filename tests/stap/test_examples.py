"""The STAP examples."""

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
