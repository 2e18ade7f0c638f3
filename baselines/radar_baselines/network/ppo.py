"""PPO's settings on the network. One small policy is shared by every node."""

from radar_baselines.ppo import PpoRecipe

_RECIPES = {
    "radar/ModeSelection-v0": PpoRecipe(
        steps=2_000_000,
        n_worlds=32,
        hyperparameters={
            "n_steps": 50,
            "batch_size": 2000,
            "n_epochs": 4,
            "gamma": 0.9,
            "learning_rate": 2e-3,
        },
    ),
    # A node sees little of what the team's reward depends on, so the critic is weak: hence a short
    # horizon, and advantages that lean on the rewards themselves.
    "radar/QuietTracking-v0": PpoRecipe(
        steps=24_000_000,
        n_worlds=64,
        hyperparameters={
            "n_steps": 50,
            "batch_size": 8000,
            "n_epochs": 2,
            "gamma": 0.85,
            "gae_lambda": 0.97,
            "learning_rate": 6e-3,
        },
    ),
}


def recipe(task_id: str) -> PpoRecipe:
    """The tasks that ship no PPO borrow QuietTracking's."""
    return _RECIPES.get(task_id, _RECIPES["radar/QuietTracking-v0"])
