"""The order of a watch's stages. SilentWatch and SpectrumSharing each run some of them."""

from radar_envs.compiled.stages import of_node, of_world, select
from radar_envs.network.entry_points import rows_kernel, stepping_kernel
from radar_envs.network.spectrum import stages as spectrum
from radar_envs.network.staged import Pipeline
from radar_envs.network.watch import memory, observations, siting, stages

STAGES = (
    of_world(siting.begin_episode),
    of_node(siting.survey),
    of_world(spectrum.place_jammers),
    of_node(spectrum.trace_paths),
    of_node(stages.apply_action),
    of_node(spectrum.tune_radar),
    of_world(stages.move_targets),
    of_world(spectrum.jam),
    of_node(spectrum.interfere),
    of_world(spectrum.total_interference),
    of_node(stages.sense),
    of_node(spectrum.pass_on_reports),
    of_world(stages.track),
    of_world(stages.publish),
    of_world(stages.classify),
    of_world(stages.reveal_classes),
    of_world(stages.score),
    of_node(observations.observe),
    of_world(observations.observe_picture),
    of_world(spectrum.observe_jammers),
)
_OBSERVE = select(STAGES, observations.observe, observations.observe_picture)

PIPELINE = Pipeline(
    STAGES,
    stepping_kernel(STAGES, memory.one_world),
    reset=(select(STAGES, siting.begin_episode, siting.survey) | _OBSERVE,),
    step=select(STAGES, stages.apply_action, stages.apply_action)
    | select(STAGES, stages.move_targets, stages.move_targets)
    | select(STAGES, stages.sense, stages.sense)
    | select(STAGES, stages.track, observations.observe_picture),
    worlds_type=memory.Worlds,
    one_world=memory.one_world,
    shapes=memory.world_shapes,
    node_scratch=memory.allocate_node_scratch,
    world_scratch=memory.allocate_world_scratch,
    write_rows=observations.observe_rows,
    write_all_rows=rows_kernel(observations.observe_rows, memory.one_world),
)

SPECTRUM_PIPELINE = PIPELINE._replace(
    reset=(select(STAGES, siting.begin_episode, spectrum.trace_paths) | _OBSERVE,),
    step=select(STAGES, spectrum.tune_radar, spectrum.observe_jammers),
)
