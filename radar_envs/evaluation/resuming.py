"""Trusting the episodes in a comparison's folder only if they would come out the same today.

A digest shows that a policy's code or data has changed. It cannot see a file that the policy
reads, so one kept batch of each policy is also played again.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from radar_envs.evaluation.contest import Batch, Contest
from radar_envs.evaluation.results import Results
from radar_envs.runs.jobs import Job, Piece, read_piece
from radar_envs.runs.parallel import parallel_map


def resume(
    job: Job, contest: Contest, digests: Mapping[str, str], options: Mapping[str, Any]
) -> list[Piece]:
    """A piece for each of the contest's batches. Those that are stale or missing are played."""

    def piece_name(batch: Batch) -> str:
        return f"{digests[batch.name]}-{batch.indices.start}"

    def path(batch: Batch) -> Path:
        return job.pieces / f"{piece_name(batch)}.npz"

    batches = contest.batches()
    kept = [batch for batch in batches if path(batch).exists()]
    samples = {batch.name: batch for batch in reversed(kept)}
    replayed = dict(zip(samples, _replay(contest, [*samples.values()], options), strict=True))
    stale = {name for name in samples if not _same(replayed[name], read_piece(path(samples[name])))}
    for batch in kept:
        if batch.name in stale:
            path(batch).unlink()
    return job.map(piece_name, contest.play, batches, **options)


def repeat(
    job: Job, contest: Contest, digests: Mapping[str, str], options: Mapping[str, Any]
) -> Results:
    """A finished job's results, if they are this contest's. An edited policy plays in full."""
    results = Results.load(job.folder)
    advice = "choose another folder, or remove it first"
    played = dict(iter(results.episodes.groupby("policy", sort=False)))
    if list(played) != list(digests):
        raise FileExistsError(
            f"'{job.folder}' already holds finished results for {', '.join(played)}; {advice}"
        )
    known = job.notes.get("digests", {})
    firsts = [batch for batch in contest.batches() if batch.indices.start == 0]
    later = contest.batches()[len(firsts) :]
    for batches in (firsts, [each for each in later if known.get(each.name) != digests[each.name]]):
        for batch, piece in zip(batches, _replay(contest, batches, options), strict=True):
            stored = played[batch.name].iloc[batch.indices]
            if not _same(piece, {metric: stored[metric] for metric in results.metrics}):
                raise FileExistsError(
                    f"'{job.folder}' already holds finished results, and '{batch.name}' no longer"
                    " plays as it did: it has changed, or a file that it or the task reads has, or"
                    f" it draws from an unseeded generator; {advice}"
                )
    return results


def _replay(contest: Contest, batches: list[Batch], options: Mapping[str, Any]) -> list[Piece]:
    description = options["description"] and batches and "Checking the kept episodes"
    return parallel_map(contest.play, batches, **{**options, "description": description or None})


def _same(played: Piece, kept: Mapping[str, Any]) -> bool:
    """A results file keeps whatever is not finite as undefined."""

    def defined(values: Any) -> Any:
        return np.where(np.isfinite(values), values, np.nan)

    return played.keys() == kept.keys() and all(
        np.allclose(defined(played[name]), defined(kept[name]), 1e-6, 0, equal_nan=True)
        for name in played
    )
