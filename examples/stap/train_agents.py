"""Train Stable-Baselines3's PPO and SAC to localize, from reward alone, and score them."""

import sys

from stable_baselines3 import PPO, SAC

from radar_baselines import load_policy
from radar_baselines.stap.features import policy_kwargs
from radar_envs.evaluation import compare
from radar_envs.sb3 import make_vec_env

TASK = "radar/StapLocalization-v0"
steps = int(sys.argv[1]) if len(sys.argv) > 1 else 150_000

shared = {"learning_rate": 3e-3, "seed": 0}
# A linear actor passes the extractor's positions straight on, which PPO learns far sooner.
linear = policy_kwargs(net_arch=[], log_std_init=-1.5)
ppo = PPO(
    "MlpPolicy",
    make_vec_env(TASK, 64),
    n_steps=16,
    batch_size=256,
    n_epochs=3,
    policy_kwargs=linear,
    **shared,
)
# SAC's default buffer would need 22 GB.
sac = SAC(
    "MlpPolicy", make_vec_env(TASK, 16), buffer_size=50_000, policy_kwargs=policy_kwargs(), **shared
)

agents = {"peak": load_policy("peak", TASK), "ppo": ppo.learn(steps), "sac": sac.learn(steps // 8)}
print(compare(agents, TASK, episodes=500, workers=1).table())
