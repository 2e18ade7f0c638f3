"""The learned estimators as policies, and their weights."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from radar_baselines.catalog import shipped_weights
from radar_baselines.fit import FIXED_BY_TRAINING
from radar_baselines.learning.weights import load_weights, save_weights
from radar_baselines.stap.classical import Estimator
from radar_baselines.stap.few_shot import SHOTS, STEPS, Heads, tune_at_site, tune_heads
from radar_baselines.stap.in_context import InContextNet
from radar_baselines.stap.locator import Locator
from radar_baselines.stap.median import Floats
from radar_baselines.stap.networks import NETWORKS, Cnn
from radar_envs.extras import needs_extra
from radar_envs.runs.files import PathLike
from radar_envs.stap.adaptation import AdaptationObservation
from radar_envs.stap.config import CalibrationSettings, SeriesSettings, StapSettings
from radar_envs.tasks import find_task

with needs_extra("train"):
    import torch

TASK = "radar/StapLocalization-v0"
CALIBRATION_TASK = "radar/StapCalibration-v0"
SCNRS_DB = tuple(range(-20, 21, 5))


def task_of(config: StapSettings) -> str:
    """The task whose networks play these settings."""
    return CALIBRATION_TASK if isinstance(config, CalibrationSettings) else TASK


def save_network(path: PathLike, network: Locator, seed: int) -> None:
    kept = {*FIXED_BY_TRAINING, "scnr_db", "site", "labelled_targets", "targets"}
    settings = network.config.model_dump(mode="json", include=kept)
    arrays = {name: tensor.cpu().numpy() for name, tensor in network.state_dict().items()}
    about = {"policy": network.kind, "seed": seed, "settings": settings}
    if task_of(network.config) != TASK:
        about["task"] = task_of(network.config)
    save_weights(path, arrays, about, overwrite=True)


def load_network(path: PathLike) -> Locator:
    arrays, about = load_weights(path)
    if about.get("policy") not in NETWORKS:
        raise ValueError(f"'{path}' holds a {about.get('policy')}, not a {' or '.join(NETWORKS)}")
    with torch.random.fork_rng(devices=[]):
        network = NETWORKS[about["policy"]](
            find_task(about.get("task", TASK)).configure(**about["settings"])
        )
    try:
        network.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
    except RuntimeError:
        raise ValueError(f"the arrays in '{path}' are not those of a {network.kind}") from None
    return network.eval().requires_grad_(False)


def cnn_weights(scnr_db: float) -> Path:
    """The shipped CNN whose SCNR is nearest. As in the paper, each SCNR has its own."""
    nearest = min(SCNRS_DB, key=lambda trained: abs(trained - scnr_db))
    suffix = "" if nearest == 20 else f"-{'minus' * (nearest < 0)}{abs(nearest)}db"
    return shipped_weights(TASK, f"cnn{suffix}")


_shipped_network = functools.cache(load_network)


class Learned(Estimator):
    """A trained network: the shipped one of that kind, or the one in a file of weights."""

    def __init__(self, kind: str = "cnn", weights: PathLike | None = None) -> None:
        self._kind, self._weights = kind, weights
        self._own = None if weights is None else load_network(weights)

    def weights_for(self, config: StapSettings) -> Path:
        """The file that plays these settings."""
        if self._weights is not None:
            return Path(self._weights)
        if self._kind == "cnn" and task_of(config) == TASK:
            return cnn_weights(sum(config.scnr_range_db) / 2)
        return shipped_weights(task_of(config), self._kind)

    def reset(self, config: StapSettings, rngs: Sequence[np.random.Generator]) -> None:
        super().reset(config, rngs)
        self.network = self._own or _shipped_network(self.weights_for(config))

    def locate(self, tensors: NDArray[np.float32]) -> Floats:
        return self.network.locate(tensors)


def posterior_net() -> Learned:
    return Learned("posterior-net")


class InContext(Learned):
    """The `in-context` network, shown each label of its episode as it arrives."""

    def __init__(self, weights: PathLike | None = None) -> None:
        super().__init__("in-context", weights)

    def reset(self, config: StapSettings, rngs: Sequence[np.random.Generator]) -> None:
        super().reset(config, rngs)
        self._labelled: list[Floats] = []
        self._last: Floats | None = None

    def act(self, observations: NDArray[np.float32]) -> Floats:
        assert isinstance(self.network, InContextNet)
        seen = AdaptationObservation.split(self.config, observations)
        if self._last is not None and seen.has_label.all():
            self._labelled.append(np.hstack([self._last, seen.label]))
        self._last = self.network.prepare(seen.tensor)
        inputs = self.network.with_labels(self._last, self._labelled)
        return self.network.answer(torch.from_numpy(inputs)).clip(-1, 1)


def load_trained(path: PathLike) -> Learned:
    """The policy for a file of a supervised network's weights."""
    in_context = load_weights(path)[1]["policy"] == InContextNet.kind
    return InContext(path) if in_context else Learned(weights=path)


class FewShotCnn(Learned):
    """The CNN with its dense layers tuned on a few labelled tensors from the site (Sec V-B).

    Where the task gives labels, it uses them; otherwise 64 are simulated at the site.
    """

    def __init__(
        self, weights: PathLike | None = None, steps: Annotated[int, Field(ge=0, le=10_000)] = STEPS
    ) -> None:
        super().__init__("cnn", weights)
        self.steps = steps
        self._tuned: dict[StapSettings, Heads] = {}

    def reset(self, config: StapSettings, rngs: Sequence[np.random.Generator]) -> None:
        super().reset(config, rngs)
        if not isinstance(self.network, Cnn):
            raise ValueError(f"cnn-fsl tunes a cnn, not a {self.network.kind}")
        self.cnn, self.heads = self.network, Heads.of(self.network, 1)
        self._features: list[torch.Tensor] = []
        self._labels: list[torch.Tensor] = []
        if isinstance(config, SeriesSettings):
            return
        if config.offset_m is None:
            raise ValueError(
                f"cnn-fsl needs {SHOTS} labels from one site, and site='random' moves each episode;"
                " name a site, or use radar/StapAdaptation-v0"
            )
        if config not in self._tuned:
            self._tuned[config] = tune_at_site(self.cnn, config, steps=self.steps)
        self.heads = self._tuned[config]

    def act(self, observations: NDArray[np.float32]) -> Floats:
        if not isinstance(self.config, SeriesSettings):
            return self.locate(observations)
        seen = AdaptationObservation.split(self.config, observations)
        if seen.has_label.all() and len(self._labels) < len(self._features):
            self._labels.append(torch.tensor(seen.label))
            if len(self._labels) == self.config.labelled_targets:
                examples, labels = torch.stack(self._features, 1), torch.stack(self._labels, 1)
                self.heads = tune_heads(self.cnn, examples, labels, self.steps)
        features = self.cnn.blocks(torch.tensor(seen.tensor))
        if len(self._features) < self.config.labelled_targets:
            self._features.append(features)
        return self.heads(features[:, None])[:, 0].numpy().clip(-1, 1)

    def locate(self, tensors: NDArray[np.float32]) -> Floats:
        return self.heads.locate(self.cnn, tensors)[0]
