"""Tables of what the adaptive filter leaves of a vehicle, which spare each step its cube.

They hold for even ground. With the ridge's slope at 1, steering the beam only slides the picture
along the ridge, so one table serves every beam.
"""

import functools
import math

import numpy as np
from numpy.typing import NDArray

from radar_envs.compiled.jit import compiled
from radar_envs.runs.library_threads import library_threads
from radar_envs.stap.airborne import settings
from radar_envs.stap.airborne.settings import CHANNELS, DOPPLER_BINS, DWELL_PULSES, TRAINING_CELLS
from radar_envs.stap.array import WAVELENGTH_M, beam_gain, line_gain
from radar_envs.stap.config import ARRAY_COLUMNS
from radar_envs.stap.space_time.thresholds import detection_probability, detection_threshold
from radar_envs.stap.space_time.vectors import clutter_lags, doppler_filters, lag_indices, tones

Table = NDArray[np.float32]

DIMENSIONS = DOPPLER_BINS * CHANNELS
ELEMENTS = ARRAY_COLUMNS // CHANNELS
BLIND_SPEED_M_S = WAVELENGTH_M * settings.PRF_HZ / 2
NULL_RAD = 2 * math.pi / ARRAY_COLUMNS  # from the beam's peak to its first null, as a phase step
BEAMWIDTH_RAD = 0.886 * NULL_RAD
MEAN_STRADDLE = 7 / 12  # of the power that stays in the nearer range cell

_FREQUENCIES = 128  # to a cycle, in Doppler and across the beam alike
_OFFSETS = _FREQUENCIES // CHANNELS  # from the peak to the null
_LOWEST_CNR_DB, _CNR_STEP_DB, _CNRS = -20.0, 5.0, 17
_LOWEST_DB, _LEVELS = -40.0, 101  # a decibel apart


@functools.cache
@library_threads(1)
def sinr_loss_table() -> Table:
    """By dwell, CNR, offset from the beam's peak, and closing speed over the ground."""
    across_rad = np.linspace(-np.pi, np.pi, 1536, endpoint=False)
    power = beam_gain(across_rad, ARRAY_COLUMNS) * line_gain(across_rad, ELEMENTS)
    ridge = across_rad * ELEMENTS / (2 * np.pi)
    spread = settings.CLUTTER_SPREAD_M_S / BLIND_SPEED_M_S
    offsets = np.arange(-_OFFSETS, _OFFSETS + 1)
    beams = tones(offsets / _FREQUENCIES, CHANNELS).T / math.sqrt(CHANNELS)
    own_bin = slice(DOPPLER_BINS // 2 * CHANNELS, (DOPPLER_BINS // 2 + 1) * CHANNELS)
    cnrs = 10 ** ((_LOWEST_CNR_DB + _CNR_STEP_DB * np.arange(_CNRS)) / 10)
    half = np.arange(_FREQUENCIES // 2 + 1) / _FREQUENCIES
    table = np.empty((len(DWELL_PULSES), _CNRS, len(offsets), _FREQUENCIES + 1), np.float32)
    for dwell, pulses in enumerate(DWELL_PULSES):
        lags = clutter_lags(power / power.sum(), ridge, ridge, pulses, CHANNELS, spread)
        filters = doppler_filters(half, pulses, DOPPLER_BINS)
        left = filters.reshape(-1, pulses) @ lags[lag_indices(pulses)].reshape(pulses, -1)
        by_lag = filters.conj()[:, None] @ left.reshape(len(half), DOPPLER_BINS, pulses, -1)
        reduced = by_lag[..., lag_indices(CHANNELS)].transpose(0, 1, 3, 2, 4)
        values, vectors = np.linalg.eigh(reduced.reshape(-1, DIMENSIONS, DIMENSIONS))
        parts = np.abs(vectors[:, own_bin].conj().mT @ beams) ** 2
        loss = 1 / (1 + cnrs[:, None] * values[:, None].clip(0)) @ parts
        loss = np.concatenate(
            [loss, loss[-2:0:-1, :, ::-1]]
        )  # negative Doppler is the mirror image
        for column, offset in enumerate(offsets):
            table[dwell, :, column] = loss[
                (np.arange(_FREQUENCIES + 1) + offset) % _FREQUENCIES, :, column
            ].T
    return table


def amf_threshold(false_alarm_probability: float) -> float:
    return detection_threshold(
        false_alarm_probability, dimensions=DIMENSIONS, training_cells=TRAINING_CELLS
    )


@functools.lru_cache(maxsize=8)
def detection_table(false_alarm_probability: float) -> Table:
    """The AMF's probability of detecting a Swerling I target, by its SINR."""
    return detection_probability(
        _LOWEST_DB + np.arange(_LEVELS),
        false_alarm_probability,
        dimensions=DIMENSIONS,
        training_cells=TRAINING_CELLS,
        fluctuating=True,
    ).astype(np.float32)


def search_table(config: settings.TrackingSettings) -> Table:
    """The probability of detecting a visible vehicle of unknown velocity, by dwell and its SNR."""
    speeds = config.max_speed_m_s * np.linspace(1 / 3, 1, 9)[1::2, None]
    closing = speeds * np.cos((np.arange(16) + 0.5) * np.pi / 32)
    level = int(np.clip(round((config.cnr_db - _LOWEST_CNR_DB) / _CNR_STEP_DB), 0, _CNRS - 1))
    columns = np.rint(closing.ravel() / BLIND_SPEED_M_S * _FREQUENCIES).astype(int)
    gains = sinr_loss_table()[:, level, _OFFSETS, columns] * np.array(DWELL_PULSES)[:, None]
    levels = np.arange(_LEVELS)
    shifted = levels[:, None] + 10 * np.log10(gains * CHANNELS * MEAN_STRADDLE)[:, None]
    found = np.interp(shifted, levels, detection_table(config.false_alarm_probability))
    moving = config.mean_drive_s / (config.mean_drive_s + config.mean_stop_s)
    return (moving * found.mean(axis=2)).astype(np.float32)


@compiled
def cnr_level(cnr: float) -> float:
    """Where a clutter-to-noise ratio lies along its axis of the table."""
    level = (10 * math.log10(cnr + 1e-30) - _LOWEST_CNR_DB) / _CNR_STEP_DB
    return min(max(level, 0.0), _CNRS - 1.001)


@compiled
def sinr_gain(
    table: Table, dwell: int, level: float, off_beam_rad: float, closing_m_s: float
) -> float:
    """The output SINR over the SNR in one channel and pulse, inside the beam's nulls."""
    offset = int(off_beam_rad / NULL_RAD * _OFFSETS + _OFFSETS + 0.5)
    cycles = closing_m_s / BLIND_SPEED_M_S
    speed = min((cycles - math.floor(cycles)) * _FREQUENCIES, _FREQUENCIES - 1e-6)
    weaker = between(table[dwell, int(level), offset], speed)
    stronger = between(table[dwell, int(level) + 1, offset], speed)
    return (weaker + (stronger - weaker) * (level - int(level))) * CHANNELS * DWELL_PULSES[dwell]


@compiled
def by_decibels(table: Table, ratio: float) -> float:
    """Look a power ratio up in `detection_table` or a row of `search_table`."""
    return between(table, decibel_level(ratio))


@compiled
def decibel_level(ratio: float) -> float:
    return min(max(10 * math.log10(ratio + 1e-30) - _LOWEST_DB, 0.0), _LEVELS - 1.001)


@compiled
def between(row: Table, place: float) -> float:
    whole = int(place)
    return row[whole] + (row[whole + 1] - row[whole]) * (place - whole)
