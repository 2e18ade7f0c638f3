"""Reference policies for the STAP tasks."""

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from radar_envs.policy import Policy

_BLIND = {"blind": "radar_baselines.stap.classical:Blind"}
_ESTIMATORS = {
    "peak": "radar_baselines.stap.classical:Peak",
    "interpolated-peak": "radar_baselines.stap.classical:InterpolatedPeak",
    "centroid": "radar_baselines.stap.centroid:Centroid",
    "cnn": "radar_baselines.stap.learned:Learned",
    "cnn-fsl": "radar_baselines.stap.learned:FewShotCnn",
    "posterior-net": "radar_baselines.stap.learned:posterior_net",
}
_SEARCHERS = {
    "raster": "radar_baselines.stap.search:raster",
    "wide-beam": "radar_baselines.stap.search:wide_beam",
    "bayes-search": "radar_baselines.stap.search:BayesSearch",
}

BASELINES: dict[str, dict[str, str]] = {
    "radar/StapLocalization-v0": _ESTIMATORS | _BLIND,
    "radar/StapAdaptation-v0": _ESTIMATORS | _BLIND,
    "radar/StapSearch-v0": _SEARCHERS | _BLIND,
}


def load_trained(path: str | os.PathLike[str]) -> "Policy":
    """The policy for a file of `cnn` or `posterior-net` weights."""
    from radar_baselines.stap.learned import Learned

    return Learned(weights=path)
