"""Tables, stages and every kind of action, on simulators small enough to check by eye."""

import pickle
from typing import ClassVar

import gymnasium
import numpy as np
import pettingzoo
import pytest
from gymnasium import spaces
from gymnasium.error import ResetNeeded

from radar_envs import CustomObservation, Policy, evaluate
from radar_envs.runs.fingerprint import fingerprint
from radar_envs.sb3 import make_vec_env
from radar_envs.simulator import Simulator, TeamSimulator

ACTIONS = [
    spaces.Discrete(10),
    spaces.MultiDiscrete([3, 4]),
    spaces.MultiBinary(3),
    spaces.Box(-1, 1, (2,)),
]


class Counting(TeamSimulator):
    """Each of two nodes earns the sum of its action. Node `j` has `j + 1` detections."""

    replaceable_stages = ("sensor",)
    table_names, truth_tables = ("detections", "targets"), frozenset({"targets"})
    agent_names: ClassVar = ["node_0", "node_1"]
    agent_observation_space = spaces.Box(0, 9, (1,))
    agent_action_space = spaces.Discrete(10)

    def __init__(self, config, n_worlds, sensor=np.copy):
        super().__init__(config, n_worlds)
        self.sensor, self.steps, self.sums = sensor, np.zeros(n_worlds), np.zeros((n_worlds, 2))

    def _start(self, worlds, keys):
        self.steps[worlds] = self.sums[worlds] = 0

    def _advance(self, worlds, actions):
        self.steps[worlds] += 1
        self.sums[worlds] = actions.reshape(self.n_worlds, 2, -1).sum(axis=2)[worlds]
        self.truncated[worlds] = self.steps[worlds] == 3

    def active_agents(self):
        return np.ones((self.n_worlds, 2), bool)

    def observe_agents(self, offset=0):
        return np.full((self.n_worlds, 2, 1), self.sensor(self.steps)[:, None, None] + offset, "f4")

    def agent_rewards(self):
        return self.sums.copy()

    def table(self, name):
        if name == "targets":
            east_m = 100.0 * np.arange(self.n_worlds)[:, None] + [1, 2]
            return {"present": np.tile([False, True], (self.n_worlds, 1)), "east_m": east_m}
        present = np.tile(np.tri(2, 3, dtype=bool), (self.n_worlds, 1, 1))
        return {"present": present, "range_m": present * self.steps[:, None, None]}


def detections(tables):
    return tables["detections"]["present"].sum(axis=2)


def test_every_interface_gives_the_tables_as_data_frames(register):
    task = register("me/Counting-v0", Counting).id
    batches = [gymnasium.make_vec(task, 3), make_vec_env(task, 3)]
    singles = [gymnasium.make(task), *(pettingzoo.make(kind, task) for kind in ("parallel", "aec"))]
    for env in singles + batches:
        with pytest.raises(ResetNeeded):
            env.tables()
        env.reset()
        assert env.tables()["detections"].to_dict("list") == {"node": [0, 1, 1], "range_m": [0] * 3}
    for env in batches:
        assert env.tables(2)["targets"].to_dict("list") == {"east_m": [202]}
        with pytest.raises(ValueError, match="world=3"):
            env.tables(3)


def test_a_reward_reads_the_truth_and_an_observation_only_the_rest(register):
    register(
        "me/Counting-v0",
        Counting,
        reward=lambda terms, tables: tables["targets"]["east_m"][:, 1],
        observation=CustomObservation(lambda seen, tables: detections(tables)[..., None], 0, 3),
    )
    envs = pickle.loads(
        pickle.dumps(gymnasium.make_vec("me/Counting-v0", 3, view="agents").simulator)
    )
    envs.reset()
    assert np.array_equal(envs.observe_agents(), [[[1], [2]]] * 3)
    assert np.array_equal(envs.agent_rewards(), [[2, 2], [102, 102], [202, 202]])
    peek = CustomObservation(lambda seen, tables: tables["targets"]["east_m"], 0, 1000)
    with pytest.raises(KeyError, match="the truth"):
        register("me/Peek-v0", Counting, state=peek).build(1)


class Reader(Policy):
    observation_settings: ClassVar = {"offset": 2}

    def act(self, observations, tables):
        assert list(tables) == ["detections"]
        assert "targets" not in tables and tables.get("targets") is None
        return detections(tables) + observations[..., 0].astype(int)


def test_a_policy_gets_the_public_tables_and_its_own_observation_settings(register):
    task = register("me/Counting-v0", Counting).id
    assert evaluate(Reader(), task, 2, workers=1)["return"].mean == 3.5 + 4.5 + 5.5
    env, envs = pettingzoo.make("parallel", task), gymnasium.make_vec(task, 2, view="agents")
    seen, batch = env.reset()[0], envs.reset()[0]
    assert Reader().for_episode(env)(seen) == {"node_0": 3, "node_1": 4}
    assert np.array_equal(Reader().for_episode(envs)(batch), [[3, 4]] * 2)


def test_actions_outlast_a_policy_that_refills_one_array(register):
    class Refilling(Policy):
        actions = np.zeros((1, 2), int)

        def act(self, observations):
            self.actions += 1
            return self.actions

    env = gymnasium.make(register("me/Counting-v0", Counting).id)
    seen, choose = env.reset()[0], Refilling().for_episode(env)
    assert np.array_equal([choose(seen), choose(seen)], [[1, 1], [2, 2]])


def test_tables_kept_past_their_step_do_not_show_a_later_one(register):
    kept = []

    def reward(terms, tables):
        kept.append(tables)
        return terms["reward"]

    env = gymnasium.make(register("me/Counting-v0", Counting, reward=reward).id)
    env.reset()
    env.step([0, 0])
    with pytest.raises(ValueError, match=r"use dict\(tables\)"):
        kept[0]["detections"]


def test_a_stage_reaches_the_simulator_and_the_fingerprint(register):
    tasks = [
        register("me/Doubling-v0", Counting, sensor=lambda steps: 2 * steps),
        register("me/Inherited-v0", "me/Doubling-v0"),
        register("me/Tripling-v0", "me/Doubling-v0", sensor=lambda steps: 3 * steps),
    ]
    for task, factor in zip(tasks, [2, 2, 3], strict=True):
        simulator = pickle.loads(pickle.dumps(task)).build(1)
        simulator.reset()
        simulator.step([[0, 0]])
        assert (simulator.observe_agents() == factor).all()
    assert fingerprint(tasks[0].own_code) != fingerprint(tasks[2].own_code)
    with pytest.raises(ValueError, match="no `tracker` that can be replaced"):
        register("me/Tracker-v0", Counting, tracker=print)


@pytest.mark.parametrize("space", ACTIONS, ids=str)
def test_every_kind_of_action_reaches_the_world_through_every_interface(register, space):
    task = register("me/Wide-v0", type("Wide", (Counting,), {"agent_action_space": space})).id
    space.seed(1)
    actions = np.array([space.sample(), space.sample()])
    sums = actions.reshape(2, -1).sum(axis=1)
    single, envs = gymnasium.make(task), gymnasium.make_vec(task, 1, view="agents")
    slots, central = make_vec_env(task), make_vec_env(task, central=True)
    parallel, aec = pettingzoo.make("parallel", task), pettingzoo.make("aec", task)
    for env in (single, envs, slots, central, parallel, aec):
        env.reset()
    assert actions in single.action_space
    single.step(actions), envs.step(actions[None]), slots.step(actions)
    central.step(actions.reshape(1, *central.action_space.shape))
    parallel.step(dict(zip(parallel.agents, actions, strict=True)))
    aec.step(actions[0]), aec.step(actions[1])
    for env in (single, envs, slots, central, parallel, aec):
        assert np.array_equal(env.simulator.sums, [sums])


@pytest.mark.parametrize("central", [False, True])
@pytest.mark.parametrize("space", ACTIONS, ids=str)
def test_a_model_of_any_action_is_scored_as_it_plays(register, space, central):
    from stable_baselines3 import PPO
    from stable_baselines3.common.evaluation import evaluate_policy

    task = register("me/Wide-v0", type("Wide", (Counting,), {"agent_action_space": space})).id
    env = make_vec_env(task, central=central)
    model = PPO("MlpPolicy", env, n_steps=4, batch_size=4, n_epochs=1, seed=0, device="cpu")
    played, _ = evaluate_policy(model.learn(1), env, 1)
    assert evaluate(model, task, 2, workers=1)["return"].mean == pytest.approx(played, abs=1e-5)


def step_all(self, worlds, actions):
    self.steps += 1


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"agent_action_space": spaces.Text(3)}, "agent_action_space must be one of"),
        ({"agent_observation_space": spaces.Discrete(3)}, "must be a Box of float32"),
        ({"agent_names": ["node_0", "node_0"]}, "need names of their own"),
        ({"agent_rewards": lambda self: self.sums.T}, r"shape \(7, 2\).* not float64 of shape"),
        ({"agent_rewards": lambda self: self.sums * np.nan}, "holds NaN"),
        ({"agent_rewards": lambda self: self.sums}, "must be a new array"),
        ({"observe_agents": lambda self: np.zeros((7, 2, 1))}, "must give a float32 array"),
        (
            {"info": lambda self: {"total": self.sums.sum()}},
            r"info\(\)\['total'\] must be an array",
        ),
        ({"_advance": step_all}, "changed in a world that `_advance` was not given"),
    ],
)
def test_a_simulators_mistake_is_named_when_it_is_registered(register, members, message):
    with pytest.raises(ValueError, match=f"Faulty's .*{message}"):
        register("me/Faulty-v0", type("Faulty", (Counting,), members))
    assert "me/Faulty-v0" not in gymnasium.registry


def test_a_simulator_is_told_what_it_lacks(register):
    with pytest.raises(TypeError, match="must define _advance, _start, observe, reward"):
        register("me/Empty-v0", type("Empty", (Simulator,), {}))
