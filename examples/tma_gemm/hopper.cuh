// The instructions of sm_90a that tma_gemm.cu needs. The PTX manual describes each under its name.
#pragma once
#include <cuda.h>
#include <cuda_bf16.h>

__device__ inline uint32_t shared_address(const void *pointer)
{
    return __cvta_generic_to_shared(pointer);
}

// Waits for all threads of all blocks of the cluster. Of their writes, it orders only mbarrier::init().
__device__ inline void sync_cluster()
{
    asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::: "memory");
}

// A barrier in shared memory. A phase ends when all arrivals have come, and all bytes that they announced.
struct mbarrier {
    uint64_t state;

    __device__ void init(int arrivals)
    {
        asm volatile(
            "mbarrier.init.shared.b64 [%0], %1; fence.mbarrier_init.release.cluster;" ::"r"(shared_address(this)),
            "r"(arrivals)
            : "memory");
    }

    __device__ void arrive_and_expect(int bytes)
    {
        asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(shared_address(this)), "r"(bytes)
                     : "memory");
    }

    // Arrives at this barrier's counterpart in a block of the cluster.
    __device__ void arrive_in(int block)
    {
        asm volatile("{ .reg .b32 there; mapa.shared::cluster.u32 there, %0, %1;"
                     "mbarrier.arrive.shared::cluster.b64 _, [there]; }" ::"r"(shared_address(this)),
                     "r"(block)
                     : "memory");
    }

    // Waits for the end of a phase, which is the present one or the one before. Phase -1 has ended from the start.
    __device__ void wait(int phase)
    {
        asm volatile("{ .reg .pred ended; again: mbarrier.try_wait.parity.shared.b64 ended, [%0], %1;"
                     "@!ended bra again; }" ::"r"(shared_address(this)),
                     "r"(phase & 1)
                     : "memory");
    }
};

// Starts to copy the box at (x, y) to the same place in the first `Blocks` blocks of the cluster, and counts its bytes
// on the barrier of each. With 1 it goes to this block. What lies outside the tensor reads as 0.
template <int Blocks> __device__ void load_box(void *to, const CUtensorMap &map, int x, int y, mbarrier &barrier)
{
    if constexpr (Blocks == 1)
        asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                     " [%0], [%1, {%2, %3}], [%4];" ::"r"(shared_address(to)),
                     "l"(&map), "r"(x), "r"(y), "r"(shared_address(&barrier))
                     : "memory");
    else
        asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster"
                     " [%0], [%1, {%2, %3}], [%4], %5;" ::"r"(shared_address(to)),
                     "l"(&map), "r"(x), "r"(y), "r"(shared_address(&barrier)), "h"(uint16_t((1 << Blocks) - 1))
                     : "memory");
}

// Starts to copy a box to (x, y). What lies outside the tensor is dropped.
__device__ inline void store_box(const CUtensorMap &map, int x, int y, const void *from)
{
    asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];"
                 "cp.async.bulk.commit_group;" ::"l"(&map),
                 "r"(x), "r"(y), "r"(shared_address(from))
                 : "memory");
}

// Waits until all but the last `Pending` of this thread's store_box() have read their shared memory.
template <int Pending> __device__ void wait_for_stores()
{
    asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(Pending) : "memory");
}

// Lets TMA see what this thread has written to shared memory.
__device__ inline void fence_for_tma()
{
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

// A warp rounds and stores 16 by 16 of wgmma's sums. Lane l says where half l / 16 of row l % 16 goes.
__device__ inline void store_matrix(void *to, const float *sums)
{
    uint32_t pairs[4];
#pragma unroll
    for (int i = 0; i < 4; i++)
        asm("cvt.rn.bf16x2.f32 %0, %2, %1;" : "=r"(pairs[i]) : "f"(sums[2 * i]), "f"(sums[2 * i + 1]));
    asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(shared_address(to)),
                 "r"(pairs[0]), "r"(pairs[1]), "r"(pairs[2]), "r"(pairs[3])
                 : "memory");
}

// Tells wgmma where an operand lies in shared memory, with k along its rows. `down` is the bytes from one group of 8
// rows to the next. `across` is those from the first 8 values of a row to the other 8, and counts only with no swizzle.
template <int Swizzle> __device__ uint64_t matrix_descriptor(const void *start, uint64_t across, uint64_t down)
{
    constexpr uint64_t mode = Swizzle == 128 ? 1 : Swizzle == 64 ? 2 : Swizzle == 32 ? 3 : 0;
    return (shared_address(start) & 0x3ffff) >> 4 | across >> 4 << 16 | down >> 4 << 32 | mode << 62;
}

// wgmma names each of its registers.
#define SUMS_4(i) "+f"(sums[i]), "+f"(sums[i + 1]), "+f"(sums[i + 2]), "+f"(sums[i + 3])
#define SUMS_16(i) SUMS_4(i), SUMS_4(i + 4), SUMS_4(i + 8), SUMS_4(i + 12)
#define SUMS_64(i) SUMS_16(i), SUMS_16(i + 16), SUMS_16(i + 32), SUMS_16(i + 48)
#define TEN(t) ",%" #t "0,%" #t "1,%" #t "2,%" #t "3,%" #t "4,%" #t "5,%" #t "6,%" #t "7,%" #t "8,%" #t "9"
#define FIRST_60 "%0,%1,%2,%3,%4,%5,%6,%7,%8,%9" TEN(1) TEN(2) TEN(3) TEN(4) TEN(5)

// A warpgroup starts to add the product of 64 by 16 of a and 16 by `Columns` of b to its sums.
template <int Columns> __device__ void wgmma(float (&sums)[Columns / 2], uint64_t a, uint64_t b)
{
    static_assert(Columns == 128 || Columns == 256, "each width is an instruction of its own");
    if constexpr (Columns == 128)
        asm volatile("wgmma.mma_async.sync.aligned.m64n128k16.f32.bf16.bf16"
                     " {" FIRST_60 ",%60,%61,%62,%63}, %64, %65, 1, 1, 1, 0, 0;"
                     : SUMS_64(0)
                     : "l"(a), "l"(b));
    else
        asm volatile("wgmma.mma_async.sync.aligned.m64n256k16.f32.bf16.bf16"
                     " {" FIRST_60 TEN(6) TEN(7) TEN(8) TEN(9) TEN(10)
                         TEN(11) ",%120,%121,%122,%123,%124,%125,%126,%127}, %128, %129, 1, 1, 1, 0, 0;"
                     : SUMS_64(0), SUMS_64(64)
                     : "l"(a), "l"(b));
}

// Keeps the compiler from moving its own uses of the sums past this point.
template <int Count> __device__ void pin(float (&sums)[Count])
{
#pragma unroll
    for (float &sum : sums)
        asm volatile("" : "+f"(sum)::"memory");
}

__device__ inline void begin_wgmma_group()
{
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

__device__ inline void end_wgmma_group()
{
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

// Waits until all but the last `Pending` groups are done.
template <int Pending> __device__ void wait_for_wgmma()
{
    asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Pending) : "memory");
}
