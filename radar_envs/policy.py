"""The one interface that baselines and users' agents are evaluated through."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


class Policy(ABC):
    """Chooses actions for a batch of worlds that all start their episodes together.

    On a network task it sees every node's own observation, of shape (worlds, nodes, entries), and
    returns modes of shape (worlds, nodes). With `central = True` it sees `state()` instead.
    """

    central: bool = False

    def reset(self, config: Any, rngs: Sequence[np.random.Generator]) -> None:  # noqa: B027
        """Begin an episode in `len(rngs)` worlds that have the public settings `config`.

        Drawing world `i`'s randomness from `rngs[i]` keeps its result the same in any batch.
        """

    @abstractmethod
    def act(self, observations: NDArray[np.float32]) -> ArrayLike:
        """The actions for one step, one row a world."""
