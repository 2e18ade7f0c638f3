"""What a tracker believes about its sensor and its targets. It need not be true."""

from radar_envs.compiled.records import Record, f8, flag, i8
from radar_envs.tracking.measurements import Symmetric


class Assumptions(Record):
    step_s: f8
    survival_probability: f8  # through one step
    vertical_noise_ratio: f8
    targets_per_disc: f8
    births_per_step: f8  # in the coverage, and across its edge
    birth_velocity_covariance: Symmetric
    detection_probability: f8
    false_alarms_per_scan: f8
    coverage_volume_m3: f8
    range_sigma_m: f8
    angle_sigma_rad: f8
    intercept_probability: f8
    bearing_sigma_rad: f8
    bearing_gate_sigmas: f8
    bearings_update_tracks: flag
    least_existence: f8
    coast_limit_steps: i8
