"""A watch's public data for the last step, as columns over a whole batch."""

from collections.abc import Callable
from typing import Any

import numpy as np

from radar_envs.network.tables import (
    Columns,
    by_axis,
    by_polar,
    by_track,
    filled,
    finish,
    target_columns,
)
from radar_envs.network.watch.config import WatchSettings
from radar_envs.network.watch.memory import Worlds
from radar_envs.tracking.central.looks import LISTENING


def _last_looks(worlds: Worlds, measurements: Any, listening: bool) -> tuple[Any, Any]:
    """What the nodes measured in the last step, whether or not it has arrived."""
    newest = np.arange(len(worlds.status)), worlds.status["step"] % worlds.looks.shape[1]
    looks = worlds.looks[newest]
    counts = looks["count"] * ((looks["sector"] == LISTENING) == listening)
    used = measurements[..., : counts.max(initial=0)][newest]
    return filled(used, counts)


def _nodes(worlds: Worlds, config: WatchSettings) -> Columns:
    nodes, numbers = worlds.nodes, np.arange(worlds.nodes.shape[1])
    return finish(
        numbers < worlds.status["n_nodes"][:, None],
        id=numbers,
        **by_axis(nodes["position_m"], "m"),
        coverage_radius_m=nodes["coverage_radius_m"],
        mode=nodes["mode"],
        sector=worlds.beams["sector"],
        power_share=worlds.beams["power"],
    )


def _detections(worlds: Worlds, config: WatchSettings) -> Columns:
    returns, present = _last_looks(worlds, worlds.returns, listening=False)
    return finish(
        present,
        **by_polar(returns, worlds.nodes),
        radial_velocity_m_s=returns["radial_velocity_m_s"].astype(float),
        snr_db=10 * np.log10(np.maximum(returns["snr"], 1e-30, dtype=float)),
    )


def _intercepts(worlds: Worlds, config: WatchSettings) -> Columns:
    bearings, present = _last_looks(worlds, worlds.bearings, listening=True)
    return finish(
        present,
        node=np.arange(worlds.nodes.shape[1])[:, None],
        bearing_rad=bearings["azimuth_rad"].astype(float),
        elevation_rad=bearings["elevation_rad"].astype(float),
        signal=bearings["signal"],
        explained=bearings["track"] >= 0,
    )


def _held_tracks(worlds: Worlds, config: WatchSettings, shown: bool) -> Columns:
    tracks, present = filled(worlds.tracks, worlds.status["filter"]["n_tracks"])
    notes = worlds.notes[:, : tracks.shape[1]]
    return finish(
        present & (notes["shown"] == shown),
        **by_track(tracks, 0.0, config.step_s),
        time_since_heard_s=notes["silent_steps"] * config.step_s,
        emitting=notes["emitting"],
        cross_section_m2=notes["cross_section_m2"],
        from_bearings=notes["from_bearings"],
    )


def _unseen(worlds: Worlds, config: WatchSettings) -> Columns:
    across = worlds.unseen.shape[1]
    north, east = (
        (np.indices((across, across)).reshape(2, -1) + 0.5) * 1000 * config.region_km / across
    )
    targets = worlds.unseen.reshape(len(worlds.unseen), -1)
    return finish(
        np.ones(targets.shape, bool), east_m=east, north_m=north, expected_targets=targets
    )


def _targets(worlds: Worlds, config: WatchSettings) -> Columns:
    targets, present = filled(worlds.targets, worlds.status["population"]["n_targets"])
    return finish(present, **target_columns(targets))


def _interceptors(worlds: Worlds, config: WatchSettings) -> Columns:
    present = np.ones(worlds.interceptors.shape, bool)
    return finish(
        present,
        id=np.arange(config.n_interceptors),
        **by_axis(worlds.interceptors["position_m"], "m"),
    )


TABLES: dict[str, Callable[[Worlds, WatchSettings], Columns]] = {
    "nodes": _nodes,
    "detections": _detections,
    "intercepts": _intercepts,
    "tracks": lambda worlds, config: _held_tracks(worlds, config, shown=True),
    "hidden_tracks": lambda worlds, config: _held_tracks(worlds, config, shown=False),
    "unseen": _unseen,
    "targets": _targets,
    "interceptors": _interceptors,
}
