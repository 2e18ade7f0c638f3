"""Long work that survives an interruption: finished pieces are kept in its output folder."""

import hashlib
import json
import os
import reprlib
import shutil
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, closing
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from radar_envs.runs.files import (
    PARTIAL_PREFIX,
    PathLike,
    atomic_output,
    format_header,
    read_json,
    refuse_existing,
    write_json,
)
from radar_envs.runs.parallel import run_queue
from radar_envs.runs.progress import progress_bar

Item = TypeVar("Item")
Piece = dict[str, NDArray[Any]]

_FORMAT = ("job", 1)


class Job:
    """A folder that belongs to one piece of work, tied to its settings by `job.json`.

    Opening it again with the same settings resumes. Other settings, a changed input file, another
    package version or a finished job are refused, so results are never mixed or overwritten.
    `outputs` names the files that the job will write; without it, the folder must start empty.
    """

    def __init__(
        self, folder: PathLike, settings: Mapping[str, Any], outputs: Iterable[str] | None = None
    ) -> None:
        self.folder = Path(folder)
        self.pieces = self.folder / "job-pieces"
        self._record = self.folder / "job.json"
        settings = json.loads(json.dumps(settings, default=os.fspath))
        self._identity = {"settings": settings, "input_files": dict(_file_digests(settings))}
        if self.folder.exists() and not self.folder.is_dir():
            raise NotADirectoryError(f"'{folder}' is a file, and the output must be a folder")
        partials = set(self.folder.glob(f"{PARTIAL_PREFIX}*"))
        names = {path.name for path in set(self.folder.glob("*")) - partials - {self._record}}
        taken = names if outputs is None else names & {*outputs, self.pieces.name}
        earlier = read_json(self._record, *_FORMAT) if self._record.exists() else None
        if earlier and (earlier["finished"] or self.pieces.exists()):
            self._check_resumable(earlier)
            for partial in partials:  # what a killed attempt was writing
                partial.unlink()
        elif taken and outputs is None:
            raise FileExistsError(f"'{folder}' is not empty; choose a new or empty folder")
        elif taken:
            refuse_existing(self.folder / min(taken))
        self._write_record(finished=False)

    def map(
        self,
        name: str | Callable[[Item], str],
        function: Callable[[Item], Mapping[str, Any]],
        items: Iterable[Item],
        *,
        description: str | None = None,
        **parallelism: Any,
    ) -> list[Piece]:
        """Like `parallel_map`, but each result, a dict of arrays or numbers, is made only once.

        A `name` tells this map from the job's others, and the items must then follow from the job's
        settings. A function instead names each item's piece after whatever else it depends on.
        """
        entries = [
            (self.pieces / f"{name(item) if callable(name) else f'{name}-{index:06d}'}.npz", item)
            for index, item in enumerate(items)
        ]
        queue = deque(entry for entry in entries if not entry[0].exists())
        finished = run_queue(lambda entry: function(entry[1]), queue, **parallelism)
        kept = len(entries) - len(queue)
        with progress_bar(description, len(entries), kept) as advance, closing(finished):
            for (path, _), result in finished:
                with atomic_output(path, overwrite=True) as partial:
                    np.savez(partial, allow_pickle=False, **result)
                advance(1)
        return [_read_piece(path) for path, _ in entries]

    def output(self, name: str) -> AbstractContextManager[Path]:
        """An `atomic_output` in the folder. It replaces only what an unfinished attempt left."""
        self.pieces.mkdir(exist_ok=True)  # marks the job as begun
        return atomic_output(self.folder / name, overwrite=True)

    def finish(self) -> None:
        """Call this after the last output. It drops the pieces and protects the folder."""
        self._write_record(finished=True)
        shutil.rmtree(self.pieces, ignore_errors=True)

    def _write_record(self, finished: bool) -> None:
        write_json(self._record, *_FORMAT, {"finished": finished, **self._identity}, overwrite=True)

    def _check_resumable(self, earlier: dict[str, Any]) -> None:
        advice = "choose another folder, or remove it first"
        if earlier.pop("finished"):
            raise FileExistsError(f"'{self.folder}' already holds finished results; {advice}")
        if changes := list(_changes(earlier, {**format_header(*_FORMAT), **self._identity})):
            raise FileExistsError(
                f"'{self.folder}' holds unfinished work with other settings"
                f" ({', '.join(changes[:3])}); {advice}"
            )


def _read_piece(path: Path) -> Piece:
    with np.load(path) as arrays:
        return dict(arrays)


def _file_digests(value: Any) -> Iterator[tuple[str, str]]:
    """The SHA-256 of each file that the settings name."""
    if isinstance(value, dict | list):
        for entry in value.values() if isinstance(value, dict) else value:
            yield from _file_digests(entry)
    elif isinstance(value, str) and os.path.isfile(value):  # noqa: PTH113 - takes any text
        with Path(value).open("rb") as file:
            yield value, hashlib.file_digest(file, "sha256").hexdigest()


def _changes(before: dict[str, Any], after: dict[str, Any]) -> Iterator[str]:
    for key in {**before, **after}:
        old, new = before.get(key), after.get(key)
        if isinstance(old, dict) and isinstance(new, dict):
            yield from _changes(old, new)
        elif old != new:
            yield f"{key} was {reprlib.repr(old)} and is now {reprlib.repr(new)}"
