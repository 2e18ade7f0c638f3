"""What sensors hand to trackers. Nothing in it says which target it came from."""

from typing import Annotated

from radar_envs.compiled.records import Array, Double3, Record, f4, f8, i4, i8

Symmetric = Annotated[Array, "f8", 6]  # the upper triangle of a 3×3 matrix, row by row


class Detection(Record):
    range_m: f4
    azimuth_rad: f4  # clockwise from north
    elevation_rad: f4


class Intercept(Record):
    bearing_rad: f4
    signal: i4


class Plot(Record):
    """One position for a cluster of detections."""

    first: Detection
    offsets: Double3  # of its detections from the first, summed
    detections: f8
    position_m: Double3  # from the node
    covariance_m2: Symmetric
    variance_m2: f8  # its trace
    intensity: f8  # the denominator of Eq 22
    split_weight: f8
    claimant: i8
