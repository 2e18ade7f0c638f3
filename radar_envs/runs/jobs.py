"""Long work that survives an interruption: finished pieces are kept in its output folder."""

import errno
import hashlib
import json
import os
import reprlib
import shutil
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, closing, suppress
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np
from filelock import FileLock, Timeout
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
_LOCK_NAME = ".job.lock"
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Job:
    """A folder that belongs to one piece of work, tied to its settings by `job.json`.

    Opening it again with the same settings resumes. Other settings, a changed input file, another
    package version, a finished job or one that is still running are refused, so results are never
    mixed or overwritten. Use it in a `with` block, which frees the folder after an error.

    Args:
        outputs: The files that the job will write. Without them, the folder must start empty.
        defaults: Each setting's default, which is what a record from before it existed stands for.
        repeatable: Let the same job open once it is `finished`, to read what it left.
    """

    def __init__(
        self,
        folder: PathLike,
        settings: Mapping[str, Any],
        outputs: Iterable[str] | None = None,
        *,
        defaults: Mapping[str, Any] | None = None,
        repeatable: bool = False,
    ) -> None:
        self.folder = Path(folder)
        self.pieces = self.folder / "job-pieces"
        self.finished = False
        self.notes: dict[str, Any] = {}
        self._record = self.folder / "job.json"
        self._defaults = defaults or {}
        settings = json.loads(json.dumps(settings, default=os.fspath))
        self._identity = {"settings": settings, "input_files": dict(_file_digests(settings))}
        if self.folder.exists() and not self.folder.is_dir():
            raise NotADirectoryError(f"'{folder}' is a file, and the output must be a folder")
        self.folder.mkdir(parents=True, exist_ok=True)
        self._lock = FileLock(self.folder.resolve() / _LOCK_NAME, is_singleton=True)
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            raise FileExistsError(
                f"'{folder}' is in use by another command; wait for it, or choose another folder"
            ) from None
        try:
            self._open(outputs, repeatable)
        except BaseException:
            self._unlock()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, OSError) and error.errno in _NO_ROOM:
            error.add_note(f"'{self.folder}' keeps what is done: make room there, and run it again")
        self._unlock()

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
        return [read_piece(path) for path, _ in entries]

    def output(self, name: str) -> AbstractContextManager[Path]:
        """An `atomic_output` in the folder. It replaces only what an unfinished attempt left."""
        self.pieces.mkdir(exist_ok=True)  # marks the job as begun
        return atomic_output(self.folder / name, overwrite=True)

    def finish(self, **notes: Any) -> None:
        """Call this after the last output. It drops the pieces and protects the folder.

        `notes` are JSON, kept for whoever repeats the job.
        """
        self.finished, self.notes = True, notes
        self._write_record()
        shutil.rmtree(self.pieces, ignore_errors=True)
        self._unlock()

    def _open(self, outputs: Iterable[str] | None, repeatable: bool) -> None:
        partials = set(self.folder.glob(f"{PARTIAL_PREFIX}*"))
        names = {path.name for path in set(self.folder.glob("*")) - partials}
        names -= {self._record.name, _LOCK_NAME}
        taken = names if outputs is None else names & {*outputs, self.pieces.name}
        earlier = read_json(self._record, *_FORMAT) if self._record.exists() else None
        if earlier and (earlier["finished"] or self.pieces.exists()):
            self.finished, self.notes = earlier.pop("finished"), earlier.pop("notes", {})
            self._check_same(earlier, repeatable)
            if self.finished:
                return
            for partial in partials:  # what a killed attempt was writing
                partial.unlink()
        elif taken and outputs is None:
            raise FileExistsError(f"'{self.folder}' is not empty; choose a new or empty folder")
        elif taken:
            refuse_existing(self.folder / min(taken))
        self._write_record()

    def _unlock(self) -> None:
        if self._lock.is_locked:
            with suppress(OSError):  # Windows cannot remove an open file
                Path(self._lock.lock_file).unlink()
            self._lock.release(force=True)

    def _write_record(self) -> None:
        record = {"finished": self.finished, **self._identity, "notes": self.notes}
        write_json(self._record, *_FORMAT, record, overwrite=True)

    def _check_same(self, earlier: dict[str, Any], repeatable: bool) -> None:
        now = {**format_header(*_FORMAT), **self._identity}
        changes = list(_changes(earlier, now, self._defaults))
        if changes or (self.finished and not repeatable):
            work = "finished results" if self.finished else "unfinished work"
            other = f" with other settings ({', '.join(changes[:3])})" if changes else ""
            raise FileExistsError(
                f"'{self.folder}' already holds {work}{other};"
                " choose another folder, or remove it first"
            )


def read_piece(path: Path) -> Piece:
    with np.load(path) as arrays:
        return dict(arrays)


def _file_digests(value: Any, setting: str = "") -> Iterator[tuple[str, str]]:
    """The SHA-256 of each file that the settings name, and of each tile in a terrain folder."""
    if isinstance(value, dict):
        for name, entry in value.items():
            yield from _file_digests(entry, name)
    elif isinstance(value, list):
        for entry in value:
            yield from _file_digests(entry, setting)
    elif isinstance(value, str):
        path = os.path.expanduser(value)  # noqa: PTH111 - unlike Path, it takes any text
        if os.path.isfile(path):  # noqa: PTH113
            with Path(path).open("rb") as file:
                yield value, hashlib.file_digest(file, "sha256").hexdigest()
        elif setting == "terrain" and Path(path).is_dir():
            from radar_envs.world.terrain import terrain_files

            yield from _file_digests([os.fspath(tile) for tile in terrain_files(value)])


def _changes(
    before: dict[str, Any], after: dict[str, Any], defaults: Mapping[str, Any]
) -> Iterator[str]:
    for key in {**before, **after}:
        old, new = before.get(key, defaults.get(key)), after.get(key)
        if isinstance(old, dict) and isinstance(new, dict):
            yield from _changes(old, new, defaults)
        elif old != new:
            yield f"{key} was {reprlib.repr(old)} and is now {reprlib.repr(new)}"
