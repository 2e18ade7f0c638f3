"""How PPO is trained on the STAP tasks."""

from radar_baselines.ppo import PpoRecipe


def recipe(task_id: str) -> PpoRecipe:
    """The actor is linear in the features, so that a position passes to the action undistorted."""
    from radar_baselines.stap.features import POLICY_KWARGS

    network = {**POLICY_KWARGS, "net_arch": {"pi": [], "vf": [64]}, "log_std_init": -1.0}
    shared = {"n_steps": 16, "batch_size": 512, "n_epochs": 3, "learning_rate": 3e-3}
    if task_id == "radar/StapSearch-v0":
        search = {**shared, "n_steps": 32, "batch_size": 1024, "gamma": 1.0, "gae_lambda": 0.9}
        return PpoRecipe(2_000_000, 256, search, policy_kwargs=network)
    # An answer does not change what comes next, so there is nothing to discount.
    return PpoRecipe(600_000, 256, {**shared, "gamma": 0.0}, policy_kwargs=network)
