import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from stable_baselines3 import PPO

import radar_envs
from radar_baselines import load_policy
from radar_baselines.learning.runs import Run, load_runs
from radar_baselines.learning.weights import load_weights, save_weights
from radar_baselines.ppo import PpoRecipe, learner
from radar_baselines.ppo.recipe import find_recipe
from radar_baselines.ppo.training import train
from radar_envs import evaluate

NETWORK = "radar/QuietTracking-v0"
STAP = "radar/StapLocalization-v0"
SMALL = {"n_nodes": 4, "n_epochs": 1, "epoch_s": 5, "threads": 1}
BRIEF = {"n_steps": 8, "batch_size": 16, "n_epochs": 1}
RECIPE = PpoRecipe(steps=256, n_worlds=2, hyperparameters=BRIEF, settings=SMALL)


def assert_same_weights(first, second):
    np.testing.assert_equal(*(load_weights(run / "weights.safetensors") for run in (first, second)))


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


def test_an_interrupted_run_ends_exactly_as_an_unbroken_one(unbroken, tmp_path, monkeypatch):
    started_at = []

    def interrupt_once(plan, checkpoint):
        started_at.append(checkpoint.samples)
        if len(started_at) == 3:
            raise KeyboardInterrupt
        return learner.learn_for_a_stretch(plan, checkpoint)

    monkeypatch.setattr(learner, "_FIRST_STRETCH_S", 0)
    monkeypatch.setattr(learner, "_STRETCH_S", 0)
    monkeypatch.setattr("radar_baselines.ppo.training.learn_for_a_stretch", interrupt_once)
    with pytest.raises(KeyboardInterrupt):
        train(NETWORK, tmp_path, [1], recipe=RECIPE, device="cpu")
    with pytest.raises(FileExistsError, match="steps was 256 and is now 512"):
        train(NETWORK, tmp_path, [1], recipe=RECIPE, steps=512)
    train(NETWORK, tmp_path, [1], recipe=RECIPE, device="cpu")
    assert started_at == [0, 64, 128, 128, 192]
    assert_same_weights(tmp_path / "seed-1", unbroken / "seed-1")
    pd.testing.assert_frame_equal(load_runs(tmp_path)[0].curve, load_runs(unbroken)[1].curve)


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


def test_weights_that_do_not_fit_are_refused(unbroken, tmp_path):
    with pytest.raises(ValueError, match="cannot play"):
        load_policy(unbroken / "seed-0", STAP)
    with pytest.raises(ValueError, match="several seeds"):
        load_policy(unbroken, NETWORK)
    (tmp_path / "cut.safetensors").write_bytes(b"\x10" * 20)
    with pytest.raises(ValueError, match="not a readable weights file"):
        load_policy(tmp_path / "cut.safetensors", NETWORK)


def test_a_long_curve_is_saved_small(tmp_path):
    curve = pd.DataFrame({"samples": np.arange(1, 1001), "return": np.arange(1000.0)})
    Run(NETWORK, "ppo", 0, {}, {}, {}, curve).save(tmp_path)
    saved = Run.load(tmp_path).curve
    assert len(saved) == 200
    assert list(saved.iloc[-1]) == [1000, 997]
