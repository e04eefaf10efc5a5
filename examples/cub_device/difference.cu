// CUB's adjacent difference with the tuned policies. It needs difference_tuning.h, which `hone export --format header`
// writes.
#include "algorithms.cuh"
#include "compare.cuh"
#include "difference_tuning.h"
#include "reference.cuh"

template <class T> struct tuned_difference {
    __host__ __device__ constexpr cub::AdjacentDifferencePolicy operator()(cuda::compute_capability gpu) const
    {
        const difference_policy policy = difference_selector<T>{}(hone_arch_sm(gpu.get()));
        return {policy.THREADS, policy.ITEMS, difference_LOAD_named(policy.LOAD),
                difference_MODIFIER_named(policy.MODIFIER), difference_STORE_named(policy.STORE)};
    }
};

template <class T> double speedup(int n)
{
    return compare<T>(n, &plain_difference<T>, &subtract_left<T>, &subtract_left<T, tuned_difference<T>>);
}

int main()
{
    compare_all({speedup<uint8_t>, speedup<uint16_t>, speedup<uint32_t>, speedup<uint64_t>});
}
