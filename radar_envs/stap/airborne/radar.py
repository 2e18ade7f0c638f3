"""One dwell's detections, drawn from each vehicle's SINR as the AMF would give them."""

import math

from radar_envs.compiled.jit import compiled
from radar_envs.compiled.random import Stream, normal_pair, poisson, uniform
from radar_envs.compiled.records import Records
from radar_envs.stap.airborne import notch
from radar_envs.stap.airborne.motion import vehicle_place, velocity
from radar_envs.stap.airborne.notch import BEAMWIDTH_RAD, BLIND_SPEED_M_S, DIMENSIONS
from radar_envs.stap.airborne.settings import SPEED_M_S, TRAINING_CELLS
from radar_envs.stap.airborne.sight import (
    CENTRE,
    Sight,
    aircraft_place,
    clutter_to_noise,
    direction,
    is_visible,
    length,
    sight_of_ground,
    two_way_gain,
)
from radar_envs.stap.airborne.state import Detection, Model, Tables, Vehicle, World
from radar_envs.stap.array import PHASE_PER_SINE
from radar_envs.stap.geometry import BIN_M
from radar_envs.stap.namf import gamma
from radar_envs.stap.terrain import Terrain

RANGE_VARIANCE_M2 = BIN_M**2 / 12

_FREEDOM = TRAINING_CELLS - DIMENSIONS + 1
_MEAN_KEPT = (_FREEDOM + 1) / (TRAINING_CELLS + 1)
_MONOPULSE_SLOPE = 1.6


@compiled
def closing_m_s(ground_velocity: complex, seen: Sight) -> float:
    along = (ground_velocity * seen.towards.conjugate()).real
    return -along * seen.distance_m / seen.range_m


@compiled
def vehicle_sinr(
    vehicle: Vehicle, seen: Sight, world: World, tables: Tables, terrain: Terrain, dwell: int
) -> float:
    """Its mean SINR in the nearer range cell, were the covariance known and the view clear."""
    off_beam_rad = seen.across_rad - world.beam_rad
    level = notch.cnr_level(clutter_to_noise(world, tables.model[0], terrain, seen))
    closing = closing_m_s(velocity(vehicle), seen)
    gain = notch.sinr_gain(tables.sinr_loss, dwell, level, off_beam_rad, closing)
    chip = 1 - abs(seen.range_m / BIN_M - math.floor(seen.range_m / BIN_M + 0.5))
    return seen.snr * two_way_gain(off_beam_rad) * gain * chip**2


@compiled
def draw_amf(stream: Stream, sinr: float) -> float:
    """The AMF's output on a Swerling I target, with the covariance estimated (Kelly's form)."""
    kept = gamma(stream, _FREEDOM + 1)
    kept /= kept + gamma(stream, DIMENSIONS - 1)
    power = -(1 + kept * sinr) * math.log(1 - uniform(stream))
    return TRAINING_CELLS * power / (kept * gamma(stream, _FREEDOM))


@compiled
def false_alarm_mean(world: World, model: Model) -> float:
    """Over the range cells that span the area, and every Doppler cell."""
    return model.false_alarm_probability * 2 * model.radius_m / BIN_M * world.pulses


@compiled
def detect(
    detections: Records[Detection],
    vehicles: Records[Vehicle],
    world: World,
    tables: Tables,
    terrain: Terrain,
    stream: Stream,
    dwell: int,
) -> None:
    model, count = tables.model[0], 0
    for vehicle in vehicles:
        if not vehicle.present:
            continue
        place = vehicle_place(vehicle)
        seen = sight_of_ground(world, model, terrain, place)
        lit = seen.snr * two_way_gain(seen.across_rad - world.beam_rad) > 0
        if lit and is_visible(terrain, model, place, seen):
            statistic = draw_amf(stream, vehicle_sinr(vehicle, seen, world, tables, terrain, dwell))
            if statistic > model.threshold:
                closing = closing_m_s(velocity(vehicle), seen)
                _measure(detections[count], world, seen, closing, statistic, stream)
                count += 1
    for _ in range(min(poisson(stream, false_alarm_mean(world, model)), len(detections) - count)):
        seen = sight_of_ground(world, model, terrain, _anywhere_in_beam(world, model, stream))
        # Over the threshold, the tail falls nearly as an exponential does.
        excess = math.log(1 - uniform(stream)) / math.log(model.false_alarm_probability)
        closing = BLIND_SPEED_M_S * (uniform(stream) - 0.5)
        _measure(detections[count], world, seen, closing, model.threshold * (1 + excess), stream)
        count += 1
    world.n_detections = count


@compiled
def _anywhere_in_beam(world: World, model: Model, stream: Stream) -> complex:
    across_rad = world.beam_rad + BEAMWIDTH_RAD * (uniform(stream) - 0.5)
    sine = across_rad / PHASE_PER_SINE / math.sqrt(1 - world.tilt_sine**2)
    sine = min(max(sine, -0.95), 0.95)
    towards = direction(world.heading_rad) * complex(sine, world.side * math.sqrt(1 - sine**2))
    middle_m = max(length(CENTRE - aircraft_place(world)), model.radius_m)
    return aircraft_place(world) + towards * (middle_m + model.radius_m * (2 * uniform(stream) - 1))


@compiled
def _measure(
    detection: Detection,
    world: World,
    seen: Sight,
    closing: float,
    statistic: float,
    stream: Stream,
) -> None:
    """An error in angle also shifts the ground's Doppler, and so the speed over the ground."""
    sharpness = _MONOPULSE_SLOPE * math.sqrt(2 * statistic * _MEAN_KEPT**2)
    sine_error = BEAMWIDTH_RAD / PHASE_PER_SINE / sharpness
    cross_m = seen.distance_m * sine_error / max(seen.facing, 0.1)
    doppler_m_s = BLIND_SPEED_M_S / world.pulses / sharpness
    along, across = normal_pair(stream)
    error_m = complex(math.sqrt(RANGE_VARIANCE_M2) * along, cross_m * across)
    place = aircraft_place(world) + seen.towards * (seen.distance_m + error_m)
    detection.north_m, detection.east_m = place.real, place.imag
    shift_m_s = SPEED_M_S * sine_error * world.side * float(across)
    detection.closing_m_s = closing + shift_m_s + doppler_m_s * float(normal_pair(stream)[0])
    detection.cross_variance_m2 = cross_m**2
    detection.speed_variance = doppler_m_s**2 + (SPEED_M_S * sine_error) ** 2
    detection.statistic, detection.used = statistic, False
