"""The comparisons at each value of one setting, as one table and one figure."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from pydantic_core import to_jsonable_python

from radar_envs.evaluation.labels import Metrics, chosen_labels, label
from radar_envs.evaluation.results import Results, as_spreadsheet
from radar_envs.evaluation.tables import Style, format_table, heading, interval_cells
from radar_envs.runs.files import PathLike, read_json, write_json, write_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SWEEP_FILES = ("sweep.json", "summary.csv", "table.md", "table.tex", "sweep.png", "sweep.pdf")
_FORMAT = ("sweep", 1)


@dataclass(frozen=True, eq=False, repr=False)
class Sweep:
    """`sweep[value]` is the `Results` at that value.

    Attributes:
        tuned: At each value, the parameters that each retuned baseline played with.
    """

    setting: str
    values: list[Any]
    results: list[Results]
    tuned: list[dict[str, dict[str, Any]]]

    @property
    def policies(self) -> list[str]:
        return list(dict.fromkeys(policy for each in self.results for policy in each.policies))

    @property
    def metrics(self) -> list[str]:
        return self.results[0].metrics

    def __getitem__(self, value: Any) -> Results:
        if plain(value) not in self.values:
            raise KeyError(f"{self.setting}={value!r} is not one of {self.values}")
        return self.results[self.values.index(plain(value))]

    def summary(self) -> pd.DataFrame:
        """The columns `mean`, `low` and `high`, indexed by value, policy and metric.

        They are NaN where a policy could not play.
        """
        rows = pd.MultiIndex.from_product([self.policies, self.metrics], names=["policy", "metric"])
        parts = [each.summary().reindex(rows) for each in self.results]
        keys = self.values if self._is_numeric else self._value_labels
        return pd.concat(parts, keys=keys, names=[self.setting])

    def table(self, style: Style = "text", metrics: Metrics = "return") -> str:
        """A row for each policy and a column for each value, as "text", "markdown" or "latex"."""
        labels, summary = chosen_labels(metrics, self.metrics), self.summary()
        setting = self.setting if style == "text" else label(self.setting)
        blocks = {}
        for metric in labels:
            by_value = summary.xs(metric, level="metric").groupby(level=0, sort=False)
            columns = [interval_cells(each.droplevel(0), metric) for _, each in by_value]
            name = heading(metric, labels[metric], style)
            blocks[name] = pd.concat(columns, axis=1, keys=self._value_labels)
        cells = pd.concat(blocks, names=["Metric", "Policy"]).rename_axis(columns=setting)
        caption = f"{self.results[0].task}: {self.results[0].basis}"
        if len(blocks) == 1:
            (name,) = blocks
            cells, caption = cells.droplevel(0).rename_axis(name), f"{name} on {caption}"
        table = format_table(cells, style)
        return table if style == "latex" else f"{caption}\n\n{table}"

    def to_json(self) -> str:
        """Each value's results, as `Results.to_json` gives them."""
        pairs = zip(self._value_labels, self.results, strict=True)
        return json.dumps({value: json.loads(each.to_json()) for value, each in pairs}, indent=1)

    def __repr__(self) -> str:
        return self.table()

    def plot(
        self,
        path: PathLike | None = None,
        metrics: Metrics = "return",
        *,
        width_in: float | None = None,
        overwrite: bool = False,
    ) -> "Figure":
        """A panel for each metric, a column wide. With a `path`, it is also saved."""
        from radar_envs.evaluation.figures import save_figure, sweep_figure

        labels = chosen_labels(metrics, self.metrics)
        figure = sweep_figure(self.summary(), label(self.setting), labels, width_in)
        if path is not None:
            save_figure(figure, path, overwrite=overwrite)
        return figure

    def write_summary(self, folder: Path, metrics: Metrics = "return") -> None:
        """Write `SWEEP_FILES` beside the reports of the values."""
        from radar_envs.evaluation.figures import save_figure

        record, csv, markdown, latex, png, pdf = (folder / name for name in SWEEP_FILES)
        content = {"setting": self.setting, "values": self.values, "tuned": self.tuned}
        write_json(record, *_FORMAT, content, overwrite=True)
        write_text(csv, as_spreadsheet(self.summary().reset_index()), overwrite=True)
        write_text(markdown, self.table("markdown", metrics), overwrite=True)
        write_text(latex, self.table("latex", metrics), overwrite=True)
        save_figure(self.plot(png, metrics, overwrite=True), pdf, overwrite=True)

    @classmethod
    def load(cls, folder: PathLike) -> "Sweep":
        """Read the folder that `sweep(..., out=folder)` wrote."""
        saved = read_json(Path(folder) / SWEEP_FILES[0], *_FORMAT)
        reports = (Path(folder) / report_name(index) for index in range(len(saved["values"])))
        return cls(saved["setting"], saved["values"], [*map(Results.load, reports)], saved["tuned"])

    @property
    def _is_numeric(self) -> bool:
        return all(type(value) in (int, float) for value in self.values)

    @property
    def _value_labels(self) -> list[str]:
        return [value if isinstance(value, str) else json.dumps(value) for value in self.values]


def report_name(index: int) -> str:
    """The subfolder that holds one value's comparison."""
    return f"value-{index}"


def plain(value: Any) -> Any:
    """A setting's value as JSON holds it. NumPy's numbers lose the noise of `arange`."""
    if isinstance(value, np.floating):
        return float(f"{value:.{np.finfo(value.dtype).precision - 1}g}")
    listed = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    return to_jsonable_python(listed)
