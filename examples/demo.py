"""`make demo`: train PPO briefly on the radar network, then compare it with the baselines."""

import argparse
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from radar_baselines import baseline_names, load_policy
from radar_baselines.ppo.recipe import find_recipe
from radar_baselines.ppo.training import train
from radar_envs import TASKS
from radar_envs.evaluation import compare

TASK = "radar/QuietTracking-v0"

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=3_000_000, help="samples to learn from")
parser.add_argument("--episodes", type=int, default=10, help="episodes for each policy")
parser.add_argument("--out", type=Path, default=f"runs/demo-{datetime.now():%Y%m%d-%H%M%S}")
options = parser.parse_args()

# Fewer worlds than the full recipe's give more updates in a short run.
recipe = replace(find_recipe(TASKS[TASK]), n_worlds=32, steps=options.steps)
train(TASK, options.out / "training", recipe=recipe)

policies = {"your-ppo": load_policy(options.out / "training", TASK)}
policies |= {name: load_policy(name, TASK) for name in baseline_names(TASK)}
results = compare(policies, TASK, options.episodes, out=options.out / "comparison")

print(f"\n{results.table(reference='ucb')}\n")
print("A higher return means better tracks (gospa_m) for less radar time (radar_share).")
print(f"The plot:           {options.out / 'comparison' / 'comparison.png'}")
print(f"The training curve: {options.out / 'training' / 'curves.png'}")
