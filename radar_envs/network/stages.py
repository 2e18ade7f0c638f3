"""The stages of a step. Each works on one world, or on one node of it, and `kernels` orders them.

A node's stage writes only that node's part of any array, so all nodes can run it at once.
"""

import math
from typing import Any

from radar_envs.compiled.algebra import add, dot, store, subtract, vector
from radar_envs.compiled.arrays import set_all
from radar_envs.compiled.jit import compiled, expanded
from radar_envs.compiled.random import Counter, poisson, subkey, uniform
from radar_envs.compiled.records import Array, Records, assign, clear, local, prefetch
from radar_envs.compiled.strips import Strips, find_within, sort_into_strips
from radar_envs.network.classes.formation import form_classes
from radar_envs.network.classes.library import associate_classes
from radar_envs.network.classes.pooling import Archive, hand_in
from radar_envs.network.layout import N_NODE_STATE_ENTRIES, N_TRACK_ENTRIES, Observation
from radar_envs.network.link import draw_arrival, free_slot, receive_reports, send_report
from radar_envs.network.memory import NodeScratch, Status, Worlds, WorldScratch
from radar_envs.network.model import Constants, Model
from radar_envs.network.nodes import area_share, covers, find_neighbours
from radar_envs.network.observations import observe_node, write_fused_track, write_node_state
from radar_envs.network.picture import drop_strays, gather_estimates, give_ids, share_pools
from radar_envs.network.scoring import (
    ACTIVE,
    ENTROPY,
    LOCAL_GOSPA_M,
    RADAR,
    charge_false_tracks,
    count_associations,
    formation_accuracy,
    label_pools,
    label_samples,
    score_tracks,
    share_cost,
)
from radar_envs.network.sensors.esm import listen
from radar_envs.network.sensors.radar import NO_ROOM, scan
from radar_envs.tracking.bearings import match_intercepts
from radar_envs.tracking.evidence import adopt_class
from radar_envs.tracking.extraction import form_plots
from radar_envs.tracking.fusion import fuse_groups, group_estimates
from radar_envs.tracking.gospa import match_to_truth
from radar_envs.tracking.phd import predict_tracks, start_labels, update_tracks
from radar_envs.tracking.tracks import NONE, retire
from radar_envs.world.targets import Target, advance_targets, draw_targets

# Independent streams, so that no action changes the targets or another node's noise.
NODES, TRUTH, SENSORS, LINK, CLUSTERING, OWN_SENSOR = range(6)
_NEVER_STEPS = 10**9
_PREFETCHED_DETECTIONS = 20


@compiled
def stream_key(status: Status, purpose: int, node: int) -> Any:
    return subkey(subkey(subkey(subkey(status.key, purpose), status.epoch), status.step), node)


@compiled
def is_between_epochs(status: Status, constants: Constants) -> bool:
    """Then agents already see the next epoch's start, while the arrays hold the last step."""
    return (status.step == constants.steps_per_epoch) & (status.epoch < constants.n_epochs)


@compiled
def begin_episode(world: Worlds, model: Model, scratch: WorldScratch) -> None:
    """Place the nodes, and forget the last episode."""
    status, constants, stream = world.status, model.constants[0], local(Counter).stream
    for index in range(len(world.pools) if status.centre.n_pools else 0):
        world.pools[index].holders = 0
    for index in range(len(world.pools) if status.centre.next_id else 0):
        world.pool_labels[index].id = NONE
    clear(status)
    clear(world.scores)
    status.key, status.step = world.keys, constants.steps_per_epoch
    world.scores.n_classes = status.centre.n_classes = constants.oracle_classes
    world.scores.class_accuracy = constants.oracle_classes > 0
    for index in range(len(world.library)):
        assign(world.library[index], model.library[index])
        world.class_labels[index] = index

    stream[0], region_m = subkey(status.key, NODES), constants.airspace.region_m
    count = (
        poisson(stream, float(constants.n_nodes)) if constants.poisson_nodes else constants.n_nodes
    )
    status.n_nodes = min(count, len(world.nodes))
    for index in range(len(world.nodes)):
        node, equipment = world.nodes[index], model.equipment[index]
        clear(node)
        clear(world.filters[index])
        set_all(world.terms[:, index], 0.0)
        world.terms[ACTIVE, index] = index < status.n_nodes
        set_all(world.observations[index], 0.0)
        node.coverage_radius_m, node.steps_since_radar = equipment.coverage_radius_m, _NEVER_STEPS
        if constants.placed_nodes:
            store(node.position_m, vector(equipment.position_m))
        elif index < status.n_nodes:
            store(node.position_m, (region_m * uniform(stream), region_m * uniform(stream), 0.0))
    find_neighbours(world.nodes[: status.n_nodes], scratch.strips, scratch.found, region_m)


@compiled
def begin_epoch(world: Worlds, model: Model, scratch: WorldScratch) -> None:
    """After the last step of an epoch: new targets, and no tracks."""
    status, constants = world.status, model.constants[0]
    if not is_between_epochs(status, constants):
        return
    status.population.stream[0] = subkey(subkey(status.key, TRUTH), status.epoch)
    draw_targets(world.targets, status.population, model.traffic, constants.airspace)
    status.step = status.centre.n_fused = status.centre.next_pool = 0
    status.totals.associations = status.totals.right_associations = 0.0
    set_all(world.covered, False)
    for index in range(status.n_nodes):
        link, reports = world.links[index], world.reports[index]
        world.filters[index].n_tracks = link.last_arrival_step = 0
        none, contents = world.tracks[index, :0], world.reported_tracks[index]
        send_report(world.observations[index], none, reports, contents, status.step, status.step)
        receive_reports(link, reports, status.step)


@compiled
def apply_action(world: Worlds, index: int, model: Model, scratch: NodeScratch) -> None:
    node = world.nodes[index]
    node.mode = world.actions[index]
    node.radar_steps += node.mode
    for row in range(0, min(_PREFETCHED_DETECTIONS, world.detections.shape[1]) * node.mode, 5):
        prefetch(world.detections[index, row])
    prefetch(world.births[index, 0])
    node.steps_since_radar = 0 if node.mode else node.steps_since_radar + 1


@compiled
def move_targets(world: Worlds, model: Model, scratch: WorldScratch) -> None:
    status, population = world.status, world.status.population
    advance_targets(world.targets, population, model.traffic, model.constants[0].airspace)
    sort_into_strips(_target_strips(world), world.targets[: population.n_targets])
    status.step += 1
    if population.n_targets == len(world.targets):
        status.overflowed = True


@expanded
def _target_strips(world: Worlds) -> Strips:
    return Strips(world.strip_starts, world.strip_points)


@compiled
def sense(world: Worlds, index: int, model: Model, scratch: NodeScratch) -> None:
    """The node scans or listens. Of the stages before the scoring, only this reads the truth."""
    node, equipment, constants = world.nodes[index], model.equipment[index], model.constants[0]
    for slot in range(world.filters[index].n_tracks):  # they arrive while the sensors work
        prefetch(world.tracks[index, slot])
    stream, strips, place_m = local(Counter).stream, _target_strips(world), node.position_m
    stream[0] = stream_key(world.status, SENSORS, index)
    in_view = world.in_view[index, 1:]
    count = world.in_view[index, 0] = find_within(in_view, strips, place_m, node.coverage_radius_m)
    is_full = count == len(in_view)
    node.n_detections = node.n_intercepts = 0
    if node.mode and not constants.own_radar:
        detections, radar = world.detections[index], equipment.radar
        count = scan(
            detections, scratch.noise, place_m, world.targets, in_view[:count], radar, stream
        )
        node.n_detections, is_full = max(count, 0), is_full | (count == NO_ROOM)
    elif not node.mode and not constants.own_esm:
        count = find_within(scratch.heard, strips, place_m, equipment.esm.radius_m)
        intercepts, heard = world.intercepts[index], scratch.heard[:count]
        node.n_intercepts = listen(intercepts, place_m, world.targets, heard, equipment.esm, stream)
        is_full |= count == len(scratch.heard)
    if is_full:
        world.status.overflowed = True


@compiled
def track(world: Worlds, index: int, model: Model, scratch: NodeScratch) -> None:
    """The node's PHD takes in its detections or its intercepts."""
    node, state, assumed = world.nodes[index], world.filters[index], model.equipment[index].assumed
    tracks, births, library = world.tracks[index], world.births[index], world.library
    for slot in range(state.n_tracks):
        prefetch(world.reported_tracks[index, 0, slot])
    n_plots = form_plots(scratch.plots, world.detections[index, : node.n_detections], assumed)
    if n_plots > len(births) or state.n_tracks + state.n_births > len(tracks):
        world.status.overflowed, n_plots, state.n_births = True, 0, 0
    start_labels(state, tracks, births, library, assumed)
    predict_tracks(state, tracks, library, assumed)
    if node.mode:
        plots = scratch.plots[:n_plots]
        update_tracks(state, tracks, births, plots, scratch.pairs, library, assumed)
        state.unmatched_intercepts = 0
    else:
        living, intercepts = tracks[: state.n_tracks], world.intercepts[index, : node.n_intercepts]
        state.unmatched_intercepts = match_intercepts(living, intercepts, scratch.matching, assumed)
        if model.constants[0].learns_classes:
            classes = library[: world.status.centre.n_classes]
            associate_classes(living, classes, assumed.intercept_probability)

    for slot in range(state.n_tracks - 1, -1, -1):
        each = tracks[slot]
        east_m, north_m, _ = vector(each.position_m)
        inside = covers(node, east_m, north_m, model.constants[0].airspace.region_m)
        coasted_out = each.coast_steps > assumed.coast_limit_steps
        has_left = (not inside) & (each.coast_steps > 0)
        if coasted_out | has_left | (each.existence < assumed.least_existence):
            if inside and coasted_out:  # its target is still there, somewhere
                state.undetected += each.existence
            retire(state, tracks, slot)


@compiled
def reveal_classes(world: Worlds, index: int, model: Model, scratch: NodeScratch) -> None:
    """For `classes="oracle"` alone: each track is told the class of the nearest target."""
    constants, state = model.constants[0], world.filters[index]
    if not constants.oracle_classes:
        return
    covered = world.in_view[index, 1 : 1 + world.in_view[index, 0]]
    origin_m, reach_m = vector(world.nodes[index].position_m), constants.gospa_cutoff_m
    for each in world.tracks[index, : state.n_tracks]:
        place_m = add(vector(each.position_m), origin_m)
        nearest = _nearest_class(world.targets, covered, place_m, reach_m)
        probability = model.equipment[index].assumed.intercept_probability
        adopt_class(
            each, world.library, each.class_index if nearest == NONE else nearest, probability
        )
    for birth in world.births[index, : state.n_births]:
        place_m = add(vector(birth.position_m), origin_m)
        birth.class_index = _nearest_class(world.targets, covered, place_m, reach_m)


@compiled
def _nearest_class(targets: Records[Target], among: Array, place_m: Any, reach_m: float) -> int:
    nearest, least_m2 = NONE, math.inf
    for index in among:
        gap_m = subtract(vector(targets[index].position_m), place_m)
        if gap_m[0] ** 2 + gap_m[1] ** 2 <= reach_m**2 and dot(gap_m, gap_m) < least_m2:
            nearest, least_m2 = targets[index].true_class, dot(gap_m, gap_m)
    return nearest


@compiled
def report(world: Worlds, index: int, model: Model, scratch: NodeScratch) -> None:
    """The node sums up what it knows, and sends that with its confirmed tracks."""
    constants, step, stream = model.constants[0], world.status.step, local(Counter).stream
    state, link, reports = world.filters[index], world.links[index], world.reports[index]
    entries, tracks = world.observations[index], world.tracks[index, : state.n_tracks]
    observe_node(entries, index, world.nodes, state, tracks, step, constants)
    if constants.latency.median_steps:
        stream[0] = stream_key(world.status, LINK, index)
    arrival = draw_arrival(link, step, constants.latency, stream)
    if arrival > step and free_slot(reports) == NONE:
        world.status.overflowed = True
    elif arrival <= constants.steps_per_epoch:
        slot = send_report(entries, tracks, reports, world.reported_tracks[index], step, arrival)
        for sent in world.reported_tracks[
            index, slot, : reports[slot].n_tracks if arrival > step else 0
        ]:
            pool = tracks[sent.slot].pool  # in case the track ends before its report arrives
            sent.fused_id = NONE if pool == NONE else world.pools[pool].id
    receive_reports(link, reports, step)


@compiled
def fuse(world: Worlds, model: Model, scratch: WorldScratch) -> None:
    status, airspace = world.status, model.constants[0].airspace
    archive, nodes = Archive(world.pools, world.samples, status.centre), world.nodes
    for index in range(status.n_nodes):
        state = world.filters[index]
        for ended in world.tracks[index, state.n_tracks : state.n_tracks + state.n_retired]:
            hand_in(ended, archive)
    estimates = scratch.estimates[: gather_estimates(scratch.estimates, world, airspace)]
    strips, found, marks = scratch.strips, scratch.found, scratch.nearest
    fused = world.fused[: group_estimates(estimates, strips, found, marks)]
    fuse_groups(fused, estimates)
    count = drop_strays(fused, estimates, nodes, strips, found, marks, airspace.region_m)
    status.centre.n_fused = count
    share_pools(fused[:count], estimates, world.tracks, archive, status.totals.steps + 1)
    give_ids(fused[:count], estimates, world, archive)


@compiled
def score(world: Worlds, model: Model, scratch: WorldScratch) -> None:
    status, constants, matching = world.status, model.constants[0], scratch.matching
    scores, totals, cutoff_m = world.scores, status.totals, constants.gospa_cutoff_m
    targets, nodes = world.targets[: status.population.n_targets], world.nodes[: status.n_nodes]
    fused, covered = world.fused[: status.centre.n_fused], world.covered[: len(targets)]
    set_all(covered, False)
    for index in range(len(nodes)):
        for target in world.in_view[index, 1 : 1 + world.in_view[index, 0]]:
            covered[target] = True
    strips, costs_m = _target_strips(world), scratch.target_costs_m
    if not match_to_truth(matching, fused, targets, covered, strips, scratch.found, cutoff_m):
        status.overflowed = True
    score_tracks(scores, totals, costs_m, matching, len(fused), covered, cutoff_m)

    each, terms = 1 / max(scores.covered_targets, 1.0), world.terms
    for index in range(len(nodes)):
        mode, local_m = nodes[index].mode, 0.0
        for target in world.in_view[index, 1 : 1 + world.in_view[index, 0]]:
            local_m += costs_m[target]
        terms[LOCAL_GOSPA_M, index], terms[RADAR, index] = local_m * each, mode
        entries = world.observations[index]
        motion, signal = entries[Observation.MOTION_ENTROPY], entries[Observation.SIGNAL_ENTROPY]
        terms[ENTROPY, index] = motion if mode else signal  # Eq 42
        held = world.links[index].held_report
        reported = world.reported_tracks[index, held, : world.reports[index, held].n_tracks]
        count_associations(totals, reported, matching, targets, world.class_labels)
    scores.association_accuracy = totals.right_associations / max(totals.associations, 1.0)
    region_m = constants.airspace.region_m
    charge_false_tracks(terms[LOCAL_GOSPA_M], nodes, fused, matching, each * cutoff_m / 2, region_m)
    scores.radar_share = share_cost(terms, nodes, scores.gospa_m, constants.radar_price_m)
    archive = Archive(world.pools, world.samples, status.centre)
    label_samples(world.sample_labels, world.pool_labels, archive, totals)
    label_pools(world.pool_labels, fused, matching, targets)


@compiled
def learn_classes(world: Worlds, model: Model, scratch: WorldScratch) -> None:
    """At the end of an epoch: pool every track's evidence, and rebuild the class library."""
    status, constants, stream = world.status, model.constants[0], local(Counter).stream
    if status.step < constants.steps_per_epoch:
        return
    archive = Archive(world.pools, world.samples, status.centre)
    for index in range(status.n_nodes):
        for each in world.tracks[index, : world.filters[index].n_tracks]:
            pool = each.pool
            hand_in(each, archive)
            each.pool = pool  # so that this step's tables still show its fused track
    samples = world.samples[: status.centre.n_samples]
    if constants.learns_classes and len(samples):
        stream[0] = stream_key(status, CLUSTERING, status.n_nodes)
        points, probability = (
            scratch.points[: len(samples)],
            model.equipment[0].assumed.intercept_probability,
        )
        status.centre.n_classes = form_classes(
            world.library, samples, points, scratch.centroids, probability, stream
        )
    status.epoch += 1
    status.ended = status.epoch == constants.n_epochs


@compiled
def score_classes(world: Worlds, model: Model, scratch: WorldScratch) -> None:
    status, constants = world.status, model.constants[0]
    samples = world.samples[: status.centre.n_samples]
    if status.step == constants.steps_per_epoch and constants.learns_classes and len(samples):
        archive = Archive(world.pools, world.samples, status.centre)
        label_samples(world.sample_labels, world.pool_labels, archive, status.totals)
        labels = world.class_labels[: status.centre.n_classes]
        accuracy = formation_accuracy(labels, samples, world.sample_labels, scratch.matching)
        world.scores.n_classes, world.scores.class_accuracy = len(labels), accuracy


@compiled
def observe(world: Worlds, index: int, model: Model, scratch: NodeScratch) -> None:
    """The node's row of the state, and its request for the room that its next step needs."""
    status, constants = world.status, model.constants[0]
    node, state, reports = world.nodes[index], world.filters[index], world.reports[index]
    row, region_m = world.state[index * N_NODE_STATE_ENTRIES :], constants.airspace.region_m
    if is_between_epochs(status, constants):
        entries, none = world.observations[index], world.tracks[index, :0]
        state.undetected = model.equipment[index].assumed.targets_per_disc * area_share(
            node.in_region
        )
        state.n_births = state.unmatched_intercepts = 0
        observe_node(
            entries,
            index,
            world.nodes,
            state,
            none,
            status.step % constants.steps_per_epoch,
            constants,
        )
        write_node_state(row, node, entries, 0.0, region_m)
        return
    held = reports[world.links[index].held_report]
    age_s = (status.step - held.sent_step) * constants.airspace.step_s
    write_node_state(row, node, held.observation, age_s, region_m)
    lacks_slot = constants.latency.median_steps > 0 and free_slot(reports) == NONE
    if lacks_slot or state.n_tracks + state.n_births > world.tracks.shape[1]:
        status.cramped = True


@compiled
def observe_picture(world: Worlds, model: Model, scratch: WorldScratch) -> None:
    """The rest of the state: the fused tracks, and how far the epoch has come."""
    status, constants, state = world.status, model.constants[0], world.state
    set_all(state[status.n_nodes * N_NODE_STATE_ENTRIES :], 0.0)
    if is_between_epochs(status, constants):
        return
    rows, airspace = state[len(world.nodes) * N_NODE_STATE_ENTRIES : -1], constants.airspace
    for index in range(min(status.centre.n_fused, len(rows) // N_TRACK_ENTRIES)):
        row = rows[index * N_TRACK_ENTRIES :]
        write_fused_track(row, world.fused[index], airspace.region_m, airspace.step_s)
    state[-1] = status.step / constants.steps_per_epoch
