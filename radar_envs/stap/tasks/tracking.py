"""Track ground vehicles from the air: point the beam, choose the dwell, and turn the aircraft."""

import functools
import threading
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from radar_envs.compiled.devices import on_host
from radar_envs.compiled.threads import split_over_threads
from radar_envs.simulator import Simulator, Terms
from radar_envs.stap.airborne import kernels
from radar_envs.stap.airborne.area import GRID_CELLS, area_tables, area_terrain
from radar_envs.stap.airborne.layout import BEARING_ENTRIES, LIMIT, TRACK_ENTRIES, AircraftState
from radar_envs.stap.airborne.public import batch_table
from radar_envs.stap.airborne.settings import COURSES, DWELL_PULSES, TrackingSettings
from radar_envs.stap.airborne.state import Batch, Scratch
from radar_envs.stap.state import Indices
from radar_envs.stap.tasks.base import METRES_PER_REWARD


class Tracking(Simulator):
    """The return is minus GOSPA, averaged over the episode's time, in hundreds of metres."""

    settings_type = TrackingSettings
    config: TrackingSettings
    runs_on_gpu = True
    table_names = ("aircraft", "detections", "tracks", "targets")
    truth_tables = frozenset({"targets"})

    def __init__(self, config: TrackingSettings, n_worlds: int) -> None:
        shapes = (
            (config.beams, BEARING_ENTRIES),
            (config.track_slots, TRACK_ENTRIES),
            (len(AircraftState),),
        )
        size = int(sum(map(np.prod, shapes)))
        one: Any = Batch.empty(config, 1, GRID_CELLS**2)
        super().__init__(config, n_worlds, sum(part.nbytes for part in one) + 12 * size)
        self.terrain = area_terrain(config)
        self.shared = area_tables(config, self.terrain)
        self.batch = Batch.empty(config, n_worlds, len(self.shared.cells))
        self.observation_space = spaces.Box(-LIMIT, LIMIT, (size,), np.float32)
        self.action_space = spaces.MultiDiscrete([config.beams, len(DWELL_PULSES), COURSES])
        self._seen: Any = tuple(np.zeros((n_worlds, *shape), np.float32) for shape in shapes)

    def _start(self, worlds: Indices, keys: NDArray[np.uint64]) -> None:
        shared = self.shared, self.terrain
        self.device.run(kernels.start_tracking_episodes, self.batch, worlds, keys, *shared)
        self.device.run(kernels.observe_tracking_worlds, self._seen, self.batch, worlds, *shared)

    def _advance(self, worlds: Indices, actions: NDArray[np.integer]) -> None:
        choices, shared = actions.astype(np.int64).copy(), (self.shared, self.terrain)

        def work(share: Indices, thread: int) -> None:
            slots = self.batch.vehicles.shape[1], self.config.track_slots
            scratch = _scratch_of(threading.get_ident(), *slots)
            self.device.run(
                kernels.step_tracking_worlds, self.batch, share, choices, *shared, scratch
            )
            self.device.run(kernels.observe_tracking_worlds, self._seen, self.batch, share, *shared)

        split_over_threads(work, worlds, self.config.threads)
        self.terminated[:] = on_host(self.batch.worlds["time_s"] >= self.config.duration_s)

    def observe(self) -> NDArray[np.float32]:
        return np.concatenate([part.reshape(self.n_worlds, -1) for part in self._seen], axis=1)

    def reward(self) -> NDArray[np.float64]:
        worlds, config = self.batch.worlds, self.config
        gain_m_s = config.reference_gospa_m * worlds["step_s"] - worlds["step_cost_m_s"]
        return gain_m_s / (config.duration_s * METRES_PER_REWARD)

    def info(self) -> Terms:
        worlds = self.batch.worlds
        return {
            "gospa_m": worlds["gospa_m"].copy(),
            "missed_targets": worlds["missed"].copy(),
            "false_tracks": worlds["false"].copy(),
            "step_s": worlds["step_s"].copy(),
            "crashed": worlds["crashed"].astype(float),
        }

    def episode_metrics(self) -> Terms:
        worlds = self.batch.worlds
        time_s = np.maximum(worlds["time_s"], 1e-9)
        return {
            "gospa_m": worlds["cost_m_s"] / time_s,
            "missed_targets": worlds["missed_s"] / time_s,
            "false_tracks": worlds["false_s"] / time_s,
            "dwells": worlds["dwells"].astype(float),
        }

    def table(self, name: str) -> Terms:
        return batch_table(name, self.batch, self.config)

    def draw(self, world: int) -> NDArray[np.uint8]:
        from radar_envs.stap.viewer.flight import draw_flight

        return draw_flight(self, self.batch, world, self.shared, self.terrain)


@functools.lru_cache(maxsize=256)
def _scratch_of(thread: int, vehicle_slots: int, track_slots: int) -> Scratch:
    return Scratch.empty(vehicle_slots, track_slots)
