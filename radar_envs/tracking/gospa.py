"""GOSPA with p = 1 and α = 2: matched pairs pay their distance, and the rest half the cut-off."""

import math
from typing import Any

from radar_envs.compiled.algebra import dot, subtract, vector
from radar_envs.compiled.assignment import Matching, add_edge, open_row, solve
from radar_envs.compiled.jit import compiled
from radar_envs.compiled.records import Array, Records
from radar_envs.compiled.strips import Strips, find_within


@compiled
def match_to_truth(
    matching: Matching,
    tracks: Records[Any],
    targets: Records[Any],
    counted: Array,
    strips: Strips,
    found: Array,
    cutoff_m: float,
) -> bool:
    """Assign tracks, as rows, to the `counted` targets. False if `matching` lacked room.

    Both kinds of record have a `position_m`, and `strips` holds the targets.
    """
    had_room = True
    for row in range(len(tracks)):
        open_row(matching, row)
        nearby = find_within(found, strips, tracks[row].position_m, cutoff_m)
        if matching.rows[row].first_edge + nearby > len(matching.edges):
            had_room, nearby = False, 0
        for index in found[:nearby]:
            gap_m = subtract(vector(targets[index].position_m), vector(tracks[row].position_m))
            if counted[index] and dot(gap_m, gap_m) < cutoff_m**2:
                add_edge(matching, row, index, math.sqrt(dot(gap_m, gap_m)))
    solve(matching, len(tracks), len(targets), cutoff_m)
    return had_room


@compiled
def gospa_m(error_m: float, missed_targets: float, false_tracks: float, cutoff_m: float) -> float:
    return error_m + cutoff_m / 2 * (missed_targets + false_tracks)
