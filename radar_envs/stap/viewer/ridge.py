"""A cube's clutter ridge, the notch that an adaptive filter cuts along it, and what is left."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from radar_envs.stap.space_time.cubes import Cube
from radar_envs.stap.space_time.detectors import angle_doppler_maps
from radar_envs.stap.space_time.vectors import sinr_loss
from radar_envs.stap.viewer.maps import TRUTH, decibels

_FREQUENCIES = np.linspace(-0.5, 0.5, 97)


def ridge_figure(cube: Cube, range_cell: int | None = None, **detector: Any) -> Figure:
    """One range cell, by default the first target's. Keywords go to `angle_doppler_maps`."""
    targets = cube.targets
    if range_cell is None:
        range_cell = round([*targets.range_cell, len(cube.samples) // 2][0])
    grid = _FREQUENCIES, _FREQUENCIES
    loss = sinr_loss(
        cube.covariance(range_cell),
        *grid,
        channels=cube.samples.shape[2],
        doppler_bins=detector.get("doppler_bins"),
    )
    spectrum = angle_doppler_maps(cube.samples, *grid, "matched").mean(axis=0)
    output = decibels(angle_doppler_maps(cube.samples, *grid, **detector)[range_cell])
    method = detector.get("method", "amf").upper()
    panels = (
        ("Matched filter, mean over range", decibels(spectrum), "magma", 0, "over the noise (dB)"),
        ("SINR loss, covariance known", decibels(loss), "viridis", -30, "dB"),
        (
            f"{method} at {cube.ranges_m[range_cell]:,.0f} m",
            output,
            "inferno",
            output.max() - 20,
            "dB",
        ),
    )
    figure = Figure((12, 3.3), layout="constrained")
    here = np.abs(targets.range_cell - range_cell) < 1
    for axes, (title, values, colours, low, unit) in zip(
        figure.subplots(1, 3), panels, strict=True
    ):
        image = axes.pcolormesh(*grid, values.T, cmap=colours, vmin=low, rasterized=True)
        figure.colorbar(image, label=unit)
        places = targets.spatial_frequency[here], targets.doppler_frequency[here]
        axes.plot(*places, "o", mfc="none", color=TRUTH, ms=16, mew=1.5)
        axes.set(xlabel="cycles a channel", ylabel="cycles a pulse", aspect="equal")
        axes.set_title(title, fontsize=10)
    return figure
