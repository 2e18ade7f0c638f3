from pathlib import Path

import pytest

import radar_baselines.stap
import radar_envs
from radar_baselines import baseline_names, load_policy
from radar_baselines.catalog import shipped_weights, task_slug
from radar_baselines.learning.runs import load_runs
from radar_baselines.ppo import PpoRecipe
from radar_baselines.ppo.training import train
from radar_envs import evaluate
from radar_envs.evaluation import Results
from radar_envs.seeding import Purpose
from tools.leaderboard import pages, protocol, records

TASK = "radar/StapLocalization-v0"
RESULTS = Path(__file__).parents[2] / "baselines" / "results"


def test_training_becomes_a_baseline_and_then_a_page(tmp_path, monkeypatch):
    monkeypatch.setattr("radar_baselines.learning.weights.SHIPPED_WEIGHTS", tmp_path / "shipped")
    monkeypatch.setitem(protocol.EPISODES, TASK, 6)
    listed = {"peak": radar_baselines.stap.BASELINES[TASK]["peak"]}
    monkeypatch.setitem(radar_baselines.stap.BASELINES, TASK, listed)
    recipe = PpoRecipe(8, 2, {"n_steps": 2, "batch_size": 4, "n_epochs": 1})
    train(TASK, tmp_path / "run", [0, 1, 2], recipe=recipe, workers=1)
    results = tmp_path / "results"

    assert baseline_names(TASK) == ["peak"]
    records.ship(tmp_path / "run", results)
    tuning = [
        evaluate(load_policy(name, TASK), TASK, 6, purpose=Purpose.TUNING)["return"].mean
        for name in ["ppo", *(tmp_path / "run").glob("seed-*")]
    ]
    assert tuning[0] == max(tuning) > min(tuning)

    records.record(radar_envs.TASKS[TASK], results, [], None)
    kinds = ("settings", "scores", "training", "shifted")
    page = tmp_path / "README.md"
    page.write_text(
        "".join(f"kept\n<!-- {kind}: {TASK} -->\nstale\n<!-- end -->\n" for kind in kinds)
    )
    assert {path.suffix for path in pages.write_pages(tmp_path, results)} == {".md", ".png"}
    text = page.read_text(encoding="utf-8")
    assert (text.count("kept"), text.count("stale")) == (4, 0)
    assert f"| peak | {evaluate(load_policy('peak', TASK), TASK, 6)['return']} |" in text
    assert text.index("| peak | -") < text.index("| ppo | -")
    for part in ('| `site` | `"O"` |', "docs/images/curves-stap-localization.png", 'site="E"'):
        assert part in text
    assert dict(pages.generated_pages(tmp_path, results)) == {page: text}


@pytest.mark.parametrize("task", radar_envs.TASKS.values(), ids=radar_envs.TASKS)
def test_the_records_describe_todays_task_and_baselines(task):
    folder = RESULTS / task_slug(task.id)
    scores = Results.load(folder / "scores.json")
    assert scores.policies == baseline_names(task)
    assert scores.settings == task.configure().model_dump(mode="json", exclude={"threads"})
    for name in scores.policies:
        if shipped_weights(task.id, name).exists():
            assert len(load_runs(folder / name)) >= records.MIN_SEEDS
