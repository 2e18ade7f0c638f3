"""The fusion centre's picture: the nodes' newest reports in, fused tracks with lasting ids out."""

import math
from typing import Any

from radar_envs.compiled.algebra import add, dot, store, subtract, trace, vector
from radar_envs.compiled.jit import compiled
from radar_envs.compiled.lanes import get, total
from radar_envs.compiled.records import Array, Records, assign
from radar_envs.compiled.strips import Strips, find_within
from radar_envs.network.classes.pooling import Archive, move_to_pool, new_id, open_pool
from radar_envs.network.memory import Worlds
from radar_envs.network.nodes import Node, covers
from radar_envs.tracking.fusion import Estimate, FusedTrack
from radar_envs.tracking.gaussians import get_symmetric, predict, put_symmetric, read
from radar_envs.tracking.tracks import NONE, Track
from radar_envs.world.targets import Airspace

_STRAY_SIGMAS = 12.0  # how far off a track gets after its node took two targets for one
_OUTVOTED = 2.0


@compiled
def gather_estimates(estimates: Records[Estimate], world: Worlds, airspace: Airspace) -> int:
    """Extrapolate the tracks of each node's newest report. Returns their number."""
    motion = world.library[NONE].motion
    level = total(get(motion.shares, 0) * get(motion.noise_psd, 0))
    noise_psd = level, level, level * airspace.vertical_noise_ratio**2
    count = 0
    for index in range(world.status.n_nodes):
        node, held = world.nodes[index], world.links[index].held_report
        report = world.reports[index, held]
        delay_steps = world.status.step - report.sent_step
        for row in range(report.n_tracks):
            track = world.reported_tracks[index, held, row]
            now = read(track.gaussian)
            if delay_steps:
                now = predict(now, 0.0, noise_psd, delay_steps * airspace.step_s)
            estimate = estimates[count]
            store(estimate.position_m, add(now.position, vector(node.position_m)))
            store(estimate.velocity_m_s, now.velocity)
            put_symmetric(estimate.covariance_m2, 0, now.pp)
            estimate.variance_m2, estimate.velocity_variance = trace(now.pp), trace(now.vv)
            estimate.node, estimate.row = index, row
            living = world.tracks[index, : world.filters[index].n_tracks]
            estimate.slot = find_label(living, track.label, track.slot)
            estimate.coast_steps = track.coast_steps + delay_steps
            track.fused_row = NONE
            count += covers(node, now.position[0], now.position[1], airspace.region_m)
    return count


@compiled
def find_label(tracks: Records[Track], label: int, last_slot: int) -> int:
    if last_slot < len(tracks) and tracks[last_slot].label == label:
        return last_slot
    for slot in range(len(tracks)):
        if tracks[slot].label == label:
            return slot
    return NONE


@compiled
def drop_strays(
    fused: Records[FusedTrack],
    estimates: Records[Estimate],
    nodes: Records[Node],
    strips: Strips,
    found: Array,
    marks: Array,
    region_m: float,
) -> int:
    """Drop each fused track that better-placed nodes see as part of another. Returns those left.

    A far node cannot resolve two close targets, and its track then strays from both. Nodes that
    cover that place, and have a track near it but none in this group, vote by their precision.
    `strips` holds the estimates, and `marks` is NONE for each node between calls.
    """
    count = 0
    for row in range(len(fused)):
        # Until the ids are given, this field holds the track's new row.
        is_stray = _is_outvoted(row, fused[row], estimates, nodes, strips, found, marks, region_m)
        fused[row].id = NONE if is_stray else count
        count += fused[row].id != NONE
    if count < len(fused):
        for estimate in estimates:
            estimate.group = fused[estimate.group].id
        for row in range(len(fused)):
            if fused[row].id not in (NONE, row):
                assign(fused[fused[row].id], fused[row])
    return count


@compiled
def _is_outvoted(
    row: int,
    track: FusedTrack,
    estimates: Records[Estimate],
    nodes: Records[Node],
    strips: Strips,
    found: Array,
    marks: Array,
    region_m: float,
) -> bool:
    place_m, variance_m2 = track.position_m, trace(get_symmetric(track.covariance_m2, 0))
    reach_m = _STRAY_SIGMAS * math.sqrt(variance_m2)
    nearby = found[: find_within(found, strips, place_m, reach_m)]
    n_own = 0
    for index in nearby:
        n_own += estimates[index].group == row
    if n_own == len(nearby):
        return False
    for index in nearby:
        if estimates[index].group == row:
            marks[estimates[index].node] = row
    against = 0.0
    for index in nearby:
        other = estimates[index]
        if marks[other.node] == row or other.coast_steps > track.coast_steps:
            continue
        gap_m = subtract(vector(other.position_m), vector(place_m))
        east_m, north_m, _ = subtract(vector(place_m), vector(nodes[other.node].position_m))
        if dot(gap_m, gap_m) < reach_m**2 and covers(nodes[other.node], east_m, north_m, region_m):
            marks[other.node] = row
            against += 1 / other.variance_m2
    for index in nearby:
        marks[estimates[index].node] = NONE
    return against * variance_m2 > _OUTVOTED


@compiled
def share_pools(
    fused: Records[FusedTrack],
    estimates: Records[Estimate],
    tracks: Any,
    archive: Archive,
    tick: int,
) -> None:
    """Put the living node tracks of each group in one pool, the oldest that any of them has."""
    pools = archive.pools
    for estimate in estimates:
        if estimate.group == NONE or estimate.slot == NONE:
            continue
        group, held = fused[estimate.group], tracks[estimate.node, estimate.slot].pool
        if held != NONE and (group.pool == NONE or pools[held].id < pools[group.pool].id):
            group.pool = held
    for group in fused:  # the more precise come first, and keep a pool that two groups want
        if group.pool != NONE and pools[group.pool].claimed_tick == tick:
            group.pool = NONE
        elif group.pool != NONE:
            pools[group.pool].claimed_tick = tick
    for estimate in estimates:
        if estimate.group == NONE or estimate.slot == NONE:
            continue
        group, track = fused[estimate.group], tracks[estimate.node, estimate.slot]
        if group.pool == NONE:
            group.pool = open_pool(archive)
        if track.pool != group.pool:
            move_to_pool(track, group.pool, archive)


@compiled
def give_ids(
    fused: Records[FusedTrack], estimates: Records[Estimate], world: Worlds, archive: Archive
) -> None:
    """A fused track has its pool's id. Over a slow link it can outlive that, and keeps the id."""
    for track in fused:
        track.id = NONE if track.pool == NONE else archive.pools[track.pool].id
    for estimate in estimates:
        if estimate.group == NONE:
            continue
        track, held = fused[estimate.group], world.links[estimate.node].held_report
        reported = world.reported_tracks[estimate.node, held, estimate.row]
        if track.id == NONE:
            is_free = reported.fused_id != NONE
            for other in fused:
                is_free &= other.id != reported.fused_id
            track.id = reported.fused_id if is_free else new_id(archive.centre)
        reported.fused_row, reported.fused_id = estimate.group, track.id
