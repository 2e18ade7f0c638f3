"""Tasks with a user's own parts. The sensor does the built-in radar's job, for as many plots."""

import numba
import numpy as np

import radar_envs
from radar_envs.network.own_stages import TrackEstimate

_EXTRA_DETECTIONS, _CEILING_M = 2.0, 1500.0


@numba.njit
def radar(node, targets, rng):
    false_alarms = rng.poisson(node.false_alarms_per_scan)
    detections, count = np.empty((8 * len(targets) + false_alarms, 3)), 0
    for target in targets:
        if rng.random() < node.detection_probability:
            for _ in range(min(1 + rng.poisson(_EXTRA_DETECTIONS), 8)):
                detections[count, 0] = rng.normal(target.range_m, node.range_sigma_m)
                detections[count, 1] = rng.normal(target.azimuth_rad, node.angle_sigma_rad)
                detections[count, 2] = rng.normal(target.elevation_rad, node.angle_sigma_rad)
                count += 1
    for _ in range(false_alarms):
        ground_m, up_m = node.coverage_radius_m * np.sqrt(rng.random()), _CEILING_M * rng.random()
        detections[count, 0] = np.sqrt(ground_m**2 + up_m**2)
        detections[count, 1] = rng.uniform(-np.pi, np.pi)
        detections[count, 2] = np.arctan(up_m / ground_m)
        count += 1
    return detections[:count]


def plots_as_tracks(node, tracks, scan):
    estimates = np.zeros(len(scan.plots), TrackEstimate)
    for row in range(len(estimates)):
        estimate, plot = estimates[row], scan.plots[row]
        estimate.id, estimate.confirmed = row, True
        for axis in range(3):
            estimate.state[axis] = plot.position_m[axis]
            estimate.covariance[axis, axis] = plot.covariance_m2[axis, axis]
            estimate.covariance[3 + axis, 3 + axis] = 900.0
    return estimates


def with_track_counts(observations, tables):
    counts = tables["node_tracks"]["present"].sum(axis=-1, keepdims=True)
    return np.concatenate([observations, counts / (counts + 1)], axis=-1)


_FROM_TABLES = radar_envs.CustomObservation(with_track_counts, 0, 1)
_PARTS = {
    "reward": {"reward": lambda terms: -terms["gospa_m"] - terms["radar"]},
    "observation": {"observation": radar_envs.CustomObservation(np.sqrt, 0, 1)},
    "observation from tables": {"observation": _FROM_TABLES},
    "compiled sensor": {"sensor": radar},
    "Python sensor": {"sensor": radar.py_func},
    "compiled tracker": {"tracker": numba.njit(plots_as_tracks)},
    "Python tracker": {"tracker": plots_as_tracks},
}
TASKS = {
    what: radar_envs.register_task(f"benchmarks/Own{index}-v0", "radar/QuietTracking-v0", **part).id
    for index, (what, part) in enumerate(_PARTS.items())
}
