"""hone capture turns the record of a launch into a problem that reproduces it."""

import json
import math
import re
import resource
import shutil
import signal
import struct
from pathlib import Path

import h5py
import numpy as np
import pytest
from capture_folder import census_entry
from harness import CASES, hone, need_module, rows, write_json
from records import CONSTANT, VARIABLE, Launch, as_bytes

f32, i32 = np.float32, np.int32
RANDOM = np.random.default_rng(1)

# Runs a kernel whose threads do not work together on the host, with the sizes that the problem gives.
ON_HOST = """
#define __global__
#define __device__
#define __constant__
static struct { unsigned x, y; } threadIdx, blockIdx, blockDim, gridDim;
%s
extern "C" void run(unsigned grid_x, unsigned grid_y, unsigned block_x, unsigned block_y, %s) {
    gridDim = {grid_x, grid_y}, blockDim = {block_x, block_y};
    for (unsigned b = 0; b < grid_x * grid_y; b++)
        for (unsigned t = 0; t < block_x * block_y; t++) {
            blockIdx = {b %% grid_x, b / grid_x}, threadIdx = {t %% block_x, t / block_x};
            %s;
        }
}"""


@pytest.fixture(autouse=True)
def cuda():
    need_module("cuda")


def floats(count):
    return RANDOM.uniform(1, 2, count).astype(f32)


def with_source(launch, source, *options):
    Path("k.cu").write_text(source)
    return launch.capture("--source", "k.cu", *options)


def named(items):
    """Each argument and field by its name."""
    found = {}
    for item in items:
        found |= {item["Name"]: item, **named(item.get("Fields", []))}
    return found


def arguments(problem):
    return named(problem["KernelSpecification"]["Arguments"])


def size_at(problem, key, **values):
    defaults = {p["Name"]: p["Default"] for p in problem["ConfigurationSpace"]["TuningParameters"]}
    sizes = problem["KernelSpecification"][key]
    each = sizes.values() if isinstance(sizes, dict) else [sizes]
    return [eval(str(size), {"ceil": math.ceil}, defaults | values) for size in each]


def tune_on_host(problem, kernel, parameters, call, code=0, **values):
    """Gives the status of each configuration, or what hone says if it stops."""
    problem = json.loads(json.dumps(problem))
    specification = problem["KernelSpecification"]
    for axis in problem.get("Workloads", []):
        axis["Macro"] = False
    Path("host.cpp").write_text(ON_HOST % (kernel, parameters, call))
    sizes = [specification.pop(key) for key in ("GlobalSize", "LocalSize")]
    specification["Arguments"][:0] = [{"Type": "uint32", "FillValue": s.get(axis, 1)} for s in sizes for axis in "XY"]
    specification.update(Language="C++", KernelFile="host.cpp", KernelName="run")
    for parameter in problem["ConfigurationSpace"]["TuningParameters"]:
        parameter.update(Values=values.get(parameter["Name"], [parameter["Default"]]), Macro=False)
    said = hone("tune", write_json("host.json", problem), "--fresh", code=code).stderr
    return [row["status"] for row in rows("host.h5")] if code == 0 else said


SPARSE = """
template <class T, int ROWS>
__global__ void product(T *y, const int *starts, const int *columns, const T *values, const T *x, int rows) {
    int first = (blockIdx.x * blockDim.x + threadIdx.x) * ROWS;
    for (int row = first; row < first + ROWS && row < rows; row++) {
        y[row] = 0;
        for (int at = starts[row]; at < starts[row + 1]; at++) y[row] += values[at] * x[columns[at]];
    }
}"""
SPARSE_CALL = """
void run(float *y, int *starts, int *columns, float *values, float *x) {
    int rows = 5000, block = 256;
    product<float, 4><<<(rows + 4 * block - 1) / (4 * block), block>>>(y, starts, columns, values, x, rows);
}"""
SPARSE_PARAMETERS = "double *y, const int *starts, const int *columns, const double *values, const double *x, int rows"


def test_a_sparse_matrix_in_a_pool_tunes_and_another_kernel_is_refused():
    count = 1000
    starts = np.append(0, RANDOM.integers(1, 9, count).cumsum()).astype(i32)
    columns = RANDOM.integers(0, count, starts[-1], i32)
    values, x = RANDOM.uniform(-1, 1, starts[-1]), RANDOM.uniform(-1, 1, count)
    y = np.add.reduceat(values * x[columns], starts[:-1])

    def pool(result):
        return b"".join(part.tobytes().ljust(1 << 16, b"\xff") for part in (values, starts, columns, x, result))

    launch = Launch(
        "void product<double, 2>(double*, int const*, int const*, double const*, double const*, int)", [4], [128]
    )
    start = launch.allocate(pool(0 * y), pool(y))
    launch.given(*(start + (place << 16) for place in (4, 1, 2, 0, 3)), i32(count))
    problem, said = with_source(launch, SPARSE + SPARSE_CALL)
    assert "p.data.h5 with 45" in said and "warning" not in said
    assert size_at(problem, "LocalSize") == [128] and size_at(problem, "GlobalSize") == [4]
    assert size_at(problem, "GlobalSize", ROWS=1, block_size_x=32) == [32]
    found = arguments(problem)
    assert found["columns"] == {"Name": "columns", "View": "starts", "Offset": 1 << 14}
    assert found["y"] == {"Name": "y", "View": "x", "Offset": 1 << 13}
    with h5py.File("p.data.h5") as data:
        assert (data["before/starts"][: count + 1] == starts).all() and list(data["after"]) == ["x"]
    hone("check", "p.json", "--arch", "sm_90")

    call = "product<double, 2>(y, starts, columns, values, x, rows)"
    assert tune_on_host(problem, SPARSE, SPARSE_PARAMETERS, call, block_size_x=[32, 128]) == ["ok", "ok"]
    said = tune_on_host(problem, SPARSE.replace("+=", "-="), SPARSE_PARAMETERS, call, code=2)
    assert "does not reproduce the captured launch" in said and "x[8192]" in said


BLEND = """
struct Job { const float *const *layers; float *out; float *unused; double scale; short count; int size; };
__constant__ float weights[3];
__device__ int runs;
__global__ void blend(Job job, int *order) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= job.size) return;
    float sum = 0;
    for (int k = 0; k < job.count; k++) sum += weights[k] * job.layers[k][order[i] - 1];
    if (!i) runs = 7;
    job.out[i] = sum * job.scale;
}"""


def test_a_repeated_launch_with_a_struct_a_table_and_variables_still_needs_its_output_written():
    size, scale, weights = 300, 1 / 3, floats(3)
    layers, order = floats((3, size + 1)), RANDOM.permutation(size).astype(i32)
    out = np.append((weights @ layers[:, order] * scale).astype(f32), floats(20))
    launch = Launch("blend(Job, int*)", [5], [64])
    start = launch.allocate(layers)
    table = launch.allocate(as_bytes(*(start + 4 + 4 * (size + 1) * k for k in range(3))))
    job = as_bytes(table, launch.allocate(out), 0, np.float64(scale), np.int16([3, -1]), i32(size))
    launch.allocate(weights, kind=CONSTANT, name="weights")
    launch.allocate(i32(7), kind=VARIABLE, name="runs")
    problem, _ = with_source(launch.given(job, launch.allocate(order)), BLEND)
    found = arguments(problem)
    assert found["layers"]["Size"] == 3 and found["layers"]["Fields"][0]["Offset"] == "1 + i * 301"
    assert float(found["scale"]["FillValue"]) == scale and found["unused"]["FillValue"] == 0
    assert (found["runs"]["Type"], found["weights"]["AccessType"]) == ("int32", "ReadOnly")
    assert size_at(problem, "GlobalSize", block_size_x=32) == [10]

    broken = BLEND.replace("job.out[i] =", "if (blockDim.x != 32) job.out[i] =")
    statuses = tune_on_host(problem, broken, "Job job, int *order", "blend(job, order)", block_size_x=[32, 64])
    assert sorted(statuses) == ["ok", "wrong_output"]


TALLY = """
struct Tally { const int *in; int n, total, last[2]; };
__global__ void tally(Tally *tallies, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) {
        Tally &t = tallies[i];
        for (int j = 0; j < t.n; j++) t.total += t.last[j % 2] = t.in[j];
    }
}"""


@pytest.mark.parametrize("count, has_source", [(1, True), (40, True), (1, False)])
def test_the_numbers_that_change_beside_a_pointer_are_compared(count, has_source):
    values = RANDOM.integers(1, 99, (count, 4), i32)
    launch = Launch("tally(Tally*, int)", [1], [64])
    start = launch.allocate(values)
    before = b"".join(as_bytes(start + 16 * k, i32([4, k, 0, 0])) for k in range(count))
    after = b"".join(as_bytes(start + 16 * k, i32([4, k + row.sum(), *row[2:]])) for k, row in enumerate(values))
    launch.given(launch.allocate(before, after), i32(count))
    problem, _ = with_source(launch, TALLY) if has_source else launch.capture()
    if has_source:
        found = arguments(problem)
        assert (found["tallies"]["Size"], found["n"]["FillValue"], found["last"]["Size"]) == (count, 4, 2)
    broken = TALLY.replace("Tally &t = tallies[i];", "Tally &t = tallies[i]; t.total += blockDim.x == 128;")
    statuses = tune_on_host(problem, broken, "Tally *all, int n", "tally(all, n)", block_size_x=[64, 128, 256])
    assert sorted(statuses) == ["ok", "ok", "wrong_output"]


SCALE = """
#ifndef BLOCK
#define BLOCK 256
#endif
#ifndef ITEMS
#define ITEMS 2
#endif
#ifndef UNROLL
#define UNROLL 4
#endif
#ifdef PRECISE
typedef double real;
#else
typedef float real;
#endif
__global__ void scale(real *x, real floor, int n) {
    extern __shared__ real kept[];
#pragma unroll UNROLL
    for (int k = 0, i = blockIdx.x * BLOCK * ITEMS + threadIdx.x; k < ITEMS && i < n; k++, i += BLOCK)
        x[i] = kept[threadIdx.x] = x[i] > floor ? 2 * x[i] : 0;
}
void run(real *x, int n) { scale<<<(n + BLOCK * ITEMS - 1) / (BLOCK * ITEMS), BLOCK, BLOCK * sizeof(real)>>>(x, 0, n); }
"""


def test_the_macros_of_the_build_come_from_the_launch_or_from_the_user():
    launch = Launch("scale(double*, double, int)", [15], [96], 96 * 8)
    x = RANDOM.uniform(1, 2, 10000)
    launch.given(launch.allocate(x, 2 * x), np.float64(-np.inf), i32(x.size))
    problem, said = with_source(launch, SCALE)
    defaults = {name: p["Default"] for name, p in named(problem["ConfigurationSpace"]["TuningParameters"]).items()}
    assert defaults == {"BLOCK": 96, "ITEMS": 7, "UNROLL": 4} and "whether the program has UNROLL=4" in said
    assert "x has another type in the source than in the program, where it is double*" in said
    assert size_at(problem, "SharedMemory") == [768]

    problem, said = with_source(launch, SCALE, "-DPRECISE", "-DUNROLL=8")
    assert named(problem["ConfigurationSpace"]["TuningParameters"])["UNROLL"]["Default"] == 8
    assert "warning" not in said and "whether" not in said
    assert problem["KernelSpecification"]["CompilerOptions"] == ["-DPRECISE=1"]
    assert size_at(problem, "SharedMemory", BLOCK=32) == [256] and size_at(problem, "GlobalSize", ITEMS=1) == [105]
    assert bytes(arguments(problem)["floor"]["FillValue"]) == struct.pack("<d", -np.inf)


TILED = """
#ifdef WIDE
#define TILE 32
#else
#define TILE 16
#endif
struct Tensor { float *data; int size(int axis); };
template <int ROWS> __global__ void clear(float *x, int width, int height) {
    x[(blockIdx.y * TILE + threadIdx.y) * ROWS * width + blockIdx.x * TILE + threadIdx.x] = height;
}
template <int ROWS> void run(Tensor x) {
    dim3 grid((x.size(1) + TILE - 1) / TILE, (x.size(0) + TILE * ROWS - 1) / (TILE * ROWS));
    clear<ROWS><<<grid, dim3(TILE, TILE)>>>(x.data, x.size(1), x.size(0));
}"""


def test_a_grid_from_sizes_that_the_source_does_not_tell_follows_every_parameter():
    launch, x = Launch("void clear<1>(float*, int, int)", [32, 10], [32, 32]), floats(8)
    problem, said = with_source(launch.given(launch.allocate(x, 2 * x), i32(1000), i32(300)), TILED)
    assert size_at(problem, "LocalSize") == [32, 32] and "guess" not in said
    assert size_at(problem, "GlobalSize", TILE=8, ROWS=2) == [125, 19]


NAMES = """
namespace lib {
template <class T> __device__ T bias;
__managed__ int total;
__constant__ float factor;
template <int N> __global__ void scale(float *x, int n) { x[n] *= factor + bias<int> + bias<float>, total += N; }
template <int N> __global__ void scale(double *y, int m) { y[m] = N; }
void scale(float *z, int n) { total = 0, scale<2><<<1, 1>>>(z, n); }
}"""


def test_an_overload_and_variables_of_each_kind_are_named_so_that_nvcc_finds_them():
    launch = Launch("void lib::scale<2>(float*, int)", [1], [1])
    for name in "lib::bias<int>", "lib::bias<float>", "lib::total":
        launch.allocate(i32(1), kind=VARIABLE, name=name)
    for name in "lib::factor", "of_another_file":
        launch.allocate(f32(1), kind=CONSTANT, name=name)
    problem, said = with_source(launch.given(launch.allocate(f32(1), f32(3)), i32(0)), NAMES)
    assert list(arguments(problem)) == ["x", "n", "lib::bias<int>", "lib::bias<float>", "lib::total", "lib::factor"]
    assert "warning" not in said and "nvcc" in hone("check", "p.json", "--arch", "sm_90").stdout


ADD = """
__constant__ float weights[4];
__global__ void add(float *x, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) x[i] += 1;
}"""


def test_a_record_from_a_gpu_is_reproduced():
    shutil.copytree(CASES / "recorder" / "record", "record/fit-2")
    Path("record/kernels.1").write_bytes(census_entry("_Z3addPfi", "add(float*, int)"))
    Path("k.cu").write_text(ADD)
    hone("capture", "--kernel=add", "--source=k.cu", "--", "sh", "-c", 'cp -r record/* "$HONE_CAPTURE"')
    problem = json.loads(Path("add.json").read_text())
    assert [size_at(problem, key) for key in ("GlobalSize", "LocalSize", "SharedMemory")] == [[4], [256], [16]]
    assert tune_on_host(problem, ADD, "float *x, int n", "add(x, n)", block_size_x=[64, 256]) == ["ok", "ok"]


def test_a_grid_with_a_limit_keeps_the_size_that_the_kernel_is_told():
    launch, x = Launch("add(float*, int)", [64], [256]), floats(8)
    call = "void run(float *x, int n) { int block = 256; add<<<min((n + block - 1) / block, 64), block>>>(x, n); }"
    problem, _ = with_source(launch.given(launch.allocate(x, x + 1), i32(20000)), ADD + call)
    assert [size_at(problem, "GlobalSize", block_size_x=threads) for threads in (128, 1024)] == [[64], [20]]


def test_the_limit_of_a_block_is_tuned_with_the_size_that_the_kernel_is_told():
    launch, x = Launch("add(float*, int)", [1], [300]), floats(300)
    call = "void run(float *x) { int n = 100; add<<<1, min(n, 1024)>>>(x, n); }"
    problem, _ = with_source(launch.given(launch.allocate(x, x + 1), i32(300)), ADD + call)
    assert [size_at(problem, "LocalSize", block_size_x=threads) for threads in (64, 1024)] == [[64], [300]]
    assert problem["ConfigurationSpace"]["Conditions"] == ["1 <= min(300, block_size_x) <= 1024"]


def test_a_kernel_with_nothing_to_tune_has_no_limit_on_registers_by_default():
    launch = Launch("one(float*)", [1], [1])
    source = "__global__ void one(float *x) { *x = 1; }\nvoid run(float *x) { one<<<1, 1>>>(x); }"
    problem, _ = with_source(launch.given(launch.allocate(f32(0), f32(1))), source)
    assert named(problem["ConfigurationSpace"]["TuningParameters"])["REGISTERS"]["Default"] == 0


def doubling(name="lib::twice(float*, float const*, int)", grid=(4,), block=(256,), shared_bytes=0):
    launch, x = Launch(name, list(grid), list(block), shared_bytes), floats(1000)
    return launch.given(launch.allocate(0 * x, 2 * x), launch.allocate(x), i32(x.size))


NAMESAKES = """
#include <type_traits>
template <class T> __global__ std::enable_if_t<(sizeof(T) < 8)> twice(T *y, const T *x, int n) { y[0] = 2 * x[n]; }
namespace old { __global__ void twice(float *a, const float *b, int c) {} }
void twice(double *d, double *e, long f) {}"""


def test_the_launched_kernel_is_drafted_among_others_of_its_name():
    name = "std::enable_if<(sizeof (float))<(8), void>::type twice<float>(float*, float const*, int)"
    problem, _ = with_source(doubling(name), NAMESAKES)
    assert problem["KernelSpecification"]["KernelName"].endswith("(twice<T>)")
    assert list(arguments(problem)) == ["y", "x", "n"]


def test_without_a_source_the_name_tells_the_types_and_the_user_fills_in_the_rest():
    name = "void (anonymous namespace)::twice<(Mode)1, lib::pair<int, 2> >(float*, float const*, unsigned int)"
    problem, said = doubling(name, shared_bytes=1024).capture("-DFAST")
    specification = problem["KernelSpecification"]
    assert specification["KernelName"] == "twice<(Mode)1, lib::pair<int, 2> >" and "set KernelFile" in said
    assert specification["CompilerOptions"] == ["-DFAST"]
    assert [(a["Type"], a.get("AccessType")) for a in specification["Arguments"]] == [
        ("float", "ReadWrite"),
        ("float", "ReadOnly"),
        ("uint32", None),
    ]
    assert size_at(problem, "GlobalSize", block_size_x=64) == [16]
    assert [size_at(problem, "SharedMemory", block_size_x=threads) for threads in (64, 512)] == [[1024], [2048]]
    assert "FILL_IN.cu" in hone("check", "p.json", code=2).stderr

    launch = doubling("twice(float*, float const*)")
    launch.parameters.pop()
    assert size_at(launch.capture()[0], "GlobalSize", block_size_x=64) == [16]

    problem, _ = doubling(grid=[132]).capture()
    assert problem["ConfigurationSpace"]["TuningParameters"][0]["Values"] == [256]
    assert size_at(problem, "GlobalSize") == [132]


def test_raw_bytes_can_be_given_a_type_afterwards():
    problem, said = doubling("twice").capture()
    assert "argument_1 is compared byte for byte" in said
    for vector in problem["KernelSpecification"]["Arguments"][:2]:
        vector.update(Type="float", TypeSize=None, Size=1000)
    call = "if (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n) y[i] = 2 * x[i]"
    assert tune_on_host(problem, "", "float *y, float *x, int n", call) == ["ok"]
    del problem["KernelSpecification"]["Baseline"]
    assert "they confirm a reference" in tune_on_host(problem, "", "", "", code=2)


def test_pointers_keep_their_relations_in_bytes_of_no_known_type():
    launch, x = Launch("k(Job, float**, float*, float*)", [1], [32]), floats(256)
    one, other = launch.allocate(x, 2 * x), launch.allocate(x)
    table = launch.allocate(as_bytes(other, 0, one + 8, 0))
    problem, _ = launch.given(as_bytes(i32([5, 6]), table, np.int8([1] * 8)), table, one, one + 1024).capture()
    found = arguments(problem)
    assert found["argument_1_at_0"]["FillValue"] == [5, 6] and found["argument_1_at_8"]["TypeSize"] == 32
    first, third = found["argument_2"]["Fields"]
    assert (third["View"], third["Offset"], third["FieldOffset"]) == ("argument_3", 8, 16)
    assert found[first["View"]]["Size"] == 1024 and found["argument_4"]["Offset"] == 1024


def test_a_tensor_map_keeps_its_shape():
    launch, x = Launch("k(CUtensorMap_st)", [1], [32]), np.ones(64 * 16 + 8, np.float16)
    start = launch.allocate(x, 2 * x)
    launch.given(bytes(128)).cluster = [1, 1, 1]
    shape = struct.pack("<9Q16I", 60, 16, 0, 0, 0, 128, 0, 0, 0, 32, 8, 0, 0, 0, *[1] * 5, 6, 2, 0, 2, 2, 0)
    launch.parameters[0].maps.append(launch.pointer(0, start + 16) + shape)
    view, vector = launch.capture()[0]["KernelSpecification"]["Arguments"]
    assert (view["Offset"], vector["Type"], vector["Passed"]) == (8, "half", False)
    expected = {"Sizes": [60, 16], "Strides": [64], "Box": [32, 8], "Swizzle": 64, "L2Promotion": 128}
    assert expected.items() <= view["TensorMap"].items()


def test_a_piece_of_a_pool_keeps_its_alignment_and_none_of_its_neighbour():
    launch = Launch("k(int*, float*)", [1], [32])
    start = launch.allocate(np.zeros(200, i32), np.ones(200, i32))
    found = arguments(launch.given(start, start + 400).capture()[0])
    assert found["argument_1"]["Size"] == 100 and found["argument_2"]["Offset"] == 36
    with h5py.File("p.data.h5") as data:
        assert data["after/argument_2_memory"][:].view(i32).tolist() == [0] * 36 + [1] * 100


STALE = """
__global__ void step(float *total, float *copy, float *spread, const float *x, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    total[i] += x[i];
    if (blockDim.x != 32) copy[i] = x[i];
    if (blockDim.x != 64 || i < 10) spread[i] = x[i - 1] + x[i];
}"""


def test_no_configuration_may_skip_values_that_were_right_before_the_launch():
    """In one pool: a sum, a copy from an earlier launch, and mostly zeros, which end in a halo that is read."""
    n, x, total = 100, np.append(floats(9), np.zeros(91, f32)), floats(100)
    launch = Launch("step(float*, float*, float*, float const*, int)", [1], [128])
    before = np.concatenate([total, x, 0 * x, f32([5]), x])
    after = np.concatenate([total + x, x, x + before[3 * n : 4 * n], before[3 * n :]])
    start = launch.allocate(before, after)
    problem, _ = launch.given(*(start + 4 * at for at in (0, n, 2 * n, 3 * n + 1)), i32(n)).capture()
    parameters, call = "float *u, float *v, float *w, float *x, int n", "step(u, v, w, x, n)"
    tune_on_host(problem, STALE, parameters, call, block_size_x=[32, 64, 128, 256])
    assert sorted(row["block_size_x"] for row in rows("host.h5") if row["status"] == "ok") == [128, 256]


def test_indices_that_cannot_be_poisoned_leave_the_output_beside_them_checked():
    order = RANDOM.permutation(64).astype(i32)
    launch = Launch("k(unsigned int const*, unsigned int*)", [1], [64])
    start = launch.allocate(np.append(order, order[order]))
    problem, _ = launch.given(start, start + 256).capture()
    call = "if (int i = blockIdx.x * blockDim.x + threadIdx.x; blockDim.x == 64) y[i] = x[x[i]]"
    statuses = tune_on_host(problem, "", "unsigned *x, unsigned *y", call, block_size_x=[32, 64])
    assert sorted(statuses) == ["ok", "wrong_output"]


def test_a_value_for_each_block_tunes_with_the_edit_that_hone_names():
    launch, x = Launch("k(float*, float const*, int)", [8], [128]), floats(1000)
    sums = np.add.reduceat(x, range(0, 1000, 128))
    problem, said = launch.given(launch.allocate(floats(8), sums), launch.allocate(x), i32(x.size)).capture()
    arguments(problem)["argument_1"].update(json.loads("{" + re.search('"Size".*', said)[0] + "}"))
    call = """if (!threadIdx.x) y[blockIdx.x] = 0;
        if (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n - 9 * (blockDim.x == 64)) y[blockIdx.x] += x[i]"""
    tune_on_host(problem, "", "float *y, float *x, int n", call, block_size_x=[32, 64, 128, 512])
    assert sorted(row["block_size_x"] for row in rows("host.h5") if row["status"] == "ok") == [32, 128, 512]


# Each run takes the slots in another order, as atomics do.
COMPACT = """
static int runs, taken;
void compact(int *kept, const float *x, int count, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (!i) runs++, taken = 0;
    if (i < n && x[i] > 1.9f) kept[(taken++ + 7 * runs) % count] = blockDim.x == 64 ? i / 2 : i;
}"""


def test_integers_in_the_order_of_atomics_are_refused_until_they_are_compared_sorted():
    launch, x = Launch("k(int*, float const*, int, int)", [8], [128]), floats(1000)
    kept = np.flatnonzero(x > f32(1.9)).astype(i32)
    start = launch.allocate(np.zeros(1000, i32), np.pad(kept, (0, 1000 - kept.size)))
    problem, _ = launch.given(start, launch.allocate(x), i32(kept.size), i32(x.size)).capture()
    program = COMPACT, "int *kept, float *x, int count, int n", "compact(kept, x, count, n)"
    assert '"Reduce": "sorted"' in tune_on_host(problem, *program, code=2)
    arguments(problem)["argument_1"]["Check"] = {"Reduce": "sorted"}
    tune_on_host(problem, *program, block_size_x=[32, 64, 128])
    assert sorted(row["block_size_x"] for row in rows("host.h5") if row["status"] == "ok") == [32, 128]


def test_what_lies_far_before_the_first_pointer_is_left_out():
    launch = Launch("k(float*)", [1], [32])
    start = launch.allocate(bytes(18 << 20))
    view, vector = arguments(launch.given(start + (17 << 20)).capture()[0]).values()
    assert (4 * view["Offset"], 4 * vector["Size"]) == (16 << 20, 17 << 20)


def linked_list():
    launch = Launch("k(Node*)", [1], [32])
    return launch.given(launch.allocate(as_bytes(0x7F0000000000)))


def long_table():
    launch = Launch("k(float**)", [1], [32])
    return launch.given(launch.allocate(as_bytes(*(launch.allocate(f32(1)) for _ in range(1100)))))


def over_the_limit():
    launch = Launch("k(float*)", [1], [32])
    return launch.given(launch.allocate(f32(1), refusal="it is over the limit"))


def only_inputs():
    launch = Launch("k(float const*)", [1], [32])
    return launch.given(launch.allocate(f32(1)))


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (linked_list, "as in a list or a tree"),
        (long_table, "a problem may have 1024"),
        (over_the_limit, "argument_1: it is over the limit"),
        (only_inputs, "no output that hone could compare"),
    ],
)
def test_what_no_problem_can_state_is_refused_with_no_file(make, reason):
    assert reason in make().capture(code=2)[1]
    assert not list(Path().glob("p.*"))


def test_only_an_unedited_capture_is_replaced():
    launch = doubling()
    launch.capture()
    data = Path("p.data.h5").read_bytes()
    launch.capture()
    assert Path("p.data.h5").read_bytes() == data

    edited = Path("p.json").read_text() + "\n"
    Path("p.json").write_text(edited)
    assert "p.json: this is not a file as a capture left it" in doubling().capture(code=2)[1]
    assert Path("p.json").read_text() == edited and Path("p.data.h5").read_bytes() == data

    h5py.File("q.data.h5", "w").close()
    assert "q.data.h5: this is not" in launch.capture(output="q.json", code=2)[1]
    assert not Path("q.json").exists()


def test_a_full_disk_leaves_the_earlier_capture():
    def fill_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (10000, 10000))

    doubling().capture()
    before = {path: path.read_bytes() for path in Path().glob("p.*")}
    assert "p.data.h5: cannot write" in doubling().capture(code=1, preexec_fn=fill_disk)[1]
    assert {path: path.read_bytes() for path in Path().glob("p.*")} == before
