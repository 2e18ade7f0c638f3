"""One map for the local cores and for a Dask cluster.

It uses loky, joblib's pool, directly. joblib cannot take new work from a finished item's result,
which training and tuning need, and it starts workers even for a job of milliseconds.
"""

import os
import signal
import sys
import sysconfig
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from pickle import PicklingError
from typing import Any, TypeVar

import cloudpickle
import loky

from radar_envs.extras import needs_extra
from radar_envs.runs.progress import progress_bar

Item = TypeVar("Item")
Result = TypeVar("Result")

# Roughly what it costs to start workers and import the package in them.
_START_UP_S = 3.0
_CONNECT_TIMEOUT_S = 10
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def local_cores() -> int:
    """The cores that this process may use, given its affinity and its container's quota."""
    return int(loky.cpu_count())


def is_installed(file: Path) -> bool:
    """Whether a source file belongs to Python or to an installed library."""
    in_library = {"site-packages", "dist-packages"} & {*file.parts}
    folders = (sysconfig.get_path(name) for name in ("stdlib", "scripts"))
    return bool(in_library) or any(map(file.is_relative_to, folders))


def is_users_code(file: Path) -> bool:
    """Whether a source file is neither ours nor a library's."""
    return not is_installed(file) and not {"radar_envs", "radar_baselines"} & {*file.parts}


def parallel_map(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    *,
    description: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    slow_items: bool = False,
) -> list[Result]:
    """`[function(item) for item in items]` through `run_queue`, with a progress bar."""
    queue = deque(enumerate(items))
    results: list[Any] = [None] * len(queue)
    finished = run_queue(
        lambda entry: function(entry[1]),
        queue,
        workers=workers,
        scheduler=scheduler,
        slow_items=slow_items,
    )
    with progress_bar(description, len(queue)) as advance, closing(finished):
        for (index, _), result in finished:
            results[index] = result
            advance(1)
    return results


def run_queue(
    function: Callable[[Item], Result],
    queue: deque[Item],
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    slow_items: bool = False,
) -> Generator[tuple[Item, Result], None, None]:
    """Yield `(item, function(item))` as each finishes. The caller may add to `queue` meanwhile.

    The work goes to the Dask cluster at `scheduler`, or else to `workers` local processes (default:
    one a core). It stays in this process until it has proved long enough to repay their start-up,
    unless `slow_items` says so beforehand. Only a few results are ever held at once.
    """
    if workers is not None and workers < 1:
        raise ValueError(f"workers must be at least 1, not {workers}")
    workers = workers or local_cores()
    started_s = time.perf_counter()
    worth_workers = slow_items
    while queue and scheduler is None:
        if worth_workers and min(workers, len(queue)) > 1:
            if _can_travel((function, queue[0])):
                break
            workers = 1
        item, item_started_s = queue.popleft(), time.perf_counter()
        result = function(item)
        now_s = time.perf_counter()
        yield item, result
        remaining_s = (now_s - item_started_s) * len(queue)
        worth_workers = min(now_s - started_s, remaining_s) > _START_UP_S
    if not queue:
        return

    running: dict[Future[Result], Item] = {}
    pool = _processes(min(workers, len(queue))) if scheduler is None else _cluster(scheduler)
    with pool as (executor, count_slots):
        while queue or running:
            for _ in range(min(len(queue), 2 * count_slots() - len(running))):
                item = queue.popleft()
                running[executor.submit(_call, cloudpickle.dumps((function, item)))] = item
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), future.result()


def _call(pickled: bytes) -> Any:
    """Unpickling here gives each call its own objects, even on a worker with several threads."""
    function, item = cloudpickle.loads(pickled)
    return function(item)


def _can_travel(work: object) -> bool:
    """Work that holds a lock or an open connection still runs, in this process."""
    try:
        cloudpickle.dumps(work)
    except (TypeError, ValueError, RuntimeError, PicklingError):
        return False
    return True


@contextmanager
def _processes(workers: int) -> Iterator[tuple[Executor, Callable[[], int]]]:
    """Fresh interpreters that share out the cores, and need no `__main__` guard in a script."""
    environment = dict.fromkeys(_THREAD_VARIABLES, str(max(1, local_cores() // workers)))
    executor = loky.ProcessPoolExecutor(
        workers,
        env={**environment, "LOKY_MAX_CPU_COUNT": "1", "OMP_WAIT_POLICY": "PASSIVE"},
        initializer=_follow_parent,
        initargs=(os.getpid(),),
    )
    try:
        yield executor, lambda: workers
    finally:
        executor.shutdown(kill_workers=True)


def _follow_parent(parent: int) -> None:
    """A worker leaves Ctrl-C to its parent, and stops if the parent is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.stdout = sys.stderr  # only the parent prints results
    if os.name == "posix":  # elsewhere, an orphan keeps its parent's id
        threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _cluster(address: str) -> Iterator[tuple[Executor, Callable[[], int]]]:
    """Dask runs an item again if its worker is lost."""
    with needs_extra("cluster"):
        from distributed import Client
    try:
        client = Client(address, timeout=_CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ConnectionError(f"no Dask scheduler answers at '{address}': {error}") from None
    with client, _sending_local_modules():
        yield client.get_executor(pure=False), lambda: max(1, sum(client.nthreads().values()))


@contextmanager
def _sending_local_modules() -> Iterator[None]:
    """Other machines cannot import a user's loose Python files, so their code is sent."""
    with ExitStack() as stack:
        for name, module in list(sys.modules.items()):
            file = getattr(module, "__dict__", {}).get("__file__")
            if file and name == Path(file).stem and not is_installed(Path(file)):
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        yield
