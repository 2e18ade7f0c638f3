import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from radar_baselines import load_policy
from radar_envs.evaluation import compare
from radar_envs.runs import jobs

TASK = "radar/StapLocalization-v0"
SMALL = {"episodes": 25, "workers": 1, "progress": False, "elevation_cells": 1}
AGENT = """
from pathlib import Path
from helper import RARE
CALLS = []
def act(tensor):
    CALLS.append(1)
    return [float(Path("weights.txt").read_text()), RARE * (tensor.sum() == {total}), 0]
"""


@pytest.fixture(autouse=True)
def no_figures(monkeypatch):
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda _, path, **__: path.touch())


@pytest.fixture
def agent(tmp_path, monkeypatch):
    """A user's module that reads a file and, in episode 15 alone, another module's constant."""
    totals = []
    compare([lambda tensor: totals.append(float(tensor.sum())) or [0, 0, 0]], TASK, **SMALL)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "resumed_agent.py").write_text(AGENT.format(total=totals[15]))
    (tmp_path / "helper.py").write_text("RARE = 0")
    (tmp_path / "weights.txt").write_text("0")
    yield "resumed_agent:act"
    start_again()


def start_again():
    for name in ("resumed_agent", "helper"):
        sys.modules.pop(name, None)


def calls():
    return len(sys.modules["resumed_agent"].CALLS)


def interrupt_after(n_pieces, policies, monkeypatch):
    run_queue = jobs.run_queue

    def interrupted(*arguments, **keywords):
        for _, finished in zip(range(n_pieces), run_queue(*arguments, **keywords), strict=False):
            yield finished
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(jobs, "run_queue", interrupted)
        compare(policies, TASK, out="report", **SMALL)
    start_again()


def assert_same(first, second):
    pd.testing.assert_frame_equal(first.episodes, second.episodes, check_exact=True)


def test_a_resumed_comparison_checks_one_batch_and_plays_what_is_left(agent, monkeypatch):
    interrupt_after(2, [agent], monkeypatch)
    with pytest.raises(FileExistsError, match="seed was 0 and is now 1"):
        compare([agent], TASK, seed=1, out="report", **SMALL)
    resumed = compare([agent], TASK, out="report", **SMALL)
    assert calls() == 10 + 5
    assert_same(resumed, compare([agent], TASK, **SMALL))


EDITS = [("weights.txt", "0.5"), ("helper.py", "RARE = 1")]


@pytest.mark.parametrize(("file", "text"), EDITS)
def test_a_resumed_comparison_keeps_no_stale_episode(agent, file, text, tmp_path, monkeypatch):
    stale = compare([agent], TASK, **SMALL)
    interrupt_after(2, [agent], monkeypatch)
    (tmp_path / file).write_text(text)
    resumed = compare([agent], TASK, out="report", **SMALL)
    assert_same(resumed, compare([agent], TASK, **SMALL))
    assert resumed["return"].mean != stale["return"].mean


def test_repeating_a_finished_comparison_returns_it(agent, tmp_path):
    first = compare([agent, load_policy("peak", TASK)], TASK, out="report", **SMALL)
    written = {path: path.stat().st_mtime_ns for path in (tmp_path / "report").iterdir()}
    start_again()
    assert_same(compare([agent, load_policy("peak", TASK)], TASK, out="report", **SMALL), first)
    assert calls() == 10
    (tmp_path / "helper.py").write_text("RARE = 0  # an edit that changes no episode")
    assert_same(compare([agent, load_policy("peak", TASK)], TASK, out="report", **SMALL), first)
    assert written == {path: path.stat().st_mtime_ns for path in (tmp_path / "report").iterdir()}
    with pytest.raises(FileExistsError, match="results for resumed_agent:act, peak"):
        compare([agent], TASK, out="report", **SMALL)


@pytest.mark.parametrize(("file", "text"), EDITS)
def test_a_finished_comparison_is_not_passed_off_as_a_changed_policys(agent, file, text, tmp_path):
    compare([agent], TASK, out="report", **SMALL)
    start_again()
    (tmp_path / file).write_text(text)
    with pytest.raises(FileExistsError, match="no longer plays as it did"):
        compare([agent], TASK, out="report", **SMALL)


def test_a_second_comparison_cannot_enter_a_folder_in_use(tmp_path):
    attempts = []

    def intruded(tensor):
        if not attempts:
            with ThreadPoolExecutor(1) as other:
                policies = [lambda _: np.ones(3)]
                attempts.append(other.submit(compare, policies, TASK, out=tmp_path, **SMALL))
        return np.zeros(3)

    compare([intruded], TASK, out=tmp_path, **SMALL)
    with pytest.raises(FileExistsError, match="in use by another command"):
        attempts[0].result()
