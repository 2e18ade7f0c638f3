"""The watch's settings in the units and derived forms that the kernels use."""

import math
from typing import NamedTuple

import numpy as np

from radar_envs.compiled.records import Array, Double3, Record, Records, f8, flag, i8, zeros
from radar_envs.network.classes.library import initial_library
from radar_envs.network.link import Latency
from radar_envs.network.model import (
    describe_airspace,
    describe_latency,
    fill,
    flight_envelope,
    load_traffic,
)
from radar_envs.network.sensors.link_budget import (
    BOLTZMANN_J_K,
    LIGHT_M_S,
    REFERENCE_TEMPERATURE_K,
    detectable_range_m,
    sensitivity_w,
)
from radar_envs.network.watch.config import WatchSettings
from radar_envs.tracking.central.looks import FASTEST_M_S, EsmModel, RadarModel
from radar_envs.tracking.central.state import Beliefs
from radar_envs.tracking.tracks import KnownClass
from radar_envs.world.cruising import Cruising
from radar_envs.world.ground import Ground, centred_ground, flat_ground
from radar_envs.world.motion import DIPOLE_PEAK_GAIN
from radar_envs.world.targets import Airspace, Traffic
from radar_envs.world.terrain import Grid, generate_hills, load_heights

LATEST_S = 20.0  # a look that takes longer to arrive is discarded
CELLS_PER_RADIUS = 6
_TERRAIN_CELL_M = 60.0
_MOST_TERRAIN_CELLS = 4000


class Constants(Record):
    airspace: Airspace
    cruising: Cruising
    latency: Latency
    beliefs: Beliefs
    episode_steps: i8
    n_nodes: i8
    most_births: i8  # of tracks, in one step
    poisson_nodes: flag
    placed_nodes: flag
    oracle_classes: i8  # how many true classes the tracker is told
    class_period_steps: i8  # 0 where none are learned
    search_height_m: f8  # above the ground, of the targets that the map is for
    gospa_cutoff_m: f8
    radar_price_m: f8
    exposure_price_m: f8
    wavelength_m: f8
    jammer_power_w: f8
    jammer_height_m: f8
    jammer_channels: i8
    jammer_noise_w: f8  # of its receiver, which is like our ESM's


class Equipment(Record):
    """What stands in one node slot."""

    position_m: Double3  # where the nodes are placed; its height is above the ground
    radar: RadarModel
    esm: EsmModel
    assumed_sigma_rad: f8
    power_w: f8
    interference_per_w: f8  # over its noise, from a watt that reaches its sidelobes
    beam_heard_m: f8  # by an interceptor, at full power
    sidelobe_heard_m: f8


class Model(NamedTuple):
    constants: Records[Constants]  # just one
    equipment: Records[Equipment]
    library: Records[KnownClass]  # as an episode begins
    cross_sections_m2: Array
    power_levels: Array
    jammer_kinds: Array  # to draw from
    traffic: Traffic
    ground: Ground


def describe_model(config: WatchSettings, most_births: int) -> Model:
    traffic, constants = load_traffic(config), zeros(1, Constants)
    learns = config.classes == "learned"
    fill(
        constants,
        airspace=describe_airspace(config),
        latency=describe_latency(config, longest_delay_steps(config)),
        episode_steps=config.episode_steps,
        n_nodes=config.n_nodes,
        most_births=most_births,
        poisson_nodes=config.poisson_nodes,
        placed_nodes=config.node_positions_km is not None,
        oracle_classes=len(config.target_classes) if config.classes == "oracle" else 0,
        class_period_steps=learns * math.ceil(config.class_period_s / config.step_s),
        search_height_m=min(np.mean(kind.altitude_m) for kind in config.target_classes),
        gospa_cutoff_m=config.gospa_cutoff_m,
        radar_price_m=config.radar_price_m,
        exposure_price_m=config.exposure_price_m,
        wavelength_m=LIGHT_M_S / (config.radar_frequency_ghz * 1e9),
        jammer_noise_w=sensitivity_w(config),
    )
    fill(
        constants["cruising"],
        speed_memory=math.exp(-config.step_s / config.cruise_time_s),
        height_rate_per_s=1 / config.cruise_time_s,
        step_s=config.step_s,
    )
    library = initial_library(config)
    _believe(constants["beliefs"], config, traffic, library[-1])
    sizes_m2 = np.array([kind.cross_section_m2 for kind in config.target_classes])
    levels = np.array(config.power_levels)
    return Model(
        constants,
        equip(config),
        library,
        sizes_m2,
        levels,
        np.zeros(0, np.int64),
        traffic,
        load_ground(config),
    )


def longest_delay_steps(config: WatchSettings) -> int:
    """Of a look that is still used."""
    median_s = config.latency_median_s
    return math.ceil(
        (LATEST_S if config.latency_sigma else min(median_s, LATEST_S)) / config.step_s
    )


def cells_across(config: WatchSettings) -> int:
    """Of the map of unseen targets."""
    return math.ceil(CELLS_PER_RADIUS * config.region_km / config.coverage_km.max())


def load_ground(config: WatchSettings) -> Ground:
    if not config.has_terrain:
        return flat_ground()
    region_m = 1000 * config.region_km
    grid = Grid.covering(region_m, max(_TERRAIN_CELL_M, region_m / _MOST_TERRAIN_CELLS))
    if config.terrain is None:
        heights = generate_hills(config.terrain_seed, grid, config.terrain_relief_m)
    else:
        heights = load_heights(config, grid)
    return centred_ground(heights.height_m, grid, region_m)


def equip(config: WatchSettings) -> Records[Equipment]:
    equipment, each = zeros(config.node_slots, Equipment), config.per_node
    equipment["position_m"][:, 2] = config.mast_height_m
    for place_m, place_km in zip(
        equipment["position_m"], config.node_positions_km or (), strict=False
    ):
        place_m[: len(place_km)] = np.multiply(place_km, 1000)

    gain, power_w, reach_m = (
        10 ** (each("radar_gain_db") / 10),
        each("radar_power_w"),
        1000 * config.coverage_km,
    )
    beams = gain / 2  # in the sky: each fills 4π / gain of its 2π steradians
    wavelength_m = LIGHT_M_S / (config.radar_frequency_ghz * 1e9)
    receiver_w_hz = (
        BOLTZMANN_J_K * REFERENCE_TEMPERATURE_K * 10 ** (config.radar_noise_figure_db / 10)
    )
    noise_w_hz = receiver_w_hz * 10 ** (config.radar_loss_db / 10)
    energy_j = power_w * config.step_s / beams
    cells = (
        beams
        * reach_m
        / each("range_resolution_m")
        * 2
        * FASTEST_M_S
        / each("velocity_resolution_m_s")
    )
    fill(
        equipment["radar"],
        reach_m=reach_m,
        snr_m2=energy_j * gain**2 * wavelength_m**2 / ((4 * math.pi) ** 3 * noise_w_hz),
        threshold=-math.log(config.false_alarm_probability),
        false_alarms_per_scan=config.false_alarm_probability * cells,
        range_resolution_m=each("range_resolution_m"),
        beam_rad=np.sqrt(4 * math.pi / gain),
        velocity_resolution_m_s=each("velocity_resolution_m_s"),
    )
    signal_range_m = detectable_range_m(config, config.signal_power_w, config.signal_frequency_ghz)
    fill(
        equipment["esm"],
        reach_m=math.sqrt(DIPOLE_PEAK_GAIN) * signal_range_m.max(),
        sigma_rad=np.radians(each("bearing_sigma_deg")),
        intercept_probability=config.esm_frequency_overlap * config.esm_time_overlap,
        false_intercepts=each("false_intercepts_per_step"),
        signal_range_m=[0.0, *signal_range_m],
    )
    sidelobe = 10 ** (config.radar_sidelobe_gain_db / 10)
    fill(
        equipment,
        power_w=power_w,
        interference_per_w=sidelobe
        / (receiver_w_hz * LIGHT_M_S / (2 * each("range_resolution_m"))),
        assumed_sigma_rad=np.radians(each("assumed_bearing_sigma_deg")),
        beam_heard_m=detectable_range_m(config, power_w * gain, config.radar_frequency_ghz),
        sidelobe_heard_m=detectable_range_m(config, power_w * sidelobe, config.radar_frequency_ghz),
    )
    return equipment


def _believe(
    beliefs: Records[Beliefs], config: WatchSettings, traffic: Traffic, default: KnownClass
) -> None:
    """The tracker knows the population's statistics, and nothing of any one target."""
    speed_m_s, climb_m_s, ceiling_m = flight_envelope(traffic)
    speed_sigma_m_s = config.birth_speed_sigma_m_s or max(0.6 * speed_m_s, 5.0)
    climb_sigma_m_s = max(climb_m_s, config.vertical_noise_ratio * speed_sigma_m_s / 2, 0.1)
    fill(
        beliefs["motion"],
        step_s=config.step_s,
        survival_probability=math.exp(-config.death_rate_per_s * config.step_s),
        vertical_noise_ratio=config.vertical_noise_ratio,
        birth_velocity_covariance=np.square(
            [speed_sigma_m_s, 0, 0, speed_sigma_m_s, 0, climb_sigma_m_s]
        ),
        intercept_probability=1.0,
        least_existence=0.02,
    )
    shares = traffic.class_shares[:, None] * traffic.classes["signal_shares"]
    silent = shares[:, 0].sum()
    starts = shares[:, 0] @ (1 - traffic.classes["signal_transitions"][:, 0, 0])  # as many stop
    cell_m = 1000 * config.region_km / cells_across(config)
    density_per_m2 = config.per_node("assumed_target_density_per_km2").mean() / 1e6
    fill(
        beliefs,
        region_m=1000 * config.region_km,
        ceiling_m=ceiling_m,
        cross_section_m2=config.assumed_cross_section_m2,
        emitting_share=min(max(1 - silent, 1e-3), 0.999),
        start_probability=max(starts / max(silent, 1e-9), 1e-4),
        stop_probability=max(starts / max(1 - silent, 1e-9), 1e-4),
        usual_signal=1 + np.argmax(shares[:, 1:].sum(axis=0)),
        late_noise_psd=np.sum(default.motion.shares * default.motion.noise_psd),
        shown_sigma_m=config.gospa_cutoff_m,
        cell_m=cell_m,
        targets_per_cell=density_per_m2 * cell_m**2,
        cell_flow=min(speed_sigma_m_s * config.step_s / (math.pi * cell_m), 0.25),
    )
