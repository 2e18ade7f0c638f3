"""What a user's sensor and tracker are given. All are copies, so neither can spoil a world."""

from typing import Annotated, NamedTuple

from radar_envs.compiled.records import Array, Double3, Record, Records, f8, flag, i8
from radar_envs.tracking.measurements import Detection, Intercept


class NodeInfo(Record):
    """A node and its settings: the true ones for a sensor, and the assumed ones for a tracker."""

    id: i8
    mode: i8
    time_s: f8  # since the epoch began
    step_s: f8
    position_m: Double3
    coverage_radius_m: f8
    detection_probability: f8
    false_alarms_per_scan: f8
    range_sigma_m: f8
    angle_sigma_rad: f8
    bearing_sigma_rad: f8


class TargetInView(Record):
    """The truth about a target. Its range and angles are from the node."""

    id: i8
    class_index: i8
    signal: i8  # 0 while it is silent
    position_m: Double3
    velocity_m_s: Double3
    range_m: f8
    azimuth_rad: f8
    elevation_rad: f8


class ScanPlot(Record):
    """A cluster of detections, as one position in the region."""

    position_m: Double3
    covariance_m2: Annotated[Array, "f8", 3, 3]


class Scan(NamedTuple):
    """One node's measurements in one step."""

    plots: Records[ScanPlot]
    detections: Records[Detection]
    intercepts: Records[Intercept]


class TrackEstimate(Record):
    """One track of a user's tracker. Only the confirmed reach the fusion centre."""

    id: i8  # its own choice: at least 0, lasting, and unique within the node
    state: Annotated[Array, "f8", 6]  # east, north and up in the region, then their rates
    covariance: Annotated[Array, "f8", 6, 6]
    confirmed: flag
    coast_steps: i8  # since its last detection
    notes: Annotated[Array, "f8", 4]  # for the tracker alone
