"""Filling in what the agent sees. See `layout.py` for the entries."""

import math

from radar_envs.compiled.algebra import trace
from radar_envs.compiled.jit import compiled
from radar_envs.compiled.records import Array, Records
from radar_envs.stap.airborne import notch, tracker
from radar_envs.stap.airborne.layout import LIMIT, AircraftState, Bearing, TrackState
from radar_envs.stap.airborne.notch import BEAMWIDTH_RAD
from radar_envs.stap.airborne.radar import closing_m_s
from radar_envs.stap.airborne.settings import DWELL_PULSES, REFERENCE_RANGE_M
from radar_envs.stap.airborne.sight import (
    CENTRE,
    aircraft_place,
    direction,
    length,
    sight_of_ground,
)
from radar_envs.stap.airborne.state import Belief, Model, Tables, Track, World
from radar_envs.stap.terrain import Terrain
from radar_envs.tracking import gaussians

_UNSEEN, _VISIBLE, _DETECTION = Bearing.UNSEEN.value, Bearing.VISIBLE.value, Bearing.DETECTION.value


@compiled
def fill_bearings(out: Array, beliefs: Records[Belief], world: World, tables: Tables) -> None:
    """Each cell is shared between the two beams on either side of it."""
    beams = len(out)
    for beam in range(beams):
        out[beam, _UNSEEN] = out[beam, _VISIBLE] = out[beam, _DETECTION] = 0.0
    for belief in beliefs:
        at = (belief.across_rad - world.first_beam_rad) / world.beam_step_rad
        if belief.snr > 0 and -1 < at < beams:
            at = min(max(at, 0.0), beams - 1.001)
            for beam, share in ((int(at), int(at) + 1 - at), (int(at) + 1, at - int(at))):
                out[beam, _UNSEEN] += share * belief.unseen
                out[beam, _VISIBLE] += share * belief.unseen * belief.visible
                out[beam, _DETECTION] += share * belief.unseen * belief.visible / belief.snr
    for beam in range(beams):
        # Misses grow as 1 / SNR, so that is what was averaged.
        snr = out[beam, _VISIBLE] / (out[beam, _DETECTION] + 1e-20)
        visible = out[beam, _VISIBLE] / (out[beam, _UNSEEN] + 1e-20)
        out[beam, _UNSEEN], out[beam, _VISIBLE] = _held(out[beam, _UNSEEN]), visible
        level = notch.decibel_level(snr)
        for dwell in range(len(DWELL_PULSES)):
            out[beam, _DETECTION + dwell] = visible * notch.between(tables.search[dwell], level)


@compiled
def fill_tracks(
    out: Array, tracks: Records[Track], world: World, tables: Tables, terrain: Terrain
) -> None:
    for index in range(len(out)):
        row = out[index]
        for entry in range(len(row)):
            row[entry] = 0.0
        if index < world.n_tracks:
            _fill_track(row, tracks[index], world, tables, terrain)


@compiled
def _fill_track(row: Array, track: Track, world: World, tables: Tables, terrain: Terrain) -> None:
    model, gaussian = tables.model[0], gaussians.read(track.table)
    place, velocity = tracker.track_place(gaussian), tracker.track_velocity(gaussian)
    seen = sight_of_ground(world, model, terrain, place)
    beam = (seen.across_rad - world.first_beam_rad) / world.beam_step_rad
    row[TrackState.EXISTENCE.value] = track.existence
    row[TrackState.BEAM.value] = _held((2 * beam + 1) / model.beams - 1)
    row[TrackState.NORTH.value] = _held((place - CENTRE).real / model.radius_m)
    row[TrackState.EAST.value] = _held((place - CENTRE).imag / model.radius_m)
    row[TrackState.NORTH_SPEED.value] = _held(velocity.real / model.max_speed_m_s)
    row[TrackState.EAST_SPEED.value] = _held(velocity.imag / model.max_speed_m_s)
    row[TrackState.CLOSING_SPEED.value] = _held(closing_m_s(velocity, seen) / model.max_speed_m_s)
    row[TrackState.SPREAD.value] = _held(tracker.spread_m(gaussian) / model.cutoff_m)
    row[TrackState.SPEED_SPREAD.value] = _held(math.sqrt(trace(gaussian.vv)) / model.max_speed_m_s)
    row[TrackState.BEAM_SPREAD.value] = _held(tracker.beam_spread(gaussian, seen))
    clear, level = tracker.outlook(gaussian, seen, world, model, terrain)
    for dwell in range(len(DWELL_PULSES)):
        chance = tracker.moving_chance(gaussian, seen, level, 1.0, tables, dwell)
        row[TrackState.DETECTION.value + dwell] = track.exposed * clear * chance


@compiled
def fill_aircraft(out: Array, world: World, model: Model) -> None:
    offset = (aircraft_place(world) - CENTRE) * (1 / REFERENCE_RANGE_M)
    course = direction(world.heading_rad) * -offset.conjugate() * (1 / (length(offset) + 1e-9))
    out[AircraftState.NORTH.value] = _held(offset.real)
    out[AircraftState.EAST.value] = _held(offset.imag)
    out[AircraftState.DISTANCE.value] = _held(length(offset))
    out[AircraftState.COURSE_COSINE.value] = course.real
    out[AircraftState.COURSE_SINE.value] = course.imag
    out[AircraftState.BEAM_STEP.value] = _held(world.beam_step_rad / BEAMWIDTH_RAD)
    out[AircraftState.TIME_LEFT.value] = 1 - world.time_s / model.duration_s


@compiled
def _held(value: float) -> float:
    return min(max(value, -LIMIT), LIMIT)
