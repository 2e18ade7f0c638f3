"""The aircraft's flight and the vehicles' driving."""

import math

from radar_envs.compiled.algebra import wrap_angle
from radar_envs.compiled.jit import compiled
from radar_envs.compiled.random import Stream, normal_pair, uniform
from radar_envs.compiled.records import Records
from radar_envs.compiled.series import atan2
from radar_envs.stap.airborne.settings import SPEED_M_S, TURN_RATE_DEG_S
from radar_envs.stap.airborne.sight import CENTRE, aircraft_place, direction, length
from radar_envs.stap.airborne.state import Model, Vehicle, World
from radar_envs.stap.clutter import ground, is_sea
from radar_envs.stap.terrain import Terrain

TICK_S = 1.0  # the traffic's own clock, so that it is the same whatever the dwells
FLARE_M = 1500.0  # over which an inward course flattens out; more than the radius of a turn

_TURN_RATE_RAD_S = math.radians(TURN_RATE_DEG_S)


@compiled
def start_flight(world: World, model: Model, stream: Stream) -> None:
    """Anywhere on the starting orbit, flying clockwise."""
    bearing_rad = math.pi * (2 * uniform(stream) - 1)
    place = CENTRE + model.start_distance_m * direction(bearing_rad)
    world.north_m, world.east_m = place.real, place.imag
    world.heading_rad = wrap_angle(bearing_rad + math.pi / 2)


@compiled
def fly(world: World, model: Model, terrain: Terrain, course_rad: float, step_s: float) -> None:
    """Turn towards a course, which is measured from the bearing of the area's centre."""
    legs = math.ceil(step_s / 0.8)  # each shorter than a cell of the terrain
    leg_s, place = step_s / legs, aircraft_place(world)
    for _ in range(legs):
        to_centre = CENTRE - place - direction(world.heading_rad) * (SPEED_M_S * leg_s)
        bearing_rad = atan2(to_centre.imag, to_centre.real)
        allowed_rad = _allowed(course_rad, length(to_centre), world, model)
        wanted_rad = wrap_angle(bearing_rad + allowed_rad - world.heading_rad)
        turn_rad = min(max(wanted_rad, -_TURN_RATE_RAD_S * leg_s), _TURN_RATE_RAD_S * leg_s)
        place += direction(world.heading_rad + turn_rad / 2) * (SPEED_M_S * leg_s)
        world.heading_rad = wrap_angle(world.heading_rad + turn_rad)
        if ground(terrain, place.real, place.imag)[0] >= model.height_m:
            world.crashed = True
            break
    world.north_m, world.east_m = place.real, place.imag


@compiled
def _allowed(course_rad: float, distance_m: float, world: World, model: Model) -> float:
    """The course, or one that flattens out onto the stand-off circle."""
    inwards = max((distance_m - model.standoff_m) / FLARE_M, -0.5)
    if model.standoff_m == 0 or math.cos(course_rad) <= inwards:
        return course_rad
    sine = math.sin(course_rad)
    return math.copysign(math.acos(inwards), sine if abs(sine) > 1e-9 else -world.side)


@compiled
def start_traffic(
    vehicles: Records[Vehicle], world: World, model: Model, terrain: Terrain, stream: Stream
) -> None:
    """In its steady state, where each slot is filled half of the time."""
    for vehicle in vehicles:
        vehicle.present = False
        if uniform(stream) < 0.5:
            _arrive(vehicle, world, model, terrain, stream)


@compiled
def drive(
    vehicles: Records[Vehicle],
    world: World,
    model: Model,
    terrain: Terrain,
    stream: Stream,
    until_s: float,
) -> None:
    """Vehicles keep their velocity through each tick, and choose again as it ends."""
    time_s = world.time_s
    while time_s < until_s:
        tick_end_s = (math.floor(time_s / TICK_S) + 1) * TICK_S
        span_s = min(tick_end_s, until_s) - time_s
        for vehicle in vehicles:
            if vehicle.present:
                moved = velocity(vehicle) * span_s
                vehicle.position_m[0] += moved.real
                vehicle.position_m[1] += moved.imag
            if tick_end_s <= until_s:
                _choose(vehicle, world, model, terrain, stream)
        time_s = tick_end_s


@compiled
def vehicle_place(vehicle: Vehicle) -> complex:
    return complex(vehicle.position_m[0], vehicle.position_m[1])


@compiled
def velocity(vehicle: Vehicle) -> complex:
    return direction(vehicle.heading_rad) * (vehicle.speed_m_s * vehicle.moving)


@compiled
def _choose(vehicle: Vehicle, world: World, model: Model, terrain: Terrain, stream: Stream) -> None:
    if uniform(stream) * model.stay_s < TICK_S:
        vehicle.present = not vehicle.present
        if vehicle.present:
            _arrive(vehicle, world, model, terrain, stream)
    elif vehicle.present:
        if uniform(stream) * (model.drive_s if vehicle.moving else model.stop_s) < TICK_S:
            vehicle.moving = not vehicle.moving or model.stop_s == 0
        if vehicle.moving:
            vehicle.heading_rad += (
                model.wander_rad * math.sqrt(TICK_S) * float(normal_pair(stream)[0])
            )
            if not _is_drivable(
                model, terrain, vehicle_place(vehicle) + velocity(vehicle) * TICK_S
            ):
                vehicle.heading_rad += math.pi


@compiled
def _arrive(vehicle: Vehicle, world: World, model: Model, terrain: Terrain, stream: Stream) -> None:
    while True:
        place = CENTRE + model.radius_m * complex(2 * uniform(stream) - 1, 2 * uniform(stream) - 1)
        if _is_drivable(model, terrain, place):
            break
    vehicle.position_m[0], vehicle.position_m[1] = place.real, place.imag
    vehicle.heading_rad = 2 * math.pi * uniform(stream)
    vehicle.speed_m_s = model.max_speed_m_s * (1 + 2 * uniform(stream)) / 3
    vehicle.moving = uniform(stream) * (model.drive_s + model.stop_s) < model.drive_s
    vehicle.present, vehicle.id = True, world.vehicles_made
    world.vehicles_made += 1


@compiled
def _is_drivable(model: Model, terrain: Terrain, place: complex) -> bool:
    return length(place - CENTRE) <= model.radius_m and not is_sea(terrain, place)
