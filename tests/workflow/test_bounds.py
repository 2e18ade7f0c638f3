"""The declared lower bounds. `make install-check` runs on them; these keep them from slipping."""

import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
EXTRAS = [PROJECT["optional-dependencies"][name] for name in ("train", "terrain", "cluster")]
ALLOWED = {
    requirement.name: requirement.specifier
    for group in (PROJECT["dependencies"], *EXTRAS)
    for requirement in map(Requirement, group)
}


@pytest.mark.parametrize(
    ("name", "version"),
    [
        ("numba", "0.67.0"),  # cannot compile the network
        ("scipy", "1.15.0"),  # its median filter corrupts the heap on short flights
        ("scipy", "1.15.2"),
        ("pandas", "2.3.3"),  # turns blank cells into "nan", which splits flights
        ("typer", "0.17.5"),  # crashes with today's Click
        ("rasterio", "1.4.0"),  # cannot place longitudes from 0 to 360
        ("matplotlib", "3.8.3"),  # needs NumPy 1
    ],
)
def test_a_version_known_to_fail_is_ruled_out(name, version):
    assert version not in ALLOWED[name]


def test_the_tested_and_the_lowest_version_of_each_dependency_are_allowed():
    tested = (ROOT / "constraints.txt").read_text(encoding="utf-8")
    lowest = subprocess.check_output([sys.executable, ROOT / ".ci" / "lowest-versions"], text=True)
    for pins in (tested, lowest):
        lines = pins.lower().replace("_", "-").splitlines()
        versions = dict(line.split("==") for line in lines if not line.startswith("#"))
        assert not [name for name, allowed in ALLOWED.items() if versions[name] not in allowed]
