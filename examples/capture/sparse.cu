/* Multiplies a sparse matrix in CSR form by a vector. With -DTUNED it takes its launch from hone's header. */
#include <random>

#include "timing.cuh"
#ifdef TUNED
#include "sparse_tuning.h"
#endif

/* LANES threads share a row. */
template <int LANES>
__global__ void product(float *y, const int *starts, const int *columns, const float *values, const float *x, int rows)
{
    int thread = blockIdx.x * blockDim.x + threadIdx.x, row = thread / LANES, lane = thread % LANES;
    float sum = 0;
    if (row < rows)
        for (int at = starts[row] + lane; at < starts[row + 1]; at += LANES)
            sum += values[at] * x[columns[at]];
    for (int distance = LANES / 2; distance > 0; distance /= 2)
        sum += __shfl_down_sync(~0u, sum, distance, LANES);
    if (row < rows && lane == 0)
        y[row] = sum;
}

template <int LANES>
void multiply(float *y, const int *starts, const int *columns, const float *values, const float *x, int rows, int block)
{
    product<LANES><<<(rows * LANES + block - 1) / block, block>>>(y, starts, columns, values, x, rows);
}

int main(int argc, char **argv)
{
    int rows = argc > 1 ? std::atoi(argv[1]) : 1500000;
    std::minstd_rand random;
    std::uniform_real_distribution<float> unit;
    std::vector<int> host_starts{0}, host_columns;
    std::vector<float> host_values, host_x;
    for (int row = 0; row < rows; row++) { /* 8 to 56 entries near the diagonal, as from a mesh */
        for (int left = 8 + random() % 49, column = row; left > 0; left--, column += 1 + random() % 8) {
            host_columns.push_back(column % rows);
            host_values.push_back(unit(random));
        }
        host_starts.push_back(host_columns.size());
        host_x.push_back(unit(random));
    }
    const int *starts = upload(host_starts), *columns = upload(host_columns);
    const float *values = upload(host_values), *x = upload(host_x);
    float *y = upload(std::vector<float>(rows));

    float time_ms = median_ms([&] {
#ifndef TUNED
        multiply<1>(y, starts, columns, values, x, rows, 256);
#else
        sparse_dispatch(sparse_selector{}, [&](auto chosen) {
            constexpr sparse_policy policy = decltype(chosen)::value;
            multiply<policy.LANES>(y, starts, columns, values, x, rows, policy.block_size_x);
        });
#endif
    });
    std::printf("sum %.6g in %.4f ms\n", sum_of(y, rows), time_ms);
}
