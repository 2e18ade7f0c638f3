"""A watching node's actions, and the entries of its observation. All entries lie in [0, 1].

`state()` and the rows of tracks and neighbours are laid out as in `radar_envs.network.layout`.
"""

from enum import IntEnum, auto
from typing import Any

from radar_envs.tracking.central.looks import N_SECTORS

UNSEEN_SCALE = 0.05
UNCERTAINTY_SCALE_M = 50.0
VISIBLE_SCALE_KM2 = 2.0
IDLE_SCALE_S = 10.0


class Action(IntEnum):
    """Sector k spans azimuths 45k° to 45(k + 1)°, and is lit by `SECTOR + k`.

    With several `power_levels`, each further level has nine more actions, in the same order.
    """

    LISTEN = 0
    ALL_ROUND = 1
    SECTOR = 2


ACTIONS_A_LEVEL = 1 + N_SECTORS


class Entry(IntEnum):
    """Of the node as a whole. The first six are where the paper's policies look for them."""

    ACTIVE = 0
    MOTION_ENTROPY = auto()
    SIGNAL_ENTROPY = auto()
    AGE_WEIGHTED_RADAR = auto()
    AGE_WEIGHTED_ESM = auto()
    TRACKS = auto()
    LAST_POWER = auto()
    TIME_SINCE_RADAR = auto()
    NEIGHBOUR_RADAR_SHARE = auto()
    EPISODE_PHASE = auto()
    ROUND_UNSEEN = auto()
    ROUND_UNCERTAINTY = auto()
    ROUND_DOUBT = auto()


class Sector(IntEnum):
    """Of each sector, weighted by the chance that lighting it would detect a target there."""

    VISIBLE_AREA = 0
    UNSEEN = auto()
    OWN_UNSEEN = auto()
    UNCERTAINTY = auto()
    OWN_UNCERTAINTY = auto()
    OWN_DOUBT = auto()
    LOOSE_BEARINGS = auto()


FIRST_SECTOR_ENTRY, N_SECTOR_ENTRIES = len(Entry), len(Sector)
N_ENTRIES = FIRST_SECTOR_ENTRY + N_SECTORS * N_SECTOR_ENTRIES


def sectors_of(observations: Any) -> Any:
    """A view of shape (..., 8, Sector), of observations or of the nodes' rows of a state."""
    block = observations[..., FIRST_SECTOR_ENTRY:N_ENTRIES]
    return block.reshape(*block.shape[:-1], N_SECTORS, N_SECTOR_ENTRIES)
