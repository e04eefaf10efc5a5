// The running sums of a vector, in three launches: each tile's total, the totals' running sums, and then the tiles'.
#include <cub/cub.cuh>

constexpr int TILE = BLOCK * ITEMS;
using loader = cub::BlockLoad<unsigned, BLOCK, ITEMS, cub::LOAD_METHOD>;
using scanner = cub::BlockScan<unsigned, BLOCK, cub::SCAN_METHOD>;
using storer = cub::BlockStore<unsigned, BLOCK, ITEMS, cub::BLOCK_STORE_WARP_TRANSPOSE>;

// With no `out`, it writes the tile's total. Else it reads the sum of all tiles before it.
__global__ void __launch_bounds__(BLOCK) scan_tile(unsigned *out, unsigned *totals, const unsigned *in, int n)
{
    __shared__ union {
        loader::TempStorage load;
        scanner::TempStorage scan;
        storer::TempStorage store;
    } shared;

    const int first = blockIdx.x * TILE, left = min(n - first, TILE);
    unsigned items[ITEMS], total;
    loader(shared.load).Load(in + first, items, left, 0u);
    __syncthreads();
    scanner(shared.scan).InclusiveSum(items, items, total);
    if (!out) {
        if (threadIdx.x == 0)
            totals[blockIdx.x] = total;
        return;
    }
    for (unsigned &item : items)
        item += totals[blockIdx.x];
    __syncthreads();
    storer(shared.store).Store(out + first, items, left);
}

cudaError_t scan(unsigned *out, const unsigned *in, int n, cudaStream_t stream)
{
    const int tiles = (n + TILE - 1) / TILE;
    static unsigned *totals;
    static void *workspace;
    static size_t bytes;
    if (!totals) {
        cudaMalloc(&totals, tiles * sizeof *totals);
        cub::DeviceScan::ExclusiveSum(nullptr, bytes, totals, tiles);
        cudaMalloc(&workspace, bytes);
    }
    scan_tile<<<tiles, BLOCK, 0, stream>>>(nullptr, totals, in, n);
    const cudaError_t status = cub::DeviceScan::ExclusiveSum(workspace, bytes, totals, tiles, stream);
    scan_tile<<<tiles, BLOCK, 0, stream>>>(out, totals, in, n);
    return status;
}
