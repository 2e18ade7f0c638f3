"""One node's bearings, assigned to the tracks that they point at."""

import math

from radar_envs.compiled.algebra import Vector, apply, dot, subtract, vector, wrap_angle
from radar_envs.compiled.assignment import UNMATCHED, add_edge, open_row, solve
from radar_envs.compiled.jit import compiled
from radar_envs.compiled.records import Records
from radar_envs.compiled.series import atan2
from radar_envs.tracking.central.echoes import GREATEST_LOG_ODDS
from radar_envs.tracking.central.information import Information, add_measurement
from radar_envs.tracking.central.looks import FALSE_ELEVATION_RAD, Bearing, intercept_probability
from radar_envs.tracking.central.state import Notes, Post, Sighting, Tracker, find_tracks
from radar_envs.tracking.gaussians import POSITION_COVARIANCE, get_symmetric
from radar_envs.tracking.tracks import Track
from radar_envs.world.ground import Ground, in_sight

GATE = 20.0  # χ² with 2 degrees of freedom
_UNTRACKED_EMITTERS = 0.3  # that a listener is expected to hear
_OTHER_SIGNAL = 0.1  # how much less likely a bearing is, if its signal is not the track's last

# Azimuth and elevation, and their gradients with position
Angles = tuple[float, float, Vector, Vector]


@compiled
def angles_to(offset_m: Vector) -> Angles:
    east, north, up = offset_m
    ground_m2 = east**2 + north**2 + 1e-6
    ground_m, per_m2 = math.sqrt(ground_m2), 1 / (ground_m2 + up**2)
    tilt = -up * per_m2 / ground_m
    across = north / ground_m2, -east / ground_m2, 0.0
    return (
        atan2(east, north),
        atan2(up, ground_m),
        across,
        (east * tilt, north * tilt, ground_m * per_m2),
    )


@compiled
def sum_bearing(sums: Information, bearing: Bearing, angles: Angles, variance: float) -> None:
    azimuth_rad, elevation_rad, across, upward = angles
    add_measurement(sums, across, wrap_angle(bearing.azimuth_rad - azimuth_rad), variance)
    add_measurement(sums, upward, bearing.elevation_rad - elevation_rad, variance)


@compiled
def take_bearings(
    tracker: Tracker, post: Post, bearings: Records[Bearing], ground: Ground, delay_s: float
) -> None:
    """They count towards each track's sighting, and `weigh_bearings` then decides."""
    esm, matching, place_m = post.esm, tracker.matching, vector(post.position_m)
    near = tracker.near[: find_tracks(tracker, post.position_m, esm.reach_m)]
    others = (esm.false_intercepts + _UNTRACKED_EMITTERS) / (2 * math.pi * FALSE_ELEVATION_RAD)
    late_m2 = tracker.beliefs.late_noise_psd * delay_s**3 / 3
    for row in range(len(near)):
        open_row(matching, row)
        sighting, notes = tracker.sightings[near[row]], tracker.notes[near[row]]
        offset_m = subtract(vector(sighting.position_m), place_m)
        if offset_m[0] ** 2 + offset_m[1] ** 2 < 9 * sighting.variance_m2:
            continue  # nearly overhead, where angles are far from linear
        chance = intercept_probability(esm, notes.signal, dot(offset_m, offset_m))
        chance *= chance > 0 and in_sight(ground, place_m, vector(sighting.position_m))
        sighting.unheard *= 1 - chance
        sighting.heard_odds *= 1 - chance
        azimuth_rad, elevation_rad, across, upward = angles_to(offset_m)
        spread = get_symmetric(sighting.table, POSITION_COVARIANCE)
        noise = esm.sigma_rad**2 + late_m2 * dot(upward, upward)
        per_across = 1 / (noise + dot(across, apply(spread, across)))
        per_upward = 1 / (noise + dot(upward, apply(spread, upward)))
        for column in range(len(bearings)):
            bearing = bearings[column]
            distance = wrap_angle(bearing.azimuth_rad - azimuth_rad) ** 2 * per_across
            distance += (bearing.elevation_rad - elevation_rad) ** 2 * per_upward
            if distance < GATE:
                odds = max(chance, 0.05) / (1 - chance) * math.sqrt(per_across * per_upward)
                odds *= _prior(tracker.tracks[near[row]], notes) / (2 * math.pi * others)
                odds *= 1.0 if bearing.signal == notes.signal else _OTHER_SIGNAL
                log_odds = math.log(odds) - distance / 2
                if log_odds > 0:
                    add_edge(matching, row, column, max(GREATEST_LOG_ODDS - log_odds, 0.0))
    solve(matching, len(near), len(bearings), GREATEST_LOG_ODDS)

    for row in range(len(near)):
        match, index = matching.rows[row], near[row]
        if match.column == UNMATCHED:
            continue
        bearing, sighting = bearings[match.column], tracker.sightings[index]
        odds = math.exp(GREATEST_LOG_ODDS - match.cost) / _prior(
            tracker.tracks[index], tracker.notes[index]
        )
        sighting.heard_odds = min(sighting.heard_odds * odds, 1e100)
        angles = angles_to(subtract(vector(sighting.position_m), place_m))
        sum_bearing(
            sighting.bearings,
            bearing,
            angles,
            esm.sigma_rad**2 + late_m2 * dot(angles[3], angles[3]),
        )
        bearing.track, sighting.signal = index, bearing.signal


@compiled
def _prior(track: Track, notes: Notes) -> float:
    """That it exists and emits. All listeners hear it start at once, so that is never unlikely."""
    return track.existence * max(notes.emitting, 0.1)


@compiled
def weigh_bearings(track: Track, notes: Notes, sighting: Sighting) -> None:
    """Bayes' rule over three cases: it is gone, it is silent, or it emits."""
    emits = notes.emitting * sighting.heard_odds
    exists = emits + 1 - notes.emitting
    track.existence *= exists / (track.existence * exists + 1 - track.existence)
    notes.emitting = min(emits / exists, 1 - 1e-9)
