"""The named arrays of a batch of watches, how long each is, and the stages' scratch space."""

import math
from typing import Any, NamedTuple

import numpy as np

from radar_envs.compiled.assignment import Matching, allocate_matching
from radar_envs.compiled.jit import expanded
from radar_envs.compiled.records import Array, Double3, Record, Records, f8, flag, i4, i8, u8, zeros
from radar_envs.compiled.strips import Point, Strips, n_starts
from radar_envs.network.capacity import check_limits, never_reached
from radar_envs.network.classes import clustering
from radar_envs.network.classes.pooling import Centre, Sample
from radar_envs.network.config import MAX_CLASSES
from radar_envs.network.layout import N_TRACK_ENTRIES, NodeState
from radar_envs.network.link import Link
from radar_envs.network.model import state_track_slots
from radar_envs.network.nodes import Node
from radar_envs.network.scoring import N_TERMS, Scores, Totals
from radar_envs.network.spectrum.jammers import MEAN_HEARD, Jammer
from radar_envs.network.spectrum.layout import N_HEARD_ENTRIES
from radar_envs.network.watch.config import WatchSettings
from radar_envs.network.watch.layout import N_ENTRIES
from radar_envs.network.watch.model import (
    CELLS_PER_RADIUS,
    cells_across,
    equip,
    longest_delay_steps,
)
from radar_envs.tracking.central.crossing import Loose
from radar_envs.tracking.central.looks import Bearing, Look, Return
from radar_envs.tracking.central.state import Notes, Post, Sighting
from radar_envs.tracking.central.unseen import CellInView
from radar_envs.tracking.fusion import FusedTrack
from radar_envs.tracking.tracks import Filter, KnownClass, Track
from radar_envs.world.targets import Population, Target

EXPOSED, NOISE_RISE_DB, LOST_AREA, COLLIDED = range(N_TERMS, N_TERMS + 4)  # more rows of `terms`
JAMMED, RADIATING = range(2)  # in a step of the waterfall, and in a report
_WATERFALL_STEPS = 40


class Status(Record):
    key: u8
    step: i8
    n_nodes: i8
    ended: flag
    cramped: flag  # the next step needs longer arrays
    overflowed: flag  # an array that could not fill did
    population: Population
    filter: Filter
    centre: Centre
    totals: Totals
    exposure: f8  # this and the rest are sums over the steps
    radar_use: f8
    passive_tracks: f8
    shown_tracks: f8
    looks: f8
    collisions: f8
    noise_rise_db: f8


class WatchScores(Scores):
    exposure: f8
    passive_tracks: f8


class Beam(Record):
    """What a node did in the last step."""

    power: f8  # its share of the full power, or 0
    interference: f8  # over its receiver's noise
    sector: i4
    channel: i4
    n_cells: i4  # of the map, that it can see


class Interceptor(Record):
    position_m: Double3


class Capacity(NamedTuple):
    """From `in_reach` to `looks`, these are for each node."""

    nodes: int
    targets: int
    samples: int
    near_track: int  # targets that GOSPA may pair with a track, on average
    across: int  # cells of the map
    in_reach: int
    returns: int
    bearings: int
    looks: int
    births: int  # in one step
    tracks: int
    entries: int = N_ENTRIES
    channels: int = 0  # where radars do not interfere
    jammers: int = 0


def initial_capacity(config: WatchSettings) -> Capacity:
    """It refuses settings that are past the limits."""
    check_limits(config, 0.0)
    equipment, density = equip(config), config.target_density_per_km2
    radar, esm = equipment["radar"], equipment["esm"]
    covered, heard = (
        density * config.area_within_km2(each["reach_m"].max() / 1000) for each in (radar, esm)
    )
    returns = covered + radar["false_alarms_per_scan"].max()
    bearings = heard + esm["false_intercepts"].max()
    check_limits(config, max(returns, bearings))
    # Each target and each false alarm may start a track, and every few false intercepts a ghost.
    strays = radar["false_alarms_per_scan"].sum() + esm["false_intercepts"].sum() / 3
    births = never_reached(2 * config.mean_targets + strays)
    return Capacity(
        nodes=config.node_slots,
        targets=never_reached(config.mean_targets),
        samples=math.ceil(8 * config.mean_targets) + 32,
        near_track=math.ceil(
            2 + 2 * density * config.area_within_km2(config.gospa_cutoff_m / 1000)
        ),
        across=cells_across(config),
        in_reach=never_reached(max(covered, heard)),
        returns=never_reached(returns),
        bearings=never_reached(bearings),
        looks=1 + longest_delay_steps(config),
        births=births,
        tracks=births + never_reached(config.mean_targets),
    )


class Worlds(NamedTuple):
    """Every array has a leading world axis; inside a kernel, the same tuple holds one world.

    `looks`, `returns` and `bearings` are rings over the last steps, which wait there to arrive.
    """

    status: Any
    keys: Any  # what the next reset draws from
    actions: Array
    nodes: Records[Node]
    beams: Records[Beam]
    posts: Records[Post]
    cells: Any
    # The truth
    targets: Records[Target]
    strip_starts: Array
    strip_points: Records[Point]
    interceptors: Records[Interceptor]
    # Measurements
    links: Records[Link]
    looks: Any
    returns: Any
    bearings: Any
    # Estimates
    unseen: Array
    tracks: Records[Track]
    notes: Records[Notes]
    fused: Records[FusedTrack]  # the tracks that are shown, which come first in `tracks` too
    track_starts: Array
    track_points: Records[Point]
    samples: Records[Sample]
    library: Records[KnownClass]
    # The spectrum, in arrays that are empty without channels
    jammers: Records[Jammer]
    jammer_actions: Array
    jammer_observations: Array
    jamming: Array  # each jammer's share of its power, on each channel
    heard: Array  # by each jammer
    paths: Array
    interference: Array
    reports: Array  # the levels that listeners heard, in a ring like `looks`
    jammer_bearings: Array
    waterfall: Array
    # Scores, and what agents see
    scores: Any
    terms: Array
    observations: Array
    state: Array


@expanded
def one_world(w: Worlds, i: Any) -> Worlds:
    return Worlds(
        w[0][i], w[1][i], w[2][i], w[3][i], w[4][i], w[5][i], w[6][i], w[7][i], w[8][i], w[9][i],
        w[10][i], w[11][i], w[12][i], w[13][i], w[14][i], w[15][i], w[16][i], w[17][i], w[18][i],
        w[19][i], w[20][i], w[21][i], w[22][i], w[23][i], w[24][i], w[25][i], w[26][i],
        w[27][i], w[28][i], w[29][i], w[30][i], w[31][i], w[32][i], w[33][i], w[34][i], w[35][i],
        w[36][i],
    )  # fmt: skip


def world_shapes(config: WatchSettings, room: Capacity) -> dict[str, tuple[Any, ...]]:
    """The type and then the shape of one world's part of each array."""
    nodes, starts = room.nodes, n_starts(1000 * config.region_km)
    jammers, channels = room.jammers, room.channels
    return {
        "status": (Status,),
        "keys": (np.uint64,),
        "actions": (np.int8, nodes),
        "nodes": (Node, nodes),
        "beams": (Beam, nodes),
        "posts": (Post, nodes),
        "cells": (CellInView, nodes, min(2 * CELLS_PER_RADIUS + 4, room.across) ** 2),
        "targets": (Target, room.targets),
        "strip_starts": (np.int64, starts),
        "strip_points": (Point, room.targets),
        "interceptors": (Interceptor, config.n_interceptors),
        "links": (Link, nodes),
        "looks": (Look, room.looks, nodes),
        "returns": (Return, room.looks, nodes, room.returns),
        "bearings": (Bearing, room.looks, nodes, room.bearings),
        "unseen": (np.float64, room.across, room.across),
        "tracks": (Track, room.tracks),
        "notes": (Notes, room.tracks),
        "fused": (FusedTrack, room.tracks),
        "track_starts": (np.int64, starts),
        "track_points": (Point, room.tracks),
        "samples": (Sample, room.samples),
        "library": (KnownClass, MAX_CLASSES + 1),
        "jammers": (Jammer, jammers),
        "jammer_actions": (np.int8, jammers, channels),
        "jammer_observations": (np.float32, jammers, channels * N_HEARD_ENTRIES),
        "jamming": (np.float64, jammers, channels),
        "heard": (np.float64, jammers, MEAN_HEARD + 1, channels),
        "paths": (np.float32, nodes, nodes + jammers if channels else 0),
        "interference": (np.float64, nodes, channels),
        "reports": (np.float32, room.looks, nodes, channels, 2),
        "jammer_bearings": (np.float64, nodes, jammers),
        "waterfall": (np.float32, _WATERFALL_STEPS, 2, channels),
        "scores": (WatchScores,),
        "terms": (np.float64, COLLIDED + 1, nodes),
        "observations": (np.float32, nodes, room.entries),
        "state": (
            np.float32,
            nodes * (room.entries + len(NodeState))
            + state_track_slots(config) * N_TRACK_ENTRIES
            + 1,
        ),
    }


class NodeScratch(NamedTuple):
    found: Array


class WorldScratch(NamedTuple):
    found: Array
    group: Array
    counted: Array
    target_costs_m: Array
    unseen: Array
    sightings: Records[Sighting]
    loose: Records[Loose]
    samples: Records[Sample]
    points: Records[clustering.Point]
    centroids: Records[clustering.Centroid]
    strips: Strips
    matching: Matching


def allocate_node_scratch(room: Capacity) -> NodeScratch:
    return NodeScratch(np.zeros(max(room.in_reach, room.tracks) + 1, np.int32))


def allocate_world_scratch(config: WatchSettings, room: Capacity) -> WorldScratch:
    widest = max(room.targets, room.tracks, room.nodes, room.returns, room.bearings) + 1
    edges = room.tracks * max(room.returns, room.bearings, room.near_track) + room.targets
    starts = np.zeros(n_starts(1000 * config.region_km), np.int64)
    return WorldScratch(
        found=np.zeros(widest, np.int32),
        group=np.zeros(room.nodes, np.int32),
        counted=np.ones(room.targets, bool),
        target_costs_m=np.zeros(room.targets),
        unseen=np.zeros((room.across + 2, room.across + 2)),
        sightings=zeros(room.tracks, Sighting),
        loose=zeros(room.nodes * room.bearings, Loose),
        samples=zeros(room.samples + room.tracks, Sample),
        points=zeros(room.samples + room.tracks, clustering.Point),
        centroids=zeros(MAX_CLASSES, clustering.Centroid),
        strips=Strips(starts, zeros(widest, Point)),
        matching=allocate_matching(widest, edges),
    )
