"""RLlib's wrappers and checker over every task. It trains nothing and does not start Ray."""

import gymnasium
import pettingzoo
from gymnasium.utils.env_checker import check_env
from ray.rllib.env.wrappers.pettingzoo_env import ParallelPettingZooEnv, PettingZooEnv
from ray.rllib.utils.pre_checks.env import check_multiagent_environments

import radar_envs


def main() -> None:
    for task in radar_envs.TASKS.values():
        # RLlib takes a single-agent environment as it is, if Gymnasium's checker does.
        check_env(gymnasium.make(task.id), skip_render_check=True)
        if task.multi_agent:
            for kind, wrapper in (("parallel", ParallelPettingZooEnv), ("aec", PettingZooEnv)):
                env = wrapper(pettingzoo.make(kind, task.id, render_mode="rgb_array"))
                check_multiagent_environments(env)
                assert env.render().ndim == 3
        print(f"{task.id} is accepted on gymnasium {gymnasium.__version__}")


if __name__ == "__main__":
    main()
