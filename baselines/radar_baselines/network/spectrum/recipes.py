"""How SpectrumSharing's learned baseline is trained."""

from radar_baselines.mappo import MappoRecipe
from radar_envs.network.spectrum.layout import FIRST_CHANNEL_ENTRY, N_CHANNEL_ENTRIES

MAPPO_RECIPES = {
    "mappo": MappoRecipe(
        steps=8_000_000,
        settings={"episode_s": 200},
        # The area that interference takes is a quick sign of the errors to come.
        costs={"cost_share": 1.0, "lost_area": 3.0},
        warm_up_steps=100,
        choice_rows=(FIRST_CHANNEL_ENTRY, N_CHANNEL_ENTRIES),
        memory_steps=(1, 6),
        gamma=0.8,
        idle_logit=1.5,
        width=32,
        message_width=24,
        depth=1,
        sample_actions=True,
    )
}
