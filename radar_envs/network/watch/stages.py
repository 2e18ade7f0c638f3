"""The stages of a watch's step. Each works on one world or one node, and `kernels` orders them."""

import math
from typing import Any

from radar_envs.compiled.algebra import dot, store, subtract, trace, vector
from radar_envs.compiled.arrays import assign_all
from radar_envs.compiled.jit import compiled, expanded
from radar_envs.compiled.random import Counter, subkey
from radar_envs.compiled.records import assign, local, prefetch
from radar_envs.compiled.strips import Strips, find_within, sort_into_strips
from radar_envs.network.classes.formation import form_classes
from radar_envs.network.classes.library import associate_classes
from radar_envs.network.classes.oracle import nearest_class
from radar_envs.network.classes.pooling import is_enough
from radar_envs.network.link import draw_arrival
from radar_envs.network.nodes import set_mode
from radar_envs.network.purposes import CLUSTERING, LINK, SENSORS
from radar_envs.network.scoring import (
    COST_SCALE_M,
    COST_SHARE,
    LOCAL_GOSPA_M,
    RADAR,
    TEAM_REWARD,
    charge_false_tracks,
    score_tracks,
    share_cost,
)
from radar_envs.network.sensors.direction_finder import find_directions
from radar_envs.network.sensors.radar import NO_ROOM
from radar_envs.network.sensors.radar_equation import scan
from radar_envs.network.watch.layout import ACTIONS_A_LEVEL
from radar_envs.network.watch.memory import EXPOSED, NodeScratch, Status, Worlds, WorldScratch
from radar_envs.network.watch.model import Model
from radar_envs.tracking.central.cycle import judge_tracks, predict_all, take_looks
from radar_envs.tracking.central.looks import ALL_ROUND, LISTENING, N_SECTORS, sector_of
from radar_envs.tracking.central.state import Notes, Sighting, Tracker
from radar_envs.tracking.central.unseen import predict_unseen, search_cells
from radar_envs.tracking.evidence import adopt_class
from radar_envs.tracking.gaussians import put_symmetric, read
from radar_envs.tracking.gospa import match_to_truth
from radar_envs.tracking.tracks import NONE, Track
from radar_envs.world.cruising import keep_cruising
from radar_envs.world.ground import in_sight
from radar_envs.world.targets import advance_targets


@compiled
def stream_key(status: Status, purpose: int, node: int) -> Any:
    return subkey(subkey(subkey(status.key, purpose), status.step), node)


@expanded
def _tracker(world: Worlds, model: Model, scratch: WorldScratch) -> Tracker:
    return Tracker(
        world.status.filter,
        world.tracks,
        world.notes,
        world.library,
        scratch.sightings,
        scratch.strips,
        scratch.found,
        scratch.matching,
        model.constants[0].beliefs,
    )


@compiled
def apply_action(world: Worlds, index: int, model: Model, scratch: NodeScratch) -> None:
    node, beam, action = world.nodes[index], world.beams[index], int(world.actions[index])
    set_mode(node, action > 0)
    beam.power, beam.sector = 0.0, LISTENING
    if node.mode:
        beam.power = model.power_levels[(action - 1) // ACTIONS_A_LEVEL]
        beam.sector = (action - 1 + ALL_ROUND) % ACTIONS_A_LEVEL


@compiled
def move_targets(world: Worlds, model: Model, scratch: WorldScratch) -> None:
    status, constants = world.status, model.constants[0]
    advance_targets(world.targets, status.population, model.traffic, constants.airspace)
    targets = world.targets[: status.population.n_targets]
    keep_cruising(targets, model.traffic, model.ground, constants.cruising)
    sort_into_strips(Strips(world.strip_starts, world.strip_points), targets)
    status.step += 1
    status.ended = status.step == constants.episode_steps
    status.overflowed |= len(targets) == len(world.targets)


@compiled
def sense(world: Worlds, index: int, model: Model, scratch: NodeScratch) -> None:
    """The node scans or listens, and sends that look to the fusion centre."""
    status, beam, equipment = world.status, world.beams[index], model.equipment[index]
    slot, stream, place_m = (
        status.step % len(world.looks),
        local(Counter).stream,
        world.nodes[index].position_m,
    )
    look, strips = world.looks[slot, index], Strips(world.strip_starts, world.strip_points)
    look.sector, look.sent_step = beam.sector, status.step
    look.gain = (
        beam.power * (1 if beam.sector == ALL_ROUND else N_SECTORS) / (1 + beam.interference)
    )
    reach_m = equipment.esm.reach_m if beam.sector == LISTENING else equipment.radar.reach_m
    in_reach = scratch.found[: find_within(scratch.found, strips, place_m, reach_m)]
    stream[0] = stream_key(status, SENSORS, index)
    if beam.sector == LISTENING:
        bearings = world.bearings[slot, index]
        count = find_directions(
            bearings, vector(place_m), world.targets, in_reach, equipment.esm, model.ground, stream
        )
    else:
        for cell in range(0, beam.n_cells, 2):  # two share a cache line; the tracker is next
            prefetch(world.cells[index, cell])
        returns, sizes_m2 = world.returns[slot, index], model.cross_sections_m2
        count = scan(
            returns,
            look,
            vector(place_m),
            world.targets,
            in_reach,
            sizes_m2,
            equipment.radar,
            model.ground,
            stream,
        )
    look.count = max(count, 0)
    if count == NO_ROOM or len(in_reach) == len(scratch.found):
        status.overflowed = True
    stream[0] = stream_key(status, LINK, index)
    look.arrival_step = draw_arrival(
        world.links[index], status.step, model.constants[0].latency, stream
    )


@compiled
def track(world: Worlds, model: Model, scratch: WorldScratch) -> None:
    """The tracker takes the looks that arrive now, the oldest first."""
    status, tracker = world.status, _tracker(world, model, scratch)
    predict_all(tracker)
    predict_unseen(world.unseen, scratch.unseen, tracker.beliefs)
    for delay_steps in range(min(len(world.looks), status.step) - 1, -1, -1):
        slot = (status.step - delay_steps) % len(world.looks)
        looks, arrived = world.looks[slot, : status.n_nodes], 0
        for look in looks:
            arrived += look.arrival_step == status.step
        if arrived and not take_looks(
            tracker, looks, world.returns[slot], world.bearings[slot], world.posts, world.unseen,
            model.ground, scratch.loose, scratch.group, status.step, delay_steps,
        ):  # fmt: skip
            status.overflowed = True
        for index in range(len(looks)):
            if looks[index].arrival_step == status.step and looks[index].sector != LISTENING:
                cells = world.cells[index, : world.beams[index].n_cells]
                search_cells(world.unseen, cells, looks[index], world.posts[index].radar)


@compiled
def publish(world: Worlds, model: Model, scratch: WorldScratch) -> None:
    """End the lost tracks, and bring those that are fit to show to the front, as the picture."""
    state, centre, tracker = (
        world.status.filter,
        world.status.centre,
        _tracker(world, model, scratch),
    )
    judge_tracks(tracker)
    for index in range(state.n_tracks - 1, -1, -1):
        if world.tracks[index].existence == 0:
            if is_enough(world.tracks[index].evidence):
                assign(
                    world.samples[centre.n_samples % len(world.samples)].evidence,
                    world.tracks[index].evidence,
                )
                centre.n_samples += 1
            state.n_tracks -= 1
            _swap(tracker, index, state.n_tracks)
    centre.n_fused = 0
    for index in range(state.n_tracks):
        if world.notes[index].shown:
            _swap(tracker, centre.n_fused, index)
            shown, each = world.fused[centre.n_fused], world.tracks[centre.n_fused]
            position_m, velocity_m_s, pp, _, vv = read(scratch.sightings[centre.n_fused].table)
            store(shown.position_m, position_m)
            store(shown.velocity_m_s, velocity_m_s)
            put_symmetric(shown.covariance_m2, 0, pp)
            shown.velocity_variance, shown.id, shown.coast_steps = (
                trace(vv),
                each.label,
                each.coast_steps,
            )
            centre.n_fused += 1
    sort_into_strips(Strips(world.track_starts, world.track_points), world.tracks[: state.n_tracks])
    world.status.cramped |= state.n_tracks + model.constants[0].most_births > len(world.tracks)


@compiled
def _swap(tracker: Tracker, one: int, other: int) -> None:
    if one != other:
        _exchange(tracker.tracks[one], tracker.tracks[other], local(Track))
        _exchange(tracker.notes[one], tracker.notes[other], local(Notes))
        _exchange(tracker.sightings[one], tracker.sightings[other], local(Sighting))


@compiled
def _exchange(one: Any, other: Any, held: Any) -> None:
    assign(held, one)
    assign(one, other)
    assign(other, held)


@compiled
def classify(world: Worlds, model: Model, scratch: WorldScratch) -> None:
    """Now and then, form classes from the ended tracks and the living. Then give tracks theirs."""
    status, centre, period = (
        world.status,
        world.status.centre,
        model.constants[0].class_period_steps,
    )
    if not period:
        return
    tracks, stream = world.tracks[: status.filter.n_tracks], local(Counter).stream
    if status.step % period == 0:
        count = min(centre.n_samples, len(world.samples))
        assign_all(scratch.samples, world.samples[:count])
        for each in tracks:
            adopt_class(each, world.library, NONE, 1.0)
            assign(scratch.samples[count].evidence, each.evidence)
            count += is_enough(each.evidence)
        if count:
            stream[0] = stream_key(status, CLUSTERING, 0)
            samples, points = scratch.samples[:count], scratch.points[:count]
            centre.n_classes = form_classes(
                world.library, samples, points, scratch.centroids, 1.0, stream
            )
    associate_classes(tracks, world.library[: centre.n_classes], 1.0)


@compiled
def reveal_classes(world: Worlds, model: Model, scratch: WorldScratch) -> None:
    """For `classes="oracle"` alone: each track is told the class of the nearest target."""
    constants, strips = model.constants[0], Strips(world.strip_starts, world.strip_points)
    for each in world.tracks[: world.status.filter.n_tracks if constants.oracle_classes else 0]:
        near = scratch.found[
            : find_within(scratch.found, strips, each.position_m, constants.gospa_cutoff_m)
        ]
        nearest = nearest_class(
            world.targets, near, vector(each.position_m), constants.gospa_cutoff_m
        )
        adopt_class(each, world.library, each.class_index if nearest == NONE else nearest, 1.0)


@compiled
def score(world: Worlds, model: Model, scratch: WorldScratch) -> None:
    """Every target in the region counts, whether or not a node covers it."""
    status, constants, scores, terms = world.status, model.constants[0], world.scores, world.terms
    targets, nodes = world.targets[: status.population.n_targets], world.nodes[: status.n_nodes]
    fused, counted = world.fused[: status.centre.n_fused], scratch.counted[: len(targets)]
    strips, found, cutoff_m = (
        Strips(world.strip_starts, world.strip_points),
        scratch.found,
        constants.gospa_cutoff_m,
    )
    status.overflowed |= not match_to_truth(
        scratch.matching, fused, targets, counted, strips, found, cutoff_m
    )
    score_tracks(
        scores,
        status.totals,
        scratch.target_costs_m,
        scratch.matching,
        len(fused),
        counted,
        cutoff_m,
    )

    each, exposed = 1 / max(scores.covered_targets, 1.0), 0.0
    for index in range(len(nodes)):
        local_m = 0.0
        for target in found[
            : find_within(found, strips, nodes[index].position_m, nodes[index].coverage_radius_m)
        ]:
            local_m += scratch.target_costs_m[target]
        terms[LOCAL_GOSPA_M, index], terms[RADAR, index] = local_m * each, world.beams[index].power
        terms[EXPOSED, index] = nodes[index].mode and _is_intercepted(world, index, model)
        exposed += terms[EXPOSED, index]
    region_m = constants.airspace.region_m
    charge_false_tracks(
        terms[LOCAL_GOSPA_M], nodes, fused, scratch.matching, each * cutoff_m / 2, region_m
    )
    scores.radar_share = share_cost(terms, nodes, scores.gospa_m, constants.radar_price_m)
    scores.exposure = exposed / max(len(nodes), 1)
    for index in range(len(nodes)):
        terms[TEAM_REWARD, index] -= constants.exposure_price_m * scores.exposure / COST_SCALE_M
        terms[COST_SHARE, index] += constants.exposure_price_m * terms[EXPOSED, index] / len(nodes)

    scores.n_classes, scores.passive_tracks = status.centre.n_classes, 0.0
    for index in range(len(fused)):
        scores.passive_tracks += world.notes[index].silent_steps < fused[index].coast_steps
    status.exposure += scores.exposure
    status.radar_use += scores.radar_share
    status.passive_tracks += scores.passive_tracks
    status.shown_tracks += len(fused)


@compiled
def _is_intercepted(world: Worlds, index: int, model: Model) -> bool:
    """The beam sweeps over all of its sector, and the sidelobes reach everywhere else."""
    beam, equipment, place_m = (
        world.beams[index],
        model.equipment[index],
        vector(world.nodes[index].position_m),
    )
    for interceptor in world.interceptors:
        offset_m = subtract(vector(interceptor.position_m), place_m)
        is_lit = beam.sector == ALL_ROUND or beam.sector == sector_of(offset_m[0], offset_m[1])
        heard_m = math.sqrt(beam.power) * (
            equipment.beam_heard_m if is_lit else equipment.sidelobe_heard_m
        )
        if dot(offset_m, offset_m) < heard_m**2 and in_sight(
            model.ground, place_m, vector(interceptor.position_m)
        ):
            return True
    return False
