/* NVRTC and hiprtc, with no GPU.
 *
 * usage: test_rtc BACKEND ARCHITECTURE */
#include <stdlib.h>
#include <string.h>

#include "tests/conformance/bench.h"

extern const char portable_case[], portable_user[];

static struct bench the_bench, *const bench = &the_bench;

static bool is_nvidia(void)
{
    return bench->backend->native == HONE_LANGUAGE_CUDA;
}

static struct hone_source cuda(const char *text)
{
    static const char *const kernel[] = {"k"};
    return source_of(HONE_LANGUAGE_CUDA, text, kernel);
}

/* The vendors' libraries name their own template parameters T and U. */
static struct hone_source with_libraries(const char *text)
{
    struct hone_source source = cuda(text);
    source.macros = "";
    return source;
}

/* The second compile would hide a fault in the stand-ins, and take several times as long. */
static void expect_accepted_at_once(struct hone_source source)
{
    source.prologue = "#ifdef HONE_SYSTEM_HEADERS\n#error only the second compile takes this\n#endif\n";
    expect_accepted(bench, source);
}

static struct hone_source hip(const char *text)
{
    struct hone_source source = with_libraries(text);
    source.language = HONE_LANGUAGE_HIP;
    return source;
}

TEST(lowers_the_names_of_kernels_and_symbols)
{
    struct hone_source source = cuda("#include \"0_tile.h\"\n"
                                     "__constant__ float filter[TILE];\n"
                                     "extern \"C\" __global__ void plain_c(float *x) { *x = filter[U]; }\n"
                                     "__global__ void plain(int *x) { *x = T; }\n"
                                     "namespace lib {\n"
                                     "__device__ int counter;\n"
                                     "template <class V, int N> __global__ void fill(V *x) { x[counter++] = N; }\n"
                                     "}\n");
    source.headers = &(struct hone_header){"0_tile.h", "#line 1 \"tile.h\"\n#define TILE (T * U)\n"};
    source.header_count = 1;
    source.kernels = LIST("plain_c", "plain", "lib::fill<double, 4>");
    source.kernel_count = 3;
    source.symbols = LIST("filter", "lib::counter");
    source.symbol_count = 2;
    struct hone_binary binary = expect_compiled(bench, source);
    const char *expected[] = {"plain_c", "_Z5plainPi", "_ZN3lib4fillIdLi4EEEvPT_", "filter", "_ZN3lib7counterE"};
    for (uint32_t i = 0; i < HONE_COUNT_OF(expected); i++)
        assert_string_equal(hone_binary_name(&binary, i), expected[i]);
    assert_memory_equal(binary.image.data, "\177ELF", 4);
    hone_binary_free(&binary);

    source.symbols = LIST("filter", "counter");
    expect_rejected(bench, source, "\"counter\"");
}

TEST(lowers_template_arguments_however_they_are_spelled)
{
    struct hone_source source =
        cuda("#pragma once\ntypedef long long wide;\n"
             "template <class V, bool B, unsigned N> __global__ void k(V *x) { *x = B + N; }\n");
    source.kernels = LIST("k<wide, 0, 1 + 2>", "k<unsigned, 1, 3>");
    source.kernel_count = 2;
    struct hone_binary binary = expect_compiled(bench, source);
    assert_string_equal(hone_binary_name(&binary, 0), "_Z1kIxLb0ELj3EEvPT_");
    assert_string_equal(hone_binary_name(&binary, 1), "_Z1kIjLb1ELj3EEvPT_");
    assert_string_equal(hone_bytes_text(&binary.log), "");
    hone_binary_free(&binary);
}

TEST(tells_the_formals)
{
    struct hone_source source =
        cuda("struct three { float v[3]; };\nstruct alignas(64) map { char b[128]; };\nenum class mode : short {};\n"
             "__global__ void none() {}\n"
             "extern \"C\" __global__ void k(float *, bool, double, mode, float, int, long, three, map) {}\n"
             "template <class... V> __global__ void k_too(V...) {}\n");
    source.kernels = LIST("none", "k_too<int, float>", "k");
    source.kernel_count = 3;
    expect_formals(bench, source,
                   is_nvidia() ? "; i4 f4; b8 i1 f8 i2 f4 i4 b8 b12 b128" : "; b4 b4; p8 b1 b8 b2 b4 b4 b8 b12 b128");
}

/* Over 4 KiB of arguments, a cubin has other records for them. */
TEST(tells_large_formals)
{
    if (!is_nvidia())
        skip();
    const char *text =
        "struct big { char b[BYTES]; };\n__global__ void k(int, const __grid_constant__ big, float) {}\n";
    struct hone_source source = cuda(text);
    source.macros = "#define BYTES 4000\n";
    expect_formals(bench, source, "i4 b4000 f4");
    source.macros = "#define BYTES 30000\n";
    expect_formals(bench, source, "i4 b30000 f4");
}

TEST(points_into_the_users_files)
{
    struct hone_source source = cuda("#include \"0_tile.h\"\n");
    source.headers = &(struct hone_header){"0_tile.h", "#line 1 \"lib/tile.h\"\n\nunknown_t x;\n"};
    source.header_count = 1;
    expect_rejected(bench, source, is_nvidia() ? "lib/tile.h(2)" : "lib/tile.h:2");
}

TEST(stands_in_for_the_c_library)
{
    expect_accepted_at_once(
        cuda("#include <assert.h>\n#include <cmath>\n#include <cstddef>\n#include <cstdint>\n"
             "#include <float.h>\n#include <limits.h>\n#include <math.h>\n#include <stddef.h>\n"
             "#include <stdint.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n"
             "#include <cuda_runtime.h>\n"
             "struct s { char a; int64_t b; };\n"
             "static_assert(offsetof(s, b) == 8 && sizeof(uintptr_t) == 8 && uint8_t(-1) == UCHAR_MAX);\n"
             "static_assert(INT32_MIN + 1 == -INT_MAX && UINT64_MAX + 1 == 0);\n"
             "static_assert(FLT_MAX == 0x1.fffffep127F && FLT_MIN == 0x1p-126F && FLT_EPSILON == 0x1p-23F);\n"
             "static_assert(DBL_MAX == 0x1.fffffffffffffp1023 && DBL_MIN == 0x1p-1022 && DBL_EPSILON == 0x1p-52);\n"
             "static_assert(M_PI == 0x1.921fb54442d18p1 && INFINITY > FLT_MAX);\n"
             "__global__ void k(float *x, std::size_t n, uint m) {\n"
             "    assert(x != NULL);\n"
             "    x[n] = m ? std::sqrt(*x) : NAN;\n"
             "    printf(\"%f\", *x);\n"
             "}\n"));
}

TEST(takes_cuda_on_either_vendor)
{
    expect_accepted_at_once(
        with_libraries("#include <cooperative_groups.h>\n#include <cuda_bf16.h>\n#include <cuda_fp16.h>\n"
                       "__global__ void k(float *x, const __half *h, __nv_bfloat16 *b) {\n"
                       "    static_assert(sizeof *b == 2);\n"
                       "    *x = __shfl_down_sync(~0U, __half2float(*h), 1) + __ballot_sync(~0U, *x > 0);\n"
                       "    __syncwarp();\n"
                       "    *b = __float2bfloat16(__ldg(x + warpSize) + __any_sync(~0U, *x > 1));\n"
                       "    cooperative_groups::this_grid().sync();\n"
                       "}\n"));
}

TEST(takes_hip_on_either_vendor)
{
    struct hone_source source = source_of(HONE_LANGUAGE_HIP, portable_case, LIST("add<float>"));
    source.macros = "#define BLOCK 256\n#define U 8\nconstexpr int loop_unroll_factor_k = 4;\n";
    expect_accepted_at_once(source);

    source.kernels = LIST("k");
    source.macros = "";
    source.text = "#include <hip/hip_runtime.h>\n#include <hip/hip_fp16.h>\n#include <hip/hip_bf16.h>\n"
                  "__global__ void k(float *x, const __half *h, const __hip_bfloat16 *b) {\n"
                  "    HIP_DYNAMIC_SHARED(float, staged)\n"
                  "    staged[hipThreadIdx_x] = __shfl_xor(__half2float(*h), 1) + __ballot(*x > 0) + float(*b);\n"
                  "    __syncthreads();\n"
                  "    *x = staged[1];\n"
                  "}\n";
    expect_accepted_at_once(source);
}

TEST(shuffles_halves)
{
    if (is_nvidia())
        skip();
    expect_accepted_at_once(with_libraries("#include <cuda_fp16.h>\n#include <hone/portable.h>\n"
                                           "__global__ void k(__half *h, __half2 *pair) {\n"
                                           "    *h = hone_shuffle_xor(__shfl_down_sync(~0U, *h, 1), 2);\n"
                                           "    *pair = hone_shuffle_up(__shfl_sync(~0U, *pair, 1), 2);\n"
                                           "}\n"));
}

/* The kernel's own overload sees the lane that reaches ROCm, and assembles only if it is the right one. */
TEST(wraps_a_cuda_source_lane_round_its_warp)
{
    if (is_nvidia())
        skip();
    expect_accepted_at_once(cuda("struct wanted { int lane; };\n"
                                 "__device__ inline int __shfl(wanted w, int lane, int) {\n"
                                 "    if (lane != w.lane) asm volatile(\"wrong_lane\");\n"
                                 "    return 0;\n"
                                 "}\n"
                                 "__global__ void k(int *x) {\n"
                                 "    *x = __shfl_sync(~0U, wanted{1}, 33) + __shfl_sync(~0U, wanted{7}, -1, 8);\n"
                                 "}\n"));
}

/* From ROCm 7 on, these headers use warpSize, and call and overload the functions with 64-bit masks. */
TEST(keeps_cudas_warp_out_of_rocms_headers)
{
    if (is_nvidia())
        skip();
    expect_accepted_at_once(with_libraries("#include <hip/hip_bf16.h>\n#include <hip/hip_cooperative_groups.h>\n"
                                           "#include <cuda_bf16.h>\nstatic_assert(warpSize == 32);\n"
                                           "__global__ void k(__nv_bfloat16 *one, __nv_bfloat162 *pair) {\n"
                                           "    *one = __shfl_sync(~0U, *one, 1);\n"
                                           "#if HIP_VERSION_MAJOR >= 6\n"
                                           "    *pair = __shfl_down_sync(~0U, *pair, 1);\n"
                                           "#endif\n"
                                           "}\n"));
}

TEST(reduces_and_matches_in_a_cuda_warp)
{
    expect_accepted_at_once(cuda("__global__ void k(int *x, unsigned *u, double *d) {\n"
                                 "    *x = __reduce_add_sync(~0U, *x) + __reduce_min_sync(*u, *x);\n"
                                 "    *u = __reduce_max_sync(15, *u) + __reduce_xor_sync(~0U, *u);\n"
                                 "    *u += __match_any_sync(~0U, *d) + __match_all_sync(~0U, *u, x);\n"
                                 "}\n"));
}

TEST(takes_cuda_helpers_that_have_no_device_attribute)
{
    expect_accepted_at_once(with_libraries("#include <cuda_bf16.h>\n#include <cmath>\n"
                                           "float root(float x) { return std::sqrt(x) + threadIdx.x; }\n"
                                           "__global__ void k(float *x) { *x = root(*x); }\n"));
}

TEST(gives_hips_runtime_header_its_part_of_the_c_library)
{
    expect_accepted_at_once(hip("#include <hip/hip_runtime.h>\n"
                                "__global__ void k(int64_t *x, std::uint_fast32_t n, uint8_t m) {\n"
                                "    assert(n < INT_MAX);\n"
                                "    *x = std::lround(M_PI * m) + std::asinh(FLT_MIN);\n"
                                "}\n"));
}

TEST(defines_the_macros_that_hip_sources_test)
{
    if (is_nvidia())
        skip();
    expect_accepted_at_once(hip("#include <hip/hip_runtime.h>\n"
                                "#if HIP_VERSION < 50000000 || HIP_VERSION_MAJOR < 5 || !__HIP_DEVICE_COMPILE__\n"
                                "#error no version\n"
                                "#elif !defined(__HIP_PLATFORM_AMD__) || !__HIP_ARCH_HAS_WARP_SHUFFLE__\n"
                                "#error no platform\n#endif\n"
                                "__global__ void k() {}\n"));
}

TEST(takes_what_hipcc_takes)
{
    if (is_nvidia())
        skip();
    static const char program[] =
        "#include <hip/hip_runtime.h>\n#include <hip/hip_bfloat16.h>\n#include <hip/hip_complex.h>\n"
        "#include <hip/hip_cooperative_groups.h>\n#include <iostream>\n#include <vector>\n"
        "#if HIP_VERSION_MAJOR >= 7\n#include <hip/hip_fp4.h>\n#include <hip/hip_fp8.h>\n#endif\n"
        "static_assert(std::is_same_v<uint64_t, size_t>);\n"
        "__global__ void k(float *x, hipFloatComplex *z) {\n"
        "    std::complex<float> *c = new (z + 1) std::complex<float>(*x, 1);\n"
        "    *x = std::clamp(std::abs(*c * *c), 0.F, hipCabsf(*z)) + hip_bfloat16::round_to_bfloat16(*x).data;\n"
        "}\n"
        "int main() {\n"
        "    k<<<1, 64>>>(nullptr, nullptr);\n"
        "    std::cout << hipGetErrorString(hipGetLastError());\n"
        "}\n";
    expect_accepted(bench, hip(program));
    expect_accepted(bench, with_libraries(program));
}

TEST(blames_the_source_and_not_its_headers_or_hidden_host_code)
{
    if (is_nvidia())
        skip();
    expect_rejected(bench,
                    hip("#include <algorithm>\n#ifndef __HIPCC_RTC__\n#include <absent.h>\n#endif\n"
                        "__global__ void k(int *x) { *x = std::max(*x, misspelt); }\n"),
                    "'misspelt'");
    expect_accepted(bench, hip("#include <complex>\n#include <hip/hip_bf16.h>\n#include <hip/hip_complex.h>\n"
                               "#include <hip/hip_bfloat16.h>\n#include <hip/hip_cooperative_groups.h>\n"
                               "#ifndef __HIPCC_RTC__\n#include <absent.h>\n#endif\n"
                               "__global__ void k() { cooperative_groups::this_thread_block().sync(); }\n"));
}

/* The second compile would refuse the helper. */
TEST(keeps_the_first_log_of_an_error_that_no_header_mends)
{
    struct hone_source source = cuda("float twice(float x) { return 2 * x; }\n"
                                     "__global__ void k(float *x) { *x = twice(*x) + misspelt; }\n");
    struct hone_binary binary = {0};
    assert_true(bench->compiler->compile(&source, &bench->target, &binary, &bench->error));
    assert_contains(hone_bytes_text(&binary.log), "misspelt");
    assert_contains(hone_bytes_text(&binary.log), "1 error");
    hone_binary_free(&binary);
}

/* Each source would pass a second compile. */
TEST(compiles_once_what_no_header_mends)
{
    expect_rejected(bench,
                    cuda("#ifndef HONE_SYSTEM_HEADERS\nstatic_assert(T < U, \"too wide\");\n#endif\n"
                         "__global__ void k() {}\n"),
                    "too wide");
    expect_rejected(bench, cuda("#ifndef HONE_SYSTEM_HEADERS\n#error too wide\n#endif\n__global__ void k() {}\n"),
                    "too wide");
    expect_rejected(bench,
                    cuda("__global__ void k(int *x) {\n#ifndef HONE_SYSTEM_HEADERS\n"
                         "    __shared__ volatile int tile[1 << 20];\n    tile[*x] = 1;\n#endif\n}\n"),
                    is_nvidia() ? "too much shared" : "local memory");
}

TEST(knows_the_size_of_a_wavefront)
{
    if (is_nvidia())
        skip();
    static const struct {
        const char *arch, *option, *size;
    } cases[] = {
        {"gfx90a", "-O3", "-DSIZE=64"}, {"gfx1030", "-O3", "-DSIZE=32"}, {"gfx1030", "-mwavefrontsize64", "-DSIZE=64"}};
    struct hone_source source = hip("#include <hone/portable.h>\nstatic_assert(HONE_WARP_SIZE == SIZE);\n"
                                    "__global__ void k() {}\n");
    const char *own = bench->target.arch;
    for (size_t i = 0; i < HONE_COUNT_OF(cases); i++) {
        bench->target.arch = cases[i].arch;
        source.options = LIST(cases[i].option, cases[i].size);
        source.option_count = 2;
        expect_accepted_at_once(source);
    }
    bench->target.arch = own;
}

TEST(compiles_the_portable_header)
{
    expect_accepted_at_once(source_of(bench->backend->native, portable_user, LIST("use_all")));
}

TEST(finds_cub_and_the_toolkits_cxx_library)
{
    if (!is_nvidia())
        skip();
    /* Some releases of CUB warn of their own deprecations. */
    struct hone_binary binary = expect_compiled(
        bench, with_libraries("#include <limits.h>\n#include <stdint.h>\n#include <math.h>\n#include <type_traits>\n"
                              "#include <cub/block/block_reduce.cuh>\n"
                              "static_assert(std::is_signed<int64_t>::value);\n"
                              "__global__ void k(int64_t *x) { *x = cub::BlockReduce<int64_t, 128>().Sum(*x); }\n"));
    assert_null(strstr(hone_bytes_text(&binary.log), "redefinition"));
    hone_binary_free(&binary);
}

TEST(gives_nvrtc_what_nvcc_gives)
{
    if (!is_nvidia())
        skip();
    expect_accepted(bench, cuda("static_assert(INFINITY > M_PI * INT_MAX && sizeof(fmax(1.F, 1.0)) == 8);\n"
                                "__global__ void k(float *x, int64_t *n) { *x = INFINITY == *n ? NAN : 0; }\n"));
    expect_accepted(bench, with_libraries("#include <cmath>\n#include <cstdint>\n#include <cuComplex.h>\n"
                                          "#include <cuda_pipeline.h>\nusing namespace std;\n"
                                          "__global__ void k(cuComplex *x, uint64_t *n) {\n"
                                          "    x->x = pow(cuCabsf(*x), 0.5) + std::log2(*n) + std::pow(2, *n);\n"
                                          "}\n"));
    struct hone_binary binary = expect_compiled(
        bench, with_libraries("#define TWICE 1\n#define TWICE 2\n#include <cub/cub.cuh>\n#include <cuda/std/complex>\n"
                              "__global__ void k(float *x, cuda::std::complex<float> *y) {\n"
                              "    *x = cub::BlockReduce<float, 64>().Sum(abs(*y));\n"
                              "}\n"
                              "#if CUB_VERSION >= 300000\n#include <thrust/complex.h>\n"
                              "__global__ void t(thrust::complex<float> *x) { *x = thrust::exp(*x); }\n#endif\n"));
    assert_non_null(strstr(hone_bytes_text(&binary.log), "redefinition of macro \"TWICE\""));
    assert_null(strstr(hone_bytes_text(&binary.log), "INT_MAX"));
    hone_binary_free(&binary);
}

TEST(keeps_the_meaning_of_a_source_for_nvrtc)
{
    if (!is_nvidia())
        skip();
    static const char *const texts[] = {
        "typedef char int8_t;\n__global__ void k() {}\n",
        "constexpr float INFINITY = 3;\n__global__ void k() {}\n",
        "#ifndef M_PI\n#define M_PI 3.14F\n#endif\nstatic_assert(sizeof(M_PI) == 4);\n__global__ void k() {}\n",
        ("#include <cmath>\n#include <cstdint>\n"
         "static_assert(sizeof(std::pow(1.F, 2)) == 4 && sizeof(fmod(1.F, 2)) == 4);\n"
         "__global__ void k(uint64_t *x) { atomicAdd(x, 1); }\n"),
    };
    for (size_t i = 0; i < HONE_COUNT_OF(texts); i++)
        expect_accepted(bench, cuda(texts[i]));
}

TEST(takes_the_usual_headers_of_a_cxx_program)
{
    expect_accepted(bench, with_libraries("#include <algorithm>\n#include <cmath>\n#include <iostream>\n"
                                          "using namespace std;\n"
                                          "__global__ void k(float *x, int n) {\n"
                                          "    *x = std::clamp(std::max(*x, 1.F), 0.F, sqrt(*x)) + min(n, 2);\n"
                                          "}\n"));
}

TEST(takes_zero_registers_for_no_limit)
{
    struct hone_source source = cuda("__global__ void k(double *x) { *x = pow(x[1], x[2]); }\n");
    struct hone_binary unlimited = expect_compiled(bench, source);
    source.options = LIST("-maxrregcount=0");
    source.option_count = 1;
    struct hone_binary zero = expect_compiled(bench, source);
    assert_int_equal(zero.image.size, unlimited.image.size);
    assert_memory_equal(zero.image.data, unlimited.image.data, zero.image.size);
    hone_binary_free(&unlimited);
    hone_binary_free(&zero);
}

TEST(translates_the_options_of_nvcc)
{
    struct hone_source source = cuda("static_assert(sizeof(WIDE) == 8 && __cplusplus == 201703);\n"
                                     "__global__ void k(float *x) { *x = 1 / *x; }\n");
    source.options = LIST("-O3", "-std=c++17", "-Xcompiler", "-fopenmp", "-Xptxas", "-dlcm=cg", "-arch=sm_52",
                          "--use_fast_math", "-gencode", "arch=compute_70,code=sm_70", "--expt-relaxed-constexpr",
                          "-maxrregcount", "64", "-DWIDE=long long");
    source.option_count = 14;
    expect_accepted_at_once(source);

    source.options = LIST("--no-such-option");
    source.option_count = 1;
    expect_rejected(bench, source, "--no-such-option");
}

TEST(takes_the_options_of_hipcc)
{
    struct hone_source source = cuda("__global__ void k(float *x) { *x = 1 / *x; }\n");
    source.options = LIST("--offload-arch=gfx908", "-munsafe-fp-atomics", "-mllvm", "-unroll-threshold=100",
                          "-mllvm=-inline-threshold=100");
    source.option_count = 5;
    expect_accepted_at_once(source);
}

TEST(lets_an_option_ask_for_the_architectures_own_features)
{
    if (!is_nvidia())
        skip();
    struct hone_source source =
        cuda("#ifndef __CUDA_ARCH_FEAT_SM90_ALL\n#error plain\n#endif\n__global__ void k() {}\n");
    expect_rejected(bench, source, "plain");
    source.options = LIST("-arch=sm_90a");
    source.option_count = 1;
    expect_accepted_at_once(source);
}

TEST(lets_an_option_ask_for_the_features_of_the_devices_family)
{
    if (!is_nvidia())
        skip();
    static const struct {
        const char *device, *option, *features;
    } cases[] = {
        {"sm_103", "-arch=sm_100f", "family"},
        {"sm_100", "-arch=sm_100f", "family"},
        {"sm_121", "-gencode=arch=compute_120f,code=sm_120f", "family"},
        {"sm_103", "-code=sm_90a,sm_100f,sm_103a", "own"},
        {"sm_103", "-arch=sm_100a", "plain"},
        {"sm_100", "-arch=sm_103f", "plain"},
        {"sm_120", "-arch=sm_100f", "plain"},
    };
    struct hone_source source = cuda("#if defined __CUDA_ARCH_SPECIFIC__\n#error own\n"
                                     "#elif defined __CUDA_ARCH_FAMILY_SPECIFIC__\n#error family\n"
                                     "#else\n#error plain\n#endif\n");
    for (size_t i = 0; i < HONE_COUNT_OF(cases); i++) {
        struct hone_target target = {.arch = cases[i].device, .scratch = bench->target.scratch};
        struct hone_binary binary = {0};
        source.options = &cases[i].option;
        source.option_count = 1;
        if (!bench->compiler->compile(&source, &target, &binary, &bench->error))
            skip(); /* families came with CUDA 12.9 */
        assert_non_null(strstr(hone_bytes_text(&binary.log), cases[i].features));
        hone_binary_free(&binary);
    }
}

TEST(names_an_architecture_that_it_does_not_know)
{
    const char *const *unknown =
        is_nvidia() ? LIST("sm_20", "sm_9", "sm_90x", "sm_") : LIST("gfx90", "gfx9999", "gfx90a:x+", "gfx");
    struct hone_source source = cuda("__global__ void k() {}\n");
    for (int i = 0; i < 4; i++) {
        struct hone_target target = {.arch = unknown[i], .scratch = bench->target.scratch};
        struct hone_binary binary = {0};
        expect_fault(bench, bench->compiler->compile(&source, &target, &binary, &bench->error), HONE_FAULT_INPUT,
                     unknown[i]);
        assert_contains(bench->error.message, is_nvidia() ? "sm_80" : "gfx908");
        hone_binary_free(&binary);
    }
}

TEST(leaves_no_files)
{
    assert_int_equal(count_entries(bench->target.scratch), 0);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lowers_the_names_of_kernels_and_symbols),
        cmocka_unit_test(lowers_template_arguments_however_they_are_spelled),
        cmocka_unit_test(tells_the_formals),
        cmocka_unit_test(tells_large_formals),
        cmocka_unit_test(points_into_the_users_files),
        cmocka_unit_test(stands_in_for_the_c_library),
        cmocka_unit_test(takes_cuda_on_either_vendor),
        cmocka_unit_test(takes_hip_on_either_vendor),
        cmocka_unit_test(shuffles_halves),
        cmocka_unit_test(wraps_a_cuda_source_lane_round_its_warp),
        cmocka_unit_test(keeps_cudas_warp_out_of_rocms_headers),
        cmocka_unit_test(reduces_and_matches_in_a_cuda_warp),
        cmocka_unit_test(takes_cuda_helpers_that_have_no_device_attribute),
        cmocka_unit_test(gives_hips_runtime_header_its_part_of_the_c_library),
        cmocka_unit_test(defines_the_macros_that_hip_sources_test),
        cmocka_unit_test(takes_what_hipcc_takes),
        cmocka_unit_test(blames_the_source_and_not_its_headers_or_hidden_host_code),
        cmocka_unit_test(keeps_the_first_log_of_an_error_that_no_header_mends),
        cmocka_unit_test(compiles_once_what_no_header_mends),
        cmocka_unit_test(knows_the_size_of_a_wavefront),
        cmocka_unit_test(compiles_the_portable_header),
        cmocka_unit_test(finds_cub_and_the_toolkits_cxx_library),
        cmocka_unit_test(gives_nvrtc_what_nvcc_gives),
        cmocka_unit_test(keeps_the_meaning_of_a_source_for_nvrtc),
        cmocka_unit_test(takes_the_usual_headers_of_a_cxx_program),
        cmocka_unit_test(takes_zero_registers_for_no_limit),
        cmocka_unit_test(translates_the_options_of_nvcc),
        cmocka_unit_test(takes_the_options_of_hipcc),
        cmocka_unit_test(lets_an_option_ask_for_the_architectures_own_features),
        cmocka_unit_test(lets_an_option_ask_for_the_features_of_the_devices_family),
        cmocka_unit_test(names_an_architecture_that_it_does_not_know),
        cmocka_unit_test(leaves_no_files),
    };
    return bench_run_compiler_tests(bench, argc, argv, tests, HONE_COUNT_OF(tests));
}
