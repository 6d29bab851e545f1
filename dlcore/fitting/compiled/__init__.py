"""What all kernels share. Loops are written out: numba compiles array expressions far slower."""
