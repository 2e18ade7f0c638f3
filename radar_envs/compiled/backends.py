"""Opening a device by its name. CUDA's libraries are loaded only when one asks for them."""

from typing import Any

from radar_envs.compiled.devices import CPU, Device, names_gpu
from radar_envs.extras import needs_extra


def open_device(name: Any) -> Device:
    """The device for one batch of worlds, or an error that says what is missing."""
    if not names_gpu(name):
        return CPU
    with needs_extra("cuda"):
        import numba_cuda  # noqa: F401  # without it, `numba.cuda` is Numba's own, older one

        from radar_envs.compiled.cuda import gpu

    return gpu.open_gpu(str(name))
