"""DQN with one Q-network shared by all nodes."""

from stable_baselines3 import DQN

from radar_envs.sb3 import make_vec_env


def main(steps: int = 500_000) -> DQN:
    env = make_vec_env("radar/ModeSelection-v0", n_envs=4)
    model = DQN("MlpPolicy", env, buffer_size=200_000, batch_size=256, train_freq=1, seed=0)
    return model.learn(steps)


if __name__ == "__main__":
    main().save("dqn.zip")
