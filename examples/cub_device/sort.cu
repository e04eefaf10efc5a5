// CUB's merge sort with the tuned policies. It needs sort_tuning.h, which `hone export --format header` writes.
#include "algorithms.cuh"
#include "compare.cuh"
#include "reference.cuh"
#include "sort_tuning.h"

template <class T> struct tuned_sort {
    static_assert(sizeof(T) <= 8, "tune larger keys first, as these tiles of them may not fit in shared memory");

    __host__ __device__ constexpr cub::MergeSortPolicy operator()(cuda::compute_capability gpu) const
    {
        const sort_policy policy = sort_selector<T>{}(hone_arch_sm(gpu.get()));
        return {policy.THREADS, policy.ITEMS, sort_LOAD_named(policy.LOAD), sort_MODIFIER_named(policy.MODIFIER),
                sort_STORE_named(policy.STORE)};
    }
};

template <class T> double speedup(int n)
{
    return compare<T>(n, &bitonic_sort<T>, &sort_keys<T>, &sort_keys<T, tuned_sort<T>>);
}

int main()
{
    compare_all({speedup<int8_t>, speedup<int16_t>, speedup<int32_t>, speedup<int64_t>});
}
