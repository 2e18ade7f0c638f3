"""The runs behind the paper's figures."""

from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from radar_baselines import load_policy
from radar_envs.evaluation.episodes import play, start_episodes
from radar_envs.network.config import TUNED_FILTER, MotionModel
from radar_envs.network.sensors.link_budget import intercept_range_km
from radar_envs.network.simulator import NetworkSimulator
from radar_envs.seeding import Purpose
from radar_envs.tasks import TASKS

TASK = TASKS["radar/ModeSelection-v0"]
PROPOSED, RIVALS = ("ucb", "age-weighted"), ("radar-only", "random-80")
LATENCY_SIGMAS = (0.0, 1.0, 3.0)

# A first guess, made to be safe: no state is favoured, and there is noise enough for anything.
UNTUNED_FILTER = MotionModel(
    motion_shares=(1 / 3, 1 / 3, 1 / 3), turn_deg_s=15, quiet_noise=10, hard_noise=30
)
FILTERS = {"tuned": TUNED_FILTER, "untuned": UNTUNED_FILTER}

Run = dict[str, NDArray[Any]]


class Case(NamedTuple):
    policy: str
    classes: str
    default_filter: str = "tuned"
    link: str = "instant"  # or "newest" or "in-order", with Eq 24's median of 1 s
    latency_sigma: float = 0.0


CASES = [
    *(Case(policy, "none", name) for name in FILTERS for policy in RIVALS),
    *(
        Case(policy, classes, name)
        for name in FILTERS
        for classes in ("learned", "oracle")
        for policy in PROPOSED
    ),
    Case("radar-only", "oracle"),
    *(
        Case(policy, "learned", "tuned", link, sigma)
        for link in ("newest", "in-order")
        for policy in PROPOSED
        for sigma in LATENCY_SIGMAS
    ),
]


def run_case(episodes: int, n_epochs: int, case: Case) -> Run:
    """Scores by episode, epoch and step, and each active node's intercept range."""
    simulator = _build(
        episodes,
        n_epochs=n_epochs,
        classes=case.classes,
        default_filter=FILTERS[case.default_filter],
        latency_median_s=float(case.link != "instant"),
        latency_sigma=case.latency_sigma,
        in_order_link=case.link == "in-order",
    )
    policy = load_policy(case.policy, TASK)
    start_episodes(policy, simulator, range(episodes), 0, Purpose.EVALUATION)
    scores = np.stack([simulator.worlds.scores.copy() for _ in play(policy, simulator)])
    scores = scores.T.reshape(episodes, n_epochs, -1)
    radar_steps = simulator.worlds.nodes["radar_steps"][simulator.active_agents()]
    shares = radar_steps / simulator.config.episode_steps
    any_match = scores["covered_targets"] > scores["missed_targets"]
    return {
        **{f"episode_{name}": values for name, values in simulator.episode_metrics().items()},
        "error_m": np.where(any_match, scores["position_error_m"], np.nan),
        "radar_share": scores["radar_share"].mean(axis=2),
        "formation": scores["class_accuracy"][..., -1],
        "association": scores["association_accuracy"][..., -1],
        "intercept_range_km": intercept_range_km(simulator.config, shares),
    }


def target_ages(episodes: int, duration_s: float = 30) -> tuple[NDArray[Any], ...]:
    """Times, and each episode's number of targets and their mean age at those times."""
    simulator = _build(episodes, n_epochs=1, epoch_s=duration_s)
    policy, counts, ages_s = load_policy("radar-only", TASK), [], []
    start_episodes(policy, simulator, range(episodes), 0, Purpose.EVALUATION)
    for _ in play(policy, simulator):
        counts.append(simulator.worlds.status["population"]["n_targets"].copy())
        own_s = simulator.worlds.targets["age_s"]
        ages_s.append(own_s.mean(axis=1, where=np.arange(own_s.shape[1]) < counts[-1][:, None]))
    time_s = simulator.config.step_s * np.arange(1, len(counts) + 1)
    return time_s, np.transpose(counts), np.transpose(ages_s)


def _build(episodes: int, **settings: Any) -> NetworkSimulator:
    return cast(NetworkSimulator, TASK.build(episodes, poisson_nodes=True, **settings))
