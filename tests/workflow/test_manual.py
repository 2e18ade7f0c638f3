import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from tools.leaderboard.pages import generated_pages

ROOT = Path(__file__).parents[2]
# The conformance tests run the first three, with their registries restored afterwards.
NOT_HERE = ("interfaces", "trainers", "extending", "gpu")
PAGES = [
    page
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")))
    if page.stem not in NOT_HERE and "```python" in page.read_text(encoding="utf-8")
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_pages_python_runs_from_top_to_bottom(page, tmp_path, monkeypatch):
    text = page.read_text(encoding="utf-8")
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


def test_a_whole_study_runs_from_terrain_to_a_table_and_a_figure(tmp_path, monkeypatch):
    import numpy as np
    import rasterio

    from radar_baselines.network.watch.recipes import MAPPO_RECIPES

    brief = MAPPO_RECIPES["mappo"].changed(n_worlds=4, warm_up_steps=4)
    monkeypatch.setitem(MAPPO_RECIPES, "mappo", brief)
    monkeypatch.chdir(tmp_path)
    layout = {"width": 120, "height": 120, "count": 1, "dtype": "float32", "crs": "EPSG:4326"}
    transform = rasterio.Affine(0.001, 0, 7.94, 0, -0.001, 47.06)
    with rasterio.open("hills.tif", "w", transform=transform, **layout) as file:
        file.write(500 + 40 * np.sin(np.indices((1, 120, 120), np.float32).sum(axis=0) / 9))
    main = runpy.run_path(ROOT / "examples" / "whole_study.py")["main"]
    table = main("hills.tif", (47, 8), 1, episodes=2, trials=2, tuning_episodes=2, episode_s=10)
    assert re.search(r"mine .*±", table)
    assert len(list(Path("study/mappo").glob("seed-*/weights.safetensors"))) == 5
    assert "\\toprule" in Path("study/price/table.tex").read_text(encoding="utf-8")
    assert Path("study/price/sweep.pdf").stat().st_size
