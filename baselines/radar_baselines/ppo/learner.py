"""One seed's PPO, advanced a stretch at a time by whichever process is free.

Each rollout is seeded by its number, and a checkpoint holds the worlds too. So the result does not
depend on where the stretches end: an interrupted run finishes exactly as an unbroken one does.
"""

import contextlib
import io
import threading
import time
import warnings
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np

from radar_baselines.learning.runs import choose_device, device_name
from radar_baselines.ppo.recipe import PpoRecipe
from radar_envs.extras import needs_extra
from radar_envs.runs.files import atomic_output, check_format, format_header
from radar_envs.runs.parallel import library_threads
from radar_envs.sb3 import make_vec_env
from radar_envs.seeding import Purpose, spawn_seeds
from radar_envs.tasks import Task

with needs_extra("train"):
    import torch
    from stable_baselines3 import PPO
    from stable_baselines3.common.callbacks import BaseCallback
    from stable_baselines3.common.logger import Logger
    from stable_baselines3.common.utils import LinearSchedule, set_random_seed
    from stable_baselines3.common.vec_env import VecNormalize

_FORMAT = ("checkpoint", 1)
_FIRST_STRETCH_S = 1.0
_STRETCH_S = 15.0
# A large checkpoint earns a longer stretch, so that saving it stays near 1% of the time.
_CHECKPOINT_BYTES = 50e6
# torch's generator belongs to the process, and a Dask worker may run several seeds in threads.
_ONE_SEED_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class Plan:
    """What all seeds of a training job share."""

    task: Task
    settings: dict[str, Any]
    recipe: PpoRecipe
    device: str
    threads: int


@dataclass(frozen=True)
class Checkpoint:
    """`model` is an SB3 file. `curve` has a row a rollout: samples, return, reward per step."""

    seed: int
    samples: int = 0
    wall_s: float = 0.0
    device: str = ""
    curve: list[tuple[int, float, float]] = field(default_factory=list)
    model: bytes = b""
    worlds: bytes = b""

    def save(self, path: Path) -> None:
        with atomic_output(path, overwrite=True) as partial:
            partial.write_bytes(cloudpickle.dumps({**format_header(*_FORMAT), "state": vars(self)}))

    @classmethod
    def load(cls, path: Path) -> "Checkpoint":
        saved = cloudpickle.loads(path.read_bytes())
        check_format(saved, *_FORMAT, path)
        return cls(**saved["state"])


def learn_for_a_stretch(plan: Plan, checkpoint: Checkpoint) -> Checkpoint:
    """Learn for some seconds, or until the recipe's steps are done."""
    with _ONE_SEED_AT_A_TIME, library_threads(1), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "You are trying to run PPO on the GPU")
        started_s = time.perf_counter()
        device = choose_device(plan.device)
        resuming = checkpoint.samples > 0
        model = _restore(checkpoint, device) if resuming else _create(plan, checkpoint.seed, device)
        model.set_logger(Logger(None, []))
        size = max(1.0, len(checkpoint.worlds) / _CHECKPOINT_BYTES)
        stretch_s = _STRETCH_S * size if resuming else _FIRST_STRETCH_S
        # These small networks gain nothing from threads, and crawl if one of the cores is shared.
        torch_threads = plan.threads if "threads" in plan.settings else 1
        pacer = _Pacer(checkpoint.seed, torch_threads, time.perf_counter() + stretch_s)
        with contextlib.suppress(_StretchEnded):
            model.learn(plan.recipe.steps - checkpoint.samples, pacer, reset_num_timesteps=False)

        file = io.BytesIO()
        model.save(file)
        env = model.get_vec_normalize_env()
        assert env is not None
        return replace(
            checkpoint,
            samples=model.num_timesteps,
            device=device_name(device),
            curve=checkpoint.curve + pacer.curve,
            model=file.getvalue(),
            worlds=cloudpickle.dumps((env, env.venv, env.returns)),
            wall_s=checkpoint.wall_s + time.perf_counter() - started_s,
        )


def _create(plan: Plan, seed: int, device: str) -> PPO:
    recipe = plan.recipe
    keywords = {"learning_rate": 3e-4, "gamma": 0.99, **recipe.hyperparameters}
    if recipe.anneal:
        keywords["learning_rate"] = LinearSchedule(keywords["learning_rate"], 0.0, 1.0)
    settings = {"threads": plan.threads, **plan.settings}
    worlds = make_vec_env(plan.task, recipe.n_worlds, **settings)
    env = VecNormalize(
        worlds, norm_obs=False, norm_reward=recipe.scale_rewards, gamma=keywords["gamma"]
    )
    try:
        model = PPO(
            recipe.policy,
            env,
            policy_kwargs=dict(recipe.policy_kwargs),
            seed=seed,
            device=device,
            **keywords,
        )
    except (TypeError, AssertionError) as error:
        raise ValueError(f"PPO refuses these hyperparameters: {error}") from error
    model.sample_actions = recipe.sample_actions  # type: ignore[attr-defined]
    return model


def _restore(checkpoint: Checkpoint, device: str) -> PPO:
    env, worlds, returns = cloudpickle.loads(checkpoint.worlds)
    env.set_venv(worlds)
    env.returns = returns
    return PPO.load(io.BytesIO(checkpoint.model), env, device, force_reset=False)


class _StretchEnded(Exception):
    """Leaves `learn` between an update and the next rollout, where SB3 has no way to stop."""


class _Pacer(BaseCallback):
    """Seeds and records each rollout, and hands the cores to the worlds and to torch in turn."""

    def __init__(self, seed: int, threads: int, deadline_s: float) -> None:
        super().__init__()
        self.curve: list[tuple[int, float, float]] = []
        self._seed, self._threads, self._deadline_s = seed, threads, deadline_s

    def _on_rollout_start(self) -> None:
        if self.curve and time.perf_counter() > self._deadline_s:
            raise _StretchEnded
        (seed,) = spawn_seeds(self._seed, Purpose.POLICY, [self.model.num_timesteps])
        set_random_seed(int(seed.generate_state(1)[0]))
        torch.set_num_threads(1)
        self._returns: list[float] = []
        self._rewards: list[float] = []

    def _on_step(self) -> bool:
        infos, ended = self.locals["infos"], np.flatnonzero(self.locals["dones"])
        self._returns += [infos[slot]["episode"]["r"] for slot in ended]
        self._rewards.append(self.locals["env"].get_original_reward().mean())
        return True

    def _on_rollout_end(self) -> None:
        mean_return = float(np.mean(self._returns)) if self._returns else np.nan
        self.curve.append((self.model.num_timesteps, mean_return, float(np.mean(self._rewards))))
        torch.set_num_threads(self._threads)
