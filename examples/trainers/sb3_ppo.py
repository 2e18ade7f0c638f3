"""PPO with one policy shared by all nodes: 16 worlds of 20 nodes fill 320 slots."""

from stable_baselines3 import PPO

from radar_envs.sb3 import make_vec_env


def main(steps: int = 1_000_000) -> PPO:
    env = make_vec_env("radar/QuietTracking-v0", n_envs=16)
    model = PPO("MlpPolicy", env, n_steps=64, batch_size=2048, n_epochs=4, seed=0, verbose=1)
    return model.learn(steps)


if __name__ == "__main__":
    main().save("ppo.zip")
