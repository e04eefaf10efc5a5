"""A source means to hone what it means to the compiler, and only the files that the compiler reads count."""

import json
import os
import shutil
from pathlib import Path

import h5py
import pytest
from harness import SOURCE, hone, hone_json, rows, write_json
from kernel_files import COMPILERS, place, problem

on_each_compiler = pytest.mark.parametrize("compiler", COMPILERS)


def add_parameter(parameter):
    described = json.loads(Path("p.json").read_text())
    described["ConfigurationSpace"]["TuningParameters"].append(parameter)
    write_json("p.json", described)


def check(compiler, *arguments, code=0, **keys):
    return hone("check", problem(*arguments, compiler=compiler, **keys), *COMPILERS[compiler][3], code=code).stderr


RIGHT, WRONG = "#define FOUND 1", "#error the wrong header"

# The files, the kernel's first lines and the options. The header that must be read is the one that is RIGHT.
LAYOUTS = {
    "include_next": (
        {"a/w.h": "#include_next <w.h>", "b/w.h": RIGHT, "c/w.h": WRONG},
        "#include <w.h>",
        ["-Ia", "-I", "b -Ic"],
    ),
    "iquote first": ({"i/w.h": WRONG, "q/w.h": RIGHT}, '#include "w.h"', ["-Ii", "-iquote q"]),
    "iquote for quotes only": ({"i/w.h": RIGHT, "q/w.h": WRONG}, "#include <w.h>", ["-iquote q", "-Ii"]),
    "isystem last": ({"i/w.h": RIGHT, "s/w.h": WRONG}, "#include <w.h>", ["-isystem s", "-Ii"]),
    "a library includes the user's": (
        {"s/lib.h": '#include "part.h"', "s/part.h": "#include <config.h>", "i/config.h": RIGHT},
        "#include <lib.h>",
        ["-isystem", "s", "-Ii"],
    ),
    "a library is told the user's": (
        {"s/lib.h": "#include CONFIG", "i/config.h": RIGHT},
        "#include <lib.h>",
        ["-isystem", "s", "-Ii", "-DCONFIG=<config.h>"],
    ),
    "stringified": ({"impl/w.h": RIGHT}, "#define S(x) #x\n#include S(impl/w.h)", []),
    "pasted": (
        {"w_32.h": RIGHT},
        "#define S(x) #x\n#define J(n) S(w_##n.h)\n#define H(n) J(n)\n#include H(WIDTH)",
        [],
    ),
    "a macro's name climbs": ({"a/other.h": WRONG, "w.h": RIGHT}, '#define H "a/../w.h"\n#include H', []),
    "a macro's name is beside": ({"a/h.h": '#define H "w.h"\n#include H', "a/w.h": RIGHT}, '#include "a/h.h"', []),
    "a macro's other name is absolute": (
        {"w.h": RIGHT},
        '#ifdef ELSEWHERE\n#define H "$HERE/none.h"\n#else\n#define H "w.h"\n#endif\n#include H',
        [],
    ),
    "a macro's name has a namesake here": ({"i/w.h": RIGHT, "w.h": WRONG}, "#define H <w.h>\n#include H", ["-Ii"]),
    "once by name and by macro": (
        {"w.h": f"#pragma once\nstruct s {{ int a; }};\n{RIGHT}"},
        '#include "w.h"\n#define H "w.h"\n#include H',
        [],
    ),
    "above the problem": ({"../lib/a.h": '#include "../w.h"', "../w.h": RIGHT}, '#include "../lib/a.h"', []),
    "absolute": ({"../w.h": RIGHT}, '#include "$HERE/../w.h"', []),
    "above a linked folder": (
        {"real/inc/a.h": '#include "../w.h"', "real/w.h": RIGHT, "w.h": WRONG, "inc": "->real/inc"},
        "#include <a.h>",
        ["-Iinc"],
    ),
    "once under two names": (
        {"w.h": f"#pragma  once\nstruct s {{ int a; }};\n{RIGHT}", "link.h": "->w.h"},
        '#include "w.h"\n#include "link.h"',
        [],
    ),
    "named like the system's": ({"math.h": RIGHT}, '#include "math.h"', []),
    "a macro's name is the system's": ({"math.h": RIGHT}, '#define H "math.h"\n#include H', []),
    "a macro's name is the system's, in a folder": ({"i/math.h": RIGHT}, '#define H "math.h"\n#include H', ["-Ii"]),
    "a macro's name is hidden": ({"i/.made/w.h": RIGHT}, "#define H <.made/w.h>\n#include H", ["-Ii"]),
    "a macro's name has spaces": ({"my i/a b/w.h": RIGHT}, '#define H "a b/w.h"\n#include H', ["-Imy i"]),
    "forced": ({"my folder/w.h": RIGHT}, "", ["-include my folder/w.h"]),
    "after a lone apostrophe": ({"w.h": RIGHT}, '#if 0\ndon\'t /* x\n#endif\n#include "w.h"', []),
    "asked for by a macro": (
        {"w.h": RIGHT},
        '#define HAS(x) __has_include(x)\n#if HAS("w.h")\n#include "w.h"\n#endif',
        [],
    ),
    "asked for by a macro's name": (
        {"w.h": RIGHT},
        '#define H "w.h"\n#if __has_include(H)\n#include "w.h"\n#endif',
        [],
    ),
    "asked for": (
        {"i/w.h": RIGHT},
        "#if __has_include (<w.h>) && !__has_include(<n.h>)\n#include <w.h>\n#endif",
        ["-Ii"],
    ),
}
ASSERTION = "\n#if FOUND != 1\n#error not found\n#endif"


@pytest.fixture(autouse=True)
def inner_folder(tmp_path, monkeypatch):
    (tmp_path / "inner").mkdir()
    monkeypatch.chdir(tmp_path / "inner")


@pytest.mark.parametrize("compiler", ["opencl", "nvrtc", "hiprtc"])
def test_every_compiler_finds_the_right_headers(compiler, monkeypatch):
    for number, (files, head, options) in enumerate(LAYOUTS.values()):
        Path(f"{number}/inner").mkdir(parents=True)
        with monkeypatch.context() as context:
            context.chdir(f"{number}/inner")
            place(files)
            check(compiler, head + ASSERTION, options)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_header_that_is_read_is_watched_and_its_namesakes_are_not(layout):
    files, head, options = LAYOUTS[layout]
    place(files)
    assert hone_json("tune", problem(head + ASSERTION, options), "--max-evals", 1)["counts"]["ok"] == 1
    place({name: text + " again" for name, text in files.items() if text == WRONG})
    assert hone_json("tune", "p.json")["evaluated"] == 1
    (read,) = (name for name, text in files.items() if RIGHT in text)
    place({read: files[read] + "\nint added;"})
    assert f"{Path(read).name} has changed" in hone("tune", "p.json", code=2).stderr


def test_a_sweep_works_from_its_snapshot():
    place({"a/w.h": "#include_next <w.h>", "b/w.h": "#define H <v.h>\n#include H", "b/v.h": RIGHT})
    head = (
        '#include <stdio.h>\n#include <w.h>\n__attribute__((constructor)) void spoil(void) { remove("$HERE/b/v.h"); }'
    )
    hone("tune", problem(head + ASSERTION, ["-Ia", "-Ib"], values=range(1, 13)), "--jobs", 1)
    assert not Path("b/v.h").exists()
    assert [row["status"] for row in rows("p.h5")] == ["ok"] * 12


@pytest.mark.parametrize("compiler", ["cc", "opencl"])
@pytest.mark.parametrize(
    "guard", ["#ifndef kernel_tuner", "#if P > 2", '#if defined APPLICATION && __has_include("t.h")']
)
def test_a_header_that_no_stored_row_has_read_may_come_change_and_go(compiler, guard):
    hone("tune", problem(f'{guard}\n#include "t.h"\n#endif', compiler=compiler))
    for text in ("int a;", "int b;"):
        place({"t.h": text})
        assert hone_json("tune", "p.json")["evaluated"] == 0
    os.remove("t.h")
    assert hone_json("tune", "p.json")["evaluated"] == 0


@pytest.mark.parametrize(
    ("head", "before", "after"),
    [
        ('#define ODD (P % 4 == 3)\n#if ODD\n#include "t.h"\n#endif', {"t.h": "int a;"}, {"t.h": "int b;"}),
        ('#if P == 3\n#include "t.h"\n#endif', {}, {"t.h": ""}),
        ("#include <t.h>", {"b/t.h": ""}, {"a/t.h": ""}),
        ("#include <stdlib.h>", {}, {"a/stdlib.h": ""}),
        ('#if 0\n#elif __has_include("t.h")\nint a;\n#endif', {}, {"t.h": ""}),
    ],
    ids=["by one configuration", "that was missing", "in front of another", "in front of the system's", "asked for"],
)
def test_a_header_that_a_stored_row_would_read_refuses_the_resume(head, before, after):
    place(before)
    hone("tune", problem(head, ["-Ia", "-Ib"], values=[1, 2, 3, 4]))
    place(after)
    assert f"the file {next(iter(after))} has changed, so" in hone("tune", "p.json", code=2).stderr


def test_a_row_whose_value_was_removed_still_counts():
    head = '#if P == 2\n#include "t.h"\n#endif'
    place({"t.h": "int a;"})
    hone("tune", problem(head))
    hone("tune", problem(head, values=[1]))
    place({"t.h": "int b;"})
    assert "the file t.h has changed" in hone("tune", "p.json", code=2).stderr


def test_a_value_that_picks_a_header_may_go_and_return():
    head = "#define S(x) #x\n#define H(n) S(w/n/w.h)\n#include H(P)"
    place({"w/1/w.h": "", "w/2/w.h": ""})
    for values, evaluated in (([1, 2], 2), ([1], 0), ([1, 2], 0)):
        assert hone_json("tune", problem(head, values=values))["evaluated"] == evaluated


@pytest.mark.parametrize("head", ['#define H "w.h"\n#include H', '#include "w.h"'])
def test_the_judge_reads_the_copies(head):
    place({"w.h": "// no include_next"})
    hone("tune", problem(head, compiler="opencl"))
    place({"w.h": "int a; // no include_next, still"})
    assert "the file w.h has changed, so" in hone("tune", "p.json", code=2).stderr


def test_a_header_that_only_the_baseline_reads_counts():
    place({"t.h": "int a;"})
    problem('#if P == 3\n#include "t.h"\n#endif', values=[1, 2, 3], ReferenceArguments=[], Baseline={"P": 3})
    described = json.loads(Path("p.json").read_text())
    described["ConfigurationSpace"]["Conditions"] = ["P < 3"]
    hone("tune", write_json("p.json", described))
    place({"t.h": "int b;"})
    assert "the file t.h has changed, so" in hone("tune", "p.json", code=2).stderr


def test_a_further_source_may_have_read_any_header():
    place({"t.h": "int a;", "util.c": '#include "t.h"'})
    hone("tune", problem('#if 0\n#include "t.h"\n#endif', ["util.c"]))
    place({"t.h": "int b;"})
    assert "the file t.h has changed" in hone("tune", "p.json", code=2).stderr


def test_a_newly_copied_header_counts_beside_a_further_source_only_if_it_is_read():
    place({"i/w.h": "", "util.c": "int a;"})
    hone("tune", problem("#define H <w.h>\n#include H", ["-Ifirst", "-Ii", "util.c"]))
    place({"w.h": WRONG})
    assert hone_json("tune", "p.json")["evaluated"] == 0
    place({"first/w.h": ""})
    assert "the file first/w.h has changed, so" in hone("tune", "p.json", code=2).stderr


def test_a_new_header_that_a_macro_may_ask_for_counts():
    hone("tune", problem('#define HAS(x) __has_include(x)\n#if HAS("t.h")\n#elif 0\n#include "t.h"\n#endif'))
    place({"t.h": ""})
    assert "the file t.h has changed" in hone("tune", "p.json", code=2).stderr


def test_a_header_above_a_linked_folder_may_gain_a_namesake():
    place({"real/inc/a.h": '#include "../w.h"', "real/w.h": "", "inc": "->real/inc"})
    hone("tune", problem('#include "inc/a.h"'))
    place({"w.h": WRONG})
    assert hone_json("tune", "p.json")["evaluated"] == 0
    place({"real/w.h": "int a;"})
    assert "the file inc/../w.h has changed" in hone("tune", "p.json", code=2).stderr


def test_only_the_stored_compiler_on_the_stored_model_can_tell():
    problem('#if 0\n#include "t.h"\n#endif')
    for store in "ab":
        place({"t.h": f"int {store};"})
        hone("tune", "p.json", "-o", f"{store}.h5")
    place({"other": '#!/bin/sh\n[ "$1" = --version ] && echo other || exec cc "$@"'})
    os.chmod("other", 0o755)
    merge = ("merge", "a.h5", "b.h5", "-o", "c.h5")
    assert "no compiler here can tell" in hone(*merge, code=2, env={"CC": os.path.abspath("other")}).stderr
    for path in ("a.h5", "b.h5"):
        with h5py.File(path, "r+") as store:
            old = store["devices"][0]["model"]
            store["devices"]["model"] = [old[::-1]]
            for table in ("results", "playoffs/results", "playoffs/searches"):
                store[table]["device"] = [old[::-1]] * len(store[table])
    assert "no compiler here can tell" in hone(*merge, code=2).stderr


def test_stores_merge_unless_a_header_that_one_has_read_differs():
    problem('#if P == 2\n#include "read.h"\n#elif P == 3\n#include "unread.h"\n#endif')
    for store, files in {"a": {"read.h": ""}, "b": {"unread.h": ""}, "c": {"read.h": "int c;"}}.items():
        place(files)
        hone("tune", "p.json", "-o", f"{store}.h5")
    hone("export", "a.h5", "b.h5", "--format", "csv")
    hone("merge", "a.h5", "b.h5", "-o", "a.h5")
    assert "the file read.h has changed" in hone("merge", "a.h5", "c.h5", "-o", "d.h5", code=2).stderr


def test_a_store_of_the_first_version_keeps_its_rows():
    shutil.copytree(SOURCE / "tests" / "fixtures" / "first_version", ".", dirs_exist_ok=True)
    hone("tune", "p.json", "-o", "new.h5")
    place({"tuning.h": "int exported;"})
    hone("merge", "p.h5", "new.h5", "-o", "both.h5")
    assert len(rows("both.h5")) >= 2
    Path("q.json").write_text(Path("p.json").read_text().replace("-O1", "-O3"))
    assert "compiler options" in hone("tune", "q.json", "-o", "p.h5", code=2).stderr
    place({"inc/w.h": "#define ONE (2 - 1)"})
    assert "the file inc/w.h has changed" in hone("tune", "p.json", code=2).stderr


@on_each_compiler
def test_a_definition_that_loses_no_value_is_accepted(compiler):
    head = """#include <hone/portable.h>
#ifndef HONE_UNROLL
#define P 7
#endif
#if !defined P || !kernel_tuner
#define P 7
#endif
#define WIDTH  32 /* as in the problem */
#define HALF 16
#define block_size_x 64
#if block_size_x != 64 || grid_size_x != 1
#error wrong size
#endif"""
    assert "warning" not in check(compiler, head, Defines={"HALF": 16})


@on_each_compiler
def test_a_definition_that_loses_a_value_is_refused(compiler):
    place({"h.h": "#ifndef H\n#define H\n#undef P\n#define P 1\n#endif"})
    assert "h.h:4: this redefines P" in check(compiler, '#include "h.h"', code=2)


@on_each_compiler
def test_a_declaration_of_a_parameter_is_explained_where_it_is_reached(compiler):
    head = "#ifndef P\nshort P = 1;\n#endif\n#if __LINE__ != 4\n#error\n#endif\nenum { Q = P == (int) P };"
    check(compiler, head + "\n#define LOG(text)\nLOG(P = 1)")
    assert ":8: this declares P" in check(compiler, head + "\nshort P = 1;", code=2)
    assert ":2: this declares P" in check(compiler, "void f(int a,\n int P);", code=2)


@on_each_compiler
@pytest.mark.parametrize(
    ("head", "message"),
    [
        ('#define H "h.h"\n#include H', "h.h:2: this redefines P"),
        ('#include "$HERE/h.h"', "h.h:2: this redefines P"),
        ('#define H "$HERE/h.h"\n#include H', ":2: a macro gives this header an absolute path"),
        ("#define S(x) #x\n#include S($HERE/h.h)", ":2: a macro gives this header an absolute path"),
    ],
)
def test_no_include_gets_past_the_copy(compiler, head, message):
    place({"h.h": "// no include_next\n#define P 1"})
    assert message in check(compiler, head, code=2)


@on_each_compiler
@pytest.mark.parametrize("name", ['"h.h"', "<h.h>"])
def test_no_header_comes_from_the_working_folder(compiler, name, monkeypatch):
    problem(f"#include {name}{ASSERTION}", compiler=compiler)
    place({"elsewhere/h.h": RIGHT})
    monkeypatch.chdir("elsewhere")
    assert "h.h" in hone("check", "../p.json", *COMPILERS[compiler][3], code=2).stderr


@pytest.mark.parametrize("front", ["", "#ifdef CONFIG\n#include CONFIG\n#endif\n"])
def test_opencl_finds_an_angled_name_beside_the_problem_in_the_copy(front):
    place({"h.h": RIGHT})
    hone("tune", problem(f"{front}#include <h.h>{ASSERTION}", compiler="opencl"))
    place({"h.h": f"#undef P\n#define P 1\n{RIGHT}"})
    assert "the file h.h has changed" in hone("tune", "p.json", code=2).stderr
    assert "h.h:2: this redefines P" in hone("check", "p.json", code=2).stderr


def test_opencl_takes_folders_with_spaces():
    place({"my library/w.h": RIGHT, "my temporary/keep": ""})
    problem("#include <w.h>" + ASSERTION, ["-isystem my library"], "opencl")
    hone("run", "p.json", env={"TMPDIR": "my temporary"})
    assert os.listdir("my library") == ["w.h"]


def test_a_single_run_reads_the_copy_and_keeps_relative_paths():
    place({"h.h": RIGHT, "i/v.h": ""})
    problem('#define H "h.h"\n#include H\n#include <v.h>', ["{FLAGS}"], "opencl")
    add_parameter({"Name": "FLAGS", "Values": ["-I i"], "Macro": False})
    hone("run", "p.json", env={"TMPDIR": ".."})
    place({"h.h": "#define P 1"})
    assert "h.h:1: this redefines P" in hone("run", "p.json", code=2).stderr


@pytest.mark.parametrize(
    ("head", "message"),
    [
        ("#define WIDTH 64", "k.c:1: this redefines WIDTH"),
        ("#define WIDTH(x) 32", "k.c:1: this redefines WIDTH"),
        (
            "#include <limits.h>\n#if defined INT_MAX && P == 2\n#undef P\n#define P 1\n#endif",
            "k.c:4: this redefines P",
        ),
    ],
)
def test_a_sweep_ends_at_a_lost_value(head, message):
    assert message in hone("tune", problem(head), code=2).stderr


def check_with_axis(compiler, head, options=(), code=0):
    axes = [{"Name": name, "Kind": "Runtime", "Values": [1]} for name in "MN"]
    write_json("p.json", {**json.loads(problem(head, options, compiler).read_text()), "Workloads": axes})
    return hone("check", "p.json", *COMPILERS[compiler][3], code=code).stderr


@pytest.mark.parametrize(
    ("head", "message"),
    [
        ("#if \\\n N > 1\n#endif", "k.c:1: this tests N, which is no macro because it is a Runtime axis"),
        ("#ifdef P\n#ifndef N\n#endif\n#endif", "k.c:2: this tests N"),
        ("#define TWICE (2 * N)\n#define F(x) (x * TWICE)\n#if 0\n#elif F(3)\n#endif", "k.c:4: this tests N"),
        ("#define BIG (ROWS > 4)\n#define ROWS N\n#if BIG\n#endif", "k.c:3: this tests N"),
        ("#if GIVEN > 4\n#endif", "k.c:1: this tests N"),
        ("#define ROWS N\n#ifndef ROWS\n#define ROWS 8\n#endif\n#if ROWS > 4\n#endif", "k.c:5: this tests N"),
        ('#define H "rows.h"\n#include H\n#if ROWS\n#endif', "k.c:3: this tests N"),
        ('#include "test.h"\n#include "rows.h"\n#include "test.h"', "test.h:1: this tests N"),
        ("#define M 1\n#if M + N\n#endif", "k.c:2: this tests N"),
    ],
)
def test_a_test_of_a_name_that_is_no_macro_is_refused_where_it_is_reached(head, message):
    place({"rows.h": "#define ROWS N", "test.h": "#if ROWS\n#endif"})
    assert message in check_with_axis("cc", head, ["-DGIVEN=N"], code=2)


@pytest.mark.parametrize(
    "head",
    [
        "#define TWICE (2 * N)\n#define F(N) N\n#if defined(TWICE) && F(1)\n#endif",
        "#ifndef N\n#define N 4\n#endif\n#if N\n#endif",
        "#if 1\n#elif N\n#endif",
        "#ifndef kernel_tuner\n#define BIG (N > 4)\n#endif\n#if BIG\n#endif",
        "#define ROWS N\n#undef ROWS\n#define ROWS 8\n#if ROWS != 8\n#error\n#endif",
        "#define ROWS N\n#define FIRST(a, b) a\n#if !FIRST(1, ROWS) || 'N' == 'T'\n#error\n#endif",
    ],
)
def test_a_test_that_reaches_no_such_name_is_accepted(head):
    check_with_axis("cc", head)


@on_each_compiler
def test_the_compiler_decides_where_a_tests_macros_lead(compiler):
    head = """#ifdef FIXED
#define ROWS 8
#else
#define ROWS N
#endif
#if 0
#elif ROWS < 4
#error too few
#elif ROWS < 16
#if ROWS == 8
#define FOUND 1
#endif
#else
#error too many
#endif
#if __LINE__ != 16
#error wrong line
#endif
enum { N };"""
    strict = ["-Wall -Wextra -Werror"] if compiler == "cc" else []
    assert "warning" not in check_with_axis(compiler, head + ASSERTION, ["-DFIXED", *strict])
    assert check_with_axis(compiler, head, code=2).endswith(
        ":7: this tests N, which is no macro because it is a Runtime axis; pass it as an argument, or make its Kind "
        "Constant\n"
    )
    assert "this tests" not in check_with_axis(compiler, head + "\nunknown_a a;", ["-DFIXED"], code=2)


@on_each_compiler
def test_messages_point_into_the_users_files(compiler):
    shifted = "#if 0\n#define block_size_x 1\n#endif\n#define block_size_y \\\n 1\n"
    place({"inc/h.h": shifted + "unknown_a a;"})
    log = check(compiler, f"#include <h.h>\n{shifted}unknown_b b;", ["-Iinc"], code=2).replace("(", ":")
    assert "inc/h.h:6" in log
    assert f"{COMPILERS[compiler][0]}:7" in log


def test_a_parameter_may_hold_several_options():
    problem(ASSERTION + "\nint a[SIZE];", ["{FLAGS}"])
    add_parameter({"Name": "FLAGS", "Values": ["-O1 -D FOUND -DSIZE=1 + 1"], "Macro": False})
    hone("check", "p.json")
