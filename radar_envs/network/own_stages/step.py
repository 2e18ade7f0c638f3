"""A step with a user's sensor or tracker in it. If either fails, the worlds stay as they were."""

import copy
import functools
import inspect
from collections.abc import Callable
from typing import Any, Protocol

import cloudpickle
import numba
import numpy as np
from numba.core.errors import TypingError
from numba.extending import is_jitted

from radar_envs.compiled.records import Array, zeros
from radar_envs.compiled.stages import select
from radar_envs.compiled.threads import split_over_threads
from radar_envs.network import epochs, stages, views
from radar_envs.network.capacity import Capacity
from radar_envs.network.config import NetworkSettings
from radar_envs.network.kernels import STAGES
from radar_envs.network.memory import NodeScratch, Worlds, WorldScratch
from radar_envs.network.model import Model
from radar_envs.network.own_stages import sensor as sensing
from radar_envs.network.own_stages import tracker as tracking
from radar_envs.network.own_stages.records import (
    NodeInfo,
    Scan,
    ScanPlot,
    TargetInView,
    TrackEstimate,
)
from radar_envs.network.own_stages.sensor import Fault
from radar_envs.network.own_stages.undo import copy_worlds, early_arrays, spare_arrays
from radar_envs.tracking.measurements import Detection, Intercept, Plot

MAX_ROWS = 2000

_UP_TO_SENSING = select(STAGES, epochs.begin_epoch, stages.sense)
_FROM_TRACKING = select(STAGES, stages.track, views.observe_picture)
_AFTER_TRACKING = select(STAGES, stages.report, views.observe_picture)
_EXPECTED = {
    "sensor": "an array with a row of range_m, azimuth_rad and elevation_rad for each detection"
    " (when listening, of bearing_rad and signal)",
    "tracker": "a flat array of TrackEstimate, such as numpy.zeros(count, TrackEstimate)",
}
_CAUSES = {
    Fault.NO_ROOM: f"more than {MAX_ROWS:,} rows",
    Fault.SHAPE: "the wrong number of columns",
    Fault.NOT_FINITE: "NaN or infinity",
    Fault.RANGE: "a range of over 10,000 km",
    Fault.ANGLE: "an angle too large to be in radians",
    Fault.SIGNAL: "a signal other than 1, 2 or 3",
    Fault.ID: "an id that is negative, too large or used twice",
    Fault.COVARIANCE: "a covariance that is not symmetric and positive definite",
    Fault.COAST: "a negative or enormous coast_steps",
}


class Network(Protocol):
    config: NetworkSettings
    model: Model
    room: Capacity
    worlds: Worlds

    def run_stages(self, worlds: Array, selected: int) -> None: ...
    def scratch(self, thread: int) -> tuple[NodeScratch, WorldScratch]: ...
    def enlarge(self, room: Capacity) -> None: ...


class _NoRoom(Exception):
    """Its argument is the capacity with which the step can be taken."""


class OwnStages:
    """A tracker that is a class gets an instance for each node, made anew at each epoch."""

    def __init__(self, model: Model, sensor: Any, tracker: Any) -> None:
        self._sensor, self._tracker = sensor, tracker
        self._listens = bool(getattr(sensor, "listens", False))
        model.constants["own_radar"], model.constants["own_esm"] = sensor is not None, self._listens
        if (
            tracker is not None
        ):  # its estimates are its own to correct, and give no evidence of motion
            model.equipment["assumed"]["bearings_update_tracks"] = False
            model.constants["learns_classes"] = False
        self._instances: dict[tuple[int, int], Any] = {}
        self._last: tracking.Estimates | None = None
        self._buffers: _Buffers | None = None

    # By value, so that lambdas and a notebook's classes reach worker processes.
    def __getstate__(self) -> bytes:
        return cloudpickle.dumps(vars(self) | {"_buffers": None})

    def __setstate__(self, state: bytes) -> None:
        vars(self).update(cloudpickle.loads(state))

    def step(self, network: Network, chosen: Array) -> None:
        if self._buffers is None or self._buffers.room != network.room:
            self._buffers = _Buffers(network.worlds, network.room, self._tracker is not None)
            self._last = self._buffers.carry_over(self._last)
        buffers, steps = self._buffers, network.config.steps_per_epoch
        copy_worlds(buffers.backup, buffers.early, chosen, steps)
        try:
            network.run_stages(chosen, _UP_TO_SENSING)
            if self._sensor is not None:
                self._sense(network, chosen, buffers)
            if self._tracker is not None:
                self._track(network, chosen, buffers)
        except BaseException as error:
            copy_worlds(buffers.early, buffers.backup, chosen, steps)
            if not isinstance(error, _NoRoom):
                raise
            network.enlarge(error.args[0])
            self.step(network, chosen)
            return
        network.run_stages(chosen, _FROM_TRACKING if self._tracker is None else _AFTER_TRACKING)

    def _sense(self, network: Network, chosen: Array, buffers: "_Buffers") -> None:
        if is_jitted(self._sensor):
            loop = _compiled_loop(sensing.sensing_loop, self._sensor, self._listens)
        else:
            loop = sensing.sensing_loop(
                functools.partial(_call_sensor, self._sensor), self._listens
            )

        def share(worlds: Array, thread: int) -> sensing.Outcome:
            return loop(network.worlds, worlds, network.model, *buffers.for_sensor(thread))

        if rows := _run("sensor", self._sensor, share, chosen, network.config.threads):
            room = network.room
            most, intercepts = (
                max(room.detections, rows),
                max(room.intercepts, rows * self._listens),
            )
            raise _NoRoom(room._replace(detections=most, plots=most, intercepts=intercepts))

    def _track(self, network: Network, chosen: Array, buffers: "_Buffers") -> None:
        tracker, last, instances = self._tracker, self._last, {}
        assert last is not None

        def call(world: int, node: Any, tracks: Any, scan: Scan) -> Any:
            function, key = tracker, (world, int(node.id))
            if inspect.isclass(tracker):  # a copy, in case this or a later node fails
                is_new = node.time_s == node.step_s
                function = instances[key] = (
                    tracker() if is_new else copy.deepcopy(self._instances[key])
                )
            return _call_tracker(function, node, tracks, scan)

        def share(worlds: Array, thread: int) -> sensing.Outcome:
            arguments = network.model, buffers.for_tracker(thread), last, buffers.new
            if is_jitted(tracker):
                return _compiled_loop(tracking.tracking_loop, tracker)(
                    network.worlds, worlds, *arguments
                )
            for world in worlds:
                loop = tracking.tracking_loop(functools.partial(call, int(world)))
                if (outcome := loop(network.worlds, [world], *arguments))[0]:
                    return outcome
            return 0, 0, 0

        if rows := _run("tracker", tracker, share, chosen, network.config.threads):
            raise _NoRoom(network.room._replace(tracks=rows))
        scratch = network.scratch(0)[0]
        tracking.adopt_own_tracks(network.worlds, chosen, network.model, scratch, buffers.new, last)
        self._instances |= instances


class _Buffers:
    """Working memory, which follows from the capacity."""

    def __init__(self, worlds: Worlds, room: Capacity, has_tracker: bool) -> None:
        self.room, self.early, self.backup = room, early_arrays(worlds), spare_arrays(worlds)
        self._shape = (*worlds.nodes.shape, room.tracks * has_tracker)
        self.new = self._estimates()
        self._for_sensor: dict[int, tuple[sensing.Given, np.random.Generator]] = {}
        self._for_tracker: dict[int, tracking.Given] = {}

    def _estimates(self) -> tracking.Estimates:
        return tracking.Estimates(
            np.zeros(self._shape[:2], np.int64), zeros(self._shape, TrackEstimate)
        )

    def carry_over(self, last: tracking.Estimates | None) -> tracking.Estimates:
        kept = self._estimates()
        if last is not None:
            kept.counts[...], kept.rows[..., : last.rows.shape[2]] = last
        return kept

    def for_sensor(self, thread: int) -> tuple[sensing.Given, np.random.Generator]:
        """Building a generator for each node would take longer than the node's whole step."""
        if thread not in self._for_sensor:
            bits, most = np.random.SFC64(), max(self.room.in_view, self.room.intercepts)
            state = np.ctypeslib.as_array(
                (np.ctypeslib.as_ctypes_type(np.uint64) * 5).from_address(bits.ctypes.state_address)
            )
            given = sensing.Given(
                zeros(1, NodeInfo), zeros(most, TargetInView), np.zeros(most, np.int32), state
            )
            self._for_sensor[thread] = given, np.random.Generator(bits)
        return self._for_sensor[thread]

    def for_tracker(self, thread: int) -> tracking.Given:
        if thread not in self._for_tracker:
            room, most = self.room, self.room.detections
            scan = Scan(
                zeros(most, ScanPlot), zeros(most, Detection), zeros(room.intercepts, Intercept)
            )
            tracks = zeros(room.tracks, TrackEstimate)
            self._for_tracker[thread] = tracking.Given(
                zeros(1, NodeInfo), tracks, scan, zeros(most, Plot)
            )
        return self._for_tracker[thread]


@functools.lru_cache(maxsize=16)
def _compiled_loop(make_loop: Callable[..., Any], *arguments: Any) -> Any:
    return numba.njit(nogil=True)(make_loop(*arguments))


def _run(kind: str, function: Any, share: Any, chosen: Array, threads: int) -> int:
    """Raise what went wrong, if anything did. Returns the rows to make room for, or 0."""
    who = f"your {kind} '{getattr(function, '__name__', type(function).__name__)}'"
    try:
        outcomes = split_over_threads(share, chosen, threads if is_jitted(function) else 1)
    except TypingError as error:
        raise ValueError(f"{who} must compile, and return {_EXPECTED[kind]}: {error}") from None
    except _WrongResult as error:
        raise ValueError(f"{who} returned {error}; expected {_EXPECTED[kind]}") from None
    for fault, node, rows in outcomes:
        if fault and (fault != Fault.NO_ROOM or rows > MAX_ROWS):
            expected = f"; expected {_EXPECTED[kind]}" if fault == Fault.SHAPE else ""
            raise ValueError(f"{who} returned {_CAUSES[Fault(fault)]} for node_{node}{expected}")
    most = max(rows for _, _, rows in outcomes)
    return most + most // 4


class _WrongResult(Exception):
    pass


def _call_sensor(sensor: Any, node: Any, targets: Any, rng: np.random.Generator) -> Array:
    result = sensor(node.copy(), targets.copy().view(np.recarray), rng)
    try:
        rows = np.array(result, float, order="C")
    except (TypeError, ValueError):
        raise _WrongResult(
            f"a ragged or non-numeric {type(result).__name__} for node_{node.id}"
        ) from None
    if rows.ndim != 2 and rows.shape != (0,):
        raise _WrongResult(f"shape {rows.shape} for node_{node.id}")
    return rows if rows.ndim == 2 else rows.reshape(0, 0)


def _call_tracker(tracker: Any, node: Any, tracks: Any, scan: Any) -> Array:
    tracks, *scan = (array.copy().view(np.recarray) for array in (tracks, *scan))
    rows = tracker(node.copy(), tracks, Scan(*scan))
    if getattr(rows, "dtype", None) != TrackEstimate.dtype or rows.ndim != 1:
        raise _WrongResult(
            f"a {type(rows).__name__} of shape {getattr(rows, 'shape', '?')} for node_{node.id}"
        )
    return np.array(rows, TrackEstimate.dtype)
