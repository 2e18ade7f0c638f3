"""Rebuilding the class library after an epoch, with a tuned filter for each class."""

import math

from radar_envs.compiled.jit import compiled
from radar_envs.compiled.lanes import get, put, total
from radar_envs.compiled.random import Stream
from radar_envs.compiled.records import (
    Records,
    assign,
    clear,
)
from radar_envs.network.classes.clustering import Centroid, Point, cluster
from radar_envs.network.classes.library import write_profile
from radar_envs.network.classes.pooling import Sample
from radar_envs.tracking.evidence import (
    NOISE_SUM,
    NOISE_WEIGHT,
    SPEED_SUM,
    TURN_SUM,
    TURN_WEIGHT,
    pool_evidence,
)
from radar_envs.tracking.tracks import NONE, KnownClass
from radar_envs.world.motion import LEFT, N_MODELS, RIGHT, Motion

_PRIOR_TRANSITIONS = 50.0  # the default filter's chain counts as this many samples a row
_TURN_PERSISTENCE = 0.7  # how much of a squared turn survives averaging over the windows
_NOISE_MARGIN = 1.5
_MAX_TURN_RAD_S = math.radians(45)


@compiled
def form_classes(
    library: Records[KnownClass],
    samples: Records[Sample],
    points: Records[Point],
    centres: Records[Centroid],
    intercept_probability: float,
    stream: Stream,
) -> int:
    """Cluster the samples into `library`, and return the number of classes."""
    for index in range(len(samples)):
        write_profile(points[index].profile, samples[index].evidence, intercept_probability)
    count = cluster(points, centres, stream)
    for index in range(count):
        assign(library[index].profile, centres[index].profile)
        clear(library[index].evidence)
    for index in range(len(samples)):
        sample = samples[index]
        sample.class_index = points[index].cluster
        pool_evidence(library[sample.class_index].evidence, sample.evidence)
    for entry in library[:count]:
        _tune_filter(entry, library[NONE].motion)
    return count


@compiled
def _tune_filter(entry: KnownClass, default: Motion) -> None:
    """The class's own chain (Eq 30), process noise and turn rate."""
    motion, evidence = entry.motion, entry.evidence
    counts = get(evidence.motion_counts, 0)
    put(motion.shares, 0, counts / total(counts))
    for state in range(N_MODELS):
        row = get(evidence.motion_transitions, state)
        row += _PRIOR_TRANSITIONS * get(default.transitions, state)
        put(motion.transitions, state, row / total(row))

    sums = evidence.manoeuvres
    if sums[NOISE_WEIGHT] == 0:
        put(motion.noise_psd, 0, get(default.noise_psd, 0))
        motion.turn_rad_s, motion.turn_limit_m_s2 = default.turn_rad_s, default.turn_limit_m_s2
        entry.speed_m_s = math.inf
        return
    # Err on the high side: too little noise loses tracks, while too much costs little.
    error = math.sqrt(2 / sums[NOISE_WEIGHT])
    mean_psd = _NOISE_MARGIN * (max(sums[NOISE_SUM] / sums[NOISE_WEIGHT], 0.0) + error)
    shape = get(default.noise_psd, 0) + 1e-6
    put(motion.noise_psd, 0, shape * (mean_psd / total(shape * get(motion.shares, 0))))

    turning = motion.shares[0, LEFT] + motion.shares[0, RIGHT] + 1e-9
    turn2 = max(sums[TURN_SUM], 0.0) / (sums[TURN_WEIGHT] * turning * _TURN_PERSISTENCE + 1e-30)
    motion.turn_rad_s = min(math.sqrt(turn2), _MAX_TURN_RAD_S)
    entry.speed_m_s = (sums[SPEED_SUM] / sums[NOISE_WEIGHT]) ** 2
    motion.turn_limit_m_s2 = 1.5 * entry.speed_m_s * motion.turn_rad_s
