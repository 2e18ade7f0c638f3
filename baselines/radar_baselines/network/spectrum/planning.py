"""What a scan is worth, and giving out channels from the places that the centre knows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from radar_envs.network.layout import split_state, unsquash
from radar_envs.network.sensors.link_budget import LIGHT_M_S
from radar_envs.network.spectrum.config import SpectrumSettings
from radar_envs.network.spectrum.layout import n_entries
from radar_envs.network.watch.layout import UNCERTAINTY_SCALE_M, UNSEEN_SCALE, Entry
from radar_envs.network.watch.model import equip


def node_rows(state: NDArray[np.float32], config: SpectrumSettings) -> NDArray[np.float32]:
    return split_state(state, config.node_slots, n_entries(config.n_channels)).nodes


def scan_worth_m(entries: NDArray[np.float32], search_m: float, doubt_m: float) -> Any:
    """Of each node's next scan: its tracks' uncertainty, its unseen targets and its doubts."""
    return (
        unsquash(entries[..., Entry.ROUND_UNCERTAINTY], UNCERTAINTY_SCALE_M)
        + search_m * unsquash(entries[..., Entry.ROUND_UNSEEN], UNSEEN_SCALE)
        + doubt_m * unsquash(entries[..., Entry.ROUND_DOUBT], 1.0)
    )


def squared_gaps_m2(rows: NDArray[np.float32], config: SpectrumSettings) -> NDArray[np.float64]:
    """Between each two nodes. It is infinite from a node to itself, and to an empty slot."""
    first, is_node = n_entries(config.n_channels), rows[..., Entry.ACTIVE] > 0
    places_m = (
        1000 * config.region_km * (rows[..., first] + 1j * rows[..., first + 1].astype(float))
    )
    gaps_m2 = np.maximum(np.abs(places_m[:, :, None] - places_m[:, None]) ** 2, 100)
    return np.where(
        is_node[:, :, None] & is_node[:, None] & ~np.eye(config.node_slots, dtype=bool),
        gaps_m2,
        np.inf,
    )


def couplings(gaps_m2: NDArray[np.float64], config: SpectrumSettings) -> NDArray[np.float64]:
    """[world, victim, source]: interference over noise, in free space."""
    equipment, wavelength_m = equip(config), LIGHT_M_S / (config.radar_frequency_ghz * 1e9)
    sent_w = equipment["power_w"] * config.power_levels[0] * (wavelength_m / (4 * np.pi)) ** 2
    return np.asarray(equipment["interference_per_w"][:, None] * sent_w / gaps_m2)


def assign_channels(radiating: Any, jamming: Any, coupled: Any, sweeps: int) -> Any:
    """Each node in turn takes the channel that leaves the network the most area.

    A radar's area falls as the root of its noise. `jamming` is the interference over noise that
    each node expects on each channel.
    """
    n_worlds, n_nodes, _ = jamming.shape
    channels, worlds = np.zeros((n_worlds, n_nodes), int), np.arange(n_worlds)
    on, rise = np.zeros(jamming.shape, bool), 1 + jamming
    for node in [*range(n_nodes)] * sweeps:
        added = coupled[:, :, node, None]
        rise -= added * on[:, None, node]
        on[:, node] = False
        harm = (on * (rise**-0.5 - (rise + added) ** -0.5)).sum(axis=1)
        channels[:, node] = (rise[:, node] ** -0.5 - harm).argmax(axis=1)
        on[worlds, node, channels[:, node]] = radiating[:, node]
        rise += added * on[:, None, node]
    return channels
