"""Whole HIP programs and launchers compile for an AMD GPU, with none present."""

import os
import shutil
from pathlib import Path

import pytest
from harness import hone, need_module
from problems import expect, problem, vector

ARCH = os.environ.get("HONE_TEST_AMD_ARCH", "gfx90a")
X = vector("x", 1)
PROGRAM = """
#include <hip/hip_runtime.h>
#include "factor.h"
static __constant__ float table[2];
__device__ float offset;
namespace { template <int N> __global__ void hidden(float *x) { *x = N * table[1] + offset; } }
static __global__ void local(float *x) { *x = FACTOR; }
hipError_t launch(float *x, hipStream_t stream) { hidden<2><<<1, 1, 0, stream>>>(x); return hipGetLastError(); }
void parse_arguments();
int main() { parse_arguments(); local<<<1, 1>>>(nullptr); }
"""
SYMBOLS = [vector("table", 2, "ReadOnly", MemoryType="Symbol"), vector("offset", 1, "ReadOnly", MemoryType="Symbol")]


@pytest.fixture(autouse=True)
def needs_hipcc():
    need_module("hipcc")
    Path("factor.h").write_text("#define FACTOR 2\n")


def write(source, arguments=(X,), language="HIP", **keys):
    sizes = {} if "Launcher" in keys else {"LocalSize": 1, "GlobalSize": 1}
    return problem(source, list(arguments), language=language, ReferenceArguments=[expect("x", "1")], **sizes, **keys)


def check(path, code=0, **options):
    return hone("check", path, "--arch", ARCH, code=code, **options)


def test_a_whole_program_gives_its_hidden_kernels_and_symbols_and_the_machine_is_not_asked_for_a_gpu():
    hipcc = os.environ.get("HIPCC") or shutil.which("hipcc")
    Path("hipcc").write_text(f'#!/bin/sh\necho "$@" >>{Path("calls").absolute()}\nexec {hipcc} "$@"\n')
    Path("hipcc").chmod(0o755)
    launches = [{"KernelName": name, "Arguments": ["x"]} for name in ("hidden<P>", "local")]
    path = write(PROGRAM, [X, *SYMBOLS], Launches=launches, Compiler="hipcc")
    done = check(path, env={"HIPCC": str(Path("hipcc").absolute()), "HIP_PLATFORM": "nvidia"})
    assert "compiler: hipcc " in done.stdout and done.stderr == ""
    calls = Path("calls").read_text().splitlines()
    assert any("--version" in call for call in calls) and all("--offload-arch=" in call for call in calls)


@pytest.mark.parametrize("keys", [{"KernelName": "local", "Compiler": "hipcc"}, {"Launcher": "launch"}], ids=str)
def test_check_counts_the_arguments(keys):
    said = check(write(PROGRAM, [X, vector("y", 1, "ReadOnly")], **keys), code=2).stderr
    assert "takes 1 argument and is given 2 (x, y)" in said


def test_a_host_function_is_no_kernel():
    said = check(write("void k(float *) {}", Compiler="hiprtc"), code=2).stderr
    assert '"k" is no kernel or device variable; name a host function as a Launcher' in said


@pytest.mark.parametrize("kind", ["__global__", "__device__"])
def test_device_code_is_no_launcher(kind):
    assert 'no single host function "k"' in check(write(kind + " void k(float *) {}", Launcher="k"), code=2).stderr


def test_hiprtc_takes_a_static_symbol():
    source = "static __device__ float offset;\n__global__ void k(float *x) { *x = offset; }"
    assert "compiler: hiprtc " in check(write(source, [X, SYMBOLS[1]])).stdout


def test_device_code_of_further_sources_is_linked():
    Path("more.hip").write_text("__attribute__((device)) float twice(float x) { return 2 * x; }")
    source = "__device__ float twice(float);\n__global__ void k(float *x) { *x = twice(*x); }"
    said = check(write(source, CompilerOptions=["more.hip"])).stdout
    assert "compiler: hipcc " in said


def test_a_launcher_is_cached_until_a_further_source_changes():
    Path("more.c").write_text("int status(void) { int class = 0; return class; }")
    source = 'extern "C" int status();\nint launch(float *) { return status(); }'
    path = write(source, Launcher="launch", CompilerOptions=["more.c", "-std=c++20", "-lcublas", "-Wl,-O1"])
    assert "1 compiled" in hone("compile", path, "--arch", ARCH).stdout
    assert "1 cached" in hone("compile", path, "--arch", ARCH).stdout
    Path("more.c").write_text("int other(void) { return 0; }")
    assert "undefined reference to `status'; define it" in check(path, code=2).stderr


def test_hipcc_takes_cudas_device_language_and_nvccs_options():
    source = """
        #include <cooperative_groups.h>
        #include <cuda_bf16.h>
        #include <cuda_fp16.h>
        #include <cuda_runtime.h>
        static_assert(warpSize == 32 && sizeof(WIDE) == 8);
        __global__ void k(float *x) { *x = __half2float(__shfl_down_sync(~0U, __float2half(*x), 1)); }
    """
    options = ["-arch=sm_90", "-Xcompiler", "-fopenmp", "-Xptxas", "-v", "-lineinfo", "-rdc=false", "-DWIDE=long"]
    assert check(write(source, language="CUDA", Compiler="hipcc", CompilerOptions=options)).stderr == ""


def test_an_unknown_architecture_is_named_with_those_that_are_known():
    said = hone("check", write(PROGRAM, Launcher="launch"), "--arch", "gfx9999", code=2).stderr
    assert "does not know the architecture gfx9999" in said and "gfx908" in said
