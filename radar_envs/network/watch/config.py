"""The settings of a network that keeps watch. The task's page gives each default's reason."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from radar_envs.network.config import MAX_CLASSES, CommonSettings, PerNode, each_node
from radar_envs.world.classes import MotionModel, Positive, TargetClass
from radar_envs.world.terrain import TerrainSettings


class WatchClass(TargetClass):
    """It reverts to `speed_m_s`, and to its own height above the ground from `altitude_m`."""

    cross_section_m2: float = Field(0.1, gt=0, le=1e4, description="Mean radar cross-section.")


def as_fields(kind: Any) -> Any:
    return dict(kind) if isinstance(kind, TargetClass) else kind


WATCH_CLASSES = (
    WatchClass(
        name="light-aircraft",
        abundance=0.3,
        speed_m_s=45,
        altitude_m=(300, 900),
        cross_section_m2=1.0,
        turn_deg_s=3,
        quiet_noise=0.3,
        hard_noise=3,
        motion_shares=(0.7, 0.25, 0.05),
        motion_time_s=10,
        signal_shares=(0.05, 0.95, 0, 0),
        signal_time_s=20,
    ),
    WatchClass(
        name="small-uav",
        abundance=0.4,
        speed_m_s=15,
        altitude_m=(50, 150),
        cross_section_m2=0.05,
        turn_deg_s=15,
        quiet_noise=0.5,
        hard_noise=3,
        motion_shares=(0.45, 0.35, 0.2),
        signal_shares=(0.15, 0, 0.25, 0.6),
        signal_time_s=20,
    ),
    WatchClass(
        name="silent-uav",
        abundance=0.3,
        speed_m_s=22,
        altitude_m=(80, 250),
        cross_section_m2=0.05,
        turn_deg_s=15,
        quiet_noise=1,
        hard_noise=5,
        motion_shares=(0.4, 0.35, 0.25),
        signal_shares=(0.98, 0, 0, 0.02),
        signal_time_s=20,
    ),
)

WATCH_FILTER = MotionModel(
    motion_shares=(0.45, 0.33, 0.22),
    motion_time_s=6,
    turn_deg_s=15,
    turn_limit_m_s2=5.8,
    quiet_noise=0.8,
    hard_noise=4.5,
)


def with_default(name: str, value: Any, description: str | None = None) -> Any:
    """Another default for a common setting, within the same bounds."""
    common = CommonSettings.model_fields[name]
    bounds = {
        key: getattr(rule, key)
        for rule in common.metadata
        for key in ("ge", "gt", "le")
        if hasattr(rule, key)
    }
    return Field(value, description=description or common.description, **bounds)


class WatchSettings(TerrainSettings, CommonSettings):
    """With a raster, the region's centre lies at `origin`."""

    episode_s: float = Field(300.0, gt=0, le=1e6, description="Length of an episode.")
    step_s: float = with_default("step_s", 1.0)
    region_km: float = with_default("region_km", 12.0)
    n_nodes: int = with_default("n_nodes", 16, "Nodes, on a jittered grid unless they are placed.")
    mast_height_m: float = Field(10.0, ge=1, le=500, description="Of a node with no height given.")
    coverage_radius_km: Annotated[PerNode, each_node(ge=0.1, le=50)] = Field(
        4.0, description="Ground range that the radar's receiver covers."
    )
    terrain: str | tuple[str, ...] | None = Field(
        None, description="An elevation raster, a list of tiles or their folder."
    )
    terrain_relief_m: float = Field(
        0.0,
        ge=0,
        le=1000,
        description="Deviation of generated hills. At 0, without a raster, it is flat.",
    )

    target_density_per_km2: float = with_default("target_density_per_km2", 0.07)
    death_rate_per_s: float = with_default("death_rate_per_s", 0.0033)
    target_classes: tuple[Annotated[WatchClass, BeforeValidator(as_fields)], ...] = Field(
        WATCH_CLASSES, min_length=1, max_length=MAX_CLASSES, description="The true classes."
    )
    vertical_noise_ratio: float = with_default("vertical_noise_ratio", 0.2)
    cruise_time_s: float = Field(10.0, ge=5, description="Time to regain speed and height.")

    radar_power_w: Annotated[PerNode, each_node(gt=0, le=1e9)] = Field(
        2.0, description="Mean power while radiating."
    )
    power_levels: tuple[Annotated[float, Field(gt=0, le=1)], ...] = Field(
        (1.0,),
        min_length=1,
        max_length=8,
        description="Shares of that power for actions to choose from.",
    )
    radar_gain_db: Annotated[PerNode, each_node(ge=10, le=50)] = Field(
        25.0, description="Antenna gain, which sets the beam's width and the dwell."
    )
    radar_sidelobe_gain_db: float = with_default("radar_sidelobe_gain_db", -10.0)
    radar_noise_figure_db: float = Field(6.0, ge=0, le=100, description="Of the radar's receiver.")
    radar_loss_db: float = Field(
        10.0, ge=0, le=100, description="System, beam-shape and processing loss."
    )
    false_alarm_probability: float = Field(
        1e-6, ge=1e-15, le=1e-2, description="In each resolution cell."
    )
    range_resolution_m: Annotated[PerNode, each_node(ge=1, le=1000)] = Field(
        30.0, description="Set by the bandwidth."
    )
    velocity_resolution_m_s: Annotated[PerNode, each_node(ge=0.1, le=150)] = Field(
        5.0, description="Width of a Doppler filter."
    )

    bearing_sigma_deg: Annotated[PerNode, each_node(ge=0.01, le=30)] = Field(
        0.5, description="ESM noise in azimuth and in elevation."
    )
    esm_bandwidth_mhz: float = with_default("esm_bandwidth_mhz", 3.0)
    false_intercepts_per_step: Annotated[PerNode, each_node(ge=0, le=5)] = Field(
        0.1, description="Poisson mean at each listening node."
    )
    signal_power_w: tuple[Positive, Positive, Positive] = Field(
        (0.014, 0.6, 0.1), description="Power of the beacon, video and datalink signals."
    )
    signal_frequency_ghz: tuple[Positive, Positive, Positive] = with_default(
        "signal_frequency_ghz", (0.868, 5.8, 2.4)
    )

    assumed_cross_section_m2: float = Field(
        0.05, gt=0, le=1e4, description="What the tracker expects, until it has a target's echoes."
    )
    default_filter: MotionModel = with_default("default_filter", WATCH_FILTER)
    classes: Literal["learned", "none", "oracle"] = with_default("classes", "none")
    class_period_s: float = Field(
        30.0, gt=0, description="Time between formings of learned classes."
    )

    n_interceptors: int = Field(3, ge=0, le=16, description="Ground receivers at unknown places.")
    radar_price_m: float = Field(
        150.0, ge=0, description="Cost of every node radiating at full power."
    )
    exposure_price_m: float = Field(0.0, ge=0, description="Cost of every node being intercepted.")

    @property
    def episode_steps(self) -> int:
        return round(self.episode_s / self.step_s)

    @property
    def has_terrain(self) -> bool:
        return self.terrain is not None or self.terrain_relief_m > 0

    @model_validator(mode="after")
    def _is_one_scenario(self) -> Self:
        if not math.isclose(self.episode_steps * self.step_s, self.episode_s):
            raise ValueError(
                f"episode_s={self.episode_s} is not a multiple of step_s={self.step_s}"
            )
        if self.terrain is not None and self.terrain_relief_m:
            raise ValueError(
                "terrain_relief_m shapes generated hills, so it cannot go with terrain"
            )
        if self.terrain_seed and not self.terrain_relief_m:
            raise ValueError("terrain_seed has no effect until terrain_relief_m is above 0")
        return self
