"""A step as a list of stages, which the CPU runs world by world.

A batch does not fit the processor's caches, so each world goes through all stages before the next.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from radar_envs.compiled.jit import expanded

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
