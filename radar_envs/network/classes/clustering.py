"""k-means over tracks' distributions, with the number of classes estimated (Sec IV-E)."""

import math

from radar_envs.compiled.jit import compiled
from radar_envs.compiled.random import Stream, uniform
from radar_envs.compiled.records import (
    Record,
    Records,
    assign,
    f8,
    i4,
    i8,
)
from radar_envs.network.classes.library import profile_distance
from radar_envs.network.config import MAX_CLASSES
from radar_envs.tracking.tracks import Profile
from radar_envs.world.motion import N_SIGNALS


class Point(Record):
    profile: Profile
    distance: f8
    runner_up: f8
    cluster: i4
    best_cluster: i4


class Centroid(Record):
    profile: Profile
    n_points: i8


_SEED_TRIALS = 4
_MAX_ITERATIONS = 12
_LEAST_POINTS = 3
_LEAST_SEPARATION = 0.25  # closer centres are the sampling noise of one class


@compiled
def cluster(points: Records[Point], centres: Records[Centroid], stream: Stream) -> int:
    """Set each point's `best_cluster`, and return the number of clusters.

    Centres are added one at a time, as in k-means++, and the best silhouette wins.
    """
    for point in points:
        point.cluster = point.best_cluster = 0
    _average(points, centres[:1])
    _assign(points, centres[:1])
    best_count, best_silhouette = 1, 0.0
    for count in range(2, MAX_CLASSES + 1):
        if count > best_count + 2 or len(points) < count * _LEAST_POINTS:
            break
        assign(centres[count - 1].profile, points[_promising_seed(points, stream)].profile)
        for _ in range(_MAX_ITERATIONS):
            if _assign(points, centres[:count]) <= len(points) // 100:
                break
            _average(points, centres[:count])
        silhouette = 0.0
        for point in points:
            silhouette += 1 - point.distance / (point.runner_up + 1e-12)
        if silhouette > best_silhouette and _are_distinct(points, centres[:count]):
            best_count, best_silhouette = count, silhouette
            for point in points:
                point.best_cluster = point.cluster
    for point in points:
        point.cluster = point.best_cluster
    _average(points, centres[:best_count])
    return best_count


@compiled
def _average(points: Records[Point], centres: Records[Centroid]) -> None:
    """Eq 39-40: each centre is the running mean of its points' distributions."""
    for centre in centres:
        centre.n_points = 0
    for point in points:
        centre = centres[point.cluster]
        centre.n_points += 1
        mean, own, share = centre.profile, point.profile, 1 / centre.n_points
        for state in range(3):
            mean.motion[state] = (1 - share) * mean.motion[state] + share * own.motion[state]
        for state in range(N_SIGNALS):
            mean.signal[state] = (1 - share) * mean.signal[state] + share * own.signal[state]


@compiled
def _assign(points: Records[Point], centres: Records[Centroid]) -> int:
    """Move each point to its nearest centre. Returns how many moved."""
    moved = 0
    for point in points:
        nearest, least, runner_up = 0, math.inf, math.inf
        for index in range(len(centres)):
            distance = profile_distance(point.profile, centres[index].profile)
            nearest = index if distance < least else nearest
            least, runner_up = min(least, distance), min(runner_up, max(least, distance))
        moved += nearest != point.cluster
        point.cluster, point.distance, point.runner_up = nearest, least, runner_up
    return moved


@compiled
def _promising_seed(points: Records[Point], stream: Stream) -> int:
    """Of a few points drawn by squared distance, the one that would cut the distances most."""
    squares = 0.0
    for point in points:
        squares += point.distance**2
    best, best_saving = 0, -1.0
    for _ in range(_SEED_TRIALS):
        trial, remaining = 0, squares * uniform(stream) - points[0].distance ** 2
        while remaining > 0 and trial < len(points) - 1:
            trial += 1
            remaining -= points[trial].distance ** 2
        saving = 0.0
        for point in points:
            distance = profile_distance(point.profile, points[trial].profile)
            saving += max(point.distance**2 - distance**2, 0.0)
        if saving > best_saving:
            best, best_saving = trial, saving
    return best


@compiled
def _are_distinct(points: Records[Point], centres: Records[Centroid]) -> bool:
    _average(points, centres)
    for index in range(len(centres)):
        if centres[index].n_points < _LEAST_POINTS:
            return False
        for other in centres[:index]:
            if profile_distance(centres[index].profile, other.profile) < _LEAST_SEPARATION:
                return False
    return True
