"""Trained weights as safetensors files, which load without running any code."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from radar_envs.runs.files import PathLike, atomic_output, check_format, format_header

SHIPPED_WEIGHTS = Path(__file__).parents[1] / "shipped"

_FORMAT = ("weights", 1)


def save_weights(
    path: PathLike,
    arrays: Mapping[str, Any],
    about: Mapping[str, Any],
    *,
    overwrite: bool = False,
) -> None:
    """`about` is JSON. `about["policy"]` names the kind of network, such as "ppo" or "cnn"."""
    tensors = {name: np.array(array, order="C") for name, array in arrays.items()}
    metadata = {"radar-envs": json.dumps({**format_header(*_FORMAT), **about})}
    with atomic_output(path, overwrite=overwrite) as partial:
        partial.write_bytes(safetensors.numpy.save(tensors, metadata))


def load_weights(path: PathLike) -> tuple[dict[str, NDArray[Any]], dict[str, Any]]:
    """The arrays and the `about` that were saved."""
    try:
        with safetensors.safe_open(path, "numpy") as file:
            about = json.loads((file.metadata() or {}).get("radar-envs", "null"))
            check_format(about, *_FORMAT, path)
            return {name: file.get_tensor(name) for name in file.keys()}, about  # noqa: SIM118
    except safetensors.SafetensorError as error:
        raise ValueError(f"'{path}' is not a readable weights file: {error}") from None
