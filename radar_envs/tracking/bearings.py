"""Tying intercepts to tracks by bearing, and correcting tracks with them."""

import math

from radar_envs.compiled import lanes
from radar_envs.compiled.algebra import apply, dot, vector, wrap_angle
from radar_envs.compiled.assignment import UNMATCHED, Matching, add_edge, open_row, solve
from radar_envs.compiled.jit import compiled
from radar_envs.compiled.lanes import get, total
from radar_envs.compiled.records import (
    Records,
)
from radar_envs.compiled.series import atan2, gaussian_falloff
from radar_envs.tracking.assumptions import Assumptions
from radar_envs.tracking.evidence import count_signal
from radar_envs.tracking.gaussians import read, update_along, write
from radar_envs.tracking.measurements import Intercept
from radar_envs.tracking.tracks import Track, is_confirmed, set_probabilities, summarise
from radar_envs.world.motion import SILENCE


@compiled
def match_intercepts(
    tracks: Records[Track], intercepts: Records[Intercept], matching: Matching, assumed: Assumptions
) -> int:
    """Give each confirmed track a signal sample. Returns how many intercepts match no track."""
    gate = assumed.bearing_gate_sigmas**2
    for row in range(len(tracks)):
        open_row(matching, row)
        if not is_confirmed(tracks[row]):
            continue
        bearing_rad, variance = _predicted_bearing(tracks[row], assumed)
        for column in range(len(intercepts)):
            distance = wrap_angle(intercepts[column].bearing_rad - bearing_rad) ** 2 / variance
            if distance < gate:
                add_edge(matching, row, column, distance)
    solve(matching, len(tracks), len(intercepts), gate)

    unmatched = len(intercepts)
    for row in range(len(tracks)):
        track, column = tracks[row], matching.rows[row].column
        if is_confirmed(track):
            signal = SILENCE if column == UNMATCHED else intercepts[column].signal
            count_signal(track, signal, assumed.intercept_probability)
        if column != UNMATCHED:
            unmatched -= 1
            if assumed.bearings_update_tracks:
                _correct(track, intercepts[column].bearing_rad, assumed)
    return unmatched


@compiled
def _predicted_bearing(track: Track, assumed: Assumptions) -> tuple[float, float]:
    east, north, _ = vector(track.position_m)
    ground_m2 = east**2 + north**2 + 1e-6
    gradient = north / ground_m2, -east / ground_m2, 0.0
    variances = dot(gradient, apply(read(track.mixture).pp, gradient))
    variance = total(get(track.probabilities, 0) * variances) + assumed.bearing_sigma_rad**2
    return atan2(east, north), variance


@compiled
def _correct(track: Track, bearing_rad: float, assumed: Assumptions) -> None:
    """The extended Kalman update, linearised about the track's position."""
    east, north, _ = vector(track.position_m)
    ground_m = math.sqrt(east**2 + north**2)
    if ground_m**2 < 9 * track.variance_m2:  # nearly overhead, where bearing is far from linear
        return
    across = north / ground_m, -east / ground_m, 0.0
    offset_m = ground_m * wrap_angle(bearing_rad - atan2(east, north))
    variance_m2 = (ground_m * assumed.bearing_sigma_rad) ** 2
    posterior, innovation, precision = update_along(
        read(track.mixture), across, offset_m, variance_m2
    )
    write(track.mixture, posterior)
    likelihood = gaussian_falloff(innovation * innovation * precision) * lanes.sqrt(precision)
    set_probabilities(track, get(track.probabilities, 0) * likelihood)
    summarise(track)
