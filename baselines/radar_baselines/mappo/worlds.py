"""The batch of worlds that `mappo` trains in, as tensors on the learner's device."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode

from radar_baselines.mappo.inputs import Inputs, Reader, coverage_radii
from radar_baselines.mappo.recipe import MappoRecipe
from radar_envs.adapters.vector import RadarVectorEnv
from radar_envs.extras import needs_extra
from radar_envs.seeding import Purpose, spawn_seeds
from radar_envs.tasks import Task

with needs_extra("train"):
    import torch
    from torch import Tensor

# Keeps an entry that hardly moves under random play from being blown up.
_LEAST_SPREAD = 0.05
_REWARD_MEMORY_STEPS = 200


class TrainingWorlds:
    """Runs of `recipe.twins` worlds share a seed: the same nodes, targets and noise.

    Episodes only ever end by truncation, so the learner treats the stream as one without end.
    A reward is the node's own, less a running mean, in units of twice its spread in the warm-up.
    """

    def __init__(
        self, task: Task, recipe: MappoRecipe, central: bool, settings: dict[str, Any], device: str
    ) -> None:
        """`device` is the learner's. The simulator's is among the `settings`."""
        self._envs = RadarVectorEnv(
            task, recipe.n_worlds, AutoresetMode.SAME_STEP, view="agents", **settings
        )
        self._recipe, self._central, self._device = recipe, central, device
        self.devices = device, settings["device"]
        self._means: list[Tensor] = []
        self.n_actions = int(self._envs.simulator.agent_action_space.n)

    def begin(self, seed: int, batch: int, state_entries: int, scales: dict[str, Tensor]) -> None:
        """Play at random, to learn the scales. Each run of twins restarts at a step of its own.

        `scales` are the entries' for all of a seed's batches, and the first of them fills it in.
        """
        recipe, config = self._recipe, self._envs.config
        run = np.arange(recipe.n_worlds) // recipe.twins
        restart_step = run * recipe.warm_up_steps // (run[-1] + 1)
        seeds: Any = spawn_seeds(seed, Purpose.TRAINING, (batch * recipe.n_worlds + run).tolist())
        _, infos = self._envs.reset(seed=seeds)
        if unknown := sorted(recipe.costs.keys() - infos.keys()):
            raise ValueError(f"costs names '{unknown[0]}', which this task's info does not hold")
        # Fused tracks fill the state's rows from the top, and the rest are nearly always empty.
        max_tracks = math.ceil(config.mean_targets + 2.5 * math.sqrt(config.mean_targets)) + 1
        radii = self._tensor(coverage_radii(config))
        self.reader = Reader(
            torch, recipe, state_entries, config.n_nodes, radii, None, None, max_tracks
        )
        entries, rewards = [], []
        for step in range(recipe.warm_up_steps):
            shape = (recipe.n_worlds, config.node_slots)
            actions = torch.randint(self.n_actions, shape, device=self._device)
            if recipe.idle_logit:  # as often as the untrained actor
                busy = self.n_actions / (math.exp(recipe.idle_logit) + self.n_actions - 1)
                actions *= torch.rand(shape, device=self._device) < busy
            reward, _ = self._step(actions)
            active = self.reader.graph(self._state())["active"] > 0
            entries.append(self._entries()[active])
            rewards.append(reward[active])
            if (restarting := restart_step == step).any():
                self._observations, _ = self._envs.reset(options={"reset_mask": restarting})
        spread, mean = torch.std_mean(torch.cat(entries), dim=0)
        mean = scales.setdefault("scale.mean", mean)
        gain = scales.setdefault("scale.gain", 1 / (spread + _LEAST_SPREAD))
        self.reader = replace(self.reader, mean=mean, gain=gain)
        spread, self._mean_reward = torch.std_mean(torch.cat(rewards))
        self._reward_gain = 0.5 / spread if spread > 0 else 1.0
        self._look(torch.zeros_like(reward))

    def step(self, actions: Tensor) -> tuple[Tensor, Tensor]:
        """Each node's scaled reward, and each world's reward in the task. Renews `inputs`."""
        active = self.inputs["active"]
        rewards, task_rewards = self._step(actions)
        gaps = (rewards - self._mean_reward) * active
        self._mean_reward += gaps.sum() / active.sum().clamp(min=1) / _REWARD_MEMORY_STEPS
        self._look(scaled := gaps * self._reward_gain)
        return scaled, task_rewards.sum(-1) / active.sum(-1).clamp(min=1)

    def _step(self, actions: Tensor) -> tuple[Tensor, Tensor]:
        given = actions if self._envs.simulator.device.is_gpu else actions.cpu().numpy()
        self._observations, task_rewards, _, ended, infos = self._envs.step(given)
        task_rewards, self._ended = self._tensor(task_rewards), self._tensor(ended)
        rewards = torch.zeros_like(task_rewards) if self._recipe.costs else task_rewards
        for name, weight in self._recipe.costs.items():
            cost = self._tensor(infos[name]).reshape(len(rewards), -1)
            if "final_info" in infos:
                last_cost = self._tensor(infos["final_info"][name]).reshape(cost.shape)
                cost = torch.where(self._ended[:, None] > 0, last_cost, cost)
            rewards -= weight * cost
        if shaping := self._recipe.entry_costs:
            entries = self.reader.node_entries(self._state())[..., list(shaping)]
            rewards = rewards - entries @ self._tensor(list(shaping.values()))
        return rewards, task_rewards

    def _look(self, last_reward: Tensor) -> None:
        reader, state = self.reader, self._state()
        if self._central:
            seen = reader.central_view(state)
        else:
            seen = reader.own_view(self._tensor(self._observations)) | reader.graph(state)
        kept = [(1 - self._ended).view(-1, *[1] * (mean.ndim - 1)) * mean for mean in self._means]
        self._means = reader.remember(seen, kept)
        self.inputs: Inputs = seen | {"last_reward": last_reward}

    def _entries(self) -> Any:
        if self._central:
            return self.reader.node_entries(self._state())
        return self.reader.split_view(self._tensor(self._observations)).entries

    def _state(self) -> Tensor:
        return self._tensor(self._envs.state())

    def _tensor(self, array: Any) -> Tensor:
        return torch.as_tensor(array, dtype=torch.float32, device=self._device)
