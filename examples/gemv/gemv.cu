// y = A x, with a block for each row. A and x are stored as T, and `columns` is a multiple of 16.
#define ANYWHERE __device__
#include "sum.h"

constexpr int WIDTH = 16 / sizeof(T);

struct alignas(16) Packet {
    T values[WIDTH];
};

__global__ void gemv(double *y, const T *a, const T *x, int columns)
{
    const Packet *row = reinterpret_cast<const Packet *>(a + (size_t)blockIdx.x * columns);
    Sum sum;
#pragma unroll 4
    for (int p = threadIdx.x; p < columns / WIDTH; p += BLOCK) {
        Packet left = row[p], right = reinterpret_cast<const Packet *>(x)[p];
#pragma unroll
        for (int k = 0; k < WIDTH; k++)
            sum.add(left.values[k], right.values[k]);
    }

    __shared__ double parts[BLOCK];
    parts[threadIdx.x] = sum.value();
    for (int stride = BLOCK / 2; stride > 0; stride /= 2) {
        __syncthreads();
        if (threadIdx.x < stride)
            parts[threadIdx.x] += parts[threadIdx.x + stride];
    }
    if (threadIdx.x == 0)
        y[blockIdx.x] = parts[0];
}
