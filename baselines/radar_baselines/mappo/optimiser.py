"""SOAP (Vyas and others, 2024): Adam, along the principal axes of each layer's gradients."""

from dataclasses import dataclass, field

from radar_envs.extras import needs_extra

with needs_extra("train"):
    import torch
    from torch import Tensor

_MOMENTUM, _MEMORY = 0.9, 0.99
_STEPS_BETWEEN_AXES = 20


@dataclass
class Soap:
    """`moments` and `steps` are all its state. Every weight is a matrix."""

    moments: dict[str, dict[str, Tensor]] = field(default_factory=dict)
    steps: int = 0

    @torch.no_grad()
    def step(self, weights: dict[str, Tensor], learning_rate: float) -> None:
        """Move each weight against its `grad`, and clear that."""
        self.steps += 1
        rate = learning_rate * (1 - _MEMORY**self.steps) ** 0.5 / (1 - _MOMENTUM**self.steps)
        for name, weight in weights.items():
            gradient, weight.grad = weight.grad, None
            assert gradient is not None
            if name not in self.moments:
                self.moments[name] = _no_moments(gradient)
            own = self.moments[name]
            own["rows"].addmm_(gradient, gradient.T, beta=_MEMORY, alpha=1 - _MEMORY)
            own["columns"].addmm_(gradient.T, gradient, beta=_MEMORY, alpha=1 - _MEMORY)
            left, right = own["left"], own["right"]
            own["mean"].lerp_(gradient, 1 - _MOMENTUM)
            own["square"].lerp_((left.T @ gradient @ right).square_(), 1 - _MEMORY)
            turned = (left.T @ own["mean"] @ right) / own["square"].sqrt().add_(1e-8)
            weight.addmm_(left @ turned, right.T, alpha=-rate)
            if self.steps % _STEPS_BETWEEN_AXES == 1:
                _renew_axes(own)


def _no_moments(gradient: Tensor) -> dict[str, Tensor]:
    left, right = (torch.eye(size, device=gradient.device) for size in gradient.shape)
    zeros = {"mean": gradient, "square": gradient, "rows": left, "columns": right}
    return {"left": left, "right": right, **{name: torch.zeros_like(zeros[name]) for name in zeros}}


def _renew_axes(own: dict[str, Tensor]) -> None:
    """The mean squares are carried over to the new axes."""
    left, right = (
        torch.linalg.eigh(own[side].double()).eigenvectors.float().contiguous()
        for side in ("rows", "columns")
    )
    own["square"] = (left.T @ own["left"]).square() @ own["square"] @ (own["right"].T @ right) ** 2
    own["left"], own["right"] = left, right
