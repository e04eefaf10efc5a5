"""A configuration that is compiled in a batch gets the verdict, the instructions and the log that it gets alone."""

import json
import os
from pathlib import Path

import pytest
from harness import BUILD, EXAMPLES, hone, need_module, write_json

AMD = os.environ.get("HONE_TEST_AMD_ARCH", "gfx90a")
ARCHITECTURES = {"sm_90": "nvrtc", AMD: "hiprtc"}
KERNEL = 'extern "C" __global__ void k(float *x) { x[threadIdx.x] = %s; }\n'


def both_ways(path, arch="sm_90", count=100, timeout=300):
    need_module(ARCHITECTURES[arch])
    done = hone(
        path, arch, count, timeout, program=BUILD / "bin" / "compile_both_ways", env={"HONE_CACHE_DIR": "/dev/null"}
    )
    pairs = [json.loads(line) for line in done.stdout.splitlines()]
    for pair in pairs:
        assert pair["sweep"]["compiled"] == pair["alone"]["compiled"], pair
        assert pair["sweep"]["instructions"] == pair["alone"]["instructions"], pair
        assert not pair["alone"]["batched"]
    return pairs


def sweep(
    source, files=None, name="k", values=range(1, 9), options=(), symbols=(), others=(), defines=(), keys=(), **how
):
    """P has the values, and the first is compiled alone: it is the control."""
    for path, text in {"k.cu": source, **(files or {})}.items():
        Path(path).parent.mkdir(exist_ok=True)
        Path(path).write_text(text)
    vector = {"Type": "float", "Size": 4, "FillValue": 0}
    specification = {
        "Language": "CUDA",
        "KernelFile": "k.cu",
        **({} if "Launcher" in keys else {"KernelName": name, "GlobalSize": {"X": 1}, "LocalSize": {"X": 1}}),
        **dict(keys),
        "CompilerOptions": list(options),
        "Defines": dict(defines),
        "Arguments": [{"Name": "x", **vector}, *({"Name": s, "MemoryType": "Symbol", **vector} for s in symbols)],
    }
    space = {"TuningParameters": [{"Name": "P", "Values": list(values)}, *others]}
    return both_ways(write_json("p.json", {"ConfigurationSpace": space, "KernelSpecification": specification}), **how)


def batched(pairs):
    return [pair["sweep"]["batched"] for pair in pairs]


@pytest.mark.parametrize("arch", ARCHITECTURES)
def test_an_example_is_batched(arch):
    assert sum(batched(both_ways(EXAMPLES / "vector_add" / "vector_add.json", arch, 6))) >= 4


BATCHED = {
    "a macro of only some configurations": {
        "source": "#if P % 2 == 0\n#define EVEN\n#endif\n#ifdef EVEN\n#define V 1\n#else\n#define V 2\n#endif\n"
        + KERNEL % "V"
    },
    "a default for the parameter": {"source": "#ifndef P\n#define P 1\n#endif\n#include <stdint.h>\n" + KERNEL % "P"},
    "the parameter undefined at the end": {"source": KERNEL % "P" + "#undef P\n"},
    "headers that use the parameter": {
        "source": '#include "once.h"\n#include "guard.h"\n#include "once.h"\n' + KERNEL % "once() + guard()",
        "files": {
            "once.h": '#pragma once\n#include "guard.h"\n__device__ int once() { return P; }',
            "guard.h": '#ifndef G\n#define G\n#include "once.h"\n__device__ int guard() { return 9 * P; }\n#endif\n',
        },
    },
    "a header that uses a macro made of the parameter": {
        "source": '#define TILE (2 * P)\n#include "t.h"\n' + KERNEL % "tile()",
        "files": {"t.h": "__device__ int tile() { return TILE; }\n"},
    },
    "a header that overloads the toolkit's functions": {
        "source": '#include "helper.h"\n' + KERNEL % "make_float2(P).x + make_float2(1, P).y",
        "files": {"helper.h": "inline __device__ float2 make_float2(float s) { return make_float2(s, s); }\n"},
    },
    "a kernel in a header": {
        "source": '#include "k.h"\n',
        "files": {"k.h": "template <int N> __global__ void k(float *x) { *x = N; }\n"},
        "name": "k<P>",
    },
    "a name with the file's own types": {
        "source": "namespace n { struct op {}; }\ntemplate <class O, int N> __global__ void k(float *x) { *x = N; }\n",
        "name": "k<n::op, P>",
        "options": ["-std=c++11"],
    },
    "stand-ins for a host's compiler": {
        "source": "#ifndef __CUDACC__\n#define __global__\n#endif\n" + KERNEL % "P",
    },
    "a table of constants": {
        "source": "__constant__ float table[4];\n" + KERNEL % "table[1] * P",
        "symbols": ["table"],
    },
    "a check of the parameter before a library": {
        "source": "#if P > 99\n#error large\n#endif\n#include <stdint.h>\n" + KERNEL % "P"
    },
    "a host's program after the kernel": {
        "source": KERNEL % "\n#if P > 4\n#if P % 2\n-\n#endif\nP\n#else\n9 * P\n#endif\n"
        + "#ifdef HOST\n#include <iostream>\nint main() {}\n#endif\n"
    },
    "a #define that is replaced, after a library": {
        "source": '#include <cuda_fp16.h>\n#include "t.h"\n' + KERNEL % "P * T",
        "files": {"t.h": "#pragma once\n#define T 1\n"},
        "others": [{"Name": "T", "Values": [3], "Replace": True}],
    },
    "a source that declares a name of the prelude": {
        "source": '#include "own.h"\n' + KERNEL % "P * sizeof(int64_t)",
        "files": {"own.h": "typedef long int64_t;\n"},
    },
    "line numbers": {"source": "#define A \\\n 1\n/* x\n */\n#if P > 4\n\n#endif\n" + KERNEL % "__LINE__ * P"},
}


@pytest.mark.parametrize("case", BATCHED.values(), ids=BATCHED)
def test_ordinary_sources_are_batched(case):
    assert sum(batched(sweep(**case))) == 7


@pytest.mark.parametrize("test", ["#if FAST", "#define A (FAST > 0)\n#define B A\n#if B"], ids=["direct", "derived"])
def test_only_configurations_that_read_a_library_alike_share_a_batch(test):
    source = test + "\n#define OPTION\n#endif\n#include <lib.h>\n" + KERNEL % "lib() + P"
    library = {"lib/lib.h": "#ifdef OPTION\n#define lib() 10\n#else\n#define lib() 20\n#endif\n"}
    pairs = sweep(source, library, options=["-isystem lib"], others=[{"Name": "FAST", "Values": [0, 1]}])
    assert sum(batched(pairs)) >= 12


# Each would give some configuration another's code. P=1, the control, is not the one.
UNFIT = {
    "a library that uses the parameter": {
        "source": "#include <lib.h>\n" + KERNEL % "lib() * P",
        "files": {"lib/lib.h": "inline __device__ int lib() { return P > 5; }\n"},
        "options": ["-isystem lib"],
    },
    "a library that uses a macro made of it": {
        "source": "#define OPTION (P > 5)\n#include <lib.h>\n" + KERNEL % "lib() * P",
        "files": {"lib/lib.h": "#if OPTION\n#define lib() 10\n#else\n#define lib() 20\n#endif\n"},
        "options": ["-isystem lib"],
    },
    "a library that makes a string of it, and suppresses errors": {
        "source": "#include <lib.h>\n" + KERNEL % "P > 1 ? lib() * P : 0",
        "files": {"lib/lib.h": "#define S(x) #x\n#define X(x) S(x)\n__device__ int lib() { return sizeof X(P); }\n"},
        "options": ["-isystem lib", "--diag-suppress=55"],
    },
    "a library's macro that one configuration redefines": {
        "source": "#if P == 2\n#undef V\n#define V 7\n#endif\n" + KERNEL % "P > 1 ? V * P : 0",
        "options": ["-DV=2"],
    },
    "a counter": {"source": KERNEL % "P > 1 ? __COUNTER__ + P : 0"},
    "a function that the namespace would hide": {
        "source": "__device__ float fmaxf(short a, short b) { return a + b; }\n" + KERNEL % "fmaxf(x[1], x[2] + P)"
    },
    "a name that is looked up globally": {"source": "__device__ int f() { return P; }\n" + KERNEL % "::f()"},
    "arrays that are too large to load together": {
        "source": "__device__ float big[1 << 23];\n" + KERNEL % "(big[threadIdx.x * P] += 1)"
    },
}


@pytest.mark.parametrize("case", UNFIT.values(), ids=UNFIT)
def test_what_a_batch_would_change_is_compiled_alone(case):
    assert not any(batched(sweep(**case)))


def test_a_pragma_that_would_outlast_its_configuration_has_that_one_compiled_alone():
    source = "#if P == 3\n#pragma pack(1)\n#endif\nstruct s { char c; int i; };\n" + KERNEL % "P * sizeof(s)"
    assert batched(sweep(source)) == [False, True, False, True, True, True, True, True]


@pytest.mark.parametrize("arch", ARCHITECTURES)
def test_failures_get_their_own_logs_and_leave_the_rest_in_a_batch(arch):
    source = '#if P == 3\n#error three\n#endif\nstatic_assert(P != 5, "five");\n' + KERNEL % "P"
    pairs = sweep(source, arch=arch, values=range(1, 7))
    assert batched(pairs) == [False, True, False, True, False, True]
    assert "three" in pairs[2]["sweep"]["log"] and "five" in pairs[4]["sweep"]["log"]
    assert [pair["sweep"]["log"] for pair in pairs[1::2]] == [""] * 3


def test_only_the_configuration_that_needs_the_nodes_headers_gets_them():
    source = "#include <stdint.h>\n#if P == 3\nsize_t *p = (uint64_t *)0;\n#endif\n"
    source += "__device__ int f(long) { return 1; }\n__device__ int f(long long) { return 2; }\n"
    pairs = sweep(source + KERNEL % "P > 1 ? P * f(int64_t()) : 0", arch=AMD, values=range(1, 7))
    assert any(batched(pairs)) and pairs[2]["sweep"]["compiled"] and not pairs[2]["sweep"]["batched"]


def test_configurations_that_all_need_the_nodes_headers_are_batched():
    source = "#include <complex>\n" + KERNEL % "std::complex<float>(1, P).imag()"
    assert any(batched(sweep(source, arch=AMD, values=range(1, 4))))


def test_batches_go_on_after_whole_ones_have_failed():
    pairs = sweep('static_assert(P < 34 || P > 80, "");\n' + KERNEL % "P", values=range(1, 85))
    assert all(batched(pairs)[80:])


def test_batches_go_on_when_nothing_is_left_that_could_join_the_control():
    source = '#if LATE\n#define OPTION\n#endif\n#include <stdint.h>\nstatic_assert(P != 2, "");\n' + KERNEL % "P"
    assert all(batched(sweep(source, defines={"LATE": "int(P > 2)"}))[3:])


def test_a_warning_goes_to_its_own_configuration_with_the_users_file_and_line():
    pairs = sweep("__global__ void k(float *x) {\n#if P % 2 == 0\n  int unused;\n#endif\n  *x = P;\n}\n")
    assert sum(batched(pairs)) == 7
    for pair in pairs:
        assert pair["sweep"]["log"].splitlines()[:3] == pair["alone"]["log"].splitlines()[:3]
    assert "k.cu(3): warning" in pairs[1]["sweep"]["log"]


def test_each_configuration_gets_its_own_report_of_registers():
    pairs = sweep(KERNEL % "P", options=["--ptxas-options=-v"])
    assert sum(batched(pairs)) == 7
    assert [pair["sweep"]["log"].count("registers") for pair in pairs] == [1] * 8


def test_constant_tables_that_do_not_fit_together_go_in_smaller_batches():
    pairs = sweep("__constant__ float table[3000];\n" + KERNEL % "table[1] * P", values=range(1, 49))
    assert any(batched(pairs))


def test_a_configuration_that_hangs_the_compiler_fails_alone():
    endless = "#define A(x) x x x x x x x x x x\n#if P == 3\nA(A(A(A(A(A(A(A(A(A(;))))))))))\n#endif\n"
    pairs = sweep(endless + KERNEL % "P", values=range(1, 5), timeout=3)
    assert [pair["sweep"]["compiled"] for pair in pairs] == [True, True, False, True]


@pytest.mark.parametrize("arch", ARCHITECTURES)
def test_only_a_kernel_that_reaches_no_variable_may_run_in_a_module_that_others_have_used(arch):
    source = "__device__ float kept;\n" + KERNEL % "P % 2 ? x[1] * P : (kept += P)"
    assert [pair["sweep"]["stateless"] for pair in sweep(source, arch=arch, values=range(1, 5))] == [True, False] * 2


def test_a_library_is_read_once_and_leaves_the_instructions_as_they_are():
    source = "#include <cuda_fp16.h>\n" + KERNEL % "__hmul(__float2half(x[1]), __float2half(P))"
    assert sum(batched(sweep(source))) == 7


TABLE = "__constant__ float table[4];\n" + KERNEL % "table[1] * P"
MAIN = "int main() { k<<<1, P>>>(nullptr); }\n"
LAUNCHER = "void run(float *x) { static int calls; k<<<1, ++calls>>>(x); }\n"
OFFLINE = {
    "a kernel": {"source": TABLE + MAIN, "keys": {"Compiler": "nvcc"}},
    "a launcher": {"source": TABLE + LAUNCHER + MAIN, "keys": {"Launcher": "run"}},
}


def sweep_offline(arch="sm_90", count=3, **case):
    need_module("nvcc" if arch == "sm_90" else "hipcc")
    return sweep(arch=arch, values=range(1, count + 1), **case)


@pytest.mark.parametrize("arch", ARCHITECTURES)
@pytest.mark.parametrize("case", OFFLINE.values(), ids=OFFLINE)
def test_the_offline_compiler_makes_batches(case, arch):
    pairs = sweep_offline(arch, symbols=["table"], **case)
    assert batched(pairs) == [False, True, True]
    assert [pair["sweep"]["log"] for pair in pairs] == [""] * 3
    assert len({pair["sweep"]["code"] for pair in pairs}) == 3


def test_headers_with_a_prototype_or_an_overload_of_the_files_functions_are_batched():
    files = {"a.h": "__device__ float f(float2 v);\n"}
    files["b.h"] = "template <int N> __device__ int __attribute__((const)) g() { return N; }\n"
    source = '#include "a.h"\n#include "b.h"\n__device__ int g(int n) { return g<2>() * n; }\n'
    source += "__device__ float f(float2 v) { return v.x * g(P); }\n" + KERNEL % "f(make_float2(x[1], 0))"
    assert batched(sweep_offline(source=source, files=files, keys={"Compiler": "nvcc"})) == [False, True, True]


def test_members_share_no_function_that_is_optimised_for_its_callers():
    files = {"a.h": "static __device__ __noinline__ float f(float v, int n) { while (n--) v *= v; return v; }\n"}
    source = '#include "a.h"\n' + KERNEL % "f(x[1], P)"
    assert batched(sweep_offline(source=source, files=files, keys={"Compiler": "nvcc"})) == [False, True, True]


def test_launchers_whose_constructors_would_all_run_for_each_are_compiled_alone():
    source = TABLE + LAUNCHER + "static int status = cudaDeviceSetLimit(cudaLimitStackSize, 1024 * P);\n"
    assert not any(batched(sweep_offline(source=source, keys={"Launcher": "run"})))


def test_only_the_configuration_that_needs_a_device_link_gets_one():
    source = "__global__ void child(float *x) { *x = 1; }\n"
    source += "__global__ void k(float *x) {\n#if P == 4\n  child<<<1, 1>>>(x);\n#endif\n  x[1] = P;\n}\n"
    assert batched(sweep_offline(source=source, count=4, keys={"Compiler": "nvcc"})) == [False, True, True, False]
