"""Recorded flights, read from the tables that OpenSky, Flightradar24 and drone logs export."""

from radar_envs.network.flights.reader import read_flights
from radar_envs.network.flights.segments import Flight

__all__ = ["Flight", "read_flights"]
