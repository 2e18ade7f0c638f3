"""The reproduction's figures."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import ScalarFormatter

from radar_envs.stap.analysis import clutter_map
from radar_envs.stap.geometry import BIN_M, SITES_M
from radar_envs.stap.subspace import fixed_scene
from radar_envs.stap.terrain import load_terrain
from radar_envs.stap.viewer.maps import AREA, decibels, draw_site, draw_terrain

_STYLES = {
    "peak": "C0o-",
    "interpolated-peak": "C9.:",
    "cnn": "C3s-",
    "cnn-fsl": "C1^--",
    "posterior-net": "k.-",
}
_COMPASS = ("NW", "N", "NE", "W", "O", "E", "SW", "S", "SE")


def scene_map(place: dict[str, Any]) -> Figure:
    """Figure 1: the nine platforms and their constrained areas, and the clutter seen from O."""
    figure = Figure((10, 4.7), layout="constrained")
    relief, echo = figure.subplots(1, 2, sharex=True, sharey=True)
    origin = fixed_scene("O", place)
    draw_terrain(relief, load_terrain(origin.config))
    depth_m = origin.config.range_bins * BIN_M
    for name in reversed(SITES_M):
        site = fixed_scene(name, place).sites.layout[0]
        draw_site(relief, site, depth_m, AREA if name == "O" else "darkorange")
    ground = clutter_map("O", (1500, 32_000), **place)
    power_db = decibels(ground.peak_cnr)
    low_db, high_db = np.percentile(power_db[ground.peak_cnr > 0], [8, 99.9]).round()
    corners_km = ground.east_m / 1000, ground.north_m / 1000
    mesh = echo.pcolormesh(*corners_km, power_db[:-1, :-1], cmap="magma", vmin=low_db, vmax=high_db)
    draw_site(echo, origin.sites.layout[0], depth_m, "cyan")
    figure.colorbar(mesh, label="clutter-to-noise with the beam on the patch (dB)", shrink=0.9)
    relief.set(title="Sites and their constrained areas; O in red", ylabel="north of O (km)")
    echo.set(title="Clutter seen from O; shadows in black", facecolor="black")
    for axes in (relief, echo):
        axes.set(xlim=(-2, 22), ylim=(-2, 22), aspect="equal", xlabel="east of O (km)")
    return figure


def errors_by_site(errors: pd.DataFrame) -> Figure:
    """Figure 3, with each site where it lies on the compass."""
    figure = Figure((10, 8), layout="constrained")
    panels = figure.subplots(3, 3, sharex=True, sharey=True).ravel()
    for panel, site in zip(panels, _COMPASS, strict=True):
        for policy, style in _STYLES.items():
            rows = errors[(errors["site"] == site) & (errors["policy"] == policy)]
            line = rows["scnr_db"], rows["error_m"], rows["error_half_width_m"]
            panel.errorbar(*line, fmt=style, ms=4, lw=1, label=policy)
        panel.set(title=site, yscale="log")
        panel.set_yticks([10, 20, 50, 100, 200, 500, 1000])
        panel.yaxis.set_major_formatter(ScalarFormatter())
        panel.grid(alpha=0.3)
    panels[4].legend(frameon=False, fontsize=8)
    figure.supxlabel("mean output SCNR (dB)")
    figure.supylabel("mean error (m), with 95% intervals")
    return figure


def chordal_against_gain(
    table: pd.DataFrame, displacements: pd.DataFrame, correlations: pd.DataFrame, rank: int
) -> Figure:
    """Gain against chordal distance at the rule's rank, and their correlation at every rank."""
    figure = Figure((10, 4), layout="constrained")
    scatter, by_rank = figure.subplots(1, 2)
    column = f"chordal_rank_{min(rank, len(correlations) - 1)}"
    scatter.plot(displacements[column], displacements["gain"], ".", color="0.6", label="random")
    scatter.plot(table[column], table["gain"], "C3o", label="Table III's sites")
    for _, row in table.iterrows():
        place = row[column], row["gain"]
        scatter.annotate(row["site"], place, xytext=(4, 3), textcoords="offset points", color="C3")
    scatter.set(
        xlabel=f"chordal distance to O at rank {rank}", ylabel="CNN's gain over peak at 20 dB"
    )

    distance, chordal = correlations.iloc[0], correlations.iloc[1:]
    ranks = np.arange(1, len(chordal) + 1)
    by_rank.vlines(ranks, chordal["low"], chordal["high"], "0.4")
    by_rank.plot(ranks, chordal["spearman"], "o", color="0.4", label="random, with 95% interval")
    by_rank.plot(ranks, chordal["spearman_eight_sites"], "C3x", label="Table III's sites")
    by_rank.axhline(distance["spearman"], color="C0", ls="--", label="plain distance moved, random")
    by_rank.axhline(0, color="black", lw=0.6)
    by_rank.set(
        xlabel="clutter rank", ylabel="Spearman's ρ with the gain", ylim=(-1, 1), xticks=ranks
    )
    for panel in (scatter, by_rank):
        panel.legend(fontsize=8)
        panel.grid(alpha=0.3)
    return figure
