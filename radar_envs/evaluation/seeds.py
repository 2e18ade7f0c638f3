"""The training seeds of one method. Policies named `NAME/seed-K` make one row, `NAME`."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NoReturn

from radar_envs.policy import Policy


class TrainingSeeds(Policy):
    """The policy that each seed trained. A comparison plays them all, each on every world."""

    def __init__(self, policies: Mapping[int, Policy]) -> None:
        self.policies = policies

    def reset(self, config: Any, rngs: Sequence[Any]) -> NoReturn:
        self.act(None)

    def act(self, observations: Any) -> NoReturn:
        example = seed_name(self.name or "FOLDER", min(self.policies))
        raise ValueError(f"'{self.name}' holds several seeds; name one, such as '{example}'")


def seed_name(method: str, seed: int) -> str:
    return f"{method.rstrip('/')}/seed-{seed}"


def split_name(name: str) -> tuple[str, int | None]:
    """The method and the seed. Any other name is a method by itself."""
    parts = re.fullmatch(r"(.+)[/\\]seed-(\d+)/?", name)
    return (parts[1], int(parts[2])) if parts else (name, None)


def group_names(names: Iterable[str]) -> dict[str, list[str]]:
    """Each row's policies. Seeds stay apart if a policy already has their method's name."""
    names = list(names)
    rows: dict[str, list[str]] = {}
    for name in names:
        method = split_name(name)[0]
        rows.setdefault(name if method in names else method, []).append(name)
    return rows
