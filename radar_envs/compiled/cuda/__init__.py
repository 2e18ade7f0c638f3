"""All that is particular to CUDA. Torch holds the memory, and numba-cuda compiles the kernels."""
