"""Random draws inside kernels.

A stream is a one-element `uint64` array that holds a SplitMix64 counter. Each draw is a hash of
the counter alone, so blocks of draws vectorise and a stream can be opened anywhere from a key.
"""

import math
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from radar_envs.compiled.jit import compiled
from radar_envs.compiled.records import Array, Record
from radar_envs.compiled.series import single_sinc_and_versine

Stream = NDArray[np.uint64]


class Counter(Record):
    """`local(Counter).stream` is a stream on the stack."""

    stream: Annotated[Array, "u8", 1]


_INCREMENT = np.uint64(0x9E3779B97F4A7C15)
_f32 = np.float32


@compiled
def _scramble(bits: np.uint64) -> np.uint64:
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@compiled
def subkey(key: np.uint64, index: int) -> np.uint64:
    """The key of an independent stream. Open it with `stream[0] = subkey(key, index)`."""
    return _scramble(_scramble(key) + np.uint64(index + 1) * _INCREMENT)


@compiled
def uniform(stream: Stream) -> float:
    """One draw from [0, 1)."""
    stream[0] += _INCREMENT
    return float(np.int64(_scramble(stream[0]) >> np.uint64(11))) * 2.0**-53


@compiled
def categorical(stream: Stream, probabilities: NDArray[np.floating]) -> int:
    """An index drawn with the given probabilities."""
    remaining = uniform(stream)
    index = 0
    for candidate in range(len(probabilities) - 1):
        remaining -= probabilities[candidate]
        index += remaining >= 0.0
    return index


@compiled
def poisson(stream: Stream, mean: float) -> int:
    """A Poisson count, summed from pieces small enough that exp(-mean) cannot underflow."""
    count = 0
    while mean > 0.0:
        piece = min(mean, 30.0)
        mean -= piece
        count += small_poisson(stream, piece, math.exp(-piece))
    return count


@compiled
def small_poisson(stream: Stream, mean: float, zero_probability: float) -> int:
    """A Poisson count by inversion, for a caller that already has exp(-mean)."""
    count, term = 0, zero_probability
    remaining = uniform(stream) - term
    for likely in range(1, 6):  # a fixed run first, which spares a mispredicted branch
        count += remaining > 0.0
        term *= mean * (1 / likely)
        remaining -= term
    while remaining > 0.0 and term > 0.0:
        count += 1
        term *= mean / count
        remaining -= term
    return count


@compiled
def fill_normal(stream: Stream, out: NDArray[np.float32]) -> None:
    """Fill `out`, of even length, with standard normals. Multiples of 32 are the fastest."""
    pairs = len(out) // 2
    first, second = out[:pairs], out[pairs:]
    counter = stream[0]
    for pair in range(pairs):
        counter += _INCREMENT
        first[pair], second[pair] = _box_muller(_scramble(counter))
    stream[0] = counter


@compiled
def skip_normals(stream: Stream, count: int) -> None:
    """Leave the stream where `fill_normal` would."""
    stream[0] += np.uint64(count // 2) * _INCREMENT


@compiled
def normal_pair(stream: Stream) -> tuple[np.float32, np.float32]:
    """Two independent standard normals."""
    stream[0] += _INCREMENT
    return _box_muller(_scramble(stream[0]))


@compiled
def _box_muller(bits: np.uint64) -> tuple[np.float32, np.float32]:
    """Series stand in for libm, which does not vectorise. They are exact to single precision."""
    radial, angular = np.int32(bits >> np.uint64(33)), np.int32(bits & np.uint64(0xFFFFFFFF))
    radius = np.sqrt(abs(_f32(2) * _log((_f32(radial) + _f32(0.5)) * _f32(2.0**-31))))
    half_angle = _f32(angular) * _f32(math.pi / 2 * 2.0**-31)
    sinc, versine = single_sinc_and_versine(half_angle)
    sine, cosine = sinc * half_angle, _f32(1) - versine * half_angle * half_angle
    return radius * (cosine * cosine - sine * sine), radius * _f32(2) * sine * cosine


@compiled
def _log(value: np.float32) -> np.float32:
    bits = _f32(value).view(np.int32)
    exponent = np.int32(bits - np.int32(0x3F3504F3)) >> np.int32(23)  # leaves √½ ≤ mantissa < √2
    mantissa = np.int32(bits - (exponent << np.int32(23))).view(np.float32)
    ratio = (mantissa - _f32(1)) / (mantissa + _f32(1))
    series = _f32(0)
    for order in range(9, 0, -2):
        series = series * ratio * ratio + _f32(2 / order)
    return _f32(np.int32(exponent)) * _f32(math.log(2)) + series * ratio
