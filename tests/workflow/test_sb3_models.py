import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import RecurrentPPO
from stable_baselines3 import DQN, PPO, SAC

from radar_envs import evaluate
from radar_envs.evaluation import as_policy, run_episodes
from radar_envs.sb3 import make_vec_env

NETWORK = "radar/ModeSelection-v0"
STAP = "radar/StapLocalization-v0"
SMALL = {"n_nodes": 4, "n_epochs": 1, "epoch_s": 5}
ON_POLICY = {"n_steps": 8, "batch_size": 8, "n_epochs": 1}


@pytest.mark.parametrize(
    ("algorithm", "task", "settings", "central", "keywords"),
    [
        (PPO, NETWORK, SMALL, False, ON_POLICY),
        (PPO, NETWORK, SMALL, True, ON_POLICY),
        (RecurrentPPO, NETWORK, SMALL, False, ON_POLICY),
        (DQN, NETWORK, SMALL, False, {"buffer_size": 100}),
        (SAC, STAP, {}, False, {"buffer_size": 100}),
    ],
)
def test_a_model_and_its_file_act_as_sb3_does(
    algorithm, task, settings, central, keywords, tmp_path
):
    env = make_vec_env(task, 2, seed=0, central=central, **settings)
    network = "MlpLstmPolicy" if algorithm is RecurrentPPO else "MlpPolicy"
    model = algorithm(network, env, seed=0, **keywords).learn(8)
    model.save(tmp_path / "model")
    policies = [as_policy(agent, task) for agent in (model, tmp_path / "model")]
    rng, memory = np.random.default_rng(0), None
    for policy in policies:
        policy.reset(env.config, [rng, rng])
    for _ in range(6):
        rows = rng.normal(0, 3, (env.num_envs, *env.observation_space.shape)).astype(np.float32)
        expected, memory = model.predict(rows, memory, deterministic=True)
        batch = rows.reshape(2, 4, -1) if env.slots_per_world > 1 else rows
        for policy in policies:
            np.testing.assert_array_equal(np.ravel(policy.act(batch)), expected.ravel())
    assert np.isfinite(evaluate(model, task, 2, **settings)["return"].mean)


def test_a_central_model_says_that_it_does_not_fit_another_network():
    model = PPO("MlpPolicy", gymnasium.make(NETWORK, **SMALL))
    with pytest.raises(ValueError, match="trained on observations of shape"):
        evaluate(model, NETWORK, 1, **SMALL | {"n_nodes": 5})


def test_sampled_actions_do_not_depend_on_the_batch():
    model = PPO("MlpPolicy", make_vec_env(NETWORK, **SMALL), seed=0)
    model.sample_actions = True
    policy = as_policy(model, NETWORK)
    shares = run_episodes(policy, NETWORK, range(3), settings=SMALL)["radar_share"]
    assert shares[2] == run_episodes(policy, NETWORK, [2], settings=SMALL)["radar_share"]
    assert shares.mean() == pytest.approx(0.5, abs=0.15)


def test_a_file_that_is_no_model_is_named(tmp_path):
    (tmp_path / "model.zip").write_text("not a zip")
    with pytest.raises(ValueError, match="not a saved Stable-Baselines3 model"):
        as_policy(tmp_path / "model.zip", NETWORK)


@pytest.mark.parametrize(
    ("algorithm", "task", "settings", "central"),
    [
        (PPO, NETWORK, SMALL, False),
        (PPO, NETWORK, SMALL, True),
        (PPO, "radar/SilentWatch-v0", {"n_nodes": 2}, True),
        (PPO, STAP, {}, False),
        (RecurrentPPO, NETWORK, SMALL, False),
        (SAC, STAP, {}, False),
    ],
)
def test_sampled_actions_are_spread_as_sb3s_are(algorithm, task, settings, central):
    env, count = make_vec_env(task, 1, seed=0, central=central, **settings), 600
    network = "MlpLstmPolicy" if algorithm is RecurrentPPO else "MlpPolicy"
    model = algorithm(network, env, seed=0, **({"buffer_size": 9} if algorithm is SAC else {}))
    model.sample_actions = True
    for name, weights in model.policy.named_parameters():
        if name == "action_net.bias":
            weights.data.copy_(torch.linspace(-0.5, 1.5, len(weights)) * (task != STAP))
        elif name == "log_std":
            weights.data.fill_(-1)
    rows, policy = env.reset()[:1].repeat(count, axis=0), as_policy(model, task)
    policy.reset(env.config, np.random.default_rng(0).spawn(count))
    ours = policy.act(rows if policy.central else rows[:, None]).reshape(count, -1)
    theirs = np.concatenate([model.predict(rows)[0] for _ in range(20)]).reshape(20 * count, -1)
    assert ours.mean(axis=0) == pytest.approx(theirs.mean(axis=0), abs=0.15 * float(theirs.std()))
    assert ours.std(axis=0) == pytest.approx(theirs.std(axis=0), rel=0.12)
