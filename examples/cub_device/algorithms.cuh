// Two of CUB's device-wide algorithms, called with a policy selector or with none. hone and the programs call these.
#pragma once

#include <cub/version.cuh>
#if CUB_VERSION < 300500
#error "This example needs CCCL 3.5 or later. Name its include folder in CPATH, as docs/libraries.md shows."
#endif

#include <cub/device/device_adjacent_difference.cuh>
#include <cub/device/device_merge_sort.cuh>
#include <cuda/execution.tune.h>

// CUB takes its workspace from the device's pool, which would otherwise hand it back to the driver at every wait.
inline cudaError_t keep_pool_memory()
{
    int device = 0;
    cudaMemPool_t pool = nullptr;
    unsigned long long all = ~0ULL;
    cudaGetDevice(&device);
    cudaDeviceGetDefaultMemPool(&pool, device);
    return cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &all);
}

template <class... Selector> auto environment(cudaStream_t stream)
{
    [[maybe_unused]] static const cudaError_t once = keep_pool_memory();
    return cuda::std::execution::env{cuda::stream_ref{stream}, cuda::execution::tune(Selector{}...)};
}

template <class T, class... Selector> cudaError_t sort_keys(T *keys, int n, cudaStream_t stream)
{
    return cub::DeviceMergeSort::SortKeys(keys, n, cuda::std::less<T>{}, environment<Selector...>(stream));
}

template <class T, class... Selector> cudaError_t subtract_left(T *out, const T *keys, int n, cudaStream_t stream)
{
    return cub::DeviceAdjacentDifference::SubtractLeftCopy(keys, out, n, cuda::std::minus<T>{},
                                                           environment<Selector...>(stream));
}
