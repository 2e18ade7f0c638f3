"""The entries of the observations in SpectrumSharing. All lie in [0, 1].

A node's action is 0 to listen, or 1 + c to radiate on channel c. Its observation begins with the
watch's `Entry`, then has `Spectrum`, and then a row of `Channel` for each channel.
"""

from enum import IntEnum, auto
from typing import Any

import numpy as np

from radar_envs.network.watch.layout import FIRST_SECTOR_ENTRY

LOUDEST_DB = 40.0
AGE_SCALE_S = 3.0
MEAN_LOOKS = 10


class Spectrum(IntEnum):
    """Of the band as a whole."""

    # The loudest jammer when the node last listened, as a unit vector about 0.5.
    JAMMER_EAST = FIRST_SECTOR_ENTRY
    JAMMER_NORTH = auto()
    REPORT_AGE = auto()  # of the listeners' reports that the centre last passed on


class Channel(IntEnum):
    """A node's row for a channel. A level is a rise in noise, over `LOUDEST_DB`."""

    LEVEL = 0  # as it last measured
    AGE = auto()
    IN_USE = auto()  # it radiated here in the last step
    JAMMING = auto()  # the jammers' part of the level, which only a listener can tell
    MEAN_LEVEL = auto()
    REPORTED_JAMMING = auto()  # by the listeners, of whom the nearest count most
    REPORTED_RADARS = auto()


class Heard(IntEnum):
    """A jammer's row for a channel."""

    LEVEL = 0  # of the radars, in the last step
    MEAN_LEVEL = auto()
    JAMMED = auto()  # the share of its own power that was here
    TEAM_JAMMED = auto()  # the share of the other jammers' power


FIRST_CHANNEL_ENTRY, N_CHANNEL_ENTRIES = FIRST_SECTOR_ENTRY + len(Spectrum), len(Channel)
N_HEARD_ENTRIES = len(Heard)


def n_entries(n_channels: int) -> int:
    return FIRST_CHANNEL_ENTRY + n_channels * N_CHANNEL_ENTRIES


def channels_of(observations: Any, n_channels: int) -> Any:
    """A view of shape (..., channels, Channel), of observations or the nodes' rows of a state."""
    block = observations[..., FIRST_CHANNEL_ENTRY : n_entries(n_channels)]
    return block.reshape(*block.shape[:-1], n_channels, N_CHANNEL_ENTRIES)


def noise_rise(level: Any) -> Any:
    """1 + interference / noise, from a level."""
    return np.power(10.0, level * LOUDEST_DB / 10)
