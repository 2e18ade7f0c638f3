"""Record the fusion centre's episodes as a Minari dataset, and load them again."""

import gymnasium
import minari

import radar_envs  # noqa: F401 (registers the tasks)


def main(episodes: int = 10, task: str = "radar/QuietTracking-v0", **settings: object):
    env = minari.DataCollector(gymnasium.make(task, **settings), record_infos=True)
    for seed in range(episodes):
        env.reset(seed=seed)
        over = False
        while not over:
            _, _, terminated, truncated, _ = env.step(env.action_space.sample())
            over = terminated or truncated
    env.create_dataset("radar/random-v0", algorithm_name="random", description="Random actions")
    env.close()
    return minari.load_dataset("radar/random-v0")


if __name__ == "__main__":
    print(main().total_steps, "steps recorded")
