"""A task is a simulator and its default settings, under a registry id."""

import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from radar_envs.compiled.backends import open_device
from radar_envs.compiled.devices import move, names_gpu

if TYPE_CHECKING:
    from radar_envs.replacements import Replacements
    from radar_envs.settings import Settings
    from radar_envs.simulator import Group, Simulator


@dataclass(frozen=True)
class Task:
    """What `TASKS` holds, and `register_task` makes.

    Attributes:
        simulator: `module:class`, so that importing the package loads no compiler.
        family: Which baselines and recipes go with it. A user's own simulator has none.
        multi_agent: Whether its simulator is a `TeamSimulator`. `groups` tells of the agents.
        replacements: What a user's task brings of its own.
    """

    id: str
    summary: str
    simulator: str
    family: str | None = None
    multi_agent: bool = False
    defaults: Mapping[str, Any] = field(default_factory=dict)
    variant_of: str | None = None
    replacements: "Replacements | None" = None

    @property
    def builtin_id(self) -> str:
        """The id of the task that this is, or that a user derived it from."""
        return self.variant_of or self.id

    @property
    def own_code(self) -> dict[str, Any] | None:
        """All that a user brought to the task, for a fingerprint."""
        return vars(self.replacements) if self.replacements else None

    @property
    def simulator_type(self) -> Any:
        own = self.replacements and self.replacements.simulator
        return own or pkgutil.resolve_name(self.simulator)

    def with_builtin_observations(self) -> "Task":
        """The same worlds and reward, observed as the baselines expect."""
        if self.replacements is None:
            return self
        return replace(self, replacements=replace(self.replacements, observation={}, state={}))

    def configure(self, **settings: Any) -> "Settings":
        """The task's full settings, checked."""
        return self.simulator_type.settings_type.parse(**{**self.defaults, **settings})

    def build(self, n_worlds: int, device: Any = "cpu", **settings: Any) -> "Simulator":
        """A batch of this task's worlds, not yet reset."""
        config = self.configure(**settings)
        if names_gpu(device):
            return self._build_on_gpu(config, n_worlds, str(device))
        if self.replacements:
            return self.replacements.build(self.simulator_type, config, n_worlds)
        return self.simulator_type(config, n_worlds)

    def _build_on_gpu(self, config: "Settings", n_worlds: int, device: str) -> "Simulator":
        kind, own = self.simulator_type, self.own_code or {}
        parts = [name for name, part in own.items() if part and name not in ("simulator", "stages")]
        parts += [*own.get("stages", ()), *([] if kind.runs_on_gpu else ["simulator"])]
        if parts:
            raise ValueError(
                f"{self.id} cannot run on device='{device}', because Python code of its own"
                f" ({', '.join(parts)}) works on the CPU's arrays: use device='cpu'"
            )
        gpu, config = open_device(device), config.model_copy(update={"threads": 1})
        gpu.check_batch_size(n_worlds, kind(config, 1).world_bytes)
        return move(kind(config, n_worlds), gpu)

    def groups(self, **settings: Any) -> "dict[str, Group]":
        """Each group's agents and spaces under these settings. A single agent is in no group."""
        simulator: Any = self.build(1, **settings) if self.multi_agent else None
        return simulator.groups if simulator else {}


class TaskId(str):
    """The id in a registry's spec. It is text to JSON, and takes its task along to a worker."""

    task: Task

    def __deepcopy__(self, memo: Any) -> "TaskId":
        return self


TASKS: dict[str, Task] = {}


def find_task(task: "str | Task") -> Task:
    """The task with this id. As in Gymnasium, `module:id` imports the module first."""
    if isinstance(task, Task):
        return task
    if isinstance(task, TaskId):
        return task.task
    module, _, task_id = task.rpartition(":")
    if module:
        pkgutil.resolve_name(module)
    if task_id not in TASKS:
        raise ValueError(f"unknown task '{task_id}'; the tasks are {', '.join(TASKS)}")
    return TASKS[task_id]
