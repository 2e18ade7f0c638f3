"""Reference policies, training, the papers' experiments and the command line."""

from radar_baselines.catalog import baseline_names, load_policy

__all__ = ["baseline_names", "load_policy"]
