"""Recorded flights, read from the tables that OpenSky, Flightradar24 and drone logs export."""

from radar_envs.world.flights.reader import read_flights
from radar_envs.world.flights.segments import Flight

__all__ = ["Flight", "read_flights"]
