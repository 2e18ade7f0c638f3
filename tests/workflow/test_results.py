import io
import json
import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from radar_envs.evaluation import Results, marl_eval_data, rliable_scores
from radar_envs.evaluation.labels import label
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


def with_seeds():
    rows = {f"ppo/seed-{seed}": WORLDS + GAINS + 3 * seed for seed in range(3)}
    return results_of(ucb=WORLDS, **rows)


def test_training_seeds_make_one_row_and_stay_readable(tmp_path):
    with_seeds().save(tmp_path / "results.json")
    results = Results.load(tmp_path)
    assert (results.policies, results.n_episodes) == (["ucb", "ppo"], 8)
    assert results.seeds("ppo") == ["ppo/seed-0", "ppo/seed-1", "ppo/seed-2"]
    assert results["ppo/seed-2", "return"].mean == pytest.approx(np.mean(WORLDS + GAINS) + 6)
    np.testing.assert_allclose(results.values("ppo"), WORLDS + GAINS + 3)
    assert results.difference("ppo/seed-0", "ucb").low > 0
    gain = results.difference("ppo", "ucb")
    assert gain.mean == pytest.approx(GAINS.mean() + 3)
    assert gain.low < 0, "three seeds as far apart as these prove nothing"
    assert results.difference("ppo", "ppo") == (0, 0, 0)
    assert re.search(r"^ppo +3 ", results.table(), re.MULTILINE)
    seeds = json.loads(results.to_json())[1]["seeds"]
    assert [entry["policy"] for entry in seeds] == results.seeds("ppo")


def test_a_policy_with_a_methods_name_is_not_merged_with_its_seeds():
    assert results_of(**{"a": WORLDS, "a/seed-0": GAINS}).policies == ["a", "a/seed-0"]


def test_rliable_gets_training_seeds_as_runs_and_never_episodes():
    scores = rliable_scores([with_seeds()] * 2)
    np.testing.assert_allclose(scores["ucb"], [[WORLDS.mean()] * 2])
    np.testing.assert_allclose(scores["ppo"].T, [np.mean(WORLDS + GAINS) + np.array([0, 3, 6])] * 2)
    with pytest.raises(ValueError, match=r"'ppo'.*\[3, 0\]"):
        rliable_scores([with_seeds(), results_of(ucb=WORLDS)])


def test_marl_eval_gets_the_same_runs_of_every_policy():
    data = json.loads(json.dumps(marl_eval_data(with_seeds()), allow_nan=False))
    policies = data["radar-envs"]["radar/any-v0"]
    assert [*policies["ucb"]] == [*policies["ppo"]] == ["run_1", "run_2", "run_3"]
    final = {"return": list(WORLDS + GAINS + 3)}
    run = {"step_1": {"step_count": 1, **final}, "absolute_metrics": final}
    assert policies["ppo"]["run_2"] == run
    unequal = {f"{name}/seed-{seed}": GAINS for name in ("ab", "abc") for seed in range(len(name))}
    with pytest.raises(ValueError, match="equally many seeds"):
        marl_eval_data(results_of(**unequal))


def test_a_papers_table_has_labels_rules_and_the_best_in_bold(results):
    results = replace(results, episodes=results.episodes.assign(error_m=[2.0] * 8 + [3.0] * 8))
    assert results.table("latex", metrics=["error_m"]).splitlines() == [
        r"\begin{tabular}{lr}",
        r"\toprule",
        r"Policy & Error (m) $\downarrow$ \\",
        r"\midrule",
        r"plain & \textbf{\boldmath 2} \\",
        r"better & 3 \\",
        r"\bottomrule",
        r"\end{tabular}",
    ]
    markdown = results.table("markdown", metrics={"return": "Score"})
    assert "| Policy | Score ↑ |" in markdown
    assert "| better | **" in markdown
    with pytest.raises(ValueError, match="unknown metric 'eror_m'; the metrics are return"):
        results.table(metrics="eror_m")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("gospa_m", "GOSPA (m)"),
        ("target_density_per_km2", "Target density (per km²)"),
        ("birth_speed_sigma_m_s", "Birth speed sigma (m/s)"),
        ("n_nodes", "Nodes"),
    ],
)
def test_a_label_carries_the_unit(name, text):
    assert label(name) == text


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
@pytest.mark.parametrize("names", [["only"], ["a", r"*[x]=1+$\bad$|<b>_x_^~%#&{", "-1/seed-0"]])
def test_the_latex_compiles(names, tmp_path):
    results_of(**dict.fromkeys(names, WORLDS - 500)).write_report(tmp_path)
    body = r"\input{table}\input{differences}"
    source = (
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{body}\end{{document}}"
    )
    (tmp_path / "paper.tex").write_text(source)
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_a_figure_is_a_column_wide_with_truetype_fonts():
    figure = with_seeds().plot(metrics="return")
    figure.savefig(file := io.BytesIO(), format="pdf")
    assert b"/MediaBox [ 0 0 252 " in file.getvalue()  # 3.5 inches
    assert b"/FontFile2" in file.getvalue()
    assert b"/Type3" not in file.getvalue()
