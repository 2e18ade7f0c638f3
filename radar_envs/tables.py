"""A simulator's tables: as batched arrays for users' functions, and as DataFrames for people."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from radar_envs.compiled.devices import on_host
from radar_envs.simulator import Simulator, Terms

if TYPE_CHECKING:
    import pandas as pd


class Tables(Mapping[str, Terms]):
    """Each table's columns for the whole batch, made when first read.

    Use it in a `with` block, so that it cannot be kept and mistaken for a later step's tables.
    """

    def __init__(self, simulator: Simulator, truth: bool = False, worlds: Any = None) -> None:
        self._hidden = frozenset() if truth else simulator.truth_tables
        self._names = [name for name in simulator.table_names if name not in self._hidden]
        self._make: Callable[[str], Terms] | None = on_host(simulator).table
        self._worlds = slice(None) if worlds is None else worlds
        self._made: dict[str, Terms] = {}

    def __getitem__(self, name: str) -> Terms:
        if name not in self._made:
            if name in self._hidden:
                raise KeyError(f"the table '{name}' is the truth, which only a reward may read")
            if name not in self._names:
                raise KeyError(f"there is no table '{name}'; this task has {self._names}")
            if self._make is None:
                raise ValueError(f"the step of '{name}' is over: to keep tables, use dict(tables)")
            self._made[name] = {key: rows[self._worlds] for key, rows in self._make(name).items()}
        return self._made[name]

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __enter__(self) -> "Tables":
        return self

    def __exit__(self, *error: object) -> None:
        self._make = None


def takes_tables(function: Callable[..., Any]) -> bool:
    """Whether a user's function asks for the tables, by having a parameter called `tables`."""
    try:
        return "tables" in inspect.signature(function).parameters
    except ValueError:  # some built-in functions have no signature
        return False


def data_frames(simulator: Simulator, world: int = 0) -> "dict[str, pd.DataFrame]":
    """One world's tables at this step, the truth included. A node's own rows get a `node`."""
    import pandas as pd

    simulator.require_reset()
    if not (isinstance(world, int | np.integer) and 0 <= world < simulator.n_worlds):
        raise ValueError(f"world={world!r}: the worlds are 0 to {simulator.n_worlds - 1}")
    frames, simulator = {}, on_host(simulator)
    for name in simulator.table_names:
        columns = simulator.table(name)
        rows = np.nonzero(columns.pop("present")[world])
        owner = {"node": rows[0]} if len(rows) > 1 else {}
        frames[name] = pd.DataFrame(owner | {key: columns[key][world][rows] for key in columns})
    return frames
