// The product of ../tma_gemm, c = a b', from CUTLASS's collective builders for Hopper.
//
// TileM, TileN  rows and columns of a tile
// ClusterM      blocks with tiles one above another, which share their loads of b
// Pingpong      two warpgroups take tiles in turn, rather than half of each
// band          the width of the bands in which tiles are handed out. As an argument, it costs no compile
#include <cutlass/cutlass.h>

#include <cutlass/epilogue/collective/collective_builder.hpp>
#include <cutlass/gemm/collective/collective_builder.hpp>
#include <cutlass/gemm/device/gemm_universal_adapter.h>
#include <cutlass/gemm/kernel/gemm_universal.hpp>

using element = cutlass::bfloat16_t;

template <int TileM, int TileN, int ClusterM, bool Pingpong>
cutlass::Status cutlass_gemm(element *c, const element *a, const element *b, int m, int n, int k, int band,
                             cudaStream_t stream)
{
    using namespace cutlass;
    using cute::Int;
    using layout::ColumnMajor, layout::RowMajor;
    using Tile = cute::Shape<Int<TileM>, Int<TileN>, Int<64>>;
    using Cluster = cute::Shape<Int<ClusterM>, Int<1>, Int<1>>;
    constexpr int alignment = 16 / sizeof(element);

    // The void says that no matrix is added to the product.
    using Epilogue = typename epilogue::collective::CollectiveBuilder<
        arch::Sm90, arch::OpClassTensorOp, Tile, Cluster, epilogue::collective::EpilogueTileAuto, float, float, void,
        RowMajor, alignment, element, RowMajor, alignment,
        std::conditional_t<Pingpong, epilogue::TmaWarpSpecialized,
                           epilogue::TmaWarpSpecializedCooperative>>::CollectiveOp;
    // The stages take all the shared memory that the epilogue leaves.
    using Mainloop = typename gemm::collective::CollectiveBuilder<
        arch::Sm90, arch::OpClassTensorOp, element, RowMajor, alignment, element, ColumnMajor, alignment, float, Tile,
        Cluster, gemm::collective::StageCountAutoCarveout<sizeof(typename Epilogue::SharedStorage)>,
        std::conditional_t<Pingpong, gemm::KernelTmaWarpSpecializedPingpong,
                           gemm::KernelTmaWarpSpecializedCooperative>>::CollectiveOp;
    using Gemm =
        gemm::device::GemmUniversalAdapter<gemm::kernel::GemmUniversal<cute::Shape<int, int, int>, Mainloop, Epilogue>>;

    const auto rows_of = [](int64_t length) { return cute::make_stride(length, Int<1>{}, int64_t{0}); };
    typename Gemm::Arguments arguments{gemm::GemmUniversalMode::kGemm,
                                       {m, n, k},
                                       {a, rows_of(k), b, rows_of(k)},
                                       {{}, nullptr, rows_of(n), c, rows_of(n)}};
    arguments.scheduler.max_swizzle_size = band;
    const Status status = Gemm::can_implement(arguments);
    return status == Status::kSuccess ? Gemm{}.run(arguments, nullptr, stream) : status;
}
