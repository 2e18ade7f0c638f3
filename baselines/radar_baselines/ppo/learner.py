"""One seed of Stable-Baselines3's PPO, advanced a rollout at a time."""

import contextlib
import io
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np

from radar_baselines.learning.checkpoints import Checkpoint, Row
from radar_baselines.learning.loop import Plan
from radar_baselines.learning.weights import save_weights
from radar_baselines.ppo.policy import export_actor
from radar_baselines.ppo.recipe import PpoRecipe
from radar_envs.extras import needs_extra
from radar_envs.runs.files import atomic_output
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

_DEFAULTS = {"learning_rate": 3e-4, "gamma": 0.99}


@dataclass(frozen=True)
class PpoPlan(Plan):
    """`given_settings` are those that differ from the task's defaults."""

    task: Task
    recipe: PpoRecipe
    given_settings: dict[str, Any]

    def start(self, checkpoint: Checkpoint, device: str) -> "PpoLearner":
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "You are trying to run PPO on the GPU")
            model = (
                _restore(self, checkpoint, device) if checkpoint.model else _create(self, device)
            )
        return PpoLearner(self, model)

    def write_model(self, checkpoint: Checkpoint, folder: Path) -> None:
        with atomic_output(folder / "model.zip", overwrite=True) as path:
            path.write_bytes(checkpoint.model)
        # One slot and one step, because loading allocates a rollout buffer.
        model = PPO.load(io.BytesIO(checkpoint.model), device="cpu", n_envs=1, n_steps=1)
        arrays, about = export_actor(model, self.task)
        about |= {"seed": self.seed, "settings": self.settings}
        save_weights(folder / "weights.safetensors", arrays, about, overwrite=True)


class PpoLearner:
    def __init__(self, plan: PpoPlan, model: PPO) -> None:
        self._plan, self._model = plan, model
        model.set_logger(Logger(None, []))

    def advance(self) -> Row:
        plan, model = self._plan, self._model
        # These small networks gain nothing from threads, and crawl if one of the cores is shared.
        rollout = _OneRollout(plan.seed, plan.threads if "threads" in plan.given_settings else 1)
        with contextlib.suppress(_UpdateDone):
            model.learn(plan.samples - model.num_timesteps, rollout, reset_num_timesteps=False)
        return {
            "samples": model.num_timesteps,
            "return": float(np.mean(rollout.returns)) if rollout.returns else np.nan,
            "reward_per_step": float(np.mean(rollout.rewards)),
        }

    def snapshot(self) -> tuple[bytes, bytes]:
        file = io.BytesIO()
        self._model.save(file)
        env = self._model.get_vec_normalize_env()
        assert env is not None
        return file.getvalue(), cloudpickle.dumps((env, env.venv, env.returns))


def _fresh_worlds(plan: PpoPlan) -> VecNormalize:
    recipe = plan.recipe
    settings = {"threads": plan.threads, **plan.given_settings}
    worlds = make_vec_env(plan.task, recipe.n_worlds, **settings)
    gamma = {**_DEFAULTS, **recipe.hyperparameters}["gamma"]
    return VecNormalize(worlds, norm_obs=False, norm_reward=recipe.scale_rewards, gamma=gamma)


def _create(plan: PpoPlan, device: str) -> PPO:
    recipe, env = plan.recipe, _fresh_worlds(plan)
    keywords = {**_DEFAULTS, **recipe.hyperparameters}
    if recipe.anneal:
        keywords["learning_rate"] = LinearSchedule(keywords["learning_rate"], 0.0, 1.0)
    try:
        model = PPO(
            recipe.policy,
            env,
            policy_kwargs=dict(recipe.policy_kwargs),
            seed=plan.seed,
            device=device,
            **keywords,
        )
    except (TypeError, AssertionError) as error:
        raise ValueError(f"PPO refuses these hyperparameters: {error}") from error
    model.sample_actions = recipe.sample_actions  # type: ignore[attr-defined]
    return model


def _restore(plan: PpoPlan, checkpoint: Checkpoint, device: str) -> PPO:
    if not checkpoint.worlds:
        model = PPO.load(io.BytesIO(checkpoint.model), env := _fresh_worlds(plan), device)
        env.seed(plan.seed + 2**32 * checkpoint.samples)  # worlds that it has not played yet
        return model
    env, worlds, returns = cloudpickle.loads(checkpoint.worlds)
    env.set_venv(worlds)
    env.returns = returns
    return PPO.load(io.BytesIO(checkpoint.model), env, device, force_reset=False)


class _UpdateDone(Exception):
    """Leaves `learn` between an update and the next rollout, where SB3 has no way to stop."""


class _OneRollout(BaseCallback):
    """Seeds and records a rollout, and hands the cores to the worlds and to torch in turn."""

    def __init__(self, seed: int, threads: int) -> None:
        super().__init__()
        self.returns: list[float] = []
        self.rewards: list[float] = []
        self._seed, self._threads = seed, threads

    def _on_rollout_start(self) -> None:
        if self.rewards:
            raise _UpdateDone
        (seed,) = spawn_seeds(self._seed, Purpose.POLICY, [self.model.num_timesteps])
        set_random_seed(int(seed.generate_state(1)[0]))
        torch.set_num_threads(1)

    def _on_step(self) -> bool:
        infos, ended = self.locals["infos"], np.flatnonzero(self.locals["dones"])
        self.returns += [infos[i]["episode"]["r"] for i in ended if "episode" in infos[i]]
        self.rewards.append(self.locals["env"].get_original_reward().mean())
        return True

    def _on_rollout_end(self) -> None:
        torch.set_num_threads(self._threads)
