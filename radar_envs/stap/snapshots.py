"""The raw returns behind a look, which the simulator itself never forms."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from radar_envs.compiled.devices import on_host
from radar_envs.compiled.jit import compiled, kernel
from radar_envs.compiled.random import subkey
from radar_envs.compiled.records import Records
from radar_envs.settings import check_batch_size
from radar_envs.stap import kernels
from radar_envs.stap.array import Radar
from radar_envs.stap.matrices import Matrix, as_complex
from radar_envs.stap.scene import Scene
from radar_envs.stap.state import Scratch, Sites, World


class Snapshots(NamedTuple):
    """An observation and its returns, of shape (worlds, bins, L, K), in units of the noise."""

    observation: NDArray[np.float32]
    test: NDArray[np.complex128]  # Eq 4, with the target
    training: NDArray[np.complex128]  # Eq 3, without


def raw_snapshots(env: Any) -> Snapshots:
    """The returns behind an environment's present observation. A single one has no world axis."""
    simulator = on_host(env.unwrapped.simulator)
    simulator.require_reset()
    if not hasattr(simulator, "scene"):
        raise ValueError("only the tasks that observe NAMF heatmaps have raw snapshots")
    batch = Snapshots(simulator.observe(), *last_returns(simulator.scene))
    return batch if hasattr(env, "num_envs") else Snapshots(*(part[0] for part in batch))


def last_returns(scene: Scene) -> tuple[NDArray[np.complex128], NDArray[np.complex128]]:
    """Test and training snapshots that give each world's last tensor; zero before any look."""
    config, scratch = scene.config, scene.scratch()
    bins, channels, count = config.range_bins, config.channels, config.snapshots
    check_batch_size(len(scene.worlds), 32 * bins * channels * count)
    test, training = np.zeros((2, len(scene.worlds), bins, channels, count), complex)
    drawn = tuple(
        np.zeros((bins, *like.shape), np.float32)
        for like in (scratch.work.snapshots, scratch.work.product, scratch.whitener)
    )
    for index in np.flatnonzero(scene.tensors.any(axis=(1, 2, 3))).tolist():
        world = scene.worlds[index]
        _redraw_stap_look(
            drawn, scene.worlds, index, scene.corrections, scene.sites, scene.radar, scratch
        )
        rows, factors, whiteners = (as_complex(each)[..., :channels] for each in drawn)
        colouring = np.linalg.inv(whiteners[:, :channels]) / np.sqrt(2)
        rng = np.random.default_rng([int(world.key), world.draws])
        # The look left out the target's phase, which Eq 7 ignores and another filter need not.
        phases = np.exp(2j * np.pi * rng.random(count))
        test[index] = colouring @ rows[:, :count].conj().mT * phases
        white = rng.standard_normal((bins, count, 2 * channels)).view(complex)
        if config.covariance == "estimated":
            white = _with_factor(white, np.triu(factors[:, : min(channels, count)]))
        training[index] = colouring @ white.conj().mT
    return test, training


def _with_factor(white: NDArray[Any], factors: NDArray[Any]) -> NDArray[Any]:
    """White rows whose QR factor is given. Q is independent of it, so they are still white."""
    basis, own = np.linalg.qr(white)
    return basis * np.sign(np.diagonal(own, 0, 1, 2))[:, None] @ factors


@kernel
def _redraw_stap_look(
    out: tuple[NDArray[np.float32], ...],
    worlds: Records[World],
    index: int,
    corrections: NDArray[np.float32],
    sites: Sites,
    radar: Radar,
    scratch: Scratch,
) -> None:
    """Each bin's whitened snapshots, Bartlett factor and whitener, from the last look's stream."""
    world = worlds[index]
    scratch.stream[0] = subkey(world.key, world.draws - 1)
    power = kernels.aim_at_target(world, sites, radar, scratch)
    for range_bin in range(radar.range_bins):
        whitener = kernels.bin_whitener(world, sites, radar, scratch, range_bin)
        kernels.draw_bin(world, power, whitener, radar, scratch, range_bin)
        if radar.has_channel_errors:
            whitener = kernels.with_channel_errors(scratch.whitener, whitener, corrections[index])
        _copy(out[0][range_bin], scratch.work.snapshots)
        _copy(out[1][range_bin], scratch.work.product)
        _copy(out[2][range_bin], whitener)


@compiled
def _copy(out: Matrix, matrix: Matrix) -> None:
    for plane in range(2):
        for row in range(out.shape[1]):
            for column in range(out.shape[2]):
                out[plane, row, column] = matrix[plane, row, column]
