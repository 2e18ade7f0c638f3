"""Every built-in task, launch by launch, against the CPU's compiled kernels."""

import copy
import gc
import os
import pickle
import re

import gymnasium
import numpy as np
import pytest
import torch

from radar_envs import TASKS
from radar_envs.compiled.cuda.arguments import count_words
from radar_envs.compiled.cuda.arrays import DeviceArray
from radar_envs.compiled.cuda.compiler import cubin_of, entry_name, ptx_of
from radar_envs.compiled.devices import move
from radar_envs.compiled.stages import over_batch

NETWORK, LOCALIZATION = "radar/QuietTracking-v0", "radar/StapLocalization-v0"
H100 = (9, 0)
SAME_STEP = {"autoreset_mode": "SameStep"}
CASES = {task: (task, {"view": "agents"} if TASKS[task].multi_agent else {}) for task in TASKS}
CASES |= {
    "uneven network": (
        NETWORK,
        {"poisson_nodes": True, "latency_median_s": 0.6, "classes": "oracle", **SAME_STEP},
    ),
    "roaming site": (LOCALIZATION, {"site": "random", **SAME_STEP}),
}
CASES |= {
    f"{task} with every group": (task, {"view": "agents", **SAME_STEP, **opponents})
    for task in TASKS
    if (opponents := getattr(TASKS[task].simulator_type, "agent_opponents", None))
}


@pytest.fixture
def pair(small):
    def pair(task, n_worlds=3, **settings):
        return [
            gymnasium.make_vec(task, n_worlds, device=device, **small(task, **settings))
            for device in ("cuda", "cpu")
        ]

    return pair


def as_tensors(actions, place):
    if isinstance(actions, dict):
        return {name: as_tensors(each, place) for name, each in actions.items()}
    return torch.as_tensor(actions, device=place)


@pytest.mark.parametrize("case", CASES)
def test_a_task_agrees_with_the_cpu_stays_on_the_gpu_and_compiles(
    case, card, pair, assert_agrees, monkeypatch
):
    task, settings = CASES[case]
    gpu, cpu = pair(task, **settings)
    fetched, fetch = [], DeviceArray.__array__
    monkeypatch.setattr(
        DeviceArray, "__array__", lambda it, *a, **k: fetched.append(it) or fetch(it, *a, **k)
    )
    assert_agrees(gpu.reset(seed=3), cpu.reset(seed=3))
    cpu.action_space.seed(0)
    ends = 0
    for _ in range(10):
        actions = cpu.action_space.sample()
        expected = cpu.step(actions)
        assert_agrees(gpu.step(as_tensors(actions, card.place)), expected)
        ends += (expected[2] | expected[3]).sum()
    assert_agrees(gpu.state(), cpu.state())
    assert ends, "shorten this task's episodes in SMALL"
    # Only flags and counts, at most one a world, may come back to the host.
    assert all(each.dtype.kind in "bi" and np.prod(each.shape) <= 3 for each in fetched)

    launched = dict.fromkeys(getattr(card, "launched", ()))
    if launched and hasattr(cpu.simulator, "pipeline"):
        pipeline = cpu.simulator.pipeline
        used = np.bitwise_or.reduce([pipeline.step, *pipeline.reset])
        stages = [stage for bit, stage in enumerate(pipeline.stages) if used >> bit & 1]
        assert dict(launched.keys()).keys() >= {over_batch(s, pipeline.one_world) for s in stages}
    for kernel, layout in launched:
        gc.collect()
        gc.freeze()  # or each later collection would walk through torch and every earlier kernel
        ptx = ptx_of(kernel, layout, H100)
        parameters = re.findall(rf"\.param \.(\w+) {entry_name(kernel)}_param", ptx)
        assert parameters == ["u64"] * (1 + count_words(layout))
        assert ".extern" not in ptx
        if len(ptx) < 50_000 or "RUN_GPU_CODE" in os.environ:  # the long ones are slow to assemble
            assert f"{entry_name(kernel)}\0".encode() in cubin_of(kernel, layout, H100)


def test_arrays_grow_on_the_gpu(card, pair, assert_agrees):
    gpu, cpu = pair(NETWORK, 2, epoch_s=10, latency_median_s=2, view="agents")
    simulator, tight = gpu.simulator, gpu.simulator.room._replace(tracks=1, reports=2)
    simulator.worlds = None
    simulator.enlarge(tight)
    simulator.worlds = move(simulator.worlds, simulator.device)
    assert_agrees(gpu.reset(seed=1), cpu.reset(seed=1))
    radars = np.ones((2, 3), np.int8)
    for _ in range(6):
        assert_agrees(gpu.step(radars), cpu.step(radars))
    assert gpu.simulator.room.tracks > tight.tracks
    assert gpu.simulator.room.reports > tight.reports


@pytest.mark.parametrize("task", [NETWORK, "radar/StapSearch-v0"])
def test_a_copy_continues_exactly_and_results_stay_as_they_were(task, card, pair):
    gpu, _ = pair(task, 2)
    first = gpu.reset(seed=0)[0]
    kept, actions = (
        first.clone(),
        -(np.ones_like(gpu.action_space.sample()) ** 2) * (task != NETWORK),
    )
    twins = copy.deepcopy(gpu), pickle.loads(pickle.dumps(gpu))
    expected = gpu.step(actions)[0]
    assert all(torch.equal(twin.step(actions)[0], expected) for twin in twins)
    assert torch.equal(first, kept)
    assert not torch.equal(first, expected)


def test_a_masked_reset_leaves_the_other_worlds(card, pair, assert_agrees):
    gpu, cpu = pair("radar/StapAdaptation-v0")
    for envs in (gpu, cpu):
        envs.reset(seed=0)
        envs.step(np.zeros((3, 3)))
    mask = np.array([False, True, False])
    assert_agrees(
        gpu.reset(options={"reset_mask": as_tensors(mask, card.place)}),
        cpu.reset(options={"reset_mask": mask}),
    )


def test_where_scratch_is_short_a_thread_takes_several_worlds(simulate, pair):
    simulate(memory_bytes=2**20)
    gpu, cpu = pair(LOCALIZATION, 5)
    np.testing.assert_allclose(gpu.reset(seed=0)[0], cpu.reset(seed=0)[0], atol=1e-4)
    assert min(count for _, count, _ in gpu.simulator.device._scratch.values()) == 2


def test_tables_and_pictures_come_from_the_gpus_worlds(card, pair):
    gpu, cpu = pair(NETWORK, 2, render_mode="rgb_array")
    for envs in (gpu, cpu):
        envs.reset(seed=0)
        envs.step(np.ones((2, 3)))
    for name in ("targets", "detections"):
        given, expected = (envs.tables(1)[name].astype(float) for envs in (gpu, cpu))
        assert len(expected)
        np.testing.assert_allclose(given, expected, atol=0.1)
    assert np.mean(gpu.render()[1] != cpu.render()[1]) < 1e-3
