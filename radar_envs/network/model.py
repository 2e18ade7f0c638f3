"""The settings in the units and derived forms that the kernels use. No step changes them."""

import math
from typing import Any, NamedTuple

import numpy as np

from radar_envs.compiled.records import Double3, Record, Records, f8, flag, i8, zeros
from radar_envs.network.classes.library import initial_library
from radar_envs.network.config import CommonSettings, NetworkSettings, poisson_bound
from radar_envs.network.link import Latency
from radar_envs.network.sensors.esm import Esm
from radar_envs.network.sensors.link_budget import detectable_range_m
from radar_envs.network.sensors.radar import Radar
from radar_envs.tracking.assumptions import Assumptions
from radar_envs.tracking.tracks import KnownClass
from radar_envs.world.recorded import lay_end_to_end
from radar_envs.world.targets import Airspace, Traffic, describe_traffic


class Constants(Record):
    airspace: Airspace
    latency: Latency
    steps_per_epoch: i8
    n_epochs: i8
    n_nodes: i8
    poisson_nodes: flag
    placed_nodes: flag
    own_radar: flag  # the user's sensor scans instead
    own_esm: flag  # and listens
    learns_classes: flag
    oracle_classes: i8  # how many true classes the trackers are told
    unclassified_radar_weight: f8
    gospa_cutoff_m: f8
    radar_price_m: f8


class Equipment(Record):
    """What stands in one node slot."""

    position_m: Double3  # where the nodes are placed
    coverage_radius_m: f8
    radar: Radar
    esm: Esm
    assumed: Assumptions


class Model(NamedTuple):
    constants: Records[Constants]  # just one
    equipment: Records[Equipment]
    library: Records[KnownClass]  # as an episode begins
    traffic: Traffic


def describe_model(config: NetworkSettings) -> Model:
    traffic = load_traffic(config)
    constants, airspace = zeros(1, Constants), describe_airspace(config)
    fill(
        constants,
        airspace=airspace,
        latency=describe_latency(config, config.steps_per_epoch),
        steps_per_epoch=config.steps_per_epoch,
        n_epochs=config.n_epochs,
        n_nodes=config.n_nodes,
        poisson_nodes=config.poisson_nodes,
        placed_nodes=config.node_positions_km is not None,
        learns_classes=config.classes == "learned",
        oracle_classes=len(config.target_classes) if config.classes == "oracle" else 0,
        unclassified_radar_weight=config.unclassified_radar_weight,
        gospa_cutoff_m=config.gospa_cutoff_m,
        radar_price_m=getattr(config, "radar_price_m", 0.0),
    )
    return Model(constants, _equip(config, airspace, traffic), initial_library(config), traffic)


def fill(records: Any, **fields: Any) -> None:
    for name, values in fields.items():
        records[name] = values


def load_traffic(config: CommonSettings) -> Traffic:
    if config.traffic is None:
        knots = lay_end_to_end([], [])
    else:
        from radar_envs.network.flights import load_recording  # pandas is slow to import

        knots = load_recording(config)
    return describe_traffic(config.target_classes, config.step_s, knots)


def describe_airspace(config: CommonSettings) -> Airspace:
    airspace = zeros(1, Airspace)[0]
    airspace.region_m, airspace.step_s = 1000 * config.region_km, config.step_s
    airspace.mean_targets = config.mean_targets
    airspace.survival_probability = math.exp(-config.death_rate_per_s * config.step_s)
    airspace.vertical_noise_ratio = config.vertical_noise_ratio
    return airspace


def describe_latency(config: CommonSettings, longest_steps: int) -> Latency:
    latency = zeros(1, Latency)[0]
    latency.median_steps, latency.sigma = (
        config.latency_median_s / config.step_s,
        config.latency_sigma,
    )
    latency.in_order, latency.longest_steps = config.in_order_link, longest_steps
    return latency


def _equip(config: NetworkSettings, airspace: Airspace, traffic: Traffic) -> Records[Equipment]:
    equipment, each = zeros(config.node_slots, Equipment), config.per_node
    for place_m, place_km in zip(
        equipment["position_m"], config.node_positions_km or (), strict=False
    ):
        place_m[: len(place_km)] = np.multiply(place_km, 1000)
    equipment["coverage_radius_m"] = 1000 * config.coverage_km
    fill(
        equipment["radar"],
        range_m=1000 * config.radar_range_km,
        ceiling_m=flight_envelope(traffic)[2],
        detection_probability=each("detection_probability"),
        detections_per_target=each("detections_per_target"),
        false_alarms_per_scan=each("false_alarms_per_scan"),
        range_sigma_m=each("range_sigma_m"),
        angle_sigma_rad=np.radians(each("angle_sigma_deg")),
    )
    signal_range_m = detectable_range_m(config, config.signal_power_w, config.signal_frequency_ghz)
    fill(
        equipment["esm"],
        radius_m=1000 * each("esm_radius_km"),
        bearing_sigma_rad=np.radians(each("bearing_sigma_deg")),
        intercept_probability=config.esm_frequency_overlap * config.esm_time_overlap,
        signal_range_m=[0.0, *signal_range_m],
    )
    _assume(equipment["assumed"], config, airspace, traffic)
    return equipment


def _assume(
    assumed: Records[Assumptions], config: NetworkSettings, airspace: Airspace, traffic: Traffic
) -> None:
    each, radius_km = config.per_node, config.coverage_km
    speed_m_s, climb_m_s, ceiling_m = flight_envelope(traffic)
    speed_sigma_m_s = config.birth_speed_sigma_m_s or max(0.6 * speed_m_s, 5.0)
    climb_sigma_m_s = max(climb_m_s, config.vertical_noise_ratio * speed_sigma_m_s / 2, 0.1)
    density_per_km2 = each("assumed_target_density_per_km2")
    # Births in a node's coverage, and entries across its edge (perimeter × mean speed / π).
    entries = 2 * speed_sigma_m_s * config.step_s / (math.pi * 1000 * radius_km)
    turnover = 1 - airspace.survival_probability + entries
    births = np.maximum(density_per_km2 * config.area_within_km2(radius_km) * turnover, 1e-3)
    detection, false_alarms = (
        each("assumed_detection_probability"),
        each("assumed_false_alarms_per_scan"),
    )
    fill(
        assumed,
        step_s=config.step_s,
        survival_probability=airspace.survival_probability,
        vertical_noise_ratio=config.vertical_noise_ratio,
        targets_per_disc=density_per_km2 * math.pi * radius_km**2,
        births_per_step=births,
        birth_velocity_covariance=np.square(
            [speed_sigma_m_s, 0, 0, speed_sigma_m_s, 0, climb_sigma_m_s]
        ),
        detection_probability=detection,
        false_alarms_per_scan=false_alarms,
        coverage_volume_m3=math.pi * (1000 * radius_km) ** 2 * ceiling_m,
        range_sigma_m=each("assumed_range_sigma_m"),
        angle_sigma_rad=np.radians(each("assumed_angle_sigma_deg")),
        intercept_probability=config.esm_frequency_overlap * config.esm_time_overlap,
        bearing_sigma_rad=np.radians(each("assumed_bearing_sigma_deg")),
        bearing_gate_sigmas=config.bearing_gate_sigmas,
        bearings_update_tracks=config.bearings_update_tracks,
        # Low enough that a lone plot always starts a tentative track, however dense the clutter.
        least_existence=np.minimum(0.02, 0.25 / (1 + false_alarms / (detection * births))),
        coast_limit_steps=math.floor(config.coast_limit_s / config.step_s + 1e-9),
    )


def state_track_slots(config: CommonSettings) -> int:
    """Rows for fused tracks in the state: a tenth more than the targets will ever need."""
    return poisson_bound(1.1 * config.mean_targets + 1, 1e-9)


def flight_envelope(traffic: Traffic) -> tuple[float, float, float]:
    """The speed, climb rate and height that a designer would expect of this airspace."""
    knots = traffic.knots
    if not len(knots):
        ceiling_m = max(float(traffic.classes["altitude_m"].max()), 1000.0)
        return float(traffic.classes["speed_m_s"].max()), 0.0, ceiling_m
    east, north, up = knots["velocity_m_s"].T
    speed_m_s, climb_m_s = np.percentile([np.hypot(east, north), np.abs(up)], 90, axis=1)
    return speed_m_s, climb_m_s, max(np.percentile(knots["position_m"][:, 2], 99), 1000.0)
