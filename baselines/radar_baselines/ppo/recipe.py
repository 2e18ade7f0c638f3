"""How PPO is trained on a task."""

import importlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from radar_envs.tasks import Task


@dataclass(frozen=True)
class PpoRecipe:
    """What `radar_baselines.<family>.ppo.recipe(task_id)` returns.

    Attributes:
        steps: Samples to learn from. On a network task, each node's step is one sample.
        n_worlds: Worlds that are stepped together.
        hyperparameters: Keywords of Stable-Baselines3's `PPO`, such as `n_steps` or `gamma`.
        policy: The policy's class, or its name in Stable-Baselines3.
        policy_kwargs: Keywords of the policy, such as `net_arch` or `features_extractor_class`.
        settings: Task settings to train under, where they differ from the task's defaults.
        anneal: Lower the learning rate linearly to zero.
        scale_rewards: Divide rewards by the running spread of the returns, while learning only.
        sample_actions: Once trained, go on drawing actions, rather than taking the likeliest.
    """

    steps: int
    n_worlds: int = 16
    hyperparameters: Mapping[str, Any] = field(default_factory=dict)
    policy: Any = "MlpPolicy"
    policy_kwargs: Mapping[str, Any] = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)
    anneal: bool = True
    scale_rewards: bool = True
    sample_actions: bool = False

    def __post_init__(self) -> None:
        for name in ("steps", "n_worlds"):
            if not isinstance(count := getattr(self, name), int) or count < 1:
                raise ValueError(f"{name} must be a whole number from 1 up, not {count!r}")
        for name in ("anneal", "scale_rewards", "sample_actions"):
            if not isinstance(switch := getattr(self, name), bool):
                raise ValueError(f"{name} must be true or false, not {switch!r}")


# For a user's own simulator, of which nothing is known.
_PLAIN = PpoRecipe(500_000, 32, {"n_steps": 64, "batch_size": 512, "n_epochs": 4})


def find_recipe(task: Task) -> PpoRecipe:
    """The family's recipe. A network built for the usual observation gives way to a plain one."""
    if task.family is None:
        return _PLAIN
    family = importlib.import_module(f"radar_baselines.{task.family}.ppo")
    recipe: PpoRecipe = family.recipe(task.builtin_id)
    tailored = recipe.policy != "MlpPolicy" or "features_extractor_class" in recipe.policy_kwargs
    if tailored and task.replacements and task.replacements.observation:
        return replace(recipe, policy="MlpPolicy", policy_kwargs={})
    return recipe
