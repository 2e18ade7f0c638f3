"""Kalman filtering of position and velocity, for one Gaussian or one for each motion model.

A Gaussian is stored as a table of 27 rows. Mixtures are merged through their raw moments, which
add linearly and so keep the spread of the means.
"""

from typing import Annotated, Any, NamedTuple

from radar_envs.compiled.algebra import (
    Matrix,
    Number,
    Vector,
    add,
    apply,
    dot,
    invert_symmetric,
    minus,
    outer,
    plus,
    plus_diagonal,
    rotate,
    rotate_columns,
    rotate_rows,
    scale,
    subtract,
    times_transpose,
    transpose,
)
from radar_envs.compiled.jit import compiled
from radar_envs.compiled.lanes import get, put
from radar_envs.compiled.records import (
    Array,
    Record,
)
from radar_envs.world.motion import N_MODELS, coordinated_turn

POSITION, VELOCITY, POSITION_COVARIANCE, CROSS_COVARIANCE, VELOCITY_COVARIANCE = 0, 3, 6, 12, 21
N_ROWS = 27


class Single(Record):
    table: Annotated[Array, "f8", N_ROWS]


class Mixture(Record):
    table: Annotated[Array, "f8", N_ROWS, N_MODELS]


class Gaussian(NamedTuple):
    position: Vector
    velocity: Vector
    pp: Matrix  # the covariance's blocks: position with position,
    pv: Matrix  # position with velocity,
    vv: Matrix  # and velocity with velocity


@compiled
def get_vector(table: Any, row: int) -> Vector:
    return get(table, row), get(table, row + 1), get(table, row + 2)


@compiled
def put_vector(table: Any, row: int, a: Vector) -> None:
    put(table, row, a[0])
    put(table, row + 1, a[1])
    put(table, row + 2, a[2])


@compiled
def get_symmetric(table: Any, row: int) -> Matrix:
    x, (yy, yz, zz) = get_vector(table, row), get_vector(table, row + 3)
    return x, (x[1], yy, yz), (x[2], yz, zz)


@compiled
def put_symmetric(table: Any, row: int, a: Matrix) -> None:
    put_vector(table, row, a[0])
    put_vector(table, row + 3, (a[1][1], a[1][2], a[2][2]))


@compiled
def read(table: Any) -> Gaussian:
    cross = CROSS_COVARIANCE
    return Gaussian(
        get_vector(table, POSITION),
        get_vector(table, VELOCITY),
        get_symmetric(table, POSITION_COVARIANCE),
        (get_vector(table, cross), get_vector(table, cross + 3), get_vector(table, cross + 6)),
        get_symmetric(table, VELOCITY_COVARIANCE),
    )


@compiled
def write(table: Any, gaussian: Gaussian) -> None:
    put_vector(table, POSITION, gaussian.position)
    put_vector(table, VELOCITY, gaussian.velocity)
    put_symmetric(table, POSITION_COVARIANCE, gaussian.pp)
    for axis in range(3):
        put_vector(table, CROSS_COVARIANCE + 3 * axis, gaussian.pv[axis])
    put_symmetric(table, VELOCITY_COVARIANCE, gaussian.vv)


@compiled
def raw_moments(gaussian: Gaussian) -> Gaussian:
    """Second moments about the origin, in place of covariances."""
    p, v, pp, pv, vv = gaussian
    return Gaussian(p, v, plus(pp, outer(p, p)), plus(pv, outer(p, v)), plus(vv, outer(v, v)))


@compiled
def from_raw_moments(moments: Gaussian) -> Gaussian:
    p, v, pp, pv, vv = moments
    return Gaussian(p, v, minus(pp, outer(p, p)), minus(pv, outer(p, v)), minus(vv, outer(v, v)))


@compiled
def write_moments(moments: Any, table: Any) -> None:
    """Write the raw moments of the Gaussian in `table`."""
    write(moments, raw_moments(read(table)))


@compiled
def predict(prior: Gaussian, turn_rad_s: Number, noise_psd: Vector, step_s: float) -> Gaussian:
    """A coordinated turn with white acceleration noise of the given density on each axis."""
    move, turn = coordinated_turn(turn_rad_s, step_s)
    moved_pv = plus(prior.pv, rotate_columns(move, prior.vv))
    pp = plus(
        prior.pp, plus(rotate_columns(move, transpose(prior.pv)), rotate_rows(move, moved_pv))
    )
    vv = rotate_columns(turn, rotate_rows(turn, prior.vv))
    return Gaussian(
        add(prior.position, rotate(move, prior.velocity)),
        rotate(turn, prior.velocity),
        plus_diagonal(pp, scale(noise_psd, step_s**3 / 3)),
        plus_diagonal(rotate_rows(turn, moved_pv), scale(noise_psd, step_s**2 / 2)),
        plus_diagonal(vv, scale(noise_psd, step_s)),
    )


@compiled
def update(prior: Gaussian, position_m: Vector, covariance_m2: Matrix) -> Gaussian:
    """The Kalman update with a measured position."""
    precision, _ = invert_symmetric(plus(prior.pp, covariance_m2))
    innovation = subtract(position_m, prior.position)
    vp = transpose(prior.pv)
    position_gain = times_transpose(prior.pp, precision)
    velocity_gain = times_transpose(vp, precision)
    return Gaussian(
        add(prior.position, apply(position_gain, innovation)),
        add(prior.velocity, apply(velocity_gain, innovation)),
        minus(prior.pp, times_transpose(position_gain, prior.pp)),
        minus(prior.pv, times_transpose(position_gain, vp)),
        minus(prior.vv, times_transpose(velocity_gain, vp)),
    )


@compiled
def update_along(
    prior: Gaussian, direction: Vector, offset_m: float, variance_m2: float
) -> tuple[Gaussian, Number, Number]:
    """The update with one measured coordinate, and the innovation with its precision."""
    with_position, with_velocity = apply(prior.pp, direction), apply(transpose(prior.pv), direction)
    precision = 1.0 / (dot(with_position, direction) + variance_m2)
    innovation = offset_m - dot(prior.position, direction)
    position_gain, velocity_gain = scale(with_position, precision), scale(with_velocity, precision)
    posterior = Gaussian(
        add(prior.position, scale(position_gain, innovation)),
        add(prior.velocity, scale(velocity_gain, innovation)),
        minus(prior.pp, outer(position_gain, with_position)),
        minus(prior.pv, outer(position_gain, with_velocity)),
        minus(prior.vv, outer(velocity_gain, with_velocity)),
    )
    return posterior, innovation, precision


@compiled
def swapped(gaussian: Gaussian) -> Gaussian:
    """With velocity in position's place, so that the same update takes a measured velocity."""
    position, velocity, pp, pv, vv = gaussian
    return Gaussian(velocity, position, vv, transpose(pv), pp)
