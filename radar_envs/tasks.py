"""The tasks: each is a simulator and its default settings, under a registry id."""

import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from radar_envs.custom import Changes
    from radar_envs.settings import Settings
    from radar_envs.simulator import Simulator


@dataclass(frozen=True)
class Task:
    """`simulator` is `module:class`, so that importing the package loads no compiler."""

    id: str
    family: Literal["network", "stap"]
    summary: str
    simulator: str
    defaults: Mapping[str, Any] = field(default_factory=dict)
    variant_of: str | None = None
    changes: "Changes | None" = None

    @property
    def builtin_id(self) -> str:
        """The id of the built-in task that this is, or that a user derived it from."""
        return self.variant_of or self.id

    def with_builtin_observations(self) -> "Task":
        """The same worlds and reward, observed as the baselines expect."""
        if self.changes is None:
            return self
        return replace(self, changes=replace(self.changes, observation=None, state=None))

    def configure(self, **settings: Any) -> "Settings":
        """The task's full settings, checked."""
        settings_type = pkgutil.resolve_name(self.simulator).settings_type
        return settings_type.parse(**{**self.defaults, **settings})

    def build(self, n_worlds: int, **settings: Any) -> "Simulator":
        """A batch of this task's worlds, not yet reset."""
        simulator = pkgutil.resolve_name(self.simulator)(self.configure(**settings), n_worlds)
        return self.changes.applied_to(simulator) if self.changes else simulator


TASKS = {
    task.id: task
    for task in (
        Task(
            "radar/ModeSelection-v0",
            "network",
            "Radar or ESM at each node, for the paper's entropy reward",
            "radar_envs.network.tasks:ModeSelection",
        ),
        Task(
            "radar/QuietTracking-v0",
            "network",
            "Radar or ESM at each node, for good tracks at little radar time",
            "radar_envs.network.tasks:QuietTracking",
        ),
        Task(
            "radar/StapLocalization-v0",
            "stap",
            "One NAMF tensor in, one position out",
            "radar_envs.stap.localization:Localization",
        ),
        Task(
            "radar/StapAdaptation-v0",
            "stap",
            "Localize from an unseen displaced platform, given 64 labelled examples",
            "radar_envs.stap.adaptation:Adaptation",
        ),
        Task(
            "radar/StapSearch-v0",
            "stap",
            "Steer the transmit beam, look again or commit",
            "radar_envs.stap.search:Search",
        ),
    )
}


def find_task(task: "str | Task") -> Task:
    """The task with this id. As in Gymnasium, `module:id` imports the module first."""
    if isinstance(task, Task):
        return task
    module, _, task_id = task.rpartition(":")
    if module:
        pkgutil.resolve_name(module)
    if task_id not in TASKS:
        raise ValueError(f"unknown task '{task_id}'; the tasks are {', '.join(TASKS)}")
    return TASKS[task_id]
