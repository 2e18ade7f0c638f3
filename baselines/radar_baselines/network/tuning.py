"""The searches behind the hand-written baselines' parameters and the default filter.

Run `python -m radar_baselines.network.tuning [NAME ...]`. Only tuning seeds are used.
"""

import itertools
import sys
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import numpy as np
from scipy.optimize import minimize

from radar_baselines.network.blind import Periodic, RandomRadar
from radar_baselines.network.coordinated import Coordinated
from radar_baselines.network.trigger import CovarianceTrigger
from radar_envs.evaluation import run_episodes
from radar_envs.network.config import TUNED_FILTER
from radar_envs.policy import Policy
from radar_envs.seeding import Purpose

MODE_SELECTION, QUIET_TRACKING = "radar/ModeSelection-v0", "radar/QuietTracking-v0"
Found = tuple[dict[str, Any], float]


def _score(policy: Policy, task: str, metric: str = "return", **settings: Any) -> float:
    """Many short episodes, since layouts of nodes differ more than epochs do."""
    episodes = run_episodes(policy, task, range(48), 0, Purpose.TUNING, {"n_epochs": 3, **settings})
    return float(episodes[metric].mean())


def _descend(cost: Callable[[dict[str, float]], float], start: dict[str, float]) -> Found:
    """Nelder-Mead over the logarithms of positive parameters."""
    origin = np.log(list(start.values()))
    simplex = np.vstack([origin, origin + 0.5 * np.eye(len(origin))])

    def named(point: Any) -> dict[str, float]:
        return dict(zip(start, np.exp(point).round(3).tolist(), strict=True))

    options = {"maxfev": 30 * len(origin), "initial_simplex": simplex}
    best = minimize(lambda point: cost(named(point)), origin, method="Nelder-Mead", options=options)
    return named(best.x), best.fun


def _tune_policy(kind: Any, prices_m: tuple[float, ...] = (20,)) -> Found:
    """A policy that plans for a price is tuned at several, to serve at any."""
    start = {name: value for name, value in asdict(kind()).items() if value is not None}

    def cost(parameters: dict[str, float]) -> float:
        policy = kind(**parameters)
        scores = [_score(policy, QUIET_TRACKING, radar_price_m=price_m) for price_m in prices_m]
        return -float(np.average(scores, weights=np.reciprocal(prices_m, dtype=float)))

    return _descend(cost, start)


def _tune_periodic(task: str) -> Found:
    schedules = [
        {"period": period, "burst": burst, "opening": opening}
        for period, burst, opening in itertools.product(range(1, 9), range(1, 8), (0, 2, 3, 4))
        if burst < period or (burst, period, opening) == (1, 1, 0)
    ]
    costs = [-_score(Periodic(**schedule), task) for schedule in schedules]
    return schedules[int(np.argmin(costs))], min(costs)


def _tune_filter() -> Found:
    """The class-agnostic filter that tracks best under `random-80`."""

    def gospa_m(parameters: dict[str, float]) -> float:
        shares = np.array([1, parameters.pop("turn_odds"), parameters.pop("hard_odds")])
        motion = {**parameters, "motion_shares": tuple(shares / shares.sum())}
        return _score(
            RandomRadar(), MODE_SELECTION, "gospa_m", classes="none", default_filter=motion
        )

    start = TUNED_FILTER.model_dump()
    straight, turning, hard = start.pop("motion_shares")
    return _descend(
        gospa_m, start | {"turn_odds": turning / straight, "hard_odds": hard / straight}
    )


SEARCHES: dict[str, Callable[[], Found]] = {
    "filter": _tune_filter,
    "periodic": lambda: _tune_periodic(QUIET_TRACKING),
    "periodic-for-entropy": lambda: _tune_periodic(MODE_SELECTION),
    "covariance-trigger": lambda: _tune_policy(CovarianceTrigger),
    "coordinated": lambda: _tune_policy(Coordinated, (20, 5)),
}

if __name__ == "__main__":
    for name in sys.argv[1:] or SEARCHES:
        print(name, *SEARCHES[name](), flush=True)
