"""The settings of the STAP tasks."""

import math
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from radar_envs.stap.geometry import BIN_M, HALF_AZIMUTH_RAD, MAX_OFFSET_M, SITES_M
from radar_envs.world.terrain import TerrainSettings

ARRAY_COLUMNS, ARRAY_ROWS = 48, 5
MAX_SCNR_DB = 60.0
MAX_BIAS = 0.2  # as an action. Under biases, targets appear this far inside the area's edges.

Site = Annotated[
    str | tuple[float, float],
    Field(
        description="`O`, `N`, `NW`, `W`, `SW`, `S`, `SE`, `E`, `NE`, an offset from O as"
        " `[north_m, east_m]`, or `random` for a new offset each episode."
    ),
]
Scnr = Annotated[
    float | tuple[float, float],
    Field(description="Mean output SCNR (Eq 10), or `[low, high]` to draw it each episode."),
]
Cnr = Annotated[
    float, Field(ge=-60, le=40, description="Clutter-to-noise ratio in one channel at site O.")
]
Decibels = Annotated[float, Field(ge=-100, le=100)]
TargetCount = Annotated[int, Field(ge=0, le=256)]
GainError = Annotated[
    float, Field(ge=0, le=6, description="Standard deviation of each channel's gain error.")
]
PhaseError = Annotated[
    float, Field(ge=0, le=90, description="Standard deviation of each channel's phase error.")
]
LabelledTargets = Annotated[
    int, Field(ge=0, le=100_000, description="Targets whose position is revealed after the answer.")
]
Subarrays = Annotated[int, Field(ge=2, description="Channels across the array; divides 48.")]
VerticalSubarrays = Annotated[
    Literal[1, 5], Field(description="Channels up the array. With 5, elevation is observable.")
]
SnapshotCount = Annotated[
    int, Field(ge=1, le=100_000, description="K, the returns in each range bin.")
]
Covariance = Annotated[
    Literal["estimated", "known"],
    Field(description="Whiten by K target-free snapshots, or by the true Σ."),
]
ElevationCells = Annotated[
    int, Field(ge=1, le=1024, description="Steering elevations across the area's 0.2°.")
]


class SiteSettings(TerrainSettings):
    """The platform and its array over the terrain, whose origin is site O."""

    site: Site = "O"
    platform_height_m: float = Field(
        1000.0, ge=-400, le=8000, description="Height of the platform above sea level."
    )
    cnr_db: Cnr = 20.0
    subarrays: Subarrays = 16

    @property
    def offset_m(self) -> tuple[float, float] | None:
        """The platform's offset north and east of O, or `None` if each episode draws one."""
        return SITES_M.get(self.site) if isinstance(self.site, str) else self.site

    @field_validator("site")
    @classmethod
    def _known_site(cls, site: str | tuple[float, float]) -> str | tuple[float, float]:
        if not isinstance(site, str):
            if math.hypot(*site) > MAX_OFFSET_M:
                raise ValueError(f"a site lies at most {MAX_OFFSET_M:,.0f} m from O")
            return site
        for name in (*SITES_M, "random"):
            if name.lower() == site.strip().lower():
                return name
        raise ValueError(f"unknown site; use {', '.join(SITES_M)}, random or [north_m, east_m]")

    @field_validator("subarrays")
    @classmethod
    def _whole_subarrays(cls, subarrays: int) -> int:
        if ARRAY_COLUMNS % subarrays:
            raise ValueError(f"subarrays must divide {ARRAY_COLUMNS} columns")
        return subarrays


class StapSettings(SiteSettings):
    """The targets, the looks and the heatmap grid."""

    scnr_db: Scnr = 20.0
    max_offset_m: float = Field(
        1500.0, gt=0, le=MAX_OFFSET_M, description="Radius of the disc that `random` sites fill."
    )
    vertical_subarrays: VerticalSubarrays = 1
    snapshots: SnapshotCount = 100
    covariance: Covariance = "estimated"
    diagonal_loading_db: float | None = Field(
        None, ge=-20, le=60, description="Loading of the estimate, over the noise. Allows K < L."
    )
    range_bins: int = Field(5, ge=1, le=64, description="κ, the 30 m bins of the area.")
    azimuth_cells: int = Field(
        26, ge=2, le=1024, description="Steering azimuths across the area's 10°."
    )
    elevation_cells: ElevationCells = 21

    @property
    def channels(self) -> int:
        """L, the number of receive channels."""
        return self.subarrays * self.vertical_subarrays

    @property
    def tensor_shape(self) -> tuple[int, int, int]:
        return self.range_bins, self.azimuth_cells, self.elevation_cells

    @property
    def scnr_range_db(self) -> tuple[float, float]:
        return self.scnr_db if isinstance(self.scnr_db, tuple) else (self.scnr_db, self.scnr_db)

    @property
    def loading(self) -> float:
        """What is added to the estimate's diagonal, in units of the noise power."""
        return 0.0 if self.diagonal_loading_db is None else 10 ** (self.diagonal_loading_db / 10)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        low_db, high_db = self.scnr_range_db
        if not -MAX_SCNR_DB <= low_db <= high_db <= MAX_SCNR_DB:
            raise ValueError(
                f"scnr_db={self.scnr_db} must lie within ±{MAX_SCNR_DB:.0f} dB, the lower first"
            )
        if self.covariance == "known" and self.loading:
            raise ValueError("diagonal_loading_db loads an estimate: use covariance='estimated'")
        if self.covariance == "estimated" and self.snapshots < self.channels and not self.loading:
            raise ValueError(
                f"snapshots={self.snapshots} is too few to estimate the covariance of"
                f" {self.channels} channels: use at least {self.channels}, diagonal_loading_db,"
                " or covariance='known'"
            )
        return self


class SeriesSettings(StapSettings):
    """An episode stays at one site, and its first targets are labelled."""

    site: Site = "random"
    labelled_targets: LabelledTargets = 64


class AdaptationSettings(SeriesSettings):
    """First labelled targets, then scored ones."""

    scored_targets: int = Field(
        64, ge=1, le=100_000, description="Targets that follow, scored and never revealed."
    )

    @property
    def targets(self) -> int:
        return self.labelled_targets + self.scored_targets


class CalibrationSettings(SeriesSettings):
    """A new array in each episode. Every target is scored."""

    scnr_db: Scnr = 10.0
    subarrays: Subarrays = 12
    vertical_subarrays: VerticalSubarrays = 5
    snapshots: SnapshotCount = 64
    covariance: Covariance = "known"
    elevation_cells: ElevationCells = 11
    labelled_targets: LabelledTargets = 8
    targets: int = Field(32, ge=1, le=100_000, description="Targets in an episode.")
    gain_error_db: GainError = 0.5
    phase_error_deg: PhaseError = 3.0
    max_heading_bias_deg: float = Field(
        0.5, ge=0, description="The heading's bias is uniform within this. At most 1°."
    )
    max_range_bias_m: float = Field(
        15.0, ge=0, description="The range's bias is uniform within this. At most 3 m a range bin."
    )

    @property
    def max_biases(self) -> tuple[float, float]:
        """In range and azimuth, as actions."""
        heading = math.radians(self.max_heading_bias_deg) / HALF_AZIMUTH_RAD
        return self.max_range_bias_m / (self.range_bins * BIN_M / 2), heading

    @model_validator(mode="after")
    def _inside_the_area(self) -> Self:
        for name, bias in zip(
            ("max_range_bias_m", "max_heading_bias_deg"), self.max_biases, strict=True
        ):
            if bias > MAX_BIAS + 1e-9:
                most = getattr(self, name) * MAX_BIAS / bias
                raise ValueError(f"{name} would move targets out of the area: use at most {most:g}")
        if self.labelled_targets > self.targets:
            raise ValueError(
                f"labelled_targets={self.labelled_targets} is more than targets={self.targets}"
            )
        return self


class SearchSettings(StapSettings):
    """One weak target, and a transmit beam to steer. `scnr_db` holds under the narrowest beam."""

    scnr_db: Scnr = -14.0
    cnr_db: Cnr = 0.0
    elevation_cells: ElevationCells = 1
    look_price_m: float = Field(
        10.0, ge=0, le=1e6, description="What one look costs, in metres of error."
    )
    max_looks: int = Field(
        32, ge=1, le=10_000, description="After this many looks, the next action commits."
    )


class CubeSettings(SiteSettings):
    """Coherent pulses from a moving platform, around the range of the site's constrained area."""

    pulses: int = Field(16, ge=1, le=128, description="M, the coherent pulses.")
    ranges: int = Field(128, ge=1, le=1024, description="Range cells of 30 m.")
    prf_hz: float = Field(4000.0, ge=100, le=100_000, description="Pulse repetition frequency.")
    speed_m_s: float = Field(90.0, ge=0, le=1000, description="The platform's speed.")
    crab_deg: float = Field(
        0.0, ge=-180, le=180, description="How far the velocity swings from the array's axis."
    )
    beam_azimuth_deg: float | None = Field(
        None, description="The transmit beam's bearing from north. Default: boresight."
    )
    clutter_spread_m_s: float = Field(
        0.1, ge=0, le=30, description="Standard deviation of wind-blown clutter's speed."
    )
    jammers: tuple[tuple[float, Decibels], ...] = Field(
        (), max_length=64, description="Noise jammers, each as `[azimuth_deg, jnr_db]`."
    )
    gain_error_db: GainError = 0.0
    phase_error_deg: PhaseError = 0.0
    targets: TargetCount | tuple[TargetCount, TargetCount] | None = Field(
        None,
        description="Targets drawn in the beam, or `[fewest, most]`. Default: 1 if none placed.",
    )
    target_snr_db: Decibels | tuple[Decibels, Decibels] = Field(
        0.0, description="A drawn target's SNR in one channel and pulse, or `[low, high]`."
    )
    max_target_speed_m_s: float = Field(
        25.0, ge=0, le=1000, description="A drawn target closes or recedes at up to this speed."
    )
    placed_targets: tuple[tuple[float, float, float, Decibels], ...] = Field(
        (),
        max_length=256,
        description="Each as `[range_m, azimuth_deg, closing_speed_m_s, snr_db]`.",
    )

    @property
    def target_counts(self) -> tuple[int, int]:
        """The fewest and the most targets that are drawn."""
        count = int(not self.placed_targets) if self.targets is None else self.targets
        return count if isinstance(count, tuple) else (count, count)

    @model_validator(mode="after")
    def _rising(self) -> Self:
        for name in ("targets", "target_snr_db"):
            if isinstance(span := getattr(self, name), tuple) and span[0] > span[1]:
                raise ValueError(f"{name}={list(span)} must have the lower first")
        return self
