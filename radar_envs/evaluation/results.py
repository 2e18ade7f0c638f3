"""The episodes of a comparison, and everything that is reported from them."""

import json
import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from radar_envs.evaluation.labels import Metrics, chosen_labels
from radar_envs.evaluation.seeds import group_names
from radar_envs.evaluation.statistics import Interval, seeds_interval
from radar_envs.evaluation.tables import Style, format_table, heading, interval_cells
from radar_envs.runs.files import PathLike, read_json, refuse_existing, write_json, write_text
from radar_envs.seeding import Purpose
from radar_envs.version import __version__

if TYPE_CHECKING:
    from matplotlib.figure import Figure

REPORT_FILES = (
    "results.json",
    "summary.json",
    "episodes.csv",
    "table.md",
    "table.tex",
    "differences.tex",
    "comparison.png",
    "comparison.pdf",
)
_FORMAT = ("results", 1)


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    """`episodes` has a row for each policy and episode, and a column for each metric.

    Episode `i` is the world `spawn_seeds(seed, purpose, [i])`, for every policy. Policies named
    `NAME/seed-K` are reported as one, `NAME`, and each can still be read by its own name.
    """

    task: str
    settings: dict[str, Any]
    seed: int
    purpose: Purpose
    episodes: pd.DataFrame
    package_version: str = __version__

    @property
    def policies(self) -> list[str]:
        return list(self._seeds)

    @property
    def metrics(self) -> list[str]:
        return list(self.episodes.columns.drop(["policy", "episode"]))

    @property
    def n_episodes(self) -> int:
        return len(self.episodes) // len(self._rows)

    @property
    def basis(self) -> str:
        """What the intervals cover, for a caption."""
        seeds = " and the training seeds" * (len(self._rows) > len(self._seeds))
        return f"means and 95% intervals over {self.n_episodes:,} episodes{seeds}"

    def seeds(self, policy: str) -> list[str]:
        """The names of a policy's training seeds. A policy without any is its own."""
        if policy not in self._seeds and policy not in self._rows:
            raise KeyError(f"'{policy}' is not one of {', '.join(self.policies)}")
        return list(self._seeds.get(policy, [policy]))

    def values(self, policy: str, metric: str = "return") -> NDArray[np.float64]:
        """One value an episode, averaged over seeds. It is NaN where the metric is undefined."""
        return np.ma.masked_invalid(self._scores(policy, metric)).mean(axis=0).filled(np.nan)

    def __getitem__(self, key: str | tuple[str, str]) -> Interval:
        """`results[policy, metric]`, or `results[metric]` if there is one policy."""
        if isinstance(key, str):
            if len(self.policies) > 1:
                raise KeyError("with several policies, write results[policy, metric]")
            key = (self.policies[0], key)
        return seeds_interval(self._scores(*key))

    def difference(self, policy: str, reference: str, metric: str = "return") -> Interval:
        """`policy` minus `reference`, paired world by world."""
        scores = self._scores(policy, metric)
        if policy == reference:  # the only case in which the seeds are not independent
            return seeds_interval(scores - scores)
        return seeds_interval(scores, self._scores(reference, metric))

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

    def table(
        self, style: Style = "text", reference: str | None = None, *, metrics: Metrics = None
    ) -> str:
        """The means and their paired differences from `reference`, by default the first policy.

        Args:
            style: "text", "markdown" or "latex". LaTeX is one booktabs tabular of the means, and
                has a second for the differences only if `reference` is given.
            metrics: Which to show; a dictionary also gives their labels.
        """
        blocks = [] if style == "latex" else [f"{self.task}: {self.basis}, seed {self.seed}"]
        blocks.append(self._means_table(style, metrics))
        if len(self.policies) > 1 and (style != "latex" or reference is not None):
            reference = self.policies[0] if reference is None else reference
            if style != "latex":
                whose = f": each policy minus {reference}" * (style == "text")
                blocks.append(f"Paired differences{whose}")
            blocks.append(self._differences_table(style, metrics, reference))
        return "\n\n".join(blocks)

    def __repr__(self) -> str:
        return self.table()

    def to_json(self) -> str:
        """Each policy's means and intervals, and its seeds'. What is undefined is `null`."""

        def entry(policy: str) -> dict[str, Any]:
            metrics = {
                metric: dict(zip(Interval._fields, _nulls(self[policy, metric]), strict=True))
                for metric in self.metrics
            }
            seeds = {} if policy in self._rows else {"seeds": [*map(entry, self.seeds(policy))]}
            return {"policy": policy, "metrics": metrics, **seeds}

        return json.dumps([*map(entry, self.policies)], indent=1, allow_nan=False)

    def to_csv(self) -> str:
        """The episodes."""
        return as_spreadsheet(self.episodes)

    def plot(
        self,
        path: PathLike | None = None,
        metrics: Metrics = None,
        *,
        width_in: float | None = None,
        overwrite: bool = False,
    ) -> "Figure":
        """A panel for each metric. With a `path`, it is also saved in that suffix's format.

        It is a column wide for one or two metrics, and a page wide for more.
        """
        from radar_envs.evaluation.figures import comparison_figure, save_figure

        labels, summary = chosen_labels(metrics, self.metrics), self.summary()
        scores = {key: self._scores(*key) for key in summary.index}
        figure = comparison_figure(summary, scores, labels, width_in)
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
                for policy in self._rows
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

    def write_report(
        self, folder: PathLike, *, metrics: Metrics = None, overwrite: bool = False
    ) -> None:
        """Write the results, the JSON summary and the CSV, and tables and plots of `metrics`."""
        from radar_envs.evaluation.figures import save_figure

        texts = [self.to_json(), self.to_csv(), self.table("markdown", metrics=metrics)]
        texts.append(self._means_table("latex", metrics))
        texts.append(self._differences_table("latex", metrics, self.policies[0]))
        paths = [Path(folder) / name for name in REPORT_FILES]
        for path in [] if overwrite else paths:
            refuse_existing(path)
        results, *text_paths, png, pdf = paths
        self.save(results, overwrite=overwrite)
        for path, text in zip(text_paths, texts, strict=True):
            write_text(path, text, overwrite=overwrite)
        save_figure(self.plot(png, metrics, overwrite=overwrite), pdf, overwrite=overwrite)

    @cached_property
    def _rows(self) -> dict[str, NDArray[np.intp]]:
        """Where each policy that played, and so each seed, has its episodes."""
        names = self.episodes["policy"]
        positions = names.groupby(names).indices
        return {name: positions[name] for name in names.unique()}

    @cached_property
    def _seeds(self) -> dict[str, list[str]]:
        return group_names(self._rows)

    def _scores(self, policy: str, metric: str) -> NDArray[np.float64]:
        """Of shape (seeds, episodes)."""
        rows = [self._rows[seed] for seed in self.seeds(policy)]
        if metric not in self.metrics:
            raise KeyError(f"'{metric}' is not one of {', '.join(self.metrics)}")
        return self.episodes[metric].to_numpy(float)[np.array(rows)]

    def _by_policy_and_metric(self, policies: list[str], interval: Any) -> pd.DataFrame:
        index = pd.MultiIndex.from_product([policies, self.metrics], names=["policy", "metric"])
        return pd.DataFrame([interval(*key) for key in index], index, Interval._fields)

    def _means_table(self, style: Style, metrics: Metrics) -> str:
        cells = self._cells(self.summary(), style, metrics, mark_best=True)
        if any(policy not in self._rows for policy in self.policies):
            counts = [
                "" if name in self._rows else str(len(self.seeds(name))) for name in cells.index
            ]
            cells.insert(0, "seeds" if style == "text" else "Seeds", counts)
        return format_table(cells.rename_axis("Policy"), style)

    def _differences_table(self, style: Style, metrics: Metrics, reference: str) -> str:
        cells = self._cells(self.differences(reference), style, metrics, mark_best=False)
        return format_table(cells.rename_axis(f"Policy minus {reference}"), style)

    def _cells(
        self, intervals: pd.DataFrame, style: Style, metrics: Metrics, mark_best: bool
    ) -> pd.DataFrame:
        labels, of_row = chosen_labels(metrics, self.metrics), intervals.index.get_level_values(1)
        columns = [
            interval_cells(intervals[of_row == metric].droplevel(1), metric if mark_best else None)
            for metric in labels
        ]
        headings = [heading(metric, labels[metric], style) for metric in labels]
        return pd.concat(columns, axis=1, keys=headings)


def as_spreadsheet(table: pd.DataFrame) -> str:
    """CSV in which text that a spreadsheet would run as a formula gains an apostrophe."""
    safe = table.replace(r"^(?=\s*[=+@-])", "'", regex=True)
    return safe.to_csv(index=False, lineterminator="\n")


def _nulls(values: Iterable[float]) -> list[float | None]:
    return [float(value) if math.isfinite(value) else None for value in values]
