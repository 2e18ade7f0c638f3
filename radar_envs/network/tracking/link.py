"""The link that carries each node's reports to the fusion centre (Eq 24-25)."""

import math

from radar_envs.compiled.jit import compiled
from radar_envs.compiled.random import Stream, normal_pair
from radar_envs.network.layout import N_NODE_ENTRIES
from radar_envs.network.maths.records import Record, Records, record
from radar_envs.network.tracking.gaussians import N_ROWS
from radar_envs.network.tracking.tracks import NONE, collapse, is_confirmed

# A node has a few slots: the newest report to have arrived, and those still on their way.
REPORT = record(
    sent_step="i4",  # NONE in a free slot
    arrival_step="i4",
    n_tracks="i4",
    observation=("f4", N_NODE_ENTRIES),
)
REPORTED_TRACK = record(
    gaussian=("f4", N_ROWS), label="i4", slot="i4", class_index="i4", coast_steps="i4"
)


@compiled
def free_slot(reports: Records) -> int:
    for slot in range(len(reports)):
        if reports[slot].sent_step == NONE:
            return slot
    return NONE


@compiled
def draw_arrival(node: Record, step: int, model: Record, stream: Stream) -> int:
    """The first step by which a report sent now has arrived."""
    if model.latency_median_s == 0:
        return step
    delay_s = model.latency_median_s * math.exp(model.latency_sigma * normal_pair(stream)[0])
    arrival = step + math.ceil(min(delay_s / model.step_s - 1e-9, model.steps_per_epoch + 1.0))
    if model.in_order_link:
        arrival = node.last_arrival_step = max(arrival, node.last_arrival_step)
    return arrival


@compiled
def send_report(
    node: Record, tracks: Records, reports: Records, contents: Records, step: int, arrival: int
) -> None:
    """Queue the node's confirmed tracks and its observation. A delayed report needs a free slot."""
    for report in reports:
        if report.arrival_step >= arrival or arrival == step:  # overtaken, so never the newest
            report.sent_step = NONE
    slot = free_slot(reports)
    report = reports[slot]
    report.sent_step, report.arrival_step, report.n_tracks = step, arrival, 0
    for entry in range(N_NODE_ENTRIES):
        report.observation[entry] = node.observation[entry]
    for index in range(node.n_tracks):
        track = tracks[index]
        if is_confirmed(track):
            reported = contents[slot, report.n_tracks]
            collapse(reported.gaussian, track)
            reported.label, reported.slot = track.label, index
            reported.class_index, reported.coast_steps = track.class_index, track.coast_steps
            report.n_tracks += 1


@compiled
def receive_reports(node: Record, reports: Records, step: int) -> None:
    """Keep the newest report that has arrived, and free the slots of older ones."""
    newest = NONE
    for slot in range(len(reports)):
        if reports[slot].arrival_step <= step and reports[slot].sent_step > newest:
            node.held_report, newest = slot, reports[slot].sent_step
    for report in reports:
        if report.sent_step < newest:
            report.sent_step = NONE
