"""What every interface does alike: it makes its simulator, and keeps its settings true."""

import difflib
from collections.abc import Mapping
from dataclasses import replace
from enum import Enum
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium.envs.registration import EnvSpec

from radar_envs.adapters.rendering import Renderer
from radar_envs.compiled.devices import names_gpu
from radar_envs.registration import with_fixed_policies
from radar_envs.tables import data_frames
from radar_envs.tasks import Task

if TYPE_CHECKING:
    import pandas as pd


def build_simulator(
    task: str | Task,
    n_worlds: int,
    fixed_policies: Mapping[str, Any] | None = None,
    max_episode_steps: int | None = None,
    takes_gpu: bool = False,
    **settings: Any,
) -> Any:
    """The simulator for the keywords that every interface takes."""
    limited = max_episode_steps not in (None, -1)  # Gymnasium's two ways to say "no limit"
    if limited and not (isinstance(max_episode_steps, int | np.integer) and max_episode_steps > 0):
        raise ValueError(f"max_episode_steps={max_episode_steps!r}: must be a whole number from 1")
    device = settings.pop("device", "cpu")
    if names_gpu(device) and not takes_gpu:
        raise ValueError(
            f"device='{device}' needs gymnasium.make_vec: this interface hands out NumPy arrays"
        )
    task = with_fixed_policies(task, fixed_policies, **settings)
    simulator = task.build(n_worlds, device, **settings)
    if limited and max_episode_steps:
        simulator.limit_episodes(max_episode_steps)
    return simulator


class SimulatorView:
    """Settings are fixed once the simulator is made, so every way to change one is refused."""

    simulator: Any
    _renderer: Renderer
    _fixed_names: frozenset[str] = frozenset()

    def _fix_settings(self) -> None:
        """The last act of `__init__`. A setting may share a name with one of our own attributes."""
        self.config = self.simulator.config
        settings = type(self.config).model_fields.keys() - vars(self).keys()
        self._fixed_names = frozenset(["config", "simulator", *settings])

    def tables(self, world: int = 0) -> "dict[str, pd.DataFrame]":
        """One world's tables at this step, the truth included."""
        return data_frames(self.simulator, world)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self._fixed_names:
            raise AttributeError(f"cannot set '{name}': make a new environment with your settings")
        if name == "render_mode":
            self._use_render_mode(value)
        elif name == "spec" and isinstance(value, EnvSpec):
            value = replace(value, kwargs=self._as_json(value.kwargs))
        object.__setattr__(self, name, value)

    def _use_render_mode(self, mode: str | None) -> None:
        renderer = Renderer(self.simulator, mode)
        if hasattr(self, "_renderer"):
            self._renderer.close()
        self._renderer = renderer

    def _as_json(self, keywords: dict[str, Any]) -> dict[str, Any]:
        """So that `spec.to_json()`, and Minari through it, take whatever a setting takes."""
        plain = {name: _plain(value) for name, value in keywords.items()}
        plain |= {"device": str(plain["device"])} if "device" in plain else {}
        return plain | self.config.model_dump(mode="json", include=set(keywords))

    def _check_options(self, options: Mapping[str, Any] | None, *known: str) -> None:
        for name in options or ():
            if name in known:
                continue
            if name in self._fixed_names:
                raise ValueError(
                    f"reset() cannot change '{name}': make a new environment with your settings"
                )
            near = difflib.get_close_matches(str(name), known, n=1)
            hint = f" (did you mean '{near[0]}'?)" if near else ""
            raise ValueError(f"reset() has no option {name!r}{hint}")


def _plain(value: Any) -> Any:
    if isinstance(value, Enum):
        return value.value
    return value.item() if isinstance(value, np.generic) else value
