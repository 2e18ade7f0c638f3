"""The order of the stages."""

from radar_envs.compiled.stages import of_node, of_world, select
from radar_envs.network import epochs, memory, stages, views
from radar_envs.network.entry_points import rows_kernel, stepping_kernel
from radar_envs.network.memory import Worlds, one_world
from radar_envs.network.staged import Pipeline

STAGES = (
    of_world(epochs.begin_episode),
    of_world(epochs.begin_epoch),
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
    of_node(views.observe),
    of_world(views.observe_picture),
)
PIPELINE = Pipeline(
    STAGES,
    stepping_kernel(STAGES, one_world),
    # A reset ends between epochs, as an epoch's last step does, and then draws the first targets.
    reset=(
        select(STAGES, epochs.begin_episode, epochs.begin_episode)
        | select(STAGES, views.observe, views.observe_picture),
        select(STAGES, epochs.begin_epoch, epochs.begin_epoch),
    ),
    step=select(STAGES, epochs.begin_epoch, views.observe_picture),
    worlds_type=Worlds,
    one_world=one_world,
    shapes=memory.world_shapes,
    node_scratch=memory.allocate_node_scratch,
    world_scratch=memory.allocate_world_scratch,
    write_rows=views.observe_rows,
    write_all_rows=rows_kernel(views.observe_rows, one_world),
)
