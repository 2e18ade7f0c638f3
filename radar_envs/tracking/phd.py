"""A node's labelled multiple-model Gaussian-mixture PHD filter (Eq 19-23).

Targets not yet seen are one uniform component, `state.undetected`, from which plots start new
labels. After each update a label's components are merged to one for each motion model.
"""

import math
from typing import Any

import numpy as np

from radar_envs.compiled import lanes
from radar_envs.compiled.algebra import apply, dot, invert_symmetric, plus, store, subtract, vector
from radar_envs.compiled.jit import compiled
from radar_envs.compiled.lanes import Lanes, get, put, total
from radar_envs.compiled.records import (
    Record,
    Records,
    i8,
    local,
)
from radar_envs.compiled.series import gaussian_falloff
from radar_envs.tracking import gaussians
from radar_envs.tracking.assumptions import Assumptions
from radar_envs.tracking.evidence import adopt_class, begin_evidence, count_motion
from radar_envs.tracking.gaussians import (
    N_ROWS,
    POSITION_COVARIANCE,
    VELOCITY,
    VELOCITY_COVARIANCE,
    Mixture,
    from_raw_moments,
    get_symmetric,
    put_symmetric,
    raw_moments,
    read,
    write,
    write_moments,
)
from radar_envs.tracking.measurements import Plot
from radar_envs.tracking.tracks import (
    NONE,
    Birth,
    Filter,
    KnownClass,
    Track,
    set_probabilities,
    summarise,
)
from radar_envs.world.motion import TURN_SIGNS, ByModel, Motion, turn_rate_rad_s


class Pair(Record):
    track: i8
    plot: i8
    intensity: ByModel


_GATE = 36.0  # times the trace of the innovation's covariance, so at least 6σ on every axis
_MERGE_DISTANCE = 4.0  # squared difference of two labels' velocities over its variance


@compiled
def predict_tracks(
    state: Filter, tracks: Records[Track], library: Records[KnownClass], assumed: Assumptions
) -> None:
    """Eq 20-21. A track without a class has index -1, which is the library's default entry."""
    survival, moments = assumed.survival_probability, local(Mixture).table
    state.undetected = survival * state.undetected + assumed.births_per_step
    for track in tracks[: state.n_tracks]:
        motion = library[track.class_index].motion
        _mix_models(track, moments, motion.transitions)
        turn_rad_s = get(TURN_SIGNS, 0) * turn_rate_rad_s(motion, track.speed_m_s)
        level = get(motion.noise_psd, 0)
        noise_psd = level, level, level * assumed.vertical_noise_ratio**2
        mixed = from_raw_moments(read(moments))
        write(track.mixture, gaussians.predict(mixed, turn_rad_s, noise_psd, assumed.step_s))
        track.weight *= survival
        track.existence *= survival
        track.age_steps += 1
        track.coast_steps += 1
        summarise(track)


@compiled
def _mix_models(track: Track, moments: Any, transitions: Any) -> None:
    """Eq 20: what flows into each model from all four, merged into one Gaussian."""
    write_moments(moments, track.mixture)
    before = track.probabilities[0]
    flow_0, flow_1 = before[0] * get(transitions, 0), before[1] * get(transitions, 1)
    flow_2, flow_3 = before[2] * get(transitions, 2), before[3] * get(transitions, 3)
    after = flow_0 + flow_1 + flow_2 + flow_3
    share = 1.0 / after
    flow_0, flow_1, flow_2, flow_3 = flow_0 * share, flow_1 * share, flow_2 * share, flow_3 * share
    for row in range(N_ROWS):
        source = moments[row]
        mixed = source[0] * flow_0 + source[1] * flow_1 + source[2] * flow_2 + source[3] * flow_3
        put(moments, row, mixed)
    put(track.earlier_probabilities, 0, get(track.probabilities, 0))
    put(track.probabilities, 0, after)


@compiled
def update_tracks(
    state: Filter,
    tracks: Records[Track],
    births: Records[Birth],
    plots: Records[Plot],
    pairs: Records[Pair],
    library: Records[KnownClass],
    assumed: Assumptions,
) -> None:
    """Eq 22-23. `births` has room for every plot, and `pairs` for each with each track."""
    newborn = assumed.detection_probability * state.undetected / assumed.coverage_volume_m3
    state.undetected *= 1 - assumed.detection_probability
    for plot in plots:
        plot.intensity = assumed.false_alarms_per_scan / assumed.coverage_volume_m3 + newborn
        plot.split_weight, plot.claimant = 0.0, NONE
    n_pairs = _weigh_pairs(pairs, tracks[: state.n_tracks], plots, assumed.detection_probability)

    end = 0
    for index in range(state.n_tracks):
        first = end
        while end < n_pairs and pairs[end].track == index:
            end += 1
        track = tracks[index]
        likeliest = _update_label(track, pairs[first:end], plots, assumed)
        if likeliest == NONE:
            continue
        plot = plots[likeliest]
        if track.coast_steps == 0:
            count_motion(track, plot, library[track.class_index].motion, assumed.step_s)
        if plot.claimant == NONE:
            plot.claimant = index
        else:
            _merge_if_same(tracks[plot.claimant], track)

    for plot in plots:
        weight = newborn / plot.intensity + plot.split_weight
        if weight > assumed.least_existence:
            birth = births[state.n_births]
            store(birth.position_m, vector(plot.position_m))
            put_symmetric(birth.covariance_m2, 0, get_symmetric(plot.covariance_m2, 0))
            birth.weight, birth.class_index = weight, NONE
            state.n_births += 1


@compiled
def _weigh_pairs(
    pairs: Records[Pair], tracks: Records[Track], plots: Records[Plot], detection: float
) -> int:
    """List P_D·w·q for each track and nearby plot, and sum them into Eq 23."""
    count = 0
    for track_index in range(len(tracks)):
        track = tracks[track_index]
        for plot_index in range(len(plots)):
            plot = plots[plot_index]
            gap_m = subtract(vector(plot.position_m), vector(track.position_m))
            pairs[count].track, pairs[count].plot = track_index, plot_index
            count += dot(gap_m, gap_m) < _GATE * (track.variance_m2 + plot.variance_m2)
    for pair in pairs[:count]:
        track, plot = tracks[pair.track], plots[pair.plot]
        prior = read(track.mixture)
        innovation = subtract(vector(plot.position_m), prior.position)
        spread = plus(prior.pp, get_symmetric(plot.covariance_m2, 0))
        precision, determinant = invert_symmetric(spread)
        density = gaussian_falloff(dot(innovation, apply(precision, innovation)))
        density *= lanes.sqrt(determinant * (2 * math.pi) ** -3)
        intensity = detection * track.weight * get(track.probabilities, 0) * density
        put(pair.intensity, 0, intensity)
        plot.intensity += total(intensity)
    return count


@compiled
def _update_label(
    track: Track, pairs: Records[Pair], plots: Records[Plot], assumed: Assumptions
) -> int:
    """Merge the label's missed and detected components. Returns its likeliest plot, or NONE."""
    miss = max(1 - assumed.detection_probability, 1e-30)
    # A PHD's weight collapses after one miss, so a label lives by its own existence probability.
    unseen = track.existence * miss / (1 - track.existence + track.existence * miss)
    if not len(pairs):  # only the missed components, which are the predicted ones
        track.weight, track.existence = miss * track.weight, unseen
        return NONE
    likeliest, greatest = NONE, 0.0
    for pair in pairs:
        if total(get(pair.intensity, 0)) > greatest:
            likeliest, greatest = pair.plot, total(get(pair.intensity, 0))

    moments, updated = local(Mixture).table, local(Mixture).table
    write_moments(moments, track.mixture)
    weights = miss * track.weight * get(track.probabilities, 0)
    detected = 0.0
    for pair in pairs:
        plot = plots[pair.plot]
        gained = get(pair.intensity, 0) * (1 / plot.intensity)
        if pair.plot != likeliest and total(gained) > 0.5:
            plot.split_weight += total(gained)  # a second target, which needs its own label
            continue
        measured = vector(plot.position_m), get_symmetric(plot.covariance_m2, 0)
        posterior = gaussians.update(read(track.mixture), measured[0], measured[1])
        write(updated, raw_moments(posterior))
        weights = _absorb(moments, weights, updated, gained)
        detected += total(gained)
    _finish_merge(track, moments, weights)

    track.existence = unseen + (1 - unseen) * min(detected, 1.0)
    if detected > 0.5:
        track.hits += 1
        track.coast_steps = 0
    return likeliest if detected > 0.01 else NONE


@compiled
def _absorb(moments: Any, weights: Lanes, other: Any, other_weights: Lanes) -> Lanes:
    share = other_weights / (weights + other_weights + 1e-300)
    for row in range(N_ROWS):
        put(moments, row, get(moments, row) + share * (get(other, row) - get(moments, row)))
    return weights + other_weights


@compiled
def _finish_merge(track: Track, moments: Any, weights: Lanes) -> None:
    write(track.mixture, from_raw_moments(read(moments)))
    track.weight = total(weights)
    set_probabilities(track, weights)
    summarise(track)


@compiled
def _merge_if_same(one: Track, other: Track) -> None:
    """Two labels on one plot with like velocities are one target, and the older label keeps it."""
    a, b = read(one.mixture), read(other.mixture)
    gap = subtract(a.velocity, b.velocity)
    precision, _ = invert_symmetric(plus(a.vv, b.vv))
    distance = total(get(one.probabilities, 0) * dot(gap, apply(precision, gap)))
    if distance > 3 * _MERGE_DISTANCE or one.weight == 0:
        return
    kept, dropped = (one, other) if one.label < other.label else (other, one)
    moments, absorbed = local(Mixture).table, local(Mixture).table
    write_moments(moments, kept.mixture)
    write_moments(absorbed, dropped.mixture)
    weights = kept.weight * get(kept.probabilities, 0)
    weights = _absorb(moments, weights, absorbed, dropped.weight * get(dropped.probabilities, 0))
    _finish_merge(kept, moments, weights)
    kept.existence = min(kept.existence + dropped.existence, 1.0)
    kept.hits = max(kept.hits, dropped.hits)
    kept.coast_steps = min(kept.coast_steps, dropped.coast_steps)
    dropped.weight = dropped.existence = 0.0


@compiled
def start_labels(
    state: Filter,
    tracks: Records[Track],
    births: Records[Birth],
    library: Records[KnownClass],
    assumed: Assumptions,
) -> None:
    """Make a track of each of the last step's births. The caller has made room for them."""
    for birth in births[: state.n_births]:
        track = tracks[state.n_tracks]
        for row in range(N_ROWS):
            put(track.mixture, row, birth.position_m[row] if row < VELOCITY else np.float32(0))
        for row in range(6):
            put(track.mixture, POSITION_COVARIANCE + row, birth.covariance_m2[row])
            put(track.mixture, VELOCITY_COVARIANCE + row, assumed.birth_velocity_covariance[row])
        begin_label(track, state.next_label, birth.weight, library[NONE].motion)
        adopt_class(track, library, birth.class_index, assumed.intercept_probability)
        summarise(track)
        state.n_tracks += 1
        state.next_label += 1
    state.n_births = state.n_retired = 0


@compiled
def begin_label(track: Track, label: int, weight: float, motion: Motion) -> None:
    """Everything that a new track holds but its Gaussians."""
    put(track.probabilities, 0, get(motion.shares, 0))
    track.label, track.weight, track.existence = label, weight, min(weight, 1.0)
    track.hits, track.age_steps, track.coast_steps = 1, 1, 0
    track.class_index = track.pool = NONE
    begin_evidence(track)
