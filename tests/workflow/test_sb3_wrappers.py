"""A model's score must be what it earns in a plain loop through the wrappers it was trained in."""

import json

import gymnasium
import numpy as np
import pytest
from gymnasium import wrappers
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import (
    DummyVecEnv,
    SubprocVecEnv,
    VecEnvWrapper,
    VecFrameStack,
    VecNormalize,
)

from radar_baselines import load_policy
from radar_envs import evaluate
from radar_envs.network.layout import Observation
from radar_envs.sb3 import make_vec_env
from radar_envs.seeding import Purpose, spawn_seeds

TASK = "radar/StapAdaptation-v0"
SMALL = {"labelled_targets": 1, "scored_targets": 3, "elevation_cells": 1, "site": "O"}
NETWORK = "radar/ModeSelection-v0"
FEW_NODES = {"n_nodes": 4, "n_epochs": 1, "epoch_s": 5}


def trained(env):
    model = PPO("MlpPolicy", env, n_steps=8, batch_size=8, n_epochs=1, seed=0).learn(16)
    model.policy.action_net.weight.data *= 30  # so that what it sees matters
    return model


def in_gym(*layers):
    env = gymnasium.make(TASK, **SMALL)
    for layer in layers:
        env = layer(env)
    return DummyVecEnv([lambda: env])


def plain_return(model, episode):
    env = model.get_env()
    if normalizer := model.get_vec_normalize_env():
        normalizer.training = normalizer.norm_reward = False
    if env.has_attr("update_running_mean"):
        env.env_method("set_wrapper_attr", "update_running_mean", False)
    (simulator,) = env.get_attr("simulator", [0])
    simulator.reset = lambda *_, **__: type(simulator).reset(
        simulator, spawn_seeds(0, Purpose.EVALUATION, [episode])
    )
    observations, total, ended = env.reset(), 0.0, [False]
    while not ended[0]:
        observations, rewards, ended, _ = env.step(model.predict(observations, None, None, True)[0])
        total += rewards.mean()
    return total


def rescaled(env):
    return wrappers.RescaleObservation(env, np.float32(-1), np.float32(1))


def wide_actions(env):
    return wrappers.RescaleAction(env, np.float32(-5), np.float32(5))


def stacked(env):
    return wrappers.FrameStackObservation(env, 3)


ENVIRONMENTS = {
    "VecNormalize": lambda: VecNormalize(make_vec_env(TASK, **SMALL)),
    "VecFrameStack": lambda: VecNormalize(VecFrameStack(make_vec_env(TASK, **SMALL), 3)),
    "NormalizeObservation": lambda: in_gym(wrappers.NormalizeObservation),
    "RescaleObservation": lambda: in_gym(rescaled),
    "RescaleAction": lambda: in_gym(wide_actions),
    "all": lambda: VecNormalize(in_gym(rescaled, stacked, wide_actions)),
}


@pytest.mark.parametrize("name", ENVIRONMENTS)
def test_a_model_is_scored_as_it_was_trained_or_refused(name, tmp_path):
    model = trained(env := ENVIRONMENTS[name]())
    model.save(path := tmp_path / "model.zip")
    live = evaluate(model, TASK, 3, **SMALL).episodes["return"]
    for agent in (path, PPO.load(path), model.policy):
        with pytest.raises(ValueError, match="the environment that it was trained in"):
            evaluate(agent, TASK, 3, **SMALL)
        given = evaluate(load_policy(agent, TASK, env=env), TASK, 3, **SMALL)
        np.testing.assert_array_equal(given.episodes["return"], live)
    assert live[2] == pytest.approx(plain_return(model, 2), rel=1e-4)


def test_each_node_has_its_own_frames():
    model = trained(VecNormalize(VecFrameStack(make_vec_env(NETWORK, **FEW_NODES), 2)))
    # Radiate when the newer frame says that the node has been idle, and the older one does not.
    for layer in (*model.policy.mlp_extractor.policy_net[::2], model.policy.action_net):
        layer.weight.data[:], layer.bias.data[:] = 0, 0
        layer.weight.data[1, 1] = 1
    first = model.policy.mlp_extractor.policy_net[0].weight.data
    idle = Observation.TIME_SINCE_RADAR
    first[1, 1], first[1, first.shape[1] // 2 + idle], first[1, idle] = 0, 1, -0.5
    results = evaluate(model, NETWORK, 3, **FEW_NODES)
    assert 0 < results["radar_share"].mean < 1
    assert results.episodes["return"][2] == pytest.approx(plain_return(model, 2), rel=1e-4)


def test_the_command_line_takes_saved_scales_or_a_function(run, tmp_path):
    model = trained(env := ENVIRONMENTS["VecNormalize"]())
    model.save("model")
    env.save("scales.pkl")
    (tmp_path / "my_envs.py").write_text(f"""
from stable_baselines3.common.vec_env import VecNormalize
from radar_envs.network.layout import Observation
from radar_envs.sb3 import make_vec_env
def make():
    return VecNormalize.load("scales.pkl", make_vec_env({TASK!r}, **{SMALL}))
""")
    settings = " ".join(f"--set {name}={value}" for name, value in SMALL.items())
    policies = "--policy a=model,env=scales.pkl --policy b=model.zip,env=my_envs:make"
    entries = json.loads(run(f"compare {TASK} {settings} {policies} --episodes 3 --json").out)
    expected = evaluate(model, TASK, 3, **SMALL)["return"].mean
    assert [entry["metrics"]["return"]["mean"] for entry in entries] == [expected, expected]


@pytest.mark.parametrize("norm_obs", [True, False])
def test_a_model_that_was_loaded_and_saved_again(norm_obs, tmp_path):
    model = trained(env := VecNormalize(make_vec_env(TASK, **SMALL), norm_obs=norm_obs))
    model.save(first := tmp_path / "first.zip")
    PPO.load(first, env).save(again := tmp_path / "again.zip")
    with pytest.raises(ValueError, match="trained under VecNormalize"):
        load_policy(again, TASK)
    expected = evaluate(model, TASK, 2, **SMALL)["return"]
    assert evaluate(load_policy(again, TASK, env=env), TASK, 2, **SMALL)["return"] == expected
    if not norm_obs:
        assert evaluate(first, TASK, 2, **SMALL)["return"] == expected


def test_scales_that_were_never_learned_are_refused(tmp_path):
    trained(ENVIRONMENTS["VecNormalize"]()).save(path := tmp_path / "model.zip")
    with pytest.raises(ValueError, match="has seen no observation"):
        evaluate(PPO.load(path, ENVIRONMENTS["VecNormalize"]()), TASK, 2, **SMALL)
    with pytest.raises(ValueError, match="does not hold its scales"):
        load_policy(path, TASK, env=make_vec_env(TASK, **SMALL))


class Halved(VecEnvWrapper):
    def reset(self):
        return self.venv.reset() / 2

    def step_wait(self):
        observations, *rest = self.venv.step_wait()
        return observations / 2, *rest


class SeesReward(gymnasium.Wrapper):
    def step(self, action):
        observation, reward, *rest = self.env.step(action)
        return observation + reward, reward, *rest


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Halved(make_vec_env(TASK, **SMALL)), "behind Halved"),
        (lambda: in_gym(SeesReward), "wrappers SeesReward .* read the reward"),
        (lambda: in_gym(lambda env: wrappers.MaxAndSkipObservation(env, 2)), "repeat"),
    ],
)
def test_a_wrapper_that_cannot_be_applied_is_refused(make, cause):
    with pytest.raises(ValueError, match=cause):
        evaluate(PPO("MlpPolicy", make()), TASK, 2, **SMALL)


def test_wrappers_in_another_process_are_not_overlooked():
    def make():
        return wrappers.TransformObservation(gymnasium.make(TASK, **SMALL), np.sqrt, None)

    env = SubprocVecEnv([make], start_method="fork")
    try:
        with pytest.raises(ValueError, match="TransformObservation is in another process"):
            evaluate(PPO("MlpPolicy", env), TASK, 2, **SMALL)
    finally:
        env.close()
