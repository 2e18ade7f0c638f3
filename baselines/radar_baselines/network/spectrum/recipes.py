"""How SpectrumSharing's learned baselines are trained."""

from radar_baselines.mappo import MappoRecipe
from radar_envs.network.spectrum.layout import (
    FIRST_CHANNEL_ENTRY,
    N_CHANNEL_ENTRIES,
    Channel,
    Spectrum,
)
from radar_envs.network.watch.layout import Entry

# The clock, and what the node and its neighbours did. The map of unseen targets is left out, since
# it shows how jammed their looks were.
BLIND_ENTRIES = (
    Entry.ACTIVE,
    Entry.LAST_POWER,
    Entry.TIME_SINCE_RADAR,
    Entry.NEIGHBOUR_RADAR_SHARE,
    Entry.EPISODE_PHASE,
    FIRST_CHANNEL_ENTRY + Channel.IN_USE,
)

_MAPPO = MappoRecipe(
    steps=8_000_000,
    settings={"episode_s": 200},
    # The area that interference takes is a quick sign of the errors to come. A report helps every
    # node but costs only its maker a scan, so scans have a price, and so do stale reports.
    costs={"cost_share": 0.3, "lost_area": 2.0, "radar": 1.9},
    entry_costs={
        Entry.ROUND_UNSEEN: 5.0,
        Entry.ROUND_UNCERTAINTY: 15.0,
        Entry.ROUND_DOUBT: 3.0,
        Spectrum.REPORT_AGE: 5.5,
    },
    warm_up_steps=100,
    choice_rows=(FIRST_CHANNEL_ENTRY, N_CHANNEL_ENTRIES),
    choice_memory_steps=(1, 10),
    choice_span=1,
    memory_steps=(1, 6),
    gamma=0.8,
    idle_logit=1.5,
    width=32,
    message_width=24,
    depth=1,
    sample_actions=True,
)

MAPPO_RECIPES = {
    "mappo": _MAPPO,
    "mappo-blind": _MAPPO.changed(
        steps=2_000_000,
        entries=BLIND_ENTRIES,
        costs={"cost_share": 1.0, "lost_area": 3.0},
        entry_costs={},
    ),
}
