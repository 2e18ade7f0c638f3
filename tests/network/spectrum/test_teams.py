"""SpectrumSharing as a task: its jammers as a second team, its baselines, and bad input."""

import json

import gymnasium
import numpy as np
import pettingzoo
import pettingzoo.test as checks
import pytest

from radar_baselines import baseline_names, load_policy
from radar_baselines.cli import main
from radar_baselines.network.spectrum.exploiting import ScoringJammer, train_exploiter
from radar_baselines.network.spectrum.recipes import BLIND_ENTRIES
from radar_envs import TASKS, evaluate
from radar_envs.evaluation import Sweep, compare, compare_against

TASK = "radar/SpectrumSharing-v0"
SMALL = {"n_nodes": 4, "region_km": 6, "episode_s": 20}
TEAMS = SMALL | {"jammers": "agents"}
QUICK = {"workers": 1, "progress": False}


def everywhere(observation):
    return np.ones(TASKS[TASK].configure().n_channels, bool)


@pytest.mark.filterwarnings("ignore::UserWarning")  # advice that all agents be alike
def test_two_teams_pass_pettingzoos_tests():
    checks.parallel_api_test(pettingzoo.make("parallel", TASK, **TEAMS), 30)
    checks.parallel_seed_test(lambda: pettingzoo.make("parallel", TASK, **TEAMS), 30)
    checks.api_test(pettingzoo.make("aec", TASK, **TEAMS), 30)


def test_the_teams_rewards_are_opposite_under_torchrls_grouped_wrapper():
    from torchrl.envs import PettingZooWrapper, check_env_specs

    game = pettingzoo.make("parallel", TASK, target_density_per_km2=0.5, **TEAMS)
    env = PettingZooWrapper(game, categorical_actions=True, seed=0)
    check_env_specs(env)
    assert list(env.group_map) == ["node", "jammer"]
    steps = env.rollout(100)["next"]
    nodes, jammers = (steps[group, "reward"][:, 0] for group in env.group_map)
    np.testing.assert_allclose(jammers, -nodes, rtol=1e-5)


def test_a_jammer_that_asks_for_too_many_channels_gets_any_three():
    envs = gymnasium.make_vec(TASK, 200, view="agents", **TEAMS)
    envs.reset(seed=0)
    asked = np.zeros_like(envs.action_space.sample()["jammer"])
    asked[:, 0, :6] = asked[:, 1, 7] = 1
    envs.step({"node": np.ones((200, 4), int), "jammer": asked})
    jammed = envs.simulator.table("jamming")["present"]
    assert (jammed.sum(axis=-1) == [3, 1, 0]).all()
    assert jammed[:, 0].mean(axis=0) == pytest.approx(asked[0, 0] / 2, abs=0.12)


@pytest.mark.parametrize(("fixed", "policy"), [("jammer", everywhere), ("node", lambda seen: 1)])
def test_either_team_can_be_part_of_the_world(fixed, policy):
    env = gymnasium.make(TASK, fixed_policies={fixed: policy}, **TEAMS)
    env.reset(seed=0)
    reward = env.step(env.action_space.sample())[1]
    assert (reward < 0) == (fixed == "jammer")


def test_a_table_of_radars_against_jammers_has_each_pairs_own_score(tmp_path):
    radars = {name: load_policy(name, TASK) for name in ("fixed-channel", "exp3")}
    jammers = ["sweep", everywhere, ScoringJammer()]
    table = compare_against(radars, jammers, TASK, 3, out=tmp_path, **QUICK, **SMALL)
    assert table.values == ["sweep", "everywhere", "ScoringJammer"]
    scripted = compare(radars, TASK, 3, jammers="sweep", **QUICK, **SMALL)
    fixed = compare(radars, TASK, 3, fixed_policies={"jammer": everywhere}, **QUICK, **TEAMS)
    for name in radars:
        assert table["sweep"][name, "return"] == scripted[name, "return"]
        assert table["everywhere"][name, "return"] == fixed[name, "return"]
    assert Sweep.load(tmp_path).table() == table.table()
    with pytest.raises(ValueError, match="follower"):
        compare_against(radars, ["folower"], TASK, 3, **QUICK, **SMALL)
    with pytest.raises(ValueError, match="no two teams"):
        compare_against([lambda seen: 0], [everywhere], "radar/SilentWatch-v0")


def test_the_command_line_gives_that_table(capsys):
    jammer = "mine=radar_baselines.network.spectrum.exploiting:ScoringJammer"
    words = "compare spectrum-sharing --policy exp3 --set episode_s=10 --episodes 2 --workers 1"
    with pytest.raises(SystemExit, match="0"):
        main([*words.split(), "--against", "ambush", "--against", jammer, "--json"])
    assert list(json.loads(capsys.readouterr().out)) == ["ambush", "mine"]


def test_a_policy_for_the_wrong_team_is_named():
    with pytest.raises(ValueError, match=r"'exp3' is a policy for the group 'node'.*'jammer'"):
        gymnasium.make(TASK, fixed_policies={"jammer": load_policy("exp3", TASK)}, **TEAMS)
    with pytest.raises(ValueError, match=r"'ScoringJammer' is a policy for the group 'jammer'"):
        evaluate(ScoringJammer(), TASK, 2, workers=1, **SMALL)


def test_a_missing_teams_actions_and_an_unknown_jammer_are_named():
    env = pettingzoo.make("parallel", TASK, **TEAMS)
    env.reset(seed=0)
    with pytest.raises(ValueError, match="jammer_0"):
        env.step(dict.fromkeys(env.group_map["node"], 1))
    with pytest.raises(ValueError, match="'spot'"):
        gymnasium.make(TASK, jammers=["sweep", "spot"])


@pytest.mark.parametrize("odd", [{"n_channels": 1}, {"n_jammers": 0}, {"n_nodes": 1}])
def test_every_hand_written_baseline_plays_odd_worlds(odd):
    names = [name for name in baseline_names(TASK) if "mappo" not in name]
    results = compare([load_policy(name, TASK) for name in names], TASK, 2, **QUICK, **SMALL | odd)
    assert np.isfinite(results.episodes["return"]).all()


def test_what_the_blind_learner_reads_holds_no_measurement():
    quiet, jammed = (TASKS[TASK].build(2, n_jammers=count) for count in (0, 3))
    actions = np.random.default_rng(0).integers(11, size=(12, 2, 16))
    for simulator in (quiet, jammed):
        simulator.reset([0, 1])
        list(map(simulator.step, actions))
    same = (quiet.observe_agents() == jammed.observe_agents()).all(axis=(0, 1))
    assert same[list(BLIND_ENTRIES)].all()
    assert same.mean() < 0.5


def test_feedback_pays():
    policies = [load_policy(name, TASK) for name in ("coordinated", "planned-hop", "random-hop")]
    results = compare(policies, TASK, 10, episode_s=100, **QUICK)
    best, *blind = (results[name, "return"].mean for name in results.policies)
    assert best > 0.9 * max(blind)


def test_the_listeners_reports_pay():
    policies = [load_policy(name, TASK) for name in ("cooperative", "random-hop")]
    results = compare(policies, TASK, 10, episode_s=100, **QUICK)
    assert results.difference("random-hop", "cooperative", "noise_rise_db").low > 2


def test_a_trained_jammer_exploits_a_fixed_plan():
    radar, game = load_policy("fixed-channel", TASK), TEAMS | {"episode_s": 40}
    jammers = {"trained": train_exploiter(radar, 4, 1, **game), "random": everywhere}
    table = compare_against([radar], jammers, TASK, 10, **QUICK, **SMALL | {"episode_s": 40})
    trained, random = (table[name]["fixed-channel", "return"].mean for name in jammers)
    assert trained < 1.3 * random
