"""The order of the stages, and the entry points that run them."""

from radar_envs.compiled.jit import compiled, kernel
from radar_envs.compiled.records import Array
from radar_envs.compiled.stages import chain, of_node, of_world, select
from radar_envs.network import memory, stages
from radar_envs.network.layout import N_NODE_ENTRIES
from radar_envs.network.memory import NodeScratch, Worlds, WorldScratch, one_world
from radar_envs.network.model import Model
from radar_envs.network.observations import write_nearest_tracks, write_neighbours
from radar_envs.network.staged import Pipeline

STAGES = (
    of_world(stages.begin_episode),
    of_world(stages.begin_epoch),
    of_node(stages.apply_action),
    of_world(stages.move_targets),
    of_node(stages.sense),
    of_node(stages.track),
    of_node(stages.reveal_classes),
    of_node(stages.report),
    of_world(stages.fuse),
    of_world(stages.score),
    of_world(stages.learn_classes),
    of_world(stages.score_classes),
    of_node(stages.observe),
    of_world(stages.observe_picture),
)
_run_selected = chain(STAGES)


@kernel
def run_radar_networks(
    worlds: Worlds,
    chosen: Array,
    selected: int,
    model: Model,
    node_scratch: NodeScratch,
    world_scratch: WorldScratch,
) -> int:
    """Run the selected stages in the chosen worlds. Returns how many are cramped or overflowed."""
    count = 0
    for index in chosen:
        world = one_world(worlds, index)
        _run_selected(selected, world, model, node_scratch, world_scratch)
        count += world.status.cramped | world.status.overflowed
    return count


@compiled
def observe_rows(row: Array, edge: int, world: Worlds, index: int, model: Model) -> None:
    """Fill a node's observation, which is zero. Its neighbours' rows begin at `edge`."""
    constants, node = model.constants[0], world.nodes[index]
    for entry in range(N_NODE_ENTRIES):
        row[entry] = world.observations[index, entry]
    if not stages.is_between_epochs(world.status, constants):
        tracks = world.tracks[index, : world.filters[index].n_tracks]
        write_nearest_tracks(row[N_NODE_ENTRIES:edge], node, tracks, constants.airspace.step_s)
    write_neighbours(row[edge:], node, world.nodes, constants.airspace.step_s)


@kernel
def observe_tracks_and_neighbours(
    observations: Array, edge: int, worlds: Worlds, model: Model
) -> None:
    for chosen in range(len(observations)):
        world = one_world(worlds, chosen)
        for index in range(world.status.n_nodes):
            observe_rows(observations[chosen, index], edge, world, index, model)


PIPELINE = Pipeline(
    STAGES,
    run_radar_networks,
    # A reset ends between epochs, as an epoch's last step does, and then draws the first targets.
    reset=(
        select(STAGES, stages.begin_episode, stages.begin_episode)
        | select(STAGES, stages.observe, stages.observe_picture),
        select(STAGES, stages.begin_epoch, stages.begin_epoch),
    ),
    step=select(STAGES, stages.begin_epoch, stages.observe_picture),
    worlds_type=Worlds,
    one_world=one_world,
    shapes=memory.world_shapes,
    node_scratch=memory.allocate_node_scratch,
    world_scratch=memory.allocate_world_scratch,
    write_rows=observe_rows,
    write_all_rows=observe_tracks_and_neighbours,
)
