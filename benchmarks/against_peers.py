"""The table of ratios. Both sides of each are timed in the same rounds."""

from importlib.util import find_spec

from benchmarks import interfaces, own_parts
from benchmarks.peers import namf, spread
from benchmarks.peers.stone_soup import stone_soup_network
from benchmarks.report import Table, rounded, verdict
from benchmarks.timing import Workload, rates
from radar_envs import TASKS

NETWORK, STAP = "radar/ModeSelection-v0", "radar/StapLocalization-v0"
WATCH, QUIET = "radar/SilentWatch-v0", "radar/QuietTracking-v0"
SPECTRUM = "radar/SpectrumSharing-v0"
WORLDS = 256
WATCH_RADAR_SHARE = 0.1  # about what good policies use; bearings cost more than returns

# Ours, the peer, and the ratio that we hold ourselves to.
PAIRS = [
    ("SilentWatch, 256 worlds", "VMAS `simple_spread`, 16 agents, 256 worlds", 2),
    ("SpectrumSharing, 256 worlds", "SilentWatch, 256 worlds", 0.8),
    ("Network, 256 worlds", "VMAS `simple_spread`, 20 agents, 256 worlds", 2),
    ("Network, 256 worlds, all nodes radiating", "Stone Soup GM-PHD at the same 20 nodes", 1200),
    ("Network, 256 worlds", "JaxMARL `simple_spread`, 20 agents, 256 worlds", None),
    ("Network, one PettingZoo environment", "mpe2 `simple_spread`, 20 agents", 25),
    ("STAP, 256 worlds", "Eq 5-7 directly in NumPy", 20),
    ("STAP, one Gymnasium environment", "Eq 5-7 directly in NumPy", 10),
    ("Network, two threads", "Network, 256 worlds", 1.7),
    ("STAP, two threads", "STAP, 256 worlds", 1.7),
    ("Network, SB3 `VecEnv`", "Network, 256 worlds", 0.8),
    ("STAP, SB3 `VecEnv`", "STAP, 256 worlds", 0.8),
    ("QuietTracking with a user's compiled sensor", "QuietTracking, 256 worlds", 0.9),
]


def measure(quick: bool) -> Table:
    """A round is one epoch of the batched networks, so the run is one whole episode of each."""
    config = TASKS[NETWORK].configure()
    epoch, direct_tensor = config.steps_per_epoch, namf.direct_tensors()

    def direct() -> int:
        direct_tensor()
        return 1

    watch_steps = TASKS[WATCH].configure().episode_steps // config.n_epochs
    workloads = {
        "SilentWatch, 256 worlds": interfaces.vector(WATCH, WORLDS, watch_steps, WATCH_RADAR_SHARE),
        "SpectrumSharing, 256 worlds": interfaces.vector(SPECTRUM, WORLDS, watch_steps),
        "VMAS `simple_spread`, 16 agents, 256 worlds": spread.vmas_spread(WORLDS, 16),
        "QuietTracking, 256 worlds": interfaces.vector(QUIET, WORLDS, epoch // 3),
        "QuietTracking with a user's compiled sensor": interfaces.vector(
            own_parts.TASKS["compiled sensor"], WORLDS, epoch // 3
        ),
        "Network, 256 worlds": interfaces.vector(NETWORK, WORLDS, epoch),
        "Network, two threads": interfaces.vector(NETWORK, WORLDS, epoch, threads=2),
        "Network, SB3 `VecEnv`": interfaces.sb3(NETWORK, WORLDS, epoch),
        "Network, 256 worlds, all nodes radiating": interfaces.vector(NETWORK, WORLDS, epoch, 1.0),
        "VMAS `simple_spread`, 20 agents, 256 worlds": spread.vmas_spread(WORLDS),
        "Stone Soup GM-PHD at the same 20 nodes": stone_soup_network(NETWORK),
        "Network, one PettingZoo environment": interfaces.our_parallel(NETWORK),
        "mpe2 `simple_spread`, 20 agents": spread.mpe2_spread(),
        "STAP, 256 worlds": interfaces.vector(STAP, WORLDS),
        "STAP, two threads": interfaces.vector(STAP, WORLDS, threads=2),
        "STAP, SB3 `VecEnv`": interfaces.sb3(STAP, WORLDS),
        "STAP, one Gymnasium environment": interfaces.single(STAP),
        "Eq 5-7 directly in NumPy": Workload(direct),
    }
    if find_spec("jaxmarl"):
        workloads["JaxMARL `simple_spread`, 20 agents, 256 worlds"] = spread.jaxmarl_spread(WORLDS)
    rate = rates(workloads, 2 if quick else config.n_epochs, 0.4, "Against the peers")

    rows = [["Ours", "Steps/s", "Against", "Steps/s", "Ratio", "Target"]]
    for ours, peer, target in PAIRS:
        if peer in rate:
            ratio = rate[ours] / rate[peer]
            goal = verdict(f"{target:,}×", ratio >= target) if target else ""
            rows.append(
                [ours, rounded(rate[ours]), peer, rounded(rate[peer]), f"{rounded(ratio)}×", goal]
            )
    return rows
