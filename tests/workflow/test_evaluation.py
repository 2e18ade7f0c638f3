import random

import gymnasium
import numpy as np
import pandas as pd
import pettingzoo
import pytest

import radar_envs
from radar_baselines import load_policy
from radar_envs import CustomObservation, Policy, evaluate
from radar_envs.evaluation import compare, run_episodes
from radar_envs.seeding import Purpose, spawn_seeds

NETWORK = "radar/ModeSelection-v0"
SEARCH = "radar/StapSearch-v0"
SMALL = {"n_nodes": 4, "n_epochs": 1, "epoch_s": 10}


def assert_same(results, *policies):
    for policy in policies[1:]:
        for metric in results.metrics:
            expected = results.values(policies[0], metric)
            np.testing.assert_array_equal(results.values(policy, metric), expected)


@pytest.mark.parametrize(
    ("task", "name", "settings"), [(NETWORK, "random-80", SMALL), (SEARCH, "bayes-search", {})]
)
def test_an_episode_is_the_same_in_any_batch(task, name, settings):
    policy = load_policy(name, task)
    together = run_episodes(policy, task, range(5), settings=settings)
    alone = [run_episodes(policy, task, [index], settings=settings) for index in range(5)]
    for metric, values in together.items():
        np.testing.assert_allclose(values, [each[metric][0] for each in alone], rtol=1e-4)


def test_the_return_is_what_a_plain_gymnasium_loop_earns():
    env = gymnasium.make(NETWORK, **SMALL)
    env.reset()
    env.unwrapped.simulator.reset(spawn_seeds(7, Purpose.EVALUATION, [11]))
    total, over = 0.0, False
    while not over:
        _, reward, _, over, _ = env.step(np.ones(4, np.int8))
        total += reward
    results = evaluate(lambda observation: 1, NETWORK, episodes=12, seed=7, **SMALL)
    assert results.values("lambda")[11] == pytest.approx(total)
    assert total > 0


def test_seeds_and_purposes_share_no_world():
    returns = [
        evaluate(lambda _: 1, NETWORK, 4, seed, purpose=purpose, **SMALL).values("lambda")
        for seed in (0, 1)
        for purpose in (Purpose.EVALUATION, Purpose.TUNING, Purpose.TRAINING)
    ]
    assert len(np.unique(returns)) == 24


def test_every_kind_of_agent_goes_in(tmp_path, monkeypatch):
    (tmp_path / "always_on.py").write_text("def act(observation):\n    return True\n")
    monkeypatch.syspath_prepend(tmp_path)

    class Radiate(Policy):
        def act(self, observations):
            return np.ones(observations.shape[:2])

    def everyone(state):
        return [1, 1, 1, 1]

    everyone.central = True
    agents = [load_policy("radar-only", NETWORK), Radiate, Radiate(), everyone, "always_on:act"]
    results = compare(agents, NETWORK, 3, **SMALL)
    assert results.policies == ["radar-only", "Radiate", "Radiate (3)", "everyone", "always_on:act"]
    assert_same(results, *results.policies)


@pytest.mark.parametrize(
    ("agent", "keywords", "message"),
    [
        ("ucb", {}, "load_policy"),
        ("no_such_module:act", {}, "cannot import"),
        (3, {}, "not a policy"),
        (lambda _: None, {}, "returned None"),
        (lambda _: [1, 0], {}, "one mode"),
        (lambda _: 1, {"episodes": 0}, "episodes"),
        (lambda _: 1, {"episodes": 2.5}, "episodes"),
        (lambda _: 1, {"seed": -1}, "seed"),
        (lambda _: 1, {"n_node": 3}, "unknown setting 'n_node'"),
    ],
)
def test_bad_input_is_named(agent, keywords, message):
    with pytest.raises(ValueError, match=message):
        evaluate(agent, NETWORK, **SMALL, **keywords)


def test_workers_and_a_cluster_give_identical_results(scheduler, monkeypatch):
    policies = {"random": load_policy("random-80", NETWORK), "mine": lambda seen: seen[0] > 0.5}
    here = compare(policies, NETWORK, 21, workers=1, **SMALL)
    monkeypatch.setattr("radar_envs.runs.parallel._START_UP_S", 0.0)
    for place in ({"workers": 2}, {"scheduler": scheduler}):
        there = compare(policies, NETWORK, 21, **place, **SMALL)
        pd.testing.assert_frame_equal(there.episodes, here.episodes, check_exact=True)


def test_a_cluster_gets_the_code_of_a_users_module(scheduler, tmp_path, monkeypatch):
    (tmp_path / "only_here.py").write_text("MODE = 1\ndef act(observation):\n    return MODE\n")
    monkeypatch.syspath_prepend(tmp_path)
    results = evaluate("only_here:act", NETWORK, 2, scheduler=scheduler, **SMALL)
    assert results["radar_share"].mean == 1


@pytest.mark.parametrize("kind", [np.zeros, lambda size: [0.0] * size])
def test_a_function_may_return_one_array_that_it_fills_again(kind):
    answer = kind(3)

    def fresh(tensor):
        return [tensor[0].mean() - 0.5, tensor[:, 0].max() / 10, 0]

    def reused(tensor):
        answer[:] = fresh(tensor)
        return answer

    assert_same(compare([fresh, reused], "radar/StapLocalization-v0", 6), "fresh", "reused")


def test_a_policy_that_draws_from_the_global_generators_repeats_itself():
    def gambler(observation):
        return (random.random() < 0.5) ^ (np.random.rand() < 0.3)  # noqa: NPY002

    before = random.getstate()
    results = compare({"first": gambler, "second": gambler}, NETWORK, 12, **SMALL)
    assert_same(results, "first", "second")
    shares = results.values("first", "radar_share")
    assert list(shares[:2]) != list(shares[10:])
    assert random.getstate() == before


def test_baselines_keep_their_own_view_of_a_users_task():
    blind = CustomObservation(lambda seen: 0 * seen[..., :1], 0, 1)
    radar_envs.register_task("tests/Blindfolded-v0", NETWORK, observation=blind, **SMALL)
    task = radar_envs.TASKS.pop("tests/Blindfolded-v0")
    shapes = set()
    policies = [load_policy("age-weighted", task), lambda seen: shapes.add(seen.shape) or 1]
    results = compare(policies, task, 3)
    usual = evaluate(load_policy("age-weighted", NETWORK), NETWORK, 3, **SMALL)
    np.testing.assert_array_equal(results.values("age-weighted"), usual.values("age-weighted"))
    assert shapes == {(1,)}


@pytest.mark.parametrize("name", ["age-weighted", "ucb"])
def test_a_policy_plays_alike_in_a_users_own_loops(name):
    def modes(env, as_array):
        observation, _ = env.reset(seed=3)
        act, chosen = load_policy(name, NETWORK).for_episode(env, seed=0), []
        for _ in range(20):
            action = act(observation)
            chosen.append(as_array(action))
            observation, *_ = env.step(action)
        return np.array(chosen)

    expected = modes(gymnasium.make(NETWORK, **SMALL), np.asarray)
    by_node = modes(pettingzoo.make("parallel", NETWORK, **SMALL), lambda each: [*each.values()])
    batched = modes(gymnasium.make_vec(NETWORK, 2, **SMALL), lambda batch: batch[0])
    assert 0 < expected.mean() < 1
    np.testing.assert_array_equal(by_node, expected)
    np.testing.assert_array_equal(batched, expected)
