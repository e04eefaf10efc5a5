// out[i] = Op{}(a[i], b[i]). hone tunes this file, and transform.cuh launches it.
//
// Block   threads in a block
// Items   packs for each thread
// Width   elements in a pack, which is loaded and stored at once; the arrays must be aligned for it
#pragma once

template <class T, int Width> struct alignas(sizeof(T) * Width) pack {
    T lane[Width];
};

template <int Block, int Items, int Width, class T, class Op>
__global__ void __launch_bounds__(Block) transform_kernel(T *out, const T *a, const T *b, long long n)
{
    using packed = pack<T, Width>;
    constexpr int tile = Block * Items * Width;
    const long long first = static_cast<long long>(blockIdx.x) * tile;
    out += first, a += first, b += first;
    const int elements = n - first < tile ? static_cast<int>(n - first) : tile, packs = elements / Width;

    // All loads come before the first store, so that they are in flight together: a small input waits for little else.
    // The last tile may end in loose elements. Beyond its last pack, a thread loads that one again and stores nothing.
    const int loose = packs * Width + threadIdx.x;
    const bool has_loose = Width > 1 && loose < elements;
    const T loose_left = has_loose ? a[loose] : T{}, loose_right = has_loose ? b[loose] : T{};
    if (packs > 0) {
        packed left[Items], right[Items];
#pragma unroll
        for (int item = 0, at = threadIdx.x; item < Items; item++, at += Block) {
            left[item] = reinterpret_cast<const packed *>(a)[at < packs ? at : packs - 1];
            right[item] = reinterpret_cast<const packed *>(b)[at < packs ? at : packs - 1];
        }
#pragma unroll
        for (int item = 0, at = threadIdx.x; item < Items; item++, at += Block) {
            packed result;
#pragma unroll
            for (int lane = 0; lane < Width; lane++)
                result.lane[lane] = Op{}(left[item].lane[lane], right[item].lane[lane]);
            if (at < packs)
                reinterpret_cast<packed *>(out)[at] = result;
        }
    }
    if (has_loose)
        out[loose] = Op{}(loose_left, loose_right);
}

// The operation that stands for all others while tuning.
struct triad {
    template <class T> __host__ __device__ T operator()(T a, T b) const
    {
        return static_cast<T>(a + 3 * b);
    }
};
