"""The fast heatmaps against Eq 3-10 as the paper writes them."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import linalg, stats

from radar_envs.stap import covariances, labelled_tensors, namf_tensor
from radar_envs.stap.config import StapSettings
from radar_envs.stap.geometry import SITES_M
from radar_envs.stap.scene import Scene
from radar_envs.tasks import find_task

WAVENUMBER = 2 * np.pi * 10e9 / 299_792_458


def steering(config, site, azimuth_rad, elevation_rad):
    """Every element's response to a plane wave, averaged over each subarray."""
    across = np.cos(elevation_rad) * np.sin(azimuth_rad - site["boresight_rad"])
    up = np.sin(elevation_rad) - np.sin(site["tilt_rad"])
    path_m = 0.015 * (np.arange(48) * across + np.arange(5)[:, None] * up)
    elements = np.exp(1j * WAVENUMBER * path_m)
    rows, columns = config.vertical_subarrays, config.subarrays
    return elements.reshape(rows, 5 // rows, columns, 48 // columns).mean(axis=(1, 3)).ravel()


def steering_grid(config, site):
    elevations = np.linspace(-0.1, 0.1, config.elevation_cells) * (config.elevation_cells > 1)
    return np.transpose(
        [
            steering(config, site, azimuth, site["elevation_rad"] + np.radians(elevation))
            for azimuth in np.radians(np.linspace(20, 30, config.azimuth_cells))
            for elevation in elevations
        ]
    )


def equation_seven(y, sigma, grid):
    values, vectors = np.linalg.eigh(sigma)
    root = vectors / np.sqrt(values) @ vectors.conj().T
    y_hat, a_hat = root @ y, root @ grid
    top = np.linalg.norm(a_hat.conj().T @ y_hat, axis=1) ** 2
    energies = np.diag(y_hat.conj().T @ y_hat)
    return top / (np.linalg.norm(a_hat, axis=0) ** 2 * np.linalg.norm(energies))


def draw_clutter(rng, root, count):
    return root @ rng.standard_normal((len(root), 2 * count)).view(complex) / np.sqrt(2)


def check_same_snapshots(seed, strength, **keywords):
    rng, config = np.random.default_rng(seed), StapSettings(**keywords)
    site = Scene(config, 1).sites.layout[0]
    grid, snapshots, estimates = steering_grid(config, site), [], []
    for sigma in covariances(**keywords):
        root = linalg.sqrtm(sigma)
        z, y = (draw_clutter(rng, root, config.snapshots) for _ in range(2))
        phases = np.exp(2j * np.pi * rng.random(config.snapshots))
        snapshots.append(y + strength * np.outer(grid[:, rng.integers(grid.shape[1])], phases))
        estimates.append(z @ z.conj().T / config.snapshots)
    direct = [equation_seven(*pair, grid) for pair in zip(snapshots, estimates, strict=True)]
    del keywords["snapshots"]
    fast = namf_tensor(snapshots, estimates, **keywords)
    np.testing.assert_allclose(fast.reshape(len(direct), -1), direct, rtol=2e-3, atol=2e-4)


@pytest.mark.parametrize("strength", [0, 25])
@pytest.mark.parametrize("site", ["O", "SE"])
def test_same_snapshots_give_equation_seven(site, strength):
    check_same_snapshots(0, strength, site=site, snapshots=100)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(
    subarrays=st.sampled_from([2, 3, 6, 16, 24]),
    vertical_subarrays=st.sampled_from([1, 5]),
    spare=st.integers(10, 40),
    azimuth_cells=st.integers(2, 19),
    elevation_cells=st.integers(1, 4),
)
def test_any_array_and_grid_give_equation_seven(spare, **sizes):
    count = sizes["subarrays"] * sizes["vertical_subarrays"] + spare
    check_same_snapshots(spare, 3, snapshots=count, range_bins=2, **sizes)


@pytest.mark.parametrize(
    "keywords",
    [
        {"scnr_db": -5},
        {"scnr_db": 10, "snapshots": 18, "site": "E"},
        {"scnr_db": 0, "covariance": "known", "snapshots": 7},
        {"scnr_db": 0, "subarrays": 3, "vertical_subarrays": 5, "snapshots": 22},
    ],
)
def test_shortcuts_match_the_direct_draw_in_distribution(keywords):
    n, rng = 1500, np.random.default_rng(1)
    keywords = {"range_bins": 2, "azimuth_cells": 6, "elevation_cells": 1, **keywords}
    config = StapSettings(**keywords)
    scene, which = Scene(config, n), np.arange(n)
    scene.start(which, which.astype(np.uint64))
    scene.worlds["apparent"], scene.worlds["rcs"] = (-0.2, 0.6, 0.5), 1.3
    scene.look(which)
    fast = scene.tensors.reshape(n, -1)

    site = scene.sites.layout[0]
    grid = steering_grid(config, site)
    echo = steering(config, site, np.radians(28), site["elevation_rad"] + np.radians(0.05))
    echo *= np.sqrt(1.3 * site["target_power"] * 10 ** (config.scnr_db / 10))
    sigmas = covariances(**keywords)
    roots, direct = [linalg.sqrtm(sigma) for sigma in sigmas], []
    for _ in range(n):
        signal = np.outer(echo, np.exp(2j * np.pi * rng.random(config.snapshots)))
        for chip, sigma, root in zip((0.7, 0.3), sigmas, roots, strict=True):
            z, w = (draw_clutter(rng, root, config.snapshots) for _ in range(2))
            used = sigma if config.covariance == "known" else z @ z.conj().T
            direct.append(equation_seven(chip * signal + w, used, grid))
    direct = np.reshape(direct, (n, -1))

    assert stats.ks_2samp(fast, direct).pvalue.min() > 1e-4
    np.testing.assert_allclose(np.corrcoef(fast.T), np.corrcoef(direct.T), atol=0.14)


def test_no_target_mean():
    known = labelled_tensors(400, scnr_db=-60, covariance="known").tensors.mean()
    estimated = labelled_tensors(400, scnr_db=-60).tensors.mean()
    assert known == pytest.approx(100 / np.sqrt(100 * 16 * 17), rel=0.005)
    assert estimated == pytest.approx(known * 101 / 86, rel=0.015)


def test_a_strong_target_approaches_the_bound():
    peaks = labelled_tensors(100, scnr_db=60, azimuth_cells=401).tensors.max(axis=(1, 2, 3))
    assert peaks.min() > 9.95
    assert peaks.max() <= 10


@pytest.mark.parametrize("site", [*SITES_M, (4000, -2500)])
def test_measured_output_scnr(site):
    """Eq 8-10, from the targets' positions and the site's Σ alone."""
    n, config = 6000, StapSettings(site=site, scnr_db=5)
    scene = Scene(config, n)
    scene.start(np.arange(n), np.arange(n, dtype=np.uint64))
    layout, inverses = scene.sites.layout[0], np.linalg.inv(covariances(site))
    ranges, azimuths, _ = scene.worlds["target"].T
    table = np.linspace(-1, 1, 201)
    echoes = np.array(
        [steering(config, layout, np.radians(25 + 5 * at), layout["elevation_rad"]) for at in table]
    )
    gains = np.einsum("ai,bij,aj->ba", echoes.conj(), inverses, echoes).real
    own_bin, within = np.divmod((ranges + 1) * 2.5, 1)
    power = layout["target_power"] * 10**0.5 * scene.worlds["rcs"] * (1 - abs(within - 0.5)) ** 2
    scnr_db = 10 * np.log10(
        power * gains[own_bin.astype(int), np.rint(100 * azimuths + 100).astype(int)] / 16
    )
    assert scnr_db.mean() == pytest.approx(5, abs=0.2)
    scene.look(np.arange(50))
    np.testing.assert_allclose(scene.worlds["scnr_db"][:50], scnr_db[:50], atol=0.4)


def test_search_scnr_holds_under_the_narrowest_beam():
    search = find_task("radar/StapSearch-v0").build(8000, scnr_db=-3)
    search.reset(list(range(8000)))
    actions = np.full((8000, 6), -1.0)
    actions[:, 3] = search.scene.worlds["target"][:, 1]
    search.step(actions)
    assert search.scene.worlds["scnr_db"].mean() == pytest.approx(-3, abs=0.2)
