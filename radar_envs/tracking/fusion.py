"""Several nodes' tracks, grouped by target and combined, without the truth."""

import math

from radar_envs.compiled.algebra import (
    ZERO_MATRIX,
    add,
    apply,
    dot,
    invert_symmetric,
    plus,
    scale,
    store,
    subtract,
    vector,
)
from radar_envs.compiled.jit import compiled
from radar_envs.compiled.records import (
    Array,
    Double3,
    Record,
    Records,
    f8,
    i4,
)
from radar_envs.compiled.strips import Strips, find_within, sort_into_strips
from radar_envs.tracking.gaussians import get_symmetric, put_symmetric
from radar_envs.tracking.measurements import Symmetric
from radar_envs.tracking.tracks import NONE


class Estimate(Record):
    """A node's track, brought to the present and into the region's coordinates."""

    position_m: Double3
    velocity_m_s: Double3
    covariance_m2: Symmetric
    variance_m2: f8
    velocity_variance: f8
    distance: f8  # from its group's seed
    node: i4
    row: i4  # in the node's report
    slot: i4  # in the node's tracks, or NONE once it has ended there
    coast_steps: i4
    group: i4  # the row of its fused track


class FusedTrack(Record):
    position_m: Double3
    velocity_m_s: Double3
    covariance_m2: Symmetric
    velocity_variance: f8
    id: i4
    n_nodes: i4
    coast_steps: i4
    pool: i4  # of its node tracks' evidence


_GATE = 12.0  # times the sum of two estimates' total variances


@compiled
def group_estimates(
    estimates: Records[Estimate], strips: Strips, found: Array, nearest: Array
) -> int:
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
            nearby = found[: find_within(found, strips, seed.position_m, reach_m)]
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
def _distance(one: Estimate, other: Estimate) -> float:
    gap_m = subtract(vector(one.position_m), vector(other.position_m))
    return float(dot(gap_m, gap_m) / (one.variance_m2 + other.variance_m2))


@compiled
def fuse_groups(fused: Records[FusedTrack], estimates: Records[Estimate]) -> None:
    """Weight positions by their information matrices, and velocities by their precisions.

    Nodes share the target's process noise, so the fused covariance is somewhat optimistic.
    """
    for track in fused:
        store(track.position_m, (0.0, 0.0, 0.0))
        store(track.velocity_m_s, (0.0, 0.0, 0.0))
        put_symmetric(track.covariance_m2, 0, ZERO_MATRIX)
        track.velocity_variance, track.n_nodes, track.pool = 0.0, 0, NONE
        track.id, track.coast_steps = NONE, 2**30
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
