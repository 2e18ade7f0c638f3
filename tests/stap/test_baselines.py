"""The STAP baselines, with their shipped weights, and their training."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import optimize

from radar_baselines import load_policy
from radar_baselines.stap.median import geometric_median
from radar_envs.evaluation import compare, evaluate
from radar_envs.stap.config import StapSettings
from radar_envs.stap.geometry import SITES_M

torch = pytest.importorskip("torch")
from radar_baselines.learning.checkpoints import Checkpoint  # noqa: E402
from radar_baselines.stap import fitting, reproduce, training  # noqa: E402
from radar_baselines.stap.learned import load_network  # noqa: E402
from radar_baselines.stap.networks import Cnn  # noqa: E402

LOCALIZATION, ADAPTATION, SEARCH = (
    f"radar/Stap{name}-v0" for name in ("Localization", "Adaptation", "Search")
)
SAN_DIEGO = Path(__file__).parents[3] / "shared/data/san_diego_dem.tif"


def means(task, names, episodes, metric="error_m", **settings):
    results = compare(
        [load_policy(name, task) for name in names], task, episodes, workers=1, **settings
    )
    return [results[name, metric].mean for name in names]


def test_localization_baselines_keep_their_order_above_the_floor():
    names = ["blind", "peak", "ppo", "interpolated-peak", "cnn", "posterior-net"]
    blind, peak, ppo, interpolated, cnn, posterior = means(LOCALIZATION, names, 1000)
    assert blind == pytest.approx(639, abs=30)
    assert peak == pytest.approx(40, abs=2)
    assert ppo < peak
    assert 12.7 - 0.6 < posterior < cnn < interpolated
    assert cnn < peak / 2.3


def test_the_centroid_beats_the_papers_cnn_and_reads_elevation_where_it_can():
    centroid, cnn = means(LOCALIZATION, ["centroid", "cnn"], 500)
    assert 12.7 - 0.9 < centroid < cnn
    assert means(LOCALIZATION, ["centroid"], 50, subarrays=12, vertical_subarrays=5)[0] < 6


@pytest.mark.parametrize(
    "settings",
    [
        {"range_bins": 1, "azimuth_cells": 2, "elevation_cells": 1},
        {"snapshots": 1, "covariance": "known", "scnr_db": -60},
        {"snapshots": 4, "diagonal_loading_db": 0, "scnr_db": 60},
    ],
)
def test_the_centroid_answers_any_tensor(settings):
    assert means(LOCALIZATION, ["centroid"], 20, **settings)[0] < 1500


def test_the_posterior_net_leads_over_sites_where_the_peak_breaks_down():
    posterior, *others = means(
        LOCALIZATION,
        ["posterior-net", "cnn", "interpolated-peak"],
        1000,
        site="random",
        scnr_db=-10,
    )
    assert posterior < min(others)


def test_few_shot_tuning_helps_at_a_displaced_site():
    for task, episodes in ((LOCALIZATION, 300), (ADAPTATION, 4)):
        cnn, tuned = means(task, ["cnn", "cnn-fsl"], episodes, site="E")
        assert tuned < 0.85 * cnn


@pytest.mark.skipif(not SAN_DIEGO.exists(), reason="needs the San Diego raster")
@pytest.mark.parametrize("site", SITES_M)
def test_baselines_run_on_real_terrain(site):
    names = ["peak", "interpolated-peak", "cnn", "cnn-fsl"]
    assert max(means(LOCALIZATION, names, 20, site=site, terrain=SAN_DIEGO)) < 70


def test_search_rewards_pointing_and_stopping():
    names = ["blind", "wide-beam", "raster", "ppo", "bayes-search"]
    blind, wide, raster, ppo, bayes = means(SEARCH, names, 400, "return")
    assert blind < wide < raster < ppo
    assert -bayes < 0.7 * -raster


@pytest.mark.parametrize("name", ["raster", "wide-beam", "bayes-search"])
def test_searchers_fit_other_settings(name):
    settings = {"site": "random", "range_bins": 1, "azimuth_cells": 17, "max_looks": 14}
    assert means(SEARCH, [name], 10, scnr_db=[0, 10], cnr_db=-30, **settings)[0] < 120


def test_geometric_median_minimises_the_expected_distance():
    rng = np.random.default_rng(0)
    points, weights = rng.normal(size=(3, 1, 30)) * 100, rng.dirichlet(np.ones(30), 1)
    median, error = geometric_median(points, weights, 10.0)
    best = optimize.minimize(
        lambda at: weights[0] @ np.sqrt(((points[:, 0].T - at) ** 2).sum(1) + 100), np.zeros(3)
    )
    np.testing.assert_allclose(median[:, 0], best.x, atol=0.05)
    assert error[0] == pytest.approx(best.fun)


def test_the_cnn_has_the_papers_size():
    cnn = Cnn(StapSettings())
    assert sum(map(torch.numel, cnn.parameters())) == 39_443
    assert sum(map(torch.numel, cnn.head.parameters())) / 39_443 == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize(
    ("name", "settings", "advice"),
    [
        ("cnn", {"azimuth_cells": 30}, "--policy cnn --set azimuth_cells=30"),
        ("cnn", {"scnr_db": [-10, 10]}, r"--set 'scnr_db=\[-10.0,10.0\]'"),
        ("posterior-net", {"snapshots": 50}, "trained for snapshots=100"),
        ("cnn-fsl", {"site": "random"}, "StapAdaptation"),
    ],
)
def test_weights_that_do_not_fit_say_what_to_do(name, settings, advice):
    with pytest.raises(ValueError, match=advice):
        evaluate(load_policy(name, LOCALIZATION), LOCALIZATION, 2, **settings)


@pytest.mark.parametrize("name", ["cnn", "posterior-net"])
def test_training_learns_and_resumes_exactly(name, tmp_path, monkeypatch):
    recipe = replace(fitting.RECIPES[name], tensors=320, samples=1280, batch_size=32)
    monkeypatch.setitem(fitting.RECIPES, name, recipe)
    settings = {"site": "O", "scnr_db": 20, "range_bins": 2, "elevation_cells": 10}
    keywords = {"settings": settings, "device": "cpu", "workers": 1}
    monkeypatch.setattr(training, "local_cores", lambda: 1)
    (run,) = training.train(name, tmp_path / "whole", **keywords)
    assert run.curve["error_m"].min() < 200  # blind is 639

    def interrupt(*arguments, **keywords):
        save(*arguments, **keywords)
        raise KeyboardInterrupt

    save = Checkpoint.save
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("radar_baselines.learning.loop._stretch_s", lambda *_: 0)
        patch.setattr(Checkpoint, "save", interrupt)
        training.train(name, tmp_path / "broken", **keywords)
    training.train(name, tmp_path / "broken", **keywords)
    whole, broken = (
        load_network(tmp_path / each / "seed-0/weights.safetensors") for each in ("whole", "broken")
    )
    torch.testing.assert_close(whole.state_dict(), broken.state_dict(), rtol=0, atol=0)


@pytest.mark.parametrize("task", [LOCALIZATION, ADAPTATION, SEARCH])
@pytest.mark.parametrize("algorithm", ["PPO", "SAC"])
def test_stable_baselines_trains_the_feature_extractor(task, algorithm):
    import stable_baselines3

    from radar_baselines.stap.features import policy_kwargs
    from radar_envs.sb3 import make_vec_env

    small = {
        "PPO": {"n_steps": 16, "n_epochs": 1},
        "SAC": {"buffer_size": 100, "learning_starts": 48},
    }
    kind = getattr(stable_baselines3, algorithm)
    model = kind(
        "MlpPolicy",
        make_vec_env(task, 4),
        policy_kwargs=policy_kwargs(),
        batch_size=32,
        **small[algorithm],
    )
    extractor = getattr(model, "actor", model.policy).features_extractor
    model.learn(64)
    assert extractor.log_sharpness.abs().min() > 0


def test_quick_reproduction(tmp_path, monkeypatch):
    monkeypatch.setattr(reproduce, "QUICK", reproduce.Size(60, 1, 12, 30))
    monkeypatch.setattr(reproduce, "SCNRS_DB", (-20, 20))
    reproduce.reproduce(tmp_path, quick=True, workers=1)
    errors = pd.read_csv(tmp_path / "figure3.csv").groupby(["policy", "scnr_db"])["error_m"].mean()
    assert errors["peak", 20] == pytest.approx(40, abs=7)
    assert errors["cnn", -20] > 500
    assert list(pd.read_csv(tmp_path / "table3.csv")["site"]) == list(SITES_M)[1:]
    assert pd.read_csv(tmp_path / "correlations.csv").eval("low <= spearman <= high").all()
    assert {path.stem for path in tmp_path.glob("*.png")} == {"figure1", "figure3", "chordal"}


def test_without_torch_the_networks_say_what_to_install():
    program = f"""
import sys
sys.modules["torch"] = None
from radar_baselines import load_policy
load_policy("bayes-search", "{SEARCH}"), load_policy("peak", "{LOCALIZATION}")
load_policy("cnn", "{LOCALIZATION}")
"""
    failed = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "line 6" in failed.stderr
    assert failed.stderr.strip().endswith("pip install 'radar-envs[train]'")
