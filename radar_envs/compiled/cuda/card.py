"""The only calls that reach a real GPU. Tests put numba-cuda's simulator in this class's place."""

import functools
from dataclasses import dataclass
from typing import Any, ClassVar

import torch
from cuda import core

from radar_envs.compiled.cuda.arguments import Bundle
from radar_envs.compiled.cuda.compiler import cubin_of, entry_name


@dataclass(frozen=True)
class Card:
    """Kernels run on torch's current stream, in order with torch's own work and its allocator."""

    place: torch.device
    block_size: ClassVar[int] = 32  # one warp, so that a small batch still spreads over the card

    @classmethod
    def open(cls, name: str) -> "Card":
        if not torch.cuda.is_available():
            cause = "no NVIDIA GPU with a working driver was found"
            if torch.version.cuda is None:
                cause = f"torch {torch.__version__} was built without CUDA, and so sees none"
            raise ValueError(f"device='{name}' needs a GPU, but {cause}")
        number, count = name.partition(":")[2], torch.cuda.device_count()
        index = int(number) if number else torch.cuda.current_device()
        if index >= count:
            raise ValueError(f"device='{name}': the GPUs here are cuda:0 to cuda:{count - 1}")
        return cls(torch.device("cuda", index))

    def free_bytes(self) -> int:
        cached = torch.cuda.memory_reserved(self.place) - torch.cuda.memory_allocated(self.place)
        return torch.cuda.mem_get_info(self.place)[0] + cached

    def launch(self, kernel: Any, layout: Bundle, n_blocks: int, words: list[int]) -> None:
        """Python's integers arrive as 64-bit words."""
        with torch.cuda.device(self.place):
            core.Device(self.place.index).set_current()
            stream = core.Stream.from_handle(torch.cuda.current_stream().cuda_stream)
            grid = core.LaunchConfig(grid=n_blocks, block=self.block_size)
            core.launch(stream, grid, _load(kernel, layout, self.place)[1], *words)


@functools.cache
def _load(kernel: Any, layout: Bundle, place: torch.device) -> tuple[Any, Any]:
    """The module, which must stay loaded, and its kernel."""
    cubin = cubin_of(kernel, layout, torch.cuda.get_device_capability(place))
    module = core.ObjectCode.from_cubin(cubin)
    return module, module.get_kernel(entry_name(kernel))
