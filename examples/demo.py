"""`make demo`: train PPO briefly on the radar network, then compare it with the baselines."""

import argparse
from datetime import datetime
from pathlib import Path

from radar_baselines import baseline_names, load_policy
from radar_baselines.ppo.training import train
from radar_envs.evaluation import compare

TASK = "radar/ModeSelection-v0"

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=1_500_000, help="samples to learn from")
parser.add_argument("--episodes", type=int, default=10, help="episodes for each policy")
parser.add_argument("--out", type=Path, default=f"runs/demo-{datetime.now():%Y%m%d-%H%M%S}")
options = parser.parse_args()

train(TASK, options.out / "training", steps=options.steps)

policies = {"your-ppo": load_policy(options.out / "training", TASK)}
policies |= {name: load_policy(name, TASK) for name in baseline_names(TASK)}
results = compare(policies, TASK, options.episodes, out=options.out / "comparison")

print(f"\n{results.table(reference='ucb')}\n")
print(
    "The return is the paper's entropy reward. Tracking quality is gospa_m, where less is better."
)
print(f"The plot:           {options.out / 'comparison' / 'comparison.png'}")
print(f"The training curve: {options.out / 'training' / 'curves.png'}")
