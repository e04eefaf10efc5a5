// The library's side: a matrix product whose policy depends on the GPU and on the shape.
#pragma once

#include <cstdint>

#include "kernel.cuh"
#include "sgemm_tuning.h"

// c = a b, queued on the default stream. The matrices are row-major, and aligned as cudaMalloc aligns them.
template <class Selector = sgemm_selector>
cudaError_t gemm(float *c, const float *a, const float *b, int m, int n, int k, Selector selector = {})
{
    if (m < 0 || n < 0 || k < 0 || (std::uintptr_t(c) | std::uintptr_t(a) | std::uintptr_t(b)) % sizeof(floats<4>))
        return cudaErrorInvalidValue;
    if (m == 0 || n == 0)
        return cudaSuccess;
    const auto done = sgemm_dispatch(selector, m, n, k, [&](auto chosen) {
        constexpr sgemm_policy policy = decltype(chosen)::value;
        constexpr int threads = (policy.TILE_M / policy.THREAD_M) * (policy.TILE_N / policy.THREAD_N);
        const unsigned tiles = ((m - 1) / policy.TILE_M + 1U) * ((n - 1) / policy.TILE_N + 1U);
        gemm_kernel<policy.TILE_M, policy.TILE_N, policy.TILE_K, policy.THREAD_M, policy.THREAD_N, policy.WIDTH>
            <<<tiles, threads>>>(c, a, b, m, n, k);
        return cudaGetLastError();
    });
    return done ? done.value : cudaErrorNotSupported;
}
