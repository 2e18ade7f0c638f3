"""SuperSuit's wrappers over the PettingZoo environment, feeding SB3's PPO."""

import pettingzoo
import supersuit
from stable_baselines3 import PPO

import radar_envs  # noqa: F401 (registers the tasks)


def main(steps: int = 200_000) -> PPO:
    env = pettingzoo.make("parallel", "radar/QuietTracking-v0")
    env = supersuit.frame_stack_v2(env, 3)
    env = supersuit.pettingzoo_env_to_vec_env_v1(env)
    env = supersuit.concat_vec_envs_v1(env, 4, base_class="stable_baselines3")
    # SuperSuit's VecEnv cannot be seeded, so PPO(seed=...) would fail here.
    return PPO("MlpPolicy", env, n_steps=64, batch_size=1024, n_epochs=4).learn(steps)


if __name__ == "__main__":
    main()
