"""BenchMARL's MAPPO: each node acts on its own observation, and the critic sees `state()`."""

from pathlib import Path

import pettingzoo
from benchmarl.algorithms import MappoConfig
from benchmarl.environments.pettingzoo.common import PettingZooClass
from benchmarl.experiment import Experiment, ExperimentConfig
from benchmarl.models.mlp import MlpConfig
from torchrl.envs import PettingZooWrapper

import radar_envs  # noqa: F401 (registers the tasks)


class RadarTask(PettingZooClass):
    """`name` is the task's id without `radar/`, and `config` holds its settings."""

    def get_env_fun(self, num_envs, continuous_actions, seed, device):
        return lambda: PettingZooWrapper(
            pettingzoo.make(
                "parallel", f"radar/{self.name}", render_mode="rgb_array", **self.config
            ),
            return_state=True,
            categorical_actions=True,
            seed=seed,
            device=device,
        )

    def supports_discrete_actions(self):
        return True

    def has_state(self):
        return True


def main(steps: int = 3000) -> Experiment:
    config = ExperimentConfig.get_from_yaml()
    config.max_n_frames = steps
    config.on_policy_collected_frames_per_batch = config.evaluation_interval = 1000
    config.on_policy_n_envs_per_worker = 2
    config.on_policy_n_minibatch_iters = 4
    config.evaluation_episodes = 1
    config.render = False
    config.loggers = ["csv"]
    config.save_folder = Path("runs")
    config.save_folder.mkdir(exist_ok=True)
    experiment = Experiment(
        task=RadarTask("QuietTracking-v0", {"max_cycles": 100}),
        algorithm_config=MappoConfig.get_from_yaml(),
        model_config=MlpConfig.get_from_yaml(),
        critic_model_config=MlpConfig.get_from_yaml(),
        seed=0,
        config=config,
    )
    experiment.run()
    return experiment


if __name__ == "__main__":
    main()
