"""Tracking error against radar time on QuietTracking, and what listening is worth.

Run `python -m radar_baselines.network.frontier OUT`.
"""

import sys
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.stats import bootstrap

from radar_baselines import baseline_names, load_policy
from radar_baselines.network.blind import Periodic, RandomRadar
from radar_baselines.network.coordinated import Coordinated
from radar_baselines.network.trigger import CovarianceTrigger
from radar_envs.evaluation import Results, compare
from radar_envs.evaluation.figures import save_figure
from radar_envs.evaluation.statistics import mean_interval
from radar_envs.policy import Policy
from radar_envs.runs.files import PathLike
from radar_envs.runs.jobs import Job

TASK = "radar/QuietTracking-v0"
_PRICES_M = (40, 14, 10, 8, 7, 6, 5, 4, 2.5, 1.5, 0.5)
_SWEEPS: dict[str, list[Policy]] = {
    "random-80": [RandomRadar(share) for share in (0.35, 0.45, 0.55, 0.65, 0.9)],
    "periodic": [Periodic(*schedule) for schedule in ((4, 1), (3, 1), (2, 1), (3, 2), (5, 4))],
    "covariance-trigger": [CovarianceTrigger(limit_m) for limit_m in (40, 32, 22, 19, 17, 15)],
    "coordinated": [Coordinated(price_m) for price_m in _PRICES_M],
}
_NO_ESM: dict[str, Any] = {"esm_time_overlap": 0, "classes": "none"}


def study(out: PathLike, episodes: int = 30, **settings: Any) -> None:
    """Write `frontier.png`, and the tables `frontier`, `radar-time` and `listening`."""
    with Job(out, {"study": "frontier", "episodes": episodes, **settings}) as job:
        baselines = {name: load_policy(name, TASK) for name in baseline_names(TASK)}
        swept = {f"{name}/{i}": each for name in _SWEEPS for i, each in enumerate(_SWEEPS[name])}
        results = compare(baselines | swept, TASK, episodes, **settings)
        deaf = compare(baselines, TASK, episodes, **settings, **_NO_ESM)

        points = results.episodes.groupby("policy", sort=False)[["radar_share", "gospa_m"]].mean()
        tables = {
            "frontier": points.reset_index(),
            "radar-time": pd.DataFrame(
                _radar_time_ratio(results, rival) for rival in ("ucb", "age-weighted", "random-80")
            ),
            "listening": pd.DataFrame(_listening_gain(results, deaf, name) for name in baselines),
        }
        for name, table in tables.items():
            with job.output(f"{name}.csv") as path:
                table.to_csv(path, index=False, float_format="%.4g")
        with job.output("frontier.png") as path:
            save_figure(_draw(points, list(baselines)), path, overwrite=True)
        job.finish()


def _radar_time_ratio(results: Results, rival: str) -> dict[str, Any]:
    """Coordinated's radar share at the rival's error, over the rival's, by a paired bootstrap."""
    names = [rival, *(name for name in results.policies if name.startswith("coordinated"))]
    errors_m, shares = (
        np.array([results.values(name, metric) for name in names])
        for metric in ("gospa_m", "radar_share")
    )

    def ratio(episodes: Any) -> float:
        error_m, share = errors_m[:, episodes].mean(axis=1), shares[:, episodes].mean(axis=1)
        curve = 1 + np.argsort(error_m[1:])
        return float(np.interp(error_m[0], error_m[curve], share[curve], np.nan) / share[0])

    episodes = np.arange(results.n_episodes)
    rng = np.random.default_rng(0)
    spread = bootstrap((episodes,), ratio, n_resamples=2000, method="percentile", rng=rng)
    low, high = spread.confidence_interval
    return {"rival": rival, "mean": ratio(episodes), "low": low, "high": high}


def _listening_gain(results: Results, deaf: Results, name: str) -> dict[str, Any]:
    """How much `gospa_m` rises, and the return falls, when listening nodes hear nothing."""
    row: dict[str, Any] = {"policy": name}
    for metric in ("gospa_m", "return"):
        row[metric] = str(mean_interval(deaf.values(name, metric) - results.values(name, metric)))
    return row


def _draw(points: pd.DataFrame, baselines: list[str]) -> Figure:
    figure = Figure((6.4, 4.2), layout="constrained")
    axes = figure.subplots()
    for index, name in enumerate(baselines):
        family = points[points.index.str.partition("/").get_level_values(0) == name]
        family = family.sort_values("radar_share")
        colour = f"C{index}" if index < 10 else "black"  # the cycle has ten
        axes.plot(family["radar_share"], family["gospa_m"], ".-", color=colour, linewidth=1)
        share, error_m = points.loc[name]
        axes.plot(share, error_m, "o", color=colour, markeredgecolor="black", label=name)
    axes.set(xlabel="Share of time on radar", ylabel="GOSPA per target (m)", ylim=(10, 24))
    axes.legend(title="Lines vary one parameter", fontsize=9, title_fontsize=9)
    axes.grid(alpha=0.3)
    return figure


if __name__ == "__main__":
    study(sys.argv[1])
