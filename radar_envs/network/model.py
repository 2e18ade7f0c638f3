"""The settings in the units and derived forms that the kernels use."""

import math

import numpy as np

from radar_envs.network.config import NetworkSettings, poisson_bound
from radar_envs.network.maths.records import Records, record
from radar_envs.network.sensors.link_budget import detectable_range_m
from radar_envs.network.targets import Traffic

_COPIED = (
    "step_s", "steps_per_epoch", "n_epochs", "n_nodes", "node_slots", "poisson_nodes",
    "mean_targets", "vertical_noise_ratio", "range_sigma_m", "detection_probability",
    "detections_per_target", "false_alarms_per_scan", "bearing_gate_sigmas",
    "bearings_update_tracks", "latency_median_s", "latency_sigma", "in_order_link",
    "unclassified_radar_weight", "gospa_cutoff_m",
)  # fmt: skip


def describe_model(config: NetworkSettings, traffic: Traffic) -> Records:
    """A one-element array of constants. Its dtype is the same for all settings."""
    radius_m = 1000 * config.coverage_radius_km
    survival = math.exp(-config.death_rate_per_s * config.step_s)
    speed_m_s, climb_m_s, ceiling_m = _flight_envelope(traffic)
    speed_sigma_m_s = config.birth_speed_sigma_m_s or max(0.6 * speed_m_s, 5.0)
    climb_sigma_m_s = max(climb_m_s, config.vertical_noise_ratio * speed_sigma_m_s / 2, 0.1)
    # Births in a node's coverage, and entries across its edge (perimeter × mean speed / π).
    turnover = 1 - survival + 2 * speed_sigma_m_s * config.step_s / (math.pi * radius_m)
    births = max(config.mean_covered_targets * turnover, 1e-3)
    newborn = config.detection_probability * births
    signal_range_m = detectable_range_m(config, config.signal_power_w, config.signal_frequency_ghz)
    values = {name: getattr(config, name) for name in _COPIED} | {
        "region_m": 1000.0 * config.region_km,
        "coverage_radius_m": radius_m,
        "esm_radius_m": 1000.0 * (config.esm_radius_km or config.coverage_radius_km),
        "ceiling_m": ceiling_m,
        "targets_per_disc": config.target_density_per_km2 * math.pi * radius_m**2 / 1e6,
        "coverage_volume_m3": math.pi * radius_m**2 * ceiling_m,
        "survival_probability": survival,
        "births_per_step": births,
        "birth_velocity_covariance": np.square(
            [speed_sigma_m_s, 0, 0, speed_sigma_m_s, 0, climb_sigma_m_s]
        ),
        # Low enough that a lone plot always starts a tentative track, however dense the clutter.
        "least_existence": min(0.02, 0.25 * newborn / (newborn + config.false_alarms_per_scan)),
        "coast_limit_steps": math.floor(config.coast_limit_s / config.step_s + 1e-9),
        "angle_sigma_rad": math.radians(config.angle_sigma_deg),
        "bearing_sigma_rad": math.radians(config.bearing_sigma_deg),
        "intercept_probability": config.esm_frequency_overlap * config.esm_time_overlap,
        "signal_range_m": np.concatenate([[0.0], signal_range_m]),
        "learns_classes": config.classes == "learned",
        "oracle_classes": len(config.target_classes) if config.classes == "oracle" else 0,
        "state_track_slots": state_track_slots(config),
    }
    arrays = {name: np.asarray(value) for name, value in values.items()}
    dtype = record(**{name: (array.dtype, array.shape) for name, array in arrays.items()})
    return np.array([tuple(arrays.values())], dtype)


def state_track_slots(config: NetworkSettings) -> int:
    """Rows for fused tracks in the state: a tenth more than the targets will ever need."""
    return poisson_bound(1.1 * config.mean_targets + 1, 1e-9)


def _flight_envelope(traffic: Traffic) -> tuple[float, float, float]:
    """The speed, climb rate and height that a designer would expect of this airspace."""
    knots = traffic.recording.knots
    if not len(knots):
        ceiling_m = max(float(traffic.classes["altitude_m"].max()), 1000.0)
        return float(traffic.classes["speed_m_s"].max()), 0.0, ceiling_m
    east, north, up = knots["velocity_m_s"].T
    speed_m_s, climb_m_s = np.percentile([np.hypot(east, north), np.abs(up)], 90, axis=1)
    return speed_m_s, climb_m_s, max(np.percentile(knots["position_m"][:, 2], 99), 1000.0)
