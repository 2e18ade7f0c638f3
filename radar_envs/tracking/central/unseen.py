"""The map of targets that no radar has detected: how many each cell is expected to hold.

It follows from where the radars have looked, and from no measurement.
"""

from radar_envs.compiled.jit import compiled
from radar_envs.compiled.records import Array, Record, Records, f4, flag, u4
from radar_envs.tracking.central.looks import ALL_ROUND, Look, RadarModel, detection_probability
from radar_envs.tracking.central.state import Beliefs

_FAINTEST_SNR = 0.25  # a fainter echo passes the threshold hardly more often than noise does


class CellInView(Record):
    """A cell of the map as one node sees it, for a target of the assumed size and height."""

    row: u4
    column: u4
    sector: u4
    snr: f4  # all round, at full power
    sector_probability: f4  # of detection, at full power
    round_probability: f4
    is_own: flag  # no node is better placed


@compiled
def cell_at(unseen: Array, beliefs: Beliefs, east_m: float, north_m: float) -> tuple[int, int]:
    last = len(unseen) - 1.0
    return int(min(max(north_m / beliefs.cell_m, 0.0), last)), int(
        min(max(east_m / beliefs.cell_m, 0.0), last)
    )


@compiled
def predict_unseen(unseen: Array, before: Array, beliefs: Beliefs) -> None:
    """Deaths, births, and drift between cells. Beyond the region, nobody has looked."""
    side, full, flow = len(unseen), beliefs.targets_per_cell, beliefs.cell_flow
    for row in range(side + 2):
        before[row, 0] = before[row, side + 1] = before[0, row] = before[side + 1, row] = full
    for row in range(side):
        for column in range(side):
            before[row + 1, column + 1] = unseen[row, column]
    survival = beliefs.motion.survival_probability
    for row in range(side):
        south, middle, north = before[row], before[row + 1], before[row + 2]
        for column in range(side):
            around = south[column + 1] + north[column + 1] + middle[column] + middle[column + 2]
            moved = (1 - 4 * flow) * middle[column + 1] + flow * around
            unseen[row, column] = full + survival * (moved - full)


@compiled
def search_cells(unseen: Array, cells: Records[CellInView], look: Look, radar: RadarModel) -> None:
    for seen in cells:
        snr = look.gain * seen.snr
        if (look.sector == ALL_ROUND or look.sector == seen.sector) and snr > _FAINTEST_SNR:
            unseen[seen.row, seen.column] *= 1 - detection_probability(radar, snr)
