"""Plots: one position for each cluster of detections, since a point-target PHD would count each."""

import math

from radar_envs.compiled.algebra import (
    Vector,
    add,
    outer,
    plus,
    plus_diagonal,
    scale,
    store,
    subtract,
    trace,
    vector,
    wrap_angle,
)
from radar_envs.compiled.jit import compiled
from radar_envs.compiled.records import (
    Records,
    assign,
)
from radar_envs.compiled.series import sine_and_cosine
from radar_envs.tracking.assumptions import Assumptions
from radar_envs.tracking.gaussians import put_symmetric
from radar_envs.tracking.measurements import Detection, Plot

_GATE = 25.0  # χ² with 3 degrees of freedom: splits about one pair in 65,000


@compiled
def form_plots(plots: Records[Plot], detections: Records[Detection], assumed: Assumptions) -> int:
    """Cluster detections that are in order of range. `plots` has room for one each.

    A detection joins the plot whose first detection is nearest, if that is within the gate.
    """
    reach_m = math.sqrt(2 * _GATE) * assumed.range_sigma_m
    per_m2, per_rad2 = 0.5 * assumed.range_sigma_m**-2, 0.5 * assumed.angle_sigma_rad**-2
    count = first_open = 0
    for detection in detections:
        spare = plots[count]
        assign(spare.first, detection)
        spare.detections = 0.0
        store(spare.offsets, (0.0, 0.0, 0.0))
        while plots[first_open].first.range_m < detection.range_m - reach_m:
            first_open += 1
        nearest, least = count, _GATE
        for index in range(first_open, count):
            range_m, azimuth_rad, elevation_rad = _offset(detection, plots[index].first)
            distance = range_m**2 * per_m2 + (azimuth_rad**2 + elevation_rad**2) * per_rad2
            nearest, least = index if distance < least else nearest, min(distance, least)
        count += nearest == count
        plot = plots[nearest]
        plot.detections += 1
        store(plot.offsets, add(vector(plot.offsets), _offset(detection, plot.first)))
    for plot in plots[:count]:
        _convert(plot, assumed)
    return count


@compiled
def _offset(detection: Detection, origin: Detection) -> Vector:
    range_m, azimuth_rad, elevation_rad = subtract(_polar(detection), _polar(origin))
    return range_m, wrap_angle(azimuth_rad), elevation_rad


@compiled
def _polar(detection: Detection) -> Vector:
    return vector((detection.range_m, detection.azimuth_rad, detection.elevation_rad))


@compiled
def _convert(plot: Plot, assumed: Assumptions) -> None:
    """The unbiased Cartesian position of a centroid, and its covariance."""
    centroid = add(_polar(plot.first), scale(vector(plot.offsets), 1 / plot.detections))
    range_m, azimuth_rad, elevation_rad = centroid
    averaging = 1 / math.sqrt(plot.detections)
    range_sigma_m, angle_sigma = (
        assumed.range_sigma_m * averaging,
        assumed.angle_sigma_rad * averaging,
    )
    east, north = sine_and_cosine(wrap_angle(azimuth_rad))
    up, ground = sine_and_cosine(elevation_rad)
    sight = east * ground, north * ground, up
    unbias = 1 + angle_sigma**2 / 2  # each noisy angle shortens the mean by this much
    x_m, y_m, z_m = scale(sight, range_m * unbias)
    store(plot.position_m, (x_m * unbias, y_m * unbias, z_m))

    across_m = range_m * angle_sigma
    radial = scale(sight, range_sigma_m)
    sideways = scale((north, -east, 0.0), across_m * ground)
    upward = scale((-east * up, -north * up, ground), across_m)
    covariance = plus(outer(radial, radial), plus(outer(sideways, sideways), outer(upward, upward)))
    # Second-order terms, which matter overhead; the floor bounds the condition number.
    curved_m2 = (across_m**2 + range_sigma_m**2) * (angle_sigma**2 + 1e-5)
    covariance = plus_diagonal(covariance, (curved_m2, curved_m2, curved_m2))
    put_symmetric(plot.covariance_m2, 0, covariance)
    plot.variance_m2 = trace(covariance)
