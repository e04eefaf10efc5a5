// c = a b for row-major matrices of any shape: a is m x k, b is k x n. hone tunes this file, and gemm.cuh launches it.
// A block computes a tile of c from slices of a and b in shared memory, and loads the next slices meanwhile.
//
// TileM, TileN      rows and columns of a block's tile
// TileK             depth of a slice
// ThreadM, ThreadN  rows and columns that a thread keeps in registers
// Width             floats that are loaded and stored at once; it must divide n and k, and the arrays be aligned for it
#pragma once

template <int Count> struct alignas(sizeof(float) * Count) floats {
    float lane[Count];
};

// One thread's share of a slice of Rows x Columns.
template <int Rows, int Columns, int Width, int Threads> struct slice_share {
    static constexpr int count = (Rows * Columns / Width + Threads - 1) / Threads;
    floats<Width> packs[count];

    // Calls visit(pack, row, column) for each of its packs.
    template <class Visit> __device__ __forceinline__ void each(Visit visit)
    {
#pragma unroll
        for (int i = 0; i < count; i++) {
            const int at = (i * Threads + static_cast<int>(threadIdx.x)) * Width;
            if ((i + 1) * Threads * Width <= Rows * Columns || at < Rows * Columns)
                visit(packs[i], at / Columns, at % Columns);
        }
    }

    // What lies beyond the `rows` and `columns` that are left of the matrix is zero.
    __device__ __forceinline__ void load(const float *corner, long long pitch, int rows, int columns)
    {
        each([&](floats<Width> &pack, int row, int column) {
            pack = {};
            if (row < rows && column < columns)
                pack = *reinterpret_cast<const floats<Width> *>(corner + row * pitch + column);
        });
    }
};

template <int TileM, int TileN, int TileK, int ThreadM, int ThreadN, int Width>
__global__ void __launch_bounds__((TileM / ThreadM) * (TileN / ThreadN))
    gemm_kernel(float *__restrict__ c, const float *__restrict__ a, const float *__restrict__ b, int m, int n, int k)
{
    constexpr int threads_n = TileN / ThreadN, threads = TileM / ThreadM * threads_n, run_m = ThreadM < 4 ? ThreadM : 4;
    // The slice of a is transposed. Its padding spreads a column over the banks.
    __shared__ floats<run_m> a_slice[TileK][TileM / run_m + 1];
    __shared__ floats<4> b_slice[TileK][TileN / 4];

    const int tiles_n = (n - 1) / TileN + 1, thread_m = threadIdx.x / threads_n, thread_n = threadIdx.x % threads_n;
    const long long first_row = blockIdx.x / tiles_n * TileM, first_column = blockIdx.x % tiles_n * TileN;
    const int rows = m - first_row, columns = n - first_column;
    a += first_row * k, b += first_column, c += first_row * n + first_column;

    slice_share<TileM, TileK, Width, threads> a_share;
    slice_share<TileK, TileN, Width, threads> b_share;
    a_share.load(a, k, rows, k);
    b_share.load(b, n, k, columns);
    float sums[ThreadM][ThreadN] = {};
    for (int left = k; left > 0; left -= TileK) {
        a_share.each([&](const floats<Width> &pack, int row, int column) {
#pragma unroll
            for (int lane = 0; lane < Width; lane++)
                a_slice[column + lane][row / run_m].lane[row % run_m] = pack.lane[lane];
        });
        b_share.each([&](const floats<Width> &pack, int row, int column) {
            *reinterpret_cast<floats<Width> *>(&b_slice[row][column / 4].lane[column % 4]) = pack;
        });
        __syncthreads();
        if (left > TileK) {
            a += TileK, b += static_cast<long long>(TileK) * n;
            a_share.load(a, k, rows, left - TileK);
            b_share.load(b, n, left - TileK, columns);
        }

        // A thread's columns are runs of four, which alternate with its neighbours'.
#pragma unroll 8
        for (int depth = 0; depth < TileK; depth++) {
            floats<run_m> of_a[ThreadM / run_m];
            floats<4> of_b[ThreadN / 4];
#pragma unroll
            for (int i = 0; i < ThreadM / run_m; i++)
                of_a[i] = a_slice[depth][thread_m * (ThreadM / run_m) + i];
#pragma unroll
            for (int j = 0; j < ThreadN / 4; j++)
                of_b[j] = b_slice[depth][j * threads_n + thread_n];
#pragma unroll
            for (int i = 0; i < ThreadM; i++)
#pragma unroll
                for (int j = 0; j < ThreadN; j++)
                    sums[i][j] += of_a[i / run_m].lane[i % run_m] * of_b[j / 4].lane[j % 4];
        }
        __syncthreads();
    }

#pragma unroll
    for (int i = 0; i < ThreadM; i++)
#pragma unroll
        for (int j = 0; j < ThreadN; j += Width) {
            const int row = thread_m * ThreadM + i, column = (j / 4 * threads_n + thread_n) * 4 + j % 4;
            floats<Width> pack;
#pragma unroll
            for (int lane = 0; lane < Width; lane++)
                pack.lane[lane] = sums[i][j + lane];
            if (row < rows && column < columns)
                *reinterpret_cast<floats<Width> *>(c + static_cast<long long>(row) * n + column) = pack;
        }
}
