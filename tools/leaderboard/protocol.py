"""What the leaderboard measures. Every score uses evaluation seed 0."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from radar_envs.tasks import Task

EPISODES = {
    "radar/ModeSelection-v0": 60,
    "radar/QuietTracking-v0": 60,
    "radar/StapLocalization-v0": 2000,
    "radar/StapAdaptation-v0": 120,
    "radar/StapSearch-v0": 1000,
}
# A shifted condition plays this share of the episodes.
SHIFTED_SHARE = 1 / 3

_SHIFTS: dict[str, list[dict[str, Any]]] = {
    "network": [
        {"n_nodes": 10},
        {"n_nodes": 40},
        {"target_density_per_km2": 0.1},
        {"target_density_per_km2": 0.6},
        {"latency_median_s": 1.0},
    ],
    "stap": [{"terrain_seed": 1}, {"site": "E"}],
}


def shifted_conditions(
    task: Task, flights: Sequence[Path], terrain: Path | None
) -> list[dict[str, Any]]:
    """Settings other than the task's defaults, to see how well each baseline generalises."""
    if task.multi_agent:
        return [*_SHIFTS["network"], *({"traffic": str(path)} for path in flights)]
    defaults = task.configure().model_dump().items()
    shifts = [shift for shift in _SHIFTS["stap"] if not shift.items() <= defaults]
    return [*shifts, {"terrain": str(terrain)}] if terrain else shifts
