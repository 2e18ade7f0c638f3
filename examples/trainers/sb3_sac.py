"""SAC on the heatmaps of the localization task."""

from stable_baselines3 import SAC

from radar_baselines.stap.features import policy_kwargs
from radar_envs.sb3 import make_vec_env


def main(steps: int = 50_000) -> SAC:
    env = make_vec_env("radar/StapLocalization-v0", n_envs=8)
    # The default buffer of a million tensors would need 22 GB.
    model = SAC("MlpPolicy", env, policy_kwargs=policy_kwargs(), buffer_size=50_000, seed=0)
    return model.learn(steps)


if __name__ == "__main__":
    main().save("sac.zip")
