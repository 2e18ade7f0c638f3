"""Retuning a hand-written baseline for the user's settings, on worlds that no evaluation plays.

The search is greedy, and dynamically dimensioned: each trial moves a random subset of the best
parameters so far, and both the subset and the steps shrink as the trials run out.
"""

import math
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from radar_baselines.catalog import baseline_factory, baseline_names, load_policy
from radar_baselines.parameters import parameter_model, spelled
from radar_envs.evaluation.comparison import MAX_EPISODES, check_whole_number, compare
from radar_envs.evaluation.episodes import play, run_episodes, start_episodes
from radar_envs.evaluation.statistics import Interval
from radar_envs.policy import Policy
from radar_envs.runs.parallel import run_queue
from radar_envs.runs.progress import progress_bar
from radar_envs.seeding import Purpose
from radar_envs.tasks import Task, find_task

DEFAULT_TRIALS = 64
MAX_TRIALS = 100_000
# Trials that start from the same best. It is fixed, so that the number of workers changes nothing.
_ROUND = 8
_FINALISTS = 3
# By default a trial plays episodes of about this many steps in all, within the limits below.
_STEPS_A_TRIAL = 5000
_EPISODES_A_TRIAL = (6, 300)
_BATCH = 256

Parameters = dict[str, Any]


@dataclass(frozen=True)
class Tuning:
    """A baseline's best parameters, for `load_policy(name, task, **parameters)`.

    Attributes:
        score: Their return, on tuning worlds that the search did not play.
        gain: That return minus the default parameters', paired.
    """

    name: str
    parameters: Parameters
    policy: Policy
    score: Interval
    gain: Interval

    def __str__(self) -> str:
        return spelled(self.name, self.parameters)


class _Axis(NamedTuple):
    """One parameter's range. An unknown limit is infinite."""

    default: float
    low: float
    high: float
    whole: bool

    def moved(self, value: float, step: float) -> float:
        """A step of 1 is a factor of e, or a quarter of a narrow range."""
        if self.low >= 0 and self.default > 0 and self.high > 10 * self.default:
            value = (value + self.whole) * math.exp(step) - self.whole
        elif math.isfinite(self.high - self.low):
            value += step * (self.high - self.low) / 4
        else:
            value += step * max(abs(self.default), 1)
        value = min(max(round(value) if self.whole else float(f"{value:.3g}"), self.low), self.high)
        return int(value) if self.whole else float(value)


def tunable_parameters(name: str, task: str | Task) -> dict[str, _Axis]:
    """The numbers that a baseline is made with. A learned one has none."""
    if name not in baseline_names(task):
        listed = ", ".join(baseline_names(task))
        raise ValueError(f"'{name}' is not one of this task's baselines ({listed})")
    factory = baseline_factory(name, task)
    fields = parameter_model(factory).model_json_schema()["properties"] if factory else {}
    return {
        key: _axis(field)
        for key, field in fields.items()
        if key != "threads" and field.get("type") in ("integer", "number")
    }


def tune(
    name: str,
    task: str | Task,
    episodes: int | None = None,
    seed: int = 0,
    *,
    trials: int = DEFAULT_TRIALS,
    fixed: Mapping[str, Any] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
    **settings: Any,
) -> Tuning:
    """Search a hand-written baseline's parameters for the best return under `settings`.

    The best few trials then meet the defaults on fresh tuning worlds, and the winner is returned.

    Args:
        episodes: For each trial, which all play the same ones. By default, about 5,000 steps.
        fixed: Parameters to hold at these values.
    """
    task, fixed = find_task(task), dict(fixed or {})
    axes = {key: axis for key, axis in tunable_parameters(name, task).items() if key not in fixed}
    if not axes:
        raise ValueError(f"'{name}' has no parameter to tune")
    check_whole_number("trials", trials, 1, MAX_TRIALS)
    check_whole_number("seed", seed, 0, 2**63 - 1)
    make = partial(_policy, name, task, fixed)
    usual_episodes = _usual_episodes(make({}), task, settings)  # and bad input fails here
    episodes = usual_episodes if episodes is None else episodes
    check_whole_number("episodes", episodes, 1, MAX_EPISODES // 2)

    parallelism: dict[str, Any] = {"workers": workers, "scheduler": scheduler}
    score = partial(_mean_return, make, task, settings, episodes, 2 * seed)
    description = f"Tuning {name}, {trials} trials" if progress else None
    ranked = _search(score, axes, trials, seed, description, parallelism)
    defaults = {key: axis.default for key, axis in axes.items()}
    finalists = [defaults, *(trial for trial in ranked[:_FINALISTS] if trial != defaults)]
    policies = {str(place): make(trial) for place, trial in enumerate(finalists)}
    parallelism |= {"purpose": Purpose.TUNING, "progress": False}
    final = compare(policies, task, 2 * episodes, 2 * seed + 1, **parallelism, **settings)
    winner = max(policies, key=lambda place: final[place, "return"].mean)
    parameters = fixed | finalists[int(winner)]
    gain = final.difference(winner, "0")
    return Tuning(name, parameters, make(parameters), final[winner, "return"], gain)


def _search(
    score: Callable[[Parameters], float],
    axes: Mapping[str, _Axis],
    trials: int,
    seed: int,
    description: str | None,
    parallelism: Mapping[str, Any],
) -> list[Parameters]:
    """Every trial, the best first."""
    rng = np.random.default_rng(seed)
    tried: list[Parameters] = [{key: axis.default for key, axis in axes.items()}]
    scores: dict[int, float] = {}

    def ranked() -> list[Parameters]:
        return [tried[index] for index in sorted(scores, key=lambda at: (-scores[at], at))]

    def plan_round(best: Parameters) -> None:
        goal = min(trials, len(scores) + _ROUND)
        for attempt in range(50 * _ROUND):  # whole numbers can run out of neighbours
            if len(tried) == goal:
                break
            left = 1 - len(tried) / trials
            moving = rng.random(len(axes)) < 0.15 + 0.65 * left**2
            moving[rng.integers(len(axes))] = True
            steps = moving * rng.normal(0, (0.25 + left) * (1 + attempt / 100), len(axes))
            trial = {
                key: axes[key].moved(best[key], step) if step else best[key]
                for key, step in zip(axes, steps, strict=True)
            }
            if trial not in tried:
                tried.append(trial)
        queue.extend((index, tried[index]) for index in range(len(scores), len(tried)))

    queue: deque[tuple[int, Parameters]] = deque()
    plan_round(tried[0])
    finished = run_queue(lambda entry: score(entry[1]), queue, **parallelism)
    with progress_bar(description, trials) as advance, closing(finished):
        for (index, _), mean_return in finished:
            scores[index] = mean_return
            advance(1)
            if len(scores) == len(tried):
                plan_round(ranked()[0])
        advance(trials - len(tried))
    return ranked()


def _axis(field: Mapping[str, Any]) -> _Axis:
    """From a parameter's JSON schema. Without a lower limit, a positive default stays positive."""
    default, whole = field["default"], field["type"] == "integer"
    margin = 1 if whole else 1e-3 * (abs(default) or 1)
    unstated = 0 if default > 0 else -margin if default == 0 else -math.inf
    low = field.get("minimum", field.get("exclusiveMinimum", unstated) + margin)
    high = field.get("maximum", field.get("exclusiveMaximum", math.inf) - margin)
    return _Axis(default, low, high, whole)


def _policy(name: str, task: Task, fixed: Parameters, trial: Parameters) -> Policy:
    return load_policy(name, task, **fixed | trial)


def _mean_return(
    make: Callable[[Parameters], Policy],
    task: Task,
    settings: Mapping[str, Any],
    episodes: int,
    seed: int,
    trial: Parameters,
) -> float:
    try:
        policy = make(trial)
    except ValueError:  # parameters that are each in range may not fit together
        return -math.inf
    batches = (range(episodes)[first : first + _BATCH] for first in range(0, episodes, _BATCH))
    played = (
        run_episodes(policy, task, batch, seed, Purpose.TUNING, settings) for batch in batches
    )
    return float(sum(each["return"].sum() for each in played) / episodes)


def _usual_episodes(policy: Policy, task: Task, settings: Mapping[str, Any]) -> int:
    simulator = task.build(1, **settings)
    start_episodes(policy, simulator, [0], 0, Purpose.TUNING)
    steps = sum(1 for _ in play(policy, simulator))
    return int(np.clip(_STEPS_A_TRIAL // steps, *_EPISODES_A_TRIAL))
