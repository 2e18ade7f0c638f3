"""The tracker's step: predict, take the looks that have arrived, and choose what to show."""

from typing import Any

from radar_envs.compiled.algebra import (
    add,
    dot,
    store,
    subtract,
    trace,
    vector,
)
from radar_envs.compiled.jit import compiled
from radar_envs.compiled.records import Array, Records, assign, local
from radar_envs.compiled.strips import sort_into_strips
from radar_envs.tracking.central.crossing import LEAST_BEARINGS, Loose, cross_bearings
from radar_envs.tracking.central.echoes import take_echoes
from radar_envs.tracking.central.information import (
    add_information,
    apply_information,
    is_empty,
    shift_in_time,
    solve_information,
)
from radar_envs.tracking.central.listening import take_bearings, weigh_bearings
from radar_envs.tracking.central.looks import LISTENING, Look
from radar_envs.tracking.central.state import Post, Tracker, describe, find_tracks
from radar_envs.tracking.evidence import count_motion, count_signal
from radar_envs.tracking.gaussians import read
from radar_envs.tracking.measurements import Plot
from radar_envs.tracking.phd import predict_tracks
from radar_envs.tracking.tracks import NONE, collapse, summarise
from radar_envs.world.ground import Ground
from radar_envs.world.motion import SILENCE

_LOST_M = 800.0  # a wider track says little more than the map does
_YOUNG_STEPS = 5
_SHARP_M = 60.0


@compiled
def predict_all(tracker: Tracker) -> None:
    beliefs = tracker.beliefs
    predict_tracks(tracker.state, tracker.tracks, tracker.library, beliefs.motion)
    for notes in tracker.notes[: tracker.state.n_tracks]:
        stays = notes.emitting * (1 - beliefs.stop_probability)
        notes.emitting = stays + (1 - notes.emitting) * beliefs.start_probability
        notes.silent_steps += 1


@compiled
def look_back(tracker: Tracker, delay_s: float) -> None:
    """Make a sighting of each track, as it was some time ago."""
    state = tracker.state
    for index in range(state.n_tracks):
        sighting = tracker.sightings[index]
        collapse(sighting.table, tracker.tracks[index])
        if delay_s:
            shift_in_time(sighting.table, -delay_s)
        describe(sighting)
    sort_into_strips(tracker.strips, tracker.sightings[: state.n_tracks])
    state.n_births = 0


@compiled
def take_looks(
    tracker: Tracker,
    looks: Records[Look],
    returns: Any,
    bearings: Any,
    posts: Records[Post],
    unseen: Array,
    ground: Ground,
    loose: Records[Loose],
    group: Array,
    step: int,
    delay_steps: int,
) -> bool:
    """Those of one step's looks, one a node, that arrive now. False if an array was too short."""
    delay_s, has_room = delay_steps * tracker.beliefs.motion.step_s, True
    look_back(tracker, delay_s)
    for node in range(len(looks)):
        look = looks[node]
        if look.arrival_step == step and look.sector != LISTENING:
            own = returns[node, : look.count]
            has_room &= take_echoes(tracker, posts[node], look, own, unseen, ground, delay_s)
    for node in range(len(looks)):
        if looks[node].arrival_step == step and looks[node].sector == LISTENING:
            take_bearings(
                tracker, posts[node], bearings[node, : looks[node].count], ground, delay_s
            )
    for index in range(tracker.state.n_tracks):
        _update(tracker, index, delay_s)

    count = 0
    for node in range(len(looks)):
        is_heard = (looks[node].arrival_step == step) & (looks[node].sector == LISTENING)
        for row in range(looks[node].count * is_heard):
            bearing = bearings[node, row]
            if bearing.track == NONE or tracker.notes[bearing.track].emitting < 0.5:
                bearing.track = NONE
                assign(loose[count].bearing, bearing)
                loose[count].node, loose[count].row = node, row
                count += 1
    if count >= LEAST_BEARINGS:
        has_room &= cross_bearings(tracker, loose[:count], posts, group, delay_s)
        for each in loose[:count]:
            bearings[each.node, each.row].track = each.bearing.track
    return has_room


@compiled
def _update(tracker: Tracker, index: int, delay_s: float) -> None:
    track, notes, sighting = tracker.tracks[index], tracker.notes[index], tracker.sightings[index]
    weigh_bearings(track, notes, sighting)
    is_heard = notes.emitting > 0.5 and not is_empty(sighting.bearings)
    if is_heard:
        add_information(sighting.echoes, sighting.bearings)
        notes.signal, notes.silent_steps = sighting.signal, 0
    if is_heard or sighting.unheard < 0.2:
        count_signal(track, notes.signal if is_heard else SILENCE, 1.0)
    if is_empty(sighting.echoes):
        return
    prior, plot = read(sighting.table), local(Plot)
    shift_m, covariance = solve_information(sighting.echoes)
    store(plot.position_m, add(prior.position, shift_m))
    plot.variance_m2 = trace(covariance)
    if delay_s:
        shift_in_time(track.mixture, -delay_s)
    for of_velocity in (False, True):
        sums = sighting.closing if of_velocity else sighting.echoes
        if not is_empty(sums):
            apply_information(
                track, sums, prior.velocity if of_velocity else prior.position, of_velocity
            )
    if delay_s:
        shift_in_time(track.mixture, delay_s)
    summarise(track)
    if 0 < plot.variance_m2 < (2 * _SHARP_M) ** 2:  # one bearing alone fixes no position
        count_motion(
            track, plot, tracker.library[track.class_index].motion, tracker.beliefs.motion.step_s
        )


@compiled
def judge_tracks(tracker: Tracker) -> None:
    """Set each track's `shown`, and zero the existence of those to end. It renews the sightings."""
    look_back(tracker, 0.0)
    beliefs = tracker.beliefs
    for index in range(tracker.state.n_tracks):
        track, sighting = tracker.tracks[index], tracker.sightings[index]
        for other in tracker.near[
            : find_tracks(tracker, sighting.position_m, 3 * sighting.variance_m2**0.5)
        ]:
            if other != index and _repeats(tracker, index, other):
                kept = tracker.tracks[other]
                kept.label, kept.existence = (
                    min(kept.label, track.label),
                    max(kept.existence, track.existence),
                )
                track.existence = 0.0
        east_m, north_m, _ = vector(sighting.position_m)
        outside_m = max(-min(east_m, north_m), max(east_m, north_m) - beliefs.region_m, 0.0)
        is_lost = sighting.variance_m2 > _LOST_M**2 or outside_m**2 > sighting.variance_m2
        if is_lost or track.existence < beliefs.motion.least_existence:
            track.existence = 0.0
        tracker.notes[index].shown = (outside_m == 0) & (
            sighting.variance_m2 < beliefs.shown_sigma_m**2
        )
    for index in range(tracker.state.n_tracks):
        tracker.notes[index].shown &= tracker.tracks[index].existence > 0.5


@compiled
def _repeats(tracker: Tracker, index: int, other: int) -> bool:
    """Whether a track is a wider copy of another: one just started there, or both are sharp."""
    wide, sharp = tracker.sightings[index], tracker.sightings[other]
    if wide.variance_m2 <= sharp.variance_m2 or tracker.tracks[other].existence < 0.5:
        return False
    if tracker.tracks[other].age_steps > _YOUNG_STEPS and wide.variance_m2 > _SHARP_M**2:
        return False
    a, b = read(wide.table), read(sharp.table)
    gap_m, gap_m_s = subtract(a.position, b.position), subtract(a.velocity, b.velocity)
    is_near = dot(gap_m, gap_m) < 4 * (wide.variance_m2 + sharp.variance_m2)
    return is_near and dot(gap_m_s, gap_m_s) < 4 * (trace(a.vv) + trace(b.vv))
