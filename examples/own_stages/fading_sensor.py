"""A radar whose detections fade with range. Score the baselines with it:

radar-envs compare fading_sensor:my/Fading-v0
"""

import numba
import numpy as np

import radar_envs


@numba.njit  # it works without this line too, only slower
def fading_radar(node, targets, rng):
    detections, count = np.empty((len(targets), 3)), 0
    for target in targets:
        snr = 50 * (node.coverage_radius_m / target.range_m) ** 4
        if rng.random() < 1e-6 ** (1 / (1 + snr)):  # Swerling 1, at one false alarm in a million
            detections[count, 0] = rng.normal(target.range_m, node.range_sigma_m)
            detections[count, 1] = rng.normal(target.azimuth_rad, node.angle_sigma_rad)
            detections[count, 2] = rng.normal(target.elevation_rad, node.angle_sigma_rad)
            count += 1
    return detections[:count]


radar_envs.register_task("my/Fading-v0", "radar/QuietTracking-v0", sensor=fading_radar)
