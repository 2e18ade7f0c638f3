"""A step as a list of stages, which the CPU runs world by world, and a GPU stage by stage.

A batch does not fit the processor's caches, so each world goes through all stages before the next.
A GPU has a thread for each world or node, and all finish one stage before any begins the next.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from radar_envs.compiled.jit import compiled, expanded

Chain = Callable[[int, Any, Any, Any, Any], None]


class Stage(NamedTuple):
    """`run(world, model, scratch)`, or for each of the world's nodes `run(world, node, ...)`."""

    run: Callable[..., None]
    per_node: bool


def of_world(run: Callable[[Any, Any, Any], None]) -> Stage:
    return Stage(run, False)


def of_node(run: Callable[[Any, int, Any, Any], None]) -> Stage:
    return Stage(run, True)


def select(stages: Sequence[Stage], first: Callable[..., None], last: Callable[..., None]) -> int:
    """The stages from `first` to `last`, as a bit each. Join selections with `|`."""
    runs = [stage.run for stage in stages]
    return 2 ** (runs.index(last) + 1) - 2 ** runs.index(first)


def chain(stages: Sequence[Stage], first_bit: int = 1) -> Chain:
    """A compiled `run(selected, world, model, node_scratch, world_scratch)`."""
    if len(stages) > 1:
        half = len(stages) // 2
        return _both(chain(stages[:half], first_bit), chain(stages[half:], first_bit << half))
    run = stages[0].run

    @expanded
    def each_node(selected: int, world: Any, model: Any, for_node: Any, for_world: Any) -> None:
        for node in range(world.status.n_nodes if selected & first_bit else 0):
            run(world, node, model, for_node)

    @expanded
    def once(selected: int, world: Any, model: Any, for_node: Any, for_world: Any) -> None:
        if selected & first_bit:
            run(world, model, for_world)

    return each_node if stages[0].per_node else once


def _both(earlier: Chain, later: Chain) -> Chain:
    @expanded
    def both(selected: int, world: Any, model: Any, for_node: Any, for_world: Any) -> None:
        earlier(selected, world, model, for_node, for_world)
        later(selected, world, model, for_node, for_world)

    return both


@functools.cache
def over_batch(stage: Stage, one_world: Callable[[Any, int], Any]) -> Callable[..., None]:
    """The stage alone as a kernel. For a node's stage, `which` lists `world * slots + node`."""
    run = stage.run

    def each_node(which: Any, slots: int, worlds: Any, model: Any, scratch: Any) -> None:
        for slot in which:
            world = one_world(worlds, slot // slots)
            if slot % slots < world.status.n_nodes:
                run(world, slot % slots, model, scratch)

    def each_world(which: Any, slots: int, worlds: Any, model: Any, scratch: Any) -> None:
        for index in which:
            run(one_world(worlds, index), model, scratch)

    launched = each_node if stage.per_node else each_world
    launched.__name__ = run.__name__
    return compiled(launched)


@functools.cache
def over_rows(write: Callable[..., None], one_world: Callable[[Any, int], Any]) -> Any:
    """The same for `write(row, edge, world, node, model)`, which fills one node's row."""

    @compiled
    def write_rows(which: Any, rows: Any, edge: int, worlds: Any, model: Any) -> None:
        for slot in which:
            index, node = slot // rows.shape[1], slot % rows.shape[1]
            world = one_world(worlds, index)
            if node < world.status.n_nodes:
                write(rows[index, node], edge, world, node, model)

    return write_rows
