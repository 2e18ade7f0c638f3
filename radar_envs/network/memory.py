"""The named arrays that hold a batch of worlds, and the scratch space that stages work in."""

from typing import Any, NamedTuple

import numpy as np

from radar_envs.compiled.assignment import Matching, allocate_matching
from radar_envs.compiled.jit import expanded
from radar_envs.compiled.records import Array, Record, Records, flag, i8, u8, zeros
from radar_envs.compiled.strips import Point, Strips, n_starts
from radar_envs.network.capacity import Capacity
from radar_envs.network.classes import clustering
from radar_envs.network.classes.pooling import Centre, Pool, Sample
from radar_envs.network.config import MAX_CLASSES, NetworkSettings
from radar_envs.network.layout import N_NODE_ENTRIES, N_NODE_STATE_ENTRIES, N_TRACK_ENTRIES
from radar_envs.network.link import Link, Report, ReportedTrack
from radar_envs.network.model import state_track_slots
from radar_envs.network.nodes import Node
from radar_envs.network.scoring import N_TERMS, ClassScores, Label, Totals
from radar_envs.tracking.fusion import Estimate, FusedTrack
from radar_envs.tracking.measurements import Detection, Intercept, Plot
from radar_envs.tracking.phd import Pair
from radar_envs.tracking.tracks import NONE, Birth, Filter, KnownClass, Track
from radar_envs.world.targets import Population, Target


class Status(Record):
    key: u8
    epoch: i8  # how many have ended
    step: i8  # within the epoch
    n_nodes: i8
    ended: flag
    cramped: flag  # the next step needs longer arrays
    overflowed: flag  # an array that could not fill did
    population: Population
    centre: Centre
    totals: Totals


class Worlds(NamedTuple):
    """Every array has a leading world axis; inside a kernel, the same tuple holds one world.

    `Any` marks an array of records with a node axis too.
    """

    status: Any
    keys: Any  # what the next reset draws from
    actions: Array
    nodes: Records[Node]
    # The truth
    targets: Records[Target]
    strip_starts: Array
    strip_points: Records[Point]
    in_view: Array  # for each node, a count and then the targets that it covers
    # Measurements
    detections: Any
    intercepts: Any
    # Estimates
    filters: Records[Filter]
    births: Any
    tracks: Any
    links: Records[Link]
    reports: Any
    reported_tracks: Any
    fused: Records[FusedTrack]
    pools: Records[Pool]
    samples: Records[Sample]
    library: Records[KnownClass]
    # Scores, with what the truth says of each pool, sample and class
    scores: Any
    terms: Array
    covered: Array
    pool_labels: Records[Label]
    sample_labels: Array
    class_labels: Array
    # What agents see
    observations: Array
    state: Array


@expanded
def one_world(w: Worlds, i: Any) -> Worlds:
    return Worlds(
        w[0][i], w[1][i], w[2][i], w[3][i], w[4][i], w[5][i], w[6][i], w[7][i], w[8][i], w[9][i],
        w[10][i], w[11][i], w[12][i], w[13][i], w[14][i], w[15][i], w[16][i], w[17][i], w[18][i],
        w[19][i], w[20][i], w[21][i], w[22][i], w[23][i], w[24][i], w[25][i], w[26][i], w[27][i],
    )  # fmt: skip


class NodeScratch(NamedTuple):
    noise: Array
    heard: Array
    plots: Records[Plot]
    pairs: Records[Pair]
    matching: Matching


class WorldScratch(NamedTuple):
    estimates: Records[Estimate]
    found: Array
    nearest: Array
    target_costs_m: Array
    points: Records[clustering.Point]
    centroids: Records[clustering.Centroid]
    strips: Strips
    matching: Matching


def world_shapes(config: NetworkSettings, room: Capacity) -> dict[str, tuple[Any, ...]]:
    """The type and then the shape of one world's part of each array."""
    nodes = room.nodes
    state = nodes * N_NODE_STATE_ENTRIES + state_track_slots(config) * N_TRACK_ENTRIES + 1
    return {
        "status": (Status,),
        "keys": (np.uint64,),
        "actions": (np.int8, nodes),
        "nodes": (Node, nodes),
        "targets": (Target, room.targets),
        "strip_starts": (np.int64, n_starts(1000 * config.region_km)),
        "strip_points": (Point, room.targets),
        "in_view": (np.int32, nodes, 1 + room.in_view),
        "detections": (Detection, nodes, room.detections),
        "intercepts": (Intercept, nodes, room.intercepts),
        "filters": (Filter, nodes),
        "births": (Birth, nodes, room.plots),
        "tracks": (Track, nodes, room.tracks),
        "links": (Link, nodes),
        "reports": (Report, nodes, room.reports),
        "reported_tracks": (ReportedTrack, nodes, room.reports, room.tracks),
        "fused": (FusedTrack, room.fused),
        "pools": (Pool, room.fused),
        "samples": (Sample, room.samples),
        "library": (KnownClass, MAX_CLASSES + 1),
        "scores": (ClassScores,),
        "terms": (np.float64, N_TERMS, nodes),
        "covered": (np.bool_, room.targets),
        "pool_labels": (Label, room.fused),
        "sample_labels": (np.int32, room.samples),
        "class_labels": (np.int32, MAX_CLASSES + 1),
        "observations": (np.float32, nodes, N_NODE_ENTRIES),
        "state": (np.float32, state),
    }


def allocate_node_scratch(room: Capacity) -> NodeScratch:
    widest = max(room.tracks, room.intercepts)
    return NodeScratch(
        noise=np.zeros(3 * room.detections + 32, np.float32),
        heard=np.zeros(room.intercepts, np.int32),
        plots=zeros(room.detections, Plot),
        pairs=zeros(room.tracks * room.plots + 1, Pair),
        matching=allocate_matching(widest, room.tracks * room.intercepts),
    )


def allocate_world_scratch(config: NetworkSettings, room: Capacity) -> WorldScratch:
    widest = max(room.targets, room.fused, MAX_CLASSES)
    starts = np.zeros(n_starts(1000 * config.region_km), np.int64)
    edges = room.fused * room.near_track + room.targets + MAX_CLASSES**2
    return WorldScratch(
        estimates=zeros(room.fused, Estimate),
        found=np.zeros(widest + 1, np.int32),
        nearest=np.full(room.nodes, NONE),
        target_costs_m=np.zeros(room.targets),
        points=zeros(room.samples, clustering.Point),
        centroids=zeros(MAX_CLASSES, clustering.Centroid),
        strips=Strips(starts, zeros(room.fused, Point)),
        matching=allocate_matching(widest, edges),
    )
