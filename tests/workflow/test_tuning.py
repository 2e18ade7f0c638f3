"""On a task whose best parameters are known: the reward peaks when the action meets `goal`."""

import json
from typing import Annotated

import gymnasium
import numpy as np
import pandas as pd
import pytest
from gymnasium import spaces
from pydantic import Field

import radar_envs
from radar_baselines import catalog, load_policy, sweep, sweeps, tune
from radar_envs.evaluation import Sweep
from radar_envs.seeding import Purpose, spawn_seeds, stream_key
from radar_envs.settings import Settings
from radar_envs.simulator import Simulator

KEYS_PLAYED = set()
QUICK = {"episodes": 4, "trials": 40, "tuning_episodes": 2, "workers": 1, "progress": False}


class AimSettings(Settings):
    goal_m: float = 4.0


class Aim(Simulator):
    settings_type = AimSettings
    observation_space = spaces.Box(0, 1, (1,))
    action_space = spaces.Box(-1e3, 1e3, (3,))

    def __init__(self, config, n_worlds):
        super().__init__(config, n_worlds)
        self.error_m = np.zeros(n_worlds)

    def _start(self, worlds, keys):
        KEYS_PLAYED.update(keys.tolist())
        self.error_m[worlds] = keys % 100 / 1e3

    def _advance(self, worlds, actions):
        self.error_m[worlds] += abs(actions[worlds] - [self.config.goal_m, 7, -0.5]).sum(axis=1)
        self.terminated[worlds] = True

    def observe(self):
        return np.zeros((self.n_worlds, 1), np.float32)

    def reward(self):
        return -self.error_m

    def episode_metrics(self):
        return {"error_m": self.error_m.copy()}


class Fixed(radar_envs.Policy):
    def __init__(
        self, reach: float = 1.0, count: int = 3, tilt: Annotated[float, Field(ge=-1, le=1)] = 0.8
    ):
        self.action = [reach, count, tilt]

    def act(self, observations):
        return np.tile(self.action, (len(observations), 1))


class Choosy(Fixed):
    def reset(self, config, rngs):
        if config.goal_m > 3:
            raise ValueError("too far")


@pytest.fixture
def task(monkeypatch):
    radar_envs.register_task("tests/Aim-v0", Aim)
    monkeypatch.setattr(catalog, "_baselines", lambda task: {"fixed": "fixed"})
    monkeypatch.setattr(catalog, "pkgutil", type("", (), {"resolve_name": lambda name: Fixed}))
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda _, path, **__: path.touch())
    yield "tests/Aim-v0"
    del radar_envs.TASKS["tests/Aim-v0"], gymnasium.registry["tests/Aim-v0"]


def test_tuning_finds_the_best_parameters_without_seeing_an_evaluation_world(task):
    KEYS_PLAYED.clear()
    found = tune("fixed", task, episodes=2, trials=200, progress=False, goal_m=9)
    assert found.parameters == pytest.approx({"reach": 9, "count": 7, "tilt": -0.5}, abs=0.4)
    assert found.gain.mean == pytest.approx(8 + 4 + 1.3, abs=0.6)
    assert str(found).startswith("fixed,reach=")
    tuning = [each for seed in (0, 1) for each in spawn_seeds(seed, Purpose.TUNING, range(4))]
    assert {int(stream_key(each)) for each in tuning} >= KEYS_PLAYED


def test_tuning_keeps_what_is_fixed_and_defaults_that_are_best(task):
    found = tune("fixed", task, 2, fixed={"count": 2, "tilt": 0}, progress=False, goal_m=1)
    assert found.parameters == {"count": 2, "tilt": 0, "reach": 1}
    assert found.gain.mean == 0


def test_parameters_reach_a_baseline_within_their_range(task):
    assert load_policy("fixed", task, count=5).action == [1, 5, 0.8]
    assert load_policy("fixed", task, count=5).name == "fixed,count=5"
    with pytest.raises(ValueError, match="tilt=2"):
        load_policy("fixed", task, tilt=2)


def test_a_sweep_retunes_named_baselines_at_each_value(task, capsys):
    policies = {"tuned": "fixed", "untuned": load_policy("fixed", task), "choosy": Choosy}
    swept = sweep(policies, task, "goal_m", np.array([2.0, 20.0]), **QUICK)
    reaches = [tuned["tuned"]["reach"] for tuned in swept.tuned]
    assert reaches == pytest.approx([2, 20], rel=0.3)
    assert swept[20]["untuned", "error_m"].mean == pytest.approx(19 + 4 + 1.3, abs=0.1)
    assert swept[20].difference("tuned", "untuned").low > 15
    assert "Leaving out 'choosy' at goal_m=20.0: too far" in capsys.readouterr().err
    assert swept.table().splitlines()[-1].endswith("n/a")
    assert r"Error (m) $\downarrow$ & tuned & \textbf" in swept.table(
        "latex", ["return", "error_m"]
    )
    with pytest.raises(ValueError, match="too far"):
        sweep(policies, task, "goal_m", [10, 20], **QUICK)


def test_a_sweep_resumes_without_tuning_again(task, tmp_path, monkeypatch):
    tunings = []

    def interrupt_once(*arguments, **keywords):
        tunings.append(keywords["goal_m"])
        if len(tunings) == 2:
            raise KeyboardInterrupt
        return tune(*arguments, **keywords)

    monkeypatch.setattr(sweeps, "tune", interrupt_once)
    arguments = (["fixed", Fixed(2)], task, "goal_m", [2, 5])
    with pytest.raises(KeyboardInterrupt):
        sweep(*arguments, out=tmp_path, **QUICK)
    with pytest.raises(FileExistsError, match="trials was 40 and is now 9"):
        sweep(*arguments, out=tmp_path, **QUICK | {"trials": 9})
    resumed, repeated = (sweep(*arguments, out=tmp_path, **QUICK) for _ in range(2))
    assert tunings == [2, 5, 5]
    unbroken = sweep(*arguments, **QUICK)
    for swept in (resumed, repeated, Sweep.load(tmp_path)):
        pd.testing.assert_frame_equal(swept.summary(), unbroken.summary())
        assert swept.tuned == unbroken.tuned


def test_a_cluster_sweeps_and_tunes_alike(scheduler):
    arguments = (["raster"], "radar/StapSearch-v0", "look_price_m", [5, 80], 2)
    keywords = {"trials": 10, "tuning_episodes": 2, "progress": False}
    here = sweep(*arguments, workers=1, **keywords)
    there = sweep(*arguments, scheduler=scheduler, **keywords)
    assert there.tuned == here.tuned
    pd.testing.assert_frame_equal(there.summary(), here.summary(), check_exact=True)


def test_the_policy_that_tune_prints_can_be_compared(run, task):
    printed = run(f"tune {task} --episodes 2 --set goal_m=3").out
    policy = printed.split("--policy ")[1].strip()
    entries = json.loads(
        run(f"compare {task} --set goal_m=3 --policy {policy} --baselines --json").out
    )
    tuned, untuned = (entry["metrics"]["error_m"]["mean"] for entry in entries)
    assert tuned < untuned / 3


def test_the_command_line_retunes_only_what_has_no_parameters(run, task, tmp_path):
    policies = "--policy a=fixed --policy b=fixed,count=7 --tuning-episodes 2 --trials 9"
    printed = run(f"sweep {task} goal_m=2,5 {policies} --metric error_m=Miss --out swept").out
    assert "error_m on tests/Aim-v0" in printed
    assert [[*tuned] for tuned in Sweep.load("swept").tuned] == [["a"], ["a"]]
    assert "Miss" in (tmp_path / "swept/table.tex").read_text()
    again = run(f"sweep {task} goal_m=2,5 {policies} --out swept --json").out
    assert json.loads(again) == json.loads(Sweep.load("swept").to_json())
