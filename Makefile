# Each target creates the virtual environment and installs what it needs, at the tested versions.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --constraint constraints.txt

.PHONY: demo test lint docs benchmark gpu-check bounds-check install-check

demo: $(VENV)/.has-train
	$(BIN)/python examples/demo.py

# The large kernels compile first, two at a time, so that pytest's workers do not both build them.
test: lint
	printf '%s\n' SilentWatch ModeSelection StapSearch StapTracking | xargs -P 2 -I TASK $(BIN)/python -c 'import gymnasium; env = gymnasium.make("radar_envs:radar/TASK-v0"); env.reset(); env.step(env.action_space.sample())'
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile

lint: $(VENV)/.has-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

docs: $(VENV)/.has-dev
	$(BIN)/mkdocs build --strict

benchmark: $(VENV)/.has-bench
	$(BIN)/python -m benchmarks

# Needs an NVIDIA GPU.
gpu-check: $(VENV)/.has-dev $(VENV)/.has-bench
	$(BIN)/python -m benchmarks.gpu

# Compiles the kernels again, with every index checked.
bounds-check: $(VENV)/.has-dev
	NUMBA_BOUNDSCHECK=1 $(BIN)/python -m pytest

install-check:
	PYTHON=$(PYTHON) .ci/check-install

# Torch goes in first, so that no other package picks a build of it.
$(VENV)/.has-%: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) torch
	$(INSTALL) --editable ".[$*]"
	touch $@

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("radar-envs needs Python 3.11 or newer: run make with PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)
