"""Labelled tensors and cubes for supervised learning, in memory or streamed to NumPy files."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from radar_envs.compiled.backends import open_device
from radar_envs.compiled.devices import move, names_gpu, on_host
from radar_envs.runs.files import PathLike
from radar_envs.seeding import Purpose, spawn_seeds, stream_key
from radar_envs.settings import MAX_BATCH_BYTES, check_batch_size
from radar_envs.stap.config import CubeSettings, StapSettings
from radar_envs.stap.dataset_files import (
    Layout,
    Source,
    example_bytes,
    read_examples,
    write_examples,
)
from radar_envs.stap.positions import cartesian_m
from radar_envs.stap.scene import Scene
from radar_envs.stap.space_time.cubes import Targets, data_cube

_BATCH_BYTES = 32 * 2**20


class Labelled(NamedTuple):
    """One row an example."""

    tensors: NDArray[np.float32]
    actions: NDArray[np.float32]  # the exact action: range, azimuth and elevation in [-1, 1]
    positions_m: NDArray[np.float32]  # north, west and up from the platform, as in the paper
    scnr_db: NDArray[np.float32]  # the target's output SCNR (Eq 8)
    sites_m: NDArray[np.float32]  # the platform's offset north and east of O


class LabelledCubes(NamedTuple):
    """One row a cube."""

    samples: NDArray[np.complex64]  # (cubes, ranges, pulses, channels)
    target_counts: NDArray[np.int32]
    targets: NDArray[np.float32]  # (cubes, most targets, the fields of `Targets`), then NaN


def labelled_tensors(
    n: int,
    seed: int = 0,
    *,
    first: int = 0,
    purpose: Purpose = Purpose.DATASET,
    device: str = "cpu",
    **settings: Any,
) -> Labelled:
    """Examples `first` to `first + n` of the seed's endless dataset. No evaluation plays them."""
    config = StapSettings.parse(**settings)
    data = Labelled(*_allocate(n, _tensor_layout(config), "tensors"))
    done = 0
    for batch in labelled_batches(config, n, seed, purpose, first, device=device):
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
    device: str = "cpu",
) -> Iterator[Labelled]:
    """The examples of `n` episodes, in bounded memory. One episode's targets share its site."""
    check_batch_size(1, Scene.world_bytes(config))
    if (place := open_device(device)).is_gpu:
        config = config.model_copy(update={"threads": 1})
    scene = move(Scene(config, min(n, _batch_size(config))), place)
    key = stream_key(spawn_seeds(seed, purpose, [0])[0])
    for start in range(0, n, len(scene.worlds)):
        which = np.arange(min(len(scene.worlds), n - start))
        scene.start(which, key + (first + start + which).astype(np.uint64))
        for _ in range(targets_per_episode):
            scene.look(which)
            worlds, tensors = on_host((scene.worlds[which], scene.tensors[which]))
            sites = on_host(scene.sites.layout)[worlds["site"]]
            labels = (
                worlds["target"],
                cartesian_m(worlds["target"], sites, config.range_bins),
                worlds["scnr_db"],
                np.stack([sites["north_m"], sites["east_m"]], axis=1),
            )
            yield Labelled(tensors, *(each.astype(np.float32) for each in labels))
            scene.next_targets(which)


def write_dataset(
    out: PathLike,
    n: int,
    seed: int = 0,
    workers: int | None = None,
    scheduler: str | None = None,
    device: str = "cpu",
    **settings: Any,
) -> None:
    """Stream `labelled_tensors(n, seed)` into a folder of `.npy` files, or resume doing so."""
    config = StapSettings.parse(**settings)
    _check_count(n)
    # A bad scene, or a missing GPU, fails before any file is made.
    labelled_tensors(1, seed, device="cpu" if scheduler else device, **settings)
    chunk, workers = _batch_size(config), (workers or 1) if names_gpu(device) else workers
    make = partial(_chunk, config, device, seed, n, chunk)
    source = Source("tensors", _tensor_layout(config), chunk, make)
    write_examples(out, n, seed, config, source, workers=workers, scheduler=scheduler)


def labelled_cubes(n: int, seed: int = 0, *, first: int = 0, **settings: Any) -> LabelledCubes:
    """`data_cube(seed, index=...)` for the indices `first` to `first + n`."""
    data = LabelledCubes(*_allocate(n, _cube_layout(CubeSettings.parse(**settings)), "cubes"))
    data.targets[:] = np.nan
    for row in range(n):
        cube = data_cube(seed, index=first + row, **settings)
        data.samples[row], data.target_counts[row] = cube.samples, len(cube.targets.range_m)
        data.targets[row, : data.target_counts[row]] = np.transpose(cube.targets)
    return data


def write_cubes(
    out: PathLike,
    n: int,
    seed: int = 0,
    workers: int | None = None,
    scheduler: str | None = None,
    **settings: Any,
) -> None:
    """Stream `labelled_cubes(n, seed)` into a folder of `.npy` files, or resume doing so."""
    config = CubeSettings.parse(**settings)
    _check_count(n)
    data_cube(seed, **settings)  # a bad scene fails before any file is made
    layout = _cube_layout(config)
    chunk = max(1, min(32, _BATCH_BYTES // example_bytes(layout)))
    source = Source("cubes", layout, chunk, partial(_cube_chunk, settings, seed, n, chunk))
    write_examples(out, n, seed, config, source, workers=workers, scheduler=scheduler)


def read_dataset(folder: PathLike) -> tuple[Any, dict[str, Any]]:
    """A folder's `Labelled` or `LabelledCubes`, mapped from disk, and the settings that made it."""
    return read_examples(folder, {"tensors": Labelled, "cubes": LabelledCubes})


def _chunk(config: StapSettings, device: str, seed: int, n: int, size: int, first: int) -> Labelled:
    count = min(size, n - first)
    return next(labelled_batches(config, count, seed, Purpose.DATASET, first, device=device))


def _cube_chunk(settings: dict[str, Any], seed: int, n: int, size: int, first: int) -> Any:
    return labelled_cubes(min(size, n - first), seed, first=first, **settings)


def _tensor_layout(config: StapSettings) -> Layout:
    shapes = config.tensor_shape, (3,), (3,), (), (2,)
    return {
        name: np.dtype((np.float32, shape))
        for name, shape in zip(Labelled._fields, shapes, strict=True)
    }


def _cube_layout(config: CubeSettings) -> Layout:
    rows = max(config.target_counts[1] + len(config.placed_targets), 1)
    return {
        "samples": np.dtype((np.complex64, (config.ranges, config.pulses, config.subarrays))),
        "target_counts": np.dtype(np.int32),
        "targets": np.dtype((np.float32, (rows, len(Targets._fields)))),
    }


def _allocate(n: int, layout: Layout, kind: str) -> list[NDArray[Any]]:
    _check_count(n)
    if (size := n * example_bytes(layout)) > MAX_BATCH_BYTES:
        raise ValueError(
            f"{n:,} {kind} need about {size / 2**30:,.0f} GiB, and the limit in memory is"
            f" {MAX_BATCH_BYTES // 2**30} GiB; stream them to disk with `radar-envs dataset`"
        )
    return [np.empty(n, example) for example in layout.values()]


def _batch_size(config: StapSettings) -> int:
    return max(1, min(4096, int(_BATCH_BYTES // Scene.world_bytes(config))))


def _check_count(n: int) -> None:
    if n < 1:
        raise ValueError(f"a dataset needs at least one example, not {n}")
