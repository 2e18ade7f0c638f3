"""What a node makes of the fusion centre's picture and its own last look. None of it is truth."""

import math
from typing import Annotated

from radar_envs.compiled.algebra import vector
from radar_envs.compiled.arrays import set_all
from radar_envs.compiled.jit import compiled
from radar_envs.compiled.records import Array, Record, clear, local
from radar_envs.compiled.strips import Strips, find_within
from radar_envs.network.layout import COUNT_SCALE, N_TRACK_ENTRIES, NodeState, TrackState
from radar_envs.network.observations import squash, write_fused_track, write_neighbours
from radar_envs.network.watch.layout import (
    FIRST_SECTOR_ENTRY,
    IDLE_SCALE_S,
    N_SECTOR_ENTRIES,
    UNCERTAINTY_SCALE_M,
    UNSEEN_SCALE,
    VISIBLE_SCALE_KM2,
    Entry,
    Sector,
)
from radar_envs.network.watch.memory import NodeScratch, Worlds, WorldScratch
from radar_envs.network.watch.model import Model
from radar_envs.network.watch.siting import is_best_placed, snr_per_m2
from radar_envs.tracking.central.looks import (
    LISTENING,
    N_SECTORS,
    SECTOR_RAD,
    detection_probability,
    sector_of,
)
from radar_envs.tracking.tracks import NONE, Track
from radar_envs.world.ground import in_sight

_UNCLASSIFIED_RADAR_WEIGHT = 0.8  # γ of Eq 46
_PLACE_ENTRIES = len(NodeState)
_SCALES = (
    VISIBLE_SCALE_KM2,
    UNSEEN_SCALE,
    UNSEEN_SCALE,
    UNCERTAINTY_SCALE_M,
    UNCERTAINTY_SCALE_M,
    1.0,
    1.0,
)


class _Sums(Record):
    entries: Annotated[Array, "f8", FIRST_SECTOR_ENTRY]
    sectors: Annotated[Array, "f8", N_SECTORS, N_SECTOR_ENTRIES]


@compiled
def observe(world: Worlds, index: int, model: Model, scratch: NodeScratch) -> None:
    """The node's observation, and its row of the state."""
    constants, node, sums = model.constants[0], world.nodes[index], local(_Sums)
    clear(sums)
    own, sectors = sums.entries, sums.sectors
    _sum_cells(sums, world, index, constants.beliefs.cell_m)
    _sum_tracks(sums, world, index, model, scratch.found)
    slot = world.status.step % len(world.looks)
    look = world.looks[slot, index]
    for bearing in world.bearings[slot, index, : look.count * (look.sector == LISTENING)]:
        sectors[int(bearing.azimuth_rad / SECTOR_RAD) % N_SECTORS, Sector.LOOSE_BEARINGS] += (
            bearing.track == NONE
        )

    overlap = 1e-9
    for neighbour in range(node.n_neighbours):
        overlap += node.neighbours_inside[neighbour]
        own[Entry.NEIGHBOUR_RADAR_SHARE] += (
            node.neighbours_inside[neighbour] * world.nodes[node.neighbours[neighbour]].mode
        )
    own[Entry.NEIGHBOUR_RADAR_SHARE] /= overlap
    own[Entry.ACTIVE], own[Entry.LAST_POWER] = 1.0, world.beams[index].power
    own[Entry.TIME_SINCE_RADAR] = squash(
        node.steps_since_radar * constants.airspace.step_s, IDLE_SCALE_S
    )
    own[Entry.EPISODE_PHASE] = world.status.step / constants.episode_steps
    own[Entry.ROUND_UNSEEN] = squash(own[Entry.ROUND_UNSEEN], UNSEEN_SCALE)
    own[Entry.ROUND_UNCERTAINTY] = squash(own[Entry.ROUND_UNCERTAINTY], UNCERTAINTY_SCALE_M)
    own[Entry.ROUND_DOUBT] = squash(own[Entry.ROUND_DOUBT], 1.0)

    entries, size = world.observations[index], world.observations.shape[1]
    for entry in range(FIRST_SECTOR_ENTRY):
        entries[entry] = own[entry]
    for sector in range(N_SECTORS * _has_sectors(world)):
        for entry in range(N_SECTOR_ENTRIES):
            entries[FIRST_SECTOR_ENTRY + sector * N_SECTOR_ENTRIES + entry] = squash(
                sectors[sector, entry], _SCALES[entry]
            )
    row = world.state[index * (size + _PLACE_ENTRIES) :]
    for entry in range(size):
        row[entry] = entries[entry]
    row[size] = node.position_m[0] / constants.airspace.region_m
    row[size + 1] = node.position_m[1] / constants.airspace.region_m
    row[size + 2] = 0.0  # the centre has all of this already, so it has no age


@compiled
def _has_sectors(world: Worlds) -> bool:
    """With channels, their stages write their own rows in place of the sectors'."""
    return bool(world.interference.shape[1] == 0)


@compiled
def _sum_cells(sums: _Sums, world: Worlds, index: int, cell_m: float) -> None:
    all_round, has_sectors = 0.0, _has_sectors(world)
    for seen in world.cells[index, : world.beams[index].n_cells]:
        sector, targets = sums.sectors[seen.sector], world.unseen[seen.row, seen.column]
        if has_sectors:
            sector[Sector.VISIBLE_AREA] += seen.sector_probability * (cell_m / 1000) ** 2
            sector[Sector.UNSEEN] += seen.sector_probability * targets
            sector[Sector.OWN_UNSEEN] += seen.sector_probability * targets * seen.is_own
        all_round += seen.round_probability * targets
    sums.entries[Entry.ROUND_UNSEEN] = all_round


@compiled
def _sum_tracks(sums: _Sums, world: Worlds, index: int, model: Model, found: Array) -> None:
    node, post, own = world.nodes[index], world.posts[index], sums.entries
    strips = Strips(world.track_starts, world.track_points)
    for row in found[: find_within(found, strips, post.position_m, post.radar.reach_m)]:
        track, place_m = world.tracks[row], vector(world.tracks[row].position_m)
        if not in_sight(model.ground, vector(post.position_m), place_m):
            continue
        if world.notes[row].shown:
            _sum_entropies(own, track)
        snr = world.notes[row].cross_section_m2 * snr_per_m2(post, place_m)
        sigma_m, doubt = (
            track.existence * math.sqrt(track.variance_m2),
            4 * track.existence * (1 - track.existence),
        )
        is_own = is_best_placed(node, post, world.posts, place_m, model.ground)
        if _has_sectors(world):
            sector = sums.sectors[
                sector_of(place_m[0] - post.position_m[0], place_m[1] - post.position_m[1])
            ]
            chance = detection_probability(post.radar, N_SECTORS * snr)
            sector[Sector.UNCERTAINTY] += chance * sigma_m
            if is_own:
                sector[Sector.OWN_UNCERTAINTY] += chance * sigma_m
                sector[Sector.OWN_DOUBT] += chance * doubt
        if is_own:
            chance = detection_probability(post.radar, snr)
            own[Entry.ROUND_UNCERTAINTY] += chance * sigma_m
            own[Entry.ROUND_DOUBT] += chance * doubt
    for entry in range(Entry.MOTION_ENTROPY.value, Entry.TRACKS.value):
        own[entry] /= max(own[Entry.TRACKS], 1.0)
    own[Entry.TRACKS] = squash(own[Entry.TRACKS], COUNT_SCALE)


@compiled
def _sum_entropies(own: Array, track: Track) -> None:
    """The terms of Eq 42 and 45."""
    radar_weight = _UNCLASSIFIED_RADAR_WEIGHT if track.class_index == NONE else track.motion_entropy
    own[Entry.MOTION_ENTROPY] += track.motion_entropy
    own[Entry.SIGNAL_ENTROPY] += track.signal_entropy
    own[Entry.AGE_WEIGHTED_RADAR] += radar_weight / track.age_steps
    own[Entry.AGE_WEIGHTED_ESM] += (1 - radar_weight) / track.age_steps
    own[Entry.TRACKS] += 1


@compiled
def observe_picture(world: Worlds, model: Model, scratch: WorldScratch) -> None:
    """The rest of the state: the tracks that are shown, and how far the episode has come."""
    status, constants, state = world.status, model.constants[0], world.state
    width = world.observations.shape[1] + _PLACE_ENTRIES
    set_all(state[status.n_nodes * width :], 0.0)
    rows, airspace = state[len(world.nodes) * width : -1], constants.airspace
    for index in range(min(status.centre.n_fused, len(rows) // N_TRACK_ENTRIES)):
        write_fused_track(
            rows[index * N_TRACK_ENTRIES :], world.fused[index], airspace.region_m, airspace.step_s
        )
    state[-1] = status.step / constants.episode_steps


@compiled
def observe_rows(row: Array, edge: int, world: Worlds, index: int, model: Model) -> None:
    """Fill a node's observation, which is zero. Its neighbours' rows begin at `edge`."""
    node, step_s = world.nodes[index], model.constants[0].airspace.step_s
    for entry in range(world.observations.shape[1]):
        row[entry] = world.observations[index, entry]
    reach_m, last_m2, last = node.coverage_radius_m, -1.0, NONE
    for start in range(world.observations.shape[1], edge, N_TRACK_ENTRIES):
        nearest, least_m2 = NONE, reach_m**2
        for each in range(world.status.centre.n_fused):
            place_m = world.fused[each].position_m
            gap_m2 = (place_m[0] - node.position_m[0]) ** 2 + (place_m[1] - node.position_m[1]) ** 2
            if gap_m2 < least_m2 and (gap_m2 > last_m2 or (gap_m2 == last_m2 and each > last)):
                nearest, least_m2 = each, gap_m2
        if nearest == NONE:
            break
        place_m, last, last_m2 = world.fused[nearest].position_m, nearest, least_m2
        write_fused_track(row[start:], world.fused[nearest], 1.0, step_s)
        row[start + TrackState.EAST.value] = 0.5 + (place_m[0] - node.position_m[0]) / (2 * reach_m)
        row[start + TrackState.NORTH.value] = 0.5 + (place_m[1] - node.position_m[1]) / (
            2 * reach_m
        )
    write_neighbours(row[edge:], node, world.nodes, step_s)
