"""Numba's disk cache, as a new process meets it."""

import os
import resource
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

    def run(factor, cache, **options):
        (source / "callee.py").write_text(CALLEE.format(factor))
        command = [sys.executable, "-B", source / "entry.py"]
        environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
        done = subprocess.run(
            command, env=environment, capture_output=True, text=True, check=True, **options
        )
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


@pytest.mark.parametrize("kept", [0, 0.5, 0.99])
def test_a_cut_file_is_compiled_again_and_replaced(run, tmp_path, kept):
    run(2, tmp_path / "cache")
    (file,) = (tmp_path / "cache").iterdir()
    file.write_bytes(file.read_bytes()[: int(kept * file.stat().st_size)])
    assert run(2, tmp_path / "cache")[0] == 20
    assert run(2, tmp_path / "cache") == (20, "")


def test_a_full_disk_only_costs_a_compile(run, tmp_path):
    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    assert run(2, tmp_path / "cache", preexec_fn=fill_disk)[0] == 20
    assert not list((tmp_path / "cache").iterdir())


def test_each_processor_has_its_own_build(run, tmp_path, monkeypatch):
    run(2, tmp_path / "cache")
    monkeypatch.setenv("NUMBA_CPU_NAME", "generic")
    assert "compiling" in run(2, tmp_path / "cache")[1]
    assert len(list((tmp_path / "cache").iterdir())) == 2


def test_code_that_no_kernel_calls_compiles_nothing(run, tmp_path):
    run(2, tmp_path / "cache")
    assert run("2\n\ndef draw(): return 'a picture'", tmp_path / "cache") == (20, "")


def test_a_constant_from_another_module_is_part_of_the_kernel(run, tmp_path):
    for value in (2, 3):
        source = f"sys.FACTOR\n\nimport sys\nsys.FACTOR = {value}"
        assert run(source, tmp_path / "cache")[0] == 10 * value


def test_a_librarys_function_that_shares_a_name_is_not_followed(run, tmp_path):
    """The attribute `real` also names a function in `os`, which leads on to `sys.modules`."""
    source = "int(os.sep == '/') * (2).real\n\nimport os, pydoc\nos.real = pydoc.safeimport"
    assert "compiling" in run(source, tmp_path / "cache")[1]
    assert run(source, tmp_path / "cache") == (20, "")


def test_how_numpy_prints_its_numbers_is_no_part_of_the_key(run, tmp_path):
    source = "TWO\n\nimport numpy as np\nTWO = np.int64(2)"
    run(source, tmp_path / "cache")
    assert run(f"{source}\nnp.set_printoptions(legacy='1.13')", tmp_path / "cache") == (20, "")
