"""The settings of StapTracking, and the radar that they leave fixed."""

from typing import Self

from pydantic import Field, model_validator

from radar_envs.world.terrain import TerrainSettings

# The aircraft moves half a channel's spacing in each pulse, so the clutter ridge has slope 1.
SPEED_M_S, PRF_HZ, CHANNELS = 90.0, 4000.0, 16
TURN_RATE_DEG_S = 5.0
MAX_SCAN_DEG = 60.0
DWELL_PULSES = (8, 16, 32, 64, 128)
SETTLING_PULSES = 16  # lost before each dwell, to change mode and to wait for the far echoes
COURSES = 12
DOPPLER_BINS, TRAINING_CELLS = 3, 96
CLUTTER_SPREAD_M_S = 0.1
REFERENCE_RANGE_M, REFERENCE_GRAZING = 10_000.0, 0.1  # where `snr_db` and `cnr_db` hold


class TrackingSettings(TerrainSettings):
    """Vehicles in a disc around the scene's centre, 21.8 km from the terrain's origin."""

    duration_s: float = Field(480.0, gt=0, le=36_000, description="Length of an episode.")
    area_radius_m: float = Field(
        3000.0, ge=500, le=5000, description="Radius of the disc that the vehicles keep to."
    )
    vehicles: int = Field(
        3, ge=1, le=64, description="Mean number of vehicles. There are at most twice as many."
    )
    mean_stay_s: float = Field(1200.0, ge=10, description="Mean time before a vehicle leaves.")
    mean_drive_s: float = Field(120.0, ge=10, description="Mean time between a vehicle's stops.")
    mean_stop_s: float = Field(12.0, ge=0, le=1000, description="Mean length of a stop.")
    max_speed_m_s: float = Field(
        21.0, ge=1, le=25, description="Each vehicle's speed is between a third of this and this."
    )
    wander_deg: float = Field(
        10.0, ge=0, le=45, description="Standard deviation of a heading's change in one second."
    )
    platform_height_m: float = Field(
        800.0, ge=-400, le=8000, description="Height of the aircraft above sea level."
    )
    start_distance_m: float = Field(
        8000.0, ge=1000, le=30_000, description="Radius of the orbit that the aircraft starts on."
    )
    standoff_m: float = Field(
        6000.0,
        ge=0,
        description="The autopilot bends any course that would come nearer the centre.",
    )
    snr_db: float = Field(
        -3.0, ge=-40, le=40, description="A mean vehicle in one channel and pulse, at 10 km."
    )
    cnr_db: float = Field(
        20.0, ge=-60, le=40, description="Land at 10 km and a grazing angle of 0.1 rad, likewise."
    )
    false_alarm_probability: float = Field(
        1e-5, ge=1e-12, le=1e-4, description="In each range and Doppler cell of a dwell."
    )
    radar_share: float = Field(
        0.0125, ge=0.001, le=1, description="The share of the radar's time that this task gets."
    )
    beams: int = Field(24, ge=2, le=128, description="Beam positions, spread across the area.")
    gospa_cutoff_m: float = Field(
        150.0, ge=10, le=2000, description="GOSPA's c. A missed or false vehicle costs half."
    )
    reference_gospa_m: float = Field(
        0.0, ge=0, description="Taken off GOSPA in the reward. Every return moves by one constant."
    )

    @property
    def track_slots(self) -> int:
        return 2 * self.vehicles + 4

    @property
    def dwells_s(self) -> tuple[float, ...]:
        """The time that passes in a step, for each dwell."""
        return tuple(
            (pulses + SETTLING_PULSES) / PRF_HZ / self.radar_share for pulses in DWELL_PULSES
        )

    @model_validator(mode="after")
    def _starts_outside(self) -> Self:
        if self.start_distance_m < self.standoff_m:
            raise ValueError(
                f"start_distance_m={self.start_distance_m:g} is inside"
                f" standoff_m={self.standoff_m:g}"
            )
        return self
