"""What must hold whichever library is driving."""

import copy
import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import data_equivalence

STEPS = 30


class Driver:
    """One way to play any interface: each call returns `(observation, infos, *others)`."""

    def __init__(self, env):
        self.env = env

    def spaces(self):
        return self.env.observation_space, self.env.action_space

    def reset(self, seed=None, **keywords):
        observation, info = self.env.reset(seed=seed, **keywords)
        return observation, [info]

    def action(self, seed):
        self.spaces()[1].seed(seed)
        return self.spaces()[1].sample()

    def step(self, action):
        observation, *others, info = self.env.step(action)
        return observation, [info], *others

    def is_over(self, result):
        return result[3] or result[4]

    def play(self, steps=STEPS):
        results = [self.step(self.action(0))]
        for step in range(1, steps):
            over = len(results[-1]) > 2 and self.is_over(results[-1])
            results.append(self.reset() if over else self.step(self.action(step)))
        return results


class Vector(Driver):
    def is_over(self, result):
        return False


class Parallel(Driver):
    def spaces(self):
        agent = self.env.possible_agents[0]
        return self.env.observation_space(agent), self.env.action_space(agent)

    def reset(self, seed=None, **keywords):
        observations, infos = self.env.reset(seed=seed, **keywords)
        return list(observations.values()), list(infos.values())

    def action(self, seed):
        self.spaces()[1].seed(seed)
        return np.array([self.spaces()[1].sample() for _ in self.env.possible_agents])

    def step(self, action):
        actions = dict(zip(self.env.possible_agents, action, strict=False))
        observations, *others, infos = self.env.step(actions)
        return list(observations.values()), list(infos.values()), *others

    def is_over(self, result):
        return not self.env.agents


class TurnBased(Parallel):
    def reset(self, seed=None, **keywords):
        self.env.reset(seed=seed, **keywords)
        return self.seen()

    def step(self, action):
        for choice in action:
            self.env.step(choice)
        return *self.seen(), dict(self.env.rewards), dict(self.env.truncations)

    def seen(self):
        return [self.env.observe(a) for a in self.env.agents], list(self.env.infos.values())

    def is_over(self, result):
        return all(self.env.truncations.values())


class Sb3(Vector):
    def reset(self, seed=None, options=None):
        self.env.seed(seed)
        self.env.set_options(options)
        return self.env.reset(), self.env.reset_infos

    def action(self, seed):
        self.env.action_space.seed(seed)
        return np.array([self.env.action_space.sample() for _ in range(self.env.num_envs)])

    def step(self, action):
        observation, reward, done, infos = self.env.step(action)
        own = ("episode", "terminal_observation", "TimeLimit.truncated")
        infos = [{key: info[key] for key in info if key not in own} for info in infos]
        return observation, infos, reward, done


INTERFACES = {
    "single": lambda case, **keywords: Driver(case.single(**keywords)),
    "vector": lambda case, **keywords: Vector(case.vector(3, **keywords)),
    "agents": lambda case, **keywords: Vector(case.vector(3, view="agents", **keywords)),
    "sb3": lambda case, **keywords: Sb3(case.sb3(3, **keywords)),
    "parallel": lambda case, **keywords: Parallel(case.parallel(**keywords)),
    "aec": lambda case, **keywords: TurnBased(case.aec(**keywords)),
}


@pytest.fixture
def make(case_and_interface):
    case, interface = case_and_interface
    return lambda **keywords: INTERFACES[interface](case, **keywords)


def same(one, other):
    return data_equivalence(one, other, exact=True)


def arrays_in(value):
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return [array for item in value for array in arrays_in(item)]
    return [value] if isinstance(value, np.ndarray) else []


def test_observations_lie_in_one_finite_space(make):
    driver = make()
    spaces = driver.spaces()
    box = spaces[0]
    assert box.is_bounded()
    for observation, *_ in [driver.reset(0), *driver.play()]:
        observation = np.asarray(observation)
        assert observation.dtype == box.dtype == np.float32
        assert all(row in box for row in observation.reshape(-1, *box.shape))
    assert all(now is before for now, before in zip(driver.spaces(), spaces, strict=True))


def test_info_is_numeric_with_fixed_keys_and_shapes(make):
    driver = make()
    infos = [info for result in [driver.reset(0), *driver.play()] for info in result[1]]
    layouts = {
        tuple((key, np.shape(value), np.asarray(value).dtype) for key, value in info.items())
        for info in infos
    }
    (layout,) = layouts
    assert layout
    assert all(dtype.kind in "biuf" for _, _, dtype in layout)
    assert all(np.isfinite(value).all() for info in infos for value in info.values())


def test_returns_share_no_memory_with_earlier_ones_or_with_the_world(make):
    driver, twin = make(), make()
    results = [driver.reset(0), *driver.play(4)]
    for step, result in enumerate(results):
        earlier = arrays_in(results[:step])
        assert not any(np.shares_memory(a, b) for a in arrays_in(result) for b in earlier)
    twin.reset(0), twin.play(4)
    for array in arrays_in(results):
        array.fill(1)
    assert same(driver.reset(), twin.reset())
    assert same(driver.play(4), twin.play(4))


def test_a_reset_in_mid_episode_leaves_nothing_behind(make):
    used, fresh = make(), make()
    used.reset(1)
    used.play(9)
    assert same(used.reset(2), fresh.reset(2))
    assert same(used.play(), fresh.play())


def test_seeds_and_later_episodes_differ(make):
    driver = make()
    episodes = [[driver.reset(seed), *driver.play(8)] for seed in (0, None, 1)]
    assert not same(episodes[0], episodes[1])
    assert not same(episodes[0], episodes[2])
    assert not same(episodes[1], episodes[2])


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_unseeded_copies_differ_but_a_copy_in_mid_episode_continues_exactly(make, clone):
    driver = make()
    other = type(driver)(clone(driver.env))
    assert not same([driver.reset(), *driver.play(8)], [other.reset(), *other.play(8)])
    driver.reset(0)
    if not driver.is_over(driver.step(driver.action(0))):
        other.env = clone(driver.env)
        assert same(driver.play(), other.play())
    driver.reset()
    other.env = clone(driver.env)
    assert same(driver.play(), other.play())


@pytest.mark.filterwarnings("ignore:.*not in the possible render_modes")
def test_bad_calls_name_their_cause_and_change_nothing(make):
    with pytest.raises(ValueError, match=r"unknown setting 'thread' \(did you mean 'threads'"):
        make(thread=2)
    with pytest.raises(ValueError, match="threads=0"):
        make(threads=0)
    with pytest.raises(ValueError, match="render_mode='film'"):
        make(render_mode="film")
    driver, twin = make(), make()
    good = driver.action(0)
    with pytest.raises(ResetNeeded, match="reset"):
        driver.step(good)
    driver.reset(0), twin.reset(0)
    bad_actions = [np.full(good.shape, fill) for fill in (np.nan, None, "on")]
    if good.dtype.kind == "i":
        choices = driver.env.unwrapped.simulator.action_space
        first_too_high = np.max(getattr(choices, "nvec", 2))
        bad_actions += [np.full(good.shape, fill) for fill in (first_too_high, -1, 0.5, 256)]
    if not isinstance(driver, TurnBased):
        bad_actions.append(good[:-1])
    for bad in bad_actions:
        with pytest.raises(ValueError, match=r"action|mode"):
            driver.step(bad)
    assert same(driver.play(4), twin.play(4))
    driver.env.close()
    driver.env.close()


def test_threads_and_forks_do_not_change_an_episode(case):
    alone, shared = Vector(case.vector(3)), Vector(case.vector(3, threads=2))
    assert same([alone.reset(0), *alone.play(5)], [shared.reset(0), *shared.play(5)])
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=lambda: sender.send(shared.play(5)))
    child.start()
    sender.close()
    try:
        assert receiver.poll(60), "the forked child hung"
        assert same(receiver.recv(), alone.play(5))
    finally:
        child.kill()
        child.join()


def test_environments_on_the_users_own_threads_do_not_disturb_each_other(case):
    def episode(seed):
        driver = Vector(case.vector(8))
        return [driver.reset(seed), *driver.play(10)]

    with ThreadPoolExecutor(2) as pool:
        assert same(list(pool.map(episode, [0, 100])), [episode(0), episode(100)])


def test_an_oversize_batch_is_refused_with_its_memory(case):
    with pytest.raises(ValueError, match=r"need about [\d,.]+ GiB; the limits are"):
        case.vector(10**8)
