"""Several groups of agents with wide actions, on the example of a user's own simulator."""

import pickle

import gymnasium
import numpy as np
import pettingzoo
import pytest
from gymnasium import spaces
from pettingzoo import test as checks

from radar_envs import TASKS, CustomObservation, Policy, evaluate
from radar_envs.sb3 import make_vec_env
from radar_envs.seeding import Purpose, spawn_seeds

DUEL = "my/Duel-v0"
RADARS, JAMMERS = ["radar_0", "radar_1", "radar_2"], ["jammer_0", "jammer_1"]
pytestmark = pytest.mark.usefixtures("duel")


class Sweep(Policy):
    """Jams the next channel at each step from a random start, so it has memory and draws."""

    def reset(self, config, rngs):
        self.channels = np.array([rng.integers(10) for rng in rngs])

    def act(self, observations):
        self.channels += 1
        return np.repeat(np.eye(10)[self.channels % 10, None], 2, axis=1)


def test_a_task_states_its_groups():
    groups = TASKS[DUEL].groups(n_channels=4)
    assert {name: group.agent_names for name, group in groups.items()} == {
        "radar": RADARS,
        "jammer": JAMMERS,
    }
    assert groups["radar"].agent_action_space == spaces.Discrete(4)
    assert list(TASKS["my/Jamming-v0"].groups()) == ["jammer"]
    assert len(TASKS["radar/QuietTracking-v0"].groups(n_nodes=5)["node"].agent_names) == 5
    assert TASKS["radar/StapSearch-v0"].groups() == {}


@pytest.mark.filterwarnings("ignore::UserWarning")  # advice that all agents be alike
def test_pettingzoos_checkers():
    checks.api_test(pettingzoo.make("aec", DUEL), num_cycles=30)
    checks.parallel_api_test(pettingzoo.make("parallel", DUEL), num_cycles=30)
    checks.seed_test(lambda: pettingzoo.make("aec", DUEL), num_cycles=10)
    checks.parallel_seed_test(lambda: pettingzoo.make("parallel", DUEL))
    checks.state_test(pettingzoo.make("aec", DUEL), pettingzoo.make("parallel", DUEL))


def test_torchrl_keeps_the_groups_apart():
    from torchrl.envs import PettingZooWrapper, check_env_specs

    env = pettingzoo.make("parallel", DUEL)
    wrapped = PettingZooWrapper(env, return_state=True, categorical_actions=True)
    assert wrapped.group_map == env.group_map == {"radar": RADARS, "jammer": JAMMERS}
    check_env_specs(wrapped)
    steps = wrapped.rollout(100)
    assert steps["radar", "action"].shape == (20, 3)
    assert steps["jammer", "action"].shape == (20, 2, 10)
    radars, jammers = (steps["next", group, "reward"].mean(dim=1) for group in env.group_map)
    np.testing.assert_allclose(jammers, -radars, rtol=1e-5)


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_the_vector_view_of_all_groups_is_pettingzoos_world(mode):
    envs = gymnasium.make_vec(DUEL, 2, view="agents", autoreset_mode=mode, n_steps=3)
    env = pettingzoo.make("parallel", DUEL, n_steps=3)
    envs.reset(seed=0), env.reset(seed=1)
    while env.agents:
        actions = envs.action_space.sample()
        seen, rewards, _, truncated, infos = envs.step(actions)
        by_name = dict(zip(env.agents, [*actions["radar"][1], *actions["jammer"][1]], strict=True))
        own_seen, own_rewards, _, _, own_infos = env.step(by_name)
        assert seen in envs.observation_space
        seen, infos = infos.get("final_obs", seen), infos.get("final_info", infos)
        for group, names in env.group_map.items():
            assert np.array_equal(seen[group][1], [own_seen[name] for name in names])
            assert np.array_equal(rewards[group][1], [own_rewards[name] for name in names])
        assert infos["jammer_used_channels"][1] == own_infos["jammer_1"]["used_channels"]
        assert infos["capacity"][1, 2] == own_infos["radar_2"]["capacity"]
    assert truncated.all()
    rewards = envs.step(actions)[1]
    assert rewards["jammer"].shape == (2, 2)
    assert rewards["jammer"].any() == (mode == "SameStep")


@pytest.mark.parametrize("task", ["my/Channels-v0", "my/Jamming-v0"])
def test_a_fixed_group_plays_as_it_would_among_the_agents(duel, task):
    whole, part = pettingzoo.make("parallel", DUEL), pettingzoo.make("parallel", task)
    seen, _ = whole.reset(seed=0)
    part.reset(seed=0)
    scripts = dict.fromkeys(RADARS, duel.quietest_channel) | dict.fromkeys(JAMMERS, duel.follower)
    while whole.agents:
        own = {agent: part.action_space(agent).sample() for agent in part.agents}
        seen, rewards, *_ = whole.step({a: scripts[a](seen[a]) for a in scripts} | own)
        own_seen, own_rewards, *_ = part.step(own)
        assert own_rewards == {agent: rewards[agent] for agent in own}
        assert all(np.array_equal(own_seen[agent], seen[agent]) for agent in own)


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_fixed_policy_keeps_each_worlds_memory_when_they_restart_apart(mode):
    keywords = {"fixed_policies": {"jammer": Sweep()}, "n_steps": 4}
    ours = gymnasium.make_vec(DUEL, 3, autoreset_mode=mode, **keywords)
    apart = gymnasium.make_vec(DUEL, 3, "sync", {"autoreset_mode": mode}, **keywords)
    ours.reset(seed=0), apart.reset(seed=0)
    for step in range(14):
        actions = ours.action_space.sample()
        assert all(map(np.array_equal, ours.step(actions)[:4], apart.step(actions)[:4]))
        if step in (0, 2):
            for envs in (ours, apart):
                envs.reset(options={"reset_mask": np.arange(3) == step})


def test_a_bad_action_moves_no_fixed_policy():
    env, twin = (gymnasium.make(DUEL, fixed_policies={"jammer": Sweep()}) for _ in range(2))
    env.reset(seed=0), twin.reset(seed=0)
    with pytest.raises(ValueError, match=r"group 'radar'.* was given 10 at \[1\]"):
        env.step([0, 10, 0])
    assert np.array_equal(env.step([0, 1, 2])[0], twin.step([0, 1, 2])[0])


def test_each_group_takes_its_own_reward_and_observation(register):
    register(
        "me/Own-v0",
        DUEL,
        reward={"jammer": lambda terms: terms["used_channels"]},
        observation=CustomObservation(lambda seen: seen[:, :, 1], 0, 1),
    )
    envs = gymnasium.make_vec("me/Own-v0", 1, view="agents")
    envs.reset(seed=0)
    seen, rewards, _, _, infos = envs.step({"radar": [[0, 1, 1]], "jammer": [np.eye(10)[[4, 4]]]})
    assert np.array_equal(seen["radar"][0], np.eye(10)[[4, 4, 4]])
    assert np.array_equal(rewards["jammer"], [[2, 2]])
    assert np.array_equal(rewards["radar"], infos["capacity"])
    env = make_vec_env("me/Own-v0", fixed_policies={"radar": lambda jamming: jamming.argmax()})
    env.reset()
    assert np.array_equal(pickle.loads(pickle.dumps(env)).step(np.zeros((2, 10)))[1], [1, 1])


def test_the_evaluator_scores_either_group(duel):
    simulator = TASKS[DUEL].build(4)
    simulator.reset(spawn_seeds(0, Purpose.EVALUATION, range(4)))
    total = 0
    while not simulator.truncated.all():
        channels = [list(map(duel.quietest_channel, seen)) for seen in simulator.observe_agents()]
        heard = simulator.groups["jammer"].observe_agents()
        simulator.step_groups({"radar": channels, "jammer": heard})
        total += simulator.reward().mean()
    radars = evaluate(duel.quietest_channel, "my/Channels-v0", 4, workers=1)
    jammers = evaluate(duel.follower, "my/Jamming-v0", 4, workers=1)
    assert radars["return"].mean == pytest.approx(total)
    assert jammers["return"].mean == pytest.approx(-total)


def test_two_groups_train_in_turn_against_each_others_models():
    from stable_baselines3 import PPO

    small = {"n_steps": 8, "batch_size": 8, "n_epochs": 1, "seed": 0, "device": "cpu"}
    radars = PPO("MlpPolicy", make_vec_env("my/Channels-v0"), **small).learn(1)
    worlds = make_vec_env(DUEL, fixed_policies={"radar": radars})
    jammers = PPO("MlpPolicy", worlds, **small).learn(1)
    env = gymnasium.make("my/Channels-v0", fixed_policies={"jammer": jammers})
    env.reset(seed=0)
    env.step([0, 1, 2])
    power = jammers.predict(np.eye(10)[:3].sum(axis=0), deterministic=True)[0]
    np.testing.assert_allclose(env.step([0, 1, 2])[0][0, 1], power / max(power.sum(), 1), atol=1e-6)


def test_an_interface_for_one_learner_says_how_to_fix_the_other_groups(duel):
    for make in (gymnasium.make, gymnasium.make_vec, make_vec_env):
        with pytest.raises(ValueError, match=r"fixed_policies=\{'jammer': policy\}"):
            make(DUEL)
    with pytest.raises(ValueError, match="fixed_policies"):
        evaluate(duel.quietest_channel, DUEL, 2, workers=1)
    with pytest.raises(ValueError, match=r"no group 'jammers'.*\['radar', 'jammer'\]"):
        gymnasium.make(DUEL, fixed_policies={"jammers": Sweep()})
    with pytest.raises(ValueError, match="leaves none"):
        gymnasium.make("my/Jamming-v0", fixed_policies={"jammer": Sweep()})
