"""Good tracks from radars that share channels with each other and with jammers."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from radar_envs.network.model import fill
from radar_envs.network.scoring import COST_SCALE_M
from radar_envs.network.spectrum import tables
from radar_envs.network.spectrum.config import JAMMER_KINDS, SpectrumSettings
from radar_envs.network.spectrum.layout import n_entries
from radar_envs.network.tasks.silent_watch import SilentWatch
from radar_envs.network.watch import kernels
from radar_envs.network.watch.memory import COLLIDED, LOST_AREA, NOISE_RISE_DB, Capacity
from radar_envs.simulator import Group, Mask, Terms


class SpectrumSharing(SilentWatch):
    """Each node listens, or scans all round on one channel. The team pays for its errors."""

    settings_type = SpectrumSettings
    pipeline = kernels.SPECTRUM_PIPELINE
    node_terms: ClassVar[Mapping[str, int]] = {
        **SilentWatch.node_terms,
        "noise_rise_db": NOISE_RISE_DB,
        "lost_area": LOST_AREA,
        "collided": COLLIDED,
    }
    table_makers: ClassVar[Mapping[str, Any]] = tables.TABLES
    table_names = tuple(table_makers)
    truth_tables = SilentWatch.truth_tables | {"jammers", "jamming"}
    scripted_opponents: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        kind: {"jammers": kind} for kind in ("scripted", *JAMMER_KINDS)
    }
    agent_opponents: ClassVar[Mapping[str, Any]] = {"jammers": "agents"}
    config: SpectrumSettings

    def __init__(self, config: SpectrumSettings, n_worlds: int) -> None:
        super().__init__(config, n_worlds)
        kinds = np.array([JAMMER_KINDS.index(kind) for kind in config.jammer_kinds], np.int64)
        self.model = self.model._replace(jammer_kinds=kinds)
        fill(
            self.model.constants,
            jammer_power_w=config.jammer_power_w,
            jammer_height_m=config.jammer_height_m,
            jammer_channels=config.jammer_channels,
        )
        self.agent_action_space = spaces.Discrete(1 + config.n_channels)
        self.other_groups = [] if len(kinds) else [Jammers(self)]

    def _first_capacity(self, config: Any) -> Capacity:
        room, channels = super()._first_capacity(config), config.n_channels
        return room._replace(
            entries=n_entries(channels), channels=channels, jammers=config.n_jammers
        )

    def _advance(self, worlds: NDArray[np.intp], actions: NDArray[Any], jammer: Any = None) -> None:
        if self.other_groups:
            if jammer is None:
                raise ValueError("no actions for the group 'jammer': give them, or a fixed policy")
            self.worlds.jammer_actions[...] = jammer
        super()._advance(worlds, actions)

    def episode_metrics(self) -> Terms:
        status, metrics = self.worlds.status, super().episode_metrics()
        looks = np.maximum(status["looks"], 1)
        del metrics["exposure"], metrics["passive_share"]
        return metrics | {
            "noise_rise_db": status["noise_rise_db"] / looks,
            "collision_share": status["collisions"] / looks,
        }

    def draw(self, world: int) -> NDArray[np.uint8]:
        from radar_envs.network.spectrum.viewer import draw_spectrum  # matplotlib is slow to import

        return draw_spectrum(self.pipeline.one_world(self.worlds, world), self.model, self.config)


class Jammers(Group):
    """Each picks the channels to share its power between, and earns what the radars pay."""

    def __init__(self, network: SpectrumSharing) -> None:
        self._network, config = network, network.config
        self.agent_names = [f"jammer_{index}" for index in range(config.n_jammers)]
        self.agent_observation_space = spaces.Box(
            0, 1, network.worlds.jammer_observations.shape[2:], np.float32
        )
        self.agent_action_space = spaces.MultiBinary(config.n_channels)

    def active_agents(self) -> Mask:
        return self._network.worlds.jamming[..., 0] >= 0

    def observe_agents(self) -> NDArray[np.float32]:
        return self._network.worlds.jammer_observations.copy()

    def agent_rewards(self) -> NDArray[np.float64]:
        scores, config = self._network.worlds.scores, self._network.config
        cost_m = (
            scores["gospa_m"]
            + config.radar_price_m * scores["radar_share"]
            + config.exposure_price_m * scores["exposure"]
        )
        return cost_m[:, None] / COST_SCALE_M * self.active_agents()

    def info(self) -> Terms:
        terms = self._network.info()
        lost_area = terms["lost_area"].sum(axis=1) / np.maximum(terms["active"].sum(axis=1), 1)
        return {"gospa_m": terms["gospa_m"], "lost_area": lost_area}
