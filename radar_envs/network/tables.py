"""The last step's public data, as columns over a whole batch. `present` marks the real rows."""

from collections.abc import Callable
from typing import Any

import numpy as np

from radar_envs.network.config import CommonSettings
from radar_envs.network.memory import Worlds
from radar_envs.tracking.gaussians import POSITION_COVARIANCE, VELOCITY
from radar_envs.tracking.tracks import NONE

Columns = dict[str, Any]

_AXES = ("east", "north", "up")
_PAIRS = tuple(zip(*np.triu_indices(3), strict=True))


def filled(records: Any, counts: Any) -> tuple[Any, Any]:
    """The rows that any world uses, and which of them each one does."""
    used = records[..., : np.max(counts, initial=0)]
    return used, np.arange(used.shape[-1]) < counts[..., None]


def finish(present: Any, **columns: Any) -> Columns:
    """Each column gets the shape of `present`, and zero in the rows that are not there."""
    table = {
        name: np.where(present, values, np.zeros((), values.dtype))
        for name, values in columns.items()
    }
    return {**table, "present": present}


def by_axis(vectors: Any, unit: str) -> Columns:
    return {f"{axis}_{unit}": vectors[..., index].astype(float) for index, axis in enumerate(_AXES)}


def by_pair(triangles: Any) -> Columns:
    return {
        f"cov_{_AXES[one]}_{_AXES[other]}_m2": triangles[..., index].astype(float)
        for index, (one, other) in enumerate(_PAIRS)
    }


def by_polar(detections: Any, nodes: Any) -> Columns:
    polar = {
        name: detections[name].astype(float) for name in ("range_m", "azimuth_rad", "elevation_rad")
    }
    range_m, azimuth, elevation = polar.values()
    level = np.cos(elevation)
    sight = np.stack([np.sin(azimuth) * level, np.cos(azimuth) * level, np.sin(elevation)], axis=-1)
    places_m = nodes["position_m"][:, :, None] + range_m[..., None] * sight
    return {"node": np.arange(nodes.shape[1])[:, None], **polar, **by_axis(places_m, "m")}


def by_track(tracks: Any, origin_m: Any, step_s: float) -> Columns:
    """Each track as one Gaussian, with the spread of its motion models."""
    shares, mixture = tracks["probabilities"], tracks["mixture"]
    spread = mixture[..., :VELOCITY, :] - tracks["position_m"][..., None]
    covariances = mixture[..., POSITION_COVARIANCE : POSITION_COVARIANCE + 6, :] + np.stack(
        [spread[..., one, :] * spread[..., other, :] for one, other in _PAIRS], axis=-2
    )
    return {
        "id": tracks["label"],
        **by_axis(origin_m + tracks["position_m"], "m"),
        **by_axis(np.sum(shares * mixture[..., VELOCITY : VELOCITY + 3, :], axis=-1), "m_s"),
        **by_pair(np.sum(shares * covariances, axis=-1)),
        "existence": tracks["existence"],
        "age_s": tracks["age_steps"] * step_s,
        "time_since_radar_s": tracks["coast_steps"] * step_s,
        "class_index": tracks["class_index"],
    }


def target_columns(targets: Any) -> Columns:
    return {
        "id": targets["id"],
        **by_axis(targets["position_m"], "m"),
        **by_axis(targets["velocity_m_s"], "m_s"),
        "class_index": targets["true_class"],
        "signal": targets["signal"],
        "age_s": targets["age_s"],
    }


def _node_numbers(worlds: Worlds) -> Any:
    return np.arange(worlds.nodes.shape[1])


def _nodes(worlds: Worlds, config: CommonSettings) -> Columns:
    nodes, numbers = worlds.nodes, _node_numbers(worlds)
    return finish(
        numbers < worlds.status["n_nodes"][:, None],
        id=numbers,
        **by_axis(nodes["position_m"], "m"),
        coverage_radius_m=nodes["coverage_radius_m"],
        mode=nodes["mode"],
    )


def _detections(worlds: Worlds, config: CommonSettings) -> Columns:
    detections, present = filled(worlds.detections, worlds.nodes["n_detections"])
    return finish(present, **by_polar(detections, worlds.nodes))


def _intercepts(worlds: Worlds, config: CommonSettings) -> Columns:
    intercepts, present = filled(worlds.intercepts, worlds.nodes["n_intercepts"])
    return finish(
        present,
        node=_node_numbers(worlds)[:, None],
        bearing_rad=intercepts["bearing_rad"].astype(float),
        signal=intercepts["signal"],
    )


def _node_tracks(worlds: Worlds, config: CommonSettings) -> Columns:
    tracks, present = filled(worlds.tracks, worlds.filters["n_tracks"])
    pools = np.where(present, tracks["pool"], NONE)
    fused_ids = worlds.pools["id"][np.arange(len(pools))[:, None, None], pools]
    return finish(
        present,
        node=_node_numbers(worlds)[:, None],
        **by_track(tracks, worlds.nodes["position_m"][:, :, None], config.step_s),
        confirmed=(tracks["hits"] >= 2) & (tracks["existence"] > 0.5),
        fused_id=np.where(pools == NONE, NONE, fused_ids),
    )


def _tracks(worlds: Worlds, config: CommonSettings) -> Columns:
    tracks, present = filled(worlds.fused, worlds.status["centre"]["n_fused"])
    return finish(
        present,
        id=tracks["id"],
        **by_axis(tracks["position_m"], "m"),
        **by_axis(tracks["velocity_m_s"], "m_s"),
        **by_pair(tracks["covariance_m2"]),
        n_nodes=tracks["n_nodes"],
        time_since_radar_s=tracks["coast_steps"] * config.step_s,
    )


def _targets(worlds: Worlds, config: CommonSettings) -> Columns:
    targets, present = filled(worlds.targets, worlds.status["population"]["n_targets"])
    return finish(present, **target_columns(targets), covered=worlds.covered[:, : targets.shape[1]])


TABLES: dict[str, Callable[[Worlds, CommonSettings], Columns]] = {
    "nodes": _nodes,
    "detections": _detections,
    "intercepts": _intercepts,
    "node_tracks": _node_tracks,
    "tracks": _tracks,
    "targets": _targets,
}
