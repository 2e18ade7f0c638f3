"""What estimating Σ from K snapshots does to a heatmap, on average."""

import math

from radar_envs.stap.config import StapSettings


def estimation_loss(config: StapSettings) -> float:
    """The share of the SCNR that is kept: Reed, Mallett and Brennan's, without loading."""
    if config.covariance == "known":
        return 1.0
    if not config.loading:
        return (config.snapshots - config.channels + 2) / (config.snapshots + 1)
    mean, mean_square = _loaded_moments(config)
    return mean**2 / mean_square


def inverse_bias(config: StapSettings) -> float:
    """How many times larger the estimate's inverse is than Σ⁻¹."""
    if config.covariance == "known":
        return 1.0
    if not config.loading:
        return config.snapshots / max(config.snapshots - config.channels, 1)
    return _loaded_moments(config)[0]


def no_target_mean(config: StapSettings) -> float:
    """About what Eq 7 averages in clutter and noise alone."""
    known = math.sqrt(config.snapshots / (config.channels * (config.channels + 1)))
    return known / estimation_loss(config)


def _loaded_moments(config: StapSettings) -> tuple[float, float]:
    """The mean and mean square of the loaded inverse's eigenvalues in noise (Marchenko-Pastur)."""
    ratio = config.channels / config.snapshots
    linear = 1 - ratio + config.loading
    root = math.sqrt(linear**2 + 4 * ratio * config.loading)
    mean = 2 / (linear + root)
    return mean, mean * (ratio * mean + 1) / root
