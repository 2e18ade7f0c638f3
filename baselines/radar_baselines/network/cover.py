"""The blind policy that picks a set of radars from the layout, and leaves it on."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, NonNegativeFloat, PositiveFloat

from radar_envs.network.config import NetworkSettings
from radar_envs.network.layout import NodeState, Observation, split_state
from radar_envs.policy import Policy

_CELLS_PER_RADIUS = 8
_NEAREST_RECHOSEN = 8
_MAX_SWEEPS = 3


@dataclass
class StaticCover(Policy):
    """Searches for the set with the least modelled tracking error plus price.

    It reads the nodes' positions from the first `state()`, and nothing else.

    Attributes:
        price_m: The price of radar to plan for; by default the task's `radar_price_m`.
        gap_m: The cost of a target that some node could cover, and no radar does.
        error_m: The error of a target whose radars' plots add up to 30 m of uncertainty.
        exponent: The power of that uncertainty that the error grows with.
        height_m: The height of the target that is planned for.
    """

    price_m: NonNegativeFloat | None = None
    gap_m: PositiveFloat = 100.0
    error_m: PositiveFloat = 10.0
    exponent: Annotated[float, Field(gt=0, le=2)] = 0.8
    height_m: NonNegativeFloat = 600.0

    central = True

    def reset(self, config: NetworkSettings, rngs: Sequence[np.random.Generator]) -> None:
        self._config = config
        self._radars: NDArray[np.bool_] | None = None

    def act(self, observations: NDArray[np.float32]) -> NDArray[Any]:
        if self._radars is None:
            nodes = split_state(observations, self._config.node_slots).nodes
            self._radars = np.zeros(nodes.shape[:2], bool)
            for radars, rows in zip(self._radars, nodes, strict=True):
                if count := np.count_nonzero(rows[:, Observation.ACTIVE]):
                    places = rows[:count, [NodeState.EAST, NodeState.NORTH]].astype(float)
                    radars[:count] = CoverSearch(self, self._config, places).best_set()
        return self._radars.copy()


class CoverSearch:
    """One layout's costs, over a grid. Each node keeps only the cells of a window around it."""

    def __init__(self, model: StaticCover, config: NetworkSettings, places: NDArray[Any]) -> None:
        def each_node(values: NDArray[np.float64]) -> NDArray[np.float64]:
            return values[: len(places), None]

        region_m, scored_m = 1000 * config.region_km, 1000 * each_node(config.coverage_km)
        side = math.ceil(_CELLS_PER_RADIUS * region_m / min(scored_m.max(), region_m))
        span = np.arange(2 * _CELLS_PER_RADIUS + 1) - _CELLS_PER_RADIUS
        window = np.stack(np.meshgrid(span, span), axis=-1).reshape(-1, 2)
        cells = np.floor(side * places).astype(int)[:, None] + window
        range_m2 = (region_m**2 * ((cells + 0.5) / side - places[:, None]) ** 2).sum(axis=-1)
        scored = ((cells >= 0) & (cells < side)).all(axis=-1) & (range_m2 <= scored_m**2)
        detected = scored & (range_m2 <= (1000 * each_node(config.radar_range_km)) ** 2)
        angle_rad = np.radians(each_node(config.per_node("angle_sigma_deg")))
        variance_m2 = each_node(config.per_node("range_sigma_m")) ** 2
        variance_m2 = variance_m2 + 2 * angle_rad**2 * (range_m2 + model.height_m**2)
        looks = detected * each_node(config.per_node("detection_probability"))
        used, index = np.unique(np.where(scored, cells @ [side, 1], -1), return_inverse=True)

        self._model, self._places = model, places
        self._cells = index.reshape(scored.shape)
        self._worth = looks * config.detections_per_target * 30.0**2 / (variance_m2 + 1.0)
        self._summed_worth = np.zeros(len(used))
        self._cell_share = 1 / max(int(np.sum(used >= 0)), 1)
        price_m = getattr(config, "radar_price_m", 20.0) if model.price_m is None else model.price_m
        self._price_m = price_m / len(places)
        self._on = np.zeros(len(places), bool)

    def best_set(self) -> NDArray[np.bool_]:
        """Flip each node in turn and choose its nearest afresh, keeping what lowers the cost."""
        for _ in range(_MAX_SWEEPS):
            improvements = [self._try_flipping(node) for node in range(len(self._on))]
            if not any(improvements):
                break
        return self._on

    def _try_flipping(self, node: int) -> bool:
        gaps = np.linalg.norm(self._places - self._places[node], axis=1)
        nearest = np.argsort(gaps, kind="stable")
        others = nearest[nearest != node][: 2 * _NEAREST_RECHOSEN]
        cleared = [other for other in others[:_NEAREST_RECHOSEN] if self._on[other]]
        flipped = [node] if self._on[node] else [*cleared, node]
        change_m = sum(map(self._flip, flipped))
        while len(others) and (changes_m := self._changes_m(others)).min() < -1e-9:
            flipped.append(others[changes_m.argmin()])
            change_m += self._flip(flipped[-1])
        if change_m < -1e-9:
            return True
        for each in flipped:
            self._flip(each)
        return False

    def _changes_m(self, nodes: Any) -> Any:
        """What flipping each of these nodes alone would add to the cost."""
        signs = 1 - 2.0 * self._on[nodes]
        before = self._summed_worth[self._cells[nodes]]
        after = before + signs[..., None] * self._worth[nodes]
        errors_m = (self._errors_m(after) - self._errors_m(before)).sum(axis=-1)
        return self._cell_share * errors_m + signs * self._price_m

    def _flip(self, node: int) -> float:
        change_m = float(self._changes_m(node))
        self._summed_worth[self._cells[node]] += (1 - 2.0 * self._on[node]) * self._worth[node]
        self._on[node] ^= True
        return change_m

    def _errors_m(self, worth: Any) -> Any:
        model = self._model
        errors_m = model.error_m * np.maximum(worth, 1e-9) ** (-model.exponent / 2)
        return np.where(worth > 1e-9, np.minimum(errors_m, model.gap_m), model.gap_m)
