"""Every test here runs on each built-in task, and on a user's variant of each family."""

import importlib
import sys
from itertools import product
from typing import NamedTuple

import gymnasium
import numpy as np
import pettingzoo
import pytest

from radar_envs import TASKS, CustomObservation, register_task

# Each task takes those that it has.
SHORT = {"n_nodes": 4, "region_km": 5, "n_epochs": 2, "epoch_s": 3, "n_steps": 6}
SHORT |= {"episode_s": 12, "duration_s": 10, "targets": 4, "labelled_targets": 2}
VARIANTS = {
    "user/Network-v0": {
        "base": "radar/QuietTracking-v0",
        "reward": lambda terms: 2 * terms["reward"] - terms["radar_share"],
        "observation": CustomObservation(lambda seen: np.tanh(seen[..., ::-1] + 0.1), -1, 1),
        "state": CustomObservation(lambda state: np.tanh(state[:, ::2]), -1, 1),
        "poisson_nodes": True,
    },
    "user/Search-v0": {
        "base": "radar/StapSearch-v0",
        "reward": lambda terms: terms["reward"] - terms["error_m"] / 1000,
        "observation": CustomObservation(lambda seen: np.tanh(seen.reshape(len(seen), -1)), -1, 1),
    },
}
BASES = {task_id: task_id for task_id in TASKS} | {k: v["base"] for k, v in VARIANTS.items()}
NETWORKS = [task_id for task_id, base in BASES.items() if TASKS[base].multi_agent]
PAIRS = [*product(BASES, ["single", "vector", "sb3"]), *product(NETWORKS, ["parallel", "aec"])]
# A user's simulator, with each of its two groups left to play: Discrete(10), and a Box.
DUELS = ["my/Channels-v0", "my/Jamming-v0"]
PAIRS += product(DUELS, ["single", "agents", "sb3", "parallel", "aec"])
PAIRS += [("radar/QuietTracking-v0", "agents"), ("user/Network-v0", "agents")]


class Case(NamedTuple):
    """A task with short episodes, through each interface."""

    id: str
    settings: dict

    def single(self, **keywords):
        return gymnasium.make(self.id, **self.settings | keywords)

    def vector(self, num_envs, **keywords):
        return gymnasium.make_vec(self.id, num_envs, **self.settings | keywords)

    def parallel(self, **keywords):
        return pettingzoo.make("parallel", self.id, **self.settings | keywords)

    def aec(self, **keywords):
        return pettingzoo.make("aec", self.id, **self.settings | keywords)

    def sb3(self, n_envs, **keywords):
        from radar_envs.sb3 import make_vec_env

        return make_vec_env(self.id, n_envs, **self.settings | keywords)


@pytest.fixture
def register():
    """`register_task`, undone after the test."""
    registries = (TASKS, gymnasium.registry, pettingzoo.parallel_registry, pettingzoo.aec_registry)
    added = []

    def register(task_id, *arguments, **keywords):
        task = register_task(task_id, *arguments, **keywords)
        added.append(task_id)
        return task

    yield register
    for registry in registries:
        for task_id in added:
            registry.pop(task_id, None)


@pytest.fixture
def duel(register, monkeypatch):
    """The example's module, with its tasks registered for this test alone."""
    monkeypatch.setattr("radar_envs.register_task", register)
    yield importlib.import_module("examples.own_simulator")
    del sys.modules["examples.own_simulator"]


@pytest.fixture
def case_of(register, request):
    def case_of(task_id):
        if task_id in VARIANTS:
            register(task_id, **VARIANTS[task_id])
        if task_id in DUELS:
            request.getfixturevalue("duel")
        fields = TASKS[task_id].simulator_type.settings_type.model_fields
        return Case(task_id, {name: SHORT[name] for name in SHORT if name in fields})

    return case_of


@pytest.fixture(params=BASES)
def case(request, case_of):
    return case_of(request.param)


@pytest.fixture(params=NETWORKS)
def team_case(request, case_of):
    return case_of(request.param)


@pytest.fixture(params=PAIRS, ids="-".join)
def case_and_interface(request, case_of):
    task_id, interface = request.param
    return case_of(task_id), interface
