"""The STAP tasks. Importing the package reads this file, so it must load no compiler."""

from functools import partial

from radar_envs.tasks import Task

_task = partial(Task, family="stap")

STAP_TASKS = (
    _task(
        "radar/StapLocalization-v0",
        "One NAMF tensor in, one position out",
        "radar_envs.stap.tasks.localization:Localization",
    ),
    _task(
        "radar/StapAdaptation-v0",
        "Localize from an unseen displaced platform, given 64 labelled examples",
        "radar_envs.stap.tasks.adaptation:Adaptation",
    ),
    _task(
        "radar/StapSearch-v0",
        "Steer the transmit beam, look again or commit",
        "radar_envs.stap.tasks.search:Search",
    ),
    _task(
        "radar/StapCalibration-v0",
        "Localize with an array whose errors only a few labels reveal",
        "radar_envs.stap.tasks.adaptation:Calibration",
    ),
    _task(
        "radar/StapTracking-v0",
        "Fly an airborne radar, and share its time between search and tracks",
        "radar_envs.stap.tasks.tracking:Tracking",
    ),
)
