import contextlib
import io
import itertools
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy
import torch
from gymnasium import spaces
from stable_baselines3 import PPO

import radar_envs
from radar_baselines import load_policy
from radar_baselines.learning import loop
from radar_baselines.learning.checkpoints import Checkpoint
from radar_baselines.learning.runs import Run, curves_figure, load_runs
from radar_baselines.learning.weights import load_weights, save_weights
from radar_baselines.mappo import MappoRecipe
from radar_baselines.mappo.training import train as train_mappo
from radar_baselines.ppo import PpoRecipe
from radar_baselines.ppo.recipe import find_recipe
from radar_baselines.ppo.training import train
from radar_baselines.stap import fitting
from radar_baselines.stap import training as stap_training
from radar_envs import evaluate
from radar_envs.simulator import Simulator

NETWORK = "radar/QuietTracking-v0"
STAP = "radar/StapLocalization-v0"
SMALL = {"n_nodes": 4, "n_epochs": 1, "epoch_s": 5, "threads": 1}
BRIEF = {"n_steps": 8, "batch_size": 16, "n_epochs": 1}
RECIPE = PpoRecipe(steps=256, n_worlds=2, hyperparameters=BRIEF, settings=SMALL)


def assert_same_weights(first, second):
    np.testing.assert_equal(*(load_weights(run / "weights.safetensors") for run in (first, second)))


@pytest.fixture
def interrupted(monkeypatch):
    """A block whose training is stopped after some stretches, of one rollout or epoch each."""

    @contextlib.contextmanager
    def block(after):
        learn, count = loop.learn_for_a_stretch, itertools.count()

        def learn_or_stop(*arguments):
            if next(count) == after:
                raise KeyboardInterrupt
            return learn(*arguments)

        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(loop, "_stretch_s", lambda *_: 0)
            patch.setattr(loop, "learn_for_a_stretch", learn_or_stop)
            yield

    return block


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    train(NETWORK, folder, [0, 1], recipe=RECIPE, device="cpu", workers=1)
    return folder


def test_each_seed_leaves_its_settings_cost_and_curve(unbroken):
    first, second = load_runs(unbroken)
    assert (first.seed, second.seed) == (0, 1)
    assert first.settings["n_nodes"] == 4
    assert first.training["hyperparameters"] == BRIEF
    assert first.cost["samples"] == 256
    assert list(first.curve["samples"]) == [64, 128, 192, 256]
    assert list(first.curve["return"].notna()) == [False, True, True, True]  # 10 steps an episode
    assert not first.curve.equals(second.curve)
    with pytest.raises(FileExistsError, match="finished"):
        train(NETWORK, unbroken, [0, 1], recipe=RECIPE)


def test_an_interrupted_run_ends_exactly_as_an_unbroken_one(unbroken, tmp_path, interrupted):
    with interrupted(after=2):
        train(NETWORK, tmp_path, [1], recipe=RECIPE, device="cpu")
    assert Checkpoint.load(tmp_path / "job-pieces", "seed-1").samples == 128
    with pytest.raises(FileExistsError, match="steps was 256 and is now 512"):
        train(NETWORK, tmp_path, [1], recipe=RECIPE, steps=512)
    train(NETWORK, tmp_path, [1], recipe=RECIPE, device="cpu")
    assert_same_weights(tmp_path / "seed-1", unbroken / "seed-1")
    pd.testing.assert_frame_equal(load_runs(tmp_path)[0].curve, load_runs(unbroken)[1].curve)


@pytest.mark.parametrize("policy", ["mappo", "mappo-central"])
def test_interrupted_mappo_ends_exactly_as_an_unbroken_run(policy, tmp_path, interrupted):
    recipe = MappoRecipe(
        steps=2000, n_worlds=4, rollout_steps=10, node_counts=(4, 3, 4), settings=SMALL
    )
    keywords = {"policy": policy, "recipe": recipe, "device": "cpu"}
    (whole,) = train_mappo(NETWORK, tmp_path / "whole", **keywords)
    with interrupted(after=2):
        train_mappo(NETWORK, tmp_path / "broken", **keywords)
    (resumed,) = train_mappo(NETWORK, tmp_path / "broken", **keywords)
    assert list(whole.curve["samples"]) == [440, 880, 1320, 1760, 2200]
    pd.testing.assert_frame_equal(resumed.curve, whole.curve)
    assert_same_weights(tmp_path / "broken/seed-0", tmp_path / "whole/seed-0")


def test_a_version_1_ppo_job_resumes_from_its_model_and_curve(tmp_path):
    """The fixture is what release 0.1.0 left when it was stopped at 128 samples."""
    shutil.unpack_archive(Path(__file__).with_name("ppo-job-version-1.zip"), tmp_path)
    old = Checkpoint.load(tmp_path / "job-pieces", "seed-1")
    before = PPO.load(io.BytesIO(old.model))
    recipe = replace(RECIPE, policy_kwargs={"net_arch": [4]})
    settings = {"target_density_per_km2": 0.02}
    (run,) = train(NETWORK, tmp_path, [1], recipe=recipe, settings=settings, device="cpu")
    assert list(run.curve["samples"]) == [64, 128, 192, 256]
    np.testing.assert_allclose(run.curve[:2], pd.DataFrame(old.curve), rtol=1e-4)
    assert run.cost["wall_s"] >= round(old.wall_s, 1) > 0
    assert "cpu_s" not in run.cost
    after = PPO.load(tmp_path / "seed-1/model.zip")
    assert (before._n_updates, after._n_updates) == (2, 4)
    moved = after.policy.parameters_to_vector() - before.policy.parameters_to_vector()
    assert 0 < np.abs(moved).max() < 2e-3


def test_a_version_1_fit_resumes_exactly(tmp_path, monkeypatch, interrupted):
    """Version 1 was a weights file of the same arrays, with `curve` and `wall_s` among them."""
    recipe = replace(fitting.RECIPES["cnn"], tensors=32, samples=96, batch_size=16)
    monkeypatch.setitem(fitting.RECIPES, "cnn", recipe)
    keywords = {"settings": {"range_bins": 2, "elevation_cells": 10}, "device": "cpu"}
    (whole,) = stap_training.train("cnn", tmp_path / "whole", **keywords)
    with interrupted(after=1):
        stap_training.train("cnn", tmp_path / "old", **keywords)
    pieces = tmp_path / "old/job-pieces"
    state = Checkpoint.load(pieces, "seed-0")
    (pieces / "seed-0.zip").unlink()
    counts = {"curve": pd.DataFrame(state.curve).to_numpy(), "wall_s": 1000.0}
    save_weights(pieces / "seed-0.safetensors", safetensors.numpy.load(state.model) | counts, {})
    (resumed,) = stap_training.train("cnn", tmp_path / "old", **keywords)
    assert resumed.cost["wall_s"] >= 1000
    pd.testing.assert_frame_equal(resumed.curve, whole.curve)
    assert_same_weights(tmp_path / "old/seed-0", tmp_path / "whole/seed-0")


def test_a_cluster_trains_the_same_weights(unbroken, scheduler, tmp_path):
    train(NETWORK, tmp_path, [0, 1], recipe=RECIPE, device="cpu", scheduler=scheduler)
    for seed in ("seed-0", "seed-1"):
        assert_same_weights(tmp_path / seed, unbroken / seed)


def test_ppo_learns_a_users_own_reward(tmp_path):
    radar_envs.register_task("tests/Hush-v0", NETWORK, reward=lambda info: -info["radar_share"])
    task = radar_envs.TASKS.pop("tests/Hush-v0")
    fast = {"n_steps": 10, "batch_size": 160, "learning_rate": 3e-3, "gamma": 0.0}
    (run,) = train(
        task, tmp_path, recipe=replace(RECIPE, steps=3200, n_worlds=8, hyperparameters=fast)
    )
    assert run.curve["return"].iloc[0] == pytest.approx(-5, abs=1)
    assert run.curve["return"].iloc[-1] > -1
    assert evaluate(load_policy(tmp_path, task), task, 3, **SMALL)["radar_share"].mean == 0


@pytest.mark.parametrize(
    ("task", "activation"),
    [*((NETWORK, name) for name in ("Tanh", "ReLU", "SiLU", "GELU")), (STAP, "Tanh"), (STAP, None)],
)
def test_the_exported_weights_act_as_the_model_does(task, activation, tmp_path):
    recipe = replace(RECIPE, steps=16, settings=SMALL if task == NETWORK else {})
    if activation:
        layers = {"activation_fn": getattr(torch.nn, activation), "net_arch": [8, 6, 4]}
        recipe = replace(recipe, policy_kwargs=layers)
    else:
        own = find_recipe(radar_envs.TASKS[task])
        recipe = replace(recipe, policy=own.policy, policy_kwargs=own.policy_kwargs)
    train(task, tmp_path, recipe=recipe, device="cpu")
    model, policy = PPO.load(tmp_path / "seed-0/model.zip"), load_policy(tmp_path, task)
    rows = np.random.default_rng(0).uniform(0, 3, (40, *model.observation_space.shape)).astype("f4")
    policy.reset(None, [])
    actions = policy.act(rows[:, None] if task == NETWORK else rows)
    expected, _ = model.predict(rows, deterministic=True)
    np.testing.assert_allclose(actions.ravel(), expected.ravel(), atol=1e-5)


class Echo(Simulator):
    """One step, in which any action will do."""

    observation_space = spaces.Box(0, 3, (5,), np.float32)

    def _start(self, worlds, keys):
        pass

    def _advance(self, worlds, actions):
        self.terminated[worlds] = True

    def observe(self):
        return np.ones((self.n_worlds, 5), np.float32)

    def reward(self):
        return np.zeros(self.n_worlds)


@pytest.mark.parametrize(
    "space",
    [
        spaces.Discrete(4),
        spaces.MultiDiscrete([3, 2, 5]),
        spaces.MultiBinary(3),
        spaces.Box(-0.001, 1, (2, 3), np.float32),
    ],
    ids=str,
)
def test_ppo_plays_a_users_own_simulator_with_any_actions(space, tmp_path, monkeypatch):
    monkeypatch.setattr(Echo, "action_space", space, raising=False)
    radar_envs.register_task(task := f"tests/Echo{type(space).__name__}-v0", Echo)
    try:
        train(task, tmp_path, steps=1, device="cpu")
        policy = load_policy(tmp_path, task)
    finally:
        del radar_envs.TASKS[task]
    rows = np.random.default_rng(0).uniform(0, 3, (40, 5)).astype("f4")
    expected, _ = PPO.load(tmp_path / "seed-0/model.zip").predict(rows, deterministic=True)
    assert len(np.unique(expected)) > 1
    np.testing.assert_allclose(policy.act(rows), expected, atol=1e-5)


def test_sampled_weights_follow_their_softmax(unbroken, tmp_path):
    arrays, about = load_weights(unbroken / "seed-0/weights.safetensors")
    arrays["action_net.weight"] *= 0
    arrays["action_net.bias"] = np.log([0.2, 0.8])
    save_weights(tmp_path / "w.safetensors", arrays, about | {"sample_actions": True})
    policy = load_policy(tmp_path / "w.safetensors", NETWORK)
    share = evaluate(policy, NETWORK, 30, **SMALL)["radar_share"]
    assert share.mean == pytest.approx(0.8, abs=0.04)


def test_dense_weights_play_without_torch(unbroken):
    script = f"""
import sys
sys.modules["torch"] = None
from radar_baselines import load_policy
from radar_envs import evaluate
print(evaluate(load_policy({str(unbroken / "seed-0")!r}, {NETWORK!r}), {NETWORK!r}, 2, **{SMALL}))
"""
    assert "gospa_m" in subprocess.check_output([sys.executable, "-c", script], text=True)


def test_ppo_reads_the_rows_that_it_was_trained_on():
    plain, wide = (
        evaluate(load_policy("ppo", NETWORK), NETWORK, 2, **SMALL, observed_tracks=rows)
        for rows in (0, 3)
    )
    assert plain["return"].mean == wide["return"].mean


def test_weights_that_do_not_fit_are_refused(unbroken, tmp_path):
    with pytest.raises(ValueError, match="cannot play"):
        load_policy(unbroken / "seed-0", STAP)
    (tmp_path / "cut.safetensors").write_bytes(b"\x10" * 20)
    with pytest.raises(ValueError, match="not a readable weights file"):
        load_policy(tmp_path / "cut.safetensors", NETWORK)


def test_a_long_curve_is_saved_small(tmp_path):
    curve = pd.DataFrame({"samples": np.arange(1, 1001), "return": np.arange(1000.0)})
    Run(NETWORK, "ppo", 0, {}, {}, {}, curve).save(tmp_path)
    saved = Run.load(tmp_path).curve
    assert len(saved) == 200
    assert list(saved.iloc[-1]) == [1000, 997]


@pytest.mark.parametrize(
    ("ended", "plotted"),
    [
        (range(12), "return"),
        ([2, 5, 9], "return"),
        ([11], "reward_per_step"),
        ([3, 4, 5, 10, 11], "reward_per_step"),
    ],
)
def test_a_curve_shows_returns_only_where_episodes_end_steadily(ended, plotted):
    returns = pd.Series(1.0, list(ended))
    curve = pd.DataFrame({"samples": pd.Series(range(12)), "return": returns, "reward_per_step": 0})
    (panel,) = curves_figure([[Run("task", "ppo", 0, {}, {}, {}, curve)]]).axes
    assert panel.get_ylabel() == f"{plotted} in training"
