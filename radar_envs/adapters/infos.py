"""Turning a batch's arrays of terms into the dictionary a world, or an agent, that APIs ask for."""

from typing import Any

from radar_envs.simulator import Terms

Info = dict[str, Any]


def world_infos(terms: Terms, n_worlds: int) -> list[Info]:
    """One dictionary a world. Scalars become Python numbers."""
    return _filled([{} for _ in range(n_worlds)], terms)


def agent_infos(terms: Terms, n_worlds: int, n_agents: int) -> list[Info]:
    """One dictionary an agent, world by world, with the team's terms and the agent's own."""
    team = {name: values for name, values in terms.items() if values.ndim == 1}
    own = {
        name: values.ravel() if values.ndim == 2 else values.reshape(-1, *values.shape[2:])
        for name, values in terms.items()
        if values.ndim > 1
    }
    # Copying a dictionary that already has every key is several times faster than building one.
    templates = _filled([dict.fromkeys(terms) for _ in range(n_worlds)], team)
    return _filled([info.copy() for info in templates for _ in range(n_agents)], own)


def _filled(infos: list[Info], terms: Terms) -> list[Info]:
    if len(infos) == 1:  # where setting up a loop for each term would cost more than the work
        for name, values in terms.items():
            infos[0][name] = values.item() if values.ndim == 1 else values[0]
        return infos
    for name, values in terms.items():
        for info, value in zip(infos, values.tolist() if values.ndim == 1 else values, strict=True):
            info[name] = value
    return infos
