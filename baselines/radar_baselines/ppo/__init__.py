"""Training PPO on any task, and running what it learned."""

from radar_baselines.ppo.recipe import PpoRecipe

__all__ = ["PpoRecipe"]
