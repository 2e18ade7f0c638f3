"""How the aircraft sees a place on the ground: its direction, its strength and its shadow."""

import math
from typing import NamedTuple

from radar_envs.compiled.algebra import wrap_angle
from radar_envs.compiled.jit import compiled
from radar_envs.compiled.records import Records
from radar_envs.compiled.series import atan2, sine_and_cosine
from radar_envs.stap.airborne.notch import ELEMENTS, NULL_RAD
from radar_envs.stap.airborne.settings import MAX_SCAN_DEG, REFERENCE_GRAZING, REFERENCE_RANGE_M
from radar_envs.stap.airborne.state import AZIMUTHS, Belief, Cell, Model, World
from radar_envs.stap.array import PHASE_PER_SINE, beam_gain, direction_steps, line_gain
from radar_envs.stap.clutter import DROP_PER_M2, LAND_GAMMA, backscatter, ground
from radar_envs.stap.config import ARRAY_COLUMNS, ARRAY_ROWS
from radar_envs.stap.geometry import SCENE_CENTRE_M
from radar_envs.stap.terrain import CELL_M, Terrain

CENTRE = complex(*SCENE_CENTRE_M)
VEHICLE_HEIGHT_M = 2.0
HORIZON_REACH_M = 9000.0

_MAX_SCAN_RAD = math.radians(MAX_SCAN_DEG)
_NARROWEST_FAN_RAD = 0.02
_BEAM_SIDE = complex(math.cos(0.012), math.sin(0.012))  # a third of a beamwidth off its middle


class Sight(NamedTuple):
    towards: complex  # of unit length, from the aircraft
    distance_m: float  # along the ground
    range_m: float
    slope: float  # of the line of sight, at the aircraft
    facing: float  # the cosine from broadside
    across_rad: float
    snr: float  # of a mean vehicle in one channel and pulse, under a beam that points at it


@compiled
def direction(bearing_rad: float) -> complex:
    sine, cosine = sine_and_cosine(wrap_angle(bearing_rad))
    return complex(cosine, sine)


@compiled
def length(place: complex) -> float:
    return math.sqrt(place.real**2 + place.imag**2)


@compiled
def aircraft_place(world: World) -> complex:
    return complex(world.north_m, world.east_m)


@compiled
def spread_fan(world: World, model: Model, terrain: Terrain) -> None:
    """Space the beams across as much of the area as the array on its side can scan to."""
    ahead = (CENTRE - aircraft_place(world)) * direction(-world.heading_rad)
    distance_m = max(length(ahead), 1.0)
    drop_m = model.height_m - ground(terrain, CENTRE.real, CENTRE.imag)[0]
    range_m = math.sqrt(distance_m**2 + drop_m**2)
    world.side, world.tilt_sine = math.copysign(1.0, ahead.imag), -drop_m / range_m
    middle_rad = atan2(ahead.real, abs(ahead.imag))
    half_rad = math.asin(model.radius_m / distance_m) if distance_m > model.radius_m else math.pi
    aft_rad = min(max(middle_rad - half_rad, -_MAX_SCAN_RAD), _MAX_SCAN_RAD - _NARROWEST_FAN_RAD)
    fore_rad = max(min(middle_rad + half_rad, _MAX_SCAN_RAD), aft_rad + _NARROWEST_FAN_RAD)
    scale = PHASE_PER_SINE * distance_m / range_m
    world.beam_step_rad = scale * (math.sin(fore_rad) - math.sin(aft_rad)) / model.beams
    world.first_beam_rad = scale * math.sin(aft_rad) + world.beam_step_rad / 2


@compiled
def sight(world: World, model: Model, heading: complex, place: complex, height_m: float) -> Sight:
    offset = place - aircraft_place(world)
    distance_m = max(length(offset), 1.0)
    towards = offset * (1 / distance_m)
    slope = (height_m - model.height_m) / distance_m - distance_m * DROP_PER_M2
    level = 1 / math.sqrt(1 + slope**2)
    ahead = towards * heading.conjugate()
    across_rad, up_rad = direction_steps(level, ahead.real, slope * level, world.tilt_sine)
    facing, range_m = max(level * ahead.imag * world.side, 0.0), distance_m / level
    gain = facing * line_gain(up_rad, ARRAY_ROWS) * (REFERENCE_RANGE_M / range_m) ** 2
    return Sight(towards, distance_m, range_m, slope, facing, across_rad, model.snr * gain * gain)


@compiled
def sight_of_ground(world: World, model: Model, terrain: Terrain, place: complex) -> Sight:
    height_m = ground(terrain, place.real, place.imag)[0] + VEHICLE_HEIGHT_M
    return sight(world, model, direction(world.heading_rad), place, height_m)


@compiled
def two_way_gain(off_beam_rad: float) -> float:
    """The transmit beam and a receiving subarray. Echoes from beyond the nulls are blanked."""
    if abs(off_beam_rad) >= NULL_RAD:
        return 0.0
    return beam_gain(off_beam_rad, ARRAY_COLUMNS) * line_gain(off_beam_rad, ELEMENTS)


@compiled
def horizon(terrain: Terrain, model: Model, place: complex, away: complex, least: float) -> float:
    """The steepest slope from a vehicle up to the ground in one direction, if over `least`."""
    eye_m = ground(terrain, place.real, place.imag)[0] + VEHICLE_HEIGHT_M
    steepest, distance_m = least, CELL_M
    while distance_m < HORIZON_REACH_M and eye_m + steepest * distance_m < model.highest_ground_m:
        at = place + away * distance_m
        rise_m = ground(terrain, at.real, at.imag)[0] - eye_m
        steepest = max(steepest, rise_m / distance_m - distance_m * DROP_PER_M2)
        distance_m += CELL_M
    return steepest


@compiled
def _slope_back(seen: Sight) -> float:
    """Of the line of sight, from the ground up to the aircraft."""
    return -seen.slope - 2 * seen.distance_m * DROP_PER_M2


@compiled
def is_visible(terrain: Terrain, model: Model, place: complex, seen: Sight) -> bool:
    slope = _slope_back(seen)
    return horizon(terrain, model, place, -seen.towards, slope) <= slope


@compiled
def clutter_to_noise(world: World, model: Model, terrain: Terrain, seen: Sight) -> float:
    """As if all the ground at this range were like that across one beamwidth here."""
    reflected = 0.0
    for turn in (_BEAM_SIDE.conjugate(), 1 + 0j, _BEAM_SIDE):
        heading = seen.towards * turn
        place = aircraft_place(world) + heading * seen.distance_m
        reflected += backscatter(terrain, model.height_m, place, heading, seen.distance_m)[1] / 3
    # Against a point's echo, the lit patch widens with range and with the scan.
    patch = seen.range_m / REFERENCE_RANGE_M / max(seen.facing, 0.1)
    return model.cnr * reflected / (LAND_GAMMA * REFERENCE_GRAZING) * patch * seen.snr / model.snr


@compiled
def survey_cells(
    beliefs: Records[Belief], cells: Records[Cell], world: World, model: Model
) -> None:
    """Where each cell lies in the fan, and how well it would be seen."""
    heading = direction(world.heading_rad)
    for index in range(len(cells)):
        cell, belief = cells[index], beliefs[index]
        seen = sight(world, model, heading, complex(cell.north_m, cell.east_m), cell.height_m)
        turns = atan2(-seen.towards.imag, -seen.towards.real) / (2 * math.pi)
        azimuth = int(turns * AZIMUTHS + AZIMUTHS + 0.5) % AZIMUTHS
        none, whole = cell.horizon[azimuth, 0], cell.horizon[azimuth, 1]
        visible = min(max((_slope_back(seen) - none) / (whole - none), 0.0), 1.0)
        belief.across_rad, belief.snr = seen.across_rad, seen.snr
        belief.visible = visible * (seen.facing > 0)
