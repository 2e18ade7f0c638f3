"""One tracker for a whole network, which fuses plots and bearings without the truth.

Each track is a Bernoulli component, with the motion models of the nodes' PHD. Targets that it has
no track on are a map. `looks` is its input, and `cycle.take_looks` its one entry point.
"""
