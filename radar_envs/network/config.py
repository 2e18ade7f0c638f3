"""The network's settings."""

import math
from enum import IntEnum
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import (
    BeforeValidator,
    Field,
    TypeAdapter,
    WrapValidator,
    model_validator,
)

from radar_envs.settings import Settings
from radar_envs.world.classes import MotionModel, Positive, TargetClass

MAX_NODES = 10_000
MAX_TARGETS = 20_000
MAX_RETURNS_A_SCAN = 500
MAX_CLASSES = 8
MAX_NEIGHBOURS = 16
MAX_NODE_HEIGHT_KM = 20
REFERENCE_POWER_W = 10.0  # at which a radar reaches just to the edge of its coverage


class Mode(IntEnum):
    """A node's action."""

    ESM = 0
    RADAR = 1


FileName = Annotated[str, BeforeValidator(lambda v: str(v) if isinstance(v, Path) else v)]

PerNode = float | tuple[float, ...]


def each_node(optional: bool = False, **bounds: Any) -> WrapValidator:
    """One number for all nodes, or a list with one for each."""
    number: Any = Annotated[float, Field(allow_inf_nan=False, **bounds)]
    one: Any = TypeAdapter(number | None if optional else number)
    several = TypeAdapter(tuple[number, ...])
    return WrapValidator(
        lambda value, _: (
            several if isinstance(value, list | tuple | np.ndarray) else one
        ).validate_python(value)
    )


def assumption() -> Any:
    return Field(None, description="What the trackers believe; by default the truth.")


DEFAULT_CLASSES = (
    TargetClass(
        name="general-aviation",
        speed_m_s=50,
        altitude_m=(300, 1500),
        turn_deg_s=6,
        quiet_noise=0.5,
        hard_noise=5,
        motion_shares=(0.6, 0.3, 0.1),
        signal_shares=(0.1, 0.84, 0.03, 0.03),
    ),
    TargetClass(
        name="small-uav",
        speed_m_s=15,
        altitude_m=(50, 150),
        turn_deg_s=25,
        quiet_noise=1,
        hard_noise=6,
        motion_shares=(0.25, 0.3, 0.45),
        signal_shares=(0.03, 0.03, 0.1, 0.84),
    ),
    TargetClass(
        name="balloon",
        speed_m_s=4,
        altitude_m=(100, 1000),
        turn_deg_s=3,
        quiet_noise=0.1,
        hard_noise=0.7,
        motion_shares=(0.7, 0.15, 0.15),
        signal_shares=(0.84, 0.03, 0.1, 0.03),
    ),
)

TUNED_FILTER = MotionModel(
    motion_shares=(0.49, 0.26, 0.25),
    motion_time_s=7.4,
    turn_deg_s=26.5,
    turn_limit_m_s2=8.0,
    quiet_noise=0.14,
    hard_noise=8.9,
)


class CommonSettings(Settings):
    """What all network tasks have. Equation numbers are those of the mode-selection paper."""

    step_s: float = Field(0.5, ge=0.01, le=2, description="Time between decisions.")
    region_km: float = Field(10.0, ge=1, le=1000, description="Side of the square region.")

    n_nodes: int = Field(20, ge=1, description="Nodes, or their mean with `poisson_nodes`.")
    poisson_nodes: bool = Field(False, description="Draw the node count (Eq 7) into fixed slots.")
    node_positions_km: (
        tuple[Annotated[tuple[float, ...], Field(min_length=2, max_length=3)], ...] | None
    ) = Field(
        None,
        min_length=1,
        description="Each node's east, north and optional height; by default random.",
    )
    coverage_radius_km: Annotated[PerNode, each_node(ge=0.1, le=50)] = Field(
        2.5, description="Ground range of a node at 10 W."
    )

    target_density_per_km2: float = Field(0.3, ge=0, le=100, description="Mean target density.")
    death_rate_per_s: float = Field(0.01, ge=0, le=0.2, description="Deaths, matched by births.")
    target_classes: tuple[TargetClass, ...] = Field(
        DEFAULT_CLASSES, min_length=1, max_length=MAX_CLASSES, description="The true classes."
    )
    vertical_noise_ratio: float = Field(
        0.1, ge=0, le=1, description="Vertical over horizontal √PSD of acceleration."
    )
    traffic: FileName | None = Field(None, description="A CSV file of flights for targets to fly.")
    traffic_altitude_unit: Literal["m", "ft"] | None = Field(
        None, description="Unit of the file's altitudes, where it does not say."
    )
    traffic_columns: dict[str, str] | None = Field(
        None, description="The file's column for each quantity, where the names are unusual."
    )
    traffic_day_first: bool | None = Field(
        None, description="Whether the file's dates put the day first, where that is ambiguous."
    )

    radar_power_w: Annotated[PerNode, each_node(gt=0)] = Field(
        10.0, description="Mean power while radiating. Range grows as its fourth root."
    )
    radar_frequency_ghz: float = Field(10.0, gt=0, description="Radar carrier (Eq 5).")
    radar_sidelobe_gain_db: float = Field(
        0.0, ge=-100, le=100, description="Gain towards an interceptor with an ESM like ours."
    )

    bearing_sigma_deg: Annotated[PerNode, each_node(ge=0.01, le=30)] = Field(
        2.0, description="ESM bearing noise."
    )
    esm_noise_figure_db: float = Field(10.0, ge=0, le=100, description="F of Eq 15.")
    esm_bandwidth_mhz: float = Field(1.0, gt=0, description="B of Eq 15.")
    esm_loss_db: float = Field(3.0, ge=0, le=100, description="L of Eq 5 and 14.")
    esm_frequency_overlap: float = Field(0.9, ge=0, le=1, description="P_F of Eq 18.")
    esm_time_overlap: float = Field(0.9, ge=0, le=1, description="P_T of Eq 18.")
    signal_power_w: tuple[Positive, Positive, Positive] = Field(
        (20.0, 5.0, 0.1), description="Power of the transponder, voice and datalink signals."
    )
    signal_frequency_ghz: tuple[Positive, Positive, Positive] = Field(
        (1.09, 0.125, 2.4), description="Carriers of the three signals."
    )

    assumed_bearing_sigma_deg: Annotated[
        PerNode | None, each_node(ge=0.01, le=30, optional=True)
    ] = assumption()
    assumed_target_density_per_km2: Annotated[
        PerNode | None, each_node(ge=0, le=100, optional=True)
    ] = assumption()
    default_filter: MotionModel = Field(TUNED_FILTER, description="For tracks without a class.")
    birth_speed_sigma_m_s: float | None = Field(
        None, ge=1, le=1000, description="A new track's velocity spread; by default the traffic's."
    )

    latency_median_s: float = Field(0.0, ge=0, le=3600, description="Median delay of a report.")
    latency_sigma: float = Field(0.0, ge=0, le=10, description="σ of the lognormal delay (Eq 24).")
    in_order_link: bool = Field(False, description="A report waits for those sent before it.")

    classes: Literal["learned", "none", "oracle"] = Field(
        "learned", description="Classes formed from tracks, none, or the true ones (a bound)."
    )
    gospa_cutoff_m: float = Field(200.0, gt=0, le=5000, description="GOSPA's cut-off distance.")

    observed_tracks: int = Field(
        0, ge=0, le=256, description="Rows for its nearest tracks in a node's observation."
    )
    observed_neighbours: int = Field(
        0, ge=0, le=MAX_NEIGHBOURS, description="Rows for its nearest neighbours."
    )

    def per_node(self, name: str) -> NDArray[np.float64]:
        """A setting for each node slot. An `assumed_` one that is not set has the true value."""
        value = getattr(self, name)
        if value is None:
            return (
                self.coverage_km
                if name == "esm_radius_km"
                else self.per_node(name.removeprefix("assumed_"))
            )
        return np.full(self.node_slots, value, np.float64)

    @property
    def coverage_km(self) -> NDArray[np.float64]:
        return self.per_node("coverage_radius_km")

    @property
    def lists_its_nodes(self) -> bool:
        """Whether the nodes are described one by one, so that there can be no other number."""
        return bool(self._listed_settings)

    @property
    def _listed_settings(self) -> list[str]:
        listable = [
            name
            for name, field in type(self).model_fields.items()
            if any(isinstance(rule, WrapValidator) for rule in field.metadata)
        ]
        return [
            name
            for name in ("node_positions_km", *listable)
            if isinstance(getattr(self, name), tuple)
        ]

    def area_within_km2(self, radius_km: Any) -> Any:
        """Eq 11's area, for a node away from the region's edge."""
        return np.minimum(math.pi * np.square(radius_km), self.region_km**2)

    @property
    def mean_targets(self) -> float:
        return self.target_density_per_km2 * self.region_km**2

    @property
    def node_slots(self) -> int:
        """The number of agents. A Poisson count passes it less than once in 10⁷ episodes."""
        return poisson_bound(self.n_nodes, 5e-8) if self.poisson_nodes else self.n_nodes

    @model_validator(mode="before")
    @classmethod
    def _count_placed_nodes(cls, given: dict[str, Any]) -> dict[str, Any]:
        placed = given.get("node_positions_km")
        is_list = isinstance(placed, list | tuple | np.ndarray) and len(placed) > 0
        return {"n_nodes": len(placed), **given} if is_list else given  # type: ignore[arg-type]

    @model_validator(mode="after")
    def _nodes_agree(self) -> Self:
        for name in self._listed_settings:
            values = getattr(self, name)
            if self.poisson_nodes:
                raise ValueError(f"{name} lists the nodes, so poisson_nodes cannot draw them")
            if len(values) != self.n_nodes:
                raise ValueError(
                    f"{name} has {len(values)} entries, for {self.n_nodes} nodes (n_nodes)"
                )
        for node, (east_km, north_km, *up_km) in enumerate(self.node_positions_km or ()):
            if not (0 <= east_km <= self.region_km and 0 <= north_km <= self.region_km):
                raise ValueError(
                    f"node_positions_km puts node_{node} at ({east_km:g}, {north_km:g}), outside"
                    f" the region, which runs from 0 to region_km={self.region_km:g} each way"
                )
            if up_km and not 0 <= up_km[0] <= MAX_NODE_HEIGHT_KM:
                raise ValueError(
                    f"node_positions_km puts node_{node} {up_km[0]:g} km up;"
                    f" a height is from 0 to {MAX_NODE_HEIGHT_KM} km"
                )
        return self

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if self.latency_sigma > 0 and self.latency_median_s == 0:
            raise ValueError("latency_sigma has no effect until latency_median_s is above 0")
        names = [target_class.name.casefold() for target_class in self.target_classes]
        if len(set(names)) < len(names):
            raise ValueError("target_classes must have different names")
        return self


class NetworkSettings(CommonSettings):
    """The paper's epochs, and its radar that detects alike at any range that it reaches."""

    n_epochs: int = Field(15, ge=1, le=10_000, description="Epochs in an episode.")
    epoch_s: float = Field(25.0, gt=0, le=3600, description="Length of an epoch.")
    range_sigma_m: Annotated[PerNode, each_node(ge=0.5, le=500)] = Field(
        15.0, description="Radar range noise."
    )
    angle_sigma_deg: Annotated[PerNode, each_node(ge=0.01, le=5)] = Field(
        1.0, description="Azimuth and elevation noise."
    )
    detection_probability: Annotated[PerNode, each_node(ge=0.1, le=1)] = Field(
        0.9, description="For a target in a scan."
    )
    detections_per_target: Annotated[PerNode, each_node(ge=1, le=20)] = Field(
        3.0, description="Mean detections of a detected target (Eq 12)."
    )
    false_alarms_per_scan: Annotated[PerNode, each_node(ge=0)] = Field(
        1.0, description="Poisson mean at each node."
    )
    bearing_gate_sigmas: float = Field(3.0, gt=0, le=10, description="Bearing-to-track gate.")
    esm_radius_km: Annotated[PerNode | None, each_node(gt=0, optional=True)] = Field(
        None, description="Ground range of the ESM; by default the node's coverage."
    )
    bearings_update_tracks: bool = Field(False, description="Matched bearings correct tracks.")
    assumed_detection_probability: Annotated[
        PerNode | None, each_node(ge=0.1, le=1, optional=True)
    ] = assumption()
    assumed_false_alarms_per_scan: Annotated[PerNode | None, each_node(ge=0, optional=True)] = (
        assumption()
    )
    assumed_range_sigma_m: Annotated[PerNode | None, each_node(ge=0.5, le=500, optional=True)] = (
        assumption()
    )
    assumed_angle_sigma_deg: Annotated[PerNode | None, each_node(ge=0.01, le=5, optional=True)] = (
        assumption()
    )
    coast_limit_s: float = Field(5.0, gt=0, le=60, description="Life of a track without radar.")
    unclassified_radar_weight: float = Field(0.8, ge=0, le=1, description="γ of Eq 46.")

    @property
    def radar_range_km(self) -> NDArray[np.float64]:
        """How far each node detects, by the radar equation."""
        power = self.per_node("radar_power_w") / REFERENCE_POWER_W
        return self.per_node("coverage_radius_km") * power**0.25

    @property
    def coverage_km(self) -> NDArray[np.float64]:
        """How far out each node tracks and is scored. A weak radar excuses no target."""
        return np.maximum(self.radar_range_km, self.per_node("coverage_radius_km"))

    @property
    def steps_per_epoch(self) -> int:
        return round(self.epoch_s / self.step_s)

    @property
    def episode_steps(self) -> int:
        return self.n_epochs * self.steps_per_epoch

    @property
    def mean_covered_targets(self) -> float:
        """Eq 11, averaged over the nodes."""
        return float(self.target_density_per_km2 * self.area_within_km2(self.coverage_km).mean())

    @model_validator(mode="after")
    def _has_whole_steps(self) -> Self:
        if not math.isclose(self.steps_per_epoch * self.step_s, self.epoch_s):
            raise ValueError(f"epoch_s={self.epoch_s} is not a multiple of step_s={self.step_s}")
        return self


class QuietTrackingSettings(NetworkSettings):
    bearings_update_tracks: bool = Field(True, description="Matched bearings correct tracks.")
    radar_price_m: float = Field(20.0, ge=0, description="Cost of every node radiating at once.")


def poisson_bound(mean: float, tail: float) -> int:
    """The smallest count that a Poisson variable passes with probability under `tail`."""
    from scipy.special import pdtrik  # imported late: it takes a fifth of a second

    return math.ceil(pdtrik(1 - tail, max(mean, 1e-3)))
