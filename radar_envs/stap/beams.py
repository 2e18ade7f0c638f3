"""StapSearch's kernels: point the transmit beam, and add a look to the evidence."""

import math

import numpy as np
from numpy.typing import NDArray

from radar_envs.compiled.jit import compiled, kernel
from radar_envs.compiled.records import Records
from radar_envs.stap.array import Radar, beam_gain, line_gain, phase_steps
from radar_envs.stap.config import ARRAY_COLUMNS
from radar_envs.stap.kernels import MEAN_LOG_LOSS
from radar_envs.stap.namf import cell_action
from radar_envs.stap.positions import Site, action_azimuth_rad
from radar_envs.stap.search import MAX_SENSITIVITY, Action, Plane, beam_columns
from radar_envs.stap.state import Indices, World

Singles = NDArray[np.float32]


@kernel
def point_stap_beams(
    worlds: Records[World], which: Indices, actions: NDArray[np.float64], layout: Records[Site]
) -> None:
    for index in which:
        point_beam(worlds[index], layout[worlds[index].site], actions[index])


@compiled
def point_beam(world: World, site: Site, action: NDArray[np.float64]) -> None:
    world.beam_rad = _across_rad(site, action[Action.BEAM_AZIMUTH.value])
    world.beam_columns = beam_columns(action[Action.BEAM_WIDTH.value])
    off_beam_rad = _across_rad(site, world.apparent[1]) - world.beam_rad
    world.beam_gain = beam_gain(off_beam_rad, world.beam_columns)


@compiled
def _across_rad(site: Site, azimuth: float) -> float:
    """The phase step towards an azimuth that is given as an action."""
    return phase_steps(site, action_azimuth_rad(azimuth), site.elevation_rad)[0]


@kernel
def record_stap_looks(
    planes: Singles,
    tensors: Singles,
    sinr_losses: Singles,
    worlds: Records[World],
    which: Indices,
    layout: Records[Site],
    radar: Radar,
    no_target_mean: float,
) -> None:
    for index in which:
        world = worlds[index]
        look = tensors[index], sinr_losses[index]
        record_look(planes[index], look, world, layout[world.site], radar, no_target_mean)


@compiled
def record_look(
    planes: Singles,
    look: tuple[Singles, Singles],
    world: World,
    site: Site,
    radar: Radar,
    no_target_mean: float,
) -> None:
    """Update every plane but `PROGRESS`, from a look's tensor and its cells' SINR losses."""
    tensor, sinr_losses = look
    for cell in range(radar.azimuth_cells):
        across_rad = _across_rad(site, cell_action(cell, radar.azimuth_cells))
        gain = site.target_power * math.exp(MEAN_LOG_LOSS)
        gain *= beam_gain(across_rad - world.beam_rad, world.beam_columns)
        gain *= line_gain(across_rad, ARRAY_COLUMNS // radar.columns)
        for range_bin in range(radar.range_bins):
            heat = min(_mean(tensor[range_bin, cell]), math.sqrt(radar.snapshots))
            sensitivity = gain * _mean(sinr_losses[range_bin, cell])
            sensitivity = min(max(sensitivity, 0.0), MAX_SENSITIVITY)
            excess = heat / no_target_mean - 1
            planes[Plane.NAMF.value, range_bin, cell] = heat
            planes[Plane.SENSITIVITY.value, range_bin, cell] = sensitivity
            planes[Plane.EVIDENCE.value, range_bin, cell] += sensitivity * excess
            planes[Plane.EXPOSURE.value, range_bin, cell] += sensitivity**2


@compiled
def _mean(values: Singles) -> float:
    total = 0.0
    for index in range(len(values)):
        total += values[index]
    return total / len(values)
