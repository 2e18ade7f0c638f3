"""What the Numba kernels of both families share."""
