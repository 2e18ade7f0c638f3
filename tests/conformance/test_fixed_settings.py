"""A request to change a running environment is applied or refused, and never ignored."""

import gymnasium
import numpy as np
import pettingzoo
import pytest

from radar_envs.sb3 import make_vec_env

TASK = "radar/QuietTracking-v0"
MAKERS = {
    "single": lambda: gymnasium.make(TASK, n_nodes=3),
    "vector": lambda: gymnasium.make_vec(TASK, 2, n_nodes=3),
    "parallel": lambda: pettingzoo.make("parallel", TASK, n_nodes=3),
    "aec": lambda: pettingzoo.make("aec", TASK, n_nodes=3),
    "sb3": lambda: make_vec_env(TASK, 2, n_nodes=3),
}


@pytest.fixture(params=MAKERS)
def env(request):
    return MAKERS[request.param]()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"radar_price_m": 5}, "cannot change 'radar_price_m'"),
        ({"config": {"radar_price_m": 5}}, "cannot change 'config'"),
        ({"radar_prize_m": 5}, "no option 'radar_prize_m'"),
    ],
)
def test_settings_in_the_options_of_reset_are_refused(env, options, message):
    with pytest.raises(ValueError, match=message):
        env.set_options(options) if hasattr(env, "set_options") else env.reset(options=options)
    assert not env.unwrapped.simulator.has_been_reset


def test_a_misspelt_reset_mask_resets_no_world():
    envs = MAKERS["vector"]()
    envs.reset(seed=0)
    before = envs.step(np.ones((2, 3)))[0]
    with pytest.raises(ValueError, match="did you mean 'reset_mask'"):
        envs.reset(options={"resetmask": np.array([True, False])})
    assert np.array_equal(envs.simulator.observe(), before)


def test_settings_cannot_be_replaced(env):
    other = env.config.model_copy(update={"radar_price_m": 5})
    for owner in (env, env.unwrapped, env.unwrapped.simulator):
        with pytest.raises(AttributeError, match="make a new environment"):
            owner.config = other
        assert owner.config.radar_price_m != 5
    with pytest.raises(AttributeError, match="cannot set 'radar_price_m'"):
        env.radar_price_m = 5


def test_gymnasiums_setters_are_refused_too():
    envs = gymnasium.make_vec(TASK, 1, "sync", n_nodes=3, max_episode_steps=5)
    with pytest.raises(AttributeError, match="cannot set 'radar_price_m'"):
        envs.set_attr("radar_price_m", 5)


def test_a_render_mode_set_later_is_applied(env):
    env.reset()
    env.render_mode = "rgb_array"
    assert np.shape(env.render())[-1] == 3
