"""A site's covariances and clutter subspace, and how far two sites' subspaces differ (Eq 16-19).

Every function takes a site as the setting `site` does, and any other settings as keywords.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from radar_envs.stap.config import StapSettings
from radar_envs.stap.scene import Scene

Place = str | Sequence[float]
ENERGY_SHARE = 0.99


def fixed_scene(site: Place, settings: dict[str, Any]) -> Scene:
    """One world at a site that does not change."""
    config = StapSettings.parse(site=site, **settings)
    if config.offset_m is None:
        raise ValueError("this needs one fixed site, not 'random'")
    return Scene(config, 1)


def covariances(site: Place = "O", **settings: Any) -> NDArray[np.complex128]:
    """The clutter-plus-noise covariance Σ of each range bin (Eq 6), in units of the noise power."""
    factors = np.linalg.inv(fixed_scene(site, settings).whiteners())
    return factors @ factors.conj().mT


def clutter_rank(site: Place = "O", share: float = ENERGY_SHARE, **settings: Any) -> int:
    """The fewest eigenvalues that hold `share` of the clutter's power, over the area's bins."""
    if not 0 < share < 1:
        raise ValueError(f"share must lie between 0 and 1, not {share}")
    clutter = np.linalg.eigvalsh(covariances(site, **settings).mean(axis=0))[::-1] - 1
    held = np.cumsum(np.maximum(clutter, 0))
    return int(np.searchsorted(held, share * held[-1])) + 1


def chordal_distance(
    site: Place, other: Place = "O", rank: int | None = None, **settings: Any
) -> float:
    """Eq 19 between two sites, for Σ averaged over the bins.

    It runs from 0 (the same subspace) to `rank`, which is by default the clutter rank at site O.
    """
    rank = clutter_rank("O", **settings) if rank is None else rank
    first, second = (covariances(each, **settings).mean(axis=0) for each in (site, other))
    return subspace_distance(first, second, rank)


def subspace_distance(covariance: ArrayLike, other: ArrayLike, rank: int) -> float:
    """Eq 19 between the leading `rank` eigenvectors of any two covariance matrices."""
    first, second = (np.linalg.eigh(np.asarray(each))[1] for each in (covariance, other))
    if not 1 <= rank <= len(first):
        raise ValueError(f"rank must lie between 1 and the {len(first)} channels, not {rank}")
    overlap = first[:, -rank:].conj().T @ second[:, -rank:]
    return max(rank - float(np.sum(np.abs(overlap) ** 2)), 0.0)
