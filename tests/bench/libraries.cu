// Times the library examples with their exported and their default policies, beside CUB. libraries.sh builds it.
#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <cub/device/device_transform.cuh>
#include <cuda/functional>
#include <functional>
#include <thrust/device_vector.h>
#include <thrust/tabulate.h>
#include <vector>

#ifdef WITH_reduce
#include <cub/device/device_reduce.cuh>

#include "cub_reduce/reduce.cuh"
#endif
#ifdef WITH_transform
#include "transform/transform.cuh"
#endif

constexpr int SAMPLES = 101, FLUSH_BYTES = 256 << 20;

// An architecture that was never tuned gets the problem's defaults.
template <class Selector> struct defaults_of {
    constexpr auto operator()(hone_arch) const
    {
        return Selector{}(hone_arch_named("untuned"));
    }
};

// The same for a selector that takes sizes.
template <class Selector> struct sized_defaults_of : Selector {
    static constexpr int row(hone_arch)
    {
        return Selector::row(hone_arch_named("untuned"));
    }
};

static void require(bool holds, const char *what)
{
    if (!holds) {
        std::fprintf(stderr, "failed: %s\n", what);
        std::exit(1);
    }
}

// Mostly zeros, so that a sum of floats is exact in any order.
template <class T> struct sparse {
    __device__ T operator()(long long i) const
    {
        return static_cast<T>(i % 17 == 0 ? 1 + i % 3 : 0);
    }
};

template <class T> thrust::device_vector<T> make_input(long long n)
{
    thrust::device_vector<T> input(n);
    thrust::tabulate(input.begin(), input.end(), sparse<T>{});
    return input;
}

// Displaces the cache with clean lines, and keeps the GPU busy while the host queues the sample.
__global__ void read_all(int4 *zeros)
{
    int4 &own = zeros[blockIdx.x * blockDim.x + threadIdx.x];
    if (own.x)
        own.y = 0;
}

// Prints a row of median times for tuned, default and CUB, which take turns and must leave the same `out`.
template <class T>
void compare(const char *title, long long n, double bytes, thrust::device_vector<T> &out,
             const std::array<std::function<cudaError_t()>, 3> &contenders)
{
    thrust::device_vector<T> first;
    for (const auto &run : contenders) {
        thrust::fill(out.begin(), out.end(), T(-1));
        require(run() == cudaSuccess, "launch");
        if (first.empty())
            first = out;
        require(out == first, "same output as CUB");
    }

    thrust::device_vector<int4> zeros(FLUSH_BYTES / sizeof(int4));
    cudaEvent_t start, stop;
    cudaEventCreate(&start), cudaEventCreate(&stop);
    std::array<std::array<float, SAMPLES>, 3> times_ms;
    for (int sample = 0; sample < SAMPLES; sample++)
        for (int c = 0; c < 3; c++) {
            read_all<<<zeros.size() / 256, 256>>>(zeros.data().get());
            cudaEventRecord(start);
            contenders[c]();
            cudaEventRecord(stop);
            require(cudaEventSynchronize(stop) == cudaSuccess, "run");
            cudaEventElapsedTime(&times_ms[c][sample], start, stop);
        }
    cudaEventDestroy(start), cudaEventDestroy(stop);

    for (auto &times : times_ms)
        std::sort(times.begin(), times.end());
    const double tuned = times_ms[0][SAMPLES / 2], plain = times_ms[1][SAMPLES / 2], cub = times_ms[2][SAMPLES / 2];
    const bool is_near = tuned <= std::max(1.03 * std::min(plain, cub), std::min(plain, cub) + 0.3e-3);
    std::printf("| %s | %lld | %.1f | %.1f | %.1f | %.0f | %.2f | %.2f | %s |\n", title, n, 1e3 * tuned, 1e3 * plain,
                1e3 * cub, bytes / tuned / 1e6, plain / tuned, cub / tuned, is_near ? "yes" : "NO");
}

#ifdef WITH_transform
template <class T> void compare_transform(const char *title, long long n)
{
    auto left = make_input<T>(n), right = make_input<T>(n), result = left;
    T *a = left.data().get(), *b = right.data().get(), *out = result.data().get();
    compare(title, n, 3.0 * sizeof(T) * n, result,
            {[=] { return transform(out, a, b, n, triad{}); },
             [=] { return transform(out, a, b, n, triad{}, sized_defaults_of<transform_selector<T>>{}); },
             [=] { return cub::DeviceTransform::Transform(cuda::std::make_tuple(a, b), out, n, triad{}); }});
}
#endif

#ifdef WITH_reduce
template <class T, class Op> void compare_reduce(const char *title, int n)
{
    thrust::device_vector<T> input = make_input<T>(n), result(1), partials(1 << 16);
    T *in = input.data().get(), *out = result.data().get();
    const reduce_scratch<T> scratch{partials.data().get(), static_cast<long long>(partials.size())};
    size_t scratch_bytes = partials.size() * sizeof(T);
    compare(title, n, 1.0 * sizeof(T) * n, result,
            {[&] { return reduce(out, in, n, Op{}, T{}, scratch); },
             [&] { return reduce(out, in, n, Op{}, T{}, scratch, defaults_of<reduce_selector<T, Op>>{}); },
             [&] { return cub::DeviceReduce::Reduce(scratch.partials, scratch_bytes, in, out, n, Op{}, T{}); }});
}
#endif

int main()
{
    cudaDeviceProp device;
    require(cudaGetDeviceProperties(&device, 0) == cudaSuccess, "finding a GPU");
    std::printf("%s, CUB %d.%d.%d\n\n", device.name, CUB_MAJOR_VERSION, CUB_MINOR_VERSION, CUB_SUBMINOR_VERSION);
    std::puts("| workload | elements | tuned, µs | defaults, µs | CUB, µs | tuned, GB/s | × defaults | × CUB | within "
              "3% or 0.3 µs |");
    std::puts("|---|--:|--:|--:|--:|--:|--:|--:|---|");
#ifdef WITH_transform
    // Every second size is tuned, from the first on.
    for (int n :
         {1003, 4096, 20011, 100003, 150001, 1 << 18, 600011, 1 << 20, 2500009, 1 << 22, 12000017, 30000001, 1 << 26}) {
        compare_transform<short>("transform, int16", n);
        compare_transform<float>("transform, float32", n);
        compare_transform<double>("transform, float64", n);
    }
#endif
#ifdef WITH_reduce
    for (int n : {1000003, 1 << 26}) {
        compare_reduce<int, cuda::std::plus<>>("reduce, int32, plus", n);
        compare_reduce<int, cuda::maximum<>>("reduce, int32, max", n);
        compare_reduce<float, cuda::std::plus<>>("reduce, float32, plus", n);
        compare_reduce<float, cuda::maximum<>>("reduce, float32, max", n);
        compare_reduce<double, cuda::std::plus<>>("reduce, float64, plus", n);
        compare_reduce<double, cuda::maximum<>>("reduce, float64, max", n);
    }
#endif
}
