"""Writing files so that nothing is lost, and versioned JSON."""

import json
import os
import re
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from radar_envs.version import __version__

PathLike = str | os.PathLike[str]
PARTIAL_PREFIX = ".partial-"


def refuse_existing(path: PathLike) -> None:
    """Call this before long work, so that a taken name does not surface only at its end."""
    if os.path.lexists(path):
        raise FileExistsError(f"'{path}' already exists; choose another name, or remove it first")


@contextmanager
def atomic_output(path: PathLike, *, overwrite: bool = False) -> Iterator[Path]:
    """A temporary path with the same suffix, which becomes `path` only if the block succeeds."""
    path = Path(path)
    if not overwrite:
        refuse_existing(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{PARTIAL_PREFIX}{uuid.uuid4().hex[:8]}-{path.name}")
    try:
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        if not overwrite:
            refuse_existing(path)
            path.touch(exist_ok=False)  # of two writers that got this far, only one goes on
        partial.replace(path)
    except OSError as error:
        if error.errno and error.filename is None:  # as when the disk is full
            error.filename = os.fspath(path)
        raise
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: PathLike, text: str, *, overwrite: bool = False) -> None:
    """Write UTF-8 atomically, ending in one newline."""
    with atomic_output(path, overwrite=overwrite) as partial:
        partial.write_text(text.rstrip("\n") + "\n", encoding="utf-8")


def format_header(kind: str, format_version: int) -> dict[str, Any]:
    """What every stored file says about itself."""
    return {
        "format": f"radar-envs/{kind}",
        "format_version": format_version,
        "package_version": __version__,
    }


def check_format(content: Any, kind: str, format_version: int, source: PathLike) -> None:
    """Refuse content whose `format_header` is missing or is not the one expected."""
    if not isinstance(content, Mapping) or content.get("format") != f"radar-envs/{kind}":
        raise ValueError(f"'{source}' is not a radar-envs {kind} file")
    if content.get("format_version") != format_version:
        raise ValueError(
            f"'{source}' has format version {content.get('format_version')!r},"
            f" and this version of radar-envs reads {format_version}"
        )


def write_json(
    path: PathLike,
    kind: str,
    format_version: int,
    content: Mapping[str, Any],
    *,
    overwrite: bool = False,
) -> None:
    """Write `content` atomically, under a `format_header`."""
    text = json.dumps({**format_header(kind, format_version), **content}, indent=1, allow_nan=False)
    text = re.sub(r"\n +(?=[-\d]|null)", " ", text)  # a list of numbers takes one line
    write_text(path, text, overwrite=overwrite)


def read_json(path: PathLike, kind: str, format_version: int) -> dict[str, Any]:
    """Read what `write_json` wrote, header included."""
    try:
        content = json.loads(Path(path).read_bytes())
    except ValueError as error:
        raise ValueError(f"'{path}' is not valid JSON: {error}") from None
    check_format(content, kind, format_version, path)
    return content
