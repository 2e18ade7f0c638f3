"""The episodes of a comparison, and everything that is reported from them."""

import json
import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import radar_envs
from radar_envs.evaluation.statistics import Interval, mean_interval
from radar_envs.evaluation.tables import Style, format_table
from radar_envs.runs.files import PathLike, atomic_output, read_json, refuse_existing, write_json
from radar_envs.seeding import Purpose

if TYPE_CHECKING:
    from matplotlib.figure import Figure

REPORT_FILES = (
    "results.json",
    "summary.json",
    "episodes.csv",
    "table.md",
    "table.tex",
    "comparison.png",
    "comparison.pdf",
)
_FORMAT = ("results", 1)


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    """`episodes` has a row for each policy and episode, and a column for each metric.

    Episode `i` is the world `spawn_seeds(seed, purpose, [i])`, for every policy.
    """

    task: str
    settings: dict[str, Any]
    seed: int
    purpose: Purpose
    episodes: pd.DataFrame
    package_version: str = radar_envs.__version__

    @property
    def policies(self) -> list[str]:
        return list(self.episodes["policy"].unique())

    @property
    def metrics(self) -> list[str]:
        return list(self.episodes.columns.drop(["policy", "episode"]))

    @property
    def n_episodes(self) -> int:
        return len(self.episodes) // len(self.policies)

    def values(self, policy: str, metric: str = "return") -> NDArray[np.float64]:
        """One value an episode. It is NaN where the episode left the metric undefined."""
        for name, known in ((policy, self.policies), (metric, self.metrics)):
            if name not in known:
                raise KeyError(f"'{name}' is not one of {', '.join(known)}")
        return self.episodes.loc[self.episodes["policy"] == policy, metric].to_numpy(float)

    def __getitem__(self, key: str | tuple[str, str]) -> Interval:
        """`results[policy, metric]`, or `results[metric]` if there is one policy."""
        if isinstance(key, str):
            if len(self.policies) > 1:
                raise KeyError("with several policies, write results[policy, metric]")
            key = (self.policies[0], key)
        return mean_interval(self.values(*key))

    def difference(self, policy: str, reference: str, metric: str = "return") -> Interval:
        """`policy` minus `reference`, paired world by world."""
        return mean_interval(self.values(policy, metric) - self.values(reference, metric))

    def summary(self) -> pd.DataFrame:
        """The columns `mean`, `low` and `high`, indexed by policy and metric."""
        return self._by_policy_and_metric(self.policies, lambda *key: self[key])

    def differences(self, reference: str | None = None) -> pd.DataFrame:
        """Like `summary`, for each other policy minus `reference` (default: the first)."""
        first = self.policies[0] if reference is None else reference
        others = [policy for policy in self.policies if policy != first]
        return self._by_policy_and_metric(
            others, lambda policy, metric: self.difference(policy, first, metric)
        )

    def table(self, style: Style = "text", reference: str | None = None) -> str:
        """The means and the paired differences, as "text", "markdown" or "latex"."""
        reference = self.policies[0] if reference is None else reference
        title = f"{self.task}: means and 95% intervals over {self.n_episodes:,} episodes"
        parts = [(f"{title}, seed {self.seed}", "policy", self.summary())]
        if len(self.policies) > 1:
            differences = self.differences(reference)
            parts.append(("Paired differences", f"policy minus {reference}", differences))
        blocks = []
        for caption, corner, intervals in parts:
            if style == "text":
                blocks.append(caption if corner == "policy" else f"{caption}: each {corner}")
            elif style == "markdown":
                blocks.append(caption)
            blocks.append(format_table(_cells(intervals).rename_axis(corner), style))
        return "\n\n".join(blocks)

    def __repr__(self) -> str:
        return self.table()

    def to_json(self) -> str:
        """Each policy's means and intervals. What is undefined is `null`."""
        entries = [
            {
                "policy": policy,
                "metrics": {
                    metric: dict(zip(Interval._fields, _nulls(self[policy, metric]), strict=True))
                    for metric in self.metrics
                },
            }
            for policy in self.policies
        ]
        return json.dumps(entries, indent=1, allow_nan=False)

    def to_csv(self) -> str:
        """The episodes. A name that a spreadsheet would run as a formula gains an apostrophe."""
        names = self.episodes["policy"].str.replace(r"^(?=\s*[=+@-])", "'", regex=True)
        return self.episodes.assign(policy=names).to_csv(index=False, lineterminator="\n")

    def plot(self, path: PathLike | None = None, *, overwrite: bool = False) -> "Figure":
        """A panel for each metric. With a `path`, it is also saved in that suffix's format."""
        from radar_envs.evaluation.figures import comparison_figure, save_figure

        figure = comparison_figure(self)
        if path is not None:
            save_figure(figure, path, overwrite=overwrite)
        return figure

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write everything to one JSON file, for `Results.load`."""
        content = {
            "package_version": self.package_version,
            "task": self.task,
            "seed": self.seed,
            "purpose": self.purpose.name.lower(),
            "settings": self.settings,
            "episodes": {
                policy: {metric: _nulls(self.values(policy, metric)) for metric in self.metrics}
                for policy in self.policies
            },
        }
        write_json(path, *_FORMAT, content, overwrite=overwrite)

    @classmethod
    def load(cls, path: PathLike) -> "Results":
        """Read a saved file, or the `results.json` of a report's folder."""
        path = Path(path) / "results.json" if Path(path).is_dir() else path
        saved = read_json(path, *_FORMAT)
        try:
            tables = {
                name: pd.DataFrame(rows, dtype=float) for name, rows in saved["episodes"].items()
            }
            episodes = pd.concat(tables, names=["policy", "episode"]).reset_index()
            purpose, version = Purpose[saved["purpose"].upper()], saved["package_version"]
            return cls(saved["task"], saved["settings"], saved["seed"], purpose, episodes, version)
        except (KeyError, AttributeError, TypeError, ValueError) as error:
            raise ValueError(f"'{path}' has a missing or damaged entry: {error}") from None

    def write_report(self, folder: PathLike, *, overwrite: bool = False) -> None:
        """Write the results, the JSON summary, the CSV, the tables and the plots."""
        from radar_envs.evaluation.figures import save_figure

        paths = [Path(folder) / name for name in REPORT_FILES]
        for path in [] if overwrite else paths:
            refuse_existing(path)
        results, *text_paths, png, pdf = paths
        self.save(results, overwrite=overwrite)
        texts = [self.to_json(), self.to_csv(), self.table("markdown"), self.table("latex")]
        for path, text in zip(text_paths, texts, strict=True):
            with atomic_output(path, overwrite=overwrite) as partial:
                partial.write_text(text.rstrip("\n") + "\n", encoding="utf-8")
        save_figure(self.plot(png, overwrite=overwrite), pdf, overwrite=overwrite)

    def _by_policy_and_metric(self, policies: list[str], interval: Any) -> pd.DataFrame:
        index = pd.MultiIndex.from_product([policies, self.metrics], names=["policy", "metric"])
        return pd.DataFrame([interval(*key) for key in index], index, Interval._fields)


def rliable_scores(
    results: Results | Iterable[Results], metric: str = "return"
) -> dict[str, NDArray[np.float64]]:
    """For each policy, an array of shape (runs, tasks), with one `Results` a task.

    Policies named `NAME/seed-K` are the training runs of NAME, and a run's score is its mean.
    For any other policy, each episode counts as a run.
    """
    tasks = [results] if isinstance(results, Results) else list(results)
    columns: dict[str, list[list[float]]] = {}
    for column, task in enumerate(tasks):
        for policy in task.policies:
            name, is_run, _ = policy.rpartition("/seed-")
            scores = [task[policy, metric].mean] if is_run else task.values(policy, metric)
            columns.setdefault(name or policy, [[] for _ in tasks])[column].extend(scores)
    for name, runs in columns.items():
        counts = [len(column) for column in runs]
        if len(set(counts)) > 1:
            raise ValueError(f"'{name}' needs equally many runs on each task, and has {counts}")
    return {name: np.array(runs).T for name, runs in columns.items()}


def _cells(intervals: pd.DataFrame) -> pd.DataFrame:
    rows: dict[str, dict[str, str]] = {}
    for (policy, metric), *interval in intervals.itertuples(name=None):
        rows.setdefault(policy, {})[metric] = str(Interval(*interval))
    return pd.DataFrame.from_dict(rows, orient="index")


def _nulls(values: Iterable[float]) -> list[float | None]:
    return [float(value) if math.isfinite(value) else None for value in values]
