// An application of gemm.cuh. It needs sgemm_tuning.h, which `hone export --format header` writes.
#include <cstdio>

#include "gemm.cuh"

// Small whole numbers, whose sums are exact in any order.
static float *make_matrix(int count)
{
    float *matrix = nullptr;
    if (cudaMallocManaged(&matrix, count * sizeof(float)) != cudaSuccess)
        return nullptr;
    for (int i = 0; i < count; i++)
        matrix[i] = static_cast<float>(i % 13 - i % 7);
    return matrix;
}

static bool try_gemm(int m, int n, int k)
{
    float *a = make_matrix(m * k), *b = make_matrix(k * n), *c = make_matrix(m * n);
    bool right = a && b && c && gemm(c, a, b, m, n, k) == cudaSuccess && cudaDeviceSynchronize() == cudaSuccess;
    for (int at = 0; right && at < m * n; at++) {
        float sum = 0;
        for (int depth = 0; depth < k; depth++)
            sum += a[at / n * k + depth] * b[depth * n + at % n];
        right = c[at] == sum;
    }
    cudaFree(a), cudaFree(b), cudaFree(c);

    const sgemm_policy policy = sgemm_selector{}(hone_current_arch(), m, n, k);
    std::printf("%d x %d x %d, in tiles of %d x %d x %d and packs of %d: %s\n", m, n, k, policy.TILE_M, policy.TILE_N,
                policy.TILE_K, policy.WIDTH, right ? "right" : "WRONG");
    return right;
}

int main()
{
    bool right = try_gemm(1, 3000, 200);
    right &= try_gemm(3000, 12, 200);
    right &= try_gemm(100, 100, 100);
    right &= try_gemm(1500, 1500, 36);
    right &= try_gemm(333, 335, 77); // only single floats can be loaded
    return right ? 0 : 1;
}
