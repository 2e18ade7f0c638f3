import numpy as np
import pytest
from stable_baselines3 import PPO
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecNormalize

from radar_envs import TASKS
from radar_envs.seeding import Purpose, spawn_seeds

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("central", [False, True])
def test_slots_follow_the_simulator_and_reset_in_the_same_step(case, central):
    env = case.sb3(2, seed=5, central=central)
    simulator = TASKS[case.id].build(2, **case.settings)
    by_node = TASKS[case.id].family == "network" and not central
    slots = len(simulator.agent_names) if by_node else 1
    observe = simulator.observe_agents if by_node else simulator.observe
    reward = simulator.agent_rewards if by_node else simulator.reward
    assert env.num_envs == 2 * slots

    simulator.reset(spawn_seeds(5, Purpose.TRAINING, range(2)))
    assert np.array_equal(env.reset().ravel(), observe().ravel())
    simulator.action_space.seed(0)
    returns, lengths, endings = np.zeros(env.num_envs), np.zeros(env.num_envs), 0
    while endings < 4:
        actions = np.array([simulator.action_space.sample() for _ in range(2)])
        observations, rewards, dones, infos = env.step(actions.ravel() if by_node else actions)
        simulator.step(actions)
        ended = simulator.terminated | simulator.truncated
        assert np.array_equal(dones, ended.repeat(slots))
        assert np.array_equal(rewards, reward().ravel().astype(np.float32))
        assert len({id(info) for info in infos}) == env.num_envs
        returns, lengths = returns + reward().ravel(), lengths + 1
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
                assert (info["episode"]["r"], info["episode"]["l"]) == (
                    returns[slot],
                    lengths[slot],
                )
                returns[slot] = lengths[slot] = 0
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
