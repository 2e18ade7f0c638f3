"""Filling in observations and the state, from estimates alone."""

import math
from typing import Any

import numpy as np

from radar_envs.compiled.algebra import trace
from radar_envs.compiled.jit import compiled
from radar_envs.network.layout import (
    COUNT_SCALE,
    DISTANCE_SCALE_M,
    HEIGHT_SCALE_M,
    N_NODE_ENTRIES,
    N_NODE_STATE_ENTRIES,
    N_TRACK_ENTRIES,
    RECENT_S,
    SPEED_SCALE_M_S,
    TIME_SCALE_S,
    NodeState,
    Observation,
    TrackState,
)
from radar_envs.network.maths.records import Record, Records
from radar_envs.network.nodes import area_share
from radar_envs.network.tracking.gaussians import get_symmetric
from radar_envs.network.tracking.tracks import NONE, is_confirmed


@compiled
def _squash(value: float, scale: float) -> float:
    return value / (value + scale)


@compiled
def observe_node(node: Record, tracks: Records, nodes: Records, step: int, model: Record) -> None:
    entries = node.observation
    entries[Observation.ACTIVE] = 1.0
    entries[Observation.LAST_MODE] = node.mode
    entries[Observation.EPOCH_PHASE] = step / model.steps_per_epoch
    idle_s = node.steps_since_radar * model.step_s
    entries[Observation.TIME_SINCE_RADAR] = _squash(idle_s, TIME_SCALE_S)
    entries[Observation.UNDETECTED_TARGETS] = _squash(node.undetected, 1.0)
    entries[Observation.UNMATCHED_INTERCEPTS] = _squash(node.unmatched_intercepts, 1.0)
    _observe_tracks(entries, tracks[: node.n_tracks], model.unclassified_radar_weight)
    _observe_neighbours(node, nodes, model)
    _observe_unwatched_tracks(node, tracks[: node.n_tracks], nodes, model)


@compiled
def _observe_tracks(entries: Any, tracks: Records, unclassified_weight: float) -> None:
    count = classified = motion = signal = youth = radar_utility = sigmas_m = widest_m = 0.0
    for track in tracks:
        counted = 1.0 if is_confirmed(track) else 0.0
        has_class = track.class_index != NONE
        count += counted
        classified += counted * has_class
        motion += counted * track.motion_entropy
        signal += counted * track.signal_entropy
        youth += counted / track.age_steps
        radar_weight = track.motion_entropy if has_class else unclassified_weight  # Eq 46
        radar_utility += counted / track.age_steps * radar_weight
        sigma_m = counted * math.sqrt(track.variance_m2)
        sigmas_m, widest_m = sigmas_m + sigma_m, max(widest_m, sigma_m)
    each = 1 / max(count, 1.0)
    entries[Observation.MOTION_ENTROPY] = motion * each  # Eq 42
    entries[Observation.SIGNAL_ENTROPY] = signal * each
    entries[Observation.AGE_WEIGHTED_RADAR] = radar_utility * each  # Eq 45
    entries[Observation.AGE_WEIGHTED_ESM] = max(youth - radar_utility, 0.0) * each
    entries[Observation.TRACKS] = _squash(count, COUNT_SCALE)
    entries[Observation.TENTATIVE_TRACKS] = _squash(len(tracks) - count, COUNT_SCALE)
    entries[Observation.MEAN_UNCERTAINTY] = _squash(sigmas_m * each, DISTANCE_SCALE_M)
    entries[Observation.MAX_UNCERTAINTY] = _squash(widest_m, DISTANCE_SCALE_M)
    entries[Observation.CLASSIFIED_SHARE] = classified * each


@compiled
def _observe_neighbours(node: Record, nodes: Records, model: Record) -> None:
    """A node hears its neighbours radiate, so it knows their modes without the fusion centre."""
    alone = unwatched = unwatched_recently = node.in_region
    overlap = radiating = 0.0
    for slot in range(node.n_neighbours):
        neighbour, shared = nodes[node.neighbours[slot]], node.overlaps[slot]
        recent = neighbour.steps_since_radar * model.step_s < RECENT_S
        overlap += area_share(shared)
        radiating += area_share(shared) * neighbour.mode
        alone &= ~shared
        unwatched &= ~(shared * np.uint64(neighbour.mode))
        unwatched_recently &= ~(shared * np.uint64(recent))
    entries = node.observation
    entries[Observation.AREA_IN_REGION] = area_share(node.in_region)
    entries[Observation.NEIGHBOUR_OVERLAP] = _squash(overlap, COUNT_SCALE)
    entries[Observation.NEIGHBOUR_RADAR_SHARE] = radiating / max(overlap, 1e-9)
    entries[Observation.AREA_ALONE] = area_share(alone)
    entries[Observation.AREA_UNWATCHED] = area_share(unwatched)
    entries[Observation.AREA_UNWATCHED_RECENTLY] = area_share(unwatched_recently)


@compiled
def _observe_unwatched_tracks(node: Record, tracks: Records, nodes: Records, model: Record) -> None:
    count = sigmas_m = 0.0
    for track in tracks:
        east_m = node.position_m[0] + track.position_m[0]
        north_m = node.position_m[1] + track.position_m[1]
        unwatched = is_confirmed(track)
        for slot in range(node.n_neighbours):
            if not unwatched:
                break
            other = nodes[node.neighbours[slot]]
            gap_m2 = (other.position_m[0] - east_m) ** 2 + (other.position_m[1] - north_m) ** 2
            unwatched = gap_m2 >= other.mode * model.coverage_radius_m**2
        count += unwatched
        sigmas_m += unwatched * math.sqrt(track.variance_m2)
    node.observation[Observation.UNWATCHED_TRACKS] = _squash(count, 1.0)
    node.observation[Observation.UNWATCHED_UNCERTAINTY] = _squash(sigmas_m, DISTANCE_SCALE_M)


@compiled
def write_state(
    state: Any, nodes: Records, reports: Records, fused: Records, step: int, model: Record
) -> None:
    """What the fusion centre knows: each node's newest report, then the fused tracks."""
    for entry in range(len(state)):
        state[entry] = 0.0
    for index in range(len(nodes)):
        node, row = nodes[index], state[index * N_NODE_STATE_ENTRIES :]
        report = reports[index, node.held_report]
        for entry in range(N_NODE_ENTRIES):
            row[entry] = report.observation[entry]
        row[NodeState.EAST] = node.position_m[0] / model.region_m
        row[NodeState.NORTH] = node.position_m[1] / model.region_m
        row[NodeState.REPORT_AGE] = _squash((step - report.sent_step) * model.step_s, TIME_SCALE_S)
    for index in range(min(len(fused), model.state_track_slots)):
        row = state[model.node_slots * N_NODE_STATE_ENTRIES + index * N_TRACK_ENTRIES :]
        _write_track(row, fused[index], model)
    state[-1] = step / model.steps_per_epoch


@compiled
def _write_track(row: Any, track: Record, model: Record) -> None:
    row[TrackState.PRESENT] = 1.0
    row[TrackState.EAST] = min(max(track.position_m[0] / model.region_m, 0.0), 1.0)
    row[TrackState.NORTH] = min(max(track.position_m[1] / model.region_m, 0.0), 1.0)
    row[TrackState.HEIGHT] = _squash(max(track.position_m[2], 0.0), HEIGHT_SCALE_M)
    east_m_s, north_m_s = track.velocity_m_s[0], track.velocity_m_s[1]
    row[TrackState.EAST_VELOCITY] = 0.5 + 0.5 * east_m_s / (abs(east_m_s) + SPEED_SCALE_M_S)
    row[TrackState.NORTH_VELOCITY] = 0.5 + 0.5 * north_m_s / (abs(north_m_s) + SPEED_SCALE_M_S)
    sigma_m = math.sqrt(trace(get_symmetric(track.covariance_m2, 0)))
    row[TrackState.UNCERTAINTY] = _squash(sigma_m, DISTANCE_SCALE_M)
    sigma_m_s = math.sqrt(track.velocity_variance)
    row[TrackState.VELOCITY_UNCERTAINTY] = _squash(sigma_m_s, SPEED_SCALE_M_S)
    row[TrackState.TIME_SINCE_RADAR] = _squash(track.coast_steps * model.step_s, TIME_SCALE_S)
