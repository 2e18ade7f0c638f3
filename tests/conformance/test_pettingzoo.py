from types import SimpleNamespace

import numpy as np
import pettingzoo
import pytest
from gymnasium.error import ResetNeeded
from pettingzoo import test as checks

pytestmark = pytest.mark.filterwarnings("error")


def test_pettingzoos_checkers(team_case):
    checks.api_test(team_case.aec(), num_cycles=30)
    checks.parallel_api_test(team_case.parallel(), num_cycles=30)
    checks.seed_test(team_case.aec, num_cycles=10)
    checks.parallel_seed_test(team_case.parallel)
    checks.state_test(team_case.aec(), team_case.parallel(), num_cycles=30)
    checks.max_cycles_test(SimpleNamespace(env=team_case.aec, parallel_env=team_case.parallel))


def test_pettingzoos_render_checker():
    checks.render_test(lambda **mode: pettingzoo.make("aec", "radar/ModeSelection-v0", **mode))


def test_render_takes_the_positional_argument_that_rllib_passes():
    for kind in ("parallel", "aec"):
        env = pettingzoo.make(kind, "radar/ModeSelection-v0", render_mode="rgb_array")
        env.reset(seed=0)
        assert env.render("rgb_array").ndim == 3


def test_max_cycles_can_be_overwritten(team_case):
    env = team_case.parallel(max_cycles=9)
    env.max_cycles = 2
    env.reset(seed=0)
    flags = [env.step(dict.fromkeys(env.agents, 1))[2:4] for _ in range(2)]
    assert [[set(flag.values()) for flag in step] for step in flags] == [
        [{False}, {False}],
        [{False}, {True}],
    ]
    with pytest.raises(ResetNeeded):
        env.step(dict.fromkeys(env.possible_agents, 1))


def test_parallel_aec_and_fusion_centre_are_views_of_one_world(team_case):
    parallel, aec, centre = team_case.parallel(), team_case.aec(), team_case.single()
    parallel.reset(seed=3), aec.reset(seed=3), centre.reset(seed=3)
    agents, rng = parallel.possible_agents, np.random.default_rng(0)
    while parallel.agents:
        assert parallel.agents == aec.agents == agents  # slots never come or go
        modes = rng.integers(2, size=len(agents))
        shuffled = {agents[slot]: modes[slot] for slot in rng.permutation(len(agents))}
        observations, rewards, *_ = parallel.step(shuffled)
        for mode in modes:
            aec.step(mode)
        state, reward, *_ = centre.step(modes)
        assert all(np.array_equal(observations[agent], aec.observe(agent)) for agent in agents)
        assert aec.rewards == rewards
        assert np.array_equal(state, parallel.state())
        assert state in parallel.state_space
        assert reward * centre.simulator.active_agents().sum() == pytest.approx(
            sum(rewards.values())
        )


def test_missing_and_unknown_agents_are_named(team_case):
    env = team_case.parallel()
    env.reset(seed=0)
    with pytest.raises(ValueError, match=r"no action for \['node_0'\]"):
        env.step(dict.fromkeys(env.agents[1:], 1))
    with pytest.raises(ValueError, match=r"unknown agents \['radar_9'\]"):
        env.step(dict.fromkeys([*env.agents, "radar_9"], 1))


def test_nothing_can_be_read_before_the_first_reset(team_case):
    env = team_case.aec()
    for read in (env.agent_iter, env.last, env.state):
        with pytest.raises(ResetNeeded):
            read()
