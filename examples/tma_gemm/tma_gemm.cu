// c = a b' in bfloat16 with float sums, on Hopper. All are row-major: a is m by k, b is n by k, and c is m by n.
// k and n are multiples of 8, as TMA wants rows of whole 16 bytes.
//
// One block stays on each multiprocessor and computes tile after tile of c. Its last warp, the producer, has TMA copy
// slices of a and b into a ring of stages in shared memory. The other warps, the consumers, multiply them with wgmma,
// 64 rows to a warpgroup. Each stage has two barriers: `full` hands it to the consumers, and `empty` hands it back.
//
// TILE_M, TILE_N  rows and columns of a tile
// TILE_K          depth of a slice
// SWIZZLE         bytes within which TMA permutes a row, so that wgmma meets no bank conflicts
// STAGES          slices in the ring
// CLUSTER         blocks with tiles one above another. Each loads a part of b's slice for all
// SPARE           multiprocessors that get no block, so that the tiles may come out even. Only the launch uses it
#include "hopper.cuh"

constexpr int consumer_warps = TILE_M / 16;

// A box is as wide as the swizzle, so a slice is several panels side by side.
constexpr int panel_k = (SWIZZLE ? SWIZZLE : 16) / sizeof(__nv_bfloat16), panels = TILE_K / panel_k;

template <int Rows> struct slice {
    __nv_bfloat16 at[panels][Rows][panel_k];

    __device__ uint64_t descriptor(int row, int depth) const
    {
        return matrix_descriptor<SWIZZLE>(&at[depth / panel_k][row][depth % panel_k], sizeof at[0],
                                          8 * sizeof at[0][0]);
    }
};

// A box of c, 16 rows by 64 columns, in pieces of 16 bytes.
using c_box = uint4[16][8];

struct shared_memory {
    slice<TILE_M> a[STAGES];
    slice<TILE_N> b[STAGES];
    c_box c[consumer_warps][2];
    mbarrier full[STAGES], empty[STAGES];
};

// Calls `work` with the first row and column of each of this block's tiles. The clusters go down a band of tiles
// before they move right, so that they share more in the L2 cache.
template <class Work> __device__ void for_each_tile(int m, int n, Work work)
{
    constexpr int band = 8;
    const int down = (m - 1) / (CLUSTER * TILE_M) + 1, across = (n - 1) / TILE_N + 1;
    for (int tile = blockIdx.x / CLUSTER; tile < down * across; tile += gridDim.x / CLUSTER) {
        const int top = tile / (band * across) * band, height = min(band, down - top), in_band = tile - top * across;
        work(((top + in_band % height) * CLUSTER + blockIdx.x % CLUSTER) * TILE_M, in_band / height * TILE_N);
    }
}

__device__ void produce(shared_memory &shared, const CUtensorMap &a, const CUtensorMap &b, int m, int n, int k)
{
    const int part = blockIdx.x % CLUSTER * (TILE_N / CLUSTER);
    unsigned step = 0;
    for_each_tile(m, n, [&](int row, int column) {
        for (int depth = 0; depth < k; depth += TILE_K, step++) {
            const int stage = step % STAGES;
            mbarrier &full = shared.full[stage];
            shared.empty[stage].wait(step / STAGES - 1);
            full.arrive_and_expect(sizeof shared.a[0] + sizeof shared.b[0]);
#pragma unroll
            for (int panel = 0; panel < panels; panel++) {
                load_box<1>(shared.a[stage].at[panel], a, depth + panel * panel_k, row, full);
                load_box<CLUSTER>(shared.b[stage].at[panel][part], b, depth + panel * panel_k, column + part, full);
            }
        }
    });
}

// Stores a warp's 16 rows of a tile. It fills one box while TMA reads the other.
__device__ void store(const CUtensorMap &c, int row, int column, const float (&sums)[TILE_N / 2], c_box (&boxes)[2])
{
    const int lane = threadIdx.x % 32;
#pragma unroll
    for (int left = 0; left < TILE_N; left += 64) {
        c_box &box = boxes[left / 64 % 2];
        wait_for_stores<1>();
        __syncwarp();
        // The swizzle of 128 bytes puts piece p of row r at p ^ r % 8.
#pragma unroll
        for (int piece = 0; piece < 8; piece += 2)
            store_matrix(&box[lane % 16][(piece + lane / 16) ^ lane % 8], &sums[left / 2 + piece * 4]);
        fence_for_tma();
        __syncwarp();
        if (lane == 0)
            store_box(c, column + left, row, box);
    }
}

__device__ void consume(shared_memory &shared, const CUtensorMap &c, int warp, int m, int n, int k)
{
    const auto release = [&](unsigned step) {
        if (threadIdx.x % 32 < CLUSTER)
            shared.empty[step % STAGES].arrive_in(threadIdx.x % 32);
    };
    unsigned step = 0;
    for_each_tile(m, n, [&](int row, int column) {
        float sums[TILE_N / 2] = {};
        pin(sums);
        for (int depth = 0; depth < k; depth += TILE_K, step++) {
            const int stage = step % STAGES;
            shared.full[stage].wait(step / STAGES);
            begin_wgmma_group();
#pragma unroll
            for (int i = 0; i < TILE_K; i += 16)
                wgmma<TILE_N>(sums, shared.a[stage].descriptor(warp / 4 * 64, i), shared.b[stage].descriptor(0, i));
            end_wgmma_group();
            // This slice keeps the tensor cores busy while the one before goes back to the producers.
            wait_for_wgmma<1>();
            if (depth > 0)
                release(step - 1);
        }
        wait_for_wgmma<0>();
        pin(sums);
        release(step - 1);
        store(c, row + warp * 16, column, sums, shared.c[warp]);
    });
    wait_for_stores<0>();
}

extern "C" __global__ void __launch_bounds__(32 * (consumer_warps + 1), 1)
    tma_gemm(const __grid_constant__ CUtensorMap c, const __grid_constant__ CUtensorMap a,
             const __grid_constant__ CUtensorMap b, int m, int n, int k)
{
    // A swizzle goes by the address, and repeats after at most 1024 bytes.
    extern __shared__ __align__(1024) char bytes[];
    shared_memory &shared = *reinterpret_cast<shared_memory *>(bytes);
    // The shuffle tells the compiler that all lanes have the same value.
    const int warp = __shfl_sync(~0u, threadIdx.x / 32, 0);

    if (threadIdx.x < STAGES) {
        shared.full[threadIdx.x].init(1);
        shared.empty[threadIdx.x].init(CLUSTER * consumer_warps);
    }
    sync_cluster();
    if (warp < consumer_warps)
        consume(shared, c, warp, m, n, k);
    else if (threadIdx.x % 32 == 0)
        produce(shared, a, b, m, n, k);
    // A block must stay while others can arrive at its barriers.
    sync_cluster();
}
