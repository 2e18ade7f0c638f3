"""The built-in radar's job, as a user would write it, so that both tasks track as many plots."""

import numba
import numpy as np

import radar_envs

TASK = "benchmarks/OwnSensor-v0"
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


radar_envs.register_task(TASK, "radar/QuietTracking-v0", sensor=radar)
