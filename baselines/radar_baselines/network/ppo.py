"""PPO's settings on the network. One small policy is shared by every node."""

from radar_baselines.ppo import PpoRecipe

_RECIPES = {
    "radar/ModeSelection-v0": PpoRecipe(
        steps=3_000_000,
        n_worlds=32,
        hyperparameters={
            "n_steps": 50,
            "batch_size": 2000,
            "n_epochs": 4,
            "gamma": 0.9,
            "learning_rate": 2e-3,
        },
    ),
    "radar/QuietTracking-v0": PpoRecipe(
        steps=20_000_000,
        n_worlds=128,
        hyperparameters={
            "n_steps": 50,
            "batch_size": 8000,
            "n_epochs": 2,
            "gamma": 0.85,
            "gae_lambda": 0.8,
            "learning_rate": 2e-3,
        },
    ),
}


def recipe(task_id: str) -> PpoRecipe:
    return _RECIPES[task_id]
