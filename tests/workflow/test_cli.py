import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

import radar_envs
from radar_baselines import baseline_names
from radar_envs.evaluation import Results

SMALL = "--set n_nodes=4 --set n_epochs=1 --set epoch_s=5"


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "radar_baselines", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "reproduce" in done.stdout
    assert "typer" in done.stderr
    assert "numpy" not in done.stderr


def test_list_shows_tasks_baselines_and_settings(run):
    assert all(task in run("list").out for task in radar_envs.TASKS)
    assert "ucb" in run("list mode-selection").out
    assert 'site="O"' in run("list StapLocalization").out


def test_list_survives_a_pipe_that_has_no_greek_letters():
    command = [sys.executable, "-m", "radar_baselines", "list", "stap-localization"]
    done = subprocess.run(
        command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"}
    )
    assert done.returncode == 0, done.stderr
    assert b"elevation_cells" in done.stdout


def test_compare_prints_only_json_and_saves_the_same(run, tmp_path):
    printed = run(f"compare radar/QuietTracking-v0 {SMALL} --episodes 3 --json --out scores")
    names = [entry["policy"] for entry in json.loads(printed.out)]
    assert names == baseline_names("radar/QuietTracking-v0")
    assert Results.load(tmp_path / "scores").to_json() == printed.out.strip()
    assert "finished results" in run(f"compare quiet-tracking {SMALL} --out scores", 1).err


def test_a_trained_run_is_scored_by_the_command_that_train_prints(run):
    brief = "--steps 9 --ppo n_worlds=1 --ppo n_steps=8 --ppo batch_size=32"
    printed = run(f"train quiet-tracking {SMALL} {brief} --seeds 2 --workers 1")
    table = run(printed.out.partition("radar-envs ")[2] + " --episodes 2").out
    for policy in ("runs/quiet-tracking-ppo/seed-0", "runs/quiet-tracking-ppo/seed-1", "ucb"):
        assert policy in table


def test_a_baseline_that_does_not_fit_is_left_out_with_the_reason(run):
    printed = run("compare stap-localization --episodes 2 --set azimuth_cells=20 --json")
    assert "Leaving out 'cnn'" in printed.err
    assert "radar-envs train" in printed.err
    assert "peak" in [entry["policy"] for entry in json.loads(printed.out)]


def test_render_writes_a_gif_once(run, tmp_path):
    run("render stap-localization --frames 2")
    with Image.open(tmp_path / "stap-localization.gif") as animation:
        assert animation.n_frames == 2
    assert "already exists" in run("render stap-localization", 1).err


def test_the_example_agents_choose_both_modes(run):
    shutil.copy(Path(__file__).parents[2] / "examples" / "my_agent.py", ".")
    policies = "--policy my_agent:fill_gaps --policy turns=my_agent:FillGapsInTurn"
    entries = json.loads(run(f"compare quiet-tracking {policies} --set n_epochs=1 --json").out)
    assert [0 < entry["metrics"]["radar_share"]["mean"] < 1 for entry in entries] == [True, True]
    assert [entry["policy"] for entry in entries] == ["my_agent:fill_gaps", "turns"]


def test_what_a_policy_prints_stays_out_of_the_json(run, tmp_path):
    (tmp_path / "agents").mkdir()
    (tmp_path / "agents/chatty.py").write_text(
        "print(1)\ndef act(_):\n    print(2)\n    return 1\n"
    )
    printed = run(
        f"compare mode-selection {SMALL} --episodes 2 --policy agents/chatty.py:act --json"
    )
    assert json.loads(printed.out)[0]["metrics"]["radar_share"] == {"mean": 1, "low": 1, "high": 1}
    (tmp_path / "agents/json.py").write_text("def loads(_):\n    return 1\n")
    assert "rename" in run("compare mode-selection --policy agents/json.py:loads", 1).err


def test_a_fault_in_a_users_policy_is_placed(run, tmp_path):
    (tmp_path / "faulty.py").write_text("def act(observation):\n    return observation[999]\n")
    error = run(f"compare mode-selection {SMALL} --policy faulty:act", 1).err
    assert "IndexError" in error
    assert "the policy 'faulty:act'; faulty.py, line 2" in error


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("list radar/Nothing-v0", "unknown task"),
        ("compare mode-selection --set n_node=3", "did you mean 'n_nodes'"),
        ("compare mode-selection --set n_nodes", "KEY=VALUE"),
        ("compare mode-selection --set n_nodes=3 --set n_nodes=4", "twice"),
        ("compare mode-selection --set workers=2", "unknown setting 'workers'"),
        ("compare mode-selection --set traffic=missing.csv", "missing.csv"),
        ("compare mode-selection --policy peak", "baselines (radar-only"),
        ("compare mode-selection --policy nowhere:act", "cannot import"),
        ("compare mode-selection --policy a=ucb --policy a=radar-only", "label 'a'"),
        ("compare mode-selection --policy ucb=radar-only --baselines", "label 'ucb'"),
        ("train mode-selection --policy cnn", "only 'ppo'"),
        ("train mode-selection --device abacus", "abacus"),
        ("train mode-selection --ppo n_step=3", "n_step"),
        ("train mode-selection --ppo n_worlds=many", "n_worlds"),
        ("train mode-selection --seed 1 --seed 1", "distinct"),
        ("render mode-selection --out film.mp4", ".gif"),
        ("dataset mode-selection --out data", "only radar/StapLocalization-v0"),
        ("reproduce mode-selection --origin 1 2", "only to the localization"),
    ],
)
def test_bad_input_gets_one_line_that_names_the_cause(run, command, cause):
    printed = run(command, 1)
    (line,) = [line for line in printed.err.splitlines() if "compiling" not in line]
    assert cause in line
    assert "traceback" not in line
    assert not printed.out
