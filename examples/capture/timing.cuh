/* What the two programs share: checking CUDA's calls, and timing a launch. */
#pragma once

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>

inline void check(cudaError_t status)
{
    if (status != cudaSuccess) {
        std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
        std::exit(1);
    }
}

template <class T> T *upload(const std::vector<T> &values)
{
    T *copy;
    check(cudaMalloc(&copy, values.size() * sizeof(T)));
    check(cudaMemcpy(copy, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
    return copy;
}

inline double sum_of(const float *values, size_t count)
{
    std::vector<float> copy(count);
    check(cudaMemcpy(copy.data(), values, count * sizeof(float), cudaMemcpyDeviceToHost));
    double sum = 0;
    for (float value : copy)
        sum += value;
    return sum;
}

/* The median of many launches. They are queued back to back, so the GPU never waits for the host. */
template <class Launch> float median_ms(Launch launch)
{
    std::vector<cudaEvent_t> events(102);
    for (cudaEvent_t &event : events)
        check(cudaEventCreate(&event));
    for (cudaEvent_t event : events) {
        launch();
        check(cudaEventRecord(event));
    }
    check(cudaGetLastError());
    check(cudaDeviceSynchronize());
    std::vector<float> times(events.size() - 1);
    for (size_t i = 0; i < times.size(); i++)
        check(cudaEventElapsedTime(&times[i], events[i], events[i + 1]));
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
}
