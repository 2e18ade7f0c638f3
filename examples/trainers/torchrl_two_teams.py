"""TorchRL's PPO for radars and jammers at once, through its grouped PettingZoo wrapper."""

import pettingzoo
import torch
from tensordict.nn import TensorDictModule, TensorDictSequential
from torch.distributions import Bernoulli, Categorical, Independent
from torchrl.envs import ExplorationType, PettingZooWrapper
from torchrl.modules import MLP, ProbabilisticActor
from torchrl.objectives import ClipPPOLoss

import radar_envs  # noqa: F401 (registers the tasks)


def one_choice_a_channel(logits: torch.Tensor) -> Independent:
    return Independent(Bernoulli(logits=logits), 1)


def team(env: PettingZooWrapper, group: str) -> ClipPPOLoss:
    """One actor and one critic, which all the group's agents share."""
    seen, action = (group, "observation"), (group, "action")
    n_inputs, choices = env.observation_spec[seen].shape[-1], env.full_action_spec[action]
    n_outputs = choices.n if group == "node" else choices.shape[-1]
    actor = ProbabilisticActor(
        TensorDictModule(MLP(n_inputs, n_outputs, num_cells=[32]), [seen], [(group, "logits")]),
        {"logits": (group, "logits")},
        [action],
        distribution_class=Categorical if group == "node" else one_choice_a_channel,
        default_interaction_type=ExplorationType.RANDOM,
        return_log_prob=True,
        log_prob_key=(group, "log_prob"),
    )
    critic = TensorDictModule(MLP(n_inputs, 1, num_cells=[32]), [seen], [(group, "value")])
    objective = ClipPPOLoss(actor, critic, normalize_advantage=False)
    names = ("action", "reward", "value", "done", "terminated", "advantage", "value_target")
    objective.set_keys(sample_log_prob=(group, "log_prob"), **{n: (group, n) for n in names})
    objective.make_value_estimator(gamma=0.8, lmbda=0.8, average_gae=True)
    return objective


def main(rollouts: int = 100, steps: int = 600, **settings: object) -> list[dict[str, float]]:
    """Returns each rollout's radar reward, and the share of each team's actions that is not 0."""
    torch.manual_seed(0)
    game = pettingzoo.make("parallel", "radar/SpectrumSharing-v0", jammers="agents", **settings)
    env = PettingZooWrapper(game, categorical_actions=True, seed=0)
    teams = torch.nn.ModuleDict({group: team(env, group) for group in env.group_map})
    actors = TensorDictSequential(*(objective.actor_network for objective in teams.values()))
    optimizer, history = torch.optim.Adam(teams.parameters(), 3e-3), []
    for _ in range(rollouts):
        with torch.no_grad():
            rollout = env.rollout(steps, actors, break_when_any_done=False)
            for objective in teams.values():
                objective.value_estimator(rollout)
        for _ in range(8):
            optimizer.zero_grad()
            for losses in (objective(rollout) for objective in teams.values()):
                (losses["loss_objective"] + losses["loss_critic"]).backward()
            optimizer.step()
        shares = {group: (rollout[group, "action"] > 0).float().mean().item() for group in teams}
        history.append({"reward": rollout["next", "node", "reward"].mean().item(), **shares})
    return history


if __name__ == "__main__":
    print(*main(), sep="\n")
