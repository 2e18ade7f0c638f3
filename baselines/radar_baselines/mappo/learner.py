"""One seed of multi-agent PPO: a rollout, its advantages, and an update."""

import io
from typing import Any

import cloudpickle

from radar_baselines.learning.checkpoints import Row
from radar_baselines.mappo.inputs import Inputs
from radar_baselines.mappo.network import action_logits, describe_nodes, node_values
from radar_baselines.mappo.optimiser import Soap
from radar_baselines.mappo.recipe import MappoRecipe
from radar_baselines.mappo.worlds import TrainingWorlds
from radar_envs.extras import needs_extra
from radar_envs.seeding import Purpose, spawn_seeds, stream_key

with needs_extra("train"):
    import torch
    from torch import Tensor

_WARM_UP_ROLLOUTS = 5
# The learning rate holds until this share of the run is left, and then falls to zero.
_DECAY_SHARE = 0.75


class MappoLearner:
    """Rollouts come from each of `batches` in turn. Only the curve's numbers leave the device."""

    def __init__(self, recipe: MappoRecipe, batches: list[TrainingWorlds], seed: int) -> None:
        self._recipe, self._batches, self._seed = recipe, batches, seed
        self._weights: dict[str, Tensor] = {}
        self._optimiser = Soap()
        self._rollouts = self._samples = 0

    def advance(self) -> Row:
        """One turn through the batches. The curve follows the first."""
        first, *_ = [self._learn_from(worlds) for worlds in self._batches]
        return {"samples": self._samples, **{name: first[name].item() for name in first}}

    def _learn_from(self, worlds: TrainingWorlds) -> dict[str, Tensor]:
        recipe = self._recipe
        seed_torch(self._seed, 1 + self._rollouts)
        batch, task_reward = self._roll_out(worlds)
        left = max(0, 1 - self._samples / recipe.steps)
        self._rollouts += 1
        self._samples += batch["active"].numel()
        rate = min(1, self._rollouts / _WARM_UP_ROLLOUTS, left / _DECAY_SHARE)
        for _ in range(recipe.passes):
            order = torch.randperm(len(batch["active"]), device=task_reward.device)
            for rows in order.tensor_split(recipe.minibatches):
                minibatch = {name: values.index_select(0, rows) for name, values in batch.items()}
                loss, entropy = self._loss(minibatch, recipe.entropy_weight * left)
                loss.backward()
                torch.nn.utils.clip_grad_norm_(self._weights.values(), 1.0)
                self._optimiser.step(self._weights, recipe.learning_rate * rate)
        return {"reward_per_step": task_reward, "entropy": entropy}

    @torch.no_grad()
    def _roll_out(self, worlds: TrainingWorlds) -> tuple[Inputs, Tensor]:
        """A batch with a row for each step of each world, and the task's mean reward."""
        recipe, steps = self._recipe, []
        for _ in range(recipe.rollout_steps):
            inputs = worlds.inputs
            log_chances, values = self._judge(inputs)
            # The largest of chance over exponential noise is a draw from the chances.
            noise = torch.empty_like(log_chances).exponential_()
            actions = (log_chances - noise.log_()).max(0).indices
            rewards, task_rewards = worlds.step(actions)
            chosen = log_chances.gather(0, actions[None])[0]
            taken = {"actions": actions, "log_chances": chosen, "values": values}
            steps.append(inputs | taken | {"rewards": rewards, "task_rewards": task_rewards})
        batch = {name: torch.stack([step[name] for step in steps]) for name in steps[0]}
        values, active = batch.pop("values"), batch["active"]
        last_values = self._judge(worlds.inputs)[1]
        advantages = active * generalised_advantages(
            batch.pop("rewards"), values, last_values, recipe.gamma, recipe.gae_lambda
        )
        batch["returns"] = values + advantages
        self._value_variance = advantages.square().mean() + 1e-8
        advantages = without_shared_luck(advantages, recipe.twins)
        batch["advantages"] = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        task_reward = batch.pop("task_rewards").mean()
        return {name: values.flatten(0, 1) for name, values in batch.items()}, task_reward

    def _loss(self, batch: Inputs, entropy_weight: float) -> tuple[Tensor, Tensor]:
        recipe, advantages = self._recipe, batch["advantages"]
        log_chances, values = self._judge(batch)
        ratios = (log_chances.gather(0, batch["actions"][None])[0] - batch["log_chances"]).exp()
        clipped = ratios.clamp(1 - recipe.clip_range, 1 + recipe.clip_range)
        gains = torch.minimum(ratios * advantages, clipped * advantages)
        entropies = -(log_chances.exp() * log_chances).sum(0)
        errors = (values - batch["returns"]).square() / self._value_variance
        losses = recipe.value_weight * errors - gains - entropy_weight * entropies
        shares = batch["active"] / batch["active"].sum().clamp(min=1)
        return (shares * losses).sum(), (shares * entropies.detach()).sum()

    def _judge(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        """Each action's log-probability and each node's value. Actions lead, which is faster."""
        nodes = describe_nodes(self._layer, self._recipe, inputs)
        logits = action_logits(self._layer, self._recipe, inputs, nodes, self._batches[0].n_actions)
        values = node_values(self._layer, self._recipe, inputs, nodes)
        return logits.movedim(-1, 0).contiguous().log_softmax(0), values

    def _layer(self, name: str, width: int, *parts: Tensor, relu: bool = True) -> Tensor:
        """A layer is made on first use, to fit its input. Its last row is its bias."""
        joined = torch.cat(parts, -1) if len(parts) > 1 else parts[0]
        if name not in self._weights:
            size = joined.shape[-1]
            bound = (0.01 if name == "actions" else 1) / size**0.5
            weights = torch.empty(size + 1, width, device=joined.device).uniform_(-bound, bound)
            self._weights[name] = weights.requires_grad_()
        weights = self._weights[name]
        outputs = torch.addmm(weights[-1], joined.flatten(0, -2), weights[:-1])
        return (outputs.relu_() if relu else outputs).view(*joined.shape[:-1], width)

    def snapshot(self) -> tuple[bytes, bytes]:
        reader, file = self._batches[0].reader, io.BytesIO()
        model = {
            "weights": self._weights,
            "scales": {"scale.mean": reader.mean, "scale.gain": reader.gain},
            "optimiser": vars(self._optimiser),
            "counts": (self._rollouts, self._samples),
        }
        torch.save(model, file)
        return file.getvalue(), cloudpickle.dumps(self._batches)

    def restore(self, model: dict[str, Any]) -> None:
        self._weights, (self._rollouts, self._samples) = model["weights"], model["counts"]
        self._optimiser = Soap(**model["optimiser"])


def seed_torch(seed: int, stage: int) -> None:
    (sequence,) = spawn_seeds(seed, Purpose.POLICY, [stage])
    torch.manual_seed(int(stream_key(sequence)))


def generalised_advantages(
    rewards: Tensor, values: Tensor, last_values: Tensor, gamma: float, gae_lambda: float
) -> Tensor:
    """Steps run along the first axis, and `last_values` follow the last of them."""
    advantages = rewards + gamma * torch.cat([values[1:], last_values[None]]) - values
    for step in reversed(range(len(rewards) - 1)):
        advantages[step] += gamma * gae_lambda * advantages[step + 1]
    return advantages


def without_shared_luck(advantages: Tensor, twins: int) -> Tensor:
    """Take from (steps, worlds, nodes) what the same node's advantage in the twins predicts.

    Twins meet the same births, deaths and manoeuvres but draw their own actions. So this removes
    noise, and leaves what a node's own action earned.
    """
    if twins == 1:
        return advantages
    grouped = advantages.unflatten(1, (-1, twins))
    others = (grouped.sum(2, keepdim=True) - grouped) / (twins - 1)
    slope = (grouped * others).mean() / (others.square().mean() + 1e-12)
    return (grouped - slope * others).flatten(1, 2)
