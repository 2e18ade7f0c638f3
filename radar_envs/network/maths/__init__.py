"""Small numerical tools that the network's kernels are written in."""
