"""The area's terrain and cells, and the tables that all of StapTracking's worlds share."""

import functools
import math

import numpy as np
from scipy import ndimage

from radar_envs.compiled.jit import kernel
from radar_envs.compiled.records import Array, Records, zeros
from radar_envs.stap.airborne import notch
from radar_envs.stap.airborne.settings import TrackingSettings
from radar_envs.stap.airborne.sight import CENTRE, HORIZON_REACH_M, direction, horizon
from radar_envs.stap.airborne.state import AZIMUTHS, Assumptions, Cell, Model, Tables
from radar_envs.stap.terrain import AXIS_M, CELL_M, Terrain, load_terrain
from radar_envs.world.terrain import Region

GRID_CELLS = 20  # across the area

_POINTS = 4  # across a cell, at which its land and its horizon are sampled
_LEAST_LAND = 0.1
_STRAY_S, _CLEAR_S, _HIDDEN_S = 300.0, 40.0, 10.0  # halving or doubling any moves GOSPA by 2%


def area_terrain(config: TrackingSettings) -> Terrain:
    """A raster must cover the area. Beyond its edges, the nearest height continues."""
    rim = CENTRE + np.outer([0, 0.5, 1], config.area_radius_m * _circle(36)).ravel()
    where = f"within {config.area_radius_m / 1000:g} km of a point 21.8 km on bearing 40° from"
    return load_terrain(config, Region(tuple(rim.real), tuple(rim.imag), where))


def area_tables(config: TrackingSettings, terrain: Terrain) -> Tables:
    """Recent ones are kept, and shared between callers, who must not write to them."""
    return _tables(config.model_copy(update={"threads": 1}), terrain.digest())


@functools.lru_cache(maxsize=8)
def _tables(config: TrackingSettings, terrain_digest: int) -> Tables:
    terrain = area_terrain(config)
    models = _model(config, terrain)
    return Tables(
        models,
        *_cells(models, terrain),
        np.array(config.dwells_s),
        notch.sinr_loss_table(),
        notch.detection_table(config.false_alarm_probability),
        notch.search_table(config),
    )


def _model(config: TrackingSettings, terrain: Terrain) -> Records[Model]:
    distance_m = np.hypot(AXIS_M[:, None] - CENTRE.real, AXIS_M - CENTRE.imag)
    orbit = CENTRE + config.start_distance_m * _circle(4096)
    for name, ground_m in (
        ("under the orbit that it starts on", terrain.height_m[_squares(orbit)].max()),
        ("in the area", terrain.height_m[distance_m <= config.area_radius_m].max()),
    ):
        if ground_m >= config.platform_height_m:
            raise ValueError(
                f"the aircraft is under the ground: platform_height_m={config.platform_height_m:g}"
                f" is above sea level, and the ground {name} reaches {ground_m:,.0f} m"
            )
    models = zeros(1, Model)
    model, near = models[0], distance_m <= config.area_radius_m + HORIZON_REACH_M
    # Ground that is higher than the aircraft is taken to lie beyond it.
    model.highest_ground_m = min(terrain.height_m[near].max(), config.platform_height_m)
    model.duration_s, model.radius_m = config.duration_s, config.area_radius_m
    model.height_m, model.start_distance_m = config.platform_height_m, config.start_distance_m
    model.standoff_m = config.standoff_m
    model.stay_s, model.drive_s = config.mean_stay_s, config.mean_drive_s
    model.stop_s, model.max_speed_m_s = config.mean_stop_s, config.max_speed_m_s
    model.wander_rad, model.vehicles = math.radians(config.wander_deg), config.vehicles
    model.snr, model.cnr = 10 ** (config.snr_db / 10), 10 ** (config.cnr_db / 10)
    model.false_alarm_probability = config.false_alarm_probability
    model.threshold = notch.amf_threshold(config.false_alarm_probability)
    model.cutoff_m, model.beams = config.gospa_cutoff_m, config.beams
    model.cell_m = 2 * config.area_radius_m / GRID_CELLS
    _assume(model.assumed, config)
    return models


def _assume(assumed: Assumptions, config: TrackingSettings) -> None:
    stops_per_s = (config.mean_stop_s > 0) / (config.mean_drive_s + config.mean_stop_s)
    assumed.mean_square_speed = 13 / 27 * config.max_speed_m_s**2
    # Wandering turns the velocity, and stopping and starting jolt it.
    jolts = math.radians(config.wander_deg) ** 2 / 2 + stops_per_s
    assumed.noise_psd = assumed.mean_square_speed * jolts + 0.01
    assumed.stray_s, assumed.hidden_s = _STRAY_S, _HIDDEN_S
    assumed.exposed_s = 1 / (stops_per_s + 1 / _CLEAR_S)
    assumed.stopped_share = stops_per_s * assumed.exposed_s


def _cells(models: Records[Model], terrain: Terrain) -> tuple[Records[Cell], Array]:
    radius_m, count = models[0].radius_m, GRID_CELLS * _POINTS
    axis_m = (radius_m * ((2 * np.arange(count) + 1) / count - 1)).reshape(GRID_CELLS, _POINTS)
    offsets = (axis_m[:, None, :, None] + 1j * axis_m[:, None]).reshape(GRID_CELLS, GRID_CELLS, -1)
    inside = np.abs(offsets) <= radius_m
    land = inside & ~terrain.is_sea[_squares(CENTRE + offsets)]
    if land.sum() < _LEAST_LAND * inside.sum():
        raise ValueError("under a tenth of the area is land, so no vehicle can drive: move origin")
    used = land.any(axis=2)
    nearest = ndimage.distance_transform_edt(~used, return_distances=False, return_indices=True)
    numbers = np.cumsum(used).reshape(used.shape) - 1
    places, weights = CENTRE + offsets[used], land[used] / land[used].sum(axis=1, keepdims=True)

    cells = zeros(len(places), Cell)
    middles = np.vecdot(weights, places)
    cells["north_m"][:], cells["east_m"][:] = middles.real, middles.imag
    cells["height_m"][:] = np.vecdot(weights, terrain.height_m[_squares(places)])
    cells["share"][:] = land[used].sum(axis=1) / land.sum()
    padded = np.pad(np.where(used, numbers, -1), (0, 1), constant_values=-1)
    for name, beside in (("north_neighbour", padded[1:, :-1]), ("east_neighbour", padded[:-1, 1:])):
        cells[name][:] = np.where(beside < 0, numbers, beside)[used]
    slopes = np.empty((*places.shape, AZIMUTHS))
    _trace_area_horizons(slopes, places, models, terrain)
    mean = np.einsum("cp,cpa->ca", weights, slopes)
    variance = np.einsum("cp,cpa->ca", weights, (slopes - mean[:, None]) ** 2)
    reach = np.sqrt(3 * variance) + 1e-3  # of the uniform distribution that is as wide
    cells["horizon"][:] = np.stack([mean - reach, mean + reach], axis=-1)
    return cells, numbers[tuple(nearest)]


@kernel
def _trace_area_horizons(
    out: Array, places: Array, models: Records[Model], terrain: Terrain
) -> None:
    for cell in range(out.shape[0]):
        for point in range(out.shape[1]):
            for azimuth in range(AZIMUTHS):
                away = direction(2 * math.pi * azimuth / AZIMUTHS)
                out[cell, point, azimuth] = horizon(
                    terrain, models[0], places[cell, point], away, 0.02
                )


def _circle(points: int) -> Array:
    return np.exp(2j * np.pi * np.arange(points) / points)


def _squares(places: Array) -> tuple[Array, Array]:
    """The terrain's nearest row and column."""
    north, east = (np.rint((part - AXIS_M[0]) / CELL_M) for part in (places.real, places.imag))
    return north.clip(0, len(AXIS_M) - 1).astype(int), east.clip(0, len(AXIS_M) - 1).astype(int)
