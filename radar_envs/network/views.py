"""The last stages of a step, which write what agents see."""

from radar_envs.compiled.arrays import set_all
from radar_envs.compiled.jit import compiled
from radar_envs.compiled.records import Array
from radar_envs.network.epochs import is_between_epochs
from radar_envs.network.layout import N_NODE_ENTRIES, N_NODE_STATE_ENTRIES, N_TRACK_ENTRIES
from radar_envs.network.link import free_slot
from radar_envs.network.memory import NodeScratch, Worlds, WorldScratch
from radar_envs.network.model import Model
from radar_envs.network.nodes import area_share
from radar_envs.network.observations import (
    observe_node,
    write_fused_track,
    write_nearest_tracks,
    write_neighbours,
    write_node_state,
)
from radar_envs.tracking.tracks import NONE


@compiled
def observe(world: Worlds, index: int, model: Model, scratch: NodeScratch) -> None:
    """The node's row of the state, and its request for the room that its next step needs."""
    status, constants = world.status, model.constants[0]
    node, state, reports = world.nodes[index], world.filters[index], world.reports[index]
    row, region_m = world.state[index * N_NODE_STATE_ENTRIES :], constants.airspace.region_m
    if is_between_epochs(status, constants):
        entries, none = world.observations[index], world.tracks[index, :0]
        state.undetected = model.equipment[index].assumed.targets_per_disc * area_share(
            node.in_region
        )
        state.n_births = state.unmatched_intercepts = 0
        observe_node(
            entries,
            index,
            world.nodes,
            state,
            none,
            status.step % constants.steps_per_epoch,
            constants,
        )
        write_node_state(row, node, entries, 0.0, region_m)
        return
    held = reports[world.links[index].held_report]
    age_s = (status.step - held.sent_step) * constants.airspace.step_s
    write_node_state(row, node, held.observation, age_s, region_m)
    lacks_slot = constants.latency.median_steps > 0 and free_slot(reports) == NONE
    if lacks_slot or state.n_tracks + state.n_births > world.tracks.shape[1]:
        status.cramped = True


@compiled
def observe_picture(world: Worlds, model: Model, scratch: WorldScratch) -> None:
    """The rest of the state: the fused tracks, and how far the epoch has come."""
    status, constants, state = world.status, model.constants[0], world.state
    set_all(state[status.n_nodes * N_NODE_STATE_ENTRIES :], 0.0)
    if is_between_epochs(status, constants):
        return
    rows, airspace = state[len(world.nodes) * N_NODE_STATE_ENTRIES : -1], constants.airspace
    for index in range(min(status.centre.n_fused, len(rows) // N_TRACK_ENTRIES)):
        row = rows[index * N_TRACK_ENTRIES :]
        write_fused_track(row, world.fused[index], airspace.region_m, airspace.step_s)
    state[-1] = status.step / constants.steps_per_epoch


@compiled
def observe_rows(row: Array, edge: int, world: Worlds, index: int, model: Model) -> None:
    """Fill a node's observation, which is zero. Its neighbours' rows begin at `edge`."""
    constants, node = model.constants[0], world.nodes[index]
    for entry in range(N_NODE_ENTRIES):
        row[entry] = world.observations[index, entry]
    if not is_between_epochs(world.status, constants):
        tracks = world.tracks[index, : world.filters[index].n_tracks]
        write_nearest_tracks(row[N_NODE_ENTRIES:edge], node, tracks, constants.airspace.step_s)
    write_neighbours(row[edge:], node, world.nodes, constants.airspace.step_s)
