"""The baselines of SpectrumSharing. Each one's defaults come from `radar-envs tune`."""

POLICIES = {
    "fixed-channel": "radar_baselines.network.spectrum.blind:FixedChannel",
    "random-hop": "radar_baselines.network.spectrum.blind:RandomHop",
    "planned-hop": "radar_baselines.network.spectrum.blind:PlannedHop",
    "sense-and-avoid": "radar_baselines.network.spectrum.reactive:SenseAndAvoid",
    "musical-chairs": "radar_baselines.network.spectrum.reactive:MusicalChairs",
    "exp3": "radar_baselines.network.spectrum.reactive:Exp3",
    "cooperative": "radar_baselines.network.spectrum.cooperative:Cooperative",
    "coordinated": "radar_baselines.network.spectrum.coordinated:Coordinated",
}
