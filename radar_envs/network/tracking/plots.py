"""Plots: one position for each cluster of detections, since a point-target PHD would count each."""

import math

from radar_envs.compiled.jit import compiled, inlined
from radar_envs.network.maths.algebra import (
    outer,
    plus,
    plus_diagonal,
    scale,
    store,
    trace,
    wrap_angle,
)
from radar_envs.network.maths.records import Record, Records, record
from radar_envs.network.maths.series import sine_and_cosine
from radar_envs.network.tracking.gaussians import put_symmetric

PLOT = record(
    range_m="f8",
    azimuth_rad="f8",
    elevation_rad="f8",
    detections="f8",
    position_m=("f8", 3),  # from the node
    covariance_m2=("f8", 6),
    variance_m2="f8",  # its trace
    intensity="f8",  # the denominator of Eq 22
    split_weight="f8",
    claimant="i8",
)

_GATE = 25.0  # χ² with 3 degrees of freedom: splits about one pair in 65,000


@compiled
def form_plots(plots: Records, detections: Records, model: Record) -> int:
    """Cluster detections that are in order of range. `plots` has room for one each."""
    reach_m = math.sqrt(2 * _GATE) * model.range_sigma_m
    per_m2, per_rad2 = model.range_sigma_m**-2, model.angle_sigma_rad**-2
    count = first_open = 0
    for detection in detections:
        while first_open < count and plots[first_open].range_m < detection.range_m - reach_m:
            first_open += 1
        nearest, least = count, _GATE
        for index in range(first_open, count):
            distance = _distance(plots[index], detection, per_m2, per_rad2)
            nearest, least = index if distance < least else nearest, min(distance, least)
        spare = plots[count]
        spare.range_m = spare.azimuth_rad = spare.elevation_rad = spare.detections = 0.0
        count += nearest == count
        plot = plots[nearest]
        plot.detections += 1
        share = 1 / plot.detections
        plot.range_m += share * (detection.range_m - plot.range_m)
        plot.azimuth_rad += share * wrap_angle(detection.azimuth_rad - plot.azimuth_rad)
        plot.elevation_rad += share * (detection.elevation_rad - plot.elevation_rad)
    for plot in plots[:count]:
        _convert(plot, model)
    return count


@inlined
def _distance(plot: Record, detection: Record, per_m2: float, per_rad2: float) -> float:
    angles = wrap_angle(detection.azimuth_rad - plot.azimuth_rad) ** 2
    angles += (detection.elevation_rad - plot.elevation_rad) ** 2
    ranges = (detection.range_m - plot.range_m) ** 2
    squared = ranges * per_m2 + angles * per_rad2
    return float(squared * plot.detections / (plot.detections + 1))


@inlined
def _convert(plot: Record, model: Record) -> None:
    """The unbiased Cartesian position of a centroid, and its covariance."""
    averaging = 1 / math.sqrt(plot.detections)
    range_sigma_m, angle_sigma = model.range_sigma_m * averaging, model.angle_sigma_rad * averaging
    east, north = sine_and_cosine(wrap_angle(plot.azimuth_rad))
    up, ground = sine_and_cosine(plot.elevation_rad)
    sight = east * ground, north * ground, up
    unbias = 1 + angle_sigma**2 / 2  # each noisy angle shortens the mean by this much
    x_m, y_m, z_m = scale(sight, plot.range_m * unbias)
    store(plot.position_m, (x_m * unbias, y_m * unbias, z_m))

    across_m = plot.range_m * angle_sigma
    radial = scale(sight, range_sigma_m)
    sideways = scale((north, -east, 0.0), across_m * ground)
    upward = scale((-east * up, -north * up, ground), across_m)
    covariance = plus(outer(radial, radial), plus(outer(sideways, sideways), outer(upward, upward)))
    # Second-order terms, which matter overhead; the floor bounds the condition number.
    curved_m2 = (across_m**2 + range_sigma_m**2) * (angle_sigma**2 + 1e-5)
    covariance = plus_diagonal(covariance, (curved_m2, curved_m2, curved_m2))
    put_symmetric(plot.covariance_m2, 0, covariance)
    plot.variance_m2 = trace(covariance)
