"""hone init drafts structs, tables, tensor maps and the element types of vendors."""

import json
from pathlib import Path

from harness import hone, hone_json, need_module


def draft(file, source, *more):
    """Gives the arguments and all their fields by name, and the notes."""
    Path(file).write_text(source)
    notes = hone("init", file, *more, "-o", "k.json").stderr
    found = list(json.loads(Path("k.json").read_text())["KernelSpecification"]["Arguments"])
    for argument in found:
        found.extend(argument.get("Fields", []))
    return {argument["Name"]: argument for argument in found}, notes


def column(arguments, key, names):
    return [arguments[name].get(key) for name in names.split()]


HOST_PROGRAM = """#include <complex.h>
#include <stdlib.h>
#include "params.h"
void k(params p, const float *const *rows, const struct job *jobs, float complex *c, struct point *points)
{
    if (p.a.n != 600 || p.b.n != 7 || p.scale != 0.5f || p.shape[0] != 600 || p.shape[1] != 2 || jobs[2].length != 7)
        abort();
    for (int i = 0; i < p.a.n; i += STEP)
        for (int j = i; j < i + STEP; j++) {
            p.out[j] = p.scale * p.a.data[j] + p.b.data[6] + rows[0][j] + rows[1][j];
            jobs[j % 3].to[j % 7] = points[j].y;
            c[j] *= p.z;
        }
}
static void set_scale(params *p, float scale) { p->scale = scale; }
int main(void)
{
    int n = 600;
    float *in = malloc(n * sizeof(float)), *rows[2];
    struct job *jobs = malloc(3 * sizeof(struct job));
    params p = {.a = {in, n}, .shape = {n, 2}};
    p.b.n = 7;
    p.b.data = malloc(28);
    p.out = malloc(n * sizeof(float));
    set_scale(&p, 0.5f);
    for (int j = 0; j < 3; j++) {
        jobs[j].to = calloc(7, sizeof(double));
        jobs[j].length = 7;
    }
    for (int r = 0; r < 2; r++)
        rows[r] = malloc(4 * n);
    k(p, rows, jobs, malloc(8 * n), malloc(n * sizeof(struct point)));
}
"""


def test_a_draft_passes_what_the_program_passes():
    Path("params.h").write_text(
        "typedef struct { const float *data; int n; } span;\nstruct job { double *to; int length; };\n"
        "struct point { float u, y, w; };\n"
        "typedef struct { span a, b; float *restrict out, scale;\n"
        "_Alignas(32) int shape[2]; double complex z; } params;\n"
    )
    arguments, _ = draft("k.c", HOST_PROGRAM)
    assert [field["Name"] for field in arguments["p"]["Fields"]] == ["a", "b", "out", "scale", "shape", "z"]
    assert column(arguments, "Size", "a_data b_data out rows rows_data") == ["N", "N_SIZE", "N", 2, "2 * N"]
    assert column(arguments, "AccessType", "a_data out rows_data") == ["ReadOnly", "ReadWrite", "ReadOnly"]
    assert column(arguments, "Type", "z c points to_data") == ["complex128", "complex64", "float", "double"]
    assert column(arguments, "FieldOffset", "b out scale shape") == [None, None, None, 64]
    assert hone_json("tune", "k.json")["counts"]["ok"] == 4


def test_what_the_program_leaves_zero_is_zero_unless_something_may_change_it():
    source = """#include <cstdlib>
#include <cstring>
struct P { float *x; const int *mask; int n, stride, offset; };
struct Q { int by_call, by_address, preset = 5, kept; };
struct R { int by_method; void read() { by_method = rand(); } };
struct S { int rows, columns; S(int c, int r) : rows(r), columns(c) {} };
static void fill(P &p, int n) { memset(&p, 0, sizeof p); p.n = p.stride = n; p.x = (float *)malloc(4 * n); }
static void change(Q *q) { q->by_call = rand(); }
extern "C" void k(P p, Q q, R r, S s, const float *absent)
{
    if (p.mask || absent || p.offset || p.n != 600 || p.stride != 600) abort();
    for (int i = 0; i < p.n; i += STEP) for (int j = i; j < i + STEP; j++) p.x[j] *= 2;
}
int main()
{
    P p{nullptr, nullptr, 3};
    fill(p, 600);
    Q q{}; R r{}; S s{30, 100};
    change(&q);
    memcpy(&q.by_address, getenv("A"), 4);
    r.read();
    k(p, q, r, s, nullptr);
}
"""
    arguments, notes = draft("k.cpp", source)
    assert column(arguments, "FillValue", "mask offset kept absent") == [0] * 4 and "mask is a null pointer" in notes
    assert "value of by_call, by_address, preset, by_method, rows, columns;" in notes
    assert hone_json("tune", "k.json")["counts"]["ok"] == 4


def test_a_row_is_as_long_as_the_longest_or_else_a_guess_that_holds_the_counts():
    source = """#include <cstdlib>
#include <vector>
struct Job { void *to; int n; };
extern "C" void k(float **ragged, float **unknown, float **listed, Job *jobs) {}
int main()
{
    float *ragged[] = {(float *)malloc(40), (float *)malloc(2000)}, **unknown = (float **)malloc(80);
    std::vector<float *> listed(2);
    listed[0] = (float *)malloc(400);
    k(ragged, unknown, listed.data(), (Job *)malloc(3 * sizeof(Job)));
}
"""
    arguments, notes = draft("k.cpp", source)
    assert column(arguments, "Offset", "ragged_entry listed_entry") == ["i * 500", "i * 100"]
    assert column(arguments, "Offset", "unknown_entry to") == ["i * N * N"] * 2
    assert arguments["n"]["FillValue"] == "N"
    assert arguments["unknown_data"]["$comment"] == "guessed" and "to points to void" in notes


def test_a_launcher_gets_a_copy_for_a_reference():
    source = """#error unread
struct Params { float *out; int n; };
void launch(const Params &p, const float &alpha, const Params *pointed, cudaStream_t stream) {}
"""
    arguments, notes = draft("k.cu", source, "launch")
    assert column(arguments, "Size", "p alpha pointed") == [None, None, 1]
    assert "pointed is in device memory" in notes and "\nhone: p is" not in notes


def test_an_opencl_struct_with_attributes_is_not_laid_out_by_guess():
    source = (
        "typedef struct { char mode; int n; } __attribute__((packed)) P;\n"
        "#error unread\n__kernel void k(__global int *x, __constant P *p) { x[0] = p->n; }\n"
    )
    arguments, notes = draft("k.cl", source)
    assert "Fields" not in arguments["p"] and "attributes change its layout" in notes


def test_a_templated_struct_follows_its_axis_and_keeps_its_layout():
    need_module("nvrtc")
    source = """#define TILE 4
namespace other { struct Base { double *wrong; }; }
namespace lib { struct Base { int tag = 3; }; }
enum class Mode { FAST, EXACT };
template <class E, int R> struct Span { E *data; int shape[R];
    __device__ E &operator[](int i) const { return data[i]; } };
template <class V> struct alignas(64) Params : lib::Base {
    Params() : n{0}, mode(Mode::FAST) {}
    static constexpr int LIMIT = 3;
    Span<const V, TILE> in;
    V *__restrict__ out, *spares[3];
    int n{1};
    Mode mode;
};
template <class T> __global__ void k(const __grid_constant__ Params<T> p) { p.out[threadIdx.x] = p.in[p.n]; }
"""
    arguments, notes = draft("k.cu", source)
    assert [field["Name"] for field in arguments["p"]["Fields"]] == ["tag", "in", "out", "spares", "n", "mode"]
    assert column(arguments, "Type", "data out spares_data") == ["T", "T", "T"]
    assert column(arguments, "Size", "shape spares") == [4, 3]
    assert column(arguments, "FillValue", "n mode") == ["ProblemSize[0]", 1]
    assert arguments["p"]["TypeSize"] == 128 and not any("FieldOffset" in field for field in arguments.values())
    assert "TILE decides the types" in notes
    hone("check", "k.json", "--arch", "sm_90")


def test_a_struct_that_cannot_be_described_is_zeros_and_said_so():
    source = """#define POINTER(name) float *name
class secret { float *p; public: int n; };
struct bits { unsigned a : 3; float *p; };
union either { long i; float *p; };
struct node { node *next; float *values; };
struct hidden { int n; void (*call)(int); POINTER(p); };
struct mixed { int key; float value; };
extern "C" void k(secret s, const bits *b, either *e, node *list, hidden h, mixed *m) {}
"""
    arguments, notes = draft("k.cpp", source)
    assert column(arguments, "FillValue", "s b e next") == [0, 0, 0, 0]
    assert (arguments["m"]["TypeSize"], arguments["m"]["FillType"]) == (8, "Random")
    reasons = {"s": "private", "b": "bit-fields", "e": "union", "next": "null pointer", "h": "has not found"}
    for name, reason in reasons.items():
        assert reason in arguments[name]["$comment"] and arguments[name]["$comment"] in notes


def test_the_types_of_vendors_are_known_by_name():
    types = {
        "cuDoubleComplex": "complex128",
        "hipFloatComplex": "complex64",
        "thrust::complex<real>": "complex128",
        "cuda::std::complex<float>": "complex64",
        "__nv_fp8_e4m3": "e4m3",
        "__nv_fp8x4_e4m3": "e4m3",
        "__hip_fp8_e5m2": "e5m2",
    }
    parameters = ", ".join(f"{spelling} *a{number}" for number, spelling in enumerate(types))
    arguments, _ = draft("k.cu", f"#error unread\ntypedef double real;\n__global__ void k({parameters}) {{}}\n")
    assert [argument["Type"] for argument in arguments.values()] == list(types.values())
    assert column(arguments, "Size", "a4 a5") == ["ProblemSize[0]", "4 * ProblemSize[0]"]


TMA_KERNEL = """#include "absent.h"
#define BM 64
__global__ void k(const __grid_constant__ CUtensorMap a, const CUtensorMap *c, int m)
{
    __shared__ alignas(128) half tile[BM][32];
    load(&a, tile, blockIdx.x, blockIdx.y);
    asm("wgmma.fence.sync.aligned;");
    tma_store(c, tile);
}
"""

TMA_PROGRAM = """namespace old { template <int ROWS> void encode_into(CUtensorMap *map, int rows, int columns) {} }
template <int ROWS> void encode_into(CUtensorMap *map, int rows, int columns)
{
    uint64_t sizes[2] = {(uint64_t)columns, (uint64_t)rows}, strides[] = {4, (columns + 8) * sizeof(float)};
    uint32_t box[2] = {16, ROWS}, steps[2] = {1, 1};
    cuTensorMapEncodeTiled(map, CUtensorMapDataType::CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 2, address, sizes, strides + 1,
                           box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_64B,
                           CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
}
CUtensorMap make(int rows, int columns)
{
    CUtensorMap map{};
    encode_into<BM>(&map, rows, columns);
    return map;
}
int main()
{
    const int m = 2048;
    CUtensorMap a = make(m, 512), c = make(40, m), *stored;
    cudaMemcpy(stored, &c, sizeof c, cudaMemcpyHostToDevice);
    k<<<m / BM, 128>>>(a, stored, m);
}
"""


def test_a_tensor_map_is_the_one_that_the_program_encodes():
    arguments, _ = draft("k.cu", TMA_KERNEL + TMA_PROGRAM)
    modes = {"Box": [16, "BM"], "Swizzle": 64, "L2Promotion": 128}
    assert arguments["a"] == {
        "Name": "a",
        "View": "a_data",
        "TensorMap": {"Sizes": [512, "M"], "Strides": [520], **modes},
    }
    assert arguments["c_entry"]["TensorMap"] == {"Sizes": ["M", 40], "Strides": ["M + 8"], **modes}
    assert column(arguments, "Size", "a_data c c_data") == ["520 * M", 1, "(M + 8) * 40"]
    assert column(arguments, "AccessType", "a_data c_data") == ["ReadOnly", "ReadWrite"]


def test_a_box_follows_a_parameter_that_another_function_passes():
    source = """#error unread
constexpr int ROWS = 32;
template <int R> __global__ void k(const __grid_constant__ CUtensorMap map) { put_tile(&map); }
void run(const CUtensorMap &map) { k<ROWS><<<1024 / ROWS, 128>>>(map); }
int main()
{
    CUtensorMap map;
    uint32_t box[] = {64, ROWS};
    cuTensorMapEncodeTiled(&map, type, 2, address, sizes, strides, box);
    run(map);
}
"""
    arguments, _ = draft("k.cu", source)
    assert (arguments["map"]["TensorMap"]["Box"], arguments["map_data"]["AccessType"]) == ([64, "R"], "ReadWrite")


def test_a_tensor_map_that_no_call_encodes_is_guessed_from_the_tile():
    arguments, notes = draft("k.cu", TMA_KERNEL)
    assert arguments["a"]["TensorMap"] == {"Sizes": ["ProblemSize[0]", "ProblemSize[1]"], "Box": [32, "BM"]}
    assert (arguments["a_data"]["Type"], arguments["a"]["$comment"]) == ("half", "guessed")
    specification = json.loads(Path("k.json").read_text())["KernelSpecification"]
    assert (specification["GridDivY"], specification["CompilerOptions"]) == (["BM"], ["-arch=sm_90a"])
    assert "a block for each box" in notes


def test_the_numbers_that_a_kernel_writes_through_a_pointer_are_outputs():
    need_module("nvrtc")
    source = """
    struct Queue { int *items; int n, count, bins[4]; };
    struct Job { int n; };
    __global__ void k(Queue *q, Job job) {
        job.n--;
        if (threadIdx.x < q->n) q->items[atomicAdd(&q->count, 1)] = q[0].bins[job.n % 4] |= 1;
    }"""
    found, _ = draft("k.cu", source)
    assert column(found, "AccessType", "q_n count bins job_n") == [None, "ReadWrite", "ReadWrite", None]
    assert found["count"]["FillValue"] == 0 and "Check" not in found["q"]
