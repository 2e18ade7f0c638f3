"""Pooling the evidence of every node track on one target into one sample (Eq 36-37)."""

from typing import NamedTuple

from radar_envs.compiled.jit import compiled
from radar_envs.network.classes.evidence import (
    EVIDENCE,
    clear_evidence,
    esm_samples,
    pool_evidence,
    radar_samples,
)
from radar_envs.network.maths.records import Record, Records, record
from radar_envs.network.tracking.tracks import NONE

DOSSIER = record(
    evidence=EVIDENCE,
    holders="i4",  # node tracks that have yet to hand in their evidence; 0 in a free slot
    claimed_step="i4",
    true_class="i4",  # for scoring alone
)

_LEAST_ESM_SAMPLES = 8
_LEAST_RADAR_SAMPLES = 10


class Archive(NamedTuple):
    """Open dossiers, and a ring of the closed ones that classes are formed from."""

    dossiers: Records
    samples: Records
    status: Record


@compiled
def open_dossier(archive: Archive) -> int:
    """The caller has made sure of a free slot, and attaches a track straight away."""
    index = archive.status.next_dossier
    while archive.dossiers[index].holders:
        index = (index + 1) % len(archive.dossiers)
    archive.status.next_dossier = index
    archive.status.n_dossiers += 1
    clear_evidence(archive.dossiers[index].evidence)
    archive.dossiers[index].true_class = NONE
    return int(index)


@compiled
def move_to_dossier(track: Record, index: int, archive: Archive) -> None:
    """Leave the track's dossier for another, or for NONE. The last track to leave closes it."""
    if index != NONE:
        archive.dossiers[index].holders += 1
    left, track.dossier = track.dossier, index
    if left == NONE:
        return
    dossier, status = archive.dossiers[left], archive.status
    dossier.holders -= 1
    if dossier.holders:
        return
    status.n_dossiers -= 1
    evidence = dossier.evidence
    if (
        esm_samples(evidence) >= _LEAST_ESM_SAMPLES
        and radar_samples(evidence) >= _LEAST_RADAR_SAMPLES
    ):
        archive.samples[status.n_samples % len(archive.samples)] = dossier
        status.n_samples += 1


@compiled
def hand_in(track: Record, archive: Archive) -> None:
    """A track that is ending adds what it saw to its target's dossier."""
    if track.dossier != NONE:
        pool_evidence(archive.dossiers[track.dossier].evidence, track.evidence)
        move_to_dossier(track, NONE, archive)
