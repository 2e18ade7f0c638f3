"""Sixteen float32 lanes."""

from radar_envs.compiled.lanes import WIDTH, load, repeat, store

__all__ = ["WIDTH", "load", "repeat", "store"]
