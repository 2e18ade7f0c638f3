"""Pooling the evidence of every node track on one target into one sample (Eq 36-37)."""

from typing import NamedTuple

from radar_envs.compiled.jit import compiled
from radar_envs.compiled.records import Record, Records, assign, clear, i4, i8
from radar_envs.tracking.evidence import esm_samples, pool_evidence, radar_samples
from radar_envs.tracking.tracks import NONE, Evidence, Track

_LEAST_ESM_SAMPLES = 8
_LEAST_RADAR_SAMPLES = 10


class Pool(Record):
    """Open while any node tracks its target. Its id is that of their fused track."""

    evidence: Evidence
    id: i4
    holders: i4  # node tracks that have yet to hand in their evidence; 0 in a free slot
    claimed_tick: i4


class Sample(Record):
    """A closed pool, which classes are formed from."""

    evidence: Evidence
    id: i4
    pool: i4
    class_index: i4


class Centre(Record):
    """What the fusion centre counts."""

    n_fused: i8
    next_id: i8
    n_pools: i8
    next_pool: i8
    n_samples: i8  # ever taken; the ring keeps the newest
    n_classes: i8


class Archive(NamedTuple):
    pools: Records[Pool]
    samples: Records[Sample]
    centre: Centre


@compiled
def is_enough(evidence: Evidence) -> bool:
    """To form classes from."""
    return (
        esm_samples(evidence) >= _LEAST_ESM_SAMPLES
        and radar_samples(evidence) >= _LEAST_RADAR_SAMPLES
    )


@compiled
def new_id(centre: Centre) -> int:
    centre.next_id += 1
    return centre.next_id - 1


@compiled
def open_pool(archive: Archive) -> int:
    """There are more pools than tracks. The caller attaches a track straight away."""
    index = archive.centre.next_pool
    while archive.pools[index].holders:
        index = (index + 1) % len(archive.pools)
    archive.centre.next_pool = index
    archive.centre.n_pools += 1
    clear(archive.pools[index])
    archive.pools[index].id = new_id(archive.centre)
    return index


@compiled
def move_to_pool(track: Track, index: int, archive: Archive) -> None:
    """Leave the track's pool for another, or for NONE. The last track to leave closes it."""
    if index != NONE:
        archive.pools[index].holders += 1
    left, track.pool = track.pool, index
    if left == NONE:
        return
    pool, centre = archive.pools[left], archive.centre
    pool.holders -= 1
    if pool.holders:
        return
    centre.n_pools -= 1
    if is_enough(pool.evidence):
        sample = archive.samples[centre.n_samples % len(archive.samples)]
        assign(sample.evidence, pool.evidence)
        sample.id, sample.pool = pool.id, left
        centre.n_samples += 1


@compiled
def hand_in(track: Track, archive: Archive) -> None:
    """A track that has ended adds what it saw to its target's pool."""
    if track.pool != NONE:
        pool_evidence(archive.pools[track.pool].evidence, track.evidence)
        move_to_pool(track, NONE, archive)
