"""The fusion centre: node tracks grouped by target and combined, without the truth."""

import math
from typing import Any

from radar_envs.compiled.algebra import (
    add,
    apply,
    dot,
    invert_symmetric,
    plus,
    scale,
    store,
    subtract,
    trace,
    vector,
)
from radar_envs.compiled.jit import compiled
from radar_envs.compiled.lanes import get, total
from radar_envs.compiled.strips import Strips, find_within, sort_into_strips
from radar_envs.network.classes.dossiers import Archive, move_to_dossier, open_dossier
from radar_envs.network.maths.records import Record, Records, record
from radar_envs.network.nodes import covers
from radar_envs.network.tracking.gaussians import get_symmetric, predict, put_symmetric, read
from radar_envs.network.tracking.tracks import NONE

# A reported track, brought to the present and into the region's coordinates.
ESTIMATE = record(
    position_m=("f8", 3),
    velocity_m_s=("f8", 3),
    covariance_m2=("f8", 6),
    variance_m2="f8",
    velocity_variance="f8",
    distance="f8",  # from its group's seed
    node="i4",
    label="i4",
    slot="i4",
    class_index="i4",
    coast_steps="i4",
    group="i4",
)

FUSED = record(
    position_m=("f8", 3),
    velocity_m_s=("f8", 3),
    covariance_m2=("f8", 6),
    velocity_variance="f8",
    n_nodes="i4",
    coast_steps="i4",
    dossier="i4",
    true_class="i4",  # for scoring alone
)

_GATE = 12.0  # times the sum of two estimates' total variances
_NO_INFORMATION = ((0.0, 0.0, 0.0),) * 3


@compiled
def gather_estimates(
    estimates: Records,
    nodes: Records,
    reports: Records,
    contents: Records,
    step: int,
    motion: Record,
    model: Record,
) -> int:
    """Extrapolate the tracks of each node's newest report. Returns their number."""
    level = total(get(motion.shares, 0) * get(motion.noise_psd, 0))
    noise_psd = level, level, level * model.vertical_noise_ratio**2
    count = 0
    for index in range(len(nodes)):
        node = nodes[index]
        report = reports[index, node.held_report]
        delay_steps = step - report.sent_step
        for track in contents[index, node.held_report, : report.n_tracks]:
            now = read(track.gaussian)
            if delay_steps:
                now = predict(now, 0.0, noise_psd, delay_steps * model.step_s)
            estimate = estimates[count]
            store(estimate.position_m, add(now.position, vector(node.position_m)))
            store(estimate.velocity_m_s, now.velocity)
            put_symmetric(estimate.covariance_m2, 0, now.pp)
            estimate.variance_m2, estimate.velocity_variance = trace(now.pp), trace(now.vv)
            estimate.node, estimate.label, estimate.slot = index, track.label, track.slot
            estimate.class_index = track.class_index
            estimate.coast_steps = track.coast_steps + delay_steps
            count += covers(node, now.position[0], now.position[1], model)
    return count


@compiled
def group_estimates(estimates: Records, strips: Strips, nearest: Any) -> int:
    """Group estimates by target, with at most one from each node. Returns the number of groups.

    Each estimate still without a group seeds one, the more precise ones first. It takes the
    nearest estimate of every other node, unless an earlier seed is nearer to that estimate.
    `nearest` has an entry for each node, and is NONE throughout between calls.
    """
    sort_into_strips(strips, estimates)
    mean_m2 = widest_m2 = 0.0
    for estimate in estimates:
        estimate.group, estimate.distance = NONE, _GATE
        mean_m2 += estimate.variance_m2 / len(estimates)
        widest_m2 = max(widest_m2, estimate.variance_m2)
    count = 0
    for variance_limit_m2 in (mean_m2, widest_m2):
        for seed in estimates:
            if seed.group != NONE or seed.variance_m2 > variance_limit_m2:
                continue
            seed.group, seed.distance = count, 0.0
            reach_m = math.sqrt(_GATE * (seed.variance_m2 + widest_m2))
            nearby = find_within(strips, seed.position_m, reach_m)
            for index in nearby:
                other, distance = estimates[index], _distance(seed, estimates[index])
                if other.node == seed.node or distance >= other.distance:
                    continue
                rival = nearest[other.node]
                if rival == NONE or distance < _distance(seed, estimates[rival]):
                    nearest[other.node] = index
            for index in nearby:
                other = estimates[index]
                if nearest[other.node] == index:
                    other.group, other.distance = count, _distance(seed, other)
                    nearest[other.node] = NONE
            count += 1
    return count


@compiled
def _distance(one: Record, other: Record) -> float:
    gap_m = subtract(vector(one.position_m), vector(other.position_m))
    return float(dot(gap_m, gap_m) / (one.variance_m2 + other.variance_m2))


@compiled
def fuse_groups(fused: Records, estimates: Records) -> None:
    """Weight positions by their information matrices, and velocities by their precisions.

    Nodes share the target's process noise, so the fused covariance is somewhat optimistic.
    """
    for track in fused:
        store(track.position_m, (0.0, 0.0, 0.0))
        store(track.velocity_m_s, (0.0, 0.0, 0.0))
        put_symmetric(track.covariance_m2, 0, _NO_INFORMATION)
        track.velocity_variance, track.n_nodes, track.dossier = 0.0, 0, NONE
        track.coast_steps = 2**30
    for estimate in estimates:  # sum in information form
        track = fused[estimate.group]
        information, _ = invert_symmetric(get_symmetric(estimate.covariance_m2, 0))
        weighted = apply(information, vector(estimate.position_m))
        store(track.position_m, add(vector(track.position_m), weighted))
        information = plus(get_symmetric(track.covariance_m2, 0), information)
        put_symmetric(track.covariance_m2, 0, information)
        weighted = scale(vector(estimate.velocity_m_s), 1 / estimate.velocity_variance)
        store(track.velocity_m_s, add(vector(track.velocity_m_s), weighted))
        track.velocity_variance += 1 / estimate.velocity_variance
        track.n_nodes += 1
        track.coast_steps = min(track.coast_steps, estimate.coast_steps)
    for track in fused:
        covariance, _ = invert_symmetric(get_symmetric(track.covariance_m2, 0))
        store(track.position_m, apply(covariance, vector(track.position_m)))
        put_symmetric(track.covariance_m2, 0, covariance)
        track.velocity_variance = 1 / track.velocity_variance
        store(track.velocity_m_s, scale(vector(track.velocity_m_s), track.velocity_variance))


@compiled
def share_dossiers(
    fused: Records, estimates: Records, nodes: Records, tracks: Records, archive: Archive
) -> None:
    """Put the living node tracks of each group in one dossier, an existing one where possible."""
    step = archive.status.step
    for estimate in estimates:
        own = tracks[estimate.node, : nodes[estimate.node].n_tracks]
        estimate.slot = _find_label(own, estimate.label, estimate.slot)
        held = NONE if estimate.slot == NONE else own[estimate.slot].dossier
        if held == NONE or fused[estimate.group].dossier != NONE:
            continue
        if archive.dossiers[held].claimed_step != step:
            fused[estimate.group].dossier, archive.dossiers[held].claimed_step = held, step
    for estimate in estimates:
        if estimate.slot == NONE:
            continue
        group, track = fused[estimate.group], tracks[estimate.node, estimate.slot]
        if group.dossier == NONE:
            group.dossier = open_dossier(archive)
        if track.dossier != group.dossier:
            move_to_dossier(track, group.dossier, archive)


@compiled
def _find_label(tracks: Records, label: int, last_slot: int) -> int:
    if last_slot < len(tracks) and tracks[last_slot].label == label:
        return last_slot
    for slot in range(len(tracks)):
        if tracks[slot].label == label:
            return slot
    return NONE
