"""What is the same is compiled once and measured once, and what only looks the same is not."""

from pathlib import Path

import pytest
from harness import hone, hone_json, need_module, rows, table
from problems import expect, problem, vector

OUT = vector("out", 4, "WriteOnly")
FILL = "void k(float *out) { for (int i = 0; i < 4; i++) out[i] = %s; }\n"
ONES = [expect("out", "1")]


def tune(path, *options):
    hone("tune", path, "--fresh", *options)
    return rows("p.h5")


def count(found, column):
    return sum(row[column] > 0 for row in found)


def test_equal_code_is_measured_once_and_plays_once_as_the_defaults():
    source = "#if P == 2\n#warning two\n#endif\n" + FILL % "P < 3 ? 1 : 1 + 1e-7f"
    found = tune(problem(source, [OUT], {"P": {"Values": [0, 1, 2, 3, 4], "Default": 1}}, ReferenceArguments=ONES))
    assert all(row["ok"] and row["sample_count"] for row in found)
    assert (count(found, "compile_ms"), count(found, "timing_ms"), count(found, "check_ms")) == (5, 2, 2)
    assert len({row["time_ms"] for row in found if row["P"] < 3}) == 1
    assert {row["P"] for row in table("p.h5", "playoffs/configurations")} in ({1, 3}, {1, 4})
    assert [row["P"] for row in found if row["log"] >= 0] == [2]


def test_stored_copies_of_one_measurement_do_not_fill_the_playoff():
    source = "void k(float *out) { for (volatile int i = 0; i < (P < 9 ? 4 : 40000); i++) out[i % 4] = 1; }\n"
    for values in (9, 10):
        hone("tune", problem(source, [OUT], {"P": list(range(values))}, ReferenceArguments=ONES))
    assert sorted(row["P"] == 9 for row in table("p.h5", "playoffs/configurations")) == [False, True]


@pytest.mark.parametrize(("body", "status"), [("*(volatile int *)0 = 0;", "crash"), ("for (;;) {}", "timeout")])
def test_equal_code_fails_once(body, status):
    source = f"void k(float *out) {{ if (P) {{ {body} }} for (int i = 0; i < 4; i++) out[i] = 1; }}\n"
    found = tune(problem(source, [OUT], {"P": [0, 1, 2, 3]}, ReferenceArguments=ONES), "--timeout", "0.3")
    failed = [row for row in found if row["P"]]
    assert [row["status"] for row in failed] == [status] * 3
    assert count(failed, "check_ms") == 1


@pytest.mark.parametrize("spared", [0, 1], ids=["in the sweep", "later"])
def test_a_kill_from_outside_is_not_held_against_equal_code(spared):
    """The second load is the playoff's, unless noise has made the sweep probe for kept state."""
    source = f"""#include <signal.h>
    #include <stdio.h>
    __attribute__((constructor)) static void die_in_two_loads(void) {{
        FILE *loads = fopen("{Path.cwd()}/loads", "a");
        long earlier = ftell(loads);
        fputc('.', loads);
        fclose(loads);
        if (earlier == {spared} || earlier == {spared} + 1) raise(SIGKILL);
    }}
    """
    found = tune(problem(source + FILL % "1", [OUT], {"P": [0, 1, 2]}, ReferenceArguments=ONES))
    assert [row["status"] for row in found if not row["ok"]] == ["crash"]


def test_a_failure_in_the_playoff_holds_for_equal_code():
    source = """void k(float *out, const float *in) {
        *out = P ? 0 : in[0];
        for (int i = 0; i < 256; i++) *out = in[i] > *out ? in[i] : *out;
    }"""
    arguments = [vector("out", 1, "WriteOnly"), vector("in", 256, "ReadOnly", FillType="Random")]
    found = tune(problem(source, arguments, {"P": [0, 1, 2, 3]}, Baseline={"P": 0}))
    assert [row["P"] for row in found if row["ok"]] == [0]
    assert sum(row["message"].startswith("in the playoff") for row in found) == 3
    assert count(found, "check_ms") == 2


SCALED = "void k(float *out, int n) { for (int i = 0; i < n; i++) out[i] = 1; }\n"


def scalar(value):
    return {"Name": "n", "Type": "int32", "MemoryType": "Scalar", "FillValue": value}


@pytest.mark.parametrize(
    ("arguments", "statuses"),
    [
        ([OUT, scalar("P")], ["ok", "wrong_output"]),
        ([vector("out", "P", "WriteOnly"), scalar(4)], ["ok", "wrong_output"]),
        ([vector("out", 4, "WriteOnly", Check={"Count": "P"}), scalar(3)], ["wrong_output", "ok"]),
    ],
    ids=["value", "size", "count"],
)
def test_a_parameter_of_the_launch_shares_a_binary_but_no_outcome(arguments, statuses):
    found = tune(problem(SCALED, arguments, {"P": [4, 3]}, ReferenceArguments=ONES))
    assert [row["status"] for row in sorted(found, key=lambda row: -row["P"])] == statuses
    assert count(found, "compile_ms") == 1


def test_equal_code_is_checked_against_each_expected_output():
    parameters = {"P": {"Values": [1, 2], "ChangesOutput": True}}
    found = tune(problem(FILL % "1", [OUT], parameters, ReferenceArguments=[expect("out", "P")]))
    assert [row["P"] for row in found if row["ok"]] == [1]


def test_a_work_group_size_that_the_source_only_mentions_in_a_comment_shares_a_binary():
    need_module("opencl")
    source = "/* Any BLOCK will do. */\n__kernel void k(__global float *out) { out[get_global_id(0)] = 1; }\n"
    keys = {"GlobalSize": {"X": 4}, "LocalSize": {"X": "BLOCK"}, "GlobalSizeType": "OpenCL", "ReferenceArguments": ONES}
    found = tune(problem(source, [OUT], {"BLOCK": [1, 2, 4]}, "OpenCL", **keys))
    assert all(row["ok"] for row in found)
    assert (count(found, "compile_ms"), count(found, "timing_ms")) == (1, 3)


HIDDEN_USES = {
    "pasted": ("#define JOIN(a, b) a##b\n#define VALUE JOIN(SCA, LE)\n", {}),
    "library": ("#include <library.h>\n", {"CompilerOptions": ["-isystem", "library", "-w"]}),
    "option": ("", {"CompilerOptions": ["-DVALUE=SCALE"]}),
    "define": ("", {"Defines": {"VALUE": "'SCALE'"}}),
}


@pytest.mark.parametrize("language", ["C", "OpenCL"])
@pytest.mark.parametrize("use", HIDDEN_USES)
def test_a_value_reaches_a_source_that_does_not_name_it(use, language):
    if language == "OpenCL":
        need_module("opencl")
    Path("library").mkdir()
    Path("library/library.h").write_text("#if SCALE == 1\n#define VALUE 1\n#else\n#define VALUE 2\n#endif\n")
    prefix, keys = HIDDEN_USES[use]
    kernel = FILL % "VALUE"
    if language == "OpenCL":
        kernel = "__kernel " + kernel.replace("float *", "__global float *")
        keys = {**keys, "GlobalSize": {"X": 1}, "LocalSize": {"X": 1}}
    parameters = {"SCALE": [1, 2], "OTHER": [0, 1]}
    found = tune(problem(prefix + kernel, [OUT], parameters, language, ReferenceArguments=ONES, **keys))
    assert sorted((row["SCALE"], row["status"]) for row in found) == [(1, "ok")] * 2 + [(2, "wrong_output")] * 2
    assert language == "OpenCL" or count(found, "compile_ms") == 2


@pytest.mark.parametrize("compiler", ["nvrtc", "nvcc", "hiprtc"])
def test_no_pragma_hides_that_a_library_makes_a_string_of_a_value(compiler):
    need_module(compiler)
    Path("library").mkdir()
    Path("library/library.h").write_text("#define S(x) #x\n#define X(x) S(x)\nconstexpr char text[] = X(SCALE);\n")
    source = (
        "#pragma nv_diag_suppress 55\n#include <library.h>\nstatic_assert(sizeof text != 3);\n__global__ " + FILL % 1
    )
    keys = {"Compiler": compiler, "CompilerOptions": ["-isystem library"], "GlobalSize": 1, "LocalSize": 1}
    path = problem(source, [OUT], {"SCALE": [1, 10]}, "CUDA", ReferenceArguments=ONES, **keys)
    found = hone_json("compile", path, "--arch", "gfx90a" if compiler == "hiprtc" else "sm_90")
    assert (found["compiled"], found["failed"]) == (1, 1)
    assert "static" in found["failures"][0]["error"]


def test_an_option_may_define_a_parameter_as_its_value():
    options = ["-DP={P}", "-Werror", "-fno-diagnostics-show-caret"]
    found = tune(problem(FILL % "1", [OUT], {"P": [0, 1]}, ReferenceArguments=ONES, CompilerOptions=options))
    assert [row["status"] for row in found] == ["ok", "ok"]


def test_a_baseline_and_its_voters_get_a_value_that_the_source_does_not_name():
    source = HIDDEN_USES["pasted"][0] + FILL % "VALUE < 4 ? 1 : 2"
    for keys in ({}, {"Baseline": {"SCALE": 1}}):
        found = tune(problem(source, [OUT], {"SCALE": [1, 2, 3, 4]}, **keys))
        assert [row["SCALE"] for row in found if not row["ok"]] == [4]


@pytest.mark.parametrize("ranks", [None, 2])
@pytest.mark.parametrize("prefix", ["#define VALUE SCALE\n", HIDDEN_USES["pasted"][0]], ids=["named", "pasted"])
def test_hone_compile_makes_the_binaries_that_a_sweep_shares(prefix, ranks):
    source = prefix + SCALED.replace("= 1", "= VALUE")
    path = problem(source, [OUT, scalar("P")], {"SCALE": [1, 2], "P": [4, 3]}, ReferenceArguments=ONES)
    counts = hone_json("compile", path, ranks=ranks)
    assert (counts["configurations"], counts["compiled"], counts["failed"]) == (4, 4, 0)
    assert count(tune(path), "compile_ms") == 0


@pytest.mark.parametrize(("module", "arch"), [("nvrtc", "sm_90"), ("hiprtc", "gfx90a")])
def test_a_gpu_compiler_asks_for_a_value_that_a_library_tests(module, arch):
    need_module(module)
    Path("library").mkdir()
    Path("library/library.h").write_text("#pragma GCC system_header\n#if SCALE == 2\n#error two\n#endif\n")
    keys = {"GlobalSize": {"X": 4}, "LocalSize": {"X": "BLOCK"}, **HIDDEN_USES["library"][1]}
    path = problem(
        HIDDEN_USES["library"][0] + "__global__ " + FILL % "1",
        [OUT],
        {"SCALE": [1, 2], "BLOCK": [1, 2]},
        "CUDA",
        **keys,
    )
    counts = hone_json("compile", path, "--arch", arch)
    assert (counts["compiled"], counts["failed"]) == (2, 2)
    assert [failure["error"].split()[-1] for failure in counts["failures"]] == ["two"]
