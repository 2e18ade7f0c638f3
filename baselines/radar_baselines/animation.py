"""A policy's episodes as a GIF."""

import itertools
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from radar_envs.evaluation.episodes import play, start_episodes
from radar_envs.policy import Policy
from radar_envs.runs.files import atomic_output
from radar_envs.runs.progress import progress_bar
from radar_envs.seeding import Purpose
from radar_envs.simulator import Simulator
from radar_envs.tasks import Task


def write_gif(
    path: Path, policy: Policy, task: Task, n_frames: int, seed: int, settings: Mapping[str, Any]
) -> None:
    """One frame a step, through as many evaluation episodes as it takes."""
    if path.suffix.lower() != ".gif":
        raise ValueError(f"the animation is a GIF, so '{path}' must end in .gif")
    simulator = task.build(1, **settings)
    with atomic_output(path) as partial, progress_bar("Drawing", n_frames) as advance:
        frames = []
        for picture in itertools.islice(_pictures(policy, simulator, seed), n_frames):
            frames.append(Image.fromarray(picture).quantize(method=Image.Quantize.FASTOCTREE))
            advance(1)
        frame_ms = 1000 / simulator.render_fps
        frames[0].save(partial, save_all=True, append_images=frames[1:], duration=frame_ms, loop=0)


def _pictures(policy: Policy, simulator: Simulator, seed: int) -> Iterator[NDArray[np.uint8]]:
    for episode in itertools.count():
        start_episodes(policy, simulator, [episode], seed, Purpose.EVALUATION)
        for _ in play(policy, simulator):
            yield simulator.draw(0)
