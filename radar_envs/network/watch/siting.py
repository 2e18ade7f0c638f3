"""The start of an episode: where the nodes stand, and what each can see from there."""

import math

from radar_envs.compiled.algebra import Vector, dot, store, subtract, vector
from radar_envs.compiled.arrays import assign_all, set_all
from radar_envs.compiled.jit import compiled
from radar_envs.compiled.random import Counter, Stream, poisson, subkey, uniform
from radar_envs.compiled.records import Records, assign, clear, local
from radar_envs.compiled.strips import Strips, sort_into_strips
from radar_envs.network.nodes import NEVER_STEPS, Node, find_neighbours
from radar_envs.network.purposes import INTERCEPTORS, NODES, TRUTH
from radar_envs.network.scoring import ACTIVE
from radar_envs.network.watch.memory import NodeScratch, Worlds, WorldScratch
from radar_envs.network.watch.model import Model
from radar_envs.tracking.central.looks import (
    LISTENING,
    N_SECTORS,
    detection_probability,
    mean_snr,
    sector_of,
)
from radar_envs.tracking.central.state import Post
from radar_envs.tracking.tracks import NONE
from radar_envs.world.cruising import keep_cruising
from radar_envs.world.ground import Ground, ground_height_m, in_sight
from radar_envs.world.targets import draw_targets

_JITTER = 0.7  # of the grid's spacing
_INTERCEPTOR_HEIGHT_M = 2.0


@compiled
def begin_episode(world: Worlds, model: Model, scratch: WorldScratch) -> None:
    status, constants, stream = world.status, model.constants[0], local(Counter).stream
    clear(status)
    clear(world.scores)
    status.key, region_m = world.keys, constants.airspace.region_m
    world.scores.n_classes = status.centre.n_classes = constants.oracle_classes
    assign_all(world.library, model.library)
    for row in range(len(world.unseen)):
        set_all(world.unseen[row], constants.beliefs.targets_per_cell)
    sort_into_strips(Strips(world.track_starts, world.track_points), world.tracks[:0])

    stream[0] = subkey(status.key, NODES)
    count = (
        poisson(stream, float(constants.n_nodes)) if constants.poisson_nodes else constants.n_nodes
    )
    status.n_nodes = min(count, len(world.nodes))
    for index in range(len(world.nodes)):
        node, post, equipment = world.nodes[index], world.posts[index], model.equipment[index]
        clear(node)
        clear(world.links[index])
        clear(world.beams[index])
        world.beams[index].sector = LISTENING
        for slot in range(len(world.looks)):
            clear(world.looks[slot, index])
            world.looks[slot, index].arrival_step = NONE
        set_all(world.observations[index], 0.0)
        set_all(world.terms[:, index], 0.0)
        world.terms[ACTIVE, index] = index < status.n_nodes
        east_m, north_m, height_m = vector(equipment.position_m)
        if not constants.placed_nodes and index < status.n_nodes:
            east_m, north_m = _grid_place(index, status.n_nodes, region_m, stream)
        store(
            node.position_m,
            (east_m, north_m, ground_height_m(model.ground, east_m, north_m) + height_m),
        )
        node.coverage_radius_m, node.steps_since_radar = equipment.radar.reach_m, NEVER_STEPS
        store(post.position_m, vector(node.position_m))
        assign(post.radar, equipment.radar)
        assign(post.esm, equipment.esm)
        post.esm.sigma_rad = equipment.assumed_sigma_rad
    find_neighbours(world.nodes[: status.n_nodes], scratch.strips, scratch.found, region_m)

    stream[0] = subkey(status.key, INTERCEPTORS)
    for interceptor in world.interceptors:
        east_m, north_m = region_m * uniform(stream), region_m * uniform(stream)
        height_m = ground_height_m(model.ground, east_m, north_m) + _INTERCEPTOR_HEIGHT_M
        store(interceptor.position_m, (east_m, north_m, height_m))
    status.population.stream[0] = subkey(status.key, TRUTH)
    draw_targets(world.targets, status.population, model.traffic, constants.airspace)
    targets = world.targets[: status.population.n_targets]
    keep_cruising(targets, model.traffic, model.ground, constants.cruising)


@compiled
def _grid_place(index: int, count: int, region_m: float, stream: Stream) -> tuple[float, float]:
    """Rows share the nodes as evenly as they can."""
    rows = int(math.sqrt(count) + 0.5)
    row = index * rows // count
    first, end = -(-row * count // rows), -(-(row + 1) * count // rows)
    across = (index - first + 0.5 + _JITTER * (uniform(stream) - 0.5)) / (end - first)
    return region_m * across, region_m * (row + 0.5 + _JITTER * (uniform(stream) - 0.5)) / rows


@compiled
def survey(world: Worlds, index: int, model: Model, scratch: NodeScratch) -> None:
    """List the cells of the map that the node can see."""
    constants, post, count = model.constants[0], world.posts[index], 0
    cell_m, across, reach_m = constants.beliefs.cell_m, len(world.unseen), post.radar.reach_m
    eye_m = vector(post.position_m)
    for row in range(
        max(int((eye_m[1] - reach_m) / cell_m), 0),
        min(int((eye_m[1] + reach_m) / cell_m) + 1, across),
    ):
        for column in range(
            max(int((eye_m[0] - reach_m) / cell_m), 0),
            min(int((eye_m[0] + reach_m) / cell_m) + 1, across),
        ):
            east_m, north_m = (column + 0.5) * cell_m, (row + 0.5) * cell_m
            place_m = (
                east_m,
                north_m,
                ground_height_m(model.ground, east_m, north_m) + constants.search_height_m,
            )
            snr = constants.beliefs.cross_section_m2 * snr_per_m2(post, place_m)
            if snr == 0 or not in_sight(model.ground, eye_m, place_m):
                continue
            seen = world.cells[index, count]
            seen.row, seen.column, seen.snr = row, column, min(snr, 1e30)
            seen.sector = sector_of(east_m - eye_m[0], north_m - eye_m[1])
            seen.round_probability = detection_probability(post.radar, snr)
            seen.sector_probability = detection_probability(post.radar, N_SECTORS * snr)
            seen.is_own = is_best_placed(
                world.nodes[index], post, world.posts, place_m, model.ground
            )
            count += 1
    world.beams[index].n_cells = count


@compiled
def snr_per_m2(post: Post, place_m: Vector) -> float:
    """In an all-round scan at full power, if nothing is in the way. 0 beyond the radar's reach."""
    offset_m = subtract(place_m, vector(post.position_m))
    is_within = offset_m[0] ** 2 + offset_m[1] ** 2 <= post.radar.reach_m**2
    return is_within * mean_snr(post.radar, 1.0, dot(offset_m, offset_m))


@compiled
def is_best_placed(
    node: Node, post: Post, posts: Records[Post], place_m: Vector, ground: Ground
) -> bool:
    """Whether no neighbour that can see a place would get a stronger echo from it."""
    own = snr_per_m2(post, place_m)
    for slot in range(node.n_neighbours):
        other = posts[node.neighbours[slot]]
        if snr_per_m2(other, place_m) > own and in_sight(ground, vector(other.position_m), place_m):
            return False
    return True
