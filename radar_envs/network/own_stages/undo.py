"""Undoing the stages that come before a user's, for when that one fails."""

from typing import Any, NamedTuple

import numpy as np

from radar_envs.compiled.arrays import assign_all
from radar_envs.compiled.jit import kernel
from radar_envs.compiled.records import Array, assign
from radar_envs.network.memory import Worlds


class Early(NamedTuple):
    """The arrays that those stages change, and that anything reads before they run again."""

    status: Any
    nodes: Any
    targets: Any
    detections: Any
    intercepts: Any
    covered: Any
    filters: Any
    links: Any
    reports: Any


def early_arrays(worlds: Worlds) -> Early:
    return Early(*(getattr(worlds, name) for name in Early._fields))


def spare_arrays(worlds: Worlds) -> Early:
    return Early(*(np.zeros(array.shape, array.dtype) for array in early_arrays(worlds)))


@kernel
def copy_worlds(into: Early, source: Early, chosen: Array, steps_per_epoch: int) -> None:
    """Only the rows in use, and what a new epoch clears only when one is due."""
    for world in chosen:
        status = source.status[world]
        assign(into.status[world], status)
        assign_all(into.nodes[world], source.nodes[world, : status.n_nodes])
        assign_all(into.targets[world], source.targets[world, : status.population.n_targets])
        for index in range(status.n_nodes):
            node = source.nodes[world, index]
            assign_all(
                into.detections[world, index], source.detections[world, index, : node.n_detections]
            )
            assign_all(
                into.intercepts[world, index], source.intercepts[world, index, : node.n_intercepts]
            )
        if status.step == steps_per_epoch:
            assign_all(into.filters[world], source.filters[world, : status.n_nodes])
            assign_all(into.links[world], source.links[world, : status.n_nodes])
            for index in range(status.n_nodes):
                assign_all(into.reports[world, index], source.reports[world, index])
            for index in range(status.population.n_targets):
                into.covered[world, index] = source.covered[world, index]
