"""The nodes: where they stand, and how their coverage overlaps (Sec IV-A)."""

import math

import numpy as np

from radar_envs.compiled.jit import compiled
from radar_envs.compiled.random import Stream, uniform
from radar_envs.compiled.strips import Strips, find_within, sort_into_strips
from radar_envs.network.layout import N_NODE_ENTRIES
from radar_envs.network.maths.records import Record, Records, record

MAX_NEIGHBOURS = 16

# A node's disc is sampled at 64 evenly spread points, so a part of it is one 64-bit mask.
N_POINTS = 64
_POINTS = np.sqrt((np.arange(N_POINTS) + 0.5) / N_POINTS) * np.exp(
    1j * math.pi * (3 - math.sqrt(5)) * np.arange(N_POINTS)
)
_POINTS_EAST, _POINTS_NORTH = _POINTS.real.copy(), _POINTS.imag.copy()

NODE = record(
    position_m=("f8", 3),
    undetected="f8",  # PHD mass of the targets in its coverage that it has no track on
    entropy_reward="f8",
    unmatched_intercepts="f8",
    in_region="u8",
    overlaps=("u8", MAX_NEIGHBOURS),
    neighbours=("i4", MAX_NEIGHBOURS),
    n_neighbours="i4",
    mode="i4",
    radar_steps="i4",
    steps_since_radar="i4",
    n_tracks="i4",
    next_label="i4",
    n_intercepts="i4",
    held_report="i4",
    last_arrival_step="i4",
    observation=("f4", N_NODE_ENTRIES),
)


@compiled
def covers(node: Record, east_m: float, north_m: float, model: Record) -> bool:
    """Whether a place, given from the node, is within its coverage and within the region."""
    x_m, y_m = node.position_m[0] + east_m, node.position_m[1] + north_m
    in_region = (min(x_m, y_m) >= 0) & (max(x_m, y_m) <= model.region_m)
    return bool(in_region & (east_m**2 + north_m**2 <= model.coverage_radius_m**2))


@compiled
def place_nodes(nodes: Records, strips: Strips, model: Record, stream: Stream) -> None:
    """Scatter the nodes, and tell each about its nearest neighbours."""
    radius_m = model.coverage_radius_m
    for node in nodes:
        node.position_m[0] = model.region_m * uniform(stream)
        node.position_m[1] = model.region_m * uniform(stream)
    sort_into_strips(strips, nodes)
    for index in range(len(nodes)):
        node = nodes[index]
        node.n_neighbours = 0
        for other in find_within(strips, node.position_m, 2 * radius_m):
            if other != index:
                _keep_if_near(node, nodes, other)
        node.in_region = _points_covered(node, node, model)
        for slot in range(node.n_neighbours):
            node.overlaps[slot] = _points_covered(node, nodes[node.neighbours[slot]], model)


@compiled
def _keep_if_near(node: Record, nodes: Records, other: int) -> None:
    slot = node.n_neighbours
    node.n_neighbours = min(slot + 1, MAX_NEIGHBOURS)
    while slot > 0 and _gap_m2(node, nodes[node.neighbours[slot - 1]]) > _gap_m2(
        node, nodes[other]
    ):
        if slot < MAX_NEIGHBOURS:
            node.neighbours[slot] = node.neighbours[slot - 1]
        slot -= 1
    if slot < MAX_NEIGHBOURS:
        node.neighbours[slot] = other


@compiled
def _gap_m2(one: Record, other: Record) -> float:
    a, b = one.position_m, other.position_m
    return float((a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2)


@compiled
def _points_covered(node: Record, by: Record, model: Record) -> np.uint64:
    mask = np.uint64(0)
    for point in range(N_POINTS):
        east_m = node.position_m[0] + model.coverage_radius_m * _POINTS_EAST[point]
        north_m = node.position_m[1] + model.coverage_radius_m * _POINTS_NORTH[point]
        inside = covers(by, east_m - by.position_m[0], north_m - by.position_m[1], model)
        mask |= np.uint64(inside) << np.uint64(point)
    return mask


@compiled
def area_share(mask: np.uint64) -> float:
    """The share of a node's disc that a mask covers."""
    count = 0
    while mask:  # the compiler makes this one instruction
        mask &= mask - np.uint64(1)
        count += 1
    return count / N_POINTS
