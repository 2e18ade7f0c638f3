"""How long each of a world's arrays is. That is settled before a step starts.

Targets and measurements follow from the settings, so their arrays are too long ever to fill. Tracks
and reports depend on the policy too, but each step leaves behind just what the next one will need.
"""

import math
from typing import NamedTuple

import numpy as np

from radar_envs.network.config import (
    MAX_NODES,
    MAX_RETURNS_A_SCAN,
    MAX_TARGETS,
    CommonSettings,
    NetworkSettings,
    poisson_bound,
)

_CLASS_MEMORY_EPOCHS = 15
_NEVER = 1e-16
_SLOPES = np.geomspace(1e-4, 10, 100)


class Capacity(NamedTuple):
    """From `in_view` to `reports`, these are for each node."""

    nodes: int
    targets: int
    samples: int
    near_track: int  # targets that GOSPA may pair with a track, on average
    in_view: int
    intercepts: int
    detections: int
    plots: int
    tracks: int
    reports: int

    @property
    def fused(self) -> int:
        return self.nodes * self.tracks + 1


def never_reached(mean: float, extra_each: float = 0.0, others: float = 0.0) -> int:
    """Chernoff's bound on `mean` groups of 1 + `extra_each`, and `others`, all Poisson counts."""
    one_group = np.minimum(_SLOPES + extra_each * np.expm1(_SLOPES), 500)
    cumulant = mean * np.expm1(one_group) + others * np.expm1(_SLOPES)
    return math.ceil(np.min((cumulant - math.log(_NEVER)) / _SLOPES)) + 1


def initial_capacity(config: NetworkSettings, own_sensor: bool = False) -> Capacity:
    """It refuses settings that are past the limits."""
    each, density = config.per_node, config.target_density_per_km2
    check_limits(config, 0.0)
    covered = density * config.area_within_km2(config.coverage_km.max())
    false_alarms = each("false_alarms_per_scan").max()
    returns = covered + false_alarms
    check_limits(config, returns)
    detections = never_reached(covered, each("detections_per_target").max() - 1, false_alarms)
    # Every detection may be a plot, if the tracker expects less noise than the sensor has.
    splits = own_sensor or any(
        (each(f"assumed_{name}") < each(name)).any()
        for name in ("range_sigma_m", "angle_sigma_deg")
    )
    in_flight = math.ceil(config.latency_median_s / config.step_s) + 3 * config.latency_sigma**0.5
    return Capacity(
        nodes=config.node_slots,
        targets=never_reached(config.mean_targets),
        samples=math.ceil(config.mean_targets * min(config.n_epochs, _CLASS_MEMORY_EPOCHS)) + 32,
        near_track=math.ceil(
            2 + 2 * density * config.area_within_km2(config.gospa_cutoff_m / 1000)
        ),
        in_view=never_reached(covered),
        intercepts=never_reached(density * config.area_within_km2(each("esm_radius_km").max())),
        detections=detections,
        plots=detections if splits else never_reached(1.02 * returns),
        tracks=poisson_bound(returns + 1, 1e-7),
        reports=1 + min(math.ceil(in_flight) + (in_flight > 0), config.steps_per_epoch),
    )


def check_limits(config: CommonSettings, returns: float) -> None:
    for what, amount, limit in (
        ("nodes (n_nodes)", config.n_nodes, MAX_NODES),
        ("targets (target_density_per_km2 × region_km²)", config.mean_targets, MAX_TARGETS),
        ("targets and false alarms in one node's scan", returns, MAX_RETURNS_A_SCAN),
    ):
        if amount > limit:
            raise ValueError(f"{amount:,.0f} {what} is past the limit of {limit:,}")
