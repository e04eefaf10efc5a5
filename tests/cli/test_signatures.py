"""The problem's arguments are compared with those of the compiled code, which needs no device."""

import pytest
from harness import hone, need_module
from problems import expect, problem, vector

ON_NVIDIA, ON_AMD = ["--arch", "sm_90"], ["--arch", "gfx90a"]
# For each: the module, the language, the start of the signature, the options and the keys of the problem.
TARGETS = {
    "cc": ("cc", "C", "void k(", [], {}),
    "opencl": ("opencl", "OpenCL", "__kernel void k(__global ", [], {}),
    "nvrtc": ("nvrtc", "CUDA", 'extern "C" __global__ void k(', ON_NVIDIA, {}),
    "hiprtc": ("hiprtc", "CUDA", "__global__ void k(", ON_AMD, {}),
    "nvcc": ("nvcc", "CUDA", "__global__ void k(", ON_NVIDIA, {"Compiler": "nvcc"}),
    "linked": ("nvcc", "CUDA", "__global__ void k(", ON_NVIDIA, {"Compiler": "nvcc", "CompilerOptions": ["-rdc=true"]}),
    "launcher": ("nvcc", "CUDA", "void k(cudaStream_t, ", ON_NVIDIA, {"Launcher": "k"}),
}
X = vector("x", 1)
A = {"Name": "a", "Type": "float", "FillValue": 1}
EXPECTED = [expect("x", "1")]


def complaint_of(target, arguments, code=2):
    module, language, start, options, keys = TARGETS[target]
    need_module(module)
    source = start + "float *x, float a) { *x = a; }"
    sizes = {} if "Launcher" in keys else {"LocalSize": 1, "GlobalSize": 1}
    path = problem(source, arguments, language=language, ReferenceArguments=EXPECTED, **sizes, **keys)
    return hone("check", path, *options, code=code).stderr


@pytest.mark.parametrize("target", TARGETS)
def test_check_compares_the_number_the_sizes_and_the_kinds(target):
    complaint_of(target, [X, A], code=0)
    assert "k takes 2 arguments and is given 1 (x); list them all" in complaint_of(target, [X])
    assert "is given 3 (x, a, b); list none after" in complaint_of(target, [X, A, {**A, "Name": "b"}])
    assert "Arguments[1]: a is a float of 8 bytes" in complaint_of(target, [X, {**A, "Type": "double"}])
    if "hip" not in target:  # a code object tells only pointers from other arguments
        said = complaint_of(target, [X, {**A, "Type": "int32"}])
        assert "a is an integer of 4 bytes, and argument 2 of k is a float of 4 bytes" in said


SOURCE = "void k(float *x, float a) { *x = a; }\nvoid other(float *x, int a) { *x = a; }"
SECOND = {"KernelName": "other", "Arguments": ["x", "a"]}


@pytest.mark.parametrize(
    "keys",
    [
        {"ReferenceKernel": {"KernelName": "other"}},
        {"Launches": [{"KernelName": "k"}, SECOND], "ReferenceArguments": EXPECTED},
        {
            "Launches": [{"KernelName": "k"}, {**SECOND, "When": "N == 2"}],
            "ReferenceArguments": EXPECTED,
            "top": {"Workloads": [{"Name": "N", "Kind": "Runtime", "Values": [1, 2]}]},
        },
    ],
    ids=["reference", "launch", "launch of a later case"],
)
def test_check_says_what_a_sweep_says(keys):
    path = problem(SOURCE, [X, A], **keys)
    said = hone("check", path, code=2).stderr
    assert "a is a float of 4 bytes, and argument 2 of other is an integer" in said
    assert said in hone("tune", path, code=2).stderr
