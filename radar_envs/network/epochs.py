"""The stages that begin an episode and an epoch."""

from typing import Any

from radar_envs.compiled.algebra import store, vector
from radar_envs.compiled.arrays import set_all
from radar_envs.compiled.jit import compiled
from radar_envs.compiled.random import Counter, poisson, subkey, uniform
from radar_envs.compiled.records import assign, clear, local
from radar_envs.network.link import receive_reports, send_report
from radar_envs.network.memory import Status, Worlds, WorldScratch
from radar_envs.network.model import Constants, Model
from radar_envs.network.nodes import NEVER_STEPS, find_neighbours
from radar_envs.network.purposes import NODES, TRUTH
from radar_envs.network.scoring import (
    ACTIVE,
)
from radar_envs.tracking.tracks import NONE
from radar_envs.world.targets import draw_targets


@compiled
def stream_key(status: Status, purpose: int, node: int) -> Any:
    return subkey(subkey(subkey(subkey(status.key, purpose), status.epoch), status.step), node)


@compiled
def is_between_epochs(status: Status, constants: Constants) -> bool:
    """Then agents already see the next epoch's start, while the arrays hold the last step."""
    return (status.step == constants.steps_per_epoch) & (status.epoch < constants.n_epochs)


@compiled
def begin_episode(world: Worlds, model: Model, scratch: WorldScratch) -> None:
    """Place the nodes, and forget the last episode."""
    status, constants, stream = world.status, model.constants[0], local(Counter).stream
    for index in range(len(world.pools) if status.centre.n_pools else 0):
        world.pools[index].holders = 0
    for index in range(len(world.pools) if status.centre.next_id else 0):
        world.pool_labels[index].id = NONE
    clear(status)
    clear(world.scores)
    status.key, status.step = world.keys, constants.steps_per_epoch
    world.scores.n_classes = status.centre.n_classes = constants.oracle_classes
    world.scores.class_accuracy = constants.oracle_classes > 0
    for index in range(len(world.library)):
        assign(world.library[index], model.library[index])
        world.class_labels[index] = index

    stream[0], region_m = subkey(status.key, NODES), constants.airspace.region_m
    count = (
        poisson(stream, float(constants.n_nodes)) if constants.poisson_nodes else constants.n_nodes
    )
    status.n_nodes = min(count, len(world.nodes))
    for index in range(len(world.nodes)):
        node, equipment = world.nodes[index], model.equipment[index]
        clear(node)
        clear(world.filters[index])
        set_all(world.terms[:, index], 0.0)
        world.terms[ACTIVE, index] = index < status.n_nodes
        set_all(world.observations[index], 0.0)
        node.coverage_radius_m, node.steps_since_radar = equipment.coverage_radius_m, NEVER_STEPS
        if constants.placed_nodes:
            store(node.position_m, vector(equipment.position_m))
        elif index < status.n_nodes:
            store(node.position_m, (region_m * uniform(stream), region_m * uniform(stream), 0.0))
    find_neighbours(world.nodes[: status.n_nodes], scratch.strips, scratch.found, region_m)


@compiled
def begin_epoch(world: Worlds, model: Model, scratch: WorldScratch) -> None:
    """After the last step of an epoch: new targets, and no tracks."""
    status, constants = world.status, model.constants[0]
    if not is_between_epochs(status, constants):
        return
    status.population.stream[0] = subkey(subkey(status.key, TRUTH), status.epoch)
    draw_targets(world.targets, status.population, model.traffic, constants.airspace)
    status.step = status.centre.n_fused = status.centre.next_pool = 0
    status.totals.associations = status.totals.right_associations = 0.0
    set_all(world.covered, False)
    for index in range(status.n_nodes):
        link, reports = world.links[index], world.reports[index]
        world.filters[index].n_tracks = link.last_arrival_step = 0
        none, contents = world.tracks[index, :0], world.reported_tracks[index]
        send_report(world.observations[index], none, reports, contents, status.step, status.step)
        receive_reports(link, reports, status.step)
