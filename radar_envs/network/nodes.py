"""The nodes: where they stand, and how their coverage overlaps (Sec IV-A)."""

import math
from typing import Annotated

import numpy as np

from radar_envs.compiled.jit import compiled
from radar_envs.compiled.records import (
    Array,
    Double3,
    Record,
    Records,
    f8,
    i4,
    u8,
)
from radar_envs.compiled.strips import Strips, find_within, sort_into_strips
from radar_envs.network.config import MAX_NEIGHBOURS

NEVER_STEPS = 10**9  # since a node that has not radiated yet did

# A node's disc is sampled at 64 evenly spread points, so a part of it is one 64-bit mask.
N_POINTS = 64
_POINTS = np.sqrt((np.arange(N_POINTS) + 0.5) / N_POINTS) * np.exp(
    1j * math.pi * (3 - math.sqrt(5)) * np.arange(N_POINTS)
)
_POINTS_EAST, _POINTS_NORTH = _POINTS.real.copy(), _POINTS.imag.copy()


class Node(Record):
    position_m: Double3
    coverage_radius_m: f8
    in_region: u8  # this and the overlaps are parts of its disc
    overlaps: Annotated[Array, "u8", MAX_NEIGHBOURS]
    neighbours: Annotated[Array, "i4", MAX_NEIGHBOURS]  # nearest first
    neighbours_inside: Annotated[Array, "f4", MAX_NEIGHBOURS]  # the share of each one's disc
    n_neighbours: i4
    mode: i4
    radar_steps: i4
    steps_since_radar: i4
    n_detections: i4
    n_intercepts: i4


@compiled
def set_mode(node: Node, radiates: bool) -> None:
    node.mode = radiates
    node.radar_steps += radiates
    node.steps_since_radar = 0 if radiates else node.steps_since_radar + 1


@compiled
def covers(node: Node, east_m: float, north_m: float, region_m: float) -> bool:
    """Whether a place, given from the node, is within its coverage and within the region."""
    x_m, y_m = node.position_m[0] + east_m, node.position_m[1] + north_m
    in_region = (min(x_m, y_m) >= 0) & (max(x_m, y_m) <= region_m)
    return bool(in_region & (east_m**2 + north_m**2 <= node.coverage_radius_m**2))


@compiled
def find_neighbours(nodes: Records[Node], strips: Strips, found: Array, region_m: float) -> None:
    """Tell each node about the nearest of those whose coverage overlaps its own."""
    sort_into_strips(strips, nodes)
    widest_m = 0.0
    for node in nodes:
        widest_m = max(widest_m, node.coverage_radius_m)
    for index in range(len(nodes)):
        node = nodes[index]
        node.n_neighbours = 0
        nearby = find_within(found, strips, node.position_m, node.coverage_radius_m + widest_m)
        for other in found[:nearby]:
            reach_m = node.coverage_radius_m + nodes[other].coverage_radius_m
            if other != index and _gap_m2(node, nodes[other]) <= reach_m**2:
                _keep_if_near(node, nodes, other)
        node.in_region = _points_covered(node, node, region_m)
        for slot in range(node.n_neighbours):
            node.overlaps[slot] = _points_covered(node, nodes[node.neighbours[slot]], region_m)
    for node in nodes:
        for slot in range(node.n_neighbours):
            other = nodes[node.neighbours[slot]]
            shared_m2 = area_share(node.overlaps[slot]) * node.coverage_radius_m**2
            whole_m2 = area_share(other.in_region) * other.coverage_radius_m**2
            node.neighbours_inside[slot] = shared_m2 / max(whole_m2, shared_m2, 1.0)


@compiled
def _keep_if_near(node: Node, nodes: Records[Node], other: int) -> None:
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
def _gap_m2(one: Node, other: Node) -> float:
    a, b = one.position_m, other.position_m
    return float((a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2)


@compiled
def _points_covered(node: Node, by: Node, region_m: float) -> np.uint64:
    mask = np.uint64(0)
    for point in range(N_POINTS):
        east_m = node.position_m[0] + node.coverage_radius_m * _POINTS_EAST[point]
        north_m = node.position_m[1] + node.coverage_radius_m * _POINTS_NORTH[point]
        inside = covers(by, east_m - by.position_m[0], north_m - by.position_m[1], region_m)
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
