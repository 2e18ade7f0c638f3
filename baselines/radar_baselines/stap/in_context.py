"""A network that calibrates in context: it attends to the labelled targets of its episode."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from radar_baselines.stap.centroid import read_tensors
from radar_baselines.stap.locator import Locator
from radar_baselines.stap.median import Floats
from radar_envs.extras import needs_extra
from radar_envs.stap.config import CalibrationSettings

with needs_extra("train"):
    import torch
    from torch import Tensor, nn

_READING = 6  # entries: the position as an action, two log energies, and elevation's log variance
_MISS_M = (15.0, 60.0, 30.0)  # what counts as one unit of error on each axis
_MOST_LABELS = 32


class InContextNet(Locator):
    """Corrects `centroid`'s reading by a weighted mean of its misses on the labelled targets.

    An input has a row for the target, and then one for each labelled target: a reading, its label,
    and 1 where the row is filled.
    """

    kind = "in-context"
    miss_unit: Tensor

    def __init__(self, config: CalibrationSettings, width: int = 48) -> None:
        super().__init__(config)
        self.labels = min(max(config.labelled_targets, 1), _MOST_LABELS)
        self.register_buffer("miss_unit", torch.tensor(_MISS_M) / self.scale_m, False)
        self.pairs = _layers(2 * _READING + 9, width, width)
        self.attend = _layers(2 * width, width, 6)
        self.finish = _layers(_READING + width + 6, width, width, 3)

    def prepare(self, tensors: NDArray[np.float32]) -> NDArray[np.float32]:
        """Each tensor's reading. `with_labels` makes inputs of them."""
        position, energies, variance = read_tensors(tensors, self.config)
        sureness = np.log1p(energies) / 3 - 1.5, np.log(variance).clip(-8, 4) / 2 + 2
        return np.column_stack([position.clip(-6, 6), *sureness]).astype(np.float32)

    def with_labels(self, readings: Floats, labelled: list[Floats]) -> NDArray[np.float32]:
        """The inputs for some worlds' readings, given earlier readings beside their labels."""
        inputs = np.zeros((len(readings), 1 + self.labels, _READING + 4), np.float32)
        inputs[:, 0, :_READING] = readings
        for row, earlier in enumerate(labelled[-self.labels :], 1):
            inputs[:, row, :-1], inputs[:, row, -1] = earlier, 1
        return inputs

    def forward(self, inputs: Tensor) -> Tensor:
        own, others = inputs[:, :1, :_READING], inputs[:, 1:, :_READING]
        filled = inputs[:, 1:, -1:]
        count = filled.sum(dim=1, keepdim=True)
        misses = (inputs[:, 1:, _READING:-1] - others[..., :3]) / self.miss_unit
        mean_miss = (misses * filled).sum(dim=1, keepdim=True) / count.clamp(min=1)
        apart = (others - own)[..., :2]
        nearness = torch.cat([(-4 * apart.abs()).exp(), (6 * apart[..., 1:]).tanh()], dim=2)
        pairs = [own.expand_as(others), others, misses, 3 * (misses - mean_miss), nearness]
        hidden = self.pairs(torch.cat(pairs, dim=2))
        summary = (hidden * filled).sum(dim=1, keepdim=True) / count.clamp(min=1)
        logits, shifts = self.attend(torch.cat([hidden, summary.expand_as(hidden)], 2)).chunk(2, 2)
        weights = (3 * logits - 1e4 * (1 - filled)).softmax(dim=1) * filled
        corrected = own[:, 0, :3] + (weights * (misses + shifts / 4)).sum(dim=1) * self.miss_unit
        few = 1 / (1 + count[:, 0])
        evidence = own[:, 0], summary[:, 0], corrected, few, few**2, few**4
        answer = corrected + self.finish(torch.cat(evidence, dim=1)) * self.miss_unit / 4
        return torch.cat([answer[:, :2], answer[:, 2:].tanh()], dim=1)

    def loss(self, inputs: Tensor, actions: Tensor) -> Tensor:
        return self.error_m(self(inputs), actions).mean()

    def answer(self, inputs: Tensor) -> Floats:
        return self(inputs).cpu().numpy()


def _layers(*sizes: int) -> nn.Sequential:
    layers = [part for pair in pairwise(sizes) for part in (nn.Linear(*pair), nn.SiLU())]
    return nn.Sequential(*layers[:-1])
