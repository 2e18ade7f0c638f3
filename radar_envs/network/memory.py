"""The arrays that hold a batch of worlds, and the scratch space that each thread works in."""

import math
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from radar_envs.compiled.assignment import Matching, allocate_matching
from radar_envs.compiled.strips import Strips, allocate_strips
from radar_envs.network.classes.clustering import CENTRE, POINT
from radar_envs.network.classes.dossiers import DOSSIER
from radar_envs.network.classes.library import CLASS
from radar_envs.network.config import MAX_CLASSES, NetworkSettings, poisson_bound
from radar_envs.network.layout import N_NODE_STATE_ENTRIES, N_TRACK_ENTRIES
from radar_envs.network.maths.records import Records, record
from radar_envs.network.model import state_track_slots
from radar_envs.network.nodes import NODE
from radar_envs.network.scoring import SCORES, TOTALS
from radar_envs.network.sensors.esm import INTERCEPT
from radar_envs.network.sensors.radar import DETECTION
from radar_envs.network.targets import TARGET
from radar_envs.network.tracking.fusion import ESTIMATE, FUSED
from radar_envs.network.tracking.link import REPORT, REPORTED_TRACK
from radar_envs.network.tracking.phd import PAIR
from radar_envs.network.tracking.plots import PLOT
from radar_envs.network.tracking.tracks import NONE, TRACK

_CLASS_MEMORY_EPOCHS = 15


class Shortage(IntEnum):
    """Why a world stopped in mid-step. It resumes, exactly, once that capacity has grown."""

    NONE = 0
    TARGETS = 1
    TRACKS = 2
    REPORTS = 3
    FUSED = 4


STATUS = record(
    key="u8",
    truth_stream=("u8", 1),
    scores=SCORES,
    totals=TOTALS,
    epoch="i8",
    step="i8",  # within the epoch
    stages_done="i8",  # within the step
    shortage="i8",
    n_nodes="i8",
    n_targets="i8",
    n_fused="i8",
    n_dossiers="i8",
    next_dossier="i8",
    n_samples="i8",
    n_classes="i8",
)


class Worlds(NamedTuple):
    """Every array has a leading world axis; inside a kernel, the same tuple holds one world."""

    status: Records
    targets: Records
    nodes: Records
    tracks: Records
    intercepts: Records
    reports: Records
    reported_tracks: Records
    fused: Records
    dossiers: Records
    samples: Records
    library: Records
    state: Any


class Scratch(NamedTuple):
    stream: Any
    noise: Any
    detections: Records
    plots: Records
    pairs: Records
    estimates: Records
    nearest: Any
    points: Records
    centres: Records
    target_strips: Strips
    other_strips: Strips
    matching: Matching


Capacities = dict[Shortage, int]


def initial_capacities(config: NetworkSettings) -> Capacities:
    """Enough for almost every world. A scan needs room for its tracks and its plots together."""
    returns = config.mean_covered_targets + config.false_alarms_per_scan
    esm_radius_km = config.esm_radius_km or config.coverage_radius_km
    heard = min(config.target_density_per_km2 * math.pi * esm_radius_km**2, config.mean_targets)
    in_flight = math.ceil(config.latency_median_s / config.step_s) + 3 * config.latency_sigma**0.5
    targets = poisson_bound(config.mean_targets, 1e-9) + 1
    return {
        Shortage.TARGETS: targets,
        Shortage.TRACKS: poisson_bound(returns, 1e-5) + poisson_bound(max(returns, heard), 1e-5),
        Shortage.REPORTS: 1 + min(math.ceil(in_flight) + (in_flight > 0), config.steps_per_epoch),
        Shortage.FUSED: 7 * targets // 4 + 1,
    }


def world_shapes(config: NetworkSettings, capacities: Capacities) -> list[tuple[Any, Any]]:
    """The shape and dtype of one world's part of each array in `Worlds`."""
    nodes, tracks = config.node_slots, capacities[Shortage.TRACKS]
    reports, fused = capacities[Shortage.REPORTS], capacities[Shortage.FUSED]
    samples = math.ceil(config.mean_targets * min(config.n_epochs, _CLASS_MEMORY_EPOCHS)) + 32
    state = nodes * N_NODE_STATE_ENTRIES + state_track_slots(config) * N_TRACK_ENTRIES + 1
    return [
        ((), STATUS),
        ((capacities[Shortage.TARGETS],), TARGET),
        ((nodes,), NODE),
        ((nodes, tracks), TRACK),
        ((nodes, tracks), INTERCEPT),
        ((nodes, reports), REPORT),
        ((nodes, reports, tracks), REPORTED_TRACK),
        ((fused,), FUSED),
        ((fused,), DOSSIER),
        ((samples,), DOSSIER),
        ((MAX_CLASSES + 1,), CLASS),
        ((state,), np.dtype(np.float32)),
    ]


def world_bytes(config: NetworkSettings, capacities: Capacities) -> int:
    shapes = world_shapes(config, capacities)
    return sum(math.prod(shape) * dtype.itemsize for shape, dtype in shapes)


def allocate_worlds(config: NetworkSettings, capacities: Capacities, n_worlds: int) -> Worlds:
    shapes = world_shapes(config, capacities)
    worlds = Worlds(*(np.zeros((n_worlds, *shape), dtype) for shape, dtype in shapes))
    worlds.reports["sent_step"] = NONE
    return worlds


def enlarged(worlds: Worlds, config: NetworkSettings, capacities: Capacities) -> Worlds:
    arrays, larger = [], allocate_worlds(config, capacities, len(worlds.status))
    for old, new in zip(worlds, larger, strict=True):
        if new.shape != old.shape:
            new[tuple(map(slice, old.shape))] = old
        arrays.append(old if new.shape == old.shape else new)
    return Worlds(*arrays)


def allocate_scratch(config: NetworkSettings, worlds: Worlds) -> Scratch:
    _, nodes, tracks = worlds.tracks.shape
    targets, fused = worlds.targets.shape[1], worlds.fused.shape[1]
    detections = math.ceil(tracks * config.detections_per_target)
    pairs = tracks**2 // 4 + 1  # tracks and plots share one capacity
    region_m = 1000 * config.region_km
    return Scratch(
        stream=np.zeros(1, np.uint64),
        noise=np.zeros(3 * detections + 32, np.float32),
        detections=np.zeros(detections, DETECTION),
        plots=np.zeros(detections, PLOT),
        pairs=np.zeros(pairs, PAIR),
        estimates=np.zeros(nodes * tracks + 1, ESTIMATE),
        nearest=np.full(nodes, NONE),
        points=np.zeros(worlds.samples.shape[1], POINT),
        centres=np.zeros(MAX_CLASSES, CENTRE),
        target_strips=allocate_strips(region_m, targets),
        other_strips=allocate_strips(region_m, nodes * tracks),
        matching=allocate_matching(
            max(tracks, targets, fused, MAX_CLASSES), max(pairs, 4 * fused, MAX_CLASSES**2)
        ),
    )
