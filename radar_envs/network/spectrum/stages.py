"""The stages that SpectrumSharing adds to a watch, or puts in place of its own."""

import math

import numpy as np

from radar_envs.compiled.algebra import Vector, dot, store, subtract, vector
from radar_envs.compiled.arrays import set_all
from radar_envs.compiled.jit import compiled
from radar_envs.compiled.random import Counter, normal_pair, subkey, uniform
from radar_envs.compiled.records import Array, local
from radar_envs.compiled.series import atan2
from radar_envs.network.nodes import set_mode
from radar_envs.network.purposes import JAMMERS, SPECTRUM
from radar_envs.network.spectrum.jammers import (
    LONGEST_DELAY_STEPS,
    MEAN_HEARD,
    draw_script,
    keep_within_width,
    pick_channels,
)
from radar_envs.network.spectrum.layout import (
    AGE_SCALE_S,
    FIRST_CHANNEL_ENTRY,
    LOUDEST_DB,
    MEAN_LOOKS,
    N_CHANNEL_ENTRIES,
    N_HEARD_ENTRIES,
    Channel,
    Heard,
    Spectrum,
)
from radar_envs.network.watch.memory import (
    COLLIDED,
    JAMMED,
    LOST_AREA,
    NOISE_RISE_DB,
    RADIATING,
    NodeScratch,
    Worlds,
    WorldScratch,
)
from radar_envs.network.watch.model import Model
from radar_envs.network.watch.stages import stream_key
from radar_envs.tracking.central.looks import ALL_ROUND, LISTENING
from radar_envs.tracking.tracks import NONE
from radar_envs.world.ground import Ground, ground_height_m, in_sight

COLLISION_RISE = 1.01  # a channel is shared once other radars add a hundredth to the noise
_DB_PER_E_FOLD = 10 / math.log(10)
_NEAREST_M = 10.0
_AS_NEAR_M = 1000.0  # a listener within this range hears much as the node itself would
_AUDIBLE = 1.0  # interference over noise, for a listener to find a jammer's bearing


@compiled
def place_jammers(world: Worlds, model: Model, scratch: WorldScratch) -> None:
    constants, stream = model.constants[0], local(Counter).stream
    stream[0], region_m = subkey(world.status.key, JAMMERS), constants.airspace.region_m
    for jammer in world.jammers:
        east_m, north_m = region_m * uniform(stream), region_m * uniform(stream)
        height_m = ground_height_m(model.ground, east_m, north_m) + constants.jammer_height_m
        store(jammer.position_m, (east_m, north_m, height_m))
        jammer.width = constants.jammer_channels
    for step in range(len(world.waterfall)):
        set_all(world.waterfall[step, JAMMED], 0.0)
        set_all(world.waterfall[step, RADIATING], 0.0)
    for index in range(len(world.jammers)):
        if len(model.jammer_kinds):
            draw_script(world.jammers[index], model.jammer_kinds, world.jamming.shape[1], stream)
        set_all(world.jammer_actions[index], 0)
        set_all(world.jamming[index], 0.0)
        set_all(world.jammer_observations[index], 0.0)
        for row in range(world.heard.shape[1]):
            set_all(world.heard[index, row], 0.0)


@compiled
def trace_paths(world: Worlds, index: int, model: Model, scratch: NodeScratch) -> None:
    """The share of each node's power that reaches this one, and then of each jammer's."""
    place_m, paths = vector(world.nodes[index].position_m), world.paths[index]
    for other in range(len(world.nodes)):
        is_there = other != index and other < world.status.n_nodes
        paths[other] = is_there * _path_gain(
            place_m,
            vector(world.nodes[other].position_m),
            model.constants[0].wavelength_m,
            model.ground,
        )
    for other in range(len(world.jammers)):
        paths[len(world.nodes) + other] = _path_gain(
            place_m,
            vector(world.jammers[other].position_m),
            model.constants[0].wavelength_m,
            model.ground,
        )
    set_all(world.interference[index], 0.0)
    set_all(world.jammer_bearings[index], math.nan)
    world.beams[index].channel = NONE
    entries = world.observations[index]
    entries[Spectrum.JAMMER_EAST] = entries[Spectrum.JAMMER_NORTH] = 0.5
    entries[Spectrum.REPORT_AGE] = 1.0
    for first in range(FIRST_CHANNEL_ENTRY, len(entries), N_CHANNEL_ENTRIES):
        entries[first + Channel.AGE.value] = 1.0


@compiled
def _path_gain(one_m: Vector, other_m: Vector, wavelength_m: float, ground: Ground) -> float:
    """Friis, where there is a line of sight."""
    gap_m = subtract(other_m, one_m)
    return (
        in_sight(ground, one_m, other_m)
        * (wavelength_m / (4 * math.pi)) ** 2
        / max(dot(gap_m, gap_m), _NEAREST_M**2)
    )


@compiled
def tune_radar(world: Worlds, index: int, model: Model, scratch: NodeScratch) -> None:
    node, beam, action = world.nodes[index], world.beams[index], int(world.actions[index])
    set_mode(node, action > 0)
    beam.power, beam.sector = (
        node.mode * model.power_levels[0],
        ALL_ROUND if node.mode else LISTENING,
    )
    beam.channel = action - 1


@compiled
def jam(world: Worlds, model: Model, scratch: WorldScratch) -> None:
    """Jammers choose from what they have heard so far, and then hear this step's radars."""
    status, constants, stream = world.status, model.constants[0], local(Counter).stream
    n_channels, n_jammers = world.jamming.shape[1], len(world.jammers)
    for index in range(n_jammers):
        picked, heard, count = world.jammer_actions[index], world.heard[index], 0
        stream[0] = stream_key(status, JAMMERS, index)
        if len(model.jammer_kinds):
            pick_channels(picked, world.jammers[index], heard, status.step, stream)
        else:
            keep_within_width(picked, world.jammers[index], stream)
        for channel in range(n_channels):
            count += picked[channel]
        now = heard[status.step % LONGEST_DELAY_STEPS]
        set_all(now, 0.0)
        for node in range(status.n_nodes):
            if world.nodes[node].mode:
                sent_w = model.equipment[node].power_w * world.beams[node].power
                now[world.beams[node].channel] += (
                    sent_w * world.paths[node, len(world.nodes) + index] / constants.jammer_noise_w
                )
        for channel in range(n_channels):
            world.jamming[index, channel] = picked[channel] / max(count, 1)
            heard[MEAN_HEARD, channel] += (now[channel] - heard[MEAN_HEARD, channel]) / MEAN_LOOKS


@compiled
def interfere(world: Worlds, index: int, model: Model, scratch: NodeScratch) -> None:
    """A radar learns the interference on its own channel, and a listener that on all of them."""
    constants, beam, paths = model.constants[0], world.beams[index], world.paths[index]
    per_w, powers = model.equipment[index].interference_per_w, world.interference[index]
    set_all(powers, 0.0)
    for other in range(world.status.n_nodes):
        theirs = world.beams[other]
        powers[max(theirs.channel, 0)] += (
            model.equipment[other].power_w * theirs.power * paths[other] * per_w
        )
    entries, terms, listens = world.observations[index], world.terms, beam.channel == NONE
    terms[COLLIDED, index] = not listens and 1 + powers[beam.channel] > COLLISION_RISE
    report = world.reports[world.status.step % len(world.looks), index]
    for channel in range(len(powers)):
        row = entries[FIRST_CHANNEL_ENTRY + channel * N_CHANNEL_ENTRIES :]
        jamming = 0.0
        for jammer in range(len(world.jammers)):
            jamming += world.jamming[jammer, channel] * paths[len(world.nodes) + jammer]
        jamming *= constants.jammer_power_w * per_w
        if listens:
            report[channel, JAMMED] = row[Channel.JAMMING] = _level(jamming)
            report[channel, RADIATING] = _level(powers[channel])
        powers[channel] += jamming
        row[Channel.IN_USE] = channel == beam.channel
        if listens or channel == beam.channel:
            level, is_first = _level(powers[channel]), row[Channel.AGE] == 1
            row[Channel.LEVEL], row[Channel.AGE] = level, 0.0
            row[Channel.MEAN_LEVEL] += (level - row[Channel.MEAN_LEVEL]) / (
                1 if is_first else MEAN_LOOKS
            )
        else:
            row[Channel.AGE] = _older(row[Channel.AGE], constants.airspace.step_s)
    beam.interference = 0.0 if listens else powers[beam.channel]
    terms[NOISE_RISE_DB, index] = _rise_db(beam.interference)
    terms[LOST_AREA, index] = 1.0 if listens else 1 - 1 / math.sqrt(1 + beam.interference)
    set_all(world.jammer_bearings[index], math.nan)
    if listens:
        _find_jammers(world, index, model)


@compiled
def _rise_db(over_noise: float) -> float:
    return _DB_PER_E_FOLD * math.log(1 + over_noise)  # libm's log10 is much slower


@compiled
def _level(over_noise: float) -> float:
    return min(_rise_db(over_noise) / LOUDEST_DB, 1.0)


@compiled
def _older(age: float, by_s: float) -> float:
    """An age in its squashed form."""
    fresh = 1.0 - age
    return 1 - fresh / (1 + by_s / AGE_SCALE_S * fresh)


@compiled
def pass_on_reports(world: Worlds, index: int, model: Model, scratch: NodeScratch) -> None:
    """The centre tells the node what listeners heard: the newest of what the link has brought."""
    status, step_s, entries = (
        world.status,
        model.constants[0].airspace.step_s,
        world.observations[index],
    )
    entries[Spectrum.REPORT_AGE] = _older(entries[Spectrum.REPORT_AGE], step_s)
    for delay_steps in range(min(len(world.looks), status.step)):
        age = _older(0.0, delay_steps * step_s)
        if age > entries[Spectrum.REPORT_AGE] + 1e-5:
            return
        slot, weights = (status.step - delay_steps) % len(world.looks), 0.0
        for other in range(status.n_nodes):
            look = world.looks[slot, other]
            if (look.sector == LISTENING) & (look.arrival_step <= status.step):
                gap_m = subtract(
                    vector(world.nodes[other].position_m), vector(world.nodes[index].position_m)
                )
                weight = 1 / (dot(gap_m, gap_m) + _AS_NEAR_M**2)
                weights += weight
                _blend(entries, world.reports[slot, other], np.float32(weight / weights))
        if weights:
            entries[Spectrum.REPORT_AGE] = age
            return


@compiled
def _blend(entries: Array, report: Array, share: np.float32) -> None:
    for channel in range(len(report)):
        row, rest = entries[FIRST_CHANNEL_ENTRY + channel * N_CHANNEL_ENTRIES :], 1 - share
        jamming = rest * row[Channel.REPORTED_JAMMING] + share * report[channel, JAMMED]
        radars = rest * row[Channel.REPORTED_RADARS] + share * report[channel, RADIATING]
        row[Channel.REPORTED_JAMMING], row[Channel.REPORTED_RADARS] = jamming, radars


@compiled
def _find_jammers(world: Worlds, index: int, model: Model) -> None:
    equipment, stream, loudest = model.equipment[index], local(Counter).stream, _AUDIBLE
    stream[0], entries = stream_key(world.status, SPECTRUM, index), world.observations[index]
    entries[Spectrum.JAMMER_EAST] = entries[Spectrum.JAMMER_NORTH] = 0.5
    for jammer in range(len(world.jammers)):
        share, error_rad = 0.0, equipment.esm.sigma_rad * float(normal_pair(stream)[0])
        for channel in range(world.jamming.shape[1]):
            share = max(share, world.jamming[jammer, channel])
        received_w = (
            share
            * model.constants[0].jammer_power_w
            * world.paths[index, len(world.nodes) + jammer]
        )
        if received_w * equipment.interference_per_w < _AUDIBLE:
            continue
        east_m, north_m, _ = subtract(
            vector(world.jammers[jammer].position_m), vector(world.nodes[index].position_m)
        )
        bearing_rad = world.jammer_bearings[index, jammer] = atan2(east_m, north_m) + error_rad
        if received_w * equipment.interference_per_w >= loudest:
            loudest = received_w * equipment.interference_per_w
            entries[Spectrum.JAMMER_EAST] = 0.5 + 0.5 * math.sin(bearing_rad)
            entries[Spectrum.JAMMER_NORTH] = 0.5 + 0.5 * math.cos(bearing_rad)


@compiled
def total_interference(world: Worlds, model: Model, scratch: WorldScratch) -> None:
    status = world.status
    row = world.waterfall[status.step % len(world.waterfall)]
    for channel in range(row.shape[1]):
        row[JAMMED, channel] = row[RADIATING, channel] = 0.0
        for jammer in range(len(world.jammers)):
            row[JAMMED, channel] += world.jamming[jammer, channel]
    for index in range(status.n_nodes):
        row[RADIATING, max(world.beams[index].channel, 0)] += world.nodes[index].mode
        status.looks += world.nodes[index].mode
        status.collisions += world.terms[COLLIDED, index]
        status.noise_rise_db += world.terms[NOISE_RISE_DB, index]


@compiled
def observe_jammers(world: Worlds, model: Model, scratch: WorldScratch) -> None:
    """For jammers that are agents: a row of `Heard` for each channel."""
    if len(model.jammer_kinds):
        return
    n_jammers, n_channels = world.jamming.shape
    for channel in range(n_channels):
        team = 0.0
        for index in range(n_jammers):
            team += world.jamming[index, channel]
        for index in range(n_jammers):
            row, heard = (
                world.jammer_observations[index, channel * N_HEARD_ENTRIES :],
                world.heard[index],
            )
            row[Heard.LEVEL] = _level(heard[world.status.step % LONGEST_DELAY_STEPS, channel])
            row[Heard.MEAN_LEVEL] = _level(heard[MEAN_HEARD, channel])
            row[Heard.JAMMED] = world.jamming[index, channel]
            row[Heard.TEAM_JAMMED] = min(
                max(team - row[Heard.JAMMED], 0.0) / max(n_jammers - 1, 1), 1.0
            )
