"""The tracker: Gaussian tracks with a probability of existence, and a map of unseen vehicles.

It is a Poisson multi-Bernoulli filter that keeps only the best assignment. It reads the detections,
the aircraft's state and the terrain, and nothing of the truth.
"""

import math

from radar_envs.compiled.algebra import (
    Matrix,
    Number,
    Vector,
    add,
    outer,
    plus,
    scale,
    trace,
)
from radar_envs.compiled.assignment import UNMATCHED, Matching, add_edge, open_row, solve
from radar_envs.compiled.jit import compiled
from radar_envs.compiled.records import Records
from radar_envs.stap.airborne import notch
from radar_envs.stap.airborne.notch import BEAMWIDTH_RAD, BLIND_SPEED_M_S, MEAN_STRADDLE, NULL_RAD
from radar_envs.stap.airborne.radar import RANGE_VARIANCE_M2, closing_m_s, false_alarm_mean
from radar_envs.stap.airborne.sight import (
    CENTRE,
    Sight,
    clutter_to_noise,
    is_visible,
    length,
    sight_of_ground,
    two_way_gain,
)
from radar_envs.stap.airborne.state import Belief, Detection, Model, Tables, Track, World
from radar_envs.stap.array import PHASE_PER_SINE
from radar_envs.stap.terrain import Terrain
from radar_envs.tracking import gaussians
from radar_envs.tracking.gaussians import Gaussian

Tracks = Records[Track]

_GATE = 20.0  # on the squared distance, in three measured coordinates
_UNMATCHED_COST = 30.0  # a match costs this less its log-odds, which keeps costs positive
_LEAST_EXISTENCE = 0.03
_LOST_SPREAD_M = 300.0
_MEAN_OVER_RMS = 0.85  # of a Gaussian error's length, between a line's 0.80 and a circle's 0.89
_ZERO = (0.0, 0.0, 0.0)


@compiled
def track_place(gaussian: Gaussian) -> complex:
    return complex(gaussian.position[0], gaussian.position[1])


@compiled
def track_velocity(gaussian: Gaussian) -> complex:
    return complex(gaussian.velocity[0], gaussian.velocity[1])


@compiled
def spread_m(gaussian: Gaussian) -> float:
    return math.sqrt(trace(gaussian.pp))


@compiled
def beam_spread(gaussian: Gaussian, seen: Sight) -> float:
    """The standard deviation across the beam, in beamwidths."""
    north, east, pp = seen.towards.real, seen.towards.imag, gaussian.pp
    variance_m2 = east**2 * pp[0][0] - 2 * north * east * pp[0][1] + north**2 * pp[1][1]
    return math.sqrt(variance_m2) / seen.distance_m * seen.facing * PHASE_PER_SINE / BEAMWIDTH_RAD


@compiled
def worth_reporting(existence: Number, spread: Number, cutoff_m: float) -> Number:
    """Whether showing a track of this spread, in metres, is expected to lower GOSPA."""
    return existence * (1 - _MEAN_OVER_RMS * spread / cutoff_m) > 0.5


@compiled
def outlook(
    gaussian: Gaussian, seen: Sight, world: World, model: Model, terrain: Terrain
) -> tuple[float, float]:
    """The chance that a track is out of shadow, and its clutter's level in the table."""
    doubt = 0.05 + 0.3 * min(spread_m(gaussian) / 150.0, 1.0)
    clear = is_visible(terrain, model, track_place(gaussian), seen)
    level = notch.cnr_level(clutter_to_noise(world, model, terrain, seen))
    return 1 - doubt / 2 if clear else doubt, level


@compiled
def moving_chance(
    gaussian: Gaussian, seen: Sight, level: float, gain: float, tables: Tables, dwell: int
) -> float:
    """Of detecting a track that moves in the open, over two speeds that it may be closing at."""
    closing = closing_m_s(track_velocity(gaussian), seen)
    doubt_m_s, chance = math.sqrt(trace(gaussian.vv) / 4), 0.0
    for speed in (closing - doubt_m_s, closing + doubt_m_s):
        sinr = seen.snr * gain * notch.sinr_gain(tables.sinr_loss, dwell, level, 0.0, speed)
        chance += notch.by_decibels(tables.detection, sinr * MEAN_STRADDLE) / 2
    return chance


@compiled
def predict(tracks: Tracks, beliefs: Records[Belief], world: World, tables: Tables) -> None:
    model, step_s = tables.model[0], world.step_s
    survival = math.exp(-step_s / model.stay_s)
    assumed, noise_psd = model.assumed, model.assumed.noise_psd
    straying = 1 - math.exp(-step_s / assumed.stray_s)
    steady = assumed.exposed_s / (assumed.exposed_s + assumed.hidden_s)
    memory = math.exp(-step_s / (steady * assumed.hidden_s))
    for index in range(world.n_tracks - 1, -1, -1):
        track = tracks[index]
        moved = gaussians.predict(
            gaussians.read(track.table), 0.0, (noise_psd, noise_psd, 0.0), step_s
        )
        held_back = scale(moved.velocity, (track.exposed - 1) * assumed.stopped_share * step_s)
        moved = Gaussian(
            add(moved.position, held_back), moved.velocity, moved.pp, moved.pv, moved.vv
        )
        gaussians.write(track.table, moved)
        track.strayed = survival * (track.strayed + straying * track.existence)
        track.existence *= survival * (1 - straying)
        track.exposed = steady + (track.exposed - steady) * memory
        outside = length(track_place(moved) - CENTRE) > model.radius_m + _LOST_SPREAD_M
        unlikely = track.existence < max(_LEAST_EXISTENCE, track.strayed / 2)
        if unlikely or spread_m(moved) > _LOST_SPREAD_M or outside:
            _retire(tracks, index, beliefs, world, tables)
    _age_unseen(beliefs, tables, survival, step_s)


@compiled
def _age_unseen(beliefs: Records[Belief], tables: Tables, survival: float, step_s: float) -> None:
    """Arrivals, departures, and driving from each cell into its neighbours."""
    model, cells = tables.model[0], tables.cells
    arrivals = model.vehicles * (1 - survival)
    mixing = min(step_s * model.max_speed_m_s / (2 * model.cell_m), 0.5) * len(cells) * 0.7
    for index in range(len(cells)):
        cell, belief = cells[index], beliefs[index]
        unseen = belief.unseen * survival + arrivals * cell.share
        for other in (cell.north_neighbour, cell.east_neighbour):
            if other != index:
                flow = mixing * (unseen * cells[other].share - beliefs[other].unseen * cell.share)
                beliefs[other].unseen += flow
                unseen -= flow
        belief.unseen = unseen


@compiled
def _retire(
    tracks: Tracks, index: int, beliefs: Records[Belief], world: World, tables: Tables
) -> None:
    """A lost track's vehicle joins the unseen ones."""
    track = tracks[index]
    place, share = track_place(gaussians.read(track.table)), (track.existence + track.strayed) / 4
    for corner in (1 + 1j, 1 - 1j, -1 + 1j, -1 - 1j):
        beliefs[_cell_at(tables, place + corner * (_LOST_SPREAD_M / 2))].unseen += share
    world.n_tracks -= 1
    tracks[index] = tracks[world.n_tracks]


@compiled
def _cell_at(tables: Tables, place: complex) -> int:
    model, last = tables.model[0], len(tables.cell_at) - 1.0
    north = (place.real - CENTRE.real + model.radius_m) / model.cell_m
    east = (place.imag - CENTRE.imag + model.radius_m) / model.cell_m
    return tables.cell_at[int(min(max(north, 0.0), last)), int(min(max(east, 0.0), last))]


@compiled
def update(
    tracks: Tracks,
    beliefs: Records[Belief],
    detections: Records[Detection],
    world: World,
    tables: Tables,
    terrain: Terrain,
    matching: Matching,
    dwell: int,
) -> None:
    model, count = tables.model[0], world.n_detections
    for row in range(world.n_tracks):
        track, prior = tracks[row], gaussians.read(tracks[row].table)
        track.chance = _dwell_chance(prior, world, tables, terrain, dwell)
        found = track.existence * max(track.exposed * track.chance, 0.02)
        open_row(matching, row)
        for column in range(count):
            seen = _sight_of(detections[column], world, model, terrain)
            _, distance, density = _corrected(prior, detections[column], seen)
            if distance < _GATE:
                new, false = _densities(detections[column], seen, beliefs, world, tables, dwell)
                odds = found * density / ((1 - found) * (new + false))
                add_edge(
                    matching, row, column, _UNMATCHED_COST - min(math.log(odds), _UNMATCHED_COST)
                )
    solve(matching, world.n_tracks, count, _UNMATCHED_COST)
    for row in range(world.n_tracks):
        track, match = tracks[row], matching.rows[row]
        _miss(track)
        if match.column != UNMATCHED:
            detection = detections[match.column]
            seen = _sight_of(detection, world, model, terrain)
            gaussians.write(
                track.table, _corrected(gaussians.read(track.table), detection, seen)[0]
            )
            doubt = 1 / (1 + math.exp(_UNMATCHED_COST - match.cost))  # that the two belong together
            track.existence, track.exposed = 1 - doubt * (1 - track.existence), 1.0
            track.strayed *= doubt
            detection.used = True
    for detection in detections[:count]:
        if not detection.used:
            seen = _sight_of(detection, world, model, terrain)
            new, false = _densities(detection, seen, beliefs, world, tables, dwell)
            _begin(tracks, beliefs, world, tables, detection, seen, new / (new + false))
    for belief in beliefs:
        if abs(belief.across_rad - world.beam_rad) < NULL_RAD:
            snr = belief.snr * two_way_gain(belief.across_rad - world.beam_rad)
            belief.unseen *= 1 - belief.visible * notch.by_decibels(tables.search[dwell], snr)


@compiled
def _dwell_chance(
    prior: Gaussian, world: World, tables: Tables, terrain: Terrain, dwell: int
) -> float:
    """Over two places across the beam where the track may be."""
    model = tables.model[0]
    seen = sight_of_ground(world, model, terrain, track_place(prior))
    off_rad, doubt_rad = seen.across_rad - world.beam_rad, beam_spread(prior, seen) * BEAMWIDTH_RAD
    if abs(off_rad) > NULL_RAD + doubt_rad:
        return 0.0
    clear, level = outlook(prior, seen, world, model, terrain)
    chance = 0.0
    for at_rad in (off_rad - doubt_rad, off_rad + doubt_rad):
        chance += moving_chance(prior, seen, level, two_way_gain(at_rad), tables, dwell) / 2
    return clear * chance


@compiled
def _miss(track: Track) -> None:
    unfound = 1 - track.exposed * track.chance
    silence = 1 - track.existence * (1 - unfound)
    track.existence *= unfound / silence
    track.strayed /= silence
    track.exposed *= (1 - track.chance) / unfound


@compiled
def _sight_of(detection: Detection, world: World, model: Model, terrain: Terrain) -> Sight:
    return sight_of_ground(world, model, terrain, complex(detection.north_m, detection.east_m))


@compiled
def _axes(seen: Sight) -> tuple[Vector, Vector]:
    """Along the line of sight, and across it."""
    north, east = seen.towards.real, seen.towards.imag
    return (north, east, 0.0), (-east, north, 0.0)


@compiled
def _corrected(prior: Gaussian, detection: Detection, seen: Sight) -> tuple[Gaussian, float, float]:
    """The Kalman update, the detection's squared distance, and its density."""
    along, across = _axes(seen)
    posterior, distance, precisions = prior, 0.0, 1.0
    for axis, variance in ((along, RANGE_VARIANCE_M2), (across, detection.cross_variance_m2)):
        offset_m = axis[0] * detection.north_m + axis[1] * detection.east_m
        posterior, miss, precision = gaussians.update_along(posterior, axis, offset_m, variance)
        distance, precisions = distance + miss**2 * precision, precisions * precision
    closing = scale(along, -seen.distance_m / seen.range_m)
    posterior, miss, precision = gaussians.update_along(
        gaussians.swapped(posterior), closing, detection.closing_m_s, detection.speed_variance
    )
    distance += miss**2 * precision
    density = math.exp(-distance / 2) * math.sqrt(precisions * precision / (2 * math.pi) ** 3)
    return gaussians.swapped(posterior), distance, density


@compiled
def _densities(
    detection: Detection,
    seen: Sight,
    beliefs: Records[Belief],
    world: World,
    tables: Tables,
    dwell: int,
) -> tuple[float, float]:
    """Of detections of unseen vehicles and of false alarms, in a square metre and a metre a second.

    A false alarm is seldom far over the threshold, so a strong detection makes it less likely.
    """
    model, place = tables.model[0], complex(detection.north_m, detection.east_m)
    belief = beliefs[_cell_at(tables, place)]
    chance = max(belief.visible, 0.1) * notch.by_decibels(tables.search[dwell], seen.snr)
    new = (belief.unseen + 1e-4) * chance / (model.cell_m**2 * 2 * model.max_speed_m_s)
    too_fast = abs(detection.closing_m_s) > model.max_speed_m_s + 3 * detection.speed_variance**0.5
    if too_fast or length(place - CENTRE) > model.radius_m + 3 * detection.cross_variance_m2**0.5:
        new = 0.0
    width_m = seen.distance_m * BEAMWIDTH_RAD / PHASE_PER_SINE / max(seen.facing, 0.1)
    false = false_alarm_mean(world, model) / (2 * model.radius_m * width_m * BLIND_SPEED_M_S)
    excess, decay = (
        detection.statistic / model.threshold - 1,
        -math.log(model.false_alarm_probability),
    )
    # A vehicle's excess over the threshold is taken to have the density 1 / (1 + excess)².
    return new, false * max(decay * math.exp(-decay * excess) * (1 + excess) ** 2, 1e-3)


@compiled
def _begin(
    tracks: Tracks,
    beliefs: Records[Belief],
    world: World,
    tables: Tables,
    detection: Detection,
    seen: Sight,
    existence: float,
) -> None:
    """Start a track. With every slot taken, the least likely one is retired to make room."""
    if existence < _LEAST_EXISTENCE:
        return
    if world.n_tracks == len(tracks):
        weakest = 0
        for index in range(len(tracks)):
            weakest = index if tracks[index].existence < tracks[weakest].existence else weakest
        _retire(tracks, weakest, beliefs, world, tables)
    along, across = _axes(seen)
    sideways = tables.model[0].assumed.mean_square_speed / 2
    receding_m_s = -detection.closing_m_s * seen.range_m / seen.distance_m
    gaussian = Gaussian(
        (detection.north_m, detection.east_m, 0.0),
        scale(along, receding_m_s),
        _ellipse(along, RANGE_VARIANCE_M2, across, detection.cross_variance_m2),
        (_ZERO, _ZERO, _ZERO),
        _ellipse(along, detection.speed_variance, across, sideways),
    )
    track = tracks[world.n_tracks]
    gaussians.write(track.table, gaussian)
    track.existence, track.exposed, track.id = existence, 1.0, world.tracks_made
    track.strayed = 0.0
    world.n_tracks += 1
    world.tracks_made += 1


@compiled
def _ellipse(axis: Vector, variance: float, other: Vector, other_variance: float) -> Matrix:
    return plus(outer(axis, scale(axis, variance)), outer(other, scale(other, other_variance)))
