"""The central tracker's records."""

from typing import Annotated, Any, NamedTuple

from radar_envs.compiled.algebra import store, trace
from radar_envs.compiled.assignment import Matching
from radar_envs.compiled.jit import compiled
from radar_envs.compiled.lanes import put
from radar_envs.compiled.records import Array, Double3, Record, Records, clear, f8, flag, i4, i8
from radar_envs.compiled.strips import Strips, find_within
from radar_envs.tracking.assumptions import Assumptions
from radar_envs.tracking.central.information import Information, shift_in_time
from radar_envs.tracking.central.looks import EsmModel, RadarModel
from radar_envs.tracking.gaussians import N_ROWS, Gaussian, read, write
from radar_envs.tracking.phd import begin_label
from radar_envs.tracking.tracks import NONE, Filter, KnownClass, Track, summarise


class Beliefs(Record):
    """What the tracker assumes of the targets. Of `motion`, only what prediction uses is set."""

    motion: Assumptions
    region_m: f8
    ceiling_m: f8
    cross_section_m2: f8
    emitting_share: f8
    start_probability: f8  # that a silent target emits a step later
    stop_probability: f8
    usual_signal: i8
    late_noise_psd: f8  # widens a measurement that arrives late
    shown_sigma_m: f8  # a wider track would cost more than none
    cell_m: f8  # this and the rest describe the map of unseen targets
    targets_per_cell: f8
    cell_flow: f8  # the share of a cell that crosses each of its sides in a step


class Post(Record):
    """A node, as the tracker knows it."""

    position_m: Double3
    radar: RadarModel
    esm: EsmModel


class Notes(Record):
    """What the tracker holds on a track, beside its Gaussians."""

    emitting: f8  # the probability, if it exists
    cross_section_m2: f8
    n_echoes: i4
    signal: i4  # the last one heard
    silent_steps: i4
    from_bearings: flag
    shown: flag


class Sighting(Record):
    """A track at the time of some looks, and what they say of it."""

    position_m: Double3
    variance_m2: f8
    table: Annotated[Array, "f8", N_ROWS]
    echoes: Information
    closing: Information  # of its velocity
    bearings: Information
    heard_odds: f8  # how much likelier the bearings are if it exists and emits
    unheard: f8  # the chance that every listener would miss it
    signal: i4


class Tracker(NamedTuple):
    """One world's tracker, with its working space."""

    state: Filter
    tracks: Records[Track]
    notes: Records[Notes]
    library: Records[KnownClass]
    sightings: Records[Sighting]
    strips: Strips  # of the sightings, but for those started since
    near: Array
    matching: Matching
    beliefs: Beliefs


@compiled
def describe(sighting: Sighting) -> None:
    """Fill in all that follows from its `table`, with nothing yet said of it."""
    gaussian = read(sighting.table)
    store(sighting.position_m, gaussian.position)
    sighting.variance_m2 = trace(gaussian.pp)
    clear(sighting.echoes)
    clear(sighting.closing)
    clear(sighting.bearings)
    sighting.heard_odds = sighting.unheard = 1.0


@compiled
def find_tracks(tracker: Tracker, place_m: Any, radius_m: float) -> int:
    """Count the tracks that may lie within a ground range, and list them in `tracker.near`."""
    count = find_within(tracker.near, tracker.strips, place_m, radius_m)
    for index in range(tracker.state.n_tracks - tracker.state.n_births, tracker.state.n_tracks):
        seen_m = tracker.sightings[index].position_m
        tracker.near[count] = index
        count += (seen_m[0] - place_m[0]) ** 2 + (seen_m[1] - place_m[1]) ** 2 <= radius_m**2
    return count


@compiled
def start_track(tracker: Tracker, gaussian: Gaussian, existence: float, delay_s: float) -> int:
    """A track that was at `gaussian` some time ago. Returns its row, or NONE if there is none."""
    state, beliefs = tracker.state, tracker.beliefs
    row = state.n_tracks
    if row == len(tracker.tracks):
        return NONE
    track, notes, sighting = tracker.tracks[row], tracker.notes[row], tracker.sightings[row]
    write(sighting.table, gaussian)
    describe(sighting)
    for entry in range(N_ROWS):
        put(track.mixture, entry, sighting.table[entry])
    if delay_s:
        shift_in_time(track.mixture, delay_s)
    begin_label(track, state.next_label, existence, tracker.library[NONE].motion)
    for model in range(track.probabilities.shape[1]):
        track.earlier_probabilities[0, model] = track.probabilities[0, model]
    summarise(track)
    clear(notes)
    notes.emitting, notes.signal = beliefs.emitting_share, beliefs.usual_signal
    notes.cross_section_m2, notes.silent_steps = beliefs.cross_section_m2, 2**30
    state.n_tracks += 1
    state.n_births += 1
    state.next_label += 1
    return row
