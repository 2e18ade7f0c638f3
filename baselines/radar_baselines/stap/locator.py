"""What every supervised network has: its inputs, a loss, and a way to locate targets."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from radar_baselines.stap.median import Floats
from radar_envs.extras import needs_extra
from radar_envs.stap.config import StapSettings
from radar_envs.stap.geometry import half_extent_m

with needs_extra("train"):
    import torch
    from torch import Tensor, nn


class Locator(nn.Module):
    """A network for the tensors of `config`."""

    kind: ClassVar[str]
    scale_m: Tensor

    def __init__(self, config: StapSettings) -> None:
        super().__init__()
        self.config = config
        self.register_buffer("scale_m", torch.tensor(half_extent_m(config.range_bins)), False)

    def prepare(self, tensors: NDArray[np.float32]) -> NDArray[np.float32]:
        """The network's inputs. Training stores these, so they may be smaller than the tensors."""
        return tensors

    @abstractmethod
    def loss(self, inputs: Tensor, actions: Tensor) -> Tensor: ...

    @abstractmethod
    def answer(self, inputs: Tensor) -> Floats: ...

    @torch.no_grad()
    def locate(self, tensors: NDArray[np.float32], batch: int = 512) -> Floats:
        """A position, as an action, for each tensor."""
        inputs = torch.tensor(self.prepare(tensors), device=self.scale_m.device)
        return np.concatenate([self.answer(part) for part in inputs.split(batch)]).clip(-1, 1)

    def error_m(self, answers: Tensor, actions: Tensor) -> Tensor:
        """Eq 11 for each answer, with the area taken as a box of its size at site O."""
        return torch.linalg.vector_norm((answers - actions) * self.scale_m, dim=-1)
