"""What cannot run on a GPU says why, and nothing runs on the CPU in its place."""

import re
import subprocess
import sys

import gymnasium
import numpy as np
import pettingzoo
import pytest
import torch

from radar_envs import TASKS, CustomObservation, register_task
from radar_envs.adapters.vector import RadarVectorEnv
from radar_envs.extras import MissingExtraError
from radar_envs.sb3 import make_vec_env

NETWORK, LOCALIZATION = "radar/QuietTracking-v0", "radar/StapLocalization-v0"


@pytest.mark.parametrize(
    ("built_for", "cause"), [(None, "was built without CUDA"), ("13.0", "no NVIDIA GPU")]
)
def test_without_a_gpu(built_for, cause, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.version, "cuda", built_for)
    with pytest.raises(ValueError, match=f"device='cuda' needs a GPU, but .*{cause}"):
        gymnasium.make_vec(NETWORK, 2, device=torch.device("cuda"))


def test_without_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "numba_cuda", None)
    with pytest.raises(MissingExtraError, match=re.escape("pip install 'radar-envs[cuda]'")):
        gymnasium.make_vec(NETWORK, 2, device="cuda")


def test_a_card_that_is_not_there(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    with pytest.raises(ValueError, match="the GPUs here are cuda:0 to cuda:1"):
        gymnasium.make_vec(NETWORK, 2, device="cuda:2")


@pytest.mark.parametrize("name", ["gpu", "CUDA", "mps", "cuda:", "cuda:-1", "auto", None, 0])
def test_an_unknown_device(name):
    with pytest.raises(ValueError, match="choose 'cpu', 'cuda'"):
        gymnasium.make_vec(NETWORK, 2, device=name)


@pytest.mark.parametrize("task", [NETWORK, LOCALIZATION])
@pytest.mark.parametrize("n_worlds", [2_000, 10**9])
def test_a_batch_too_large_is_told_the_size_that_fits(task, n_worlds, simulate):
    simulate(memory_bytes=2**23)
    with pytest.raises(ValueError, match="would fit") as refusal:
        gymnasium.make_vec(task, n_worlds, device="cuda")
    fitting = int(re.search(r"at most (\d+)", str(refusal.value))[1])
    assert gymnasium.make_vec(task, fitting, device="cuda").num_envs == fitting
    with pytest.raises(ValueError, match="would fit"):
        gymnasium.make_vec(task, fitting + 1, device="cuda")


@pytest.mark.parametrize(
    "own",
    [
        {"reward": lambda terms: terms["reward"]},
        {"observation": CustomObservation(lambda seen: seen, 0, 1)},
        {"state": CustomObservation(lambda seen: seen, 0, 1)},
        {"sensor": print},
        {"tracker": print},
    ],
    ids=lambda own: next(iter(own)),
)
def test_a_users_python_is_named(own, simulate, monkeypatch):
    monkeypatch.setattr("radar_envs.registration.add_to_registries", lambda task: None)
    simulate()
    with pytest.raises(ValueError, match=rf"Python code of its own \({next(iter(own))}\)"):
        RadarVectorEnv(register_task("my/Own-v0", NETWORK, **own), 2, device="cuda")
    other_defaults = register_task("my/Small-v0", NETWORK, n_nodes=2)
    assert RadarVectorEnv(other_defaults, 2, device="cuda").simulator.device.is_gpu


def test_a_simulator_that_does_not_say_it_can(simulate, monkeypatch):
    simulate()
    monkeypatch.setattr(TASKS[NETWORK].simulator_type, "runs_on_gpu", False)
    with pytest.raises(ValueError, match=r"\(simulator\)"):
        gymnasium.make_vec(NETWORK, 2, device="cuda")


def test_a_users_simulator_cannot_take_the_name_device():
    class Own(TASKS[LOCALIZATION].simulator_type):
        device = "mine"

    with pytest.raises(ValueError, match="`device` says where"):
        register_task("my/Own-v0", Own)


def test_a_torch_device_can_be_saved_with_the_spec(simulate):
    simulate()
    envs = gymnasium.make_vec(LOCALIZATION, 2, device=torch.device("cuda:0"))
    assert '"device": "cuda:0"' in envs.spec.to_json()


@pytest.mark.parametrize(
    "make",
    [
        lambda **device: gymnasium.make(NETWORK, **device),
        lambda **device: pettingzoo.make("parallel", NETWORK, **device),
        lambda **device: make_vec_env(NETWORK, 2, **device),
    ],
)
def test_the_interfaces_that_hand_out_numpy(make):
    make(device="cpu")
    with pytest.raises(ValueError, match=r"needs gymnasium\.make_vec"):
        make(device="cuda")


@pytest.mark.parametrize(
    ("task", "actions", "cause"),
    [
        (NETWORK, [[0, 1, 0], [1, 0, 2]], "node_2 was given 2$"),
        (NETWORK, [[0, 1, 0], [1, np.nan, 0]], "node_1 was given nan$"),
        (NETWORK, [0, 1, 0], r"has shape \(3,\)"),
        (LOCALIZATION, [[0, 0, 0], [0, np.inf, 0]], r"finite.*\[ 0. inf  0.\]"),
    ],
)
def test_a_bad_action_changes_no_world(task, actions, cause, card, small):
    envs = gymnasium.make_vec(task, 2, device="cuda", **small(task))
    before = envs.reset(seed=0)[0]
    with pytest.raises(ValueError, match=cause):
        envs.step(torch.tensor(actions, device=card.place))
    assert torch.equal(envs.state(), before)


def test_a_dropped_measurement_is_an_error(card, small):
    envs = gymnasium.make_vec(NETWORK, 2, device="cuda", **small(NETWORK))
    envs.reset(seed=0)
    envs.simulator.worlds.status["overflowed"][1] = True
    with pytest.raises(RuntimeError, match="this step is wrong"):
        envs.step(np.zeros((2, 3)))


def test_the_cpu_loads_nothing_of_cuda():
    script = (
        f"import sys, gymnasium, radar_envs; gymnasium.make_vec('{LOCALIZATION}', 2).reset();"
        " sys.exit(bool({'torch', 'numba.cuda', 'cuda'} & sys.modules.keys()))"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
