"""The action and the observation of StapTracking."""

from enum import IntEnum
from typing import Any, NamedTuple

from radar_envs.stap.airborne.settings import DWELL_PULSES

LIMIT = 8.0  # every entry of an observation is held within ± this


class Action(IntEnum):
    BEAM = 0  # from the area's aft edge to its forward edge
    DWELL = 1  # an index into `DWELL_PULSES`
    COURSE = 2  # in steps of 30° clockwise from the bearing of the area's centre


class Bearing(IntEnum):
    """The entries for each beam position."""

    UNSEEN = 0  # the expected number of vehicles there that have no track
    VISIBLE = 1  # the share of them in line of sight
    DETECTION = 2  # and on: the chance of detecting one of them, with each dwell


class TrackState(IntEnum):
    """The entries for each track. An empty row is all zero."""

    EXISTENCE = 0
    BEAM = 1  # -1 and 1 are the area's edges, half a step beyond the first and last positions
    NORTH = 2  # from the area's centre, over its radius
    EAST = 3
    NORTH_SPEED = 4  # over `max_speed_m_s`
    EAST_SPEED = 5
    CLOSING_SPEED = 6
    SPREAD = 7  # the position's root-mean-square error, over `gospa_cutoff_m`
    SPEED_SPREAD = 8  # the velocity's, over `max_speed_m_s`
    BEAM_SPREAD = 9  # the standard deviation across the beam, in beamwidths
    DETECTION = 10  # and on: the chance of detecting it in the middle of the beam, with each dwell


class AircraftState(IntEnum):
    NORTH = 0  # from the area's centre, in units of 10 km
    EAST = 1
    DISTANCE = 2
    COURSE_COSINE = 3  # of the heading, clockwise from the bearing of the area's centre
    COURSE_SINE = 4
    BEAM_STEP = 5  # between beam positions, in beamwidths
    TIME_LEFT = 6  # as a share of the episode


BEARING_ENTRIES = Bearing.DETECTION + len(DWELL_PULSES)
TRACK_ENTRIES = TrackState.DETECTION + len(DWELL_PULSES)


class TrackingObservation(NamedTuple):
    """Views of the parts of flat observations, as arrays or tensors with any leading axes."""

    bearings: Any  # (beams, BEARING_ENTRIES)
    tracks: Any  # (track slots, TRACK_ENTRIES)
    aircraft: Any

    @classmethod
    def split(cls, flat: Any, beams: int) -> "TrackingObservation":
        lead, first, last = flat.shape[:-1], beams * BEARING_ENTRIES, -len(AircraftState)
        return cls(
            flat[..., :first].reshape(*lead, beams, BEARING_ENTRIES),
            flat[..., first:last].reshape(*lead, -1, TRACK_ENTRIES),
            flat[..., last:],
        )
