"""Multi-agent PPO over a graph of nodes and tracks: training it, and running what it learned."""

from radar_baselines.mappo.recipe import MappoRecipe

__all__ = ["MappoRecipe"]
