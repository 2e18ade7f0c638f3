"""Target localization from the NAMF heatmaps of an airborne array over site-specific clutter."""

import importlib
from typing import Any

# Loaded on first use, so that reading the settings needs no compiler.
_MODULES = {
    "covariances": "subspace",
    "clutter_rank": "subspace",
    "chordal_distance": "subspace",
    "subspace_distance": "subspace",
    "clutter_map": "analysis",
    "namf_tensor": "analysis",
    "steering_vectors": "analysis",
    "raw_snapshots": "snapshots",
    "labelled_tensors": "dataset",
    "read_dataset": "dataset",
    "write_dataset": "dataset",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
