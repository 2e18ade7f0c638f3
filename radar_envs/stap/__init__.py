"""An airborne array over site-specific clutter: its returns, their detectors, and its tasks."""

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
    "labelled_cubes": "dataset",
    "write_cubes": "dataset",
    "data_cube": "space_time.cubes",
    "angle_doppler_maps": "space_time.detectors",
    "detection_threshold": "space_time.thresholds",
    "range_thresholds": "space_time.thresholds",
    "detection_probability": "space_time.thresholds",
    "roc_curve": "space_time.thresholds",
    "measured_roc": "space_time.thresholds",
    "space_time_steering": "space_time.vectors",
    "clutter_covariance": "space_time.vectors",
    "sinr_loss": "space_time.vectors",
    "ridge_figure": "viewer.ridge",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
