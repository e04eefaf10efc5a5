// The selector that hone tries. It gives one configuration's policy, whatever the GPU.
#pragma once

#include "algorithms.cuh"

template <class Policy, auto... Fields> struct candidate {
    __host__ __device__ constexpr Policy operator()(cuda::compute_capability) const
    {
        return {Fields...};
    }
};
