"""Calling a user's tracker for each node, and making its estimates the node's tracks."""

import math
from collections.abc import Callable
from typing import Annotated, Any, NamedTuple

from radar_envs.compiled.algebra import add, store, subtract, vector
from radar_envs.compiled.arrays import assign_all
from radar_envs.compiled.jit import compiled, kernel
from radar_envs.compiled.lanes import put
from radar_envs.compiled.records import Array, Record, Records, assign, local
from radar_envs.network.memory import NodeScratch, Status, Worlds, one_world
from radar_envs.network.model import Model
from radar_envs.network.nodes import Node
from radar_envs.network.own_stages.records import NodeInfo, Scan, ScanPlot, TrackEstimate
from radar_envs.network.own_stages.sensor import Fault, Outcome, describe_node
from radar_envs.network.picture import find_label
from radar_envs.tracking.assumptions import Assumptions
from radar_envs.tracking.bearings import match_intercepts
from radar_envs.tracking.extraction import form_plots
from radar_envs.tracking.gaussians import N_ROWS, Gaussian, Single, get_symmetric, write
from radar_envs.tracking.measurements import Detection, Intercept, Plot
from radar_envs.tracking.phd import begin_label
from radar_envs.tracking.tracks import NONE, Filter, Track, summarise
from radar_envs.world.motion import Motion


class Estimates(NamedTuple):
    """What the tracker returned for each node of each world."""

    counts: Array
    rows: Any


class Given(NamedTuple):
    """One thread's arguments for the tracker."""

    node: Records[NodeInfo]
    tracks: Records[TrackEstimate]
    scan: Scan
    clusters: Records[Plot]


class _Square(Record):
    entries: Annotated[Array, "f8", 6, 6]


def tracking_loop(tracker: Callable[..., Any]) -> Callable[..., Outcome]:
    """The loop is compiled when the tracker is. It leaves the worlds as they are."""

    def track(
        worlds: Worlds, chosen: Array, model: Model, given: Given, last: Estimates, new: Estimates
    ) -> Outcome:
        for world in chosen:
            status = worlds.status[world]
            for index in range(status.n_nodes):
                node, assumed = worlds.nodes[world, index], model.equipment[index].assumed
                detections = worlds.detections[world, index, : node.n_detections]
                intercepts = worlds.intercepts[world, index, : node.n_intercepts]
                held = last.rows[
                    world, index, : last.counts[world, index] if status.step > 1 else 0
                ]
                n_plots = _prepare(
                    given, status, node, index, assumed, held, detections, intercepts
                )
                scan = Scan(
                    given.scan.plots[:n_plots],
                    given.scan.detections[: len(detections)],
                    given.scan.intercepts[: len(intercepts)],
                )
                rows = tracker(given.node[0], given.tracks[: len(held)], scan)
                fault = _store_estimates(new.rows[world, index], rows, len(held))
                if fault:
                    return fault, index, len(rows) + len(held)
                new.counts[world, index] = len(rows)
        return 0, 0, 0

    return track


@kernel
def _prepare(
    given: Given,
    status: Status,
    node: Node,
    index: int,
    assumed: Assumptions,
    held: Records[TrackEstimate],
    detections: Records[Detection],
    intercepts: Records[Intercept],
) -> int:
    """Fill in the tracker's arguments, and return the number of plots."""
    info = given.node[0]
    describe_node(info, node, index, status.step, assumed.step_s)
    info.detection_probability = assumed.detection_probability
    info.false_alarms_per_scan = assumed.false_alarms_per_scan
    info.range_sigma_m, info.angle_sigma_rad = assumed.range_sigma_m, assumed.angle_sigma_rad
    info.bearing_sigma_rad = assumed.bearing_sigma_rad
    assign_all(given.tracks, held)
    assign_all(given.scan.detections, detections)
    assign_all(given.scan.intercepts, intercepts)
    count = form_plots(given.clusters, detections, assumed)
    for row in range(count):
        plot: ScanPlot = given.scan.plots[row]
        store(plot.position_m, add(vector(given.clusters[row].position_m), vector(node.position_m)))
        covariance_m2 = get_symmetric(given.clusters[row].covariance_m2, 0)
        for axis in range(3):
            store(plot.covariance_m2[axis], covariance_m2[axis])
    return count


@kernel
def _store_estimates(
    into: Records[TrackEstimate], rows: Records[TrackEstimate], n_held: int
) -> int:
    if len(rows) + n_held > len(into):  # those that it ends stay for this step too
        return Fault.NO_ROOM.value
    for row in range(len(rows)):
        estimate = rows[row]
        for other in rows[:row]:
            if other.id == estimate.id:
                return Fault.ID.value
        if not 0 <= estimate.id < 2**31:
            return Fault.ID.value
        if not 0 <= estimate.coast_steps < 2**30:
            return Fault.COAST.value
        for axis in range(6):
            for column in range(6):
                if not abs(estimate.state[axis] + estimate.covariance[axis, column]) < math.inf:
                    return Fault.NOT_FINITE.value
        if not _is_covariance(estimate.covariance):
            return Fault.COVARIANCE.value
        assign(into[row], estimate)
    return Fault.NONE.value


@compiled
def _is_covariance(matrix: Array) -> bool:
    """Whether it is symmetric, and has a Cholesky factor."""
    factor = local(_Square).entries
    for row in range(6):
        for column in range(row + 1):
            rest, size = matrix[row, column], abs(matrix[row, row] * matrix[column, column])
            if (rest - matrix[column, row]) ** 2 > 1e-8 * size:
                return False
            for inner in range(column):
                rest -= factor[row, inner] * factor[column, inner]
            if row == column and not 1e-12 < rest < 1e12:
                return False
            factor[row, column] = (
                math.sqrt(rest) if row == column else rest / factor[column, column]
            )
    return True


@kernel
def adopt_own_tracks(
    worlds: Worlds,
    chosen: Array,
    model: Model,
    scratch: NodeScratch,
    new: Estimates,
    last: Estimates,
) -> None:
    """In place of the track stage. The node still counts unseen targets, and matches intercepts."""
    for which in chosen:
        world = one_world(worlds, which)
        for index in range(world.status.n_nodes):
            node, state, tracks = world.nodes[index], world.filters[index], world.tracks[index]
            assumed = model.equipment[index].assumed
            rows = new.rows[which, index, : new.counts[which, index]]
            assign_all(last.rows[which, index], rows)
            last.counts[which, index] = len(rows)
            _adopt(state, tracks, rows, node, world.library[NONE].motion)
            state.undetected = (
                assumed.survival_probability * state.undetected + assumed.births_per_step
            )
            state.undetected *= 1 - node.mode * assumed.detection_probability
            state.unmatched_intercepts = 0
            if not node.mode:
                intercepts = world.intercepts[index, : node.n_intercepts]
                living = tracks[: state.n_tracks]
                state.unmatched_intercepts = match_intercepts(
                    living, intercepts, scratch.matching, assumed
                )


@compiled
def _adopt(
    state: Filter, tracks: Records[Track], rows: Records[TrackEstimate], node: Node, motion: Motion
) -> None:
    """Bring each estimate's track to the front. Those left behind are the retired."""
    end, held, table = state.n_tracks, local(Track), local(Single).table
    for row in range(len(rows)):
        estimate, track = rows[row], tracks[row]
        slot = find_label(tracks[row:end], estimate.id, 0)
        if slot == NONE:
            assign(tracks[end], track)
            begin_label(track, estimate.id, 1.0, motion)
            end += 1
        else:
            assign(held, track)
            assign(track, tracks[row + slot])
            assign(tracks[row + slot], held)
            track.age_steps += 1
        track.hits, track.coast_steps = 1 + estimate.confirmed, estimate.coast_steps
        mean, spread = estimate.state, estimate.covariance
        offset_m = subtract(vector(mean), vector(node.position_m))
        blocks = _block(spread, 0, 0), _block(spread, 0, 3), _block(spread, 3, 3)
        write(table, Gaussian(offset_m, vector(mean[3:]), blocks[0], blocks[1], blocks[2]))
        for entry in range(N_ROWS):
            put(track.mixture, entry, table[entry])
        summarise(track)
    state.n_tracks, state.n_retired = len(rows), end - len(rows)


@compiled
def _block(matrix: Array, row: int, column: int) -> Any:
    first, second, third = matrix[row, column:], matrix[row + 1, column:], matrix[row + 2, column:]
    return vector(first), vector(second), vector(third)
