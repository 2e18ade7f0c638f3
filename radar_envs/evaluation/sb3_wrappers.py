"""The wrappers that a Stable-Baselines3 model was trained behind, applied again when it plays.

Each becomes a `Layer` over a batch of rows, with its learned scales frozen. What cannot be applied
faithfully is refused.
"""

import copy
import re
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium import wrappers
from numpy.typing import NDArray

from radar_envs.extras import needs_extra

with needs_extra("train"):
    from stable_baselines3.common import vec_env
    from stable_baselines3.common.monitor import Monitor

Rows = NDArray[Any]

ADVICE = (
    "give the environment that it was trained in, as load_policy(model, task, env=...) or"
    " --policy MODEL,env=...: the wrapped environment, MODULE:FUNCTION for a function that builds"
    " it, or the file that VecNormalize.save wrote"
)
# These change neither what a model sees nor what its actions do.
_NEUTRAL = (
    Monitor,
    gymnasium.RewardWrapper,
    wrappers.Autoreset,
    wrappers.HumanRendering,
    wrappers.NormalizeReward,
    wrappers.OrderEnforcing,
    wrappers.PassiveEnvChecker,
    wrappers.RecordEpisodeStatistics,
    wrappers.RecordVideo,
    wrappers.RenderCollection,
    wrappers.TimeLimit,
    vec_env.VecCheckNan,
    vec_env.VecMonitor,
    vec_env.VecVideoRecorder,
)


class Layer:
    """One wrapper's effect on a batch of rows that start their episodes together."""

    def start(self, rows: Rows) -> Rows:
        """The first observations, as the model sees them."""
        return self.observe(rows)

    def observe(self, rows: Rows) -> Rows:
        """The observations after a step."""
        raise NotImplementedError

    def act(self, actions: Rows) -> Rows:
        """The model's actions, as the task receives them."""
        return actions


class Wrapping(NamedTuple):
    """`layers` run from the task outwards, and the spaces are those beneath them."""

    layers: list[Layer]
    observation_space: gymnasium.Space[Any]
    action_space: gymnasium.Space[Any]
    has_vec_normalize: bool = False


def wrapping_of(env: Any) -> Wrapping:
    """The layers of a Gymnasium environment or a `VecEnv`."""
    layers: list[Layer] = []
    has_vec_normalize = False
    while isinstance(env, vec_env.VecEnvWrapper):
        inner = vars(env).get("venv")  # a saved VecNormalize has none
        if isinstance(env, vec_env.VecNormalize):
            has_vec_normalize = True
            layers[:0] = [Scales(env)] if env.norm_obs else []
        elif isinstance(env, vec_env.VecFrameStack):
            layers.insert(0, _Stack(env))
        elif isinstance(inner, vec_env.VecEnv) and not isinstance(env, _NEUTRAL):
            raise ValueError(
                f"the model was trained behind {type(env).__name__}, which cannot be applied here:"
                " if that changes no observation or action, pass as `env` an environment without"
                " it, and otherwise write the model as a radar_envs.Policy"
            )
        if not isinstance(inner, vec_env.VecEnv):
            break
        env = inner
    if isinstance(env, vec_env.SubprocVecEnv) and not env.closed:
        _check_unwrapped(env)
    if isinstance(env, vec_env.DummyVecEnv):
        env = env.envs[0]
    if isinstance(env, gymnasium.Env):
        if replica := _replica(env):
            layers.insert(0, _GymWrappers(replica))
        env = env.unwrapped
    return Wrapping(layers, env.observation_space, env.action_space, has_vec_normalize)


class Scales(Layer):
    def __init__(self, normalizer: vec_env.VecNormalize) -> None:
        _check_learned(normalizer)
        self._statistics: Any = copy.deepcopy(normalizer.obs_rms)
        self._epsilon, self._limit = normalizer.epsilon, normalizer.clip_obs

    def observe(self, rows: Rows) -> Rows:
        scaled = (rows - self._statistics.mean) / np.sqrt(self._statistics.var + self._epsilon)
        return scaled.clip(-self._limit, self._limit).astype(np.float32)


class _Stack(Layer):
    def __init__(self, stack: vec_env.VecFrameStack) -> None:
        self._n_frames = stack.stacked_obs.n_stack
        self._order = "first" if stack.stacked_obs.channels_first else "last"
        self._space: Any = stack.venv.observation_space

    def start(self, rows: Rows) -> Rows:
        self._frames: Any = vec_env.StackedObservations(
            len(rows), self._n_frames, self._space, self._order
        )
        return self._frames.reset(rows)

    def observe(self, rows: Rows) -> Rows:
        return self._frames.update(rows, np.zeros(len(rows), bool), [])[0]


class _GymWrappers(Layer):
    """Each row has its own copy of the wrappers, around a `_Relay` in place of the task.

    A wrapper's `step` needs the next observation, which does not exist until the action has been
    taken. So `act` only looks at the action that comes out, and `observe` then makes the step.
    """

    def __init__(self, replica: gymnasium.Env[Any, Any]) -> None:
        self._replica = replica

    def start(self, rows: Rows) -> Rows:
        self._envs: list[Any] = [copy.deepcopy(self._replica) for _ in rows]
        for env, row in zip(self._envs, rows, strict=True):
            env.unwrapped.next_observation = row
        return np.stack([env.reset()[0] for env in self._envs])

    def act(self, actions: Rows) -> Rows:
        self._actions = actions
        for env, action in zip(self._envs, actions, strict=True):
            env.unwrapped.action = None
            try:
                env.step(action)
            except _ActionSeen:
                continue
            raise self._unfaithful()
        return np.stack([env.unwrapped.action for env in self._envs])

    def observe(self, rows: Rows) -> Rows:
        seen = []
        for env, row, action in zip(self._envs, rows, self._actions, strict=True):
            env.unwrapped.next_observation = row
            try:
                seen.append(env.step(action)[0])
            except (_ActionSeen, KeyError):
                raise self._unfaithful() from None
        if np.isnan(seen).any():
            raise self._unfaithful()
        return np.stack(seen)

    def _unfaithful(self) -> ValueError:
        names = ", ".join(_names(str(self._replica))[:-1])
        return ValueError(
            f"the wrappers {names} repeat or randomise actions, or read the reward or `info`, so"
            " they cannot be applied here; write the model as a radar_envs.Policy"
        )


class _ActionSeen(Exception):
    """The wrappers asked for a step whose outcome is not known."""


class _Relay(gymnasium.Env[Any, Any]):
    """Hands wrappers the task's observations, once each. Its NaN reward marks what reads it."""

    def __init__(self, task: gymnasium.Env[Any, Any]) -> None:
        self.observation_space, self.action_space = task.observation_space, task.action_space
        self.next_observation: Any = None
        self.action: Any = None

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        observation, self.next_observation = self.next_observation, None
        return observation, {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if self.next_observation is None or not np.array_equal(action, self.action):
            self.action = np.array(action)
            raise _ActionSeen
        return self.reset()[0], np.nan, False, False, {}


def _replica(env: gymnasium.Env[Any, Any]) -> gymnasium.Env[Any, Any] | None:
    """Copies of the wrappers that matter, around a `_Relay`, or `None` if none does."""
    if not isinstance(env, gymnasium.Wrapper):
        return None
    inner = _replica(env.env)
    if isinstance(env, _NEUTRAL):
        return inner
    replica = copy.deepcopy(env, {id(env.env): inner or _Relay(env.unwrapped)})
    if isinstance(replica, wrappers.NormalizeObservation):
        _check_learned(replica)
        replica.update_running_mean = False
    return replica


def _check_learned(normalizer: Any) -> None:
    if normalizer.obs_rms.count < 1:
        raise ValueError(
            f"this {type(normalizer).__name__} has seen no observation, so it does not hold the"
            " scales that the model was trained with: restore them first"
        )


def _check_unwrapped(env: vec_env.SubprocVecEnv) -> None:
    neutral = {kind.__name__ for kind in _NEUTRAL}
    (description,) = env.env_method("__str__", indices=0)
    if hidden := [name for name in _names(description)[:-1] if name not in neutral]:
        raise ValueError(f"the model's {', '.join(hidden)} is in another process: {ADVICE}")


def _names(description: str) -> list[str]:
    """The classes in `<Wrapper<Env<id>>>`, from the outside in."""
    return re.findall(r"<(\w+)(?=<| instance|, )", description)
