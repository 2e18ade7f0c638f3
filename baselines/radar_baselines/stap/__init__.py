"""Reference policies for the STAP tasks."""

_ESTIMATORS = {
    "blind": "radar_baselines.stap.classical:Blind",
    "peak": "radar_baselines.stap.classical:Peak",
    "interpolated-peak": "radar_baselines.stap.classical:InterpolatedPeak",
}

BASELINES: dict[str, dict[str, str]] = {
    "radar/StapLocalization-v0": _ESTIMATORS,
    "radar/StapAdaptation-v0": _ESTIMATORS,
    "radar/StapSearch-v0": {"blind": "radar_baselines.stap.classical:Blind"},
}
