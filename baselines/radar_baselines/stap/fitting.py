"""Fitting one network to simulated tensors."""

import copy
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import safetensors.numpy

from radar_baselines.learning.checkpoints import Checkpoint, Row
from radar_baselines.stap.in_context import InContextNet
from radar_baselines.stap.locator import Locator
from radar_baselines.stap.networks import NETWORKS
from radar_envs.extras import needs_extra
from radar_envs.seeding import Purpose
from radar_envs.settings import MAX_BATCH_BYTES
from radar_envs.stap.config import StapSettings
from radar_envs.stap.dataset import labelled_batches

with needs_extra("train"):
    import torch
    from torch import Tensor

_VALIDATION_TENSORS = 4096


@dataclass(frozen=True)
class Recipe:
    """Adam, with a short warm-up and a cosine decay, over `tensors` examples made beforehand."""

    kind: str
    tensors: int
    samples: int
    batch_size: int
    learning_rate: float
    targets_per_site: int = 1
    settings: dict[str, Any] = field(default_factory=dict)


RECIPES = {
    "cnn": Recipe("cnn", 90_000, 36 * 90_000, 250, 1e-3),
    "posterior-net": Recipe(
        "posterior-net",
        896_000,
        12 * 896_000,
        1000,
        3e-3,
        32,
        {"site": "random", "scnr_db": [-27, 22]},
    ),
}
# A bias only shifts the labels, so the networks that never see one learn faster without any.
_UNBIASED = {"max_heading_bias_deg": 0, "max_range_bias_m": 0}
CALIBRATION_RECIPES = {
    "cnn": Recipe("cnn", 32_000, 10 * 32_000, 125, 2e-3, 16, _UNBIASED),
    "posterior-net": Recipe("posterior-net", 32_000, 2 * 32_000, 50, 3e-3, 16, _UNBIASED),
    "in-context": Recipe("in-context", 128_000, 20 * 128_000, 500, 6e-3, 32),
}


def examples(
    network: Locator, n: int, seed: int, purpose: Purpose, targets_per_site: int = 1
) -> tuple[Tensor, Tensor]:
    """The network's inputs and the exact actions, on its device."""
    config, episodes = network.config, math.ceil(n / targets_per_site)
    blank = network.prepare(np.ones((1, *config.tensor_shape), np.float32))
    shape = (network.with_labels(blank, []) if isinstance(network, InContextNet) else blank).shape[
        1:
    ]
    if (size := 4 * n * math.prod(shape)) > MAX_BATCH_BYTES:
        raise ValueError(
            f"{n:,} training tensors of shape {config.tensor_shape} need {size / 2**30:,.0f} GiB,"
            f" and the limit is {MAX_BATCH_BYTES // 2**30} GiB; use a coarser grid"
        )
    inputs, actions = (
        torch.empty(episodes * targets_per_site, *each, device=network.scale_m.device)
        for each in (shape, (3,))
    )
    done = 0
    earlier: list[Any] = []
    batches = labelled_batches(config, episodes, seed, purpose, 0, targets_per_site)
    for index, batch in enumerate(batches):
        rows = slice(done, done := done + len(batch.tensors))
        prepared = network.prepare(batch.tensors)
        if isinstance(network, InContextNet):
            # An episode's targets are alike, so the latest can stand for the labelled ones.
            earlier = earlier if index % targets_per_site else []
            prepared, readings = network.with_labels(prepared, earlier), prepared
            earlier.append(np.hstack([readings, batch.actions]))
        inputs[rows], actions[rows] = torch.from_numpy(prepared), torch.from_numpy(batch.actions)
    return inputs[:n], actions[:n]


class Fit:
    """One seed's training, an epoch at a time.

    `best` is the network after the epoch that did best on held-out examples.
    """

    def __init__(self, recipe: Recipe, config: StapSettings, seed: int, device: str) -> None:
        self.recipe, self.seed = recipe, seed
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            self.network = NETWORKS[recipe.kind](config).to(device)
        n = min(recipe.tensors, recipe.samples)
        self._data = examples(self.network, n, seed, Purpose.TRAINING, recipe.targets_per_site)
        series = recipe.targets_per_site if isinstance(self.network, InContextNet) else 1
        held_out = min(n, _VALIDATION_TENSORS)
        self._held_out = examples(self.network, held_out, seed, Purpose.TUNING, series)
        self._rows = torch.zeros(min(recipe.batch_size, n), dtype=torch.long, device=device)
        self._rate = torch.zeros((), device=device)
        self._optimiser = torch.optim.Adam(
            self.network.parameters(), self._rate, fused=True, capturable=self._rows.is_cuda
        )
        self._step = self._record_step() if self._rows.is_cuda else self._take_step
        self.samples = 0
        self.best = copy.deepcopy(self.network).requires_grad_(False).eval()
        self._least_error_m = math.inf

    def advance(self) -> Row:
        """One pass over the examples, then the mean error on others."""
        size = len(self._rows)
        order = np.random.default_rng([self.seed, self.samples]).permutation(len(self._data[0]))
        batches = order[: len(order) // size * size].reshape(-1, size)
        self.network.train()
        for rows in torch.tensor(batches, device=self._rows.device):
            if self.samples >= self.recipe.samples:
                break
            share = (self.samples + size / 2) / max(self.recipe.samples, size)
            rate = min(50 * share, 1) * (1 + math.cos(math.pi * share)) / 2
            self._rate.fill_(self.recipe.learning_rate * rate)
            self._rows.copy_(rows)
            self._step()
            self.samples += size
        inputs, actions = self._held_out
        with torch.no_grad():
            answers = torch.tensor(self.network.eval().answer(inputs), device=actions.device)
        error_m = self.network.error_m(answers, actions).mean().item()
        if error_m < self._least_error_m:
            self._least_error_m = error_m
            self.best.load_state_dict(self.network.state_dict())
        return {"samples": self.samples, "error_m": error_m}

    def _take_step(self) -> None:
        self._optimiser.zero_grad()
        self.network.loss(*(each[self._rows] for each in self._data)).backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
        self._optimiser.step()

    def _record_step(self) -> Callable[[], None]:
        """A step as a CUDA graph: the networks are so small that launching kernels is the cost."""
        warm_up = torch.cuda.Stream()
        warm_up.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(warm_up):
            for _ in range(3):
                self._take_step()  # the rate is still zero
        torch.cuda.current_stream().wait_stream(warm_up)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            self._take_step()
        for moments in self._optimiser.state.values():
            for moment in moments.values():
                moment.zero_()
        return graph.replay

    def _tensors(self) -> dict[str, Tensor]:
        moments = {
            f"adam.{name}.{kind}": moment
            for name, parameter in self.network.named_parameters()
            for kind, moment in self._optimiser.state[parameter].items()
        }
        return {**self.network.state_dict(), **self.best.state_dict(prefix="best."), **moments}

    def snapshot(self) -> tuple[bytes, bytes]:
        """There are no worlds to keep: the examples are simulated again."""
        arrays = {name: tensor.cpu().numpy().copy() for name, tensor in self._tensors().items()}
        return safetensors.numpy.save(arrays), b""

    def restore(self, checkpoint: Checkpoint) -> None:
        self._step()  # Adam makes its moments on first use
        arrays = safetensors.numpy.load(checkpoint.model)
        for name, tensor in self._tensors().items():
            tensor.copy_(torch.tensor(arrays[name]))
        self.samples = checkpoint.samples
        self._least_error_m = min(row["error_m"] for row in checkpoint.curve)


def best_network(kind: str, config: StapSettings, checkpoint: Checkpoint) -> Locator:
    """A checkpoint's `Fit.best`, on the CPU."""
    arrays, network = safetensors.numpy.load(checkpoint.model), NETWORKS[kind](config)
    network.load_state_dict(
        {name: torch.tensor(arrays[f"best.{name}"]) for name in network.state_dict()}
    )
    return network
