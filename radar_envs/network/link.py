"""The link that carries each node's reports to the fusion centre (Eq 24-25)."""

import math
from typing import Annotated, Any

from radar_envs.compiled.jit import compiled
from radar_envs.compiled.random import Stream, normal_pair, uniform
from radar_envs.compiled.records import (
    Array,
    Record,
    Records,
    f8,
    flag,
    i4,
    i8,
)
from radar_envs.network.layout import N_NODE_ENTRIES
from radar_envs.tracking.gaussians import N_ROWS
from radar_envs.tracking.tracks import NONE, Track, collapse, is_confirmed


class Latency(Record):
    median_steps: f8
    sigma: f8
    in_order: flag
    longest_steps: i8  # any later, a report would find its epoch over


class Link(Record):
    held_report: i4  # the slot of the newest report to have arrived
    last_arrival_step: i4


class Report(Record):
    """A node has a few slots: the newest report to have arrived, and those still on their way."""

    in_use: flag
    sent_step: i4
    arrival_step: i4
    n_tracks: i4
    observation: Annotated[Array, "f4", N_NODE_ENTRIES]


class ReportedTrack(Record):
    gaussian: Annotated[Array, "f4", N_ROWS]
    label: i4
    slot: i4
    class_index: i4
    coast_steps: i4
    fused_row: i4  # this and the next are the fusion centre's notes
    fused_id: i4


@compiled
def free_slot(reports: Records[Report]) -> int:
    for slot in range(len(reports)):
        if not reports[slot].in_use:
            return slot
    return NONE


@compiled
def draw_arrival(link: Link, step: int, latency: Latency, stream: Stream) -> int:
    """The first step whose picture has a report that is sent now.

    A picture stands for a whole step, so a delay of a fifth of a step misses one in five.
    """
    if latency.median_steps == 0:
        return step
    delay_steps = latency.median_steps * math.exp(latency.sigma * normal_pair(stream)[0])
    arrival = step + math.floor(min(delay_steps + uniform(stream), latency.longest_steps + 1.0))
    if latency.in_order:
        arrival = link.last_arrival_step = max(arrival, link.last_arrival_step)
    return arrival


@compiled
def send_report(
    observation: Array,
    tracks: Records[Track],
    reports: Records[Report],
    contents: Any,
    step: int,
    arrival: int,
) -> int:
    """Queue an observation and confirmed tracks, and return the slot. A delay needs a free one."""
    for report in reports:
        if report.arrival_step >= arrival or arrival == step:  # overtaken, so never the newest
            report.in_use = False
    slot = free_slot(reports)
    report = reports[slot]
    report.in_use = True
    report.sent_step, report.arrival_step, report.n_tracks = step, arrival, 0
    for entry in range(N_NODE_ENTRIES):
        report.observation[entry] = observation[entry]
    for index in range(len(tracks)):
        track = tracks[index]
        if is_confirmed(track):
            reported = contents[slot, report.n_tracks]
            collapse(reported.gaussian, track)
            reported.label, reported.slot = track.label, index
            reported.class_index, reported.coast_steps = track.class_index, track.coast_steps
            reported.fused_row = reported.fused_id = NONE
            report.n_tracks += 1
    return slot


@compiled
def receive_reports(link: Link, reports: Records[Report], step: int) -> None:
    """Keep the newest report that has arrived, and free the slots of older ones."""
    newest = NONE
    for slot in range(len(reports)):
        report = reports[slot]
        if report.in_use and report.arrival_step <= step and report.sent_step > newest:
            link.held_report, newest = slot, report.sent_step
    for report in reports:
        if report.sent_step < newest:
            report.in_use = False
