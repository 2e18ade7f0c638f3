"""Looking at the flights that a `traffic` file gives a network."""

from radar_envs.world.flights import Flight, read_flights

__all__ = ["Flight", "read_flights"]
