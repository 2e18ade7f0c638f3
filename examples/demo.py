"""`make demo`: train `mappo` briefly on SilentWatch, then compare it with the baselines."""

import argparse
import tempfile
from datetime import datetime
from pathlib import Path

from radar_baselines import baseline_names, load_policy
from radar_baselines.mappo.training import train
from radar_envs.evaluation import compare

TASK = "radar/SilentWatch-v0"

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=4_000_000, help="samples to learn from")
parser.add_argument("--episodes", type=int, default=20, help="episodes for each policy")
parser.add_argument("--out", type=Path, help="by default, a new folder under runs/")
options = parser.parse_args()
if (out := options.out) is None:
    Path("runs").mkdir(exist_ok=True)
    out = Path(tempfile.mkdtemp(prefix=f"demo-{datetime.now():%Y%m%d-%H%M%S}-", dir="runs"))

train(TASK, out / "training", steps=options.steps)

policies = {"your-mappo": load_policy(out / "training", TASK)}
policies |= {name: load_policy(name, TASK) for name in baseline_names(TASK)}
results = compare(policies, TASK, options.episodes, out=out / "comparison")

print(f"\n{results.table(reference='cued')}\n")
print("A higher return means better tracks (gospa_m) for less radar time (radar_share).")
print(f"The plot:           {out / 'comparison' / 'comparison.png'}")
print(f"The training curve: {out / 'training' / 'curves.png'}")
