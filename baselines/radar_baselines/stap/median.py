"""The answer that minimises the expected Euclidean error."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]


def geometric_median(
    points_m: Floats, weights: Floats, spread_m: Floats | float, iterations: int = 24
) -> tuple[Floats, Floats]:
    """Each row's median and its expected error, by Weiszfeld's method.

    `points_m` is (axes, worlds or 1, points), and each row of `weights` sums to 1. A point stands
    for a blob whose root-mean-square radius is `spread_m`. The median is (axes, worlds).
    """
    pull = weights
    for _ in range(iterations):
        median_m = (pull * points_m).sum(axis=-1) / pull.sum(axis=-1)
        distance_m = np.sqrt(np.square(points_m - median_m[..., None]).sum(axis=0) + spread_m**2)
        pull = weights / distance_m
    return median_m, (weights * distance_m).sum(axis=-1)
