"""Each trainer's example, run briefly. docs/trainers.md has commands for the other two."""

import runpy
from pathlib import Path

import gymnasium
import numpy as np
import pettingzoo
import pytest
import torch

from radar_envs import TASKS, evaluate

EXAMPLES = Path(__file__).parents[2] / "examples" / "trainers"
SHORT = {"n_epochs": 2, "epoch_s": 5}


def short(task):
    fields = task.simulator_type.settings_type.model_fields
    return {name: value for name, value in (SHORT | {"episode_s": 10}).items() if name in fields}


def main_of(name):
    return runpy.run_path(str(EXAMPLES / f"{name}.py"))["main"]


@pytest.mark.parametrize(
    ("name", "steps", "task", "settings"),
    [
        ("sb3_ppo", 1, "radar/QuietTracking-v0", SHORT),
        ("sb3_dqn", 1000, "radar/ModeSelection-v0", SHORT),
        ("sb3_sac", 112, "radar/StapLocalization-v0", {}),
        ("sb3_recurrent_ppo", 1, "radar/QuietTracking-v0", SHORT),
        ("supersuit_ppo", 1, None, None),
    ],
)
def test_an_sb3_model_trains_and_can_be_scored(name, steps, task, settings):
    model = main_of(name)(steps)
    assert model._n_updates > 0
    assert all(torch.isfinite(weights).all() for weights in model.policy.parameters())
    if task:
        assert np.isfinite(evaluate(model, task, episodes=2, workers=1, **settings)["return"].mean)


def test_torchrl_trains_across_the_ends_of_episodes():
    rewards = main_of("torchrl_ppo")(1600, **SHORT)
    assert len(rewards) == 2
    assert all(-10 < reward < 0 for reward in rewards)


def test_torchrl_accepts_the_specs_of_every_task():
    from torchrl.envs import GymWrapper, PettingZooWrapper, check_env_specs

    for task in TASKS.values():
        check_env_specs(GymWrapper(gymnasium.make(task.id)))
        if task.multi_agent:
            env = pettingzoo.make("parallel", task.id, n_nodes=3, **short(task))
            wrapped = PettingZooWrapper(env, return_state=True, categorical_actions=True)
            check_env_specs(wrapped)
            assert len(wrapped.rollout(100)) == env.config.episode_steps


def test_supersuits_pickled_worlds_differ_and_play_whole_episodes():
    import supersuit

    env = pettingzoo.make("parallel", "radar/ModeSelection-v0", poisson_nodes=True, **SHORT)
    worlds = supersuit.concat_vec_envs_v1(supersuit.pettingzoo_env_to_vec_env_v1(env), 2)
    first, second = np.split(worlds.reset()[0], 2)
    assert not np.array_equal(first, second)
    ends = [worlds.step(np.ones(worlds.num_envs, int))[3].all() for _ in range(20)]
    assert ends == [False] * 19 + [True]


@pytest.mark.filterwarnings("ignore:.*is set to None")
@pytest.mark.parametrize("task", TASKS.values(), ids=TASKS)
def test_minari_reloads_episodes_that_the_recovered_environment_replays(
    task, tmp_path, monkeypatch
):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    dataset = main_of("minari_record")(2, task.id, **short(task))
    assert dataset.total_episodes == 2
    episode, env = dataset[1], dataset.recover_environment()
    env.reset(seed=1)
    steps = [env.step(action) for action in episode.actions]
    assert np.array_equal([step[0] for step in steps], episode.observations[1:])
    assert np.array_equal([step[1] for step in steps], episode.rewards)
    assert episode.infos.keys() == steps[0][4].keys()


def test_self_play_trains_both_teams():
    for model in main_of("self_play")(1, 1, n_nodes=2, episode_s=10):
        assert model._n_updates > 0


def test_torchrl_teaches_radars_to_scan_and_jammers_to_jam():
    duel = {"n_nodes": 1, "n_jammers": 1, "n_channels": 1, "jammer_power_w": 3e5}
    duel |= {"region_km": 2, "target_density_per_km2": 3, "episode_s": 16}
    first, *_, last = main_of("torchrl_two_teams")(7, 200, **duel)
    assert max(first["node"], first["jammer"]) < 0.6
    assert min(last["node"], last["jammer"]) > 0.75
