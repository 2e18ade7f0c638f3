"""The records and arrays that StapTracking's kernels work on."""

from typing import Annotated, NamedTuple

import numpy as np

from radar_envs.compiled.assignment import Matching, allocate_matching
from radar_envs.compiled.records import Array, Double3, Record, Records, f4, f8, flag, i4, i8, zeros
from radar_envs.compiled.strips import Point, Strips
from radar_envs.stap.airborne.settings import TrackingSettings
from radar_envs.tracking.gaussians import N_ROWS

AZIMUTHS = 32  # of each cell's horizon
SPARE_DETECTIONS = 32  # false alarms average 4.3 at most, and pass this once in 10¹⁸ dwells


class Assumptions(Record):
    """The tracker's picture of how vehicles move and hide."""

    noise_psd: f8  # of the acceleration, in m²/s³
    stray_s: f8  # between moves that no gate would hold, such as a turn at the area's edge
    exposed_s: f8  # before a vehicle hides
    hidden_s: f8
    stopped_share: f8  # of the hidden vehicles
    mean_square_speed: f8


class Model(Record):
    """The settings as the kernels take them."""

    duration_s: f8
    radius_m: f8
    height_m: f8
    start_distance_m: f8
    standoff_m: f8
    highest_ground_m: f8  # of any that can hide the area
    stay_s: f8
    drive_s: f8
    stop_s: f8
    max_speed_m_s: f8
    wander_rad: f8
    vehicles: f8
    snr: f8
    cnr: f8
    threshold: f8
    false_alarm_probability: f8
    cutoff_m: f8
    beams: i8
    cell_m: f8
    assumed: Assumptions


class Cell(Record):
    """A square of land in the area, over which the unseen vehicles are kept."""

    north_m: f8
    east_m: f8
    height_m: f8
    share: f8  # of the area's land
    north_neighbour: i4  # itself where there is none
    east_neighbour: i4
    # Towards each azimuth, the slopes of sight at which none of it and all of it is visible.
    horizon: Annotated[Array, "f4", AZIMUTHS, 2]


class Tables(NamedTuple):
    """What all worlds share."""

    model: Records[Model]  # one
    cells: Records[Cell]
    cell_at: Array  # the nearest cell to each square of the area's grid
    dwells_s: Array
    sinr_loss: Array  # see `notch.py` for these three
    detection: Array
    search: Array


class World(Record):
    """The aircraft, its fan of beams, and the score."""

    time_s: f8
    north_m: f8
    east_m: f8
    heading_rad: f8
    crashed: flag
    side: f8  # 1 where the area is to the right, and -1 to the left
    tilt_sine: f8
    first_beam_rad: f8  # as phase steps
    beam_step_rad: f8
    beam_rad: f8  # of the last dwell
    pulses: i8
    step_s: f8
    n_tracks: i8
    n_detections: i8
    vehicles_made: i8
    tracks_made: i8
    gospa_m: f8
    missed: f8
    false: f8
    step_cost_m_s: f8  # GOSPA integrated over the last step
    cost_m_s: f8  # and over the episode, like the next two
    missed_s: f8
    false_s: f8
    dwells: i8


class Vehicle(Record):
    position_m: Double3  # north, east and 0
    heading_rad: f8
    speed_m_s: f8
    present: flag
    moving: flag
    id: i8


class Track(Record):
    table: Annotated[Array, "f8", N_ROWS]  # a Gaussian over north and east
    existence: f8
    strayed: f8  # the probability that its vehicle exists, but has turned out of the Gaussian
    exposed: f8  # that it is not stopped, nor in a notch or shadow that the Gaussian does not show
    chance: f8  # of detecting it in this dwell, if it exists
    id: i8


class Detection(Record):
    north_m: f8
    east_m: f8
    closing_m_s: f8  # over the ground
    cross_variance_m2: f8
    speed_variance: f8
    statistic: f8  # the AMF's output
    used: flag


class Belief(Record):
    """One cell in one world."""

    unseen: f4
    across_rad: f4
    visible: f4
    snr: f4  # under a beam that points at it


class Estimate(Record):
    position_m: Double3


class Batch(NamedTuple):
    """Every array has a leading world axis."""

    worlds: Records[World]
    streams: (
        Array  # one for the traffic and one for the radar, so that no policy changes the traffic
    )
    vehicles: Array
    tracks: Array
    detections: Array
    beliefs: Array

    @classmethod
    def empty(cls, config: TrackingSettings, n_worlds: int, n_cells: int) -> "Batch":
        slots = 2 * config.vehicles
        return cls(
            zeros(n_worlds, World),
            np.zeros((n_worlds, 2, 1), np.uint64),
            np.zeros((n_worlds, slots), Vehicle.dtype),
            np.zeros((n_worlds, config.track_slots), Track.dtype),
            np.zeros((n_worlds, slots + SPARE_DETECTIONS), Detection.dtype),
            np.zeros((n_worlds, n_cells), Belief.dtype),
        )


class Scratch(NamedTuple):
    """One thread's working memory."""

    matching: Matching
    estimates: Records[Estimate]
    strips: Strips
    found: Array
    counted: Array

    @classmethod
    def empty(cls, vehicle_slots: int, track_slots: int) -> "Scratch":
        most = vehicle_slots + SPARE_DETECTIONS
        return cls(
            allocate_matching(max(most, track_slots), most * track_slots),
            zeros(track_slots, Estimate),
            Strips(np.zeros(2, np.int64), zeros(vehicle_slots, Point)),  # so few need one strip
            np.zeros(vehicle_slots, np.int64),
            np.zeros(vehicle_slots, bool),
        )
