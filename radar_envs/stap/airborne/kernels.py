"""StapTracking's step: dwell, track, fly and drive, score, and observe."""

import math

import numpy as np

from radar_envs.compiled.algebra import store
from radar_envs.compiled.assignment import UNMATCHED
from radar_envs.compiled.jit import compiled, kernel
from radar_envs.compiled.random import subkey
from radar_envs.compiled.records import Array, Records
from radar_envs.compiled.strips import sort_into_strips
from radar_envs.stap.airborne import motion, observation, radar, sight, tracker
from radar_envs.stap.airborne.layout import Action
from radar_envs.stap.airborne.settings import COURSES, DWELL_PULSES
from radar_envs.stap.airborne.state import Batch, Model, Scratch, Tables, Track, Vehicle, World
from radar_envs.stap.terrain import Terrain
from radar_envs.tracking import gaussians
from radar_envs.tracking.gospa import gospa_m, match_to_truth

_TRAFFIC, _RADAR = 0, 1


@kernel
def start_tracking_episodes(
    batch: Batch, which: Array, keys: Array, tables: Tables, terrain: Terrain
) -> None:
    for position, index in enumerate(which):
        start_episode(batch, index, keys[position], tables, terrain)


@compiled
def start_episode(
    batch: Batch, index: int, key: np.uint64, tables: Tables, terrain: Terrain
) -> None:
    world, model, streams = batch.worlds[index], tables.model[0], batch.streams[index]
    streams[_TRAFFIC, 0], streams[_RADAR, 0] = subkey(key, _TRAFFIC), subkey(key, _RADAR)
    world.time_s = world.step_s = world.beam_rad = world.false = 0.0
    world.step_cost_m_s = world.cost_m_s = world.missed_s = world.false_s = 0.0
    world.pulses = world.dwells = world.n_tracks = world.n_detections = 0
    world.vehicles_made = world.tracks_made = 0
    world.crashed = False
    motion.start_flight(world, model, streams[_TRAFFIC])
    motion.start_traffic(batch.vehicles[index], world, model, terrain, streams[_TRAFFIC])
    for cell in range(len(tables.cells)):
        batch.beliefs[index, cell].unseen = model.vehicles * tables.cells[cell].share
    world.missed = world.vehicles_made
    world.gospa_m = gospa_m(0.0, world.missed, 0.0, model.cutoff_m)


@kernel
def step_tracking_worlds(
    batch: Batch, which: Array, actions: Array, tables: Tables, terrain: Terrain, scratch: Scratch
) -> None:
    for index in which:
        step_world(batch, index, actions[index], tables, terrain, scratch)


@compiled
def step_world(
    batch: Batch, index: int, action: Array, tables: Tables, terrain: Terrain, scratch: Scratch
) -> None:
    world, model, streams = batch.worlds[index], tables.model[0], batch.streams[index]
    vehicles, tracks = batch.vehicles[index], batch.tracks[index]
    detections, beliefs = batch.detections[index], batch.beliefs[index]
    dwell = action[Action.DWELL.value]
    world.beam_rad = world.first_beam_rad + action[Action.BEAM.value] * world.beam_step_rad
    world.pulses = DWELL_PULSES[dwell]
    world.dwells += 1
    radar.detect(detections, vehicles, world, tables, terrain, streams[_RADAR], dwell)
    tracker.update(tracks, beliefs, detections, world, tables, terrain, scratch.matching, dwell)

    until_s = world.time_s + tables.dwells_s[dwell]
    until_s = model.duration_s if until_s > model.duration_s - 1e-6 else until_s
    world.step_s = until_s - world.time_s
    course_rad = 2 * math.pi * action[Action.COURSE.value] / COURSES
    motion.fly(world, model, terrain, course_rad, world.step_s)
    motion.drive(vehicles, world, model, terrain, streams[_TRAFFIC], until_s)
    world.time_s = until_s
    tracker.predict(tracks, beliefs, world, tables)
    _score(world, vehicles, tracks, model, scratch)


@compiled
def _score(
    world: World, vehicles: Records[Vehicle], tracks: Records[Track], model: Model, scratch: Scratch
) -> None:
    """GOSPA is taken to change evenly through the step."""
    estimates, shown, present = scratch.estimates, 0, 0
    for track in tracks[: world.n_tracks]:
        gaussian = gaussians.read(track.table)
        if tracker.worth_reporting(track.existence, tracker.spread_m(gaussian), model.cutoff_m):
            store(estimates[shown].position_m, gaussian.position)
            shown += 1
    for slot in range(len(vehicles)):
        scratch.counted[slot] = vehicles[slot].present
        present += vehicles[slot].present
    sort_into_strips(scratch.strips, vehicles)
    match_to_truth(
        scratch.matching, estimates[:shown], vehicles, scratch.counted, scratch.strips,
        scratch.found, model.cutoff_m,
    )  # fmt: skip
    error_m, matched = 0.0, 0
    for row in scratch.matching.rows[:shown]:
        if row.column != UNMATCHED:
            error_m, matched = error_m + row.cost, matched + 1
    missed, false = present - matched, shown - matched
    now_m, half_s = gospa_m(error_m, missed, false, model.cutoff_m), world.step_s / 2
    world.step_cost_m_s = (world.gospa_m + now_m) * half_s
    world.missed_s += (world.missed + missed) * half_s
    world.false_s += (world.false + false) * half_s
    world.gospa_m, world.missed, world.false = now_m, missed, false
    if (
        world.crashed
    ):  # the time left is charged as if every slot held a vehicle, and all were missed
        left_s = model.duration_s - world.time_s
        world.step_cost_m_s += gospa_m(0.0, len(vehicles), 0.0, model.cutoff_m) * left_s
        world.missed_s += len(vehicles) * left_s
        world.step_s, world.time_s = world.step_s + left_s, model.duration_s
    world.cost_m_s += world.step_cost_m_s


@kernel
def observe_tracking_worlds(
    out: tuple[Array, Array, Array], batch: Batch, which: Array, tables: Tables, terrain: Terrain
) -> None:
    for index in which:
        observe_world(out, batch, index, tables, terrain)


@compiled
def observe_world(
    out: tuple[Array, Array, Array], batch: Batch, index: int, tables: Tables, terrain: Terrain
) -> None:
    """Lay the fan of beams that the next dwell chooses from, and describe it."""
    world, model, beliefs = batch.worlds[index], tables.model[0], batch.beliefs[index]
    sight.spread_fan(world, model, terrain)
    sight.survey_cells(beliefs, tables.cells, world, model)
    observation.fill_bearings(out[0][index], beliefs, world, tables)
    observation.fill_tracks(out[1][index], batch.tracks[index], world, tables, terrain)
    observation.fill_aircraft(out[2][index], world, model)
