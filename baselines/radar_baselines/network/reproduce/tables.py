"""The data behind each figure, as rows of panel, line, x and y, with y's interval if it has one."""

from typing import Any

import numpy as np
import pandas as pd

from radar_baselines.network.reproduce.measurements import (
    FILTERS,
    LATENCY_SIGMAS,
    PROPOSED,
    RIVALS,
    Case,
    Run,
    target_ages,
)
from radar_envs.evaluation.statistics import mean_interval
from radar_envs.network.config import NetworkSettings
from radar_envs.network.sensors.esm import dipole_gain
from radar_envs.network.sensors.link_budget import detectable_range_m, intercept_range_km

_CONFIG = NetworkSettings()
_QUANTILES = np.linspace(0.005, 0.995, 100)
_EMITTER_HEIGHT_KM = 1.0


def figure_data(runs: dict[Case, Run], episodes: int) -> dict[str, pd.DataFrame]:
    shares, ranges_km = np.linspace(0, 1, 51), np.geomspace(0.1, 100, 61)
    main = {case.policy: runs[case] for case in _pairing("learned", "tuned")}
    epochs = np.arange(1, main["ucb"]["formation"].shape[1] + 1)
    time_s, counts, ages_s = target_ages(episodes)
    lines = {
        "figure1": [_line("", "", shares, intercept_range_km(_CONFIG, shares))],
        "figure3": [
            _line("", f"{power_w:g} W", ranges_km, _snr_db(power_w, ranges_km))
            for power_w in (0.01, 0.1, 1, 10)
        ],
        "figure4": _antenna_lines(),
        "figure5": [
            _settling(name, runs[Case("radar-only", *filters)]["error_m"])
            for name, filters in {
                "true classes": ("oracle", "tuned"),
                "no classes, tuned": ("none", "tuned"),
                "no classes, untuned": ("none", "untuned"),
            }.items()
        ],
        "figure6": [
            _mean("", "targets", time_s, counts),
            _mean("", "mean age (s)", time_s, ages_s),
        ],
        "figure7": [
            _mean(policy, name, epochs[first:], main[policy][name][:, first:])
            for policy in PROPOSED
            for name, first in (("formation", 0), ("association", 1))  # no class in epoch 1
        ],
        "figure8": [_mean("", name, epochs, run["radar_share"]) for name, run in main.items()],
        "figure9": [_cdf("", name, run["intercept_range_km"]) for name, run in main.items()],
        "figure10": [
            _cdf(f"{classes} classes, {name} default filter", case.policy, runs[case]["error_m"])
            for name in FILTERS
            for classes in ("learned", "oracle")
            for case in _pairing(classes, name)
        ],
        "figure11": [
            _cdf(
                f"{policy}, {link} link",
                f"σ = {sigma:g}",
                runs[Case(policy, "learned", "tuned", link, sigma)]["error_m"],
            )
            for link in ("newest", "in-order")
            for policy in PROPOSED
            for sigma in LATENCY_SIGMAS
        ],
    }
    return {name: pd.concat(parts) for name, parts in lines.items()}


def summary(runs: dict[Case, Run]) -> pd.DataFrame:
    """Each case's metrics, and its paired differences from the two rivals with the same filter."""
    rows = []
    for case, run in runs.items():
        values = {
            name.removeprefix("episode_"): run[name] for name in run if name.startswith("episode_")
        }
        for rival in RIVALS:
            theirs = runs[Case(rival, "none", case.default_filter)]
            for name in ("position_error_m", "gospa_m"):
                values[f"{name} minus {rival}"] = values[name] - theirs[f"episode_{name}"]
        rows += [
            {**case._asdict(), "metric": name, **mean_interval(episodes)._asdict()}
            for name, episodes in values.items()
        ]
    return pd.DataFrame(rows)


def _pairing(classes: str, default_filter: str) -> list[Case]:
    """As in the paper: its two policies use classes, and their two rivals do not."""
    proposed = [Case(policy, classes, default_filter) for policy in PROPOSED]
    return proposed + [Case(policy, "none", default_filter) for policy in RIVALS]


def _snr_db(power_w: Any, range_km: Any) -> Any:
    """Eq 14 at 1 GHz."""
    return 20 * np.log10(detectable_range_m(_CONFIG, power_w, 1.0) / (1000 * range_km))


def _antenna_lines() -> list[pd.DataFrame]:
    """A 1 W emitter flying away from the receiver, with its dipole tilted along its path."""
    ground_km = np.linspace(0.005, 5, 400)
    range_km, from_vertical = np.hypot(ground_km, _EMITTER_HEIGHT_KM), np.arctan(ground_km)
    gains = {"isotropic": np.ones(len(range_km))}
    for tilt_deg in (30, 55):
        cosines = np.cos(from_vertical - np.radians(tilt_deg))
        gains[f"dipole tilted {tilt_deg}°"] = np.vectorize(dipole_gain)(cosines)
    return [_line("", name, range_km, _snr_db(gain, range_km)) for name, gain in gains.items()]


def _settling(name: str, error_m: Any) -> pd.DataFrame:
    """Error by time into an epoch, from the second step, when the first tracks are confirmed."""
    by_step_m = np.nanmean(error_m[..., 1:], axis=1)
    return _mean("", name, _CONFIG.step_s * (2 + np.arange(by_step_m.shape[1])), by_step_m)


def _line(panel: str, line: str, x: Any, y: Any, **interval: Any) -> pd.DataFrame:
    return pd.DataFrame({"panel": panel, "line": line, "x": x, "y": y, **interval})


def _mean(panel: str, line: str, x: Any, by_episode: Any) -> pd.DataFrame:
    mean, low, high = np.transpose([mean_interval(column) for column in by_episode.T])
    return _line(panel, line, x, mean, low=low, high=high)


def _cdf(panel: str, line: str, values: Any) -> pd.DataFrame:
    return _line(panel, line, np.nanquantile(values, _QUANTILES), _QUANTILES)
