"""From a delimited text file to the columns that matter, indexed by line number."""

import csv
import gzip
import io
import itertools
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from radar_envs.world.flights.columns import Column, match_columns, missing_roles

MAX_FILE_BYTES = 512 * 2**20
_MEMORY_PER_FILE_BYTE = 3
_LINES_ABOVE_HEADER = 200
_BLANKS = [
    *("-", "--", "?", "none", "nan", "NAN", "Null", "NONE", "na"),  # beside pandas' own
    *(sign + word for word in ("Inf", "inf", "INF", "Infinity") for sign in ("", "-", "+")),
    *("#DIV/0!", "#NUM!", "#VALUE!"),
]
_GPSBABEL = "convert it with `gpsbabel -t -i {0} -f in.{0} -o unicsv,utc=0 -F out.csv`"
_OTHER_FORMATS = {  # how a file starts: what it is, and how it becomes a table
    r"(?=\s*<).*<gpx": ("GPX", _GPSBABEL.format("gpx")),
    r"(?=\s*<).*<kml": ("KML", _GPSBABEL.format("kml")),
    r"A.*\nH[FOP]DTE": ("IGC", _GPSBABEL.format("igc")),
    r'[\s\[]*\{\s*"|\s*\[\s*\[': (
        "JSON",
        "save its points with `pandas.json_normalize(...).to_csv`",
    ),
    r"PK\x03\x04": ("a ZIP archive", "save a workbook as CSV, and unpack a KMZ or any other"),
}


class Table(NamedTuple):
    """`cells` holds text, in a column a role."""

    cells: pd.DataFrame
    columns: dict[str, Column]
    headings: list[str]

    @property
    def is_geographic(self) -> bool:
        return "position" in self.columns or {"latitude", "longitude"} <= self.columns.keys()


def read_table(path: Path, chosen: Mapping[str, str]) -> Table:
    text = io.TextIOWrapper(io.BytesIO(_read_bytes(path)), "utf-8-sig", errors="replace")
    _refuse_other_formats(text.read(2000))
    text.seek(0)
    line, separator, headings = _find_header(text, chosen)
    columns = match_columns(headings, chosen)
    text.seek(0)
    for _ in range(line - 1):
        text.readline()
    cells = pd.read_csv(
        text,
        sep=r"\s+" if separator == " " else separator,
        header=0,
        names=range(len(headings)),
        usecols=sorted({column.place for column in columns.values()}),
        index_col=False,
        dtype=str,
        na_values=_BLANKS,
        skipinitialspace=True,
        skip_blank_lines=False,
    )
    cells.index += line + 1
    by_role = pd.DataFrame({role: cells[each.place].str.strip() for role, each in columns.items()})
    return Table(by_role.mask(by_role.isin(["", *_BLANKS])), columns, headings)


def to_numbers(cells: pd.Series, decimal_mark: str) -> pd.Series:
    """Numbers from text that may group its thousands. An empty cell gives NaN."""
    if decimal_mark == "," and cells.str.contains(r"\.(?!\d{3}(?!\d))", na=False).any():
        decimal_mark = "."  # such a point groups no thousands, so this column goes its own way
    if decimal_mark == ".":
        try:
            return _finite(cells.astype(float), cells)
        except ValueError:
            pass
    group_marks = "[ '’\u00a0\u202f" + ("." if decimal_mark == "," else ",") + "]"
    plain = cells.str.replace(rf"(?<=\d){group_marks}(?=\d{{3}}(?!\d))", "", regex=True)
    plain = plain.str.replace(decimal_mark, ".").str.replace("−", "-")
    refuse(pd.to_numeric(plain, errors="coerce").isna() & cells.notna(), cells, "is not a number")
    return _finite(plain.astype(float), cells)


def refuse(faulty: pd.Series, cells: pd.Series, cause: str) -> None:
    """Raise an error that quotes the first faulty cell, if there is one."""
    if faulty.any():
        line = faulty.idxmax()
        raise ValueError(f"line {line}: the {cells.name} '{cells[line]}' {cause}")


def _finite(numbers: pd.Series, cells: pd.Series) -> pd.Series:
    refuse(np.isinf(numbers), cells, "is not finite")
    return numbers


def _read_bytes(path: Path) -> bytes:
    size = path.stat().st_size
    if size <= MAX_FILE_BYTES:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
        if (size := len(content)) <= MAX_FILE_BYTES:
            return content
    raise ValueError(
        f"it holds at least {size / 2**20:,.0f} MiB of text, which would need about"
        f" {size * _MEMORY_PER_FILE_BYTE / 2**30:,.1f} GiB to read; the limit is"
        f" {MAX_FILE_BYTES // 2**20} MiB, so keep a shorter period or fewer aircraft"
    )


def _refuse_other_formats(start: str) -> None:
    for pattern, (name, remedy) in _OTHER_FORMATS.items():
        if re.match(pattern, start, re.DOTALL):
            raise ValueError(f"it is {name}, and only tables of text are read: {remedy}")


def _find_header(text: io.TextIOBase, chosen: Mapping[str, str]) -> tuple[int, str, list[str]]:
    """The line number, separator and headings of the first line that names what is needed."""
    nearest: list[str] = []
    lacking, best_score = missing_roles({}, chosen), (-1, 0)
    for number, line in enumerate(itertools.islice(text, _LINES_ABOVE_HEADER), start=1):
        line = line[:100_000].strip(" \r\n")
        for separator in ",;\t| ":
            headings = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            matches = match_columns(headings, chosen)
            missing = missing_roles(matches, chosen)
            if not missing and (separator != " " or not set(line) & set(",;\t|")):
                return number, separator, headings
            score = (len(matches), len(headings) > 1 and separator != " ")
            if missing and score > best_score:
                nearest, lacking, best_score = headings, missing, score
    listed = ", ".join(nearest)[:300]
    if not listed or not listed.isprintable() or "\ufffd" in listed[:4]:
        raise ValueError("it has no table of text: save it as CSV in UTF-8")
    example = {lacking[0]: "its heading"}
    raise ValueError(
        f"found no column for {', '.join(lacking)} among the headings {listed};"
        f" name it with traffic_columns, as in {example}"
        + " (for metres, name 'east' and 'north')"
        * ("latitude" in lacking)
    )
