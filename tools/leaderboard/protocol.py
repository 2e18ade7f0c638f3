"""What the leaderboard measures, and what it says of each task. Scores use evaluation seed 0."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from radar_envs.tasks import Task

# A shifted condition plays this share of the episodes.
SHIFTED_SHARE = 1 / 3
LEARNED = {
    "ppo",
    "mappo",
    "mappo-central",
    "mappo-blind",
    "cnn",
    "cnn-fsl",
    "posterior-net",
    "in-context",
}

_NETWORK_SHIFTS = (
    {"n_nodes": 10},
    {"n_nodes": 40},
    {"target_density_per_km2": 0.1},
    {"target_density_per_km2": 0.6},
    {"latency_median_s": 1.0},
)
_STAP_SHIFTS = ({"terrain_seed": 1}, {"site": "E"})
_BLIND_NETWORK = ("radar-only", "random-80", "periodic", "static-cover")


@dataclass(frozen=True)
class Protocol:
    """
    Attributes:
        blind: The baselines that ignore what they observe. The rest are hand-written or `LEARNED`.
        status: Markdown that says whether the task is open, and why.
        bound: The figures that no policy can beat, by metric, where any is known.
        borrowed: For a baseline that plays another's weights, the folder of that one's seeds.
    """

    episodes: int
    shifts: Sequence[dict[str, Any]]
    blind: Sequence[str]
    status: str
    bound: Mapping[str, float] = field(default_factory=dict)
    borrowed: Mapping[str, str] = field(default_factory=dict)

    @property
    def is_open(self) -> bool:
        return self.status.startswith("**Open")

    @property
    def min_seeds(self) -> int:
        return 5 if self.is_open else 3


# In the leaderboard's order.
PROTOCOLS = {
    "radar/SilentWatch-v0": Protocol(
        120,
        (
            {"n_nodes": 9},
            {"n_nodes": 36},
            {"target_density_per_km2": 0.2},
            {"latency_median_s": 2.0},
            {"terrain_relief_m": 60.0},
            {"esm_time_overlap": 0.0},
        ),
        ("listen-only", "periodic", "static-cover", "blind-search", "mappo-blind"),
        "**Open.** Neither the best schedule nor a useful bound is known.",
    ),
    "radar/SpectrumSharing-v0": Protocol(
        120,
        ({"n_jammers": 0}, {"n_jammers": 5}, {"jammers": "follower"}, {"terrain_relief_m": 60.0}),
        ("fixed-channel", "random-hop", "planned-hop", "mappo-blind"),
        "**Open.** Neither the best way to share the listening nor a bound is known, and a trained"
        " jammer can exploit every baseline.",
    ),
    "radar/StapTracking-v0": Protocol(
        200,
        _STAP_SHIFTS,
        ["raster"],
        "**Open.** Neither the best way to fly and share the radar's time nor a bound is known."
        " `ppo` trains with `reference_gospa_m=110`, so its reward a step is 0 at that GOSPA.",
    ),
    "radar/StapCalibration-v0": Protocol(
        120,
        _STAP_SHIFTS,
        ["blind"],
        "**Open.** The array's errors must be inferred from a few labels. The task's page gives the"
        " score of an oracle that knows them.",
        borrowed={"cnn-fsl": "stap-calibration/cnn"},
    ),
    "radar/StapSearch-v0": Protocol(
        1000,
        _STAP_SHIFTS,
        ["blind"],
        "**Open.** No learned policy has beaten the Bayesian search, and no bound is known.",
    ),
    "radar/QuietTracking-v0": Protocol(
        60,
        _NETWORK_SHIFTS,
        _BLIND_NETWORK,
        "**Open.** Neither the best schedule nor a useful bound is known.",
    ),
    "radar/ModeSelection-v0": Protocol(
        60,
        _NETWORK_SHIFTS,
        _BLIND_NETWORK,
        "**A paper's experiment, solved.** Radiating all the time earns the best return found. The"
        " reward is entropy, so read `gospa_m` for the quality of the tracks.",
    ),
    "radar/StapLocalization-v0": Protocol(
        2000,
        _STAP_SHIFTS,
        ["blind"],
        "**A paper's experiment, solved.** The best network reaches the bound, which holds because"
        " the array cannot see elevation. The training curve of `posterior-net` covers −27 to"
        " 22 dB, which is why it lies far above its score at 20 dB.",
        {"return": -0.127, "error_m": 12.7},
        {"cnn-fsl": "stap-localization/cnn"},
    ),
    "radar/StapAdaptation-v0": Protocol(
        120,
        _STAP_SHIFTS,
        ["blind"],
        "**A paper's experiment, solved.** `posterior-net` comes near StapLocalization's bound"
        " without using the labels. The networks are StapLocalization's, of which `posterior-net`"
        " has kept the weights of one seed.",
        borrowed=dict.fromkeys(["cnn", "cnn-fsl"], "stap-localization/cnn"),
    ),
}


def shifted_conditions(
    task: Task, flights: Sequence[Path], terrain: Path | None
) -> list[dict[str, Any]]:
    """Settings other than the task's defaults, to see how well each baseline generalises."""
    defaults = task.configure().model_dump()
    shifts = [*PROTOCOLS[task.id].shifts, *({"traffic": str(path)} for path in flights)]
    shifts += [{"terrain": str(terrain)}] if terrain else []
    return [
        shift
        for shift in shifts
        if shift.keys() <= defaults.keys() and not shift.items() <= defaults.items()
    ]
