"""Evaluation, datasets and training, with their worlds on a GPU."""

from dataclasses import replace

import gymnasium
import numpy as np
import pandas as pd
import pytest
import torch

from radar_baselines import load_policy
from radar_baselines.cli import main
from radar_baselines.learning.checkpoints import Checkpoint
from radar_baselines.mappo.recipe import find_recipe
from radar_baselines.mappo.training import plan_seeds
from radar_envs import TASKS
from radar_envs.evaluation import compare
from radar_envs.stap.dataset import labelled_tensors, read_dataset
from radar_envs.stap.snapshots import raw_snapshots

NETWORK, LOCALIZATION = "radar/QuietTracking-v0", "radar/StapLocalization-v0"


def run(command):
    with pytest.raises(SystemExit) as exit:
        main(command.split())
    return exit.value.code


def was_used(card):
    return getattr(card, "launched", True)


@pytest.mark.parametrize(
    ("task", "names"),
    [(NETWORK, ["periodic", "coordinated"]), ("radar/StapSearch-v0", ["raster"])],
)
def test_a_comparison_scores_as_on_the_cpu(task, names, card, small):
    policies = {name: load_policy(name, task) for name in names}
    gpu, cpu = (
        compare(policies, task, 2, device=device, progress=False, **small(task)).episodes
        for device in ("cuda", "cpu")
    )
    assert was_used(card)
    pd.testing.assert_frame_equal(gpu, cpu, rtol=1e-3, atol=1e-3)


def test_a_report_belongs_to_its_device(card, tmp_path, capsys):
    command = f"compare stap-localization --policy peak --episodes 2 --out {tmp_path}"
    assert run(f"{command} --device cuda") == 0
    assert was_used(card)
    assert run(command) != 0
    assert "device" in capsys.readouterr().err


def test_a_dataset_is_the_cpus(card, tmp_path):
    assert run(f"dataset --size 3 --set site=random --device cuda --out {tmp_path}") == 0
    assert was_used(card)
    expected = labelled_tensors(3, site="random")
    for given, array in zip(read_dataset(tmp_path)[0], expected, strict=True):
        np.testing.assert_allclose(given, array, 1e-3, 1e-3)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("compare quiet-tracking --policy periodic", "needs a GPU"),
        ("dataset", "needs a GPU"),
        ("dataset --cubes", "only on the CPU"),
        ("train quiet-tracking --policy mappo", "needs a GPU"),
    ],
)
def test_a_command_that_cannot_use_a_gpu_writes_nothing(
    command, cause, tmp_path, capsys, monkeypatch
):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert run(f"{command} --device cuda --out {tmp_path / 'out'}") != 0
    assert cause in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_mappo_learns_from_a_gpus_worlds(card, small):
    short = {"n_worlds": 2, "twins": 1, "rollout_steps": 4, "warm_up_steps": 2, "minibatches": 1}
    recipe = find_recipe(TASKS[NETWORK], "mappo").changed(**short)
    (plan,) = plan_seeds(TASKS[NETWORK], recipe, [0], small(NETWORK), "mappo")
    device = card.place.type
    gpu, cpu = (replace(plan, worlds_device=each) for each in ("cuda", "cpu"))
    learner = gpu.start(Checkpoint(), device)
    assert was_used(card)
    assert learner.advance() == pytest.approx(cpu.start(Checkpoint(), device).advance(), rel=1e-2)


def test_a_policy_and_raw_snapshots_read_a_gpus_environment(card, small):
    both = [
        gymnasium.make_vec(LOCALIZATION, 2, device=device, **small(LOCALIZATION))
        for device in ("cuda", "cpu")
    ]
    seen = []
    for envs in both:
        observations, _ = envs.reset(seed=0)
        choose = load_policy("peak", LOCALIZATION).for_episode(envs)
        seen.append((choose(observations), *raw_snapshots(envs)))
    for given, expected in zip(*seen, strict=True):
        np.testing.assert_allclose(given, expected, 1e-3, 1e-3, strict=True)
