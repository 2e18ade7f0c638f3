"""Comparing estimates with the truth. Nothing here flows back into an observation."""

from typing import Annotated, Any

import numpy as np

from radar_envs.compiled.assignment import UNMATCHED, Matching, add_edge, open_row, solve
from radar_envs.compiled.jit import compiled
from radar_envs.compiled.records import Array, Record, Records, clear, f8, i4, i8, local
from radar_envs.network.classes.pooling import Archive, Sample
from radar_envs.network.config import MAX_CLASSES
from radar_envs.network.link import ReportedTrack
from radar_envs.network.nodes import Node, covers
from radar_envs.tracking.fusion import FusedTrack
from radar_envs.tracking.gospa import gospa_m
from radar_envs.tracking.tracks import NONE
from radar_envs.world.targets import Target


class Scores(Record):
    """The last step's figures, as `info` reports them."""

    gospa_m: f8
    position_error_m: f8
    covered_targets: f8
    missed_targets: f8
    false_tracks: f8
    radar_share: f8
    n_classes: f8


class ClassScores(Scores):
    class_accuracy: f8
    association_accuracy: f8


class Totals(Record):
    steps: i8
    gospa_m: f8
    error_m: f8
    matches: f8
    covered_targets: f8
    associations: f8  # this and the next count within the current epoch
    right_associations: f8
    labelled_samples: i8


# The rows of a world's `terms`, which has a column for each node.
ACTIVE, RADAR, TEAM_REWARD, LOCAL_GOSPA_M, NEIGHBOUR_RADAR, COST_SHARE, ENTROPY = range(7)
N_TERMS = 7
COST_TERMS = {
    "cost_share": COST_SHARE,
    "local_gospa_m": LOCAL_GOSPA_M,
    "neighbour_radar": NEIGHBOUR_RADAR,
}
COST_SCALE_M = 25.0


class Label(Record):
    """The true class behind the fused track with this id."""

    id: i4
    true_class: i4


class _Confusion(Record):
    counts: Annotated[Array, "f8", MAX_CLASSES, MAX_CLASSES]


@compiled
def score_tracks(
    scores: Scores,
    totals: Totals,
    target_costs_m: Array,
    matching: Matching,
    n_tracks: int,
    covered: Array,
    cutoff_m: float,
) -> None:
    """GOSPA for each covered target, from a solved matching. It also says what each one cost."""
    n_covered = matches = error_m = 0.0
    for index in range(len(covered)):
        n_covered += covered[index]
        target_costs_m[index] = cutoff_m / 2
    for match in matching.rows[:n_tracks]:
        if match.column != UNMATCHED:
            matches += 1
            error_m += match.cost
            target_costs_m[match.column] = match.cost
    scores.covered_targets = n_covered
    scores.missed_targets, scores.false_tracks = n_covered - matches, n_tracks - matches
    cost_m = gospa_m(error_m, scores.missed_targets, scores.false_tracks, cutoff_m)
    scores.gospa_m = cost_m / max(n_covered, 1.0)
    scores.position_error_m = error_m / matches if matches else cutoff_m * (n_covered > 0)
    totals.steps += 1
    totals.gospa_m += scores.gospa_m
    totals.error_m += error_m
    totals.matches += matches
    totals.covered_targets += n_covered


@compiled
def charge_false_tracks(
    local_gospa_m: Array,
    nodes: Records[Node],
    fused: Records[Any],
    matching: Matching,
    each_m: float,
    region_m: float,
) -> None:
    for row in range(len(fused)):
        if matching.rows[row].column != UNMATCHED:
            continue
        east_m, north_m = fused[row].position_m[0], fused[row].position_m[1]
        for index in range(len(nodes)):
            place_m = nodes[index].position_m
            if covers(nodes[index], east_m - place_m[0], north_m - place_m[1], region_m):
                local_gospa_m[index] += each_m


@compiled
def share_cost(terms: Array, nodes: Records[Node], gospa_m: float, price_m: float) -> float:
    """Fill in the reward and its shares from the other terms. Returns the mean radar use.

    A node's share is the cost that lies in its disc, with each radar's spread over its own disc.
    """
    used, each = 0.0, 1 / max(len(nodes), 1)
    for index in range(len(nodes)):
        node, nearby = nodes[index], 0.0
        for slot in range(node.n_neighbours):
            nearby += node.neighbours_inside[slot] * terms[RADAR, node.neighbours[slot]]
        terms[NEIGHBOUR_RADAR, index] = nearby
        radar_m = price_m * each * (terms[RADAR, index] + nearby)
        terms[COST_SHARE, index] = terms[LOCAL_GOSPA_M, index] + radar_m
        used += terms[RADAR, index]
    for index in range(len(nodes)):
        terms[TEAM_REWARD, index] = -(gospa_m + price_m * used * each) / COST_SCALE_M
    return used / max(len(nodes), 1)


@compiled
def label_samples(
    sample_labels: Array, labels: Records[Label], archive: Archive, totals: Totals
) -> None:
    """Give each new sample the label of its pool. Call it before the pools are labelled again."""
    for count in range(totals.labelled_samples, archive.centre.n_samples):
        sample = archive.samples[count % len(sample_labels)]
        label = labels[sample.pool]
        sample_labels[count % len(sample_labels)] = (
            label.true_class if label.id == sample.id else NONE
        )
    totals.labelled_samples = archive.centre.n_samples


@compiled
def label_pools(
    labels: Records[Label], fused: Records[FusedTrack], matching: Matching, targets: Records[Target]
) -> None:
    for row in range(len(fused)):
        track, column = fused[row], matching.rows[row].column
        if track.pool == NONE:
            continue
        label = labels[track.pool]
        if column != UNMATCHED:
            label.true_class = targets[column].true_class
        elif label.id != track.id:
            label.true_class = NONE
        label.id = track.id


@compiled
def count_associations(
    totals: Totals,
    reported: Records[ReportedTrack],
    matching: Matching,
    targets: Records[Target],
    class_labels: Array,
) -> None:
    """Count one node's classified tracks, and those whose class stands for their target's."""
    for track in reported:
        if track.class_index == NONE or track.fused_row == NONE:
            continue
        column = matching.rows[track.fused_row].column
        if column != UNMATCHED:
            totals.associations += 1
            totals.right_associations += (
                class_labels[track.class_index] == targets[column].true_class
            )


@compiled
def formation_accuracy(
    class_labels: Array, samples: Records[Sample], sample_labels: Array, matching: Matching
) -> float:
    """The share of samples in the right class, under the best one-to-one naming of classes."""
    confusion = local(_Confusion)
    clear(confusion)
    counts = confusion.counts
    for index in range(len(samples)):
        if sample_labels[index] != NONE:
            counts[samples[index].class_index, sample_labels[index]] += 1
    for row in range(len(class_labels)):
        open_row(matching, row)
        for column in range(MAX_CLASSES):
            add_edge(matching, row, column, len(samples) - counts[row, column])
    solve(matching, len(class_labels), MAX_CLASSES, float(len(samples)))
    right = 0.0
    for row in range(len(class_labels)):
        class_labels[row] = column = matching.rows[row].column
        right += 0.0 if column == UNMATCHED else counts[row, column]
    return right / len(samples)


def tracking_metrics(totals: Any, cutoff_m: float) -> dict[str, Array]:
    """Each world's means over its episode."""
    never_matched_m = cutoff_m * (totals["covered_targets"] > 0)
    mean_error_m = totals["error_m"] / np.maximum(totals["matches"], 1)
    return {
        "gospa_m": totals["gospa_m"] / np.maximum(totals["steps"], 1),
        "position_error_m": np.where(totals["matches"], mean_error_m, never_matched_m),
    }
