"""The stages of a step. Each works on one world, or on one node of it, and `kernels` orders them.

A node's stage writes only that node's part of any array, so all nodes can run it at once.
"""

from radar_envs.compiled.algebra import add, vector
from radar_envs.compiled.arrays import set_all
from radar_envs.compiled.jit import compiled, expanded
from radar_envs.compiled.random import Counter
from radar_envs.compiled.records import local, prefetch
from radar_envs.compiled.strips import Strips, find_within, sort_into_strips
from radar_envs.network.classes.formation import form_classes
from radar_envs.network.classes.library import associate_classes
from radar_envs.network.classes.oracle import nearest_class
from radar_envs.network.classes.pooling import Archive, hand_in
from radar_envs.network.epochs import stream_key
from radar_envs.network.layout import Observation
from radar_envs.network.link import draw_arrival, free_slot, receive_reports, send_report
from radar_envs.network.memory import NodeScratch, Worlds, WorldScratch
from radar_envs.network.model import Model
from radar_envs.network.nodes import covers, set_mode
from radar_envs.network.observations import observe_node
from radar_envs.network.picture import drop_strays, gather_estimates, give_ids, share_pools
from radar_envs.network.purposes import CLUSTERING, LINK, SENSORS
from radar_envs.network.scoring import (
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
from radar_envs.world.targets import advance_targets

_PREFETCHED_DETECTIONS = 20


@compiled
def apply_action(world: Worlds, index: int, model: Model, scratch: NodeScratch) -> None:
    node = world.nodes[index]
    set_mode(node, world.actions[index] > 0)
    for row in range(0, min(_PREFETCHED_DETECTIONS, world.detections.shape[1]) * node.mode, 5):
        prefetch(world.detections[index, row])
    prefetch(world.births[index, 0])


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
        nearest = nearest_class(world.targets, covered, place_m, reach_m)
        probability = model.equipment[index].assumed.intercept_probability
        adopt_class(
            each, world.library, each.class_index if nearest == NONE else nearest, probability
        )
    for birth in world.births[index, : state.n_births]:
        place_m = add(vector(birth.position_m), origin_m)
        birth.class_index = nearest_class(world.targets, covered, place_m, reach_m)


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
