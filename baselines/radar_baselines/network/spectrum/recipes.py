"""How SpectrumSharing's learned baseline is trained."""

from radar_baselines.mappo import MappoRecipe
from radar_envs.network.spectrum.layout import FIRST_CHANNEL_ENTRY, N_CHANNEL_ENTRIES

MAPPO_RECIPES = {
    "mappo": MappoRecipe(
        settings={"episode_s": 200},
        costs={"cost_share": 1.0, "lost_area": 10.0},
        warm_up_steps=100,
        choice_rows=(FIRST_CHANNEL_ENTRY, N_CHANNEL_ENTRIES),
        width=32,
        depth=1,
        entropy_weight=0.02,
        sample_actions=True,
    )
}
