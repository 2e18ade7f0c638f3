"""One-way link budgets: ours against the targets, and an interceptor's against our radar."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from radar_envs.network.config import CommonSettings

BOLTZMANN_J_K = 1.380649e-23
LIGHT_M_S = 299_792_458.0
REFERENCE_TEMPERATURE_K = 290.0


def sensitivity_w(config: CommonSettings) -> float:
    """The power at which an ESM's SNR is 0 dB."""
    noise_w = BOLTZMANN_J_K * REFERENCE_TEMPERATURE_K * config.esm_bandwidth_mhz * 1e6  # Eq 15
    return noise_w * 10 ** ((config.esm_noise_figure_db + config.esm_loss_db) / 10)


def detectable_range_m(
    config: CommonSettings, radiated_w: ArrayLike, frequency_ghz: ArrayLike
) -> NDArray[np.float64]:
    """Where Eq 14's SNR falls to 0 dB, for power times transmit gain and an isotropic receiver."""
    wavelength_m = LIGHT_M_S / (np.asarray(frequency_ghz) * 1e9)
    return np.asarray(
        wavelength_m / (4 * np.pi) * np.sqrt(np.asarray(radiated_w) / sensitivity_w(config))
    )


def intercept_range_km(config: CommonSettings, radar_share: ArrayLike) -> NDArray[np.float64]:
    """Eq 5-6, at the mean power of a node that radiates for `radar_share` of the time."""
    radiated_w = np.asarray(config.radar_power_w) * 10 ** (config.radar_sidelobe_gain_db / 10)
    mean_w = radiated_w * np.asarray(radar_share)
    return detectable_range_m(config, mean_w, config.radar_frequency_ghz) / 1000
