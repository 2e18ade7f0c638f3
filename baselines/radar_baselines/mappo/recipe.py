"""How `mappo` and `mappo-central` are trained on a task."""

import pkgutil
from typing import Any, Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from radar_envs.settings import Keywords
from radar_envs.tasks import Task

POLICIES = ("mappo", "mappo-central", "mappo-blind")


class MappoRecipe(Keywords):
    """An entry of `radar_baselines.network.mappo.RECIPES`. A sample is one node's step."""

    steps: int = Field(10_000_000, ge=1, description="Samples to learn from.")
    settings: dict[str, Any] = Field({}, description="Task settings to train under.")
    costs: dict[str, float] = Field(
        {},
        description="Weights of the `info` terms that a node pays; if none, it earns its reward.",
    )
    entry_costs: dict[NonNegativeInt, float] = Field(
        {}, description="Weights of its own observation's entries, which a node pays as well."
    )
    node_counts: tuple[PositiveInt, ...] = Field(
        (),
        description="`n_nodes` for each rollout in turn, where the task's is the first of these.",
    )

    n_worlds: int = Field(128, ge=1, description="Worlds that are stepped together.")
    twins: int = Field(4, ge=1, description="Worlds that share a seed, and so their luck.")
    warm_up_steps: int = Field(
        50, ge=2, description="Random steps that scale the inputs and stagger the worlds' clocks."
    )
    rollout_steps: int = Field(7, ge=1, description="Steps of each world between updates.")
    minibatches: int = Field(5, ge=1, description="Gradient steps in a pass over a rollout.")
    passes: int = Field(1, ge=1, description="Passes over each rollout.")

    learning_rate: float = Field(5e-3, gt=0, description="It falls to zero by the end.")
    gamma: float = Field(0.9, ge=0, lt=1, description="The discount.")
    gae_lambda: float = Field(0.7, ge=0, le=1, description="Lower leans more on the critic.")
    clip_range: float = Field(0.2, gt=0, description="PPO's limit on the probability ratio.")
    entropy_weight: float = Field(0.02, ge=0, description="It falls to zero by the end.")
    value_weight: float = Field(0.5, ge=0, description="The critic's share of the loss.")

    width: int = Field(48, ge=1, le=4096, description="Units that describe a node.")
    message_width: int = Field(16, ge=1, le=4096, description="Units in a message or a row.")
    depth: int = Field(2, ge=1, le=16, description="Layers, or central rounds of messages.")
    observed_tracks: int = Field(0, ge=0, description="Rows of its tracks that a node reads.")
    observed_neighbours: int = Field(0, ge=0, description="Rows of neighbours that a node reads.")
    entries: tuple[NonNegativeInt, ...] | None = Field(
        None, min_length=1, description="The entries that the actor reads; by default, all."
    )
    clock_entries: tuple[NonNegativeInt, ...] = Field(
        (), description="Entries whose first and last few hundredths get inputs of their own."
    )
    memory_steps: tuple[PositiveInt, ...] = Field(
        (), description="The spans of the running means of its entries that a node keeps."
    )
    choice_rows: tuple[NonNegativeInt, PositiveInt] | None = Field(
        None, description="Where rows of entries begin, and their width: one for each last action."
    )
    choice_memory_steps: tuple[PositiveInt, ...] = Field(
        (), description="The spans of the running means that a node keeps of those rows."
    )
    choice_span: int = Field(0, ge=0, le=8, description="Rows on each side that a choice reads.")
    idle_logit: float = Field(0.0, description="How much action 0 is favoured before any learning.")
    sample_actions: bool = Field(False, description="Once trained, go on drawing actions.")

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.n_worlds % self.twins:
            raise ValueError(f"n_worlds={self.n_worlds} must be a multiple of twins={self.twins}")
        if self.minibatches > self.n_worlds * self.rollout_steps:
            raise ValueError("minibatches must not exceed n_worlds × rollout_steps")
        if self.entries and not set(self.clock_entries) <= set(self.entries):
            raise ValueError("clock_entries must be among the entries that the actor reads")
        return self

    def changed(self, **changes: Any) -> Self:
        """This recipe with other values, or a `ValueError` that names each one at fault."""
        return self.parse(**{**dict(self), **changes})


def find_recipe(task: Task, policy: str = "mappo") -> MappoRecipe:
    """The task's recipe, less the parts that a user's own reward or observation replaces."""
    if policy not in POLICIES:
        raise ValueError(f"unknown policy '{policy}': choose {' or '.join(POLICIES)}")
    if task.family != "network":
        raise ValueError(f"{policy} learns on a network of nodes, and {task.id} has none; try ppo")
    recipes = pkgutil.resolve_name("radar_baselines.network.mappo:RECIPES")[task.builtin_id]
    if policy == "mappo-blind" and policy not in recipes:
        raise ValueError(f"{task.id} has no recipe for {policy}: give mappo the `entries` to read")
    recipe: MappoRecipe = recipes.get(policy, recipes["mappo"])
    own = task.replacements
    if own and own.reward:
        recipe = recipe.changed(costs={}, entry_costs={})
    if own and own.observation and policy != "mappo-central":
        recipe = recipe.changed(
            observed_tracks=0,
            observed_neighbours=0,
            entries=None,
            clock_entries=(),
            choice_rows=None,
        )
    return recipe
