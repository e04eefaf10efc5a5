"""The problem's arguments are compared with those of the compiled code, which needs no device."""

import pytest
from harness import hone, need_module
from problems import expect, problem, vector

TARGETS = {
    "cc": ("C", "void", "", []),
    "opencl": ("OpenCL", "__kernel void", "__global ", []),
    "nvrtc": ("CUDA", 'extern "C" __global__ void', "", ["--arch", "sm_90"]),
    "hiprtc": ("CUDA", "__global__ void", "", ["--arch", "gfx90a"]),
}
X = vector("x", 1)
A = {"Name": "a", "Type": "float", "FillValue": 1}
EXPECTED = [expect("x", "1")]


def complaint_of(compiler, arguments, code=2):
    need_module(compiler)
    language, head, space, options = TARGETS[compiler]
    source = f"{head} k({space}float *x, float a) {{ *x = a; }}"
    path = problem(source, arguments, language=language, LocalSize=1, GlobalSize=1, ReferenceArguments=EXPECTED)
    return hone("check", path, *options, code=code).stderr


@pytest.mark.parametrize("compiler", TARGETS)
def test_check_compares_the_number_and_the_sizes(compiler):
    complaint_of(compiler, [X, A], code=0)
    assert "k takes 2 arguments and is given 1 (x); list them all" in complaint_of(compiler, [X])
    assert "is given 3 (x, a, b); list none after" in complaint_of(compiler, [X, A, {**A, "Name": "b"}])
    assert "Arguments[1]: a is a float of 8 bytes" in complaint_of(compiler, [X, {**A, "Type": "double"}])


@pytest.mark.parametrize("compiler", ["cc", "opencl", "nvrtc"])
def test_check_tells_an_integer_from_a_float(compiler):
    said = complaint_of(compiler, [X, {**A, "Type": "int32"}])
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
