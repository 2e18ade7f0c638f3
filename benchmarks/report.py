"""Tables in Markdown, and their place in the manual."""

import math
import os
import platform
import re
from importlib.metadata import distributions
from pathlib import Path

from radar_envs.runs.files import atomic_output

Table = list[list[str]]
DOCS = Path(__file__).parents[1] / "docs"
_LIBRARIES = ("numba", "numpy", "torch", "stonesoup", "vmas", "mpe2", "jaxmarl")


def rounded(value: float) -> str:
    """Three significant figures."""
    decimals = 2 - math.floor(math.log10(value))
    return f"{round(value, decimals):,.{max(decimals, 0)}f}"


def verdict(target: str, is_met: bool) -> str:
    return target if is_met else f"{target}, **missed**"


def markdown(table: Table) -> str:
    header, *rows = table
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def machine() -> str:
    cpu_file = Path("/proc/cpuinfo")
    models = re.findall(r"model name\s*: (.*)", cpu_file.read_text()) if cpu_file.exists() else []
    installed = {package.name.lower(): package.version for package in distributions()}
    versions = ", ".join(f"{name} {installed[name]}" for name in _LIBRARIES if name in installed)
    return (
        f"Measured on {os.cpu_count()} cores of {models[0] if models else platform.machine()},"
        f" with {platform.system()}, Python {platform.python_version()}, {versions}."
    )


def write_block(page: str, name: str, text: str) -> None:
    """Replace what stands between the page's two markers of that name."""
    opening, closing = f"<!-- measured {name} -->", "<!-- /measured -->"
    before, rest = (DOCS / page).read_text("utf-8").split(opening)
    after = rest.split(closing, 1)[1]
    with atomic_output(DOCS / page, overwrite=True) as path:
        path.write_text(f"{before}{opening}\n{text}\n{closing}{after}", "utf-8")
