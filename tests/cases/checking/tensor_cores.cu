// c = a b, where c is square and each block of one warp makes 16 by 16 elements of it.
//
// plain       adds in float, without tensor cores
// rewritten   tensor cores with sums in float; so does `narrow`, which for float data means TF32
// half_sums   tensor cores with sums in half
// buggy       loses the last quarter of the depth
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <mma.h>

#include "variants.h"

namespace wmma = nvcuda::wmma;

constexpr int TILE = 16;

template <class T> struct operand {
    using type = T;
    static constexpr int depth = 16;
};

template <> struct operand<float> {
    using type = wmma::precision::tf32;
    static constexpr int depth = 8;
};

template <class Sum, class T> __device__ void multiply_tile(T *c, const T *a, const T *b, int side, int depth)
{
    constexpr int step = operand<T>::depth;
    wmma::fragment<wmma::matrix_a, TILE, TILE, step, typename operand<T>::type, wmma::row_major> left;
    wmma::fragment<wmma::matrix_b, TILE, TILE, step, typename operand<T>::type, wmma::row_major> right;
    wmma::fragment<wmma::accumulator, TILE, TILE, step, Sum> sums;
    wmma::fill_fragment(sums, Sum(0.0f));
    for (int k = 0; k < (VARIANT == buggy ? depth - depth / 4 : depth); k += step) {
        wmma::load_matrix_sync(left, a + k, depth);
        wmma::load_matrix_sync(right, b + k * side, side);
        if constexpr (sizeof(T) == sizeof(float))
            for (int i = 0; i < left.num_elements; i++) {
                left.x[i] = wmma::__float_to_tf32(left.x[i]);
                right.x[i] = wmma::__float_to_tf32(right.x[i]);
            }
        wmma::mma_sync(sums, left, right, sums);
    }
    __shared__ __align__(32) Sum tile[TILE * TILE];
    wmma::store_matrix_sync(tile, sums, TILE, wmma::mem_row_major);
    __syncwarp();
    for (int i = threadIdx.x; i < TILE * TILE; i += warpSize)
        c[i / TILE * side + i % TILE] = T(tile[i]);
}

template <class T> __global__ void gemm(T *c, const T *a, const T *b, int side, int depth)
{
    a += blockIdx.y * TILE * depth;
    b += blockIdx.x * TILE;
    c += blockIdx.y * TILE * side + blockIdx.x * TILE;
    if constexpr (VARIANT == half_sums) {
        multiply_tile<T>(c, a, b, side, depth);
    } else if constexpr (VARIANT != plain) {
        multiply_tile<float>(c, a, b, side, depth);
    } else {
        for (int i = threadIdx.x; i < TILE * TILE; i += warpSize) {
            float sum = 0;
            for (int k = 0; k < depth; k++)
                sum += float(a[i / TILE * depth + k]) * float(b[k * side + i % TILE]);
            c[i / TILE * side + i % TILE] = T(sum);
        }
    }
}
