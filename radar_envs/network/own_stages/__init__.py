"""A user's own sensor and tracker, which run between two compiled parts of the step."""

from radar_envs.network.own_stages.records import (
    NodeInfo,
    Scan,
    ScanPlot,
    TargetInView,
    TrackEstimate,
)
from radar_envs.network.own_stages.step import OwnStages

__all__ = ["NodeInfo", "OwnStages", "Scan", "ScanPlot", "TargetInView", "TrackEstimate"]
