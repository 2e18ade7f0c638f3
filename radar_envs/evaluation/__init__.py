"""Scoring policies on the same worlds, and reporting the scores."""

from radar_envs.evaluation.agents import as_policy
from radar_envs.evaluation.comparison import compare, evaluate
from radar_envs.evaluation.episodes import run_episodes
from radar_envs.evaluation.results import Results, rliable_scores

__all__ = ["Results", "as_policy", "compare", "evaluate", "rliable_scores", "run_episodes"]
