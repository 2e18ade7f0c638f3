"""numba-cuda's own LLVM code, run on this processor.

The simulator runs Python, so it never meets the machine code of `lowering.py`.
"""

import ctypes
import ctypes.util
import enum
import math
import os
import re
from dataclasses import dataclass
from functools import cache
from typing import Annotated, NamedTuple
from unittest import mock

import gymnasium
import llvmlite.binding as llvm
import numpy as np
import pytest
import torch
from numba.cuda.cudadrv import nvvm
from torch.utils._pytree import tree_leaves

from radar_envs import TASKS
from radar_envs.compiled import lanes
from radar_envs.compiled.cuda import compiler
from radar_envs.compiled.cuda.card import Card
from radar_envs.compiled.cuda.gpu import Gpu
from radar_envs.compiled.devices import move, on_host
from radar_envs.compiled.jit import compiled
from radar_envs.compiled.records import Array, Record, assign, clear, f4, flag, local, u8, zeros

REGISTERS = {name: ctypes.c_int32() for name in ("tid", "ntid", "ctaid", "nctaid")}
LIBM = ctypes.CDLL(ctypes.util.find_library("m"))


@dataclass(frozen=True)
class HostCard(Card):
    block_size = 2

    def free_bytes(self):
        return 2**32

    def launch(self, kernel, layout, n_blocks, words):
        _, thread = on_this_processor(kernel, layout, len(words))
        REGISTERS["ntid"].value, REGISTERS["nctaid"].value = self.block_size, n_blocks
        for block, index in reversed(list(np.ndindex(n_blocks, self.block_size))):
            REGISTERS["ctaid"].value, REGISTERS["tid"].value = block, index
            thread(*words)


@cache
def on_this_processor(kernel, layout, n_words):
    with mock.patch.object(nvvm, "compile_ir", return_value=b"") as backend:
        compiler.compile_ptx(kernel, layout, (9, 0))
    texts = [re.sub(r"(?m)^target .*", "", text) for text in backend.call_args.args[0]]
    for name, register in REGISTERS.items():
        llvm.add_symbol(f"register_{name}", ctypes.addressof(register))
        texts.append(
            f"@register_{name} = external global i32\ndefine i32 @read.{name}.x() {{"
            f"%v = load i32, ptr @register_{name} ret i32 %v }}"
        )
    for name in set(re.findall(r"__nv_(\w+)", "".join(texts))):
        function = getattr(LIBM, name)
        llvm.add_symbol(f"__nv_{name}", ctypes.cast(function, ctypes.c_void_p).value)
    texts = [text.replace("llvm.nvvm.read.ptx.sreg", "read") for text in texts]
    module, *others = map(llvm.parse_assembly, texts)
    for function in (each for other in others for each in other.functions):
        if not function.is_declaration:
            function.linkage = "weak_odr"  # or the linker drops those that it has not yet needed
    for other in others:
        module.link_in(other)
    machine = llvm.Target.from_default_triple().create_target_machine(opt=0)
    engine = llvm.create_mcjit_compiler(module, machine)
    address = engine.get_function_address(re.search(r'define void @"(\w+)"', texts[0])[1])
    return engine, ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * n_words)(address)


class Item(Record):
    is_set: flag
    values: Annotated[Array, "f4", 4]


class Keyed(Record):
    key: u8
    weight: f4


class Column(enum.IntEnum):
    FLOOR = 0
    CEILING = 1
    NUMBERS = 2
    ROOT = 3


class Numbers(NamedTuple):
    count: int
    is_on: bool
    is_off: bool
    single: np.float32
    double: float
    items: Array


@compiled
def everything(out, copies, keyed, which, keys, numbers, scratch):
    for position, index in enumerate(which):
        row = out[index]
        row[Column.FLOOR] = numbers.items[math.floor(index - 0.5)].values[0]
        out[index, Column.CEILING] = numbers.items[math.ceil(index - 1.5)].values[1]
        row[Column.NUMBERS] = numbers.count * numbers.is_on + numbers.is_off + numbers.single
        scratch[1, 2] = numbers.double * index
        row[Column.ROOT] = np.sqrt(scratch.reshape(scratch.size)[5]) + scratch[0, 1]
        spare = local(Item)
        assign(spare, numbers.items[index])
        lanes.put(spare.values, 3, lanes.get(spare.values, 0) + 1)
        assign(copies[index, 1], spare)
        clear(keyed[index])
        keyed[index].key += keys[position]


def test_the_code_for_a_gpu_does_what_python_does():
    items, keyed = zeros(6, Item), zeros(6, Keyed)
    items["values"], items["is_set"] = np.arange(24).reshape(6, 4), True
    keyed["key"], keyed["weight"] = 2**64 - 1, 1.0
    expected = np.zeros((6, 4)), zeros((6, 2), Item), keyed
    which, keys = np.array([0, 2, 3, 4, 5]), np.arange(2**63, 2**63 + 5, dtype=np.uint64)
    numbers = Numbers(-3, True, False, np.float32(-0.25), 1e7 / 3, items)
    rest = which, keys, numbers, np.arange(6.0).reshape(2, 3)

    gpu = Gpu(HostCard(torch.device("cpu")))
    given = move(expected, gpu)
    gpu.run(everything, *given, *rest)
    everything(*expected, *rest)
    assert expected[0][which].all()
    for array, reference in zip(on_host(given), expected, strict=True):
        np.testing.assert_array_equal(array, reference, strict=True)


@pytest.mark.skipif("RUN_GPU_CODE" not in os.environ, reason="slow: set RUN_GPU_CODE=1")
@pytest.mark.parametrize("task", TASKS)
def test_a_whole_task_at_its_default_settings(task, monkeypatch):
    monkeypatch.setattr(Card, "open", lambda name: HostCard(torch.device("cpu")))
    view = "agents" if TASKS[task].multi_agent else "central"
    both = [gymnasium.make_vec(task, 3, view=view, device=device) for device in ("cuda", "cpu")]
    both[0].action_space.seed(0)
    for step in range(121):
        actions = both[0].action_space.sample()
        given, expected = (each.step(actions) if step else each.reset(seed=5) for each in both)
        for tensor, array in zip(tree_leaves(given), tree_leaves(expected), strict=True):
            np.testing.assert_allclose(tensor, array, 1e-3, 1e-3, err_msg=f"at step {step}")
