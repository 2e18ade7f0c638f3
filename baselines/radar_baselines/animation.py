"""A policy's episodes as a GIF."""

import itertools
from collections.abc import Iterable
from pathlib import Path

from PIL import Image

from radar_baselines.replay import Episode
from radar_envs.policy import Policy
from radar_envs.runs.files import atomic_output
from radar_envs.runs.progress import progress_bar


def write_gif(path: Path, policy: Policy, episodes: Iterable[Episode], max_frames: int) -> None:
    """One frame a step, until the episodes or the frames run out."""
    if path.suffix.lower() != ".gif":
        raise ValueError(f"the animation is a GIF, so '{path}' must end in .gif")
    steps = (step for each in episodes for step in itertools.islice(each.moments(policy), 1, None))
    with atomic_output(path) as partial, progress_bar("Drawing", max_frames) as advance:
        frames = []
        for simulator, world, *_ in itertools.islice(steps, max_frames):
            picture = Image.fromarray(simulator.draw(world))
            frames.append(picture.quantize(method=Image.Quantize.FASTOCTREE))
            advance(1)
        advance(max_frames - len(frames))
        frame_ms = 1000 / simulator.render_fps
        frames[0].save(partial, save_all=True, append_images=frames[1:], duration=frame_ms, loop=0)
