"""What a track has shown of its target's motion and emissions (Eq 26-35)."""

import math
from typing import Any

from radar_envs.compiled.jit import compiled
from radar_envs.compiled.lanes import get, put, total
from radar_envs.compiled.records import (
    Records,
    clear,
)
from radar_envs.tracking.measurements import Plot
from radar_envs.tracking.tracks import NONE, Evidence, KnownClass, Track
from radar_envs.world.motion import (
    HARD,
    LEFT,
    N_MODELS,
    RIGHT,
    SILENCE,
    STRAIGHT,
    Motion,
)

MotionShares = tuple[float, float, float]
SignalShares = tuple[float, float, float, float]

# Sums for two weighted regressions of a target's squared changes of velocity.
NOISE_WEIGHT, NOISE_SUM, TURN_WEIGHT, TURN_SUM, SPEED_SUM = range(5)

_WEIGHT, _TIME, _EAST, _NORTH = range(4)
_OLDER, _NEWER, _OPEN = range(3)
_WINDOW_S = 3.0
_TYPICAL_NOISE_PSD = 5.0  # only weights the regressions


@compiled
def pool_evidence(pool: Evidence, more: Evidence) -> None:
    for state in range(N_MODELS):
        _add_to_row(pool.motion_transitions, state, get(more.motion_transitions, state))
        _add_to_row(pool.signal_transitions, state, get(more.signal_transitions, state))
        pool.motion_counts[0, state] += more.motion_counts[0, state]
        pool.signal_counts[state] += more.signal_counts[state]
    for index in range(len(pool.manoeuvres)):
        pool.manoeuvres[index] += more.manoeuvres[index]


@compiled
def begin_evidence(track: Track) -> None:
    clear(track.evidence)
    clear(track.windows)
    track.windows.last_signal = NONE
    track.motion_entropy = track.signal_entropy = 1.0


@compiled
def count_motion(track: Track, plot: Plot, motion: Motion, step_s: float) -> None:
    """Eq 26-32 with model probabilities as soft counts, since hard ones collapse the entropy."""
    evidence, now, before = track.evidence, get(track.probabilities, 0), track.earlier_probabilities
    _add_to_row(evidence.motion_counts, 0, now)
    predicted = before[0, 0] * get(motion.transitions, 0)
    for state in range(1, N_MODELS):
        predicted += before[0, state] * get(motion.transitions, state)
    likelihood = now / predicted
    for state in range(N_MODELS):
        joint = before[0, state] * get(motion.transitions, state) * likelihood
        _add_to_row(evidence.motion_transitions, state, joint)
    if track.class_index < 0:
        track.motion_entropy = entropy(motion_shares(evidence))

    sums, time_s, weight = track.windows.sums, track.age_steps * step_s, 3 / plot.variance_m2
    sums[_OPEN, _WEIGHT] += weight
    sums[_OPEN, _TIME] += weight * time_s
    sums[_OPEN, _EAST] += weight * plot.position_m[0]
    sums[_OPEN, _NORTH] += weight * plot.position_m[1]
    if time_s - track.windows.opened_s >= _WINDOW_S:
        if sums[_OLDER, _WEIGHT] > 0:
            _count_manoeuvre(evidence.manoeuvres, sums)
        put(sums, _OLDER, get(sums, _NEWER))
        put(sums, _NEWER, get(sums, _OPEN))
        put(sums, _OPEN, 0.0)
        track.windows.opened_s = time_s


@compiled
def _count_manoeuvre(manoeuvres: Any, sums: Any) -> None:
    """Measure the change of velocity across three windows of raw plots.

    Unlike a filter's innovations, this does not depend on the model that the filter assumes.
    Along the path it is process noise; the excess across the path is turning.
    """
    first_s, first_east, first_north = _velocity(sums[_OLDER], sums[_NEWER])
    second_s, second_east, second_north = _velocity(sums[_NEWER], sums[_OPEN])
    east, north = (first_east + second_east) / 2, (first_north + second_north) / 2
    speed2 = east**2 + north**2 + 1e-9
    change_east, change_north = second_east - first_east, second_north - first_north
    along2 = (change_east * east + change_north * north) ** 2 / speed2
    across2 = change_east**2 + change_north**2 - along2

    plot_noise = first_s**-2 / sums[_OLDER, _WEIGHT] + second_s**-2 / sums[_OPEN, _WEIGHT]
    plot_noise += (1 / first_s + 1 / second_s) ** 2 / sums[_NEWER, _WEIGHT]
    noise_gain_s = 0.275 * (first_s + second_s)  # for averages over adjoining windows
    turn_gain_m2 = speed2 * ((first_s + second_s) / 2) ** 2
    weight = (plot_noise + noise_gain_s * _TYPICAL_NOISE_PSD) ** -2
    manoeuvres[NOISE_WEIGHT] += weight * noise_gain_s**2
    manoeuvres[NOISE_SUM] += weight * noise_gain_s * (along2 - plot_noise)
    evenly = weight / (speed2 + plot_noise)  # or one fast stray would set a slow class's turn
    manoeuvres[TURN_WEIGHT] += evenly * turn_gain_m2
    manoeuvres[TURN_SUM] += evenly * (across2 - along2)
    root_speed = math.sqrt(math.sqrt(speed2))  # its mean resists strays from faster classes
    manoeuvres[SPEED_SUM] += weight * noise_gain_s**2 * root_speed


@compiled
def _velocity(start: Any, end: Any) -> tuple[float, float, float]:
    per_start, per_end = 1.0 / start[_WEIGHT], 1.0 / end[_WEIGHT]
    span_s = end[_TIME] * per_end - start[_TIME] * per_start
    east_m = end[_EAST] * per_end - start[_EAST] * per_start
    north_m = end[_NORTH] * per_end - start[_NORTH] * per_start
    return span_s, east_m / span_s, north_m / span_s


@compiled
def count_signal(track: Track, signal: int, intercept_probability: float) -> None:
    """Eq 28-29 and 33-35. A look without an intercept counts as silence."""
    track.evidence.signal_counts[signal] += 1
    if track.windows.last_signal >= 0:
        track.evidence.signal_transitions[track.windows.last_signal, signal] += 1
    track.windows.last_signal = signal
    if track.class_index < 0:
        track.signal_entropy = entropy(signal_shares(track.evidence, intercept_probability))


@compiled
def adopt_class(
    track: Track, classes: Records[KnownClass], index: int, intercept_probability: float
) -> None:
    if index == track.class_index:
        return
    track.class_index = index
    if index == NONE:
        track.motion_entropy = entropy(motion_shares(track.evidence))
        track.signal_entropy = entropy(signal_shares(track.evidence, intercept_probability))
    else:
        track.motion_entropy = entropy(classes[index].profile.motion)
        track.signal_entropy = entropy(classes[index].profile.signal)


@compiled
def radar_samples(evidence: Evidence) -> float:
    """Rounded, since soft counts sum to a whole number only nearly, and thresholds sit on those."""
    return float(math.floor(total(get(evidence.motion_counts, 0)) + 0.5))


@compiled
def esm_samples(evidence: Evidence) -> float:
    counts = evidence.signal_counts
    return float(counts[0] + counts[1] + counts[2] + counts[3])


@compiled
def motion_shares(evidence: Evidence) -> MotionShares:
    """Eq 26 over straight, turning and hard."""
    counts, each = evidence.motion_counts[0], 1 / max(radar_samples(evidence), 1.0)
    return counts[STRAIGHT] * each, (counts[LEFT] + counts[RIGHT]) * each, counts[HARD] * each


@compiled
def signal_shares(evidence: Evidence, intercept_probability: float) -> SignalShares:
    """Eq 28, corrected for the emissions that a receiver misses and so counts as silence."""
    counts = evidence.signal_counts
    heard = esm_samples(evidence) - counts[SILENCE]
    each = 1 / max(intercept_probability * esm_samples(evidence), heard, 1e-9)
    return max(1 - heard * each, 0.0), counts[1] * each, counts[2] * each, counts[3] * each


@compiled
def entropy(shares: Any) -> float:
    """Eq 43: Shannon entropy, scaled to [0, 1]."""
    nats = 0.0
    for share in shares:
        nats -= share * math.log(share + 1e-30)
    return min(max(nats / math.log(len(shares)), 0.0), 1.0)


@compiled
def _add_to_row(table: Any, row: int, value: Any) -> None:
    put(table, row, get(table, row) + value)
