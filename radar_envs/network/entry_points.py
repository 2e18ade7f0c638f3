"""The CPU's kernels for a list of stages."""

from collections.abc import Callable, Sequence
from typing import Any

from radar_envs.compiled.jit import kernel
from radar_envs.compiled.records import Array
from radar_envs.compiled.stages import Stage, chain


def stepping_kernel(stages: Sequence[Stage], one_world: Callable[..., Any]) -> Callable[..., int]:
    run_selected = chain(stages)

    @kernel
    def run_radar_networks(
        worlds: Any, chosen: Array, selected: int, model: Any, for_node: Any, for_world: Any
    ) -> int:
        """Run the selected stages in the chosen worlds. Counts the cramped and the overflowed."""
        count = 0
        for index in chosen:
            world = one_world(worlds, index)
            run_selected(selected, world, model, for_node, for_world)
            count += world.status.cramped | world.status.overflowed
        return count

    return run_radar_networks


def rows_kernel(
    write_rows: Callable[..., None], one_world: Callable[..., Any]
) -> Callable[..., None]:
    @kernel
    def observe_tracks_and_neighbours(
        observations: Array, edge: int, worlds: Any, model: Any
    ) -> None:
        for chosen in range(len(observations)):
            world = one_world(worlds, chosen)
            for index in range(world.status.n_nodes):
                write_rows(observations[chosen, index], edge, world, index, model)

    return observe_tracks_and_neighbours
