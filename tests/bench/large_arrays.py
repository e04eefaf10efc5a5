"""A script for Kernel Tuner whose three arrays have 1 GiB each. tests/bench/kernel_tuner_examples.py times it."""

import time

import numpy as np
from kernel_tuner import tune_kernel

SOURCE = """
__global__ void axpy(float *z, const float *x, const float *y, int n) {
    for (int item = 0; item < items; item++) {
        int i = (blockIdx.x * items + item) * block_size_x + threadIdx.x;
        if (i < n)
            z[i] = 2 * x[i] + y[i];
    }
}
"""

size = 1 << 28
x, y = np.random.default_rng(1).random((2, size), np.float32)
arguments = [np.zeros_like(x), x, y, np.int32(size)]
parameters = {"block_size_x": list(range(64, 1025, 64)), "items": [1, 2, 4, 8]}

began = time.perf_counter()
tune_kernel("axpy", SOURCE, size, arguments, parameters, grid_div_x=list(parameters), quiet=True)
print(f"the call took {time.perf_counter() - began:.1f} s")
