"""The baselines of SilentWatch. Each one's defaults come from `radar-envs tune`."""

POLICIES = {
    "listen-only": "radar_baselines.network.watch.blind:ListenOnly",
    "periodic": "radar_baselines.network.watch.blind:Periodic",
    "static-cover": "radar_baselines.network.watch.blind:StaticCover",
    "blind-search": "radar_baselines.network.watch.blind:BlindSearch",
    "ucb": "radar_baselines.network.watch.paper:Ucb",
    "age-weighted": "radar_baselines.network.watch.paper:AgeWeighted",
    "cued": "radar_baselines.network.watch.cued:Cued",
    "coordinated": "radar_baselines.network.watch.coordinated:Coordinated",
}
