import json
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers.vector import RecordEpisodeStatistics

from radar_envs import TASKS

pytestmark = pytest.mark.filterwarnings("error")


def assert_equal(ours, theirs):
    """Exactly, but for the width of the numbers in `info`."""
    if isinstance(ours, dict):
        assert ours.keys() == theirs.keys()
        ours, theirs = list(ours.values()), [theirs[key] for key in ours]
    if isinstance(ours, list | tuple) or getattr(ours, "dtype", None) == np.dtype(object):
        for mine, other in zip(ours, theirs, strict=True):
            assert_equal(mine, other)
    else:
        assert np.array_equal(ours, theirs)


def play_episode(env):
    env.action_space.seed(0)
    steps = [env.step(env.action_space.sample())]
    while not (steps[-1][2] or steps[-1][3]):
        steps.append(env.step(env.action_space.sample()))
    return steps


def test_gymnasiums_checker(case):
    check_env(case.single(), skip_render_check=True)


def test_the_id_can_do_the_import_and_the_import_is_light():
    code = (
        "import sys, gymnasium, radar_envs;"
        "assert not {'numba', 'torch', 'pandas', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
    code = (
        "import sys, gymnasium; gymnasium.make('radar_envs:radar/ModeSelection-v0');"
        "assert not {'torch', 'pandas', 'matplotlib', 'radar_baselines'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_network_is_truncated_and_a_stap_episode_terminates(case):
    env = case.single()
    env.reset(seed=0)
    steps = play_episode(env)
    assert all([type(value) for value in step[1:4]] == [float, bool, bool] for step in steps)
    if TASKS[case.id].multi_agent:
        assert steps[-1][2:4] == (False, True)
        assert len(steps) == env.config.episode_steps
    else:
        assert steps[-1][2:4] == (True, False)
        assert len(steps) == 1 or "Localization" not in case.id
    with pytest.raises(ResetNeeded):
        env.step(env.action_space.sample())


def test_the_spec_and_settings_survive_json(case):
    env = case.single()
    spec = gymnasium.envs.registration.EnvSpec.from_json(env.spec.to_json())
    assert gymnasium.make(spec).config == env.config
    assert case.single(**json.loads(env.config.model_dump_json())).config == env.config


@pytest.mark.parametrize("mode", AutoresetMode)
def test_each_autoreset_mode_matches_sync_vector_env(case, mode):
    native = case.vector(3, autoreset_mode=mode)
    sync = case.vector(3, vectorization_mode="sync", vector_kwargs={"autoreset_mode": mode})
    assert not isinstance(native, type(sync))
    assert native.autoreset_mode is native.metadata["autoreset_mode"] is mode
    assert (native.observation_space, native.action_space) == (
        sync.observation_space,
        sync.action_space,
    )

    def reset(mask, seed=None):
        assert_equal(
            native.reset(seed=seed, options={"reset_mask": mask}),
            sync.reset(seed=seed, options={"reset_mask": mask}),
        )

    assert_equal(native.reset(seed=7), sync.reset(seed=7))
    native.action_space.seed(0)
    step, endings = 0, np.zeros(3)
    while endings.min() < 1 or step < 30:
        step += 1
        actions = native.action_space.sample()
        ours = native.step(actions)
        assert_equal(ours, sync.step(actions))
        ended = ours[2] | ours[3]
        endings += ended
        if mode is AutoresetMode.DISABLED and ended.any():
            reset(ended)
        if step in (3, 5):  # puts the worlds out of step with each other
            reset(np.arange(3) == step - 3, seed=[None, None, 11])


def test_a_disabled_autoreset_refuses_a_finished_world_and_a_bad_mask(case):
    env = case.vector(2, autoreset_mode="Disabled")
    with pytest.raises(ResetNeeded, match="every world"):
        env.reset(options={"reset_mask": np.array([True, False])})
    with pytest.raises(ValueError, match="reset_mask"):
        env.reset(options={"reset_mask": np.array([0, 1])})
    env.reset(seed=0)
    while not np.any(env.step(env.action_space.sample())[2:4]):
        pass
    with pytest.raises(ResetNeeded):
        env.step(env.action_space.sample())


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_episode_statistics_count_every_step(case, mode):
    single, vector = case.single(), RecordEpisodeStatistics(case.vector(1, autoreset_mode=mode))
    single.reset(seed=0), vector.reset(seed=0)
    for _ in range(2):
        steps = play_episode(single)
        single.action_space.seed(0)
        for _ in steps:
            info = vector.step(single.action_space.sample()[np.newaxis])[4]
        assert info["episode"]["l"] == len(steps)
        assert info["episode"]["r"] == pytest.approx(sum(step[1] for step in steps))
        single.reset()
        if mode is AutoresetMode.NEXT_STEP:
            vector.step(vector.action_space.sample())


def test_rendering(case):
    single, vector = case.single(render_mode="rgb_array"), case.vector(2, render_mode="rgb_array")
    with pytest.raises(ResetNeeded):
        single.render()
    single.reset(seed=1), vector.reset(seed=0)
    frame, frames = single.render(), vector.render()
    assert (frame.dtype, frame.ndim, frame.shape[2]) == (np.uint8, 3, 3)
    assert single.metadata["render_fps"] > 0
    assert np.array_equal(frame, frames[1])
    assert not np.array_equal(frame, frames[0])


def test_the_human_mode_shows_each_step_in_one_window():
    from matplotlib import pyplot

    pyplot.switch_backend("agg")
    windows = pyplot.get_fignums()
    shown, drawn = (
        gymnasium.make("radar/StapLocalization-v0", render_mode=mode)
        for mode in ("human", "rgb_array")
    )
    for env in (shown, drawn):
        env.reset(seed=0)
        env.step(np.zeros(3, np.float32))
    assert len(pyplot.get_fignums()) == len(windows) + 1
    assert np.array_equal(pyplot.gca().images[0].get_array(), drawn.render())
    shown.close()
    assert pyplot.get_fignums() == windows


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_the_agents_view_is_pettingzoos_world_with_a_state(team_case, mode):
    envs, env = team_case.vector(2, view="agents", autoreset_mode=mode), team_case.parallel()
    envs.reset(seed=0), env.reset(seed=1)
    while env.agents:
        actions = envs.action_space.sample()
        seen, rewards, terminated, truncated, infos = envs.step(actions)
        own_seen, own_rewards, *_ = env.step(dict(zip(env.agents, actions[1], strict=True)))
        assert seen in envs.observation_space
        assert np.array_equal(infos.get("final_obs", seen)[1], list(own_seen.values()))
        assert np.array_equal(infos.get("final_state", envs.state())[1], env.state())
        assert np.array_equal(rewards[1], list(own_rewards.values()))
        assert (terminated.tolist(), truncated.tolist()) == ([False] * 2, [not env.agents] * 2)
    if mode is AutoresetMode.NEXT_STEP:
        seen, rewards, *_ = envs.step(actions)
        assert np.array_equal(rewards, np.zeros(actions.shape[:2]))
    assert np.array_equal(seen[1], list(env.reset()[0].values()))
    assert envs.state()[1] in envs.single_state_space


def test_the_agents_view_needs_agents():
    with pytest.raises(ValueError, match="several agents"):
        gymnasium.make_vec("radar/StapSearch-v0", view="agents")
    with pytest.raises(ValueError, match="view='nodes'"):
        gymnasium.make_vec("radar/QuietTracking-v0", view="nodes")
