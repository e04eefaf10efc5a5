"""hone init drafts a problem that the other commands take."""

import json
import math
from pathlib import Path

import pytest
from harness import CASES, hone, hone_json, need_module

CUDA = """#include "sizes.h"
#ifndef kernel_tuner
#define block_size_x 128
#endif
#ifndef TILE
#define TILE 4
#endif
#define SQUARE(VALUE) ((VALUE) * (VALUE) + OFFSET)
typedef unsigned long long index_t;
enum Mode { FAST, EXACT };
constexpr int LIMIT = 9;
__constant__ int table[2] = {1, 2};
#if 0
__global__ void dead(int NEVER) {}
#endif
namespace lib::detail {
__constant__ float weights[SIDE][SIDE / 2];
__device__ float helper(float x) { return x * FLT_MAX; }
template <typename Value, class Op, int ITEMS = 2, bool WIDE = false>
__global__ void __launch_bounds__(block_size_x) reduce(Value *__restrict__ out, const Value *in, /* COMMENT */
                                                       unsigned char flags[], index_t n, float2 scale)
{
    int first_item = blockIdx.x * TILE + LIMIT + FAST;
#pragma unroll loop_unroll_factor_k
    for (int k = 0; k < ITEMS; k++)
#if use_shared == 1 && !defined(DEBUG)
        __syncthreads();
#else
        out[first_item] = Op{}(SQUARE(in[k]), Value(1));
#endif
}
}
__global__ void second(double *x) {}
"""


def draft(file, source, *more):
    Path(file).write_text(source)
    return json.loads(hone("init", file, *more).stdout)


def by_name(items):
    return {item["Name"]: item for item in items}


def test_a_cuda_template_gives_parameters_axes_and_arguments():
    Path("sizes.h").write_text("#include <float.h>\n#define SIDE 6\n")
    problem = draft("k.cu", CUDA)
    specification = problem["KernelSpecification"]
    parameters = by_name(problem["ConfigurationSpace"]["TuningParameters"])
    assert set(parameters) == {"ITEMS", "WIDE", "block_size_x", "TILE", "OFFSET", "loop_unroll_factor_k", "use_shared"}
    assert parameters["block_size_x"] == {"Name": "block_size_x", "Values": [64, 128, 256], "Default": 128}
    assert parameters["WIDE"]["Values"] == [False, True]
    assert parameters["use_shared"]["Values"] == [0, 1]
    assert {axis["Name"]: axis["Kind"] for axis in problem["Workloads"]} == {"Value": "Type", "Op": "Operation"}
    assert specification["KernelName"] == "lib::detail::reduce<Value, Op, ITEMS, WIDE>"
    assert specification["LocalSize"] == {"X": "block_size_x"}
    assert [(a["Name"], a["Type"], a.get("AccessType")) for a in specification["Arguments"]] == [
        ("out", "Value", "ReadWrite"),
        ("in", "Value", "ReadOnly"),
        ("flags", "uint8", "ReadWrite"),
        ("n", "uint64", None),
        ("scale", "float2", None),
        ("lib::detail::weights", "float", None),
    ]
    assert specification["Arguments"][-1]["Size"] == 18
    assert "second" in hone("init", "k.cu").stderr
    assert draft("k.cu", CUDA, "second")["KernelSpecification"]["KernelName"] == "second"

    need_module("nvrtc")
    Path("sizes.h").write_text("#define SIDE 6\n#define FLT_MAX 1.0f\n")
    hone("init", "k.cu", "-o", "k.json")
    hone("check", "k.json", "--arch", "sm_90")


def test_opencl_has_local_arguments_and_two_dimensions():
    source = (
        "__kernel void blur(__global REAL *out, __constant float *w, __local float *tile, const uint n)\n"
        "{ out[get_global_id(1) * WG_X + get_global_id(0)] = w[0]; }\n"
    )
    problem = draft("k.cl", source)
    arguments = by_name(problem["KernelSpecification"]["Arguments"])
    assert problem["KernelSpecification"]["LocalSize"] == {"X": "WG_X", "Y": "block_size_y"}
    assert problem["Workloads"][0]["Name"] == arguments["out"]["Type"] == "REAL"
    assert arguments["w"]["AccessType"] == "ReadOnly"
    assert arguments["tile"]["MemoryType"] == "Local"
    assert arguments["n"]["Type"] == "uint32"


def test_a_host_draft_tunes_as_it_is_from_another_folder():
    Path("problems").mkdir()
    Path("my kernel.cpp").write_text(
        'extern "C" {\nfloat twice(float x) { return 2 * x; }\n'
        "void scale(float *x, long n) { for (long i = 0; i < n; i++) x[i] = twice(x[i]); }\n}\nint main() {}\n"
    )
    hone("init", "my kernel.cpp", "-o", "problems/p.json")
    assert json.loads(Path("problems/p.json").read_text())["KernelSpecification"]["KernelFile"] == "../my kernel.cpp"
    assert hone_json("tune", "problems/p.json")["counts"]["ok"] == 3


def test_a_problem_that_is_there_is_kept():
    Path("p.json").write_text("my work")
    hone("init", CASES / "host" / "in_place.c", "-o", "p.json", code=2)
    assert Path("p.json").read_text() == "my work"


@pytest.mark.parametrize(
    ("file", "source", "more", "message"),
    [
        ("k.py", "", [], "extension"),
        ("k.cu", "__device__ void f() {}", [], "define a __global__ function"),
        ("k.cu", "__global__ void f(int { ) <", [], "it has no kernel"),
        ("k.cu", "__global__ void f() {}", ["g"], "no kernel g; name one of these: f"),
    ],
)
def test_a_source_without_the_kernel_is_bad_input(file, source, more, message):
    Path(file).write_text(source)
    assert message in hone("init", file, *more, code=2).stderr


def parameters_of(problem):
    return by_name(problem["ConfigurationSpace"]["TuningParameters"])


PROGRAM = """#include <shapes.h>
#define TILE 16
#define UNUSED_TILE 8
#define RADIUS 2
#define WIDTH 640
#define DIV_UP(a, b) (((a) + (b) - 1) / (b))
__global__ void tiled(real *out, const real *in, int width, int height, float scale)
{
    extern __shared__ real row[];
    int unused[UNUSED_TILE];
    out[(blockIdx.y * TILE + threadIdx.y) * width + blockIdx.x * TILE + threadIdx.x] = in[RADIUS] * scale;
}
__global__ void flat(real *x, int n) { x[blockIdx.x * blockDim.x + threadIdx.x] = n; }
template <int BLOCK, class T> __global__ void fixed(T *x, int n) { x[blockIdx.x * BLOCK + threadIdx.x] = n; }
void start(real *out, const real *in, int w, int h, cudaStream_t stream)
{
    dim3 block(TILE, TILE), grid;
    grid.x = DIV_UP(w, block.x);
    grid.y = (int)ceil((float)h / TILE);
    tiled<<<grid, block, TILE * sizeof(real), stream>>>(out, in, w, h, 1.0f / 4);
}
int main(int argc, char **argv)
{
    int height = 480;
    if (argc > 1) height = atoi(argv[1]);
    real *a, *b;
    const size_t bytes = sizeof(real) * WIDTH * height;
    cudaMalloc((void **)&a, bytes);
    cudaMalloc(&b, 2 * bytes);
    start(a, b, WIDTH, height, 0);
    flat<<<1200, 256>>>(a, WIDTH * height);
    fixed<64, real><<<(WIDTH + 63) / 64, 64>>>(a, WIDTH);
}
"""


def test_sizes_and_launches_come_from_the_program():
    need_module("nvcc")
    Path("include").mkdir()
    Path("include/shapes.h").write_text("typedef double real;\n")
    tiled = draft("k.cu", PROGRAM, "tiled", "-I", "include")
    specification = tiled["KernelSpecification"]
    assert parameters_of(tiled) == {"TILE": {"Name": "TILE", "Values": [8, 16, 32], "Default": 16, "Replace": True}}
    assert {axis["Name"]: axis["Values"] for axis in tiled["Workloads"]} == {"WIDTH_SIZE": [640], "HEIGHT": [480]}
    assert specification["LocalSize"] == {"X": "TILE", "Y": "TILE"}
    assert specification["GlobalSize"] == {"X": "(WIDTH_SIZE + TILE - 1) // TILE", "Y": "ceil(HEIGHT / TILE)"}
    assert (specification["SharedMemory"], specification["Baseline"]) == ("TILE * 8", {})
    given = [a.get("Size", a.get("FillValue")) for a in specification["Arguments"]]
    assert given == ["WIDTH_SIZE * HEIGHT", 614400, "WIDTH_SIZE", "HEIGHT", 0.25]

    flat = draft("k.cu", PROGRAM, "flat", "-I", "include")
    assert flat["KernelSpecification"]["GlobalSize"] == {"X": "ceil(N / (block_size_x))"}
    fixed = draft("k.cu", PROGRAM, "fixed", "-I", "include")
    assert fixed["KernelSpecification"]["GlobalSize"] == {"X": "(N + (BLOCK - 1)) // BLOCK"}
    assert by_name(fixed["Workloads"])["T"]["Values"] == ["double"]
    assert "again with -I" in hone("init", "k.cu", "flat").stderr
    assert "no such folder" in hone("init", "k.cu", "-I", "elsewhere", code=2).stderr


def test_a_size_from_the_command_line_is_one_marked_guess():
    source = (
        "#include <stdlib.h>\nvoid k(int *x, int n) { x[n] = 1; }\n"
        "int main(int c, char **v) { int n = atoi(v[1]); int *x = malloc((n + 1) * sizeof(int)); k(x, n); }\n"
    )
    specification = draft("k.c", source)["KernelSpecification"]
    assert [a.get("Size", a.get("FillValue")) for a in specification["Arguments"]] == ["N + 1", "N"]
    assert "N stands for them" in specification["$comment"]


@pytest.mark.parametrize(
    ("main", "given"),
    [
        ("int n = 64; if (argc > 1) n = 16; ALLOCATE; k(x, n, 1);", (64, 64, 1)),
        ("int n = 4096; if (n > 64) { n = 64; } ALLOCATE; k(x, n, 1);", (64, 64, 1)),
        ("int n = 64; if (n > 4096) n = 4096; ALLOCATE; k(x, n, 1);", (64, 64, 1)),
        ("int n = argc > 1 ? atoi(argv[1]) : 64; ALLOCATE; k(x, n, 1);", (64, 64, 1)),
        ("int n = 64; ALLOCATE; for (int n = 0; n < 3; n++) {} k(x, n, 1);", (64, 64, 1)),
        ("int n = 1e2; float s = 1; ALLOCATE; k(x, n, s / n);", (100, 100, 0.01)),
        ("int n = 64, b = n; b *= sizeof(float); float *x = malloc(b); k(x, n, 1);", (None, 64, 1)),
        ("int n = 64, zero = 0; ALLOCATE; k(x, n, n / zero);", (64, 64, None)),
        ("int n = 0; read_into(&n); ALLOCATE; k(x, n, 1);", (None, None, 1)),
        ("int n = global; ALLOCATE; k(x, n, 1);", (None, None, 1)),
        ("int n = BRANCHED; ALLOCATE; k(x, n, 1);", (None, None, 1)),
    ],
)
def test_a_size_or_a_scalar_is_the_programs_own_or_is_marked(main, given, monkeypatch):
    monkeypatch.setenv("CC", "/no/compiler")
    problem = draft(
        "k.c",
        "#define LARGE 1\n#if LARGE\n#define BRANCHED 64\n#else\n#define BRANCHED 16\n#endif\n"
        "int global = 0;\nstatic void set(void) { global = 64; }\ntypedef float *vector;\n"
        "void k(const vector x, int n, float a) { x[n - 1] = a; }\n"
        f"int main(int argc, char **argv) {{ {main.replace('ALLOCATE', 'float *x = malloc(n * sizeof(float))')} }}\n",
    )
    arguments = problem["KernelSpecification"]["Arguments"]
    sizes = {axis["Name"]: axis["Values"][0] for axis in problem["Workloads"]}
    stated = [None if "$comment" in a else a.get("Size", a.get("FillValue")) for a in arguments]
    assert tuple(sizes.get(value, value) for value in stated) == given
    assert arguments[0]["AccessType"] == "ReadWrite"


@pytest.mark.parametrize(
    ("launch", "block"),
    [
        ("dim3 b(16, 16), g((w + 15) / 16, (h + 15) / 16); k<<<g, b>>>(x, w, h);", (16, 16)),
        ("dim3 b(32, 8); dim3 g(w / b.x, h / b.y); k<<<g, b>>>(x, w, h);", (32, 8)),
        ("dim3 b, g; b.x = 64; b.y = 4; g.x = w / 64; g.y = h / 4; k<<<g, b>>>(x, w, h);", (64, 4)),
        ("k<<<dim3(16, 48), dim3(16, 16)>>>(x, w, h);", (16, 16)),
        ("int threads = 128; k<<<dim3((w + 127) / 128, h), threads>>>(x, w, h);", (128, 1)),
        ("k<<<dim3(w / 16, h / 16), fixed>>>(x, w, h);", (16, 16)),
        ("hipLaunchKernelGGL(HIP_KERNEL_NAME(k), dim3(w / 16, h / 8), dim3(16, 8), 0, 0, x, w, h);", (16, 8)),
    ],
)
def test_the_launch_is_the_programs_and_every_block_covers_the_same_threads(launch, block):
    problem = draft(
        "k.cu",
        '#include "absent.h"\nconst dim3 fixed(16, 16);\n__global__ void k(float *x, int w, int h)\n'
        "{ x[(blockIdx.y * blockDim.y + threadIdx.y) * w + blockIdx.x * blockDim.x + threadIdx.x] = h; }\n"
        f"int main() {{ int w = 1 << 8, h = 16 * 48; float *x; cudaMalloc(&x, w * h * 4); {launch} }}\n",
    )
    specification = problem["KernelSpecification"]
    sides = {name: p for name, p in parameters_of(problem).items() if name != "REGISTERS"}
    sizes = {axis["Name"]: axis["Values"][0] for axis in problem["Workloads"]}

    def shape(key, values):
        names = {"ceil": math.ceil, **sizes, **values}
        return tuple(eval(str(specification[key].get(axis, 1)), names) for axis in "XY")

    assert all(name in str(specification["LocalSize"]) for name in sides)
    assert shape("LocalSize", {name: p["Default"] for name, p in sides.items()}) == block
    for index in 0, 1:
        values = {name: p["Values"][index] for name, p in sides.items()}
        blocks, threads = shape("GlobalSize", values), shape("LocalSize", values)
        assert (blocks[0] * threads[0], blocks[1] * threads[1]) == (256, 768)


@pytest.mark.parametrize(
    ("launch", "shapes"),
    [
        ("dim3 b(16, 16); k<<<dim3((w + 15) / 16, (h + b.y - 1) / b.y), b>>>(x, w, h);", [8, 24, 1, 32, 32, 1, 0]),
        ("k<<<dim3(w / 8, h / 8, 64 / 8), dim3(8, 8, 8)>>>(x, w, h);", [8, 24, 2, 32, 32, 32, 0]),
        ("int depth = 7; k<<<dim3(w / 32, (h + 7) / 8, depth), dim3(32, 8)>>>(x, w, h);", [8, 24, 7, 32, 32, 1, 0]),
        ("k<<<dim3(w / 32, (7 + h) / 8, 7), dim3(32, 8)>>>(x, w, h);", [8, 24, 7, 32, 32, 1, 0]),
        ("int bins = 128; k<<<w / 128, 128, bins * sizeof(int)>>>(x, w, h);", [8, 1, 1, 32, 1, 1, 512]),
        ("dim3 b(std::min(w, 512)); k<<<h, b, b.x * 4>>>(x, w, h);", [768, 1, 1, 32, 1, 1, 128]),
    ],
)
def test_a_number_in_the_block_is_a_parameter_for_its_own_side_only(launch, shapes):
    problem = draft(
        "k.cu",
        '#include "absent.h"\n__global__ void k(float *x, int w, int h)\n'
        "{ x[threadIdx.y] = blockDim.x * blockDim.y * blockDim.z; }\n"
        f"int main() {{ int w = 256, h = 768; float *x; cudaMalloc(&x, w * h * 4); {launch} }}\n",
    )
    specification = problem["KernelSpecification"]
    sides = specification["LocalSize"]
    assert all(f"block_size_{axis.lower()}" in side for axis, side in sides.items())
    sizes = [specification[key].get(axis, 1) for key in ("GlobalSize", "LocalSize") for axis in "XYZ"]
    names = {"W": 256, "H": 768, **dict.fromkeys(parameters_of(problem), 32)}
    assert [eval(str(size), names) for size in [*sizes, specification.get("SharedMemory", 0)]] == shapes


def test_a_type_that_the_call_leaves_out_is_marked_and_shortens_no_vector():
    problem = draft(
        "k.cu",
        '#include "absent.h"\ntemplate <class T> __global__ void k(T *x, int n) { x[n - 1] = 1; }\n'
        "int main() { short *x; cudaMalloc(&x, 1000 * sizeof(short)); k<<<1, 1>>>(x, 1000); }\n",
    )
    assert "guessed" in by_name(problem["Workloads"])["T"]["$comment"]
    assert problem["KernelSpecification"]["Arguments"][0]["Size"] == "N"


def test_a_number_that_sets_the_work_keeps_its_define():
    source = (
        "#define WIDTH 64\n#define NUM_STEPS 10\nvoid k(int *x)\n{\n#if WIDTH % TILE\n*x = 0;\n#endif\n"
        "x[WIDTH] = NUM_STEPS + TILE; }\n"
    )
    assert set(parameters_of(draft("k.c", source))) == {"TILE"}


def test_the_sources_own_block_size_is_the_parameter():
    need_module("nvrtc")
    source = "__global__ void k(int *x) {\n#if block_size_x >= 64\n*x = 0;\n#endif\nx[block_size_x] = 1; }\n"
    parameters = parameters_of(draft("k.cu", source))
    assert {name: p["Values"] for name, p in parameters.items()} == {"block_size_x": [64, 128, 256, 512]}


def test_the_compiler_tells_which_names_are_parameters():
    source = (
        "#include <signal.h>\n#include <time.h>\n"
        "void k(int *x) { *x = tileSize + CLOCKS_PER_SEC + SIGINT; }\nvoid other(int *x) { *x = ELSEWHERE; }\n"
    )
    problem = draft("k.c", source, "k")
    assert set(parameters_of(problem)) == {"tileSize"}
    assert problem["KernelSpecification"]["Defines"] == {"ELSEWHERE": 1}


def test_with_no_compiler_spelling_decides(monkeypatch):
    monkeypatch.setenv("CC", "/no/compiler")
    Path("k.c").write_text("void k(int *x) { *x = TILE; }\nstatic int other(void) { return CLOCKS_PER_SEC; }\n")
    done = hone("init", "k.c")
    assert set(parameters_of(json.loads(done.stdout))) == {"TILE"}
    assert "not been compiled" in done.stderr


@pytest.mark.parametrize(
    ("test", "values"),
    [
        ("#if M == 32\n*x = 1;\n#elif M == 64\n*x = 2;\n#endif", [32, 64]),
        ("#if M == 1\n*x = 1;\n#elif 2 == M\n*x = 2;\n#else\n*x = 3;\n#endif", [0, 1, 2]),
        ("#if M == 1\n*x = 1;\n#elif M == 2\n*x = 2;\n#else\n#error\n#endif", [1, 2]),
        ("#if M > 4\n*x = 1;\n#endif", [4, 5]),
        ("#define B 7\n#define M 3\n#if M == B\n*x = 1;\n#endif", [3, 7]),
        ("#if M\nfor (int i = 0; i < 4; i++) {\n#else\nfor (int i = 3; i >= 1; i--) {\n#endif\nx[i] = 1; }", [0, 1]),
    ],
)
def test_a_tested_macro_gets_the_values_that_decide_the_tests(test, values):
    problem = draft("k.c", f"static void helper(int *x)\n{{\n{test}\n}}\nvoid k(int *x) {{ helper(x); }}\n")
    assert {name: p["Values"] for name, p in parameters_of(problem).items()} == {"M": values}


def test_the_compiler_tells_types():
    need_module("nvrtc")
    Path("k.cu").write_text(
        "struct traits { using index = unsigned short; };\n"
        "typedef const double *input;\n"
        "__global__ void k(float3 *x, input y, decltype(traits::index(0)) n)\n"
        "{ x[blockIdx.x * BLOCK_Y + threadIdx.y].x = BLOCK_X; }\n"
    )
    hone("init", "k.cu", "-o", "k.json")
    problem = json.loads(Path("k.json").read_text())
    x, y, n = problem["KernelSpecification"]["Arguments"]
    assert (x["Type"], x["Size"], n["Type"]) == ("float3", "ProblemSize[0]", "uint16")
    assert (y["Type"], y["AccessType"]) == ("double", "ReadOnly")
    assert max(parameters_of(problem)["BLOCK_X"]["Values"]) == 32
    hone("check", "k.json", "--arch", "sm_90")
