"""A card that runs each launch in numba-cuda's simulator, on tensors in the host's memory.

Tests that take `card` run on a real GPU too, where there is one.
"""

from dataclasses import dataclass
from functools import cache
from threading import Thread
from typing import ClassVar

import numpy as np
import pytest
import torch
from numba.cuda.simulator.kernel import BlockThread, FakeCUDAKernel
from numba.cuda.simulator.kernelapi import FakeCUDAModule

from radar_envs import TASKS
from radar_envs.compiled.cuda.card import Card
from radar_envs.compiled.cuda.compiler import entry_point

# Each task takes those that it has. Simulated threads run plain Python.
SMALL = {"n_nodes": 3, "region_km": 3, "target_density_per_km2": 0.6, "n_epochs": 2, "epoch_s": 2}
SMALL |= {"observed_tracks": 2, "observed_neighbours": 1, "n_steps": 6, "duration_s": 1}
SMALL |= {"subarrays": 4, "snapshots": 8, "range_bins": 2, "azimuth_cells": 3, "elevation_cells": 2}
SMALL |= {"episode_s": 4, "targets": 3, "labelled_targets": 1, "scored_targets": 2, "max_looks": 2}
SMALL |= {"max_range_bias_m": 5}


@dataclass(frozen=True)
class SimulatedCard(Card):
    memory_bytes: int = 2**30
    block_size: ClassVar[int] = 2
    launched: ClassVar[list] = []

    def free_bytes(self):
        return self.memory_bytes

    def launch(self, kernel, layout, n_blocks, words):
        assert all(type(word) is int and -(2**63) <= word < 2**63 for word in words)
        self.launched.append((kernel, layout))
        simulated(kernel, layout)[n_blocks, self.block_size](words[0], tuple(words[1:]))


@cache
def simulated(kernel, layout):
    return FakeCUDAKernel(entry_point(kernel, layout), device=False)


@pytest.fixture
def simulate(monkeypatch):
    """Call it, and `device="cuda"` opens a simulated card, which it returns."""

    def simulate(**keywords):
        card = SimulatedCard(torch.device("cpu"), **keywords)
        monkeypatch.setattr(Card, "open", lambda name: card)
        monkeypatch.setattr(SimulatedCard, "launched", [])
        return card

    # The last thread goes first, which exposes a stage that needs the CPU's order of nodes.
    place = FakeCUDAModule.grid
    monkeypatch.setattr(FakeCUDAModule, "grid", lambda it, n: it.gridsize(n) - 1 - place(it, n))
    # One thread at a time: the simulator spins while it waits, and no kernel here has a barrier.
    monkeypatch.setattr(BlockThread, "start", lambda it: (Thread.start(it), it.join()))
    return simulate


@pytest.fixture(params=["simulated", "real"])
def card(request, simulate):
    if request.param == "simulated":
        return simulate()
    if not torch.cuda.is_available():
        pytest.skip("there is no GPU")
    return Card.open("cuda")


@pytest.fixture
def small():
    def small(task_id, **more):
        fields = TASKS[task_id].simulator_type.settings_type.model_fields
        return {name: SMALL[name] for name in SMALL if name in fields} | more

    return small


@pytest.fixture
def assert_agrees(card):
    """Compares what a GPU's environment returned with what the CPU's did."""

    def assert_agrees(given, expected, name="result"):
        if isinstance(expected, tuple | dict):
            assert len(given) == len(expected), name
            for key in expected if isinstance(expected, dict) else range(len(expected)):
                assert_agrees(given[key], expected[key], f"{name}[{key!r}]")
            return
        assert given.device == card.place, name
        values = given.cpu().numpy()
        if expected.dtype == object:  # Gymnasium's list of last observations
            ended = [row is not None for row in expected]
            values, expected = values[ended], np.stack(expected[ended])
        np.testing.assert_allclose(values, expected, 2e-3, 2e-3, err_msg=name, strict=True)

    return assert_agrees
