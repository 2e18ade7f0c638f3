"""What a world draws random numbers for."""

# Independent streams, so that no action changes the targets or another node's noise.
NODES, TRUTH, SENSORS, LINK, CLUSTERING, OWN_SENSOR, INTERCEPTORS, JAMMERS, SPECTRUM = range(9)
