"""Two policies to start your own from. To score them beside the baselines:

radar-envs compare quiet-tracking --baselines \
    --policy examples/my_agent.py:fill_gaps --policy examples/my_agent.py:FillGapsInTurn
"""

import numpy as np

from radar_envs import Policy
from radar_envs.network.layout import Observation


def fill_gaps(observation):
    """A function sees one node, and returns 1 to radiate or 0 to listen."""
    return observation[Observation.AREA_UNWATCHED_RECENTLY] > 0.1


class FillGapsInTurn(Policy):
    """A `Policy` sees all nodes of many worlds at once, and can remember and draw at random."""

    def reset(self, config, rngs):
        self.clock = np.stack([rng.integers(2, size=config.node_slots) for rng in rngs])

    def act(self, observations):
        self.clock += 1
        has_gap = observations[..., Observation.AREA_UNWATCHED] > 0.05
        return has_gap & (self.clock % 2 == 0)
