"""With Replace, a parameter's value takes the place of the source's own #define."""

import json

import pytest
from harness import hone, need_module, rows, write_json
from kernel_files import COMPILERS, place, problem

on_each_compiler = pytest.mark.parametrize("compiler", COMPILERS)


def replacing(head, *arguments, keys=(), axes=(), **specification):
    described = json.loads(problem(head, *arguments, **specification).read_text())
    described["ConfigurationSpace"]["TuningParameters"][0].update({"Replace": True, **dict(keys)})
    return write_json("p.json", {**described, "Workloads": list(axes)})


def statuses(path):
    """The kernel is right where P is above 0."""
    hone("tune", path)
    return {int(row["P"]): row["status"] for row in rows("p.h5")}


@on_each_compiler
def test_each_definition_gives_the_value(compiler):
    place({"h.h": "#pragma once\n#if 0\n#define P 8\n#else\n# define P \\\n (4 * 4) // a tile\n#endif"})
    head = """#ifdef P
#error too early
#endif
#include "h.h"
#if P != 3
#error first
#endif
#undef P
#define P 5
#if P != 3 || __LINE__ != 10
#error second
#endif"""
    done = hone("check", replacing(head, [], compiler, values=[3]), *COMPILERS[compiler][3])
    assert "warning" not in done.stderr


@pytest.mark.parametrize(
    "head",
    [
        "#define P 1",
        "#ifndef P\n#define P 1\n#endif",
        "#include <library.h>\n#define P 1",
        "#define P 1\nint sum(int *x) {\n#pragma unroll P\nfor (int i = 1; i < 9; i++) *x += x[i];\nreturn *x; }",
        "#define P\n#ifndef P\nenum { P = 0 };\n#endif",
    ],
    ids=["plain", "a default", "a library's name", "a pragma", "a switch"],
)
def test_a_sweep_tunes_the_definition(head):
    place({"library/library.h": "int twice(int P);"})
    assert statuses(replacing(head, ["-isystem library"], values=[1, 0])) == {1: "ok", 0: "wrong_output"}


@pytest.mark.parametrize(
    ("body", "value", "kind"),
    [
        ("32", 3, "int"),
        ("0x1Fu", 3, "unsigned"),
        ("(1024ULL)", 3, "unsigned long long"),
        ("-1e-5f", 0.25, "float"),
        ("2.", 3, "double"),
    ],
)
def test_the_value_keeps_the_type_of_the_number(body, value, kind):
    head = f'#define P {body}\n_Static_assert(_Generic(P, {kind}: 1) && P == {value}, "");'
    hone("check", replacing(head, values=[value]))


def test_nvcc_reads_the_value_in_host_code_and_in_a_pragma():
    need_module("nvcc")
    head = "#include <vector>\n#define P 1\nint main() { static_assert(P == 3); }\n"
    head += "__device__ void f(int *x) {\n#pragma unroll P\nfor (int i = 1; i < *x; i++) x[i]++; }"
    assert hone("check", replacing(head, [], "nvrtc", values=[3], Compiler="nvcc"), "--arch", "sm_90").stderr == ""


def test_a_pragma_before_the_definition_keeps_its_own_name():
    head = "template <int P> __device__ void f(int *x) {\n#pragma unroll P\nfor (int i = 0; i < *x; i++) x[i]++; }\n"
    head += "template __device__ void f<-7>(int *);\n#define P 1"
    assert "k.cu(2)" in hone("check", replacing(head, [], "nvrtc"), "--arch", "sm_90").stderr


@pytest.mark.parametrize("definition", ["", "#define N 9\n"], ids=["as a macro", "replaced"])
def test_an_axis_replaces_too_and_reaches_a_reference(definition):
    place({"r.c": definition + "void r(int *y) { *y = N == 4; }"})
    path = replacing(
        '#define N 7\n#define P (N - 7)\n_Static_assert(N == 4, "");',
        axes=[{"Name": "N", "Kind": "Constant", "Values": [4], "Replace": True}],
        ReferenceArguments=None,
        ReferenceKernel={"KernelFile": "r.c", "KernelName": "r"},
    )
    assert statuses(path) == {1: "ok", 2: "ok"}


@pytest.mark.parametrize(
    ("head", "how", "message"),
    [
        ("// #define P 1\nenum { Q = 1 };", {}, "Replace: neither k.c nor its headers have a `#define P VALUE`"),
        ("#define P(x) x", {}, "a macro with arguments"),
        ("#define P 1\n#undef P\n#define P(x) x", {}, "k.c:3: this redefines P"),
        ("#ifndef P\n#define P 1\n#endif", {"options": ["-DP=1"]}, "P comes from a library or an option"),
        ("#define P 1", {"keys": {"Macro": False}}, "Macro: what replaces a #define is a macro"),
        ("#define P 1", {"keys": {"Replace": False}}, "set the parameter's Replace to true"),
        ("#define P 1", {"axes": [{"Name": "N", "Kind": "Runtime", "Values": [1], "Replace": True}]}, "Runtime axis"),
    ],
)
def test_what_cannot_be_replaced_is_refused(head, how, message):
    assert message in hone("tune", replacing(head, **how), code=2).stderr


def test_a_resume_notices_the_key():
    head = "#ifndef P\n#define P 1\n#endif"
    hone("tune", replacing(head))
    hone("tune", replacing(head, values=[1, 2, 3]))
    assert len(rows("p.h5")) == 3
    assert "parameters that are macros" in hone("tune", problem(head), code=2).stderr
