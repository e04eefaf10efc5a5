"""Launches that have a KernelFile of their own."""

import json
from pathlib import Path

import pytest
from harness import hone, need_module, rows
from problems import expect, failures, problem, vector

FILL = """
#include "shared.h"
static int step(int i) { return i * scale[0]; }
void k(int *x) { for (int i = 0; i < 8; i++) x[i] = step(i); }
int main(void) { return 0; }"""
ADD = """
#include "shared.h"
#define EXTRA 5
static int step(int i) { return scale[0] + EXTRA; }
extern "C" void k(int *x) { for (int i = 0; i < 8; i++) x[i] += step(i); }
#if 0
unread
#endif
"""


def two_files():
    Path("more").mkdir()
    Path("shared.h").write_text("int scale[1];\n")
    Path("more/add.cpp").write_text(ADD)
    Path("broken.c").write_text("#error not for this one\n")
    launches = [
        {"KernelName": "k"},
        {"Repeat": 2, "Launches": [{"KernelName": "k", "KernelFile": "more/add.cpp"}]},
        {"KernelName": "k", "KernelFile": "broken.c", "When": "EXTRA == 2"},
    ]
    arguments = [
        vector("x", 8, "WriteOnly", "int32"),
        vector("scale", 1, "ReadOnly", "int32", MemoryType="Symbol", FillValue=3),
    ]
    space = {"EXTRA": {"Values": [0, 1, 2], "Replace": True}}
    path = problem(FILL, arguments, space, Launches=launches, ReferenceArguments=[expect("x", "3 * i + 6")])
    document = json.loads(path.read_text())
    del document["KernelSpecification"]["Language"]
    path.write_text(json.dumps(document))
    return path


def test_each_file_keeps_its_names_and_gets_the_parameters_and_symbols():
    path = two_files()
    hone("tune", path)
    found = {row["EXTRA"]: row for row in rows("p.h5")}
    assert [found[extra]["status"] for extra in range(3)] == ["ok", "wrong_output", "compile_error"]
    assert "not for this one" in found[2]["message"]
    hone("run", path, "EXTRA=0")

    Path("more/add.cpp").write_text(ADD.replace("unread", "still unread"))
    hone("tune", path)
    Path("more/add.cpp").write_text(ADD.replace("+=", "-="))
    assert "add.cpp has changed" in hone("tune", path, code=2).stderr


def test_a_local_name_is_no_symbol():
    Path("first.cpp").write_text(
        'struct s { int scale; };\nextern "C" void k(int *x) { int scale = 1; *x = s{scale}.scale; }'
    )
    Path("second.cpp").write_text('extern "C" {\nint scale[1];\nvoid k(int *x) { *x += *scale; }\n}')
    launches = [{"KernelName": "k", "KernelFile": name} for name in ("first.cpp", "second.cpp")]
    arguments = [
        vector("x", 1, type="int32"),
        vector("scale", 1, "ReadOnly", "int32", MemoryType="Symbol", FillValue=3),
    ]
    assert not failures(
        problem("", arguments, Language="C++", Launches=launches, ReferenceArguments=[expect("x", "4")])
    )


def test_each_file_has_the_sizes_of_its_own_launches():
    need_module("opencl")
    source = "kernel void k(global int *x) { x[get_global_id(0)] += block_size_x; }"
    Path("other.cl").write_text(source)
    launches = [{"KernelName": "k", "LocalSize": 2}, {"KernelName": "k", "KernelFile": "other.cl", "LocalSize": 4}]
    keys = {"GlobalSize": 8, "Launches": launches, "ReferenceArguments": [expect("x", "6")]}
    assert not failures(problem(source, [vector("x", 8, type="int32")], language="OpenCL", **keys))


@pytest.mark.parametrize(
    "launch, words",
    [
        ({"KernelFile": "absent.cu"}, "Launches[1].KernelFile"),
        ({"KernelFile": "other.cu", "KernelName": "absent"}, "other.cu: cannot compile"),
        ({"KernelFile": "other.cu"}, "k takes 2 arguments and is given 1"),
    ],
)
def test_check_looks_at_every_file(launch, words):
    need_module("nvrtc")
    Path("other.cu").write_text("__global__ void k(int *x, int n) { *x = n; }")
    keys = {"LocalSize": 1, "GlobalSize": 1, "Launches": [{"KernelName": "k"}, {"KernelName": "k", **launch}]}
    path = problem("__global__ void k(int *x) { *x = 1; }", [vector("x", 1, type="int32")], language="CUDA", **keys)
    assert words in hone("check", path, "--arch", "sm_90", code=2).stderr
