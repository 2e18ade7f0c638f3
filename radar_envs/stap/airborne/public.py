"""StapTracking's tables. Positions are metres north and east of the terrain's origin."""

import numpy as np

from radar_envs.simulator import Terms
from radar_envs.stap.airborne.settings import TrackingSettings
from radar_envs.stap.airborne.state import Batch
from radar_envs.stap.airborne.tracker import worth_reporting
from radar_envs.tracking.gaussians import POSITION, POSITION_COVARIANCE, VELOCITY


def batch_table(name: str, batch: Batch, config: TrackingSettings) -> Terms:
    columns = _TABLES[name](batch, config)
    return {
        key: np.where(columns["present"], each, each.dtype.type(0)) for key, each in columns.items()
    }


def _aircraft(batch: Batch, config: TrackingSettings) -> Terms:
    worlds = batch.worlds[:, None]
    return {
        "present": np.ones(worlds.shape, bool),
        **{name: worlds[name] for name in ("time_s", "north_m", "east_m", "pulses")},
        "heading_deg": np.degrees(worlds["heading_rad"]) % 360,
    }


def _detections(batch: Batch, config: TrackingSettings) -> Terms:
    found = batch.detections
    return {
        "present": np.arange(found.shape[1]) < batch.worlds["n_detections"][:, None],
        **{name: found[name] for name in ("north_m", "east_m", "closing_m_s")},
        "cross_range_std_m": np.sqrt(found["cross_variance_m2"]),
        "amf": found["statistic"],
    }


def _tracks(batch: Batch, config: TrackingSettings) -> Terms:
    tracks, table = batch.tracks, batch.tracks["table"]
    spread_m = np.sqrt(table[..., POSITION_COVARIANCE] + table[..., POSITION_COVARIANCE + 3])
    return {
        "present": np.arange(tracks.shape[1]) < batch.worlds["n_tracks"][:, None],
        "id": tracks["id"],
        "north_m": table[..., POSITION],
        "east_m": table[..., POSITION + 1],
        "north_m_s": table[..., VELOCITY],
        "east_m_s": table[..., VELOCITY + 1],
        "spread_m": spread_m,
        "existence": tracks["existence"],
        "reported": worth_reporting(tracks["existence"], spread_m, config.gospa_cutoff_m),
    }


def _targets(batch: Batch, config: TrackingSettings) -> Terms:
    vehicles = batch.vehicles
    velocity = vehicles["moving"] * vehicles["speed_m_s"] * np.exp(1j * vehicles["heading_rad"])
    return {
        "present": vehicles["present"],
        "id": vehicles["id"],
        "north_m": vehicles["position_m"][..., 0],
        "east_m": vehicles["position_m"][..., 1],
        "north_m_s": velocity.real,
        "east_m_s": velocity.imag,
    }


_TABLES = {"aircraft": _aircraft, "detections": _detections, "tracks": _tracks, "targets": _targets}
