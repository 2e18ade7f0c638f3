"""The recipes of `mappo` and `mappo-central` on each network task."""

from radar_baselines.mappo import MappoRecipe
from radar_envs.network.layout import Observation

# Short episodes show the learner more layouts of nodes.
_QUIET_TRACKING = MappoRecipe(
    settings={"n_epochs": 4},
    costs={"cost_share": 1.0, "neighbour_radar": 0.2},
    clock_entries=(Observation.EPOCH_PHASE,),
)

RECIPES = {
    "radar/ModeSelection-v0": {"mappo": MappoRecipe(steps=500_000, n_worlds=32)},
    "radar/QuietTracking-v0": {
        "mappo": _QUIET_TRACKING.changed(observed_neighbours=8),
        "mappo-central": _QUIET_TRACKING,
    },
}
