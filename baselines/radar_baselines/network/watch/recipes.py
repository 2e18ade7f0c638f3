"""How SilentWatch's learned baselines are trained."""

from radar_baselines.mappo import MappoRecipe
from radar_envs.network.watch.layout import (
    FIRST_SECTOR_ENTRY,
    N_ENTRIES,
    N_SECTOR_ENTRIES,
    Entry,
    Sector,
)

# The clock, the node's own looks, its neighbours', and the map of unseen targets.
BLIND_ENTRIES = (
    Entry.ACTIVE,
    Entry.LAST_POWER,
    Entry.TIME_SINCE_RADAR,
    Entry.NEIGHBOUR_RADAR_SHARE,
    Entry.EPISODE_PHASE,
    Entry.ROUND_UNSEEN,
    *(
        first + entry
        for first in range(FIRST_SECTOR_ENTRY, N_ENTRIES, N_SECTOR_ENTRIES)
        for entry in (Sector.VISIBLE_AREA, Sector.UNSEEN, Sector.OWN_UNSEEN)
    ),
)

_MAPPO = MappoRecipe(
    steps=14_000_000,
    # A find pays for minutes, far past the discount, so looks are cheaper and unseen targets cost.
    costs={"cost_share": 0.62, "local_gospa_m": 0.38},
    entry_costs=dict.fromkeys(
        range(FIRST_SECTOR_ENTRY + Sector.OWN_UNSEEN, N_ENTRIES, N_SECTOR_ENTRIES), 0.3
    ),
    warm_up_steps=300,
    gamma=0.95,
    gae_lambda=0.85,
    entropy_weight=0.04,
    rollout_steps=16,
    choice_rows=(FIRST_SECTOR_ENTRY, N_SECTOR_ENTRIES),
    idle_logit=4.0,
    width=32,
    depth=1,
)

MAPPO_RECIPES = {
    "mappo": _MAPPO,
    "mappo-blind": _MAPPO.changed(steps=4_000_000, entries=BLIND_ENTRIES),
}
