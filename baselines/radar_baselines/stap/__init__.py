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
_CALIBRATORS = {
    "centroid": _ESTIMATORS["centroid"],
    "cnn": _ESTIMATORS["cnn"],
    "cnn-fsl": _ESTIMATORS["cnn-fsl"],
    "posterior-net": _ESTIMATORS["posterior-net"],
    "self-calibrating": "radar_baselines.stap.calibrating:SelfCalibrating",
    "in-context": "radar_baselines.stap.learned:InContext",
}
_SEARCHERS = {
    "raster": "radar_baselines.stap.search:raster",
    "wide-beam": "radar_baselines.stap.search:wide_beam",
    "bayes-search": "radar_baselines.stap.search:BayesSearch",
}
_SCHEDULERS = {
    "raster": "radar_baselines.stap.schedulers:Raster",
    "search-and-track": "radar_baselines.stap.schedulers:SearchAndTrack",
    "information-greedy": "radar_baselines.stap.schedulers:InformationGreedy",
}

BASELINES: dict[str, dict[str, str]] = {
    "radar/StapLocalization-v0": _ESTIMATORS | _BLIND,
    "radar/StapAdaptation-v0": _ESTIMATORS | _BLIND,
    "radar/StapSearch-v0": _SEARCHERS | _BLIND,
    "radar/StapCalibration-v0": _CALIBRATORS | _BLIND,
    "radar/StapTracking-v0": _SCHEDULERS,
}


def load_trained(path: str | os.PathLike[str]) -> "Policy":
    """The policy for a file of a supervised network's weights."""
    from radar_baselines.stap import learned

    return learned.load_trained(path)
