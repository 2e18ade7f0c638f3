"""Calling a user's sensor for each node, and storing what it measures."""

import math
from collections.abc import Callable
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from radar_envs.compiled.algebra import store, subtract, vector
from radar_envs.compiled.jit import compiled, kernel
from radar_envs.compiled.random import subkey
from radar_envs.compiled.records import Array, Records
from radar_envs.compiled.strips import Strips, find_within
from radar_envs.network.epochs import stream_key
from radar_envs.network.memory import Status, Worlds
from radar_envs.network.model import Equipment, Model
from radar_envs.network.nodes import Node
from radar_envs.network.own_stages.records import NodeInfo, TargetInView
from radar_envs.network.purposes import OWN_SENSOR
from radar_envs.network.sensors.radar import polar, sort_by_range
from radar_envs.tracking.measurements import Detection, Intercept
from radar_envs.world.motion import N_SIGNALS
from radar_envs.world.targets import Target

_FARTHEST_M = 1e7


class Fault(IntEnum):
    NONE = 0
    NO_ROOM = 1
    SHAPE = 2
    NOT_FINITE = 3
    RANGE = 4
    ANGLE = 5
    SIGNAL = 6
    ID = 7
    COVARIANCE = 8
    COAST = 9


Outcome = tuple[int, int, int]  # a fault, its node, and the rows that the function returned


class Given(NamedTuple):
    """One thread's arguments for the sensor. `generator_state` is the memory of its generator."""

    node: Records[NodeInfo]
    targets: Records[TargetInView]
    heard: Array
    generator_state: Array


def sensing_loop(sensor: Callable[..., Any], listens: bool) -> Callable[..., Outcome]:
    """The loop is compiled when the sensor is."""

    def sense(worlds: Worlds, chosen: Array, model: Model, given: Given, rng: Any) -> Outcome:
        for world in chosen:
            status, targets = worlds.status[world], worlds.targets[world]
            strips = Strips(worlds.strip_starts[world], worlds.strip_points[world])
            for index in range(status.n_nodes):
                node, equipment = worlds.nodes[world, index], model.equipment[index]
                if not (node.mode or listens):
                    continue
                in_view = worlds.in_view[world, index]
                count = _prepare(given, status, node, index, equipment, targets, in_view, strips)
                rows = sensor(given.node[0], given.targets[:count], rng)
                detections, intercepts = (
                    worlds.detections[world, index],
                    worlds.intercepts[world, index],
                )
                fault = _store_measurements(node, detections, intercepts, rows)
                if fault:
                    return fault, index, len(rows)
        return 0, 0, 0

    return sense


@compiled
def describe_node(info: NodeInfo, node: Node, index: int, step: int, step_s: float) -> None:
    info.id, info.mode, info.time_s, info.step_s = index, node.mode, step * step_s, step_s
    info.coverage_radius_m = node.coverage_radius_m
    store(info.position_m, vector(node.position_m))


@kernel
def _prepare(
    given: Given,
    status: Status,
    node: Node,
    index: int,
    equipment: Equipment,
    targets: Records[Target],
    in_view: Array,
    strips: Strips,
) -> int:
    """Fill in the sensor's arguments, and return how many targets it is given."""
    info, radar = given.node[0], equipment.radar
    describe_node(info, node, index, status.step, equipment.assumed.step_s)
    info.detection_probability = radar.detection_probability
    info.false_alarms_per_scan = radar.false_alarms_per_scan
    info.range_sigma_m, info.angle_sigma_rad = radar.range_sigma_m, radar.angle_sigma_rad
    info.bearing_sigma_rad = equipment.esm.bearing_sigma_rad
    key = stream_key(status, OWN_SENSOR, index)
    for word in range(4):
        given.generator_state[word] = subkey(key, word)
    given.generator_state[4] = 0  # it holds no spare half of a draw

    near = in_view[1 : 1 + in_view[0]]
    if not node.mode:
        near = given.heard[
            : find_within(given.heard, strips, node.position_m, equipment.esm.radius_m)
        ]
    for row in range(len(near)):
        seen, target = given.targets[row], targets[near[row]]
        seen.id, seen.class_index, seen.signal = target.id, target.true_class, target.signal
        store(seen.position_m, vector(target.position_m))
        store(seen.velocity_m_s, vector(target.velocity_m_s))
        offset_m = subtract(vector(target.position_m), vector(node.position_m))
        seen.range_m, seen.azimuth_rad, seen.elevation_rad = polar(offset_m)
    return len(near)


@kernel
def _store_measurements(
    node: Node, detections: Records[Detection], intercepts: Records[Intercept], rows: Array
) -> int:
    if len(rows) and rows.shape[1] != (3 if node.mode else 2):
        return Fault.SHAPE.value
    if len(rows) > (len(detections) if node.mode else len(intercepts)):
        return Fault.NO_ROOM.value
    for row in range(len(rows)):
        for column in range(rows.shape[1]):
            if not abs(rows[row, column]) < math.inf:  # fast maths folds `isfinite` away
                return Fault.NOT_FINITE.value
        if node.mode:
            if abs(rows[row, 0]) > _FARTHEST_M:
                return Fault.RANGE.value
            if abs(rows[row, 2]) > math.pi or abs(rows[row, 1]) > 4 * math.pi:
                return Fault.ANGLE.value
            stored = detections[row]
            stored.range_m, stored.azimuth_rad, stored.elevation_rad = vector(rows[row])
        else:
            if rows[row, 1] != np.floor(rows[row, 1]) or not 0 < rows[row, 1] < N_SIGNALS:
                return Fault.SIGNAL.value
            if abs(rows[row, 0]) > 4 * math.pi:
                return Fault.ANGLE.value
            intercepts[row].bearing_rad, intercepts[row].signal = rows[row, 0], int(rows[row, 1])
    if node.mode:
        node.n_detections = len(rows)
        sort_by_range(detections[: len(rows)])  # which hides their origin
    else:
        node.n_intercepts = len(rows)
    return Fault.NONE.value
