"""Streaming examples into a folder of `.npy` files, one for each array, so that it can resume."""

import math
import os
import shutil
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from radar_envs.runs.files import PathLike, read_json, write_json
from radar_envs.runs.jobs import Job
from radar_envs.runs.parallel import run_queue
from radar_envs.runs.progress import progress_bar
from radar_envs.settings import Settings

_FORMAT = ("dataset", 1)

Layout = Mapping[str, np.dtype[Any]]  # each array's name, and the type and shape of one example


class Source(NamedTuple):
    """`make(first)` gives the arrays of `chunk` examples, or of as many as are left."""

    kind: str
    layout: Layout
    chunk: int
    make: Callable[[int], Sequence[NDArray[Any]]]


def example_bytes(layout: Layout) -> int:
    return sum(each.itemsize for each in layout.values())


def write_examples(
    out: PathLike, n: int, seed: int, config: Settings, source: Source, **parallelism: Any
) -> None:
    about = {"n": n, "seed": seed, "settings": config.model_dump(mode="json", exclude={"threads"})}
    if source.kind != "tensors":
        about["kind"] = source.kind
    names = [f"{name}.npy" for name in source.layout]
    _check_space(Path(out), n * example_bytes(source.layout))
    defaults = type(config)().model_dump(mode="json")
    with Job(out, about, outputs=[*names, "dataset.json"], defaults=defaults) as job:
        job.pieces.mkdir(exist_ok=True)
        finished_marker = job.pieces / "complete"
        if not finished_marker.exists():
            _fill(job, n, source, parallelism)
            finished_marker.touch()
        for name in names:
            if (job.pieces / name).exists():
                (job.pieces / name).replace(job.folder / name)
        write_json(job.folder / "dataset.json", *_FORMAT, about, overwrite=True)
        job.finish()


def read_examples(folder: PathLike, kinds: Mapping[str, Any]) -> tuple[Any, dict[str, Any]]:
    """The arrays, mapped from disk into their kind's named tuple, and their settings."""
    about = read_json(Path(folder) / "dataset.json", *_FORMAT)
    kind = kinds[about.get("kind", "tensors")]
    arrays = (np.load(Path(folder) / f"{name}.npy", mmap_mode="r") for name in kind._fields)
    return kind(*arrays), about["settings"]


def _fill(job: Job, n: int, source: Source, parallelism: Mapping[str, Any]) -> None:
    """Write each chunk at its place in the files. `done.npy` marks it once it is on disk."""
    paths = [job.pieces / f"{name}.npy" for name in source.layout]
    done_path = job.pieces / "done.npy"
    if not done_path.exists():
        for path, example in zip(paths, source.layout.values(), strict=True):
            np.lib.format.open_memmap(path, "w+", example.base, (n, *example.shape))
        with job.output("job-pieces/done.npy") as path:
            np.save(path, np.zeros(math.ceil(n / source.chunk), bool))
    done = np.load(done_path, mmap_mode="r+")
    headers = [np.load(path, mmap_mode="r").offset for path in paths]
    queue = deque((source.chunk * np.flatnonzero(~done)).tolist())
    chunks = run_queue(source.make, queue, **parallelism)
    progress = progress_bar(f"Writing {n:,} {source.kind}", len(done), int(done.sum()))
    with progress as advance, closing(chunks):
        for first, batch in chunks:
            for path, header, array in zip(paths, headers, batch, strict=True):
                with path.open("rb+") as file:
                    file.seek(header + first * array[:1].nbytes)
                    file.write(np.ascontiguousarray(array).data)
                    file.flush()
                    os.fsync(file.fileno())
            done[first // source.chunk] = True
            advance(1)


def _check_space(out: Path, size: int) -> None:
    nearest = next(path for path in (out.absolute(), *out.absolute().parents) if path.exists())
    free = shutil.disk_usage(nearest).free
    if size > free and not (out / "job.json").exists():
        raise ValueError(
            f"this dataset needs {size / 2**30:,.1f} GiB, and '{nearest}' has"
            f" {free / 2**30:,.1f} GiB free"
        )
