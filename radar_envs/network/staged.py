"""What all network tasks share: worlds in named arrays, stepped by a list of stages."""

import math
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from radar_envs.compiled.records import Array
from radar_envs.compiled.stages import Stage, over_batch, over_rows
from radar_envs.compiled.threads import split_over_threads
from radar_envs.network.config import CommonSettings
from radar_envs.network.layout import N_NEIGHBOUR_ENTRIES, N_TRACK_ENTRIES
from radar_envs.network.scoring import ACTIVE
from radar_envs.settings import check_batch_size
from radar_envs.simulator import Mask, TeamSimulator, Terms

Shapes = Mapping[str, tuple[Any, ...]]


class Pipeline(NamedTuple):
    """A step's stages, and the memory that they work in. `room` is the pipeline's own capacity.

    Attributes:
        run: The kernel `run(worlds, chosen, selected, model, node_scratch, world_scratch)`.
        reset: The selections of stages that begin an episode, in turn.
        shapes: `shapes(config, room)` is the type and the shape of one world's part of each array.
        node_scratch: Allocates it from `room`, and `world_scratch` from `config` too.
        write_rows: `write_rows(observation, edge, world, node, model)` adds the rows of tracks and
            neighbours to one node's observation, and the kernel `write_all_rows` to a batch's.
    """

    stages: Sequence[Stage]
    run: Callable[..., int]
    reset: Sequence[int]
    step: int
    worlds_type: Callable[..., Any]
    one_world: Callable[[Any, int], Any]
    shapes: Callable[[Any, Any], Shapes]
    node_scratch: Callable[..., Any]
    world_scratch: Callable[..., Any]
    write_rows: Callable[..., None]
    write_all_rows: Callable[..., None]


class StagedSimulator(TeamSimulator):
    """The stages leave all that a step returns in `observations`, `state`, `scores` and `terms`.

    Attributes:
        node_terms: The row of `terms` behind each of the nodes' own entries of `info`.
        reward_term: The row that is their reward.
    """

    pipeline: ClassVar[Pipeline]
    node_terms: ClassVar[Mapping[str, int]]
    reward_term: ClassVar[int]
    runs_on_gpu = True
    truth_tables = frozenset({"targets"})
    config: CommonSettings
    model: Any

    def __init__(self, config: CommonSettings, n_worlds: int, room: Any) -> None:
        super().__init__(config, n_worlds, _world_bytes(self.pipeline.shapes(config, room)))
        self.worlds: Any = None
        self.enlarge(room)
        self._is_cramped = False
        self.agent_names = [f"node_{slot}" for slot in range(config.node_slots)]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_scratch": {}}

    @abstractmethod
    def _room_needed(self) -> Any:
        """The capacity with which every world can take its next step."""

    def enlarge(self, room: Any) -> None:
        """Move the worlds to longer arrays, unless those would pass the limit of a batch."""
        shapes = self.pipeline.shapes(self.config, room)
        check_batch_size(self.n_worlds, _world_bytes(shapes))
        arrays = {
            name: _at_least((self.n_worlds, *shape), kind, getattr(self.worlds, name, None))
            for name, (kind, *shape) in shapes.items()
        }
        self.worlds, self.room = self.pipeline.worlds_type(**arrays), room
        self._scratch: dict[int, tuple[Any, Any]] = {}

    def scratch(self, thread: int) -> tuple[Any, Any]:
        if thread not in self._scratch:
            self._scratch[thread] = (
                self.pipeline.node_scratch(self.room),
                self.pipeline.world_scratch(self.config, self.room),
            )
        return self._scratch[thread]

    def run_stages(self, worlds: NDArray[np.intp], selected: int) -> None:
        def run_share(share: NDArray[np.intp], thread: int) -> int:
            return self.pipeline.run(
                self.worlds, share, selected, self.model, *self.scratch(thread)
            )

        if (
            self._launch_stages(worlds, selected)
            if self.device.is_gpu
            else any(split_over_threads(run_share, worlds, self.config.threads))
        ):
            self._is_cramped = True
            if self.worlds.status["overflowed"][worlds].any():
                raise RuntimeError(
                    "a world had more targets or measurements than its settings make possible,"
                    " so this step is wrong: reset the environment, and please report the settings"
                )

    def _launch_stages(self, worlds: NDArray[np.intp], selected: int) -> bool:
        """A launch a stage. Returns whether any world is cramped or overflowed."""
        pipeline, (node_scratch, world_scratch) = self.pipeline, self.scratch(0)
        listed = self.device.hold(worlds)
        slots = self._node_slots(listed)
        for bit, stage in enumerate(pipeline.stages):
            if selected >> bit & 1:
                which, scratch = (
                    (slots, node_scratch) if stage.per_node else (listed, world_scratch)
                )
                kernel = over_batch(stage, pipeline.one_world)
                self.device.run(kernel, which, self.room.nodes, self.worlds, self.model, scratch)
        status = self.worlds.status
        return bool((status["cramped"] | status["overflowed"])[listed].any())

    def _node_slots(self, worlds: Array) -> Array:
        return (worlds[:, None] * self.room.nodes + np.arange(self.room.nodes)).reshape(-1)

    def _start(self, worlds: NDArray[np.intp], keys: NDArray[np.uint64]) -> None:
        self.worlds.keys[worlds] = keys
        for selected in self.pipeline.reset:
            self.run_stages(worlds, selected)

    def _advance(self, worlds: NDArray[np.intp], actions: NDArray[Any]) -> None:
        if self._is_cramped:
            self.enlarge(self._room_needed())
            self.worlds.status["cramped"] = self._is_cramped = False
        self.worlds.actions[...] = actions
        self._take_step(worlds)
        np.copyto(self.truncated, self.worlds.status["ended"])

    def _take_step(self, worlds: NDArray[np.intp]) -> None:
        self.run_stages(worlds, self.pipeline.step)

    def active_agents(self) -> Mask:
        return self.worlds.terms[:, ACTIVE] > 0

    def agent_rewards(self) -> NDArray[np.float64]:
        return self.worlds.terms[:, self.reward_term].copy()

    def observe(self) -> NDArray[np.float32]:
        return self.worlds.state.copy()

    def observe_agents(
        self, observed_tracks: int | None = None, observed_neighbours: int | None = None
    ) -> NDArray[np.float32]:
        """With as many rows as the settings say, unless others are asked for."""
        edge, size = self._observation_edges(observed_tracks, observed_neighbours)
        if size == self.worlds.observations.shape[2]:
            return self.worlds.observations.copy()
        shape, pipeline = (self.n_worlds, self.room.nodes, size), self.pipeline
        observations = np.zeros(shape, np.float32, like=self.worlds.observations)
        if self.device.is_gpu:
            kernel = over_rows(pipeline.write_rows, pipeline.one_world)
            slots = self._node_slots(self.device.hold(self._everyone))
            self.device.run(kernel, slots, observations, edge, self.worlds, self.model)
        else:
            pipeline.write_all_rows(observations, edge, self.worlds, self.model)
        return observations

    def _observation_edges(
        self, tracks: int | None = None, neighbours: int | None = None
    ) -> tuple[int, int]:
        """Where the rows of tracks end, and where those of neighbours do."""
        tracks = self.config.observed_tracks if tracks is None else tracks
        neighbours = self.config.observed_neighbours if neighbours is None else neighbours
        edge = self.worlds.observations.shape[2] + tracks * N_TRACK_ENTRIES
        return edge, edge + neighbours * N_NEIGHBOUR_ENTRIES

    def info(self) -> Terms:
        team = self.worlds.scores.view(np.float64).reshape(self.n_worlds, -1).T.copy()
        terms = dict(zip(self.worlds.scores.dtype.names, team, strict=True))
        for name, row in self.node_terms.items():
            terms[name] = self.worlds.terms[:, row].copy()
        return terms


def _world_bytes(shapes: Shapes) -> int:
    return sum(np.dtype(kind).itemsize * math.prod(shape) for kind, *shape in shapes.values())


def _at_least(shape: tuple[int, ...], kind: Any, old: Array | None) -> Array:
    """`old`, or zeros of a larger shape with `old` in their corner."""
    if old is not None and old.shape == shape:
        return old
    new = np.zeros(shape, kind, like=old)
    if old is not None:  # as bytes, since NumPy copies records field by field
        new[tuple(map(slice, old.shape))].view(np.uint8)[...] = old.view(np.uint8)
    return new
