import warnings

import numpy as np
import pytest
from stable_baselines3 import PPO
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecMonitor, VecNormalize

from radar_envs import TASKS
from radar_envs.sb3 import make_vec_env
from radar_envs.seeding import Purpose, spawn_seeds

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("central", [False, True])
def test_slots_follow_the_simulator_and_reset_in_the_same_step(case, central):
    env = case.sb3(2, seed=5, central=central)
    simulator = TASKS[case.id].build(2, **case.settings)
    by_node = TASKS[case.id].multi_agent and not central
    slots = len(simulator.agent_names) if by_node else 1
    observe = simulator.observe_agents if by_node else simulator.observe
    reward = simulator.agent_rewards if by_node else simulator.reward
    assert env.num_envs == 2 * slots

    simulator.reset(spawn_seeds(5, Purpose.TRAINING, range(2)))
    assert np.array_equal(env.reset().ravel(), observe().ravel())
    simulator.action_space.seed(0)
    returns, lengths, endings = np.zeros(2), np.zeros(2), 0
    while endings < 4:
        actions = np.array([simulator.action_space.sample() for _ in range(2)])
        observations, rewards, dones, infos = env.step(
            actions.reshape(env.num_envs, *env.action_space.shape)
        )
        simulator.step(actions)
        ended = simulator.terminated | simulator.truncated
        assert np.array_equal(dones, ended.repeat(slots))
        assert np.array_equal(rewards, reward().ravel().astype(np.float32))
        assert len({id(info) for info in infos}) == env.num_envs
        returns, lengths = returns + simulator.reward(), lengths + 1
        last, terms = observe().reshape(observations.shape), simulator.info()
        for slot, info in enumerate(infos):
            world, node = divmod(slot, slots)
            for name, values in terms.items():
                own = values[world, node] if by_node and values.ndim > 1 else values[world]
                assert np.array_equal(info[name], own)
            assert ("terminal_observation" in info) == dones[slot]
            if dones[slot]:
                assert np.array_equal(info["terminal_observation"], last[slot])
                assert info["TimeLimit.truncated"] == (not simulator.terminated[world])
        for world in np.flatnonzero(ended):
            own_infos = infos[world * slots : (world + 1) * slots]
            (episode,) = (info["episode"] for info in own_infos if "episode" in info)
            assert (episode["r"], episode["l"]) == pytest.approx((returns[world], lengths[world]))
            returns[world] = lengths[world] = 0
        if ended.any():
            simulator.next_episode(ended)
        endings += ended.sum()
        assert np.array_equal(observations.ravel(), observe().ravel())


def test_nearby_seeds_share_no_world_and_apply_at_the_next_reset(case):
    env, twin = case.sb3(4, central=True), case.sb3(4, central=True)
    actions = np.ones((4, *env.action_space.shape))

    def play(env):
        steps = [env.step(actions)[:2] for _ in range(5)]
        return [
            b"".join(part[world].tobytes() for step in steps for part in step) for world in range(4)
        ]

    env.seed(0), env.reset()
    worlds = play(env)
    env.seed(1), env.reset()
    env.seed(2)
    twin.seed(1), twin.reset()
    others = play(env)
    assert others == play(twin)
    assert len({*worlds, *others}) == 8


def test_seeded_ppo_trains_reproducibly_behind_sb3s_wrappers(case):
    def train():
        env = VecNormalize(case.sb3(2))
        small = {"n_steps": 16, "batch_size": 32, "n_epochs": 1, "policy_kwargs": {"net_arch": [8]}}
        return PPO("MlpPolicy", env, seed=0, device="cpu", **small).learn(1)

    model, again = train(), train()
    assert np.array_equal(model.policy.parameters_to_vector(), again.policy.parameters_to_vector())
    assert np.isfinite(evaluate_policy(model, model.get_env(), n_eval_episodes=2)).all()


class AlwaysRadar:
    def predict(self, observations, **keywords):
        return np.ones(len(observations), int), None


@pytest.mark.parametrize("wrap", [lambda env: env, VecMonitor, VecNormalize])
@pytest.mark.parametrize("poisson_nodes", [False, True])
@pytest.mark.parametrize(("n_envs", "episodes"), [(1, 10), (3, 10), (2, 45)])
def test_evaluate_policy_counts_different_real_episodes(n_envs, episodes, poisson_nodes, wrap):
    task = TASKS["radar/QuietTracking-v0"]
    settings = {"n_nodes": 8, "n_epochs": 1, "epoch_s": 3, "poisson_nodes": poisson_nodes}
    with warnings.catch_warnings(action="ignore"):  # VecMonitor says that it is not needed
        env = wrap(make_vec_env(task, n_envs, seed=1, **settings))
    returns, _ = evaluate_policy(AlwaysRadar(), env, episodes, return_episode_rewards=True)

    simulator, real = task.build(n_envs, **settings), []
    simulator.reset(spawn_seeds(1, Purpose.TRAINING, range(n_envs)))
    for _ in range(episodes):
        total = 0
        while not simulator.truncated.all():
            simulator.step(np.ones((n_envs, len(simulator.agent_names))))
            total += simulator.reward()
        real.extend(total)
        simulator.next_episode()
    played = np.abs(np.subtract.outer(returns, real)).argmin(axis=1)
    np.testing.assert_allclose(returns, np.take(real, played), rtol=1e-6)
    assert len(set(played)) == episodes
    assert max(returns) < 0
