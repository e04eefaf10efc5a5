// The expected outputs, made without CUB.
#pragma once

template <class T> __global__ void order_pairs(T *keys, int n, int mask)
{
    const int low = blockIdx.x * blockDim.x + threadIdx.x, high = low ^ mask;
    if (low < high && high < n && keys[high] < keys[low]) {
        const T least = keys[high];
        keys[high] = keys[low];
        keys[low] = least;
    }
}

// Batcher's network, in the form whose pairs all ascend, so that n need not be a power of two.
template <class T> cudaError_t bitonic_sort(T *keys, int n, cudaStream_t stream)
{
    for (int half = 1; half < n; half *= 2)
        for (int step = half; step > 0; step /= 2)
            order_pairs<<<(n + 255) / 256, 256, 0, stream>>>(keys, n, step == half ? 2 * half - 1 : step);
    return cudaGetLastError();
}

template <class T> __global__ void subtract_neighbours(T *out, const T *keys, int n)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        out[i] = i ? keys[i] - keys[i - 1] : keys[i];
}

template <class T> cudaError_t plain_difference(T *out, const T *keys, int n, cudaStream_t stream)
{
    subtract_neighbours<<<(n + 255) / 256, 256, 0, stream>>>(out, keys, n);
    return cudaGetLastError();
}
