"""Numba's disk cache, as a new process meets it."""

import os
import subprocess
import sys

import pytest

ENTRY = """
from radar_envs.compiled.jit import kernel
from callee import factor

@kernel
def scale(value):
    return factor() * value

print(scale(10))
"""
CALLEE = """
from radar_envs.compiled.jit import compiled

@compiled
def factor():
    return {}
"""


@pytest.fixture
def run(tmp_path):
    source = tmp_path / "source"
    source.mkdir()
    (source / "entry.py").write_text(ENTRY)

    def run(factor, cache):
        (source / "callee.py").write_text(CALLEE.format(factor))
        command = [sys.executable, "-B", source / "entry.py"]
        environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
        assert sorted(path.name for path in source.iterdir()) == ["callee.py", "entry.py"]
        return int(done.stdout), done.stderr

    return run


def test_a_kernel_compiles_once_and_again_when_a_callee_changes(run, tmp_path):
    cache = tmp_path / "cache"
    result, notice = run(2, cache)
    assert result == 20
    assert "compiling" in notice
    assert run(2, cache) == (20, "")
    assert run(3, cache)[0] == 30


def test_an_unwritable_cache_only_costs_a_compile(run, tmp_path):
    (tmp_path / "file").touch()  # nobody can make a folder inside a file, not even root
    result, notice = run(2, tmp_path / "file" / "cache")
    assert result == 20
    assert "writable" in notice
