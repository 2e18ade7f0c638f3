"""The tables that SpectrumSharing adds to a watch's."""

from collections.abc import Callable
from typing import Any

import numpy as np

from radar_envs.network.tables import Columns, by_axis, finish
from radar_envs.network.watch import tables
from radar_envs.network.watch.memory import Worlds


def _nodes(worlds: Worlds, config: Any) -> Columns:
    nodes = tables.TABLES["nodes"](worlds, config)
    return nodes | finish(nodes["present"], channel=worlds.beams["channel"])


def _channels(worlds: Worlds, config: Any) -> Columns:
    """Only those that the node measured in the last step."""
    channels, used = np.arange(config.n_channels), worlds.beams["channel"][..., None]
    has_stepped = (np.arange(worlds.nodes.shape[1]) < worlds.status["n_nodes"][:, None]) & (
        worlds.status["step"][:, None] > 0
    )
    return finish(
        has_stepped[..., None] & ((used < 0) | (used == channels)),
        node=np.arange(worlds.nodes.shape[1])[:, None],
        channel=channels,
        noise_rise_db=10 * np.log10(1 + worlds.interference),
    )


def _jammer_bearings(worlds: Worlds, config: Any) -> Columns:
    bearings_rad = np.sort(worlds.jammer_bearings % (2 * np.pi))  # which hides whose each is
    is_node = np.arange(worlds.nodes.shape[1]) < worlds.status["n_nodes"][:, None]
    present = ~np.isnan(bearings_rad) & is_node[..., None]
    return finish(present, node=np.arange(worlds.nodes.shape[1])[:, None], bearing_rad=bearings_rad)


def _jammers(worlds: Worlds, config: Any) -> Columns:
    jammers = worlds.jammers
    kinds = jammers["kind"] if config.jammer_kinds else np.full(jammers.shape, -1)
    return finish(
        np.ones(jammers.shape, bool),
        id=np.arange(config.n_jammers),
        **by_axis(jammers["position_m"], "m"),
        kind=kinds,
    )


def _jamming(worlds: Worlds, config: Any) -> Columns:
    return finish(
        worlds.jamming > 0,
        jammer=np.arange(config.n_jammers)[:, None],
        channel=np.arange(config.n_channels),
        power_w=config.jammer_power_w * worlds.jamming,
    )


TABLES: dict[str, Callable[[Worlds, Any], Columns]] = {
    **tables.TABLES,
    "nodes": _nodes,
    "channels": _channels,
    "jammer_bearings": _jammer_bearings,
    "jammers": _jammers,
    "jamming": _jamming,
}
