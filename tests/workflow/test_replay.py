import json

import pandas as pd
import pytest
from PIL import Image

import radar_envs
from radar_baselines import load_policy, record
from radar_envs.evaluation import compare

TASK = "radar/QuietTracking-v0"
SMALL = {"n_nodes": 4, "n_epochs": 1, "epoch_s": 55}


def test_a_record_is_the_episode_that_the_comparison_played(tmp_path):
    results = compare([load_policy("random-80", TASK)], TASK, 3, seed=4, **SMALL)
    record("random-80", TASK, tmp_path, episode=2, seed=4, **SMALL)
    tables = {path.stem: pd.read_csv(path) for path in tmp_path.glob("*.csv")}
    assert tables.keys() == {"steps", "actions", *radar_envs.TASKS[TASK].build(1).table_names}
    assert list(tables["steps"]["step"]) == list(range(111))
    assert tables["steps"]["reward"].sum() == pytest.approx(results.values("random-80")[2])
    assert len(tables["actions"]) == 4 * 110
    share = results.values("random-80", "radar_share")[2]
    assert tables["actions"]["action"].mean() == pytest.approx(share)
    about = json.loads((tmp_path / "episode.json").read_text())
    assert about["metrics"]["gospa_m"] == results.values("random-80", "gospa_m")[2]
    with pytest.raises(FileExistsError, match="finished"):
        record("random-80", TASK, tmp_path, episode=2, seed=4, **SMALL)


def test_a_report_gives_the_settings_and_shows_a_changed_policy(run, tmp_path):
    task, agent = "radar/StapSearch-v0", "mine=gambler:act"
    (tmp_path / "gambler.py").write_text(
        "import numpy as np\ndef act(_):\n    return np.random.uniform(-1, 1, 6)\n"
    )
    run(f"compare {task} --policy {agent} --episodes 14 --seed 3 --set site=N --out report")
    played = pd.read_csv("report/episodes.csv")
    episode = played["looks"].idxmax()
    replay = f"{task} --report report --episode {episode}"
    run(f"record {replay} --policy mine=blind --out again", 1)
    run(f"record {replay} --policy {agent} --out again")
    steps = pd.read_csv("again/steps.csv")
    assert steps["reward"].sum() == pytest.approx(played["return"][episode])
    run(f"render {replay} --policy {agent} --out again.gif")
    with Image.open("again.gif") as animation:
        assert animation.n_frames == len(steps) - 1 > 1
    assert "from 0 to 13" in run(f"record {task} --report report --episode 14", 1).err
