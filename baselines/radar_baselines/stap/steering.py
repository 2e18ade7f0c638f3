"""Choosing StapTracking's course: a fixed orbit, or towards where the area is seen best."""

import numpy as np
from numpy.typing import NDArray

from radar_baselines.stap.median import Floats
from radar_envs.stap.airborne import settings
from radar_envs.stap.airborne.area import area_tables, area_terrain
from radar_envs.stap.airborne.layout import AircraftState
from radar_envs.stap.airborne.motion import FLARE_M
from radar_envs.stap.airborne.settings import COURSES, REFERENCE_RANGE_M, TrackingSettings
from radar_envs.stap.airborne.sight import CENTRE
from radar_envs.stap.airborne.state import AZIMUTHS
from radar_envs.stap.clutter import DROP_PER_M2
from radar_envs.stap.terrain import AXIS_M, BLOCK_CELLS, CELL_M

CLOCKWISE = 3 * COURSES // 4  # the course that keeps the area abeam, to the right

_ORBIT_SLACK_M = 200.0
_BEARINGS, _DISTANCES = 72, 40
_CLEARANCE_M = 100.0
# Nose or tail on, the arrays miss the area, and the tracks that are lost take long to win back.
_BLIND_SINE, _BLIND_WORTH = 0.6, -1.0


def orbit_course(aircraft: Floats, orbit_m: float) -> NDArray[np.integer]:
    """Clockwise, and 30° in or out until the distance is right."""
    excess_m = aircraft[:, AircraftState.DISTANCE] * REFERENCE_RANGE_M - orbit_m
    return CLOCKWISE + (excess_m > _ORBIT_SLACK_M) - (excess_m < -_ORBIT_SLACK_M)


class Navigator:
    """Plans the flight by dynamic programming over bearing, distance and course.

    A moment is worth the visible share of the area, less what distance and scanning off broadside
    lose. It uses the terrain's map, which the tracker has too, and avoids high ground.
    """

    def __init__(
        self, config: TrackingSettings, horizon_s: float, best_m: float, shadow_weight: float
    ) -> None:
        farthest_m = 1.2 * max(config.start_distance_m, best_m)
        self._distances_m = np.linspace(farthest_m / _DISTANCES, farthest_m, _DISTANCES)
        outwards = np.exp(2j * np.pi * np.arange(_BEARINGS) / _BEARINGS)
        places = outwards[:, None] * self._distances_m
        courses = np.exp(2j * np.pi * np.arange(COURSES) / COURSES)
        visible, safe = _survey(config, places)
        ranging = np.minimum(self._distances_m / best_m, best_m / self._distances_m)
        # As the autopilot bends them, outside the stand-off circle.
        room = np.maximum((self._distances_m[:, None] - config.standoff_m) / FLARE_M, -0.5)
        inwards = np.minimum(courses.real, room if config.standoff_m else np.ones_like(room))
        courses = inwards + 1j * np.copysign(np.sqrt(1 - inwards**2), courses.imag)
        worth = (visible**shadow_weight * ranging)[..., None] * np.abs(courses.imag) ** 1.5
        worth[:, np.abs(courses.imag) < _BLIND_SINE] = _BLIND_WORTH
        worth[~safe] = -100

        leg_s = 360 / COURSES / settings.TURN_RATE_DEG_S  # in which it can turn by one course
        ends = places[..., None] - outwards[:, None, None] * courses * settings.SPEED_M_S * leg_s
        corners = self._corners(ends)
        self._values = value = worth
        for _ in range(round(horizon_s / leg_s)):
            best = np.max([np.roll(value, turn, axis=2) for turn in (-1, 0, 1)], axis=0)
            onward = sum(
                share * best[bearing, ring, np.arange(COURSES)] for bearing, ring, share in corners
            )
            self._values = value = worth + onward

    def course(self, aircraft: Floats) -> NDArray[np.integer]:
        """The best of the present course and the two beside it."""
        north, east = aircraft[:, AircraftState.NORTH], aircraft[:, AircraftState.EAST]
        corners = self._corners((north + 1j * east) * REFERENCE_RANGE_M)
        values = sum(
            share[:, None] * self._values[bearing, ring] for bearing, ring, share in corners
        )
        now_rad = np.arctan2(
            aircraft[:, AircraftState.COURSE_SINE], aircraft[:, AircraftState.COURSE_COSINE]
        )
        near = (
            np.rint(now_rad / (2 * np.pi) * COURSES).astype(int)[:, None] + np.arange(-1, 2)
        ) % COURSES
        return near[np.arange(len(near)), np.take_along_axis(values, near, 1).argmax(axis=1)]

    def _corners(self, places: NDArray[np.inexact]) -> list[tuple[NDArray, ...]]:
        """The four grid points around each place, and their shares."""
        bearing = np.angle(places) / (2 * np.pi) * _BEARINGS % _BEARINGS
        ring = (np.abs(places) / self._distances_m[0] - 1).clip(0, _DISTANCES - 1.001)
        return [
            (
                (bearing.astype(int) + turn) % _BEARINGS,
                ring.astype(int) + out,
                np.abs(1 - turn - bearing % 1) * np.abs(1 - out - ring % 1),
            )
            for turn in (0, 1)
            for out in (0, 1)
        ]


def _survey(
    config: TrackingSettings, places: NDArray[np.inexact]
) -> tuple[Floats, NDArray[np.bool_]]:
    """The share of the area that is visible from each place, and whether the place is safe."""
    terrain = area_terrain(config)
    cells = area_tables(config, terrain).cells
    offsets = places[..., None] + CENTRE - cells["north_m"] - 1j * cells["east_m"]
    distance_m = np.abs(offsets) + 1
    slope = (config.platform_height_m - cells["height_m"]) / distance_m - distance_m * DROP_PER_M2
    azimuth = np.rint(np.angle(offsets) / (2 * np.pi) * AZIMUTHS).astype(int) % AZIMUTHS
    none, whole = np.moveaxis(cells["horizon"][np.arange(len(cells)), azimuth], -1, 0)
    visible = ((slope - none) / (whole - none)).clip(0, 1) @ cells["share"]
    rows, columns = (
        ((part - AXIS_M[0]) / CELL_M / BLOCK_CELLS).clip(0, len(terrain.ceiling_m) - 1).astype(int)
        for part in ((places + CENTRE).real, (places + CENTRE).imag)
    )
    return visible, terrain.ceiling_m[rows, columns] < config.platform_height_m - _CLEARANCE_M
