import io
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from radar_envs.evaluation import Results, rliable_scores
from radar_envs.evaluation.results import REPORT_FILES
from radar_envs.seeding import Purpose

WORLDS = np.random.default_rng(0).normal(0, 100, 8)
GAINS = np.random.default_rng(1).normal(1, 0.1, 8)


def results_of(**returns):
    tables = [
        pd.DataFrame({"policy": name, "episode": range(8), "return": values, "error_m": np.nan})
        for name, values in returns.items()
    ]
    episodes = pd.concat(tables, ignore_index=True)
    return Results("radar/Any-v0", {"site": "O"}, 4, Purpose.EVALUATION, episodes)


@pytest.fixture
def results():
    return results_of(plain=WORLDS, better=WORLDS + GAINS)


def test_pairing_finds_a_gain_that_the_means_alone_hide(results):
    expected = stats.ttest_rel(WORLDS + GAINS, WORLDS).confidence_interval()
    assert results.difference("better", "plain")[1:] == pytest.approx(expected)
    assert results.differences().loc["better", "return"]["low"] > 0.8
    assert results["better", "return"].low < results["plain", "return"].mean


def test_the_json_has_the_documented_shape(results):
    mean, low, high = results["plain", "return"]
    assert json.loads(results.to_json())[0] == {
        "policy": "plain",
        "metrics": {
            "return": {"mean": mean, "low": low, "high": high},
            "error_m": {"mean": None, "low": None, "high": None},
        },
    }


def test_a_report_loads_again_exactly_and_is_never_overwritten(results, tmp_path):
    results.write_report(tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == set(REPORT_FILES)
    loaded = Results.load(tmp_path)
    pd.testing.assert_frame_equal(loaded.episodes, results.episodes, check_exact=True)
    assert vars(replace(loaded, episodes=None)) == vars(replace(results, episodes=None))
    (tmp_path / "results.json").unlink()
    with pytest.raises(FileExistsError):
        results.write_report(tmp_path)
    assert not (tmp_path / "results.json").exists()


def test_a_damaged_file_is_named(results, tmp_path):
    results.save(path := tmp_path / "results.json")
    path.write_text(path.read_text().replace('"seed"', '"sead"'))
    with pytest.raises(ValueError, match=r"results\.json.*'seed'"):
        Results.load(path)


def test_a_name_stays_text_in_every_format(tmp_path):
    name = r"=1+$\bad$|<b>_x_"
    results = results_of(**{name: WORLDS})
    assert pd.read_csv(io.StringIO(results.to_csv()))["policy"][0] == f"'{name}"
    assert r"| =1+$\\bad$\|&lt;b&gt;\_x\_ |" in results.table("markdown")
    assert r"=1+\$\textbackslash{}bad\$\textbar{}" in results.table("latex")
    results.plot(tmp_path / "plot.png")  # as maths, the name would not parse


def test_unknown_names_are_listed(results):
    with pytest.raises(KeyError, match="plain, better"):
        results["ucb", "return"]
    with pytest.raises(KeyError, match="several policies"):
        results["return"]


def test_rliable_gets_runs_by_tasks():
    task = results_of(**{"ucb": WORLDS, "ppo/seed-0": GAINS, "ppo/seed-1": 2 * GAINS})
    scores = rliable_scores([task, task, task])
    np.testing.assert_array_equal(scores["ucb"], np.tile(WORLDS[:, None], 3))
    np.testing.assert_allclose(scores["ppo"], GAINS.mean() * np.array([[1, 1, 1], [2, 2, 2]]))
    with pytest.raises(ValueError, match=r"'ppo'.*\[2, 0\]"):
        rliable_scores([task, results_of(ucb=WORLDS)])
