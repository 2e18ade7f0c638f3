"""The network tasks. Importing the package reads this file, so it must load no compiler."""

from functools import partial

from radar_envs.tasks import Task

_task = partial(Task, family="network", multi_agent=True)

NETWORK_TASKS = (
    _task(
        "radar/ModeSelection-v0",
        "Radar or ESM at each node, for the paper's entropy reward",
        "radar_envs.network.tasks.mode_selection:ModeSelection",
    ),
    _task(
        "radar/QuietTracking-v0",
        "Radar or ESM at each node, for good tracks at little radar time",
        "radar_envs.network.tasks.quiet_tracking:QuietTracking",
    ),
    _task(
        "radar/SilentWatch-v0",
        "Listen or light a sector at each node, for good tracks at little radar time",
        "radar_envs.network.tasks.silent_watch:SilentWatch",
    ),
    _task(
        "radar/SpectrumSharing-v0",
        "Listen or pick a channel at each node, among neighbours and jammers",
        "radar_envs.network.tasks.spectrum_sharing:SpectrumSharing",
    ),
)
