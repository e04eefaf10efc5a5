"""A GPU's compiler, too, tells which edits and which of a library's headers the stored rows depend on."""

import pytest
from harness import hone, hone_json, needs_gpu
from kernel_files import place, problem

pytestmark = needs_gpu


@pytest.mark.parametrize("compiler", ["nvrtc", "opencl"])
def test_only_a_change_that_reaches_the_compiler_refuses_the_resume(compiler):
    def kernel(application, value):
        head = f"#include <lib.h>\n#ifndef kernel_tuner\n{application}\n#endif\ntypedef {value} u;"
        return problem(head, ["-isystem s"], compiler)

    place({"s/lib.h": '#if P == 1\n#include "one.h"\n#elif P == 3\n#include "three.h"\n#endif'})
    place({"s/one.h": "typedef int t;", "s/three.h": "typedef int t;"})
    assert hone_json("tune", kernel("int main() {}", "int"))["counts"]["ok"] == 2
    place({"s/one.h": "typedef int t; // a comment", "s/three.h": "typedef long t;"})
    assert hone_json("tune", kernel("int main() { return 1; }", "/* a comment */ int"))["evaluated"] == 0
    assert "the file k.c" in hone("tune", kernel("", "long"), code=2).stderr
    place({"s/one.h": "typedef long t;"})
    assert "the file s/one.h has changed" in hone("tune", kernel("", "int"), code=2).stderr
