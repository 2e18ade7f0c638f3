"""The kinds of target: how each moves, and what it emits."""

import math
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field


def _sums_to_one(shares: tuple[float, ...]) -> tuple[float, ...]:
    if min(shares) < 0 or not math.isclose(sum(shares), 1, abs_tol=1e-3):
        raise ValueError("shares must be at least 0 and sum to 1")
    return tuple(shares)


MotionShares = Annotated[tuple[float, float, float], AfterValidator(_sums_to_one)]
SignalShares = Annotated[tuple[float, float, float, float], AfterValidator(_sums_to_one)]
Positive = Annotated[float, Field(gt=0)]


class MotionModel(BaseModel):
    """A Markov chain over flying straight, turning and manoeuvring hard (Sec III-C)."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    motion_shares: MotionShares = Field(description="Time spent straight, turning and hard.")
    motion_time_s: float = Field(5.0, gt=0, description="Time constant of the motion chain.")
    turn_deg_s: float = Field(ge=0, le=90, description="Turn rate, to the left or right.")
    turn_limit_m_s2: float | None = Field(
        None, gt=0, description="Greatest lateral acceleration: fast targets then turn slower."
    )
    quiet_noise: float = Field(
        ge=0, le=100, description="√PSD of acceleration when straight or turning, in m/s^1.5."
    )
    hard_noise: float = Field(ge=0, le=100, description="√PSD when manoeuvring hard, in m/s^1.5.")


class TargetClass(MotionModel):
    """A kind of target: how it moves and what it emits (Sec III)."""

    name: str
    abundance: float = Field(1.0, gt=0, description="Frequency relative to the other classes.")
    speed_m_s: float = Field(ge=0, le=1000, description="Speed at birth.")
    altitude_m: tuple[Positive, Positive] = Field((100, 1000), description="Band at birth.")
    signal_shares: SignalShares = Field(description="Time spent silent and on each signal.")
    signal_time_s: float = Field(2.0, gt=0, description="Time constant of the emission chain.")
