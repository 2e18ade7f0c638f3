"""A world's step, from truth through sensors and trackers to observations."""

import math
from typing import Any

from radar_envs.compiled.algebra import add, dot, subtract, vector
from radar_envs.compiled.jit import compiled, expanded, kernel
from radar_envs.compiled.random import poisson, subkey
from radar_envs.compiled.strips import find_within, sort_into_strips
from radar_envs.network.classes.dossiers import Archive, hand_in
from radar_envs.network.classes.formation import form_classes
from radar_envs.network.classes.library import adopt_class, associate_classes
from radar_envs.network.config import Mode
from radar_envs.network.layout import Observation
from radar_envs.network.maths.records import Record, Records, prefetch
from radar_envs.network.memory import Scratch, Shortage, Worlds
from radar_envs.network.nodes import area_share, covers, place_nodes
from radar_envs.network.observations import observe_node, write_state
from radar_envs.network.scoring import (
    formation_accuracy,
    match_to_truth,
    score_association,
    score_tracks,
)
from radar_envs.network.sensors.esm import listen
from radar_envs.network.sensors.radar import NO_ROOM, scan
from radar_envs.network.targets import Traffic, advance_targets, place_target
from radar_envs.network.tracking.bearings import match_intercepts
from radar_envs.network.tracking.fusion import (
    fuse_groups,
    gather_estimates,
    group_estimates,
    share_dossiers,
)
from radar_envs.network.tracking.link import draw_arrival, free_slot, receive_reports, send_report
from radar_envs.network.tracking.phd import predict_tracks, update_tracks
from radar_envs.network.tracking.plots import form_plots
from radar_envs.network.tracking.tracks import NONE

# Independent streams, so that no action changes the targets or another node's noise.
_NODES, _TRUTH, _SENSORS, _LINK, _CLUSTERING = range(5)
NEW_EPISODE = -1


@kernel
def run_radar_networks(
    worlds: Worlds, chosen: Any, modes: Any, traffic: Traffic, models: Records, scratch: Scratch
) -> int:
    """Step the chosen worlds, or begin those marked NEW_EPISODE. Returns how many ran short.

    Each stage either completes or changes nothing, and `stages_done` says where to resume.
    """
    model, n_short = models[0], 0
    for index in chosen:
        world = _one_world(worlds, index)
        status = world.status
        shortage = Shortage.NONE
        if status.stages_done == NEW_EPISODE:
            _begin_episode(world, model, scratch)
        elif status.step < model.steps_per_epoch or status.stages_done:
            if not status.stages_done:
                shortage = _advance_truth(world, traffic, model, scratch)
            if shortage == Shortage.NONE:
                shortage = _run_nodes(world, modes[index], model, scratch)
            if shortage == Shortage.NONE:
                shortage = _run_fusion_centre(world, model, scratch)
            if shortage == Shortage.NONE and status.step == model.steps_per_epoch:
                _end_epoch(world, model, scratch)
        between_epochs = status.step == model.steps_per_epoch and status.epoch < model.n_epochs
        if shortage == Shortage.NONE and between_epochs:
            shortage = _begin_epoch(world, traffic, model)
        status.shortage = shortage.value
        n_short += shortage != Shortage.NONE
        nodes, fused = world.nodes[: status.n_nodes], world.fused[: status.n_fused]
        write_state(world.state, nodes, world.reports, fused, status.step, model)
    return n_short


@expanded
def _one_world(w: Worlds, i: int) -> Worlds:
    return Worlds(
        w.status[i], w.targets[i], w.nodes[i], w.tracks[i], w.intercepts[i], w.reports[i],
        w.reported_tracks[i], w.fused[i], w.dossiers[i], w.samples[i], w.library[i], w.state[i],
    )  # fmt: skip


@compiled
def _stream_key(status: Record, purpose: int, node: int) -> Any:
    return subkey(subkey(subkey(subkey(status.key, purpose), status.epoch), status.step), node)


@compiled
def _begin_episode(world: Worlds, model: Record, scratch: Scratch) -> None:
    status, stream = world.status, scratch.stream
    stream[0] = subkey(status.key, _NODES)
    count = poisson(stream, float(model.n_nodes)) if model.poisson_nodes else model.n_nodes
    status.n_nodes = min(count, model.node_slots)
    place_nodes(world.nodes[: status.n_nodes], scratch.other_strips, model, stream)
    status.scores.n_classes = status.n_classes = model.oracle_classes
    status.scores.class_accuracy = model.oracle_classes > 0
    status.stages_done, status.step = 0, model.steps_per_epoch


@compiled
def _begin_epoch(world: Worlds, traffic: Traffic, model: Record) -> Shortage:
    """New targets, and no tracks."""
    status, stream = world.status, world.status.truth_stream
    stream[0] = subkey(subkey(status.key, _TRUTH), status.epoch)
    count = poisson(stream, model.mean_targets)
    if count > len(world.targets):
        return Shortage.TARGETS
    for target in world.targets[:count]:
        place_target(target, traffic, model.region_m, stream)
    status.n_targets, status.step, status.n_fused, status.next_dossier = count, 0, 0, 0
    status.totals.associations = status.totals.right_associations = 0.0
    for dossier in world.dossiers:
        dossier.claimed_step = 0
    nodes = world.nodes[: status.n_nodes]
    for node in nodes:
        node.undetected = model.targets_per_disc * area_share(node.in_region)
        node.n_tracks = node.n_intercepts = node.last_arrival_step = 0
        node.unmatched_intercepts = 0.0
    for index in range(len(nodes)):
        node, tracks, reports = nodes[index], world.tracks[index], world.reports[index]
        observe_node(node, tracks, nodes, status.step, model)
        send_report(node, tracks, reports, world.reported_tracks[index], status.step, status.step)
        receive_reports(node, reports, status.step)
    return Shortage.NONE


@compiled
def _advance_truth(world: Worlds, traffic: Traffic, model: Record, scratch: Scratch) -> Shortage:
    status, stream = world.status, scratch.stream
    for index in range(status.n_nodes if model.latency_median_s else 0):
        if free_slot(world.reports[index]) == NONE:
            return Shortage.REPORTS
    stream[0] = status.truth_stream[0]
    births = poisson(stream, model.mean_targets * (1 - model.survival_probability))
    if status.n_targets + births > len(world.targets):
        return Shortage.TARGETS
    count = advance_targets(world.targets, status.n_targets, births, traffic, model, stream)
    for target in world.targets[:count]:
        target.covered = False
    status.truth_stream[0], status.n_targets = stream[0], count
    status.step += 1
    status.stages_done = 1
    return Shortage.NONE


@compiled
def _run_nodes(world: Worlds, modes: Any, model: Record, scratch: Scratch) -> Shortage:
    """Each node senses in its chosen mode and updates its tracks; then all report."""
    status, stream, library = world.status, scratch.stream, world.library
    targets, strips = world.targets[: status.n_targets], scratch.target_strips
    sort_into_strips(strips, targets)
    for index in range(status.stages_done - 1, status.n_nodes):
        node, tracks, intercepts = world.nodes[index], world.tracks[index], world.intercepts[index]
        radiates, room = modes[index] == Mode.RADAR, len(tracks) - node.n_tracks
        for slot in range(node.n_tracks):  # they arrive while the sensor works
            prefetch(tracks[slot])
            prefetch(world.reported_tracks[index, 0, slot])
        stream[0] = _stream_key(status, _SENSORS, index)
        covered = find_within(strips, node.position_m, model.coverage_radius_m)
        for target in covered:
            targets[target].covered = True

        if radiates:
            count = scan(scratch.detections, scratch.noise, node, targets, covered, model, stream)
            if count == NO_ROOM:
                return Shortage.TRACKS
            count = form_plots(scratch.plots, scratch.detections[:count], model)
            if count > room:
                return Shortage.TRACKS
            predict_tracks(node, tracks, library, model)
            update_tracks(node, tracks, scratch.plots[:count], scratch.pairs, library, model)
            node.n_intercepts, node.unmatched_intercepts, node.steps_since_radar = 0, 0.0, 0
        else:
            heard = find_within(strips, node.position_m, model.esm_radius_m)
            if len(heard) > room:
                return Shortage.TRACKS
            node.n_intercepts = listen(intercepts, node, targets, heard, model, stream)
            predict_tracks(node, tracks, library, model)
            own, intercepts = tracks[: node.n_tracks], intercepts[: node.n_intercepts]
            node.unmatched_intercepts = match_intercepts(own, intercepts, scratch.matching, model)
            if model.learns_classes:
                associate_classes(own, library[: status.n_classes], model.intercept_probability)
            node.steps_since_radar += 1

        node.mode = radiates
        node.radar_steps += radiates
        _retire_tracks(node, tracks, Archive(world.dossiers, world.samples, status), model)
        if model.oracle_classes:
            _reveal_classes(node, tracks[: node.n_tracks], targets, library, scratch, model)
        status.stages_done += 1
    if status.stages_done == status.n_nodes + 1:
        _report(world, model, stream)
        status.stages_done += 1
    return Shortage.NONE


@compiled
def _retire_tracks(node: Record, tracks: Records, archive: Archive, model: Record) -> None:
    for index in range(node.n_tracks - 1, -1, -1):
        track = tracks[index]
        east_m, north_m, _ = vector(track.position_m)
        inside = covers(node, east_m, north_m, model)
        coasted_out = track.coast_steps > model.coast_limit_steps
        has_left = (not inside) & (track.coast_steps > 0)
        if coasted_out | has_left | (track.existence < model.least_existence):
            if inside and coasted_out:  # its target is still there, somewhere
                node.undetected += track.existence
            hand_in(track, archive)
            node.n_tracks -= 1
            if index < node.n_tracks:
                tracks[index] = tracks[node.n_tracks]


@compiled
def _reveal_classes(
    node: Record,
    tracks: Records,
    targets: Records,
    library: Records,
    scratch: Scratch,
    model: Record,
) -> None:
    """For `classes="oracle"` alone: a track takes the class of the nearest target."""
    for track in tracks:
        position_m, least_m2 = add(vector(track.position_m), vector(node.position_m)), math.inf
        nearest = track.class_index
        for index in find_within(scratch.target_strips, position_m, model.gospa_cutoff_m):
            gap_m = subtract(vector(targets[index].position_m), position_m)
            if dot(gap_m, gap_m) < least_m2:
                nearest, least_m2 = targets[index].true_class, dot(gap_m, gap_m)
        adopt_class(track, library, nearest, model.intercept_probability)


@compiled
def _report(world: Worlds, model: Record, stream: Any) -> None:
    status, radiating = world.status, 0
    nodes, step = world.nodes[: status.n_nodes], status.step
    for index in range(len(nodes)):
        node, tracks, reports = nodes[index], world.tracks[index], world.reports[index]
        observe_node(node, tracks, nodes, step, model)
        chosen = Observation.MOTION_ENTROPY if node.mode else Observation.SIGNAL_ENTROPY
        node.entropy_reward = node.observation[chosen]  # Eq 42
        radiating += node.mode
        stream[0] = _stream_key(status, _LINK, index)
        arrival = draw_arrival(node, step, model, stream)
        if arrival <= model.steps_per_epoch:  # a later one would find the tracks cleared
            send_report(node, tracks, reports, world.reported_tracks[index], step, arrival)
        receive_reports(node, reports, step)
    status.scores.radar_share = radiating / max(len(nodes), 1)


@compiled
def _run_fusion_centre(world: Worlds, model: Record, scratch: Scratch) -> Shortage:
    status, matching, cutoff_m = world.status, scratch.matching, model.gospa_cutoff_m
    nodes, targets = world.nodes[: status.n_nodes], world.targets[: status.n_targets]
    reports, contents, motion = world.reports, world.reported_tracks, world.library[NONE].motion
    count = gather_estimates(
        scratch.estimates, nodes, reports, contents, status.step, motion, model
    )
    estimates = scratch.estimates[:count]
    count = group_estimates(estimates, scratch.other_strips, scratch.nearest)
    if status.n_dossiers + count > len(world.fused):
        return Shortage.FUSED
    fused = world.fused[:count]
    fuse_groups(fused, estimates)
    if not match_to_truth(matching, fused, targets, scratch.target_strips, cutoff_m):
        return Shortage.FUSED
    status.n_fused, status.stages_done = count, 0
    if model.learns_classes:
        archive = Archive(world.dossiers, world.samples, status)
        share_dossiers(fused, estimates, nodes, world.tracks, archive)
    score_tracks(status, matching, fused, targets, cutoff_m)
    score_association(status, fused, estimates, world.library, world.dossiers)
    return Shortage.NONE


@compiled
def _end_epoch(world: Worlds, model: Record, scratch: Scratch) -> None:
    """Pool every track's evidence, and rebuild the class library."""
    status, library = world.status, world.library
    archive = Archive(world.dossiers, world.samples, status)
    for index in range(status.n_nodes):
        for track in world.tracks[index, : world.nodes[index].n_tracks]:
            hand_in(track, archive)
    samples, stream = world.samples[: status.n_samples], scratch.stream
    if len(samples):
        points = scratch.points[: len(samples)]
        stream[0] = _stream_key(status, _CLUSTERING, status.n_nodes)
        count = form_classes(library, samples, points, scratch.centres, model, stream)
        status.scores.n_classes = status.n_classes = count
        accuracy = formation_accuracy(library[:count], samples, points, scratch.matching)
        status.scores.class_accuracy = accuracy
    status.epoch += 1
