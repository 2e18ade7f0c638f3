"""How PPO is trained on the STAP tasks."""

from radar_baselines.ppo import PpoRecipe


def recipe(task_id: str) -> PpoRecipe:
    """The actor is linear in the features, so that a position passes to the action undistorted."""
    from radar_baselines.stap.features import policy_kwargs

    network = policy_kwargs(net_arch={"pi": [], "vf": [64]}, log_std_init=-1.0)
    rollouts = {"n_steps": 16, "batch_size": 512}
    if task_id == "radar/StapSearch-v0":
        search = {"n_epochs": 2, "learning_rate": 1e-2, "gamma": 1.0, "gae_lambda": 0.7}
        return PpoRecipe(2_000_000, 256, rollouts | search, policy_kwargs=network)
    # An answer does not change what comes next, so there is nothing to discount.
    answer = {"n_epochs": 3, "learning_rate": 6e-3, "gamma": 0.0}
    return PpoRecipe(600_000, 256, rollouts | answer, policy_kwargs=network)
