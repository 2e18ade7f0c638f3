"""The convolutional networks, and every supervised network by its name."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from radar_baselines.stap.in_context import InContextNet
from radar_baselines.stap.locator import Locator
from radar_baselines.stap.median import Floats, geometric_median
from radar_envs.extras import needs_extra
from radar_envs.stap.config import StapSettings
from radar_envs.stap.estimation import no_target_mean
from radar_envs.stap.geometry import cell_actions

with needs_extra("train"):
    import torch
    from torch import Tensor, nn


class Cnn(Locator):
    """The paper's regression network (Sec IV), with the range bins as channels."""

    kind = "cnn"

    def __init__(self, config: StapSettings) -> None:
        super().__init__(config)
        bins, *cells = config.tensor_shape
        if min(cells) < 10:
            raise ValueError("the cnn needs at least 10 azimuth_cells and 10 elevation_cells")
        rows, columns = (((size - 2) // 2 - 2) // 2 for size in cells)
        self.blocks = nn.Sequential(
            _ChannelsLast(), *_block(bins, 32), *_block(32, 64), nn.Flatten()
        )
        self.head = nn.Sequential(nn.Linear(64 * rows * columns, 20), nn.ReLU(), nn.Linear(20, 3))

    def forward(self, inputs: Tensor) -> Tensor:
        return self.head(self.blocks(inputs))

    def loss(self, inputs: Tensor, actions: Tensor) -> Tensor:
        return self.error_m(self(inputs), actions).mean()

    def answer(self, inputs: Tensor) -> Floats:
        return self(inputs).cpu().numpy()


class _ChannelsLast(nn.Module):
    """Convolutions, batch norm and pooling with few channels are much faster in this layout."""

    def forward(self, inputs: Tensor) -> Tensor:
        return inputs.contiguous(memory_format=torch.channels_last)


def _block(inputs: int, outputs: int) -> list[nn.Module]:
    return [nn.Conv2d(inputs, outputs, 3), nn.BatchNorm2d(outputs), nn.ReLU(), nn.MaxPool2d(2)]


class PosteriorNet(Locator):
    """A probability for each range-azimuth cell, and a Gaussian for the position inside it."""

    kind = "posterior-net"
    centres: Tensor
    cell_size: Tensor

    def __init__(self, config: StapSettings, width: int = 32) -> None:
        super().__init__(config)
        ranges, azimuths, elevations = cell_actions(config.tensor_shape)
        centres = np.stack(np.broadcast_arrays(ranges[:, None], azimuths, 0.0))
        self.register_buffer("centres", torch.tensor(centres, dtype=torch.float32), False)
        cell_size = torch.tensor([2 / len(ranges), 2 / (len(azimuths) - 1), 2.0])
        self.register_buffer("cell_size", cell_size[:, None], False)
        self._mean_and_slope = np.float32(
            np.stack([np.ones_like(elevations), elevations], 1) / len(elevations)
        )
        self.stem = nn.Sequential(_ChannelsLast(), nn.Conv2d(6, width, (3, 5), padding="same"))
        self.blocks = nn.ModuleList(_Residual(width, dilation) for dilation in (1, 2, 4, 1))
        self.head = nn.Conv2d(width, 7, 1)

    def prepare(self, tensors: NDArray[np.float32]) -> NDArray[np.float32]:
        """A heatmap is all but linear in elevation, so its mean and slope there say it all."""
        mean, slope = (tensors.reshape(-1, tensors.shape[3]) @ self._mean_and_slope).T.reshape(
            2, *tensors.shape[:3]
        )
        mean = np.maximum(mean, 1e-4)
        headroom = np.maximum(1 - mean / self.config.snapshots**0.5, 1e-4)
        level = np.log(mean / no_target_mean(self.config))
        faint = 4 * np.tanh(1.5 * level)  # magnifies the ripples that a weak target makes
        return np.stack([level, faint, np.log(headroom), np.arcsinh(3000 * slope / mean)], axis=1)

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Logits (batch, cells), and means and spreads as actions (batch, 3, cells)."""
        places = self.centres[:2].expand(len(inputs), -1, -1, -1)
        features = self.stem(torch.cat([inputs, places], dim=1))
        for block in self.blocks:
            features = block(features)
        outputs = self.head(features).flatten(2)
        means = self.centres.flatten(1) + self.cell_size * outputs[:, 1:4] / 4
        spreads = self.cell_size * (0.005 + 0.5 * outputs[:, 4:].sigmoid())
        return 4 * outputs[:, 0], means, spreads

    def loss(self, inputs: Tensor, actions: Tensor) -> Tensor:
        """The negative log-likelihood of the true position."""
        logits, means, spreads = self(inputs)
        misses = (actions[..., None] - means) / spreads
        densities = -(misses.square() / 2 + spreads.log()).sum(dim=1)
        return -(logits.log_softmax(dim=1) + densities).logsumexp(dim=1).mean()

    def answer(self, inputs: Tensor) -> Floats:
        logits, means, spreads = self(inputs)
        scale_m = self.scale_m[:, None]
        parts = (
            (means * scale_m).transpose(0, 1),
            logits.softmax(1),
            (spreads * scale_m).norm(dim=1),
        )
        points_m, weights, spread_m = (part.contiguous().cpu().numpy() for part in parts)
        return geometric_median(points_m, weights, spread_m)[0].T / self.scale_m.cpu().numpy()


class _Residual(nn.Module):
    """Two convolutions, with a summary of the whole tensor between them to tell the SCNR."""

    def __init__(self, width: int, dilation: int) -> None:
        super().__init__()
        self.first = nn.Conv2d(width, width, 3, padding="same", dilation=(1, dilation))
        self.context = nn.Linear(width, width)
        self.second = nn.Conv2d(width, width, 3, padding="same")

    def forward(self, features: Tensor) -> Tensor:
        context = self.context(features.mean(dim=(2, 3)))[..., None, None]
        hidden = self.first(nn.functional.silu(features)) + context
        return features + self.second(nn.functional.silu(hidden))


NETWORKS: dict[str, Callable[[Any], Locator]] = {
    network.kind: network for network in (Cnn, PosteriorNet, InContextNet)
}
