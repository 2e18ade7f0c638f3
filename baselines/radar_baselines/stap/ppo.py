"""How PPO is trained on the STAP tasks."""

from radar_baselines.ppo import PpoRecipe


def recipe(task_id: str) -> PpoRecipe:
    """When localizing, the actor is linear in the features, so a position passes undistorted."""
    if task_id == "radar/StapTracking-v0":
        return _tracking()
    from radar_baselines.stap.features import policy_kwargs

    network = policy_kwargs(net_arch={"pi": [], "vf": [64]}, log_std_init=-1.0)
    rollouts = {"n_steps": 16, "batch_size": 512}
    if task_id == "radar/StapSearch-v0":
        search = {"n_epochs": 2, "learning_rate": 1e-2, "gamma": 1.0, "gae_lambda": 0.5}
        # With less noise at the start, most seeds settle on a wide beam and never learn to point.
        network["log_std_init"] = -0.4
        # Played without their noise, some seeds stall until their looks run out.
        return PpoRecipe(
            2_000_000, 256, rollouts | search, policy_kwargs=network, sample_actions=True
        )
    # An answer does not change what comes next, so there is nothing to discount.
    answer = {"n_epochs": 3, "learning_rate": 6e-3, "gamma": 0.0}
    return PpoRecipe(600_000, 256, rollouts | answer, policy_kwargs=network)


def _tracking() -> PpoRecipe:
    from radar_baselines.stap.beam_policy import BeamPolicy

    rollouts = {"n_steps": 64, "batch_size": 1024, "n_epochs": 2}
    learning = {"learning_rate": 6e-3, "gamma": 0.98, "gae_lambda": 0.9}
    # Discounting a cost by the step favours short dwells, unless the mean cost is taken off.
    settings = {"reference_gospa_m": 110.0}
    return PpoRecipe(1_200_000, 128, rollouts | learning, BeamPolicy, settings=settings)
