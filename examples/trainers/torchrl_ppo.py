"""TorchRL's PPO on a native batch of networks, as the fusion centre."""

import gymnasium
import torch
from tensordict.nn import TensorDictModule
from torch.distributions import Bernoulli, Independent
from torchrl.envs import GymWrapper
from torchrl.modules import MLP, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

import radar_envs  # noqa: F401 (registers the tasks)

WORLDS, ROLLOUT_STEPS = 16, 50


def one_choice_a_node(logits: torch.Tensor) -> Independent:
    return Independent(Bernoulli(logits=logits), 1)


def main(steps: int = 100_000, **settings: object) -> list[float]:
    """Returns each rollout's mean reward."""
    # TorchRL rejects Gymnasium's default autoreset mode.
    batch = gymnasium.make_vec(
        "radar/QuietTracking-v0", WORLDS, autoreset_mode="SameStep", **settings
    )
    env = GymWrapper(batch)
    n_inputs, n_nodes = batch.single_observation_space.shape[0], batch.single_action_space.n
    logits = TensorDictModule(MLP(n_inputs, n_nodes, num_cells=[64]), ["observation"], ["logits"])
    actor = ProbabilisticActor(
        logits, ["logits"], distribution_class=one_choice_a_node, return_log_prob=True
    )
    critic = ValueOperator(MLP(n_inputs, 1, num_cells=[64]))
    estimate_advantage = GAE(gamma=0.95, lmbda=0.9, value_network=critic)
    objective = ClipPPOLoss(actor, critic, normalize_advantage=True)
    optimizer = torch.optim.Adam(objective.parameters(), 3e-4)

    env.set_seed(0)
    start, rewards = env.reset(), []
    for _ in range(0, steps, WORLDS * ROLLOUT_STEPS):
        with torch.no_grad():
            transitions = []
            for _ in range(ROLLOUT_STEPS):
                transition, start = env.step_and_maybe_reset(actor(start))
                transitions.append(transition)
            rollout = estimate_advantage(torch.stack(transitions, dim=1)).reshape(-1)
        for _ in range(4):
            losses = objective(rollout)
            optimizer.zero_grad()
            (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
            optimizer.step()
        rewards.append(rollout["next", "reward"].mean().item())
    return rewards


if __name__ == "__main__":
    print(main())
