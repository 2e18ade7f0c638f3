"""The learned estimators as policies, and their weights."""

import functools
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from radar_baselines.catalog import shipped_weights
from radar_baselines.learning.weights import load_weights, save_weights
from radar_baselines.stap.classical import Estimator
from radar_baselines.stap.few_shot import SHOTS, Heads, tune_at_site, tune_heads
from radar_baselines.stap.median import Floats
from radar_baselines.stap.networks import NETWORKS, Cnn, Locator
from radar_envs.extras import needs_extra
from radar_envs.runs.files import PathLike
from radar_envs.stap.adaptation import AdaptationObservation
from radar_envs.stap.config import AdaptationSettings, SearchSettings, StapSettings

with needs_extra("train"):
    import torch

TASK = "radar/StapLocalization-v0"
SCNRS_DB = tuple(range(-20, 21, 5))
# The site and terrain may differ from those of training: that mismatch is what the paper studies.
_MUST_MATCH = (
    "range_bins", "azimuth_cells", "elevation_cells",
    "subarrays", "vertical_subarrays", "snapshots", "covariance",
)  # fmt: skip
_SCNR_SLACK_DB = 2.5


def save_network(path: PathLike, network: Locator, seed: int) -> None:
    settings = network.config.model_dump(mode="json", include={*_MUST_MATCH, "scnr_db", "site"})
    arrays = {name: tensor.cpu().numpy() for name, tensor in network.state_dict().items()}
    about = {"policy": network.kind, "seed": seed, "settings": settings}
    save_weights(path, arrays, about, overwrite=True)


def load_network(path: PathLike) -> Locator:
    arrays, about = load_weights(path)
    if about.get("policy") not in NETWORKS:
        raise ValueError(f"'{path}' holds a {about.get('policy')}, not a {' or '.join(NETWORKS)}")
    with torch.random.fork_rng(devices=[]):
        network = NETWORKS[about["policy"]](StapSettings.parse(**about["settings"]))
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


def check_fit(network: Locator, config: StapSettings) -> None:
    """Refuse settings that the network was not trained for, and say how to train one that is."""
    if isinstance(config, SearchSettings):
        raise ValueError(
            f"a {network.kind} locates one tensor's target, and cannot play StapSearch"
        )
    trained = network.config
    wrong = [name for name in _MUST_MATCH if getattr(trained, name) != getattr(config, name)]
    (low_db, high_db), (lowest_db, highest_db) = config.scnr_range_db, trained.scnr_range_db
    if low_db < lowest_db - _SCNR_SLACK_DB or high_db > highest_db + _SCNR_SLACK_DB:
        wrong.append("scnr_db")
    if wrong:
        was, now = (
            [f"{name}={each.model_dump(mode='json')[name]}".replace(" ", "") for name in wrong]
            for each in (trained, config)
        )
        options = " ".join(f"--set '{setting}'" for setting in now)
        raise ValueError(
            f"these {network.kind} weights were trained for {', '.join(was)}, not {', '.join(now)};"
            f" train some with `radar-envs train {TASK} --policy {network.kind} {options}"
            " --out DIR`, and give DIR as the policy"
        )


class Learned(Estimator):
    """A trained network: the shipped one of that kind, or the one in a file of weights."""

    def __init__(self, kind: str = "cnn", weights: PathLike | None = None) -> None:
        self._kind = kind
        self._own = None if weights is None else load_network(weights)

    def reset(self, config: StapSettings, rngs: Sequence[np.random.Generator]) -> None:
        super().reset(config, rngs)
        shipped = shipped_weights(TASK, self._kind)
        if self._kind == "cnn":
            shipped = cnn_weights(sum(config.scnr_range_db) / 2)
        self.network = self._own or _shipped_network(shipped)
        check_fit(self.network, config)

    def locate(self, tensors: NDArray[np.float32]) -> Floats:
        return self.network.locate(tensors)


def posterior_net() -> Learned:
    return Learned("posterior-net")


class FewShotCnn(Learned):
    """The CNN with its dense layers tuned on a few labelled tensors from the site (Sec V-B).

    In StapAdaptation these are the episode's own; otherwise 64 are simulated at the site.
    """

    def __init__(self, weights: PathLike | None = None) -> None:
        super().__init__("cnn", weights)
        self._tuned: dict[StapSettings, Heads] = {}

    def reset(self, config: StapSettings, rngs: Sequence[np.random.Generator]) -> None:
        super().reset(config, rngs)
        if not isinstance(self.network, Cnn):
            raise ValueError(f"cnn-fsl tunes a cnn, not a {self.network.kind}")
        self.cnn, self.heads = self.network, Heads.of(self.network, 1)
        self._features: list[torch.Tensor] = []
        self._labels: list[torch.Tensor] = []
        if isinstance(config, AdaptationSettings):
            return
        if config.offset_m is None:
            raise ValueError(
                f"cnn-fsl needs {SHOTS} labels from one site, and site='random' moves each episode;"
                " name a site, or use radar/StapAdaptation-v0"
            )
        if config not in self._tuned:
            self._tuned[config] = tune_at_site(self.cnn, config)
        self.heads = self._tuned[config]

    def act(self, observations: NDArray[np.float32]) -> Floats:
        if not isinstance(self.config, AdaptationSettings):
            return self.locate(observations)
        seen = AdaptationObservation.split(self.config, observations)
        if seen.has_label.all() and len(self._labels) < len(self._features):
            self._labels.append(torch.tensor(seen.label))
            if len(self._labels) == self.config.labelled_targets:
                examples, labels = torch.stack(self._features, 1), torch.stack(self._labels, 1)
                self.heads = tune_heads(self.cnn, examples, labels)
        features = self.cnn.blocks(torch.tensor(seen.tensor))
        if len(self._features) < self.config.labelled_targets:
            self._features.append(features)
        return self.heads(features[:, None])[:, 0].numpy().clip(-1, 1)

    def locate(self, tensors: NDArray[np.float32]) -> Floats:
        return self.heads.locate(self.cnn, tensors)[0]
