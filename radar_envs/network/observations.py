"""Filling in observations and the state, from estimates alone."""

import math

import numpy as np

from radar_envs.compiled.algebra import Vector, trace, vector
from radar_envs.compiled.jit import compiled
from radar_envs.compiled.records import (
    Array,
    Records,
    local,
)
from radar_envs.network.layout import (
    COUNT_SCALE,
    DISTANCE_SCALE_M,
    HEIGHT_SCALE_M,
    N_NEIGHBOUR_ENTRIES,
    N_NODE_ENTRIES,
    N_TRACK_ENTRIES,
    RECENT_S,
    SPEED_SCALE_M_S,
    TIME_SCALE_S,
    NeighbourState,
    NodeState,
    Observation,
    TrackState,
)
from radar_envs.network.model import Constants
from radar_envs.network.nodes import Node, area_share
from radar_envs.tracking.fusion import FusedTrack
from radar_envs.tracking.gaussians import Single, get_symmetric, read
from radar_envs.tracking.tracks import NONE, Filter, Track, collapse, is_confirmed


@compiled
def squash(value: float, scale: float) -> float:
    return value / (value + scale)


@compiled
def observe_node(
    entries: Array,
    index: int,
    nodes: Records[Node],
    state: Filter,
    tracks: Records[Track],
    step: int,
    constants: Constants,
) -> None:
    """The entries of `Observation`. At step 0 of an epoch, `tracks` and the births are gone."""
    node, step_s = nodes[index], constants.airspace.step_s
    entries[Observation.ACTIVE] = 1.0
    entries[Observation.LAST_MODE] = node.mode
    entries[Observation.EPOCH_PHASE] = step / constants.steps_per_epoch
    entries[Observation.TIME_SINCE_RADAR] = squash(node.steps_since_radar * step_s, TIME_SCALE_S)
    entries[Observation.UNDETECTED_TARGETS] = squash(state.undetected, 1.0)
    entries[Observation.UNMATCHED_INTERCEPTS] = squash(float(state.unmatched_intercepts), 1.0)
    _observe_tracks(entries, tracks, state.n_births, constants.unclassified_radar_weight)
    _observe_neighbours(entries, node, nodes, step_s)
    _observe_unwatched_tracks(entries, node, tracks, nodes)


@compiled
def _observe_tracks(
    entries: Array, tracks: Records[Track], n_births: int, unclassified_weight: float
) -> None:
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
    entries[Observation.TRACKS] = squash(count, COUNT_SCALE)
    entries[Observation.TENTATIVE_TRACKS] = squash(len(tracks) + n_births - count, COUNT_SCALE)
    entries[Observation.MEAN_UNCERTAINTY] = squash(sigmas_m * each, DISTANCE_SCALE_M)
    entries[Observation.MAX_UNCERTAINTY] = squash(widest_m, DISTANCE_SCALE_M)
    entries[Observation.CLASSIFIED_SHARE] = classified * each


@compiled
def _observe_neighbours(entries: Array, node: Node, nodes: Records[Node], step_s: float) -> None:
    """A node hears its neighbours radiate, so it knows their modes without the fusion centre."""
    alone = unwatched = unwatched_recently = node.in_region
    overlap = radiating = 0.0
    for slot in range(node.n_neighbours):
        neighbour, shared = nodes[node.neighbours[slot]], node.overlaps[slot]
        recent = neighbour.steps_since_radar * step_s < RECENT_S
        overlap += area_share(shared)
        radiating += area_share(shared) * neighbour.mode
        alone &= ~shared
        unwatched &= ~(shared * np.uint64(neighbour.mode))
        unwatched_recently &= ~(shared * np.uint64(recent))
    entries[Observation.AREA_IN_REGION] = area_share(node.in_region)
    entries[Observation.NEIGHBOUR_OVERLAP] = squash(overlap, COUNT_SCALE)
    entries[Observation.NEIGHBOUR_RADAR_SHARE] = radiating / max(overlap, 1e-9)
    entries[Observation.AREA_ALONE] = area_share(alone)
    entries[Observation.AREA_UNWATCHED] = area_share(unwatched)
    entries[Observation.AREA_UNWATCHED_RECENTLY] = area_share(unwatched_recently)


@compiled
def _observe_unwatched_tracks(
    entries: Array, node: Node, tracks: Records[Track], nodes: Records[Node]
) -> None:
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
            unwatched = gap_m2 >= other.mode * other.coverage_radius_m**2
        count += unwatched
        sigmas_m += unwatched * math.sqrt(track.variance_m2)
    entries[Observation.UNWATCHED_TRACKS] = squash(count, 1.0)
    entries[Observation.UNWATCHED_UNCERTAINTY] = squash(sigmas_m, DISTANCE_SCALE_M)


@compiled
def write_node_state(row: Array, node: Node, entries: Array, age_s: float, region_m: float) -> None:
    """A node's row of the state, from the entries that it reported `age_s` ago."""
    for entry in range(N_NODE_ENTRIES):
        row[entry] = entries[entry]
    row[NodeState.EAST] = node.position_m[0] / region_m
    row[NodeState.NORTH] = node.position_m[1] / region_m
    row[NodeState.REPORT_AGE] = squash(age_s, TIME_SCALE_S)


@compiled
def write_fused_track(row: Array, track: FusedTrack, region_m: float, step_s: float) -> None:
    east_m, north_m, up_m = vector(track.position_m)
    place = east_m / region_m, north_m / region_m, up_m
    variances = trace(get_symmetric(track.covariance_m2, 0)), track.velocity_variance
    _write_track(row, place, vector(track.velocity_m_s), variances, track.coast_steps * step_s)


@compiled
def write_nearest_tracks(rows: Array, node: Node, tracks: Records[Track], step_s: float) -> None:
    """Fill `rows`, which are flat and zero, with a node's confirmed tracks."""
    table, span_m = local(Single).table, 2 * node.coverage_radius_m
    for index in range(len(tracks)):
        if not is_confirmed(tracks[index]):
            continue
        rank, own_m2 = 0, _ground_m2(tracks[index])
        for other in range(len(tracks)):
            other_m2 = _ground_m2(tracks[other])
            nearer = (other_m2 < own_m2) | ((other_m2 == own_m2) & (other < index))
            rank += nearer & is_confirmed(tracks[other])
        if rank * N_TRACK_ENTRIES < len(rows):
            collapse(table, tracks[index])
            (east_m, north_m, up_m), velocity, pp, _, vv = read(table)
            place = 0.5 + east_m / span_m, 0.5 + north_m / span_m, up_m + node.position_m[2]
            row, coast_s = rows[rank * N_TRACK_ENTRIES :], tracks[index].coast_steps * step_s
            _write_track(row, place, velocity, (trace(pp), trace(vv)), coast_s)


@compiled
def _ground_m2(track: Track) -> float:
    return np.float64(track.position_m[0]) ** 2 + np.float64(track.position_m[1]) ** 2


@compiled
def write_neighbours(rows: Array, node: Node, nodes: Records[Node], step_s: float) -> None:
    """Fill `rows`, which are flat and zero, with a node's neighbours."""
    for slot in range(min(node.n_neighbours, len(rows) // N_NEIGHBOUR_ENTRIES)):
        other, row = nodes[node.neighbours[slot]], rows[slot * N_NEIGHBOUR_ENTRIES :]
        span_m = 2 * (node.coverage_radius_m + other.coverage_radius_m)
        row[NeighbourState.PRESENT] = 1.0
        row[NeighbourState.EAST] = 0.5 + (other.position_m[0] - node.position_m[0]) / span_m
        row[NeighbourState.NORTH] = 0.5 + (other.position_m[1] - node.position_m[1]) / span_m
        row[NeighbourState.OVERLAP] = area_share(node.overlaps[slot])
        row[NeighbourState.LAST_MODE] = other.mode
        idle_s = other.steps_since_radar * step_s
        row[NeighbourState.TIME_SINCE_RADAR] = squash(idle_s, TIME_SCALE_S)


@compiled
def _write_track(
    row: Array, place: Vector, velocity_m_s: Vector, variances: tuple[float, float], coast_s: float
) -> None:
    """`place` is east and north as shares of the map, and height in metres."""
    row[TrackState.PRESENT] = 1.0
    row[TrackState.EAST] = min(max(place[0], 0.0), 1.0)
    row[TrackState.NORTH] = min(max(place[1], 0.0), 1.0)
    row[TrackState.HEIGHT] = squash(max(place[2], 0.0), HEIGHT_SCALE_M)
    east_m_s, north_m_s, _ = velocity_m_s
    row[TrackState.EAST_VELOCITY] = 0.5 + 0.5 * east_m_s / (abs(east_m_s) + SPEED_SCALE_M_S)
    row[TrackState.NORTH_VELOCITY] = 0.5 + 0.5 * north_m_s / (abs(north_m_s) + SPEED_SCALE_M_S)
    row[TrackState.UNCERTAINTY] = squash(math.sqrt(variances[0]), DISTANCE_SCALE_M)
    row[TrackState.VELOCITY_UNCERTAINTY] = squash(math.sqrt(variances[1]), SPEED_SCALE_M_S)
    row[TrackState.TIME_SINCE_RADAR] = squash(coast_s, TIME_SCALE_S)
