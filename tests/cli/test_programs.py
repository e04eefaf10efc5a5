"""Whole files and launchers compile with no edit and no GPU. tests/gpu/test_gpu_launchers.py runs them."""

import shutil
import subprocess
from pathlib import Path

import pytest
from harness import hone, hone_json, need_module
from problems import problem, vector

KERNEL = "__global__ void k(float *y) { y[threadIdx.x] *= P; }\n"
MAIN = "#include <time.h>\nint main() { k<<<1, 32>>>(nullptr); return time(nullptr); }\n"
LAUNCHER = "void run(float *y, cudaStream_t stream) { k<<<1, 32, 0, stream>>>(y); }\n"
Y = [vector("y", 32, FillType="Random")]


@pytest.fixture(autouse=True)
def with_nvcc():
    need_module("nvcc")


def write(source, values=(2,), **keys):
    sizes = {} if {"Launcher", "Launches"} & keys.keys() else {"LocalSize": 32, "GlobalSize": 1}
    return problem(source, Y, {"P": list(values)}, keys.pop("language", "CUDA"), **sizes, **keys)


def check(source, code=0, env=None, **keys):
    return hone("check", write(source, **keys), "--arch", "sm_90", code=code, env=env)


def compile_space(source, values, env=None):
    return hone_json("compile", write(source, values), "--arch", "sm_90", "-j", "1", env=env)


@pytest.fixture
def counted_nvcc():
    """The environment for an nvcc that notes each source that it is given in `calls`."""
    real = shutil.which("nvcc") or pytest.skip("nvcc is not in $PATH")
    script = f'#!/bin/sh\ncase "$*" in *-ptx*) echo >> "{Path.cwd()}/calls";; esac\nexec "{real}" "$@"\n'
    Path("nvcc").write_text(script)
    Path("nvcc").chmod(0o755)
    Path("calls").touch()
    return {"CUDACXX": str(Path("nvcc").resolve())}


def calls():
    return len(Path("calls").read_text())


def test_the_quicker_compiler_comes_first_and_the_choice_is_said():
    plain = check(KERNEL)
    assert "compiler: NVRTC" in plain.stdout and plain.stderr == ""
    whole = check(KERNEL + MAIN)
    assert "compiler: nvcc" in whole.stdout and 'cannot open source file "time.h"' in whole.stderr
    forced = check(KERNEL, Compiler="hipcc")
    assert "compiler: nvcc" in forced.stdout and forced.stderr == ""
    assert "time.h" in check(KERNEL + MAIN, code=2, Compiler="NVRTC").stderr


@pytest.mark.parametrize("compiler", ["nvrtc", "nvcc"])
def test_a_header_is_a_kernel_file_and_gets_the_cccl_in_cpath(compiler):
    Path("cccl/cuda/std").mkdir(parents=True)
    Path("cccl/cuda/std/type_traits").write_text("constexpr bool is_newer = true;\n")
    source = "#pragma once\n#include <cuda/std/type_traits>\nstatic_assert(is_newer);\n" + KERNEL
    assert check(source, env={"CPATH": f"absent:{Path.cwd()}/cccl"}, Compiler=compiler).stderr == ""


def test_a_whole_program_is_batched_and_another_process_finds_that_in_the_cache(counted_nvcc):
    assert compile_space(KERNEL + MAIN, range(1, 17), counted_nvcc)["compiled"] == 16
    first_calls = calls()
    assert compile_space(KERNEL + MAIN, range(1, 17), counted_nvcc)["cached"] == 16
    assert calls() == first_calls < 16


def test_only_configurations_that_miss_something_go_on_and_they_are_cached(counted_nvcc):
    source = KERNEL + "static_assert(P < 3 || P > 7);\n#if P == 8\n" + MAIN + "#endif\n"
    counts = compile_space(source, range(1, 9), counted_nvcc)
    assert (counts["compiled"], counts["failed"], calls()) == (3, 5, 1)
    assert compile_space(source, range(1, 9), counted_nvcc)["cached"] == 3
    assert calls() == 1


def test_a_first_configuration_that_needs_nvcc_does_not_take_the_others_with_it(counted_nvcc):
    source = KERNEL + "#if P == 1\n" + MAIN + "#endif\n"
    assert (compile_space(source, range(1, 25), counted_nvcc)["compiled"], calls()) == (24, 1)


def test_an_error_is_told_by_the_compiler_that_gets_as_far():
    log = check(KERNEL + MAIN + "int broken = nowhere;", code=2).stderr
    assert 'k.cu(4): error: identifier "nowhere"' in log and "time.h" not in log
    helper = "float twice(float x) { return 2 * x; }\n__global__ void k(float *y) { *y = twice(P); *y = nowhere; }"
    log = check(helper, code=2).stderr
    assert "nowhere" in log and "__host__" not in log


def test_without_nvcc_the_message_names_it():
    absent = {"CUDACXX": "/nowhere/nvcc"}
    check(KERNEL, env=absent)
    assert "a file with host code needs nvcc" in check(KERNEL + MAIN, code=2, env=absent).stderr
    assert "$CUDACXX" in check(KERNEL + LAUNCHER, code=1, env=absent, Launcher="run").stderr


@pytest.mark.parametrize("compiler", ["nvrtc", "nvcc"])
def test_a_makefiles_options_mean_the_same_to_both_compilers(compiler):
    defines = ["-DADD(a,b)=a+b", r'-DTEXT="$x -`\n\\"']
    others = ["-Xcompiler \"-Wall -O3\" --compiler-options='-fPIC -g' -ptx --keep --threads 0 -MMD -pthread"]
    source = KERNEL + "static_assert(ADD(1, 2) == 3 && sizeof TEXT == 8 && TEXT[5] == 10);"
    check(source, Compiler=compiler, CompilerOptions=defines + others)
    assert not list(Path().glob("hone_kernel*"))


def test_the_toolkits_libraries_are_found_behind_a_script_and_a_cache(counted_nvcc):
    toolkit = Path(shutil.which("nvcc")).resolve().parent.parent
    if not any(toolkit.glob("lib*/libcufft.so")):
        pytest.skip("the toolkit has no cuFFT")
    Path("ccache").write_text(f'#!/bin/sh\n[ "${{0##*/}}" = nvcc ] && exec "{counted_nvcc["CUDACXX"]}" "$@"\n')
    Path("ccache").chmod(0o755)
    Path("links").mkdir()
    Path("links/nvcc").symlink_to("../ccache")
    source = "#include <cufft.h>\nint run(float *) { return cufftDestroy(0); }"
    env = {"CUDACXX": str(Path("links/nvcc").absolute())}
    check(source, env=env, Launcher="run", CompilerOptions=["-Xcompiler -fno-exceptions"])


@pytest.mark.parametrize("options", [[], ["-rdc=true"]])
def test_a_launch_from_the_device_is_linked(options):
    source = "__global__ void child(float *y) { *y *= P; }\n__global__ void k(float *y) { child<<<1, 1>>>(y); }"
    assert "compiler: nvcc" in check(source, CompilerOptions=options).stdout


def test_a_further_source_has_device_functions_and_its_own_headers():
    Path("my headers").mkdir()
    Path("my headers/factor.h").write_text("#define FACTOR 3\n")
    Path("more.cu").write_text('#include "factor.h"\n__device__ float more(float x) { return FACTOR * x; }\n')
    source = "extern __device__ float more(float);\n__global__ void k(float *y) { *y = more(P); }"
    check(source, CompilerOptions=["more.cu", '-I"my headers"'])


def test_a_launcher_links_what_it_uses_and_not_what_main_does():
    source = KERNEL + "#include <cuda.h>\nvoid elsewhere();\nint main() { elsewhere(); }\n"
    source += "template <class T> int run(T *y) { k<<<1, 32>>>(y); return cuCtxSynchronize(); }\n"
    assert "compiler: nvcc" in check(source, Launcher="run<float>", CompilerOptions=["-O3", "-Xcompiler -Wall"]).stdout
    source += "void calls(float *) { elsewhere(); }"
    assert "undefined reference to `elsewhere()'; define it" in check(source, code=2, Launcher="calls").stderr


def test_a_launcher_does_not_depend_on_the_nodes_driver():
    path = write(KERNEL + LAUNCHER, Launcher="run")
    for release, outcome in enumerate(["compiled", "cached"]):
        command = ["cc", "-shared", "-o", "libcuda.so.1", "-xc", "-"]
        subprocess.run(command, input=f"int release = {release};", text=True, check=True)
        said = hone("compile", path, "--arch", "sm_90", env={"LD_LIBRARY_PATH": str(Path.cwd())}).stdout
        assert f"1 {outcome}" in said


@pytest.mark.parametrize(
    "keys, message",
    [
        ({"Launcher": "walk"}, 'there is no single host function "walk"'),
        ({"Launcher": "k"}, 'there is no single host function "k"'),
        ({"Launcher": "twice"}, 'there is no single host function "twice"'),
        ({"KernelName": "run"}, "Launcher"),
        ({"Launcher": "run", "KernelName": "k"}, "a KernelName beside a Launcher"),
        ({"Launches": [{"Launcher": "run"}, {"KernelName": "k"}]}, "a KernelName beside a Launcher"),
        ({"Launcher": "run", "LocalSize": 32}, "LocalSize: a Launcher chooses its own"),
        ({"Launcher": "run", "Compiler": "nvrtc"}, "nvrtc compiles no host code"),
        ({"Launcher": "run", "language": "OpenCL"}, "a Launcher is for CUDA and HIP"),
        ({"Compiler": "gcc"}, "use nvrtc, hiprtc, nvcc or hipcc"),
    ],
)
def test_a_mistake_is_named(keys, message):
    assert message in check(KERNEL + LAUNCHER + "__device__ void twice(float *y) { *y *= 2; }", code=2, **keys).stderr
