"""Comparing estimates with the truth. Nothing here flows back into an observation."""

import math

from radar_envs.compiled.algebra import dot, subtract, vector
from radar_envs.compiled.assignment import UNMATCHED, Matching, add_edge, open_row, solve
from radar_envs.compiled.jit import compiled
from radar_envs.compiled.strips import Strips, find_within
from radar_envs.network.config import MAX_CLASSES
from radar_envs.network.maths.records import Record, Records, local, record
from radar_envs.network.tracking.tracks import NONE

# The last step's figures, as `info` reports them.
SCORES = record(
    gospa_m="f8",
    position_error_m="f8",
    covered_targets="f8",
    missed_targets="f8",
    false_tracks="f8",
    radar_share="f8",
    n_classes="f8",
    class_accuracy="f8",
    association_accuracy="f8",
)

TOTALS = record(
    gospa_m="f8",
    error_m="f8",
    matches="f8",
    covered_targets="f8",
    associations="f8",  # this and the next count within the current epoch
    right_associations="f8",
)

_CONFUSION = record(counts=("f8", (MAX_CLASSES, MAX_CLASSES)))


@compiled
def match_to_truth(
    matching: Matching, fused: Records, targets: Records, strips: Strips, cutoff_m: float
) -> bool:
    """GOSPA's assignment of tracks to covered targets, or False if `matching` is too small."""
    for row in range(len(fused)):
        open_row(matching, row)
        nearby = find_within(strips, fused[row].position_m, cutoff_m)
        if matching.rows[row].first_edge + len(nearby) > len(matching.edges):
            return False
        for index in nearby:
            gap_m = subtract(vector(targets[index].position_m), vector(fused[row].position_m))
            if targets[index].covered and dot(gap_m, gap_m) < cutoff_m**2:
                add_edge(matching, row, index, math.sqrt(dot(gap_m, gap_m)))
    solve(matching, len(fused), len(targets), cutoff_m)
    return True


@compiled
def score_tracks(
    status: Record, matching: Matching, fused: Records, targets: Records, cutoff_m: float
) -> None:
    """GOSPA with p = 1 and α = 2, for each covered target."""
    covered = matches = error_m = 0.0
    for target in targets:
        covered += target.covered
    for row in range(len(fused)):
        match = matching.rows[row]
        fused[row].true_class = NONE
        if match.column != UNMATCHED:
            fused[row].true_class = targets[match.column].true_class
            matches += 1
            error_m += match.cost
    scores, totals = status.scores, status.totals
    scores.covered_targets = covered
    scores.missed_targets, scores.false_tracks = covered - matches, len(fused) - matches
    penalty_m = cutoff_m / 2 * (scores.missed_targets + scores.false_tracks)
    scores.gospa_m = (error_m + penalty_m) / max(covered, 1.0)
    scores.position_error_m = error_m / matches if matches else cutoff_m * (covered > 0)
    totals.gospa_m += scores.gospa_m
    totals.error_m += error_m
    totals.matches += matches
    totals.covered_targets += covered


@compiled
def score_association(
    status: Record, fused: Records, estimates: Records, library: Records, dossiers: Records
) -> None:
    """The share of classified node tracks, this epoch, whose class stands for their target's."""
    for track in fused:
        if track.dossier != NONE and track.true_class != NONE:
            dossiers[track.dossier].true_class = track.true_class
    totals = status.totals
    for estimate in estimates:
        true_class = fused[estimate.group].true_class
        counted = (estimate.class_index != NONE) & (true_class != NONE)
        totals.associations += counted
        totals.right_associations += counted & (
            library[estimate.class_index].true_class == true_class
        )
    status.scores.association_accuracy = totals.right_associations / max(totals.associations, 1.0)


@compiled
def formation_accuracy(
    classes: Records, samples: Records, points: Records, matching: Matching
) -> float:
    """The share of samples in the right class, under the best one-to-one naming of classes."""
    counts = local(_CONFUSION).counts
    for row in range(MAX_CLASSES):
        for column in range(MAX_CLASSES):
            counts[row, column] = 0.0
    for index in range(len(samples)):
        if samples[index].true_class != NONE:
            counts[points[index].cluster, samples[index].true_class] += 1
    for row in range(len(classes)):
        open_row(matching, row)
        for column in range(MAX_CLASSES):
            add_edge(matching, row, column, len(samples) - counts[row, column])
    solve(matching, len(classes), MAX_CLASSES, float(len(samples)))
    right = 0.0
    for row in range(len(classes)):
        classes[row].true_class = column = matching.rows[row].column
        right += 0.0 if column == UNMATCHED else counts[row, column]
    return right / len(samples)
