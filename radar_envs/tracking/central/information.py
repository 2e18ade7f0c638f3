"""Many measurements of one track, summed in information form and applied as one update.

Each is linearised about the track's prediction, so the sum is the extended Kalman update with all
of them at once, and costs no more than three scalar updates.
"""

from radar_envs.compiled import lanes
from radar_envs.compiled.algebra import (
    Matrix,
    Vector,
    add,
    apply,
    dot,
    invert_symmetric,
    outer,
    plus,
    plus_diagonal,
    scale,
    store,
    vector,
)
from radar_envs.compiled.jit import compiled
from radar_envs.compiled.lanes import get
from radar_envs.compiled.records import Array, Double3, Record
from radar_envs.compiled.series import gaussian_falloff
from radar_envs.tracking.gaussians import (
    get_symmetric,
    predict,
    put_symmetric,
    read,
    swapped,
    update_along,
    write,
)
from radar_envs.tracking.measurements import Symmetric
from radar_envs.tracking.tracks import Track, set_probabilities

_NO_NOISE = 0.0, 0.0, 0.0


class Information(Record):
    """About a 3-vector, measured from a point of reference."""

    matrix: Symmetric
    pull: Double3


@compiled
def add_measurement(sums: Information, direction: Vector, offset: float, variance: float) -> None:
    """The vector lies `offset` from the reference, along `direction`."""
    weighted = scale(direction, 1 / variance)
    put_symmetric(sums.matrix, 0, plus(get_symmetric(sums.matrix, 0), outer(weighted, direction)))
    store(sums.pull, add(vector(sums.pull), scale(weighted, offset)))


@compiled
def add_information(sums: Information, more: Information) -> None:
    put_symmetric(
        sums.matrix, 0, plus(get_symmetric(sums.matrix, 0), get_symmetric(more.matrix, 0))
    )
    store(sums.pull, add(vector(sums.pull), vector(more.pull)))


@compiled
def is_empty(sums: Information) -> bool:
    return sums.matrix[0] + sums.matrix[3] + sums.matrix[5] == 0


@compiled
def solve_information(sums: Information) -> tuple[Vector, Matrix]:
    """The least-squares offset, and its covariance, which is vast along what was not measured."""
    least = 1e-9 * (sums.matrix[0] + sums.matrix[3] + sums.matrix[5]) + 1e-12
    covariance, _ = invert_symmetric(
        plus_diagonal(get_symmetric(sums.matrix, 0), (least, least, least))
    )
    return apply(covariance, vector(sums.pull)), covariance


@compiled
def apply_information(
    track: Track, sums: Information, reference: Vector, of_velocity: bool
) -> None:
    """Update every motion model and its probability. It uses up `sums`."""
    least = 1e-9 * (sums.matrix[0] + sums.matrix[3] + sums.matrix[5])
    weights = get(track.probabilities, 0)
    for _ in range(3):  # each pivot of an LDLᵀ factoring is one independent measurement
        rows = get_symmetric(sums.matrix, 0)
        axis = 0 if rows[0][0] > max(rows[1][1], rows[2][2]) else 1 + int(rows[2][2] > rows[1][1])
        precision = rows[axis][axis]
        if precision <= least:
            break
        direction, offset = scale(rows[axis], 1 / precision), sums.pull[axis] / precision
        add_measurement(sums, direction, offset, -1 / precision)
        prior = read(track.mixture)
        posterior, innovation, sharpness = update_along(
            swapped(prior) if of_velocity else prior,
            direction,
            dot(direction, reference) + offset,
            1 / precision,
        )
        write(track.mixture, swapped(posterior) if of_velocity else posterior)
        weights *= (gaussian_falloff(innovation * innovation * sharpness) + 1e-30) * lanes.sqrt(
            sharpness
        )
    set_probabilities(track, weights)


@compiled
def shift_in_time(table: Array, by_s: float) -> None:
    """Along a straight line, and reversibly: a late measurement updates the track as it was."""
    write(table, predict(read(table), 0.0, _NO_NOISE, by_s))
