"""Labelled tensors for supervised learning, in memory or streamed to NumPy files."""

import math
import os
import shutil
from collections import deque
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from radar_envs.runs.files import PathLike, read_json, write_json
from radar_envs.runs.jobs import Job
from radar_envs.runs.parallel import run_queue
from radar_envs.runs.progress import progress_bar
from radar_envs.seeding import Purpose, spawn_seeds, stream_key
from radar_envs.settings import MAX_BATCH_BYTES, check_batch_size
from radar_envs.stap.config import StapSettings
from radar_envs.stap.positions import cartesian_m
from radar_envs.stap.scene import Scene

_FORMAT = ("dataset", 1)
_BATCH_BYTES = 32 * 2**20


class Labelled(NamedTuple):
    """One row an example."""

    tensors: NDArray[np.float32]
    actions: NDArray[np.float32]  # the exact action: range, azimuth and elevation in [-1, 1]
    positions_m: NDArray[np.float32]  # north, west and up from the platform, as in the paper
    scnr_db: NDArray[np.float32]  # the target's output SCNR (Eq 8)
    sites_m: NDArray[np.float32]  # the platform's offset north and east of O


def labelled_tensors(
    n: int, seed: int = 0, *, first: int = 0, purpose: Purpose = Purpose.DATASET, **settings: Any
) -> Labelled:
    """Examples `first` to `first + n` of the seed's endless dataset. No evaluation plays them."""
    config = StapSettings.parse(**settings)
    _check_count(n)
    if (size := n * _example_bytes(config)) > MAX_BATCH_BYTES:
        raise ValueError(
            f"{n:,} tensors need about {size / 2**30:,.0f} GiB, and the limit in memory is"
            f" {MAX_BATCH_BYTES // 2**30} GiB; stream them to disk with `radar-envs dataset`"
        )
    data = Labelled(*(np.empty((n, *shape), np.float32) for shape in _shapes(config)))
    done = 0
    for batch in labelled_batches(config, n, seed, purpose, first):
        for whole, part in zip(data, batch, strict=True):
            whole[done : done + len(part)] = part
        done += len(batch.tensors)
    return data


def labelled_batches(
    config: StapSettings,
    n: int,
    seed: int,
    purpose: Purpose,
    first: int = 0,
    targets_per_episode: int = 1,
) -> Iterator[Labelled]:
    """The examples of `n` episodes, in bounded memory. One episode's targets share its site."""
    check_batch_size(1, Scene.world_bytes(config))
    scene = Scene(config, min(n, _batch_size(config)))
    key = stream_key(spawn_seeds(seed, purpose, [0])[0])
    for start in range(0, n, len(scene.worlds)):
        which = np.arange(min(len(scene.worlds), n - start))
        scene.start(which, key + (first + start + which).astype(np.uint64))
        for _ in range(targets_per_episode):
            scene.look(which)
            worlds = scene.worlds[which]
            sites = scene.sites.layout[worlds["site"]]
            labels = (
                worlds["target"],
                cartesian_m(worlds["target"], sites, config.range_bins),
                worlds["scnr_db"],
                np.stack([sites["north_m"], sites["east_m"]], axis=1),
            )
            yield Labelled(scene.tensors[which], *(each.astype(np.float32) for each in labels))
            scene.next_targets(which)


def write_dataset(
    out: PathLike,
    n: int,
    seed: int = 0,
    workers: int | None = None,
    scheduler: str | None = None,
    **settings: Any,
) -> None:
    """Stream `labelled_tensors(n, seed)` into a folder of `.npy` files, or resume doing so."""
    config = StapSettings.parse(**settings)
    _check_count(n)
    labelled_tensors(1, seed, **settings)  # a bad scene fails before any file is made
    about = {"n": n, "seed": seed, "settings": config.model_dump(mode="json", exclude={"threads"})}
    names = [f"{field}.npy" for field in Labelled._fields]
    _check_space(Path(out), n * _example_bytes(config))
    job = Job(out, about, outputs=[*names, "dataset.json"])
    job.pieces.mkdir(exist_ok=True)
    finished_marker = job.pieces / "complete"
    if not finished_marker.exists():
        _fill(job, config, n, seed, workers, scheduler)
        finished_marker.touch()
    for name in names:
        if (job.pieces / name).exists():
            (job.pieces / name).replace(job.folder / name)
    write_json(job.folder / "dataset.json", *_FORMAT, about, overwrite=True)
    job.finish()


def read_dataset(folder: PathLike) -> tuple[Labelled, dict[str, Any]]:
    """What `write_dataset` wrote, mapped from disk, and the settings that made it."""
    about = read_json(Path(folder) / "dataset.json", *_FORMAT)
    arrays = (np.load(Path(folder) / f"{field}.npy", mmap_mode="r") for field in Labelled._fields)
    return Labelled(*arrays), about["settings"]


def _fill(
    job: Job, config: StapSettings, n: int, seed: int, workers: int | None, scheduler: str | None
) -> None:
    """Write each chunk at its place in the files. `done.npy` marks it once it is on disk."""
    chunk = _batch_size(config)
    paths = [job.pieces / f"{field}.npy" for field in Labelled._fields]
    done_path = job.pieces / "done.npy"
    if not done_path.exists():
        for path, shape in zip(paths, _shapes(config), strict=True):
            np.lib.format.open_memmap(path, "w+", np.float32, (n, *shape))
        with job.output("job-pieces/done.npy") as path:
            np.save(path, np.zeros(math.ceil(n / chunk), bool))
    done = np.load(done_path, mmap_mode="r+")
    headers = [np.load(path, mmap_mode="r").offset for path in paths]
    queue = deque(chunk * np.flatnonzero(~done))
    make = partial(_chunk, config, seed, n, chunk)
    chunks = run_queue(make, queue, workers=workers, scheduler=scheduler)
    progress = progress_bar(f"Writing {n:,} tensors", len(done), int(done.sum()))
    with progress as advance, closing(chunks):
        for first, batch in chunks:
            for path, header, array in zip(paths, headers, batch, strict=True):
                with path.open("rb+") as file:
                    file.seek(header + first * array[:1].nbytes)
                    file.write(np.ascontiguousarray(array).data)
                    file.flush()
                    os.fsync(file.fileno())
            done[first // chunk] = True
            advance(1)


def _chunk(config: StapSettings, seed: int, n: int, size: int, first: int) -> Labelled:
    return next(labelled_batches(config, min(size, n - first), seed, Purpose.DATASET, first))


def _shapes(config: StapSettings) -> list[tuple[int, ...]]:
    return [config.tensor_shape, (3,), (3,), (), (2,)]


def _example_bytes(config: StapSettings) -> int:
    return 4 * sum(map(math.prod, _shapes(config)))


def _batch_size(config: StapSettings) -> int:
    return max(1, min(4096, int(_BATCH_BYTES // Scene.world_bytes(config))))


def _check_count(n: int) -> None:
    if n < 1:
        raise ValueError(f"a dataset needs at least one tensor, not {n}")


def _check_space(out: Path, size: int) -> None:
    nearest = next(path for path in (out.absolute(), *out.absolute().parents) if path.exists())
    free = shutil.disk_usage(nearest).free
    if size > free and not (out / "job.json").exists():
        raise ValueError(
            f"this dataset needs {size / 2**30:,.1f} GiB, and '{nearest}' has"
            f" {free / 2**30:,.1f} GiB free"
        )
