"""Sweeps that are long enough to be compiled in batches."""

from pathlib import Path

from harness import hone, hone_json, needs_gpu, rows, write_json
from problems import expect, vector

pytestmark = needs_gpu

COUNT = 600


def tune(source, count=COUNT, **keys):
    Path("k.cu").write_text(source)
    specification = {
        "Language": "CUDA",
        "KernelFile": "k.cu",
        **(keys or {"KernelName": "k", "GlobalSize": {"X": 1}, "LocalSize": {"X": 32}}),
        "Arguments": [vector("x", 32, "WriteOnly", "int32")],
        "ReferenceArguments": [expect("x", "i")],
    }
    space = {"TuningParameters": [{"Name": "P", "Values": f"range({count})"}]}
    write_json("p.json", {"ConfigurationSpace": space, "KernelSpecification": specification})
    hone("tune", "p.json", "--strategy", "exhaustive", "--no-cache", *(["--timeout", 1] if keys else []))
    found = rows("p.h5")
    assert len(found) == count
    return found


def test_each_member_gets_its_own_verdict():
    found = tune(
        'static_assert(P % 100 != 7, "seven");\n'
        'extern "C" __global__ void k(int *x)\n'
        "{ x[threadIdx.x] = threadIdx.x + (P % 50 == 9) + (threadIdx.x > 40 + P); }\n"
    )
    assert {row["P"] for row in found if row["status"] == "compile_error"} == set(range(7, COUNT, 100))
    assert {row["P"] for row in found if row["status"] == "wrong_output"} == set(range(9, COUNT, 50))
    assert sum(row["ok"] for row in found) == COUNT - 18
    assert len({row["compile_ms"] for row in found}) < COUNT / 2  # the members of a batch have one time


def test_each_batched_launcher_gets_its_own_verdict_and_its_own_variables():
    Path("owner.h").write_text("static int owner = -1;\n")
    source = """
        #include <stdexcept>
        #include "owner.h"
        static_assert(P % 60 != 7, "seven");
        __global__ void k(int *x, int error) { x[threadIdx.x] = threadIdx.x + error; }
        int run(int *x, cudaStream_t stream) {
            static int own = P;
            if (owner < 0) owner = P;
            if (P % 60 == 11) throw std::runtime_error("eleven");
            for (volatile bool hangs = P % 120 == 13; hangs;) {}
            k<<<1, 32, 0, stream>>>(x, P % 60 == 9 || own != P || owner != P);
            return P % 60 == 15;
        }
        int main() { run(nullptr, nullptr); }"""
    found = tune(source, 240, Launcher="run")
    faults = {7: "compile_error", 9: "wrong_output", 11: "crash", 15: "unsupported"}
    expected = {P: "timeout" if P % 120 == 13 else faults.get(P % 60, "ok") for P in range(240)}
    assert {row["P"]: row["status"] for row in found} == expected
    assert len({row["compile_ms"] for row in found}) < 200


def test_a_batch_in_which_only_some_launchers_use_a_library_resumes():
    source = """
        #include <curand.h>
        __global__ void k(int *x) { x[threadIdx.x] = threadIdx.x + (threadIdx.x > 40 + P); }
        int run(int *x) {
            int version;
            k<<<1, 32>>>(x);
            return P > 150 && P % 4 == 3 ? curandGetVersion(&version) : 0;
        }"""
    assert all(row["ok"] for row in tune(source, 240, Launcher="run"))
    assert hone_json("tune", "p.json", "--strategy", "exhaustive", "--timeout", 1)["evaluated"] == 0


def test_a_variable_that_members_share_starts_afresh_for_each():
    Path("owner.h").write_text("__device__ int owner = -1;\n")
    found = tune(
        '#include "owner.h"\n'
        "__global__ void k(int *x) {\n"
        "  int before = atomicExch(&owner, P);\n"
        "  x[threadIdx.x] = threadIdx.x + (before != -1 && before != P);\n"
        "}\n"
    )
    assert all(row["ok"] for row in found)


def test_a_configuration_that_only_its_namespace_makes_wrong_is_ok():
    found = tune(
        "__device__ int max(short a, short b) { return a > b ? a : b; }\n"
        "__global__ void k(int *x) {\n"
        "#if P % 97 == 50\n"
        "  x[threadIdx.x] = max(70000 + (int)threadIdx.x, P) - 70000;\n"
        "#else\n"
        "  x[threadIdx.x] = threadIdx.x + (threadIdx.x > 40 + P);\n"
        "#endif\n"
        "}\n"
    )
    assert all(row["ok"] for row in found)
