"""Scoring policies on the same worlds, and reporting the scores."""

from radar_envs.evaluation.agents import as_policy
from radar_envs.evaluation.comparison import compare, evaluate
from radar_envs.evaluation.episodes import run_episodes
from radar_envs.evaluation.exports import marl_eval_data, rliable_scores
from radar_envs.evaluation.opponents import compare_against
from radar_envs.evaluation.results import Results
from radar_envs.evaluation.sweep_results import Sweep

__all__ = [
    "Results",
    "Sweep",
    "as_policy",
    "compare",
    "compare_against",
    "evaluate",
    "marl_eval_data",
    "rliable_scores",
    "run_episodes",
]
