"""What other libraries do with an environment, beyond what their checkers try."""

import json
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pettingzoo
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import AutoresetMode

from radar_envs.network.config import DEFAULT_CLASSES
from radar_envs.sb3 import make_vec_env

NETWORK, STAP = "radar/QuietTracking-v0", "radar/StapLocalization-v0"
SHORT = {"n_nodes": 3, "region_km": 5, "n_epochs": 2, "epoch_s": 3}


@pytest.mark.parametrize(("task", "settings"), [(NETWORK, SHORT), (STAP, {})])
def test_torchrl_makes_a_task_from_its_id(task, settings):
    from torchrl.envs import GymEnv

    assert GymEnv(task, **settings).rollout(2)["next", "reward"].isfinite().all()
    with pytest.raises(ValueError, match="unknown setting 'n_node'"):
        GymEnv(task, n_node=3)


def test_supersuits_frame_skip_sums_the_steps_it_skips():
    from supersuit import frame_skip_v0

    plain = pettingzoo.make("parallel", NETWORK, **SHORT)
    skipping = frame_skip_v0(pettingzoo.make("parallel", NETWORK, **SHORT), 3)
    turns = frame_skip_v0(pettingzoo.make("aec", NETWORK, **SHORT), 3)
    plain.reset(seed=0), skipping.reset(seed=0), turns.reset(seed=0)
    actions = dict.fromkeys(plain.agents, 1)
    total = sum(plain.step(actions)[1]["node_0"] for _ in range(3))
    assert skipping.step(actions)[1]["node_0"] == pytest.approx(total)
    for _ in actions:
        turns.step(1)
    assert turns.last()[1] == pytest.approx(total)
    for _ in turns.agent_iter():
        turns.step(None if turns.last()[3] else 1)
    assert not turns.agents


def test_a_random_frame_skip_follows_the_seed():
    from supersuit import frame_skip_v0

    def rewards():
        env = frame_skip_v0(pettingzoo.make("parallel", NETWORK, n_nodes=3), (1, 5))
        env.reset(seed=0)
        return [env.step(dict.fromkeys(env.agents, 1))[1] for _ in range(6)]

    assert rewards() == rewards()


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
@pytest.mark.parametrize(("task", "settings"), [(NETWORK, SHORT), ("radar/StapSearch-v0", {})])
def test_max_episode_steps_is_gymnasiums_time_limit(task, settings, mode):
    keywords = {"max_episode_steps": 2, **settings}
    ours = gymnasium.make_vec(task, 3, autoreset_mode=mode, **keywords)
    theirs = gymnasium.make_vec(task, 3, "sync", {"autoreset_mode": mode}, **keywords)
    ours.reset(seed=0), theirs.reset(seed=0), ours.action_space.seed(0)
    truncations = 0
    for _ in range(9):
        actions = ours.action_space.sample()
        mine, expected = ours.step(actions)[:4], theirs.step(actions)[:4]
        assert all(map(np.array_equal, mine, expected))
        truncations += mine[3].sum()
    assert truncations


def test_max_episode_steps_reaches_the_other_interfaces():
    slots = make_vec_env(NETWORK, max_episode_steps=2, **SHORT)
    agents = pettingzoo.make("parallel", NETWORK, max_episode_steps=2, **SHORT)
    slots.reset(), agents.reset()
    infos = [slots.step(np.ones(3, int))[3][0] for _ in range(4)]
    assert [info.get("TimeLimit.truncated") for info in infos] == [None, True, None, True]
    flags = [agents.step(dict.fromkeys(agents.agents, 1))[3]["node_0"] for _ in range(2)]
    assert flags == [False, True]
    with pytest.raises(ValueError, match="max_episode_steps=0"):
        gymnasium.make_vec(NETWORK, 2, max_episode_steps=0)


def test_a_spec_is_json_whatever_form_the_settings_took(tmp_path):
    flights = tmp_path / "flights.csv"
    rows = [f"{time},{20 * time},0,300" for time in range(400)]
    flights.write_text("\n".join(["time,east_m,north_m,alt_m", *rows]))
    settings = {"target_classes": DEFAULT_CLASSES[:2], "traffic": flights, "n_nodes": np.int64(3)}
    single = gymnasium.make(NETWORK, max_episode_steps=5, **settings)
    batch = gymnasium.make_vec(NETWORK, 2, autoreset_mode=AutoresetMode.SAME_STEP, **settings)
    again = gymnasium.make(EnvSpec.from_json(single.spec.to_json()))
    assert again.unwrapped.config == single.unwrapped.config
    again = gymnasium.make_vec(EnvSpec.from_json(batch.spec.to_json()))
    assert (again.config, again.autoreset_mode) == (batch.config, AutoresetMode.SAME_STEP)


def test_a_task_registered_under_main_reaches_spawned_workers(tmp_path):
    script = Path(tmp_path, "train.py")
    script.write_text(
        "import gymnasium, radar_envs\n"
        "if __name__ == '__main__':\n"
        f"    radar_envs.register_task('me/Own-v0', '{STAP}', reward=lambda t: t['error_m'])\n"
        "    envs = gymnasium.make_vec('me/Own-v0', 1, 'async', {'context': 'spawn'})\n"
        "    envs.reset(seed=0)\n"
        "    _, rewards, _, _, infos = envs.step(envs.action_space.sample())\n"
        "    print([float(rewards[0]), float(infos['error_m'][0])])\n"
        "    envs.close()\n"
    )
    reward, error_m = json.loads(subprocess.check_output([sys.executable, script], timeout=200))
    assert reward == error_m > 0
