import os
import subprocess
import sys
import threading
import time
from collections import deque

import pytest

from radar_envs.runs import parallel
from radar_envs.runs.parallel import parallel_map, run_queue


def test_a_tiny_job_starts_no_process():
    assert set(parallel_map(lambda _: os.getpid(), range(50), workers=2)) == {os.getpid()}


def test_a_long_job_moves_to_workers_and_keeps_its_order(monkeypatch):
    monkeypatch.setattr(parallel, "_START_UP_S", 0.0)
    items, processes = zip(
        *parallel_map(lambda i: (i, os.getpid()), range(9), workers=2), strict=True
    )
    assert items == tuple(range(9))
    assert processes[0] == os.getpid()
    assert os.getpid() not in processes[1:]


def test_work_that_cannot_be_pickled_still_runs():
    lock = threading.Lock()
    assert parallel_map(lambda _: lock.locked(), [1, 2], workers=2, slow_items=True) == [False] * 2


def test_an_error_in_a_worker_arrives_without_waiting_for_the_others():
    with pytest.raises(ZeroDivisionError):
        parallel_map(lambda i: time.sleep(600 / i), [1, 0], workers=2, slow_items=True)


def test_workers_stop_when_their_parent_is_killed():
    script = """
import time
from radar_envs.runs.parallel import parallel_map
parallel_map(lambda _: print('busy') or time.sleep(60), [1, 2], workers=2, slow_items=True)
"""
    parent = subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE)
    first_line = parent.stderr.readline()
    parent.kill()
    assert first_line.startswith(b"busy")
    parent.communicate(timeout=30)  # the pipe closes only when the workers have gone too


def test_the_caller_can_add_work():
    queue, seen = deque([1]), []
    for item, doubled in run_queue(lambda item: 2 * item, queue):
        seen.append(item)
        if doubled < 10:
            queue.append(doubled)
    assert seen == [1, 2, 4, 8]


def test_bad_arguments_are_named():
    with pytest.raises(ValueError, match="workers"):
        parallel_map(abs, [1], workers=0)


def test_a_cluster_finishes_the_work_of_a_worker_ended_in_mid_run(tmp_path, scheduler):
    marker = tmp_path / "ended"

    def work(item):
        if item == 3 and not marker.exists():
            marker.write_text(str(os.getpid()))
            os._exit(1)
        return item**2, os.getpid()

    squares, processes = zip(*parallel_map(work, range(12), scheduler=scheduler), strict=True)
    assert squares == tuple(item**2 for item in range(12))
    assert processes[3] not in (int(marker.read_text()), os.getpid())
