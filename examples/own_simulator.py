"""A whole simulator of your own, with two groups: radars pick channels, and jammers spread power.

radar-envs compare own_simulator:my/Channels-v0 --policy own_simulator:quietest_channel
"""

import numpy as np
from gymnasium import spaces
from pydantic import Field

import radar_envs
from radar_envs.settings import Settings
from radar_envs.simulator import Group, TeamSimulator


class DuelSettings(Settings):
    n_radars: int = Field(3, ge=1, description="Radars, which interfere on a shared channel.")
    n_channels: int = Field(10, ge=2, description="Channels that a radar can choose from.")
    n_steps: int = Field(20, ge=1, description="Steps in an episode.")


class Jammers(Group):
    """Each hears which channels were used, and shares its power among them."""

    def __init__(self, duel):
        self.duel = duel
        self.agent_names = ["jammer_0", "jammer_1"]
        self.agent_observation_space = spaces.Box(0, 1, (duel.config.n_channels,), np.float32)
        self.agent_action_space = spaces.Box(0, 1, (duel.config.n_channels,), np.float32)

    def active_agents(self):
        return np.ones((self.duel.n_worlds, 2), bool)

    def observe_agents(self):
        return np.repeat(self.duel.users[:, None] > 0, 2, axis=1).astype(np.float32)

    def agent_rewards(self):
        return np.repeat(-self.duel.capacity.mean(axis=1, keepdims=True), 2, axis=1)

    def info(self):
        return {"used_channels": (self.duel.users > 0).sum(axis=1)}


class ChannelDuel(TeamSimulator):
    """Radars share channels with each other and with two jammers."""

    settings_type = DuelSettings

    def __init__(self, config, n_worlds):
        super().__init__(config, n_worlds)
        self.agent_names = [f"radar_{index}" for index in range(config.n_radars)]
        self.agent_observation_space = spaces.Box(0, 1, (2, config.n_channels), np.float32)
        self.agent_action_space = spaces.Discrete(config.n_channels)
        self.other_groups = [Jammers(self)]
        self.steps = np.zeros(n_worlds, int)
        self.snr = np.zeros((n_worlds, config.n_radars, config.n_channels))
        self.users = np.zeros((n_worlds, config.n_channels))
        self.jamming = np.zeros((n_worlds, config.n_channels))
        self.capacity = np.zeros((n_worlds, config.n_radars))

    def _start(self, worlds, keys):
        for world, key in zip(worlds, keys, strict=True):
            self.snr[world] = np.random.default_rng(key).uniform(1, 20, self.snr.shape[1:])
        self.steps[worlds] = self.users[worlds] = self.jamming[worlds] = self.capacity[worlds] = 0

    def _advance(self, worlds, channels, jammer):
        chosen = channels[worlds, :, None] == np.arange(self.config.n_channels)
        power = jammer[worlds] / np.maximum(jammer[worlds].sum(axis=2, keepdims=True), 1)
        self.users[worlds], self.jamming[worlds] = chosen.sum(axis=1), power.mean(axis=1)
        interference = 5 * np.maximum(self.users[worlds] - 1, 0) + 50 * self.jamming[worlds]
        sinr = (chosen * self.snr[worlds] / (1 + interference[:, None])).sum(axis=2)
        self.capacity[worlds] = np.log2(1 + sinr)
        self.steps[worlds] += 1
        self.truncated[worlds] = self.steps[worlds] == self.config.n_steps

    def active_agents(self):
        return np.ones(self.capacity.shape, bool)

    def observe_agents(self):
        jamming = np.broadcast_to(self.jamming[:, None], self.snr.shape)
        return np.stack([self.snr / 20, jamming], axis=2).astype(np.float32)

    def agent_rewards(self):
        return self.capacity.copy()

    def info(self):
        return {"jammed_channels": (self.jamming > 0).sum(axis=1), "capacity": self.capacity.copy()}


def follower(used):
    """A jammer's policy: jam whatever was last heard."""
    return used


def quietest_channel(observation):
    """A radar's policy: the best SINR, if the jamming stays as it is."""
    snr, jamming = observation
    return np.argmax(snr / (1 + 50 * jamming))


radar_envs.register_task("my/Duel-v0", ChannelDuel)
radar_envs.register_task("my/Channels-v0", "my/Duel-v0", fixed_policies={"jammer": follower})
radar_envs.register_task("my/Jamming-v0", "my/Duel-v0", fixed_policies={"radar": quietest_channel})
