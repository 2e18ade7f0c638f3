"""The kernels as plain Python, and with their indices checked."""

import os
import subprocess
import sys

import numpy as np
import pytest

from radar_envs.compiled import lanes, random
from radar_envs.network import stages
from radar_envs.network.memory import one_world

PLAY = """
import sys, numpy as np, radar_envs
simulator = radar_envs.TASKS["radar/QuietTracking-v0"].build(
    1, n_nodes=4, region_km=4, target_density_per_km2=0.5, n_epochs=2, epoch_s=9,
    latency_median_s=0.3
)
simulator.reset([3])
seen = []
for step in range(24):
    simulator.step([(np.arange(4) + step) % 3 > 0])
    views = simulator.observe(), simulator.observe_agents(2, 2), simulator.reward()
    seen.append(np.concatenate(views, axis=None))
assert simulator.info()["n_classes"] > 0
np.save(sys.argv[1], seen)
"""
PAST_THE_END = """
import numpy as np, pytest
from radar_envs.compiled import lanes
from radar_envs.compiled.jit import kernel
table, matrix = np.zeros((3, 4)), np.zeros((2, 20), np.float32)
for use, array, good, bad in [
    (lambda array, at: lanes.total(lanes.get(array, at)), table, 2, 3),
    (lambda array, at: lanes.put(array, at, 1.0), table[0], 3, 4),
    (lambda array, at: lanes.total(lanes.load(array, at)), matrix, (1, 4), (0, 5)),
    (lambda array, at: lanes.store(array, at, lanes.repeat(1.0)), matrix, (1, 4), (2, 0)),
]:
    checked = kernel(use)
    checked(array, good)
    with pytest.raises(IndexError):
        checked(array, bad)
"""


def run(script, *arguments, **variables):
    command = [sys.executable, "-W", "error::RuntimeWarning", "-c", script, *arguments]
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_without_the_compiler_an_episode_is_the_same(tmp_path):
    run(PLAY, tmp_path / "compiled.npy")
    run(PLAY, tmp_path / "plain.npy", NUMBA_DISABLE_JIT="1")
    compiled, plain = (np.load(tmp_path / name) for name in ("compiled.npy", "plain.npy"))
    np.testing.assert_allclose(plain, compiled, atol=2e-3)


def test_the_bounds_check_covers_lanes():
    run(PAST_THE_END, NUMBA_BOUNDSCHECK="1")


@pytest.mark.filterwarnings("error")
def test_python_can_call_a_compiled_function(call):
    for function in (random.uniform, random.normal_pair):
        plain, compiled = (
            function(np.full(1, 7, np.uint64)),
            call(function, np.full(1, 7, np.uint64)),
        )
        assert plain == pytest.approx(compiled, rel=1e-5)
    first = second = lanes.repeat(1.0)
    first += 1
    assert (lanes.total(first), lanes.total(second)) == (32, 16)


def test_python_can_run_one_stage_of_a_live_world(network):
    simulator = network()
    world = one_world(simulator.worlds, 0)
    before_m = world.targets["position_m"][0].copy()
    stages.move_targets(world, simulator.model, simulator.scratch(0)[1])
    assert 0 < np.linalg.norm(world.targets["position_m"][0] - before_m) < 30
