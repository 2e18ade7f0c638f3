"""One task's part of the leaderboard, in which each score stands once."""

import json
import textwrap
from pathlib import Path
from statistics import fmean

import pandas as pd

from radar_baselines.catalog import task_slug
from radar_baselines.learning.runs import Run, load_runs
from radar_envs.evaluation import Results
from radar_envs.evaluation.tables import format_table
from radar_envs.tasks import Task
from tools.leaderboard.protocol import LEARNED, PROTOCOLS, Protocol
from tools.leaderboard.records import merged

_RUNS = "*/seed-*/run.json"
_KINDS = ("blind", "hand-written", "learned")


def task_section(task: Task, records: Path, curves_link: str) -> str:
    """The card, the other baselines, the training seeds and the shifted conditions."""
    protocol, scores = PROTOCOLS[task.id], scores_over_seeds(records)
    ranked = sorted(scores.policies, key=lambda policy: -scores[policy, "return"].mean)
    best = {_kind(policy, protocol): policy for policy in reversed(ranked)}
    card = {f"best {kind}": _row(scores, best[kind], ranked[0]) for kind in _KINDS if kind in best}
    if protocol.bound:
        card["bound"] = {metric: f"{value:g}" for metric, value in protocol.bound.items()}
    others = [policy for policy in ranked if policy not in best.values()]
    rows = [_row(scores, policy, ranked[0]) for policy in others]
    name = task.id.partition("/")[2].rpartition("-v")[0]
    parts = [
        f"## [{name}](tasks/{task_slug(task.id)}.md)",
        textwrap.fill(f"{protocol.status} Each policy plays {scores.n_episodes:,} episodes.", 100),
        _table(list(card.values()), list(card), ""),
        _table(rows, [_kind(policy, protocol) for policy in others], "the rest"),
        _training(records, curves_link),
        _shifted(task, records, ranked),
    ]
    return "\n\n".join(filter(None, parts))


def scores_over_seeds(records: Path) -> Results:
    """A task's scores, with all the seeds of a learned baseline in place of the shipped one."""
    scores = Results.load(records / "scores.json")
    for path in records.glob("*/seeds.json"):
        scores = merged(scores, Results.load(path), scores.policies)
    return scores


def trainings(records: Path) -> list[list[Run]]:
    return [load_runs(folder) for folder in sorted({r.parents[1] for r in records.glob(_RUNS)})]


def _kind(policy: str, protocol: Protocol) -> str:
    return "blind" if policy in protocol.blind else "learned" if policy in LEARNED else _KINDS[1]


def _row(scores: Results, policy: str, leader: str) -> dict[str, str]:
    return {
        "policy": policy,
        "seeds": str(len(scores.seeds(policy))) if policy in LEARNED else "",
        "return": str(scores[policy, "return"]),
        "behind the best": "" if policy == leader else str(scores.difference(leader, policy)),
    } | {metric: str(scores[policy, metric]) for metric in scores.metrics}


def _training(records: Path, curves_link: str) -> str:
    rows = {}
    for runs in trainings(records):
        name, cost = runs[0].policy, runs[0].cost
        seeds = Results.load(records / name / "seeds.json")
        returns = (str(seeds[seed, "return"]).partition(" ")[0] for seed in seeds.seeds(name))
        seconds: dict[str, list[float]] = {}
        for each in (run.cost for run in runs):
            hardware = f"{each['device']}, {each['threads']} thread{'s' * (each['threads'] > 1)}"
            seconds.setdefault(hardware, []).append(each.get("cpu_s", each["wall_s"]))
        rows[name] = {
            "return of each seed": ", ".join(returns),
            "samples a seed": f"{cost['samples']:,}",
            "seconds a seed": "; ".join(f"{fmean(each):,.0f}" for each in seconds.values()),
            "hardware": "; ".join(seconds),
        }
    table = _table(list(rows.values()), list(rows), "training")
    return table and f"{table}\n\n![Training curves]({curves_link})"


def _shifted(task: Task, records: Path, ranked: list[str]) -> str:
    defaults, rows = task.configure().model_dump(mode="json"), {}
    for scores in map(Results.load, sorted(records.glob("shifted/*.json"))):
        changed = {
            key: value for key, value in scores.settings.items() if value != defaults.get(key)
        }
        label = ", ".join(f"{key}={json.dumps(value)}" for key, value in changed.items())
        rows[label] = {"episodes": f"{scores.n_episodes:,}"} | {
            policy: str(scores[policy, "return"]) if policy in scores.policies else "n/a"
            for policy in ranked
        }
    return _table(list(rows.values()), list(rows), "return under")


def _table(rows: list[dict[str, str]], names: list[str], corner: str) -> str:
    if not rows:
        return ""
    table = pd.DataFrame(rows, names).fillna("").rename_axis(corner)
    return format_table(table.loc[:, (table != "").any()], "markdown")
