"""Starting a track where bearings that no track explains cross. A chance crossing is a ghost."""

from typing import Any

from radar_envs.compiled.algebra import (
    ZERO_MATRIX,
    Vector,
    add,
    dot,
    scale,
    subtract,
    trace,
    vector,
    wrap_angle,
)
from radar_envs.compiled.jit import compiled
from radar_envs.compiled.records import Record, Records, clear, i4, local
from radar_envs.tracking.central.echoes import sight_axes
from radar_envs.tracking.central.information import Information, solve_information
from radar_envs.tracking.central.listening import GATE, angles_to, sum_bearing
from radar_envs.tracking.central.looks import Bearing
from radar_envs.tracking.central.state import Post, Tracker, start_track
from radar_envs.tracking.gaussians import Gaussian, get_symmetric
from radar_envs.tracking.tracks import NONE

LEAST_BEARINGS = 3
_WIDEST_M = 400.0


class Loose(Record):
    """A bearing that no track explains. Those of one node lie together."""

    bearing: Bearing
    node: i4
    row: i4  # in the node's look


@compiled
def cross_bearings(
    tracker: Tracker, loose: Records[Loose], posts: Records[Post], group: Any, delay_s: float
) -> bool:
    """The best supported fixes come first. False if there was no room for a new track."""
    has_room, sums = True, local(Information)
    for least in (LEAST_BEARINGS + 2, LEAST_BEARINGS):
        for first in range(len(loose) - least + 1):
            if loose[first].bearing.track != NONE:
                continue
            for second in range(first + 1, len(loose)):
                found, place_m, spread_m2 = _meeting(loose[first], loose[second], posts)
                count = (
                    _gather(group, loose, posts, loose[first], place_m, spread_m2) if found else 0
                )
                if count < least:
                    continue
                for _ in range(3):  # Gauss-Newton, gathering again as the fix sharpens
                    _sum_group(sums, loose, group[:count], posts, place_m)
                    shift_m, covariance = solve_information(sums)
                    place_m, spread_m2 = add(place_m, shift_m), trace(covariance)
                    count = _gather(group, loose, posts, loose[first], place_m, 0.0)
                if count < least or spread_m2 > _WIDEST_M**2:
                    continue
                velocity = get_symmetric(tracker.beliefs.motion.birth_velocity_covariance, 0)
                estimate = Gaussian(place_m, (0.0, 0.0, 0.0), covariance, ZERO_MATRIX, velocity)
                # Three may cross by chance, so they are shown only once they cross again.
                row = start_track(
                    tracker, estimate, 0.3 if count == LEAST_BEARINGS else 0.9, delay_s
                )
                has_room &= row != NONE
                if row != NONE:
                    notes = tracker.notes[row]
                    notes.emitting, notes.signal = 1 - 1e-9, loose[first].bearing.signal
                    notes.from_bearings, notes.silent_steps = True, 0
                    tracker.tracks[row].coast_steps = 2**30
                    for member in group[:count]:
                        loose[member].bearing.track = row
                break
    return has_room


@compiled
def _meeting(one: Loose, other: Loose, posts: Records[Post]) -> tuple[bool, Vector, float]:
    """Whether two lines of sight meet within both ESMs' reach, where, and the variance there."""
    post, other_post = posts[one.node], posts[other.node]
    base_m = subtract(vector(other_post.position_m), vector(post.position_m))
    reach_m = post.esm.reach_m + other_post.esm.reach_m
    unlike = (one.node == other.node) | (one.bearing.signal != other.bearing.signal)
    if unlike | (other.bearing.track != NONE) | (dot(base_m, base_m) > reach_m**2):
        return False, base_m, 0.0
    ray = sight_axes(one.bearing.azimuth_rad, one.bearing.elevation_rad)[0]
    other_ray = sight_axes(other.bearing.azimuth_rad, other.bearing.elevation_rad)[0]
    cosine = dot(ray, other_ray)
    sine2 = 1 - cosine**2 + 1e-9
    along_m = (dot(base_m, ray) - cosine * dot(base_m, other_ray)) / sine2
    other_along_m = cosine * along_m - dot(base_m, other_ray)
    gap_m = subtract(add(base_m, scale(other_ray, other_along_m)), scale(ray, along_m))
    variance_m2 = (along_m * post.esm.sigma_rad) ** 2 + (
        other_along_m * other_post.esm.sigma_rad
    ) ** 2
    found = (0 < along_m < post.esm.reach_m) & (0 < other_along_m < other_post.esm.reach_m)
    found &= (sine2 > 0.03) & (dot(gap_m, gap_m) < 9 * variance_m2)
    place_m = add(add(vector(post.position_m), scale(ray, along_m)), scale(gap_m, 0.5))
    return found, place_m, variance_m2 / sine2


@compiled
def _gather(
    group: Any,
    loose: Records[Loose],
    posts: Records[Post],
    like: Loose,
    place_m: Vector,
    spread_m2: float,
) -> int:
    """List each node's loose bearing that points best at a place, and count them."""
    count, least = 0, GATE
    for index in range(len(loose)):
        each, post = loose[index], posts[loose[index].node]
        offset_m = subtract(place_m, vector(post.position_m))
        range_m2 = dot(offset_m, offset_m)
        if (
            (each.bearing.track != NONE)
            | (each.bearing.signal != like.bearing.signal)
            | (range_m2 > post.esm.reach_m**2)
        ):
            continue
        azimuth_rad, elevation_rad, across, _ = angles_to(offset_m)
        noise = post.esm.sigma_rad**2
        distance = wrap_angle(each.bearing.azimuth_rad - azimuth_rad) ** 2 / (
            noise + spread_m2 * dot(across, across)
        )
        distance += (each.bearing.elevation_rad - elevation_rad) ** 2 / (
            noise + spread_m2 / (range_m2 + 1)
        )
        if count and loose[group[count - 1]].node == each.node:
            if distance < least:
                group[count - 1], least = index, distance
        elif distance < 0.7 * GATE:
            group[count], least = index, distance
            count += 1
    return count


@compiled
def _sum_group(
    sums: Information, loose: Records[Loose], group: Any, posts: Records[Post], place_m: Vector
) -> None:
    clear(sums)
    for index in group:
        post = posts[loose[index].node]
        angles = angles_to(subtract(place_m, vector(post.position_m)))
        sum_bearing(sums, loose[index].bearing, angles, post.esm.sigma_rad**2)
