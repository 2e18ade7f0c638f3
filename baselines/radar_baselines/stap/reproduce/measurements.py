"""The numbers behind the figures. Intervals are 95%."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats

from radar_baselines.stap.classical import InterpolatedPeak, Peak
from radar_baselines.stap.few_shot import tune_at_site
from radar_baselines.stap.learned import posterior_net
from radar_baselines.stap.median import Floats
from radar_envs.evaluation.statistics import mean_interval
from radar_envs.runs.library_threads import library_threads
from radar_envs.seeding import Purpose
from radar_envs.stap.config import StapSettings
from radar_envs.stap.dataset import Labelled, labelled_tensors
from radar_envs.stap.geometry import SITES_M
from radar_envs.stap.positions import cartesian_m
from radar_envs.stap.scene import Scene
from radar_envs.stap.subspace import covariances, subspace_distance

PAPER = pd.DataFrame(
    {
        "site": list(SITES_M)[1:],
        "paper_chordal": [0.31, 0.31, 0.34, 0.45, 0.51, 0.55, 0.54, 0.47],
        "paper_gain": [1.65, 1.63, 1.41, 1.02, 0.91, 0.84, 0.86, 1.01],
    }
)


def score_site(
    site: str, scnr_db: float, cnn: Any, n: int, draws: int, place: dict[str, Any]
) -> dict[str, Any]:
    """Each estimator's mean error (Eq 11) and its gain over `peak`, on the same test tensors."""
    config = StapSettings.parse(site=site, scnr_db=scnr_db, **place)
    first = n * list(SITES_M).index(site)  # each site has its own targets, so sites are independent
    test = labelled_tensors(n, first=first, purpose=Purpose.EVALUATION, **config.model_dump())
    others = {
        "peak": Peak(),
        "interpolated-peak": InterpolatedPeak(),
        "posterior-net": posterior_net(),
    }
    with library_threads(1):
        answers = {}
        for name, policy in others.items():
            policy.reset(config, [])
            answers[name] = policy.locate(test.tensors)
        answers["cnn"] = cnn.locate(test.tensors)
        answers["cnn-fsl"] = tune_at_site(cnn, config, draws).locate(cnn, test.tensors)
    errors_m = {name: _errors_m(config, test, each) for name, each in answers.items()}
    rows = [_summary(np.atleast_2d(each), errors_m) for each in errors_m.values()]
    return {"policy": list(errors_m), **pd.DataFrame(rows).to_dict("list")}


def _errors_m(config: StapSettings, test: Labelled, answers: Floats) -> Floats:
    site = Scene(config, 1).sites.layout[0]
    return np.linalg.norm(cartesian_m(answers, site, config.range_bins) - test.positions_m, axis=-1)


def _summary(errors_m: Floats, rivals_m: dict[str, Floats]) -> dict[str, float]:
    """`errors_m` is (draws of the 64 shots, test tensors), and both add to an interval."""
    mean_m, peak_m = float(errors_m.mean()), rivals_m["peak"]
    behind_m = errors_m.mean(axis=0) - rivals_m["posterior-net"]
    gain = peak_m.mean() / mean_m
    draws_m = _half_width(errors_m.mean(axis=1)) if len(errors_m) > 1 else 0.0
    paired_m = _half_width(peak_m - gain * errors_m.mean(axis=0))  # the delta method for a ratio
    return {
        "error_m": mean_m,
        "error_half_width_m": np.hypot(_half_width(errors_m.mean(axis=0)), draws_m),
        "gain": gain,
        "gain_half_width": np.hypot(paired_m, gain * draws_m) / mean_m,
        "behind_posterior_net_m": behind_m.mean(),
        "behind_half_width_m": np.hypot(_half_width(behind_m), draws_m),
    }


def _half_width(values: Floats) -> float:
    mean, _, high = mean_interval(values)
    return high - mean


def score_displacement(cnn: Any, n: int, place: dict[str, Any], index: int) -> dict[str, float]:
    """The CNN's gain at 20 dB, and the chordal distance, at one site that `random` draws."""
    drawn = labelled_tensors(1, 1, first=index, purpose=Purpose.EVALUATION, site="random", **place)
    north_m, east_m = drawn.sites_m[0].tolist()
    config = StapSettings.parse(site=(north_m, east_m), **place)
    test = labelled_tensors(n, first=index * n, purpose=Purpose.EVALUATION, **config.model_dump())
    with library_threads(1):
        peak_m, cnn_m = (
            _errors_m(config, test, each.locate(test.tensors)) for each in (Peak(), cnn)
        )
    return {
        "north_m": north_m,
        "east_m": east_m,
        "distance_m": np.hypot(north_m, east_m),
        "gain": peak_m.mean() / cnn_m.mean(),
        **_chordal_by_rank((north_m, east_m), place),
    }


def _chordal_by_rank(site: Any, place: dict[str, Any]) -> dict[str, float]:
    here, origin = (covariances(each, **place).mean(axis=0) for each in (site, "O"))
    return {
        f"chordal_rank_{rank}": subspace_distance(here, origin, rank)
        for rank in range(1, len(here))
    }


def table_three(errors: pd.DataFrame, place: dict[str, Any]) -> pd.DataFrame:
    """The paper's Table III beside ours, with the chordal distance at every rank."""
    cnn = errors.query("policy == 'cnn' and scnr_db == 20")[["site", "gain", "gain_half_width"]]
    chordal = pd.DataFrame([_chordal_by_rank(site, place) for site in PAPER["site"]])
    return PAPER.merge(cnn).join(chordal)


def rank_correlations(table: pd.DataFrame, displacements: pd.DataFrame) -> pd.DataFrame:
    """Spearman's ρ between each predictor and the CNN's gain. The paper claims about -1."""
    rows = []
    for predictor in ["distance_m", *table.filter(like="chordal_rank_")]:
        pairs = displacements[predictor].to_numpy(), displacements["gain"].to_numpy()
        resamples = np.random.default_rng(0).integers(len(pairs[0]), size=(2000, len(pairs[0])))
        low, high = np.percentile(_spearman(*(each[resamples] for each in pairs)), [2.5, 97.5])
        eight = _spearman(table[predictor], table["gain"]) if predictor in table else np.nan
        rows.append((predictor, _spearman(*pairs), low, high, eight))
    return pd.DataFrame(
        rows, columns=["predictor", "spearman", "low", "high", "spearman_eight_sites"]
    )


def _spearman(first: Any, second: Any) -> NDArray[np.float64]:
    ranks = (stats.rankdata(each, axis=-1) for each in (first, second))
    return stats.pearsonr(*ranks, axis=-1).statistic
