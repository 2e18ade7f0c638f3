"""The recipes of `mappo` and `mappo-central` on each network task."""

from radar_baselines.mappo import MappoRecipe
from radar_baselines.network.spectrum import recipes as spectrum
from radar_baselines.network.watch import recipes as watch
from radar_envs.network.layout import Observation

# Short episodes show the learner more layouts of nodes.
_QUIET_TRACKING = MappoRecipe(
    steps=19_000_000,
    settings={"n_epochs": 3},
    costs={"cost_share": 1.0, "neighbour_radar": 0.2},
    clock_entries=(Observation.EPOCH_PHASE,),
)

RECIPES = {
    "radar/SilentWatch-v0": watch.MAPPO_RECIPES,
    "radar/SpectrumSharing-v0": spectrum.MAPPO_RECIPES,
    "radar/ModeSelection-v0": {"mappo": MappoRecipe(steps=400_000, n_worlds=32)},
    "radar/QuietTracking-v0": {
        "mappo": _QUIET_TRACKING.changed(
            width=64, observed_tracks=8, observed_neighbours=10, memory_steps=(1, 6)
        ),
        "mappo-central": _QUIET_TRACKING.changed(
            steps=24_000_000,
            costs={"cost_share": 1.0, "neighbour_radar": 0.1},
            node_counts=(20, 20, 40, 20, 20, 20, 10, 20, 40, 20, 20, 20),
        ),
    },
}
