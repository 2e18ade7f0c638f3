"""The `rgb_array` and `human` render modes."""

import time
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from radar_envs.compiled.devices import on_host
from radar_envs.simulator import Simulator

RENDER_MODES = ["human", "rgb_array"]


class Renderer:
    """Returns a simulator's pictures, or shows its first world in a Matplotlib window."""

    def __init__(self, simulator: Simulator, mode: str | None) -> None:
        if mode is not None and mode not in RENDER_MODES:
            raise ValueError(f"render_mode={mode!r}: choose from {RENDER_MODES} or None")
        self._simulator = simulator
        self._mode = mode
        self._image: Any = None
        self._shown_at_s = 0.0

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy opens a window of its own."""
        return Renderer, (self._simulator, self._mode)

    def render(self, world: int = 0) -> NDArray[np.uint8] | None:
        if self._mode is None:
            gymnasium.logger.warn("render() does nothing unless you pass a render_mode")
            return None
        self._simulator.require_reset()
        frame = on_host(self._simulator).draw(world)
        if self._mode == "rgb_array":
            return frame
        self._show(frame)
        return None

    def refresh(self) -> None:
        """Follow a reset or a step, as the `human` mode must without being asked."""
        if self._mode == "human":
            self.render()

    def close(self) -> None:
        if self._image is not None:
            from matplotlib import pyplot

            pyplot.close(self._image.figure)
            self._image = None

    def _show(self, frame: NDArray[np.uint8]) -> None:
        if self._image is None:
            self._image = _open_window(frame)
        canvas = self._image.figure.canvas
        self._image.set_data(frame)
        if canvas.required_interactive_framework:  # without a screen there is nobody to wait for
            canvas.draw_idle()
            due_s = self._shown_at_s + 1 / self._simulator.render_fps
            canvas.start_event_loop(max(due_s - time.monotonic(), 1e-3))
            self._shown_at_s = time.monotonic()


def _open_window(frame: NDArray[np.uint8]) -> Any:
    from matplotlib import pyplot

    height, width, _ = frame.shape
    figure = pyplot.figure(figsize=(width / 100, height / 100), dpi=100)
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set_axis_off()
    if figure.canvas.required_interactive_framework:
        figure.show()
    return axes.imshow(frame)
