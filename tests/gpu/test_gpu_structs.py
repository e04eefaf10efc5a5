"""Structs, tables, tensor maps and dependent launches on a GPU."""

from pathlib import Path

import pytest
from harness import hone, needs_gpu, rows
from problems import expect, failures, problem, vector

pytestmark = needs_gpu

N = 1 << 16


def given(name, size=N, **keys):
    return {"Name": name, "Type": "float", "Size": size, "AccessType": "ReadOnly", **keys}


JOB = """
struct job { char p; const float *in; const float *const *rows; float4 scale; float *out; };
struct biased { float *bias; };
__constant__ biased settings;
__global__ void k(const __grid_constant__ job j) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    j.out[i] = j.scale.w * j.in[i] + j.rows[i / 256][i % 256] + settings.bias[0] + (j.p == 1 && i == 77);
}
#ifndef __CUDACC_RTC__
void run(job j) { k<<<256, 256>>>(j); }
#endif
"""


@pytest.mark.parametrize("how", [{"LocalSize": 256, "ProblemSize": [N]}, {"Launcher": "run"}])
def test_a_struct_holds_vectors_and_a_table_and_a_host_reference_gets_its_own_addresses(how):
    Path("reference.c").write_text("""
        struct job { char p; const float *in; const float *const *rows; _Alignas(16) float scale[4]; float *out; };
        void reference(struct job j, const float *bias) {
            for (int i = 0; i < 65536; i++) j.out[i] = j.scale[3] * j.in[i] + j.rows[i / 256][i % 256] + bias[0];
        }""")
    fields = [
        {"Name": "p", "Type": "int8", "FillValue": "P"},
        given("x"),
        {"Name": "rows", "Size": 256, "Fields": [{"View": "m", "Offset": "256 * (255 - i)"}]},
        {"Name": "scale", "Type": "float4", "FillValue": [0, 0, 0, 2.5]},
        vector("out", N, "WriteOnly"),
    ]
    arguments = [
        {"Name": "job", "Fields": fields},
        given("m", Passed=False),
        {"Name": "settings", "MemoryType": "Symbol", "Fields": [given("bias", 1)]},
    ]
    reference = {"KernelFile": "reference.c", "KernelName": "reference", "Arguments": ["job", "bias"]}
    wrong = failures(problem(JOB, arguments, {"P": [0, 1, 2]}, "CUDA", ReferenceKernel=reference, **how))
    assert list(wrong) == [1] and "out[77]" in wrong[1]


TILES = r"""
#include <cuda.h>
struct maps { int width; CUtensorMap map; };
__device__ void copy_tile(const CUtensorMap *map, float *out, int width) {
    __shared__ alignas(1024) float tile[ROWS * COLUMNS];
    __shared__ unsigned long long full;
    unsigned barrier = __cvta_generic_to_shared(&full), to = __cvta_generic_to_shared(tile);
    int x = blockIdx.x * COLUMNS, y = blockIdx.y * ROWS;
    if (threadIdx.x == 0) {
        asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;" ::"r"(barrier));
        asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(barrier), "n"(sizeof tile));
        asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                     " [%0], [%1, {%2, %3}], [%4];" ::"r"(to), "l"(map), "r"(x), "r"(y), "r"(barrier) : "memory");
    }
    __syncthreads();
    asm volatile("{ .reg .pred p; AGAIN: mbarrier.try_wait.parity.shared.b64 p, [%0], 0; @!p bra AGAIN; }"
                 ::"r"(barrier) : "memory");
    for (int i = threadIdx.x; i < ROWS * COLUMNS; i += blockDim.x) {
        int swizzled = SWIZZLE ? i ^ ((i >> 5) % (SWIZZLE ? SWIZZLE / 16 : 1) << 2) : i;
        out[(y + i / COLUMNS) * width + x + i % COLUMNS] = tile[swizzled];
    }
}
__global__ void alone(float *out, const __grid_constant__ CUtensorMap map) { copy_tile(&map, out, 256); }
__global__ void by_value(float *out, const __grid_constant__ maps m) { copy_tile(&m.map, out, m.width); }
__global__ void in_memory(float *out, const maps *m) { copy_tile(&m->map, out, m->width); }
"""


@pytest.mark.parametrize("kernel", ["alone", "by_value", "in_memory"])
def test_each_configuration_gets_the_tensor_map_of_its_box_and_swizzle(kernel):
    columns = "max(SWIZZLE // 4, 8)"
    tensor = {"Sizes": [256, 256], "Strides": [260], "Box": [columns, "ROWS"], "Swizzle": "SWIZZLE"}
    passed = {"Name": "map", "View": "x", "Offset": 4, "TensorMap": {**tensor, "L2Promotion": 128}}
    if kernel != "alone":
        fields = [{"Name": "width", "Type": "int32", "FillValue": 256}, passed]
        passed = {"Name": "maps", "Fields": fields, **({"Size": 1} if kernel == "in_memory" else {})}
    arguments = [vector("out", N, "WriteOnly"), passed, given("x", 260 * 256, Passed=False)]
    space = {"ROWS": [8, 32], "SWIZZLE": [0, 32, 64, 128]}
    launch = {"LocalSize": 128, "ProblemSize": [256, 256], "GridDivX": [columns], "GridDivY": ["ROWS"]}
    right = [expect("out", "x[4 + i // 256 * 260 + i % 256]")]
    path = problem(
        TILES,
        arguments,
        space,
        "CUDA",
        KernelName=kernel,
        Defines={"COLUMNS": columns},
        ReferenceArguments=right,
        **launch,
    )
    assert not failures(path, by="SWIZZLE") and len(rows("p.h5")) == 8


def test_a_dependent_launch_overlaps_the_one_before_and_is_wrong_if_it_does_not_wait():
    source = """
    __global__ void first(float *x, float *) {
        asm volatile("griddepcontrol.launch_dependents;");
        for (long long start = clock64(); clock64() - start < 400000;) {}
        x[threadIdx.x] = threadIdx.x + 1;
    }
    __global__ void second(float *x, float *y) {
        if (WAITS) asm volatile("griddepcontrol.wait;" ::: "memory");
        y[threadIdx.x] = 2 * *(volatile float *)&x[threadIdx.x];
    }"""
    launches = [{"KernelName": "first"}, {"KernelName": "second"}]
    arguments = [vector("x", 32, Check=False), vector("y", 32, "WriteOnly")]
    keys = {"LocalSize": 32, "GlobalSize": 1, "Dependent": "EARLY", "ReferenceArguments": [expect("y", "2 * i + 2")]}
    hone("tune", problem(source, arguments, {"EARLY": [0, 1], "WAITS": [0, 1]}, "CUDA", Launches=launches, **keys))
    assert [(row["EARLY"], row["WAITS"], row["status"]) for row in rows("p.h5") if not row["ok"]] == [
        (1, 0, "wrong_output")
    ]


def test_a_launch_from_a_whole_program_follows_one_from_a_plain_file():
    source = """
    static __constant__ float scale;
    static __device__ float step(int i) { return scale * i + (P == 1); }
    __global__ void k(float *x) { x[threadIdx.x] += step(threadIdx.x); }"""
    Path("program.cu").write_text("#include <vector>\n" + source + "\nint main() { return std::vector<int>().size(); }")
    launches = [{"KernelName": "k"}, {"KernelName": "k", "KernelFile": "program.cu"}]
    arguments = [vector("x", 32), given("scale", 1, MemoryType="Symbol", FillValue=3)]
    keys = {"LocalSize": 32, "GlobalSize": 1, "Launches": launches, "ReferenceArguments": [expect("x", "6 * i")]}
    assert list(failures(problem(source, arguments, {"P": [0, 1]}, "CUDA", **keys))) == [1]


def test_a_counter_in_a_device_variable_with_a_pointer_is_an_output():
    source = """
    __device__ struct queue { const float *in; int count; } found;
    __global__ void k() { if (found.in[threadIdx.x] > 0.5f || P) atomicAdd(&found.count, 1); }"""
    fields = [given("x", 256), {"Name": "count", "Type": "int32", "AccessType": "ReadWrite", "FillValue": 0}]
    arguments = [{"Name": "found", "MemoryType": "Symbol", "Fields": fields}]
    wrong = failures(problem(source, arguments, {"P": [0, 1]}, "CUDA", LocalSize=256, GlobalSize=1, Baseline={"P": 0}))
    assert list(wrong) == [1] and "count[0] is 256" in wrong[1]
