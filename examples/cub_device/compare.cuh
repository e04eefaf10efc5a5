// Checks CUB's default policy and the tuned one against the reference, and times them in turns.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <type_traits>
#include <vector>

inline void check(cudaError_t status)
{
    if (status != cudaSuccess) {
        std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
        std::exit(1);
    }
}

// Holds the stream while the host queues what is timed.
static __global__ void wait_for_host()
{
    __nanosleep(1000000);
}

// Random keys from the type's whole range, and room for an algorithm's output.
template <class T> class workload
{
    int n;
    T *keys = nullptr, *out = nullptr;
    cudaEvent_t start = nullptr, stop = nullptr;

  public:
    explicit workload(int count) : n(count)
    {
        std::vector<T> drawn(n);
        std::generate(drawn.begin(), drawn.end(), std::mt19937_64{});
        check(cudaMalloc(&keys, n * sizeof(T)));
        check(cudaMalloc(&out, n * sizeof(T)));
        check(cudaMemcpy(keys, drawn.data(), n * sizeof(T), cudaMemcpyHostToDevice));
        check(cudaEventCreate(&start));
        check(cudaEventCreate(&stop));
    }

    workload(const workload &) = delete;

    ~workload()
    {
        cudaFree(keys);
        cudaFree(out);
        cudaEventDestroy(start);
        cudaEventDestroy(stop);
    }

    // An algorithm that works in place gets a new copy of the keys.
    template <class Algorithm> float time_ms(Algorithm algorithm)
    {
        constexpr bool in_place = std::is_invocable_v<Algorithm, T *, int, cudaStream_t>;
        if constexpr (in_place)
            check(cudaMemcpyAsync(out, keys, n * sizeof(T), cudaMemcpyDeviceToDevice));
        wait_for_host<<<1, 1>>>();
        check(cudaEventRecord(start));
        if constexpr (in_place)
            check(algorithm(out, n, nullptr));
        else
            check(algorithm(out, keys, n, nullptr));
        check(cudaEventRecord(stop));
        check(cudaEventSynchronize(stop));
        float elapsed_ms = 0;
        check(cudaEventElapsedTime(&elapsed_ms, start, stop));
        return elapsed_ms;
    }

    template <class Algorithm> std::vector<T> output(Algorithm algorithm)
    {
        std::vector<T> result(n);
        check(cudaMemset(out, 0, n * sizeof(T)));
        time_ms(algorithm);
        check(cudaMemcpy(result.data(), out, n * sizeof(T), cudaMemcpyDeviceToHost));
        return result;
    }
};

inline float median(std::vector<float> samples)
{
    std::sort(samples.begin(), samples.end());
    return samples[samples.size() / 2];
}

// Prints a line, and returns the speedup.
template <class T, class Algorithm> double compare(int n, Algorithm *reference, Algorithm *untuned, Algorithm *tuned)
{
    workload<T> work(n);
    const std::vector<T> expected = work.output(reference);
    if (work.output(untuned) != expected || work.output(tuned) != expected) {
        std::printf("%8d keys of %2zu bits: WRONG\n", n, 8 * sizeof(T));
        std::exit(1);
    }
    std::vector<float> untuned_ms, tuned_ms;
    for (int turn = 0; turn < 31; turn++) {
        untuned_ms.push_back(work.time_ms(untuned));
        tuned_ms.push_back(work.time_ms(tuned));
    }
    const double before_ms = median(untuned_ms), after_ms = median(tuned_ms);
    std::printf("%8d keys of %2zu bits: right, default %7.1f us, tuned %7.1f us, speedup %.3f\n", n, 8 * sizeof(T),
                1e3 * before_ms, 1e3 * after_ms, before_ms / after_ms);
    return before_ms / after_ms;
}

// Each of `comparisons` takes a size and returns the speedup for one type.
inline void compare_all(std::initializer_list<double (*)(int)> comparisons)
{
    for (int n : {1000003, 1 << 26}) {
        double product = 1;
        for (auto comparison : comparisons)
            product *= comparison(n);
        std::printf("%8d keys: geometric mean %.3f\n", n, std::pow(product, 1.0 / comparisons.size()));
    }
}
