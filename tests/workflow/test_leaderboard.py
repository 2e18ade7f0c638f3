from dataclasses import replace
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
from tools.leaderboard import pages, protocol, records, sections

TASK = "radar/StapLocalization-v0"
RESULTS = Path(__file__).parents[2] / "baselines" / "results"


def test_training_becomes_a_baseline_and_then_a_page(tmp_path, monkeypatch):
    monkeypatch.setattr("radar_baselines.learning.weights.SHIPPED_WEIGHTS", tmp_path / "shipped")
    monkeypatch.setitem(protocol.PROTOCOLS, TASK, replace(protocol.PROTOCOLS[TASK], episodes=6))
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
    peak = Results.load(results / "stap-localization/scores.json").values("peak")
    listed["blind"] = "radar_baselines.stap.classical:Blind"
    (results / "stap-localization/ppo/seeds.json").write_text("stale")
    records.record(radar_envs.TASKS[TASK], results, [], None, ["blind", "ppo"])
    assert all(Results.load(results / "stap-localization/scores.json").values("peak") == peak)

    blocks = (f"settings: {TASK}", "leaderboard: all")
    page = tmp_path / "README.md"
    page.write_text("".join(f"kept\n<!-- {each} -->\nstale\n<!-- end -->\n" for each in blocks))
    assert {path.suffix for path in pages.write_pages(tmp_path, results)} == {".md", ".png"}
    text = page.read_text(encoding="utf-8")
    assert (text.count("kept"), text.count("stale")) == (2, 0)
    cards = {"hand-written | peak | ": "peak", "learned | ppo | 3": tmp_path / "run"}
    for start, policy in cards.items():
        score = evaluate(load_policy(policy, TASK), TASK, 6)["return"]
        assert f"| best {start} | {score} |" in text
        assert text.count(f"| {score} |") == 1
    assert "| best blind | blind |" in text
    for part in ('| `site` | `"O"` |', "docs/images/curves-stap-localization.png", 'site="E"'):
        assert part in text
    assert dict(pages.generated_pages(tmp_path, results)) == {page: text}


@pytest.mark.parametrize("task", radar_envs.TASKS.values(), ids=radar_envs.TASKS)
def test_the_records_describe_todays_task_and_baselines(task):
    folder, rules = RESULTS / task_slug(task.id), protocol.PROTOCOLS[task.id]
    scores = Results.load(folder / "scores.json")
    assert scores.policies == baseline_names(task)
    defaults = task.configure().model_dump(mode="json")
    assert defaults | scores.settings == defaults  # a setting added since was at its default
    assert set(rules.blind) & set(scores.policies)
    over_seeds = sections.scores_over_seeds(folder)
    for name in scores.policies:
        if shipped_weights(task.id, name).exists():
            assert name in protocol.LEARNED
            assert len(over_seeds.seeds(name)) == len(load_runs(folder / name)) >= rules.min_seeds
        elif name in rules.borrowed:
            assert len(over_seeds.seeds(name)) >= rules.min_seeds
