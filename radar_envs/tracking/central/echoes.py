"""One radar look: its returns assigned to tracks, misses counted, and new tracks started."""

import math

from radar_envs.compiled.algebra import (
    ZERO_MATRIX,
    Matrix,
    Vector,
    add,
    apply,
    dot,
    invert_symmetric,
    outer,
    plus,
    plus_diagonal,
    scale,
    subtract,
    trace,
    vector,
    wrap_angle,
)
from radar_envs.compiled.assignment import UNMATCHED, add_edge, open_row, solve
from radar_envs.compiled.jit import compiled
from radar_envs.compiled.records import Array, Records
from radar_envs.compiled.series import sine_and_cosine
from radar_envs.tracking.central.information import add_measurement
from radar_envs.tracking.central.looks import (
    ALL_ROUND,
    FASTEST_M_S,
    SECTOR_RAD,
    Look,
    RadarModel,
    Return,
    accuracies,
    detection_probability,
    mean_snr,
)
from radar_envs.tracking.central.state import Post, Sighting, Tracker, find_tracks, start_track
from radar_envs.tracking.central.unseen import cell_at
from radar_envs.tracking.gaussians import Gaussian, get_symmetric, read
from radar_envs.tracking.tracks import NONE
from radar_envs.world.ground import Ground, in_sight

GREATEST_LOG_ODDS = 60.0  # an edge costs this less its own log odds, so that none is negative
_SUREST_DETECTION = 0.95  # the cross-section is only an estimate
_LARGER = 20.0  # times the assumed cross-section, as a light aircraft is to a drone
_LEAST_UNSEEN = 0.05  # of a cell's usual targets: some were seen once, and lost

Axes = tuple[Vector, Vector, Vector]


@compiled
def take_echoes(
    tracker: Tracker,
    post: Post,
    look: Look,
    returns: Records[Return],
    unseen: Array,
    ground: Ground,
    delay_s: float,
) -> bool:
    """False if there was no room for a new track."""
    matching, near = (
        tracker.matching,
        tracker.near[: find_tracks(tracker, post.position_m, 1.1 * post.radar.reach_m)],
    )
    for row in range(len(near)):
        track, sighting = tracker.tracks[near[row]], tracker.sightings[near[row]]
        gain_m2 = look.gain * tracker.notes[near[row]].cross_section_m2
        chance = _chance_to_detect(post, look.sector, gain_m2, sighting, ground)
        detected = track.existence * max(chance, 0.01)  # it may be larger, or nearer, than it seems
        odds = detected / (1 - track.existence * chance)
        track.existence *= (1 - chance) / (1 - track.existence * chance)
        open_row(matching, row)
        for column in range(len(returns)):
            density = _density(
                post, returns[column], sighting, delay_s, tracker.beliefs.late_noise_psd
            )
            if density > 0:
                clutter, newborn = _intensities(tracker, post, look, returns[column], unseen)
                log_odds = math.log(odds * density / (clutter + newborn))
                if log_odds > 0:
                    add_edge(matching, row, column, max(GREATEST_LOG_ODDS - log_odds, 0.0))
    solve(matching, len(near), len(returns), GREATEST_LOG_ODDS)

    has_room = True
    for column in range(len(returns)):
        found, row = returns[column], matching.columns[column].row
        if row == UNMATCHED:
            clutter, newborn = _intensities(tracker, post, look, found, unseen)
            existence = newborn / (clutter + newborn)
            if existence < tracker.beliefs.motion.least_existence:
                continue
            index = start_track(tracker, _first_estimate(tracker, post, found), existence, delay_s)
            has_room &= index != NONE
        else:
            index, odds = near[row], math.exp(GREATEST_LOG_ODDS - matching.rows[row].cost)
            track = tracker.tracks[index]
            track.existence = (odds + track.existence) / (odds + 1)
            track.hits += 1
            _sum_return(
                tracker.sightings[index], post, found, delay_s, tracker.beliefs.late_noise_psd
            )
        if index != NONE:
            notes, delay_steps = (
                tracker.notes[index],
                int(delay_s / tracker.beliefs.motion.step_s + 0.5),
            )
            track = tracker.tracks[index]
            track.coast_steps = (
                min(track.coast_steps, delay_steps) if notes.n_echoes else delay_steps
            )
            # An exponential forgets its threshold, so this is unbiased by detection.
            snr = max(found.snr - post.radar.threshold - 1, 0.0)
            size_m2 = snr / mean_snr(post.radar, look.gain, float(found.range_m) ** 2)
            notes.n_echoes += 1
            notes.cross_section_m2 += (size_m2 - notes.cross_section_m2) / (notes.n_echoes + 1)
    return has_room


@compiled
def _chance_to_detect(
    post: Post, sector: int, gain_m2: float, sighting: Sighting, ground: Ground
) -> float:
    """A track's uncertainty softens the beam's edges. Outside the beam, it only coasts."""
    offset_m = subtract(vector(sighting.position_m), vector(post.position_m))
    east_m, north_m, _ = offset_m
    per_m = 1 / math.sqrt(4.5 * sighting.variance_m2)
    share = _inside((post.radar.reach_m - math.sqrt(east_m**2 + north_m**2)) * per_m)
    if sector != ALL_ROUND:
        east, north = sine_and_cosine(wrap_angle(sector * SECTOR_RAD))
        share *= _inside((east_m * north - north_m * east) * per_m)
        east, north = sine_and_cosine(wrap_angle((sector + 1) * SECTOR_RAD))
        share *= _inside((north_m * east - east_m * north) * per_m)
    if share == 0 or not in_sight(ground, vector(post.position_m), vector(sighting.position_m)):
        return 0.0
    snr = mean_snr(post.radar, gain_m2, dot(offset_m, offset_m))
    return share * min(detection_probability(post.radar, snr), _SUREST_DETECTION)


@compiled
def _inside(depth: float) -> float:
    return min(max(0.5 + depth, 0.0), 1.0)


@compiled
def sight_axes(azimuth_rad: float, elevation_rad: float) -> Axes:
    """Unit vectors along a line of sight, to its right, and above it."""
    east, north = sine_and_cosine(wrap_angle(azimuth_rad))
    up, level = sine_and_cosine(wrap_angle(elevation_rad))
    return (east * level, north * level, up), (north, -east, 0.0), (-east * up, -north * up, level)


@compiled
def _measured(post: Post, found: Return) -> tuple[Vector, Axes, Vector]:
    """A return's place in the region, its axes, and its variance along each."""
    range_sigma_m, angle_sigma_rad, _ = accuracies(post.radar, found.snr)
    axes = sight_axes(found.azimuth_rad, found.elevation_rad)
    across_m2 = (found.range_m * angle_sigma_rad) ** 2
    curved_m2 = 2 * (across_m2 + range_sigma_m**2) * angle_sigma_rad**2  # the second-order terms
    variances = (
        range_sigma_m**2 + curved_m2,
        across_m2 * axes[2][2] ** 2 + curved_m2,
        across_m2 + curved_m2,
    )
    return add(vector(post.position_m), scale(axes[0], found.range_m)), axes, variances


@compiled
def _covariance(axes: Axes, variances: Vector) -> Matrix:
    along, right = (
        outer(scale(axes[0], variances[0]), axes[0]),
        outer(scale(axes[1], variances[1]), axes[1]),
    )
    return plus(plus(along, right), outer(scale(axes[2], variances[2]), axes[2]))


@compiled
def _closing_variance(radar: RadarModel, found: Return, speed2: float) -> float:
    """The line of sight is itself measured, which mixes in some of the velocity across it."""
    _, angle_sigma_rad, velocity_sigma_m_s = accuracies(radar, found.snr)
    return velocity_sigma_m_s**2 + angle_sigma_rad**2 * speed2


@compiled
def _density(post: Post, found: Return, sighting: Sighting, delay_s: float, psd: float) -> float:
    """Of the return's position and radial velocity, if it is the track's. 0 when far off."""
    offset_m = subtract(vector(sighting.position_m), vector(post.position_m))
    range_sigma_m, late_m2 = accuracies(post.radar, found.snr)[0], psd * delay_s**3 / 3
    slack_m2 = 36 * (sighting.variance_m2 + range_sigma_m**2 + late_m2)
    if (math.sqrt(dot(offset_m, offset_m)) - found.range_m) ** 2 > slack_m2:
        return 0.0
    prior, (place_m, axes, variances) = read(sighting.table), _measured(post, found)
    spread = plus_diagonal(
        plus(prior.pp, _covariance(axes, variances)), (late_m2, late_m2, late_m2)
    )
    precision, determinant = invert_symmetric(spread)
    gap_m = subtract(place_m, prior.position)
    variance = dot(axes[0], apply(prior.vv, axes[0])) + psd * delay_s
    variance += _closing_variance(post.radar, found, dot(prior.velocity, prior.velocity))
    distance = dot(gap_m, apply(precision, gap_m))
    distance += (found.radial_velocity_m_s - dot(axes[0], prior.velocity)) ** 2 / variance
    # Student's t with 12 degrees of freedom, since a mixture of motions has long tails.
    return math.sqrt(determinant / variance) / (2 * math.pi) ** 2 * 7 / 6 / (1 + distance / 12) ** 8


@compiled
def _intensities(
    tracker: Tracker, post: Post, look: Look, found: Return, unseen: Array
) -> tuple[float, float]:
    """Of false alarms and of unseen targets, in position and radial velocity, at the return."""
    beliefs, radar, (place_m, axes, _) = tracker.beliefs, post.radar, _measured(post, found)
    range_m2 = float(found.range_m) ** 2 + 1.0
    snr = mean_snr(radar, look.gain * beliefs.cross_section_m2, range_m2)
    snr = max(snr, min(3.0, _LARGER * snr))  # a faint return may be a larger target's
    cells = radar.reach_m * math.pi**2 * range_m2 * (abs(axes[2][2]) + 1e-3) * 2 * FASTEST_M_S
    faintness = (1 + snr) * math.exp(-min(found.snr - radar.threshold, 200.0) * snr / (1 + snr))
    row, column = cell_at(unseen, beliefs, place_m[0], place_m[1])
    targets = (
        unseen[row, column] + _LEAST_UNSEEN * beliefs.targets_per_cell
    ) * detection_probability(radar, snr)
    variance = beliefs.motion.birth_velocity_covariance[0]
    closing = (math.exp(-(found.radial_velocity_m_s**2) / (2 * variance)) + 1e-6) / math.sqrt(
        2 * math.pi * variance
    )
    newborn = targets / (beliefs.cell_m**2 * beliefs.ceiling_m) * closing
    return radar.false_alarms_per_scan / cells * faintness, newborn + 1e-30


@compiled
def _sum_return(sighting: Sighting, post: Post, found: Return, delay_s: float, psd: float) -> None:
    prior, (place_m, axes, variances) = read(sighting.table), _measured(post, found)
    gap_m = subtract(place_m, prior.position)
    for axis in range(3):
        variance_m2 = variances[axis] + psd * delay_s**3 / 3
        add_measurement(sighting.echoes, axes[axis], dot(axes[axis], gap_m), variance_m2)
    speed2 = dot(prior.velocity, prior.velocity) + trace(prior.vv)
    offset_m_s = found.radial_velocity_m_s - dot(axes[0], prior.velocity)
    variance = _closing_variance(post.radar, found, speed2) + psd * delay_s
    add_measurement(sighting.closing, axes[0], offset_m_s, variance)


@compiled
def _first_estimate(tracker: Tracker, post: Post, found: Return) -> Gaussian:
    place_m, axes, variances = _measured(post, found)
    prior = get_symmetric(tracker.beliefs.motion.birth_velocity_covariance, 0)
    along = apply(prior, axes[0])
    precision = 1 / (dot(along, axes[0]) + _closing_variance(post.radar, found, trace(prior)))
    velocity = scale(along, precision * found.radial_velocity_m_s)
    spread = plus(prior, outer(scale(along, -precision), along))
    return Gaussian(place_m, velocity, _covariance(axes, variances), ZERO_MATRIX, spread)
