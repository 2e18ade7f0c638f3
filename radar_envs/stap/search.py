"""The action and the observation of StapSearch."""

from enum import IntEnum

from radar_envs.compiled.algebra import Number
from radar_envs.compiled.jit import compiled
from radar_envs.stap.config import ARRAY_COLUMNS

FEWEST_COLUMNS = 6
MAX_SENSITIVITY = 100.0


class Action(IntEnum):
    """The entries of an action, each in [-1, 1]."""

    RANGE = 0
    AZIMUTH = 1
    ELEVATION = 2
    BEAM_AZIMUTH = 3
    BEAM_WIDTH = 4
    COMMIT = 5  # above 0, the first three are the answer; otherwise the next two take a look


class Plane(IntEnum):
    """The planes of an observation, each of shape (range bins, azimuth cells)."""

    NAMF = 0  # of the last look
    SENSITIVITY = 1  # the SCNR that a mean target there had in the last look, over `scnr_db`
    EVIDENCE = 2  # Σ sensitivity · (NAMF / its no-target mean - 1), over all looks
    EXPOSURE = 3  # Σ sensitivity²
    PROGRESS = 4  # looks / max_looks


@compiled
def beam_columns(width: Number) -> Number:
    """The columns that transmit: all 48 at a width of -1 (a 2.1° beam), and 6 at +1 (17°)."""
    return ARRAY_COLUMNS * (FEWEST_COLUMNS / ARRAY_COLUMNS) ** ((width + 1) / 2)
