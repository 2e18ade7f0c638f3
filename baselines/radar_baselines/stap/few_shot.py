"""Few-shot tuning of the CNN's dense layers (Sec V-B). Its blocks stay as they are."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from radar_baselines.stap.median import Floats
from radar_baselines.stap.networks import Cnn
from radar_envs.extras import needs_extra
from radar_envs.seeding import Purpose
from radar_envs.stap.config import StapSettings
from radar_envs.stap.dataset import labelled_tensors

with needs_extra("train"):
    import torch
    from torch import Tensor

SHOTS = 64
LEARNING_RATE = 5e-4
STEPS = 50  # the best of 3 to 300, on tuning seeds


class Heads(NamedTuple):
    """A copy of the dense layers for each world, so that all worlds are tuned in one pass."""

    hidden_weight: Tensor
    hidden_bias: Tensor
    output_weight: Tensor
    output_bias: Tensor

    @classmethod
    def of(cls, cnn: Cnn, copies: int) -> "Heads":
        layers = (torch.atleast_2d(parameter.detach()) for parameter in cnn.head.parameters())
        return cls(*(layer.repeat(copies, 1, 1) for layer in layers))

    def __call__(self, features: Tensor) -> Tensor:
        """(worlds, examples, features) to (worlds, examples, 3)."""
        hidden = (features @ self.hidden_weight.mT + self.hidden_bias).relu()
        return hidden @ self.output_weight.mT + self.output_bias

    def locate(self, cnn: Cnn, tensors: NDArray[np.float32]) -> Floats:
        """Every copy's answers, of shape (copies, tensors, 3)."""
        parts = torch.tensor(tensors, device=cnn.scale_m.device).split(512)
        answers = torch.cat([self(cnn.blocks(part)[None]) for part in parts], dim=1)
        return answers.cpu().numpy().clip(-1, 1)


@torch.enable_grad()
def tune_heads(cnn: Cnn, features: Tensor, actions: Tensor, steps: int = STEPS) -> Heads:
    """Adam on each world's own examples, with the rate lowered linearly to zero."""
    heads = Heads(*(part.requires_grad_() for part in Heads.of(cnn, len(features))))
    optimiser = torch.optim.Adam(heads, LEARNING_RATE, fused=True)
    for step in range(steps):
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * (1 - step / steps)
        optimiser.zero_grad()
        cnn.error_m(heads(features), actions).mean(dim=1).sum().backward()
        optimiser.step()
    return Heads(*(part.detach() for part in heads))


def tune_at_site(cnn: Cnn, config: StapSettings, draws: int = 1, steps: int = STEPS) -> Heads:
    """A copy for each draw of 64 tensors at the site, from seeds that evaluation never uses."""
    shots = labelled_tensors(SHOTS * draws, purpose=Purpose.POLICY, **config.model_dump())
    tensors, actions = (torch.tensor(each, device=cnn.scale_m.device) for each in shots[:2])
    features = cnn.blocks(tensors).unflatten(0, (draws, SHOTS))
    return tune_heads(cnn, features, actions.unflatten(0, (draws, SHOTS)), steps)
