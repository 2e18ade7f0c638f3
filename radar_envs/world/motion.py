"""Markov chains and the motion models that targets fly and filters assume (Sec III)."""

import math
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from radar_envs.compiled.algebra import Number, Vector
from radar_envs.compiled.jit import compiled
from radar_envs.compiled.records import (
    Array,
    Record,
    f8,
    zeros,
)
from radar_envs.compiled.series import sinc_and_versine
from radar_envs.world.classes import MotionModel

# The paper's one turning state is two models here, so that each is linear.
STRAIGHT, LEFT, RIGHT, HARD = range(4)
N_MODELS = 4
TURN_SIGNS = np.array([[0.0, 1.0, -1.0, 0.0]])
SILENCE = 0
N_SIGNALS = 4
DIPOLE_PEAK_GAIN = 1.641  # of a target's half-wave antenna

ByModel = Annotated[Array, "f8", 1, N_MODELS]  # one row, which loads as lanes


class Motion(Record):
    shares: ByModel
    transitions: Annotated[Array, "f8", N_MODELS, N_MODELS]  # [from, to]
    noise_psd: ByModel
    turn_rad_s: f8
    turn_limit_m_s2: f8


def transition_matrix(shares: Any, time_constant_s: float, step_s: float) -> NDArray[np.float64]:
    """The chain that redraws its state from `shares` once in each time constant, on average."""
    shares = np.asarray(shares) / np.sum(shares)
    memory = math.exp(-step_s / time_constant_s)
    return np.asarray(memory * np.eye(len(shares)) + (1 - memory) * shares)


def motion_record(model: MotionModel, step_s: float) -> Motion:
    straight, turning, hard = model.motion_shares
    # A model that never occurs keeps a trace of weight, so that its moments stay defined.
    shares = np.maximum([straight, turning / 2, turning / 2, hard], 1e-15)
    motion = zeros(1, Motion)[0]
    motion.shares = shares / shares.sum()
    motion.transitions = transition_matrix(shares, model.motion_time_s, step_s)
    motion.noise_psd = np.square([model.quiet_noise] * 3 + [model.hard_noise])
    motion.turn_rad_s = math.radians(model.turn_deg_s)
    motion.turn_limit_m_s2 = model.turn_limit_m_s2 or 1e9
    return motion


@compiled
def turn_rate_rad_s(motion: Motion, speed_m_s: float) -> float:
    return min(motion.turn_rad_s, motion.turn_limit_m_s2 / (speed_m_s + 1e-9))


@compiled
def coordinated_turn(rate_rad_s: Number, step_s: float) -> tuple[Vector, Vector]:
    """The rotations that take velocity to displacement and to the next velocity."""
    angle = rate_rad_s * step_s
    sinc, versine = sinc_and_versine(angle)
    displacement = sinc * step_s, versine * angle * step_s, step_s
    return displacement, (1.0 - versine * angle * angle, sinc * angle, 1.0)
