import errno
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

import radar_envs.stap.dataset_files
from radar_baselines import baseline_names
from radar_baselines.cli.parsing import given_settings, parse_policy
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


@pytest.mark.parametrize("task", ["", *radar_envs.TASKS])
def test_list_fits_80_columns(run, task):
    assert max(map(len, run(f"list {task}").out.splitlines())) <= 80


@pytest.mark.parametrize(
    "name", ["compare", "tune", "sweep", "train", "render", "record", "dataset"]
)
def test_a_command_that_takes_set_takes_config(run, name, tmp_path):
    (tmp_path / "scene.toml").write_text("snapshot = 20")
    rest = {"sweep": "site=O,N", "dataset": "--out data"}.get(name, "")
    error = run(f"{name} stap-localization {rest} --config scene.toml", 1).err
    assert "did you mean 'snapshots'" in error


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_config_file_gives_settings_and_paths_from_its_own_folder(encoding, tmp_path):
    (path := tmp_path / "scene.toml").write_text(
        'n_nodes = 3  # few\r\nn_epochs = 2\r\nterrain = ["a.tif", "~/b.tif"]\r\n',
        encoding,
        newline="",
    )
    tiles = [str(tmp_path / "a.tif"), str(Path.home() / "b.tif")]
    assert given_settings(["n_epochs=5"], path) == {"n_nodes": 3, "n_epochs": 5, "terrain": tiles}


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"n_nodes: 3", "not valid TOML.*line 1"), ("n_nodes = 3".encode("utf-16"), "not UTF-8")],
)
def test_a_config_file_that_cannot_be_read_is_named(content, cause, tmp_path):
    (path := tmp_path / "scene.toml").write_bytes(content)
    with pytest.raises(ValueError, match=f"scene.toml' is {cause}"):
        given_settings([], path)


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("periodic", (None, "periodic", {})),
        ("slow=periodic,period=9, burst=1", ("slow", "periodic", {"period": 9, "burst": 1})),
        ("m:Mine,gains=[1,2],mode=a", (None, "m:Mine", {"gains": [1, 2], "mode": "a"})),
        ("lr=1,n=2", (None, "lr=1,n=2", {})),
        ("a=lr=1,n=2,transfer=true", ("a", "lr=1,n=2", {"transfer": True})),
    ],
)
def test_a_policy_has_a_label_a_source_and_parameters(text, parts, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "lr=1,n=2").mkdir()
    assert parse_policy(text) == parts


def test_list_survives_a_pipe_that_has_no_greek_letters():
    command = [sys.executable, "-m", "radar_baselines", "list", "stap-localization"]
    done = subprocess.run(
        command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"}
    )
    assert done.returncode == 0, done.stderr
    assert b"elevation_cells" in done.stdout


def test_a_disk_that_fills_during_dataset_is_named_and_loses_nothing(run, monkeypatch):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    run_queue = radar_envs.stap.dataset_files.run_queue

    def with_little_room(*arguments, **keywords):
        for finished in run_queue(*arguments, **keywords):
            resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))
            yield finished

    with monkeypatch.context() as patch:
        patch.setattr("radar_envs.stap.dataset_files.run_queue", with_little_room)
        try:
            error = run("dataset --out data -n 8", 1).err
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert os.strerror(errno.EFBIG) in error
    assert "'data' keeps what is done" in error
    run("dataset --out data -n 8")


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
    assert re.search(r"^runs/quiet-tracking-ppo +2 .*^ucb", table, re.MULTILINE | re.DOTALL)
    error = run(f"render quiet-tracking {SMALL} --policy runs/quiet-tracking-ppo", 1).err
    assert "several seeds; name one, such as 'runs/quiet-tracking-ppo/seed-0'" in error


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
        ("compare mode-selection --policy periodic,perod=3", "its parameters are period"),
        ("compare mode-selection --policy periodic,period=often", "period='often'"),
        ("compare mode-selection --metric gospa", "unknown metric 'gospa'"),
        ("compare mode-selection --config nowhere.toml", "nowhere.toml"),
        ("compare mode-selection --policy ucb --device abacus", "device='abacus'"),
        ("tune mode-selection --policy ucb", "no parameter to tune"),
        ("tune mode-selection --policy ppo", "no parameter to tune"),
        ("sweep mode-selection n_nodes", "KEY=A,B"),
        ("sweep mode-selection n_nodes=3,0", "n_nodes=0"),
        ("sweep mode-selection n_nodes=3,3", "twice"),
        ("sweep mode-selection n_nodes=3,4 --set n_nodes=5", "cannot also be set"),
        ("record mode-selection --report old --seed 3", "leave those out"),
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
