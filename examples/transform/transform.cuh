// The library's side: a transform that takes its policy from a selector, by default the one that hone exported.
#pragma once

#include <cstdint>

#include "kernel.cuh"
#include "transform_tuning.h"

// out[i] = Op{}(a[i], b[i]) for a stateless Op, queued on the default stream.
template <class T, class Op, class Selector = transform_selector<T>>
cudaError_t transform(T *out, const T *a, const T *b, long long n, Op, Selector selector = {})
{
    if (n == 0)
        return cudaSuccess;
    const auto address_bits = std::uintptr_t(out) | std::uintptr_t(a) | std::uintptr_t(b);
    const auto done = transform_dispatch(selector, n, [&](auto chosen) {
        constexpr transform_policy policy = decltype(chosen)::value;
        constexpr int items = policy.ITEMS * policy.WIDTH, tile = policy.BLOCK * items;
        const auto kernel = address_bits % (policy.WIDTH * sizeof(T)) == 0
                                ? transform_kernel<policy.BLOCK, policy.ITEMS, policy.WIDTH, T, Op>
                                : transform_kernel<policy.BLOCK, items, 1, T, Op>;
        kernel<<<static_cast<unsigned>((n + tile - 1) / tile), policy.BLOCK>>>(out, a, b, n);
    });
    return done ? cudaGetLastError() : cudaErrorNotSupported;
}
