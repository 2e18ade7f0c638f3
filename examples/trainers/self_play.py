"""Self-play: radars and jammers take turns to learn, each against the other's newest weights."""

from stable_baselines3 import PPO

from radar_envs.evaluation import compare_against
from radar_envs.sb3 import make_vec_env

TASK = "radar/SpectrumSharing-v0"


def against(group: str, opponent: object, **settings: object):
    return make_vec_env(TASK, 8, jammers="agents", fixed_policies={group: opponent}, **settings)


def main(turns: int = 10, steps: int = 50_000, **settings: object) -> tuple[PPO, PPO]:
    options = {"n_steps": 32, "batch_size": 256, "n_epochs": 4, "gamma": 0.8, "seed": 0}
    # The first radars need an opponent to be built against, so they meet the scripted jammers.
    radars = PPO("MlpPolicy", make_vec_env(TASK, 8, **settings), **options)
    radars.sample_actions = True  # a predictable team is easy to exploit
    jammers = PPO("MlpPolicy", against("node", radars, **settings), **options)
    jammers.sample_actions = True
    radars.set_env(against("jammer", jammers, **settings))
    for _ in range(turns):
        radars.learn(steps, reset_num_timesteps=False)
        jammers.learn(steps, reset_num_timesteps=False)
    return radars, jammers


if __name__ == "__main__":
    radars, jammers = main()
    print(compare_against([radars], {"scripted": "scripted", "its own": jammers}, TASK))
