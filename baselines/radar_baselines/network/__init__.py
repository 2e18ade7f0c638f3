"""Baselines and experiments for the cognitive radar network."""

from radar_baselines.network import spectrum, watch

_POLICIES = {
    "radar-only": "radar_baselines.network.blind:RadarOnly",
    "random-80": "radar_baselines.network.blind:RandomRadar",
    "ucb": "radar_baselines.network.paper:Ucb",
    "age-weighted": "radar_baselines.network.paper:AgeWeighted",
    "periodic": "radar_baselines.network.blind:Periodic",
    "static-cover": "radar_baselines.network.cover:StaticCover",
    "covariance-trigger": "radar_baselines.network.trigger:CovarianceTrigger",
    "coordinated": "radar_baselines.network.coordinated:Coordinated",
}

BASELINES = {
    "radar/ModeSelection-v0": _POLICIES,
    "radar/QuietTracking-v0": _POLICIES,
    "radar/SilentWatch-v0": watch.POLICIES,
    "radar/SpectrumSharing-v0": spectrum.POLICIES,
}
