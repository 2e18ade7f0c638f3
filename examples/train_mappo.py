"""Multi-agent PPO from top to bottom, to copy and change. It needs only torch and the tasks.

python examples/train_mappo.py

Every node runs one network on its own observation, and pays the cost that lies in its own disc.
The critic also hears the node's neighbours. docs/training.md says why each part is there.
"""

import gymnasium
import numpy as np
import torch
from torch import nn
from torch.distributions import Categorical

import radar_envs
from radar_envs.network.layout import NodeState, split_state
from radar_envs.seeding import Purpose, spawn_seeds

TASK = "radar/QuietTracking-v0"
WORLDS, TWINS, ROLLOUT_STEPS, MINIBATCHES, WIDTH = 64, 4, 10, 8, 48
LEARNING_RATE, GAMMA, GAE_LAMBDA, CLIP, ENTROPY_WEIGHT = 5e-3, 0.9, 0.7, 0.2, 0.02
TYPICAL_COST_M = 8.0


class ActorCritic(nn.Module):
    def __init__(self, n_entries, n_actions):
        super().__init__()
        self.first, self.second = nn.Linear(n_entries, WIDTH), nn.Linear(WIDTH, WIDTH)
        self.actor = nn.Linear(WIDTH, n_actions)
        self.critic = nn.Sequential(nn.Linear(2 * WIDTH, 32), nn.ReLU(), nn.Linear(32, 1))
        nn.init.zeros_(self.actor.weight)

    def describe(self, observations):
        nodes = self.first(4 * observations - 2).relu()
        return nodes + self.second(nodes).relu()

    def forward(self, observations, links):
        nodes = self.describe(observations)
        values = self.critic(torch.cat([nodes, links @ nodes], -1))[..., 0]
        return Categorical(logits=self.actor(nodes), validate_args=False), values


class Trained(radar_envs.Policy):
    def __init__(self, network):
        self.network = network

    @torch.no_grad()
    def act(self, observations):
        return self.network.actor(self.network.describe(torch.tensor(observations))).argmax(-1)


def neighbour_links(envs):
    """(worlds, nodes, nodes): weights that sum to 1 and fall with distance, from `state()`."""
    nodes = split_state(torch.tensor(envs.state()), envs.config.node_slots).nodes
    places = nodes[..., [NodeState.EAST, NodeState.NORTH]]
    return (-5 * torch.cdist(places, places)).softmax(-1)


def advantages_of(rewards, values):
    """Generalised advantages. `values` has one more step than `rewards`."""
    advantages = rewards + GAMMA * values[1:] - values[:-1]
    for step in reversed(range(len(rewards) - 1)):
        advantages[step] += GAMMA * GAE_LAMBDA * advantages[step + 1]
    return advantages


def main(steps=4_000_000, seed=0):
    """Learn from that many steps of a node, and return the policy."""
    torch.manual_seed(seed)
    torch.set_num_threads(1)
    # Short episodes show the learner more layouts of nodes.
    envs = gymnasium.make_vec(TASK, WORLDS, view="agents", autoreset_mode="SameStep", n_epochs=3)
    # Twins share a seed, so they meet the same targets.
    observations, _ = envs.reset(
        seed=spawn_seeds(seed, Purpose.TRAINING, np.arange(WORLDS) // TWINS)
    )
    n_nodes, n_entries = envs.single_observation_space.shape
    network = ActorCritic(n_entries, n_actions=2)
    optimiser = torch.optim.Adam(network.parameters(), betas=(0.9, 0.99))

    n_rollouts = -(-steps // (WORLDS * n_nodes * ROLLOUT_STEPS))
    for rollout in range(n_rollouts):
        records = []
        with torch.no_grad():
            for _ in range(ROLLOUT_STEPS):
                seen, links = torch.tensor(observations), neighbour_links(envs)
                choices, values = network(seen, links)
                actions = choices.sample()
                observations, _, _, _, infos = envs.step(actions.numpy())
                # All worlds end together, and the last step's terms are then in `final_info`.
                costs_m = torch.tensor(infos.get("final_info", infos)["cost_share"]).float()
                rewards = 1 - costs_m / TYPICAL_COST_M
                records.append((seen, links, actions, choices.log_prob(actions), values, rewards))
            last_values = network(torch.tensor(observations), neighbour_links(envs))[1]
        *played, values, rewards = map(torch.stack, zip(*records, strict=True))
        advantages = advantages_of(rewards, torch.cat([values, last_values[None]]))
        returns = values + advantages
        # What a node's advantage shares with its twins' is luck.
        twins = advantages.unflatten(1, (-1, TWINS))
        advantages = (twins - twins.mean(2, keepdim=True)).flatten(1, 2)
        batch = [each.flatten(0, 1) for each in (*played, advantages / advantages.std(), returns)]

        left = 1 - rollout / n_rollouts
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * left
        for rows in torch.randperm(len(batch[0])).chunk(MINIBATCHES):
            seen, links, actions, log_chances, advantages, returns = (each[rows] for each in batch)
            choices, values = network(seen, links)
            ratios = (choices.log_prob(actions) - log_chances).exp()
            gains = torch.minimum(
                ratios * advantages, ratios.clamp(1 - CLIP, 1 + CLIP) * advantages
            )
            losses = (values - returns).square() - gains - ENTROPY_WEIGHT * left * choices.entropy()
            optimiser.zero_grad()
            losses.mean().backward()
            nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()
    return Trained(network)


if __name__ == "__main__":
    print(radar_envs.evaluate(main(), TASK, episodes=20))
