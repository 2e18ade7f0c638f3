"""The localization paper's Eq 3-7, written directly in NumPy."""

from collections.abc import Callable

import numpy as np

from radar_envs.stap.analysis import steering_vectors
from radar_envs.stap.subspace import covariances

SNAPSHOTS = 100


def direct_tensors(site: str = "O") -> Callable[[], np.ndarray]:
    """A function that draws one (5, 26, 21) tensor. Whatever depends only on the site is ready."""
    rng = np.random.default_rng(0)
    colourings = np.linalg.cholesky(covariances(site))
    grid = steering_vectors(np.linspace(20, 30, 26)[:, None], np.linspace(-4.1, -3.9, 21), site)
    steering = grid.reshape(-1, grid.shape[-1]).T.copy()

    def clutter_and_noise(colouring: np.ndarray) -> np.ndarray:
        white = rng.standard_normal((len(colouring), 2 * SNAPSHOTS)).view(complex)
        return colouring @ white / np.sqrt(2)

    def draw() -> np.ndarray:
        target_bin, direction = rng.integers(len(colourings)), rng.integers(steering.shape[1])
        heatmaps = []
        for range_bin, colouring in enumerate(colourings):
            z, y = clutter_and_noise(colouring), clutter_and_noise(colouring)
            if range_bin == target_bin:
                y += 25 * np.outer(
                    steering[:, direction], np.exp(2j * np.pi * rng.random(SNAPSHOTS))
                )
            values, vectors = np.linalg.eigh(z @ z.conj().T / SNAPSHOTS)
            whitener = vectors / np.sqrt(values) @ vectors.conj().T
            y_hat, a_hat = whitener @ y, whitener @ steering
            matched = np.sum(np.abs(a_hat.conj().T @ y_hat) ** 2, axis=1)
            energies = np.sum(np.abs(y_hat) ** 2, axis=0)
            heatmaps.append(matched / np.sum(np.abs(a_hat) ** 2, axis=0) / np.linalg.norm(energies))
        return np.array(heatmaps, np.float32).reshape(-1, *grid.shape[:2])

    return draw
