"""The order of a watch's stages."""

from radar_envs.compiled.stages import of_node, of_world, select
from radar_envs.network.entry_points import rows_kernel, stepping_kernel
from radar_envs.network.staged import Pipeline
from radar_envs.network.watch import memory, observations, siting, stages

STAGES = (
    of_world(siting.begin_episode),
    of_node(siting.survey),
    of_node(stages.apply_action),
    of_world(stages.move_targets),
    of_node(stages.sense),
    of_world(stages.track),
    of_world(stages.publish),
    of_world(stages.classify),
    of_world(stages.reveal_classes),
    of_world(stages.score),
    of_node(observations.observe),
    of_world(observations.observe_picture),
)

PIPELINE = Pipeline(
    STAGES,
    stepping_kernel(STAGES, memory.one_world),
    reset=(
        select(STAGES, siting.begin_episode, siting.survey)
        | select(STAGES, observations.observe, observations.observe_picture),
    ),
    step=select(STAGES, stages.apply_action, observations.observe_picture),
    worlds_type=memory.Worlds,
    one_world=memory.one_world,
    shapes=memory.world_shapes,
    node_scratch=memory.allocate_node_scratch,
    world_scratch=memory.allocate_world_scratch,
    write_rows=observations.observe_rows,
    write_all_rows=rows_kernel(observations.observe_rows, memory.one_world),
)
