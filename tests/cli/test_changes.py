"""A resume keeps the rows through every change that cannot alter the code, and through no other."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import hone, hone_json, rows, table, write_json
from kernel_files import place, problem

on_cpu_compilers = pytest.mark.parametrize("compiler", ["cc", "opencl"])


def keeps_rows(**options):
    return hone_json("tune", "p.json", **options)["evaluated"] == 0


def refusal(*arguments, **options):
    before = Path("p.h5").read_bytes()
    said = hone("tune", "p.json", *arguments, code=2, **options).stderr
    assert Path("p.h5").read_bytes() == before
    return said


def build_library(path, value, *options):
    Path(path).parent.mkdir(exist_ok=True)
    place({"work.c": f"int work(void) {{ return {value}; }}"})
    if path.endswith(".a"):
        subprocess.run(["cc", "-fPIC", "-c", "work.c"], check=True)
        subprocess.run(["ar", "rcsD", path, "work.o"], check=True)
    else:
        subprocess.run(["cc", "-fPIC", "-shared", "work.c", "-o", path, *options], check=True)


CALLS_WORK = "int work(void);\nint call(void) { return work(); }"

HARMLESS = {
    "a comment": ("/* one */ int a;", "// two\n/* three\n */ int a; // four"),
    "layout": ("int f(int*a){return a[0]=-a[1]+1;}", "int\nf(int *a)\n{\n\treturn a[0] = -a[1] + 1;\n}"),
    "a directive's layout": ("#if 1\n#define A 1 + 2\n#endif", "#  if 1 // yes\n#  define A \\\n  1 + 2\n#  endif"),
    "spaces in directives": (
        "#include<stdlib.h>\n#if P==1\n#define I(a,b) a+b*1.e+5\n#endif",
        "#include <stdlib.h>\n#if P == 1\n#define I(a, b) a + b * 1.e+5\n#endif",
    ),
    "a break before a member": ("struct { int b; } s;\nint *a = &s.b;", "struct { int b; } s;\nint* a = &s\n  .b;"),
    "the application's part": ("#ifndef kernel_tuner\nint a;\n#endif", "#ifndef kernel_tuner\nint b;\n#endif"),
    "a new part for the application": ("int a;\nint b;", "int a;\n#ifndef kernel_tuner\nint c;\n#endif\nint b;"),
    "a part that goes": ("#if 0\ndon't\n#endif\n#if P\nint a;\n#endif", "#if P\nint a;\n#endif"),
    "a branch of no stored row": ("#if P < 3\nint a;\n#else\nint b;\n#endif", "#if P < 3\nint a;\n#else\n#endif"),
    "inside a guard": ("#ifndef G\n#define G\n#if P > 2\nint a;\n#endif\n#endif", "#ifndef G\n#define G\n#endif"),
    "lines that only the application counts": (
        "#define L __LINE__\n#ifndef kernel_tuner\nint a = L;\n#endif",
        "\n#define L __LINE__\n#ifndef kernel_tuner\nint a = L;\n#endif",
    ),
}
REAL = {
    "a value": ("int a = 1;", "int a = 2;"),
    "a space between signs": ("int f(int a) { return - -a; }", "int f(int a) { return --a; }"),
    "a space in a name": ("#define a\nint a b;", "#define a\nint ab;"),
    "a space in a string": ('char s[] = "a b";', 'char s[] = "a  b";'),
    "a comment in a string": ('char s[] = "/* a */";', 'char s[] = "/* b */";'),
    "a raw string": ('char s[] = R"(\n// a\n)";', 'char s[] = R"(\n// b\n)";'),
    "a space before a macro's parenthesis": ("#define F(a) a", "#define F (a) a"),
    "a comment that swallows a line": ("// a\nint a;", "// a \\ \nint a;"),
    "the end of a directive": ("#define A \\\nint a;", "#define A\nint a;"),
    "a line that is counted": (
        "#define L __LINE__\n#define M L\nint a = M;",
        "#define L __LINE__\n#define M L\n\nint a = M;",
    ),
    "the branch of one row": ("#if P == 2\nint a;\n#endif", "#if P == 2\nint b;\n#endif"),
    "a test": ("#if P > 1\nint a;\n#endif", "#if P > 2\nint a;\n#endif"),
    "a new branch": ("#if P > 2\nint a;\n#endif", "#if P > 2\nint a;\n#else\nint b;\n#endif"),
    "code that is switched off": ("int a;", "#if 0\nint a;\n#endif"),
    "a test that moves": ("#ifdef A\nint a;\n#endif\n#define A", "#define A\n#ifdef A\nint a;\n#endif"),
    "two tests that change places": (
        "#ifdef A\nint a;\n#endif\n#if 1\n#define A\n#endif",
        "#if 1\n#define A\n#endif\n#ifdef A\nint a;\n#endif",
    ),
}


@pytest.mark.parametrize("edit", HARMLESS)
def test_an_edit_that_cannot_change_the_code_keeps_the_rows(edit):
    before, after = HARMLESS[edit]
    hone("tune", problem(before))
    problem(after)
    assert keeps_rows()


@pytest.mark.parametrize("edit", REAL)
def test_an_edit_that_can_is_refused(edit):
    before, after = REAL[edit]
    hone("tune", problem(before))
    problem(after)
    assert "the file k.c has changed, so" in refusal()


@on_cpu_compilers
@pytest.mark.parametrize("folder", ["s", "my library", "../outside"])
def test_a_librarys_header_counts_as_far_as_it_was_read(compiler, folder, monkeypatch):
    Path("inner").mkdir()
    monkeypatch.chdir("inner")
    place({f"{folder}/{name}.h": "typedef int t;" for name in ("one", "three")})
    place({f"{folder}/lib.h": '#if P == 1\n#include "one.h"\n#elif P == 3\n#include "three.h"\n#endif'})
    hone("tune", problem("#include <lib.h>", [f"-isystem {folder}"], compiler), "--strategy", "exhaustive")
    place({f"{folder}/three.h": "typedef long t;", f"{folder}/one.h": "typedef  int t; // a comment"})
    assert keeps_rows()
    place({f"{folder}/one.h": "typedef long t;"})
    assert "one.h has changed, so" in refusal()


@pytest.mark.parametrize(
    ("options", "file"),
    [
        (["util.c", "other.c"], "util.h"),
        (["util.c"], "util.c"),
        (["$HERE/util.c"], "util.c"),
        (["-MMD", "-MP", "-MTk", "-isystem", "inc", "inner.c"], "inc/inner.h"),
        (["-Iinc", "inner.c"], "inc/inner.h"),
        (["-idirafter", "$HERE/inc", "-imacros", "inner.h"], "inc/inner.h"),
    ],
)
def test_every_source_that_the_compiler_reads_counts(options, file):
    files = {"util.c": '#include "util.h"', "util.h": "int a;", "other.c": "int b;"}
    files |= {"inner.c": "#include <inner.h>\nint c;", "inc/inner.h": "#define A"}
    place(files)
    tuned = hone_json("tune", problem("", [word.replace("$HERE", os.getcwd()) for word in options]))
    assert tuned["counts"]["ok"] == 2
    place({file: files[file] + "\n/* a comment */"})
    assert keeps_rows()
    place({file: files[file] + "\n#define B"})
    assert f"the file {file} has changed" in refusal()


ONE_OR_TWO = "#if P == 1\n#include <one.h>\n#else\n#include <two.h>\n#endif"


@on_cpu_compilers
@pytest.mark.parametrize(
    ("library", "change", "message"),
    [
        (ONE_OR_TWO, {"b/one.h": "typedef long t;"}, "b/one.h has changed"),
        (ONE_OR_TWO, {"b/two.h": "typedef long t;"}, "b/two.h has changed"),
        (ONE_OR_TWO, {"a/one.h": "typedef long t;"}, "a/one.h has taken the place of b/one.h"),
        (ONE_OR_TWO, {"a/two.h": "typedef long t;"}, "a/two.h has taken the place of b/two.h"),
        ("#if __has_include(<new.h>)\n#include <new.h>\n#endif", {"b/new.h": ""}, "depends on b/new.h too"),
    ],
)
def test_each_row_must_read_what_it_read_before(compiler, library, change, message):
    place({"a/lib.h": library, "b/one.h": "typedef int t;", "b/two.h": "typedef int t;"})
    hone("tune", problem("#include <lib.h>", ["-isystem a", "-isystem b"], compiler))
    place(change)
    assert message in refusal()


def test_a_header_that_was_missing_may_be_installed_for_a_retry():
    place({"s/lib.h": "#if P == 2\n#include <two.h>\n#endif"})
    assert hone_json("tune", problem("#include <lib.h>", ["-isystem s"]))["counts"]["compile_error"] == 1
    assert keeps_rows()
    place({"s/two.h": ""})
    assert hone_json("tune", "p.json", "--retry", "compile_error")["counts"]["ok"] == 2


def test_a_file_of_options_counts():
    place({"options": "-DA=1"})
    hone("tune", problem("", ["@options"]))
    place({"options": "-DA=2"})
    assert "the file options has changed" in refusal()


@pytest.mark.parametrize("library", ["lib/libwork.a", "lib/libwork.so"])
def test_a_linked_library_counts_by_its_content(library):
    build_library(library, 1)
    options = ["-Llib", "-lwork", f"-Wl,-rpath,{os.getcwd()}/lib"]
    assert hone_json("tune", problem(CALLS_WORK, options))["counts"]["ok"] == 2
    build_library(library, 1)
    assert keeps_rows()
    build_library(library, 2)
    assert f"the file {library} has changed" in refusal()


def test_the_library_that_is_loaded_counts_and_not_only_the_one_that_is_linked():
    for folder, value in (("lib", 1), ("same", 1), ("newer", 2)):
        build_library(f"{folder}/libwork.so", value)

    def loading_from(folder):
        return {"LD_LIBRARY_PATH": f"{os.getcwd()}/{folder}:{os.environ.get('LD_LIBRARY_PATH', '')}".rstrip(":")}

    hone("tune", problem(CALLS_WORK, ["-Llib", "-lwork"]), env=loading_from("lib"))
    assert keeps_rows(env=loading_from("same"))
    assert "the file newer/libwork.so" in refusal(env=loading_from("newer"))


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_header_that_the_compiler_now_finds_elsewhere_counts_by_its_content(compiler, monkeypatch):
    if not shutil.which(compiler):
        pytest.skip(f"there is no {compiler}")
    monkeypatch.setenv("CC", compiler)
    place({"a/w.h": "int a;", "same/w.h": "int a;", "b/w.h": "int b;"})
    hone("tune", problem("#include <w.h>"), env={"CPATH": "a"})
    assert "the file b/w.h has taken the place of a/w.h" in refusal(env={"CPATH": "b:a"})
    shutil.rmtree("a")
    assert keeps_rows(env={"CPATH": "same:b"})


def test_the_problems_folder_may_move(monkeypatch):
    Path("first").mkdir()
    monkeypatch.chdir("first")
    place({"s/w.h": "int a;"})
    build_library("lib/libwork.a", 1)
    hone("tune", problem("#include <w.h>\n" + CALLS_WORK, ["-isystem s", "-Llib", "-lwork"]))
    shutil.copytree(".", "../second")
    place({"s/w.h": "int b;"})
    monkeypatch.chdir("../second")
    assert keeps_rows()
    place({"s/w.h": "int b;"})
    assert "the file s/w.h has changed" in refusal()


def test_the_compiler_counts_by_what_it_is_told():
    def wrapper(options):
        place({"wrapper": f'#!/bin/sh\nexec cc {options} "$@"'})
        os.chmod("wrapper", 0o755)
        return {"CC": os.path.abspath("wrapper")}

    hone("tune", problem(""), env={"CC": "cc"})
    assert "$CC has changed from `cc` to `cc -DA`" in refusal(env={"CC": "cc -DA"})
    assert keeps_rows(env=wrapper(""))
    assert "$CC" in refusal(env=wrapper("-funroll-loops"))


OPENMP = "#include <omp.h>\nint threads(void) { return omp_get_max_threads(); }"


def test_the_threads_count_only_for_a_kernel_that_has_them(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    cores = len(os.sched_getaffinity(0))
    hone("tune", problem(""))
    assert keeps_rows(env={"OMP_NUM_THREADS": str(cores + 1)})
    hone("tune", problem(OPENMP, ["-fopenmp"]), "--fresh")
    assert keeps_rows(env={"OMP_NUM_THREADS": str(cores)})
    assert f"from `{cores}` to `{cores + 1}`" in refusal(env={"OMP_NUM_THREADS": str(cores + 1)})
    assert "$OMP_SCHEDULE has changed" in refusal(env={"OMP_SCHEDULE": "dynamic"})


def test_a_gpus_library_counts_only_if_it_is_loaded_and_has_no_threads():
    build_library("lib/libcublas.so", 1)
    build_library("lib/libcufft.so", 1)
    options = ["-Llib", "-Wl,--as-needed", "-lcublas", "-lcufft", f"-Wl,-rpath,{os.getcwd()}/lib"]
    hone("tune", problem(CALLS_WORK, options), env={"OMP_NUM_THREADS": "1"})
    build_library("lib/libcufft.so", 2)
    assert keeps_rows(env={"OMP_NUM_THREADS": "2"})
    build_library("lib/libcublas.so", 2)
    assert "the file lib/libcublas.so has changed" in refusal()


def test_the_threads_of_a_reference_do_not_count():
    place({"reference.c": OPENMP + "\nvoid reference(int *y) { *y = threads() > 0; }"})
    reference = {"KernelFile": "reference.c", "KernelName": "reference", "CompilerOptions": ["-fopenmp"]}
    problem("", ReferenceArguments=[], ReferenceKernel=reference)
    hone("tune", "p.json", "--max-evals", 1, env={"OMP_NUM_THREADS": "1"})
    assert hone_json("tune", "p.json", env={"OMP_NUM_THREADS": "2"})["counts"]["ok"] == 2


def test_ranks_that_differ_end_the_sweep():
    place({"by_rank": '#!/bin/sh\nexec cc -DRANK=${OMPI_COMM_WORLD_RANK:-$PMI_RANK} "$@"'})
    os.chmod("by_rank", 0o755)
    different = {"CC": os.path.abspath("by_rank")}
    said = hone("tune", problem("", values=range(1, 41)), ranks=2, env=different, code=2).stderr
    assert "cannot be compared with another rank's" in said


def test_stores_with_different_dependencies_do_not_merge():
    problem("#include <w.h>", ["-isystem s"])
    for store, text in {"a": "int a;", "b": "int a; // again", "c": "int c;"}.items():
        place({"s/w.h": text})
        hone("tune", "p.json", "-o", f"{store}.h5")
    hone("merge", "a.h5", "b.h5", "-o", "both.h5")
    assert "s/w.h" in [dependency["name"] for dependency in table("both.h5", "problem/dependencies")]
    assert "the file s/w.h has changed" in hone("merge", "both.h5", "c.h5", "-o", "x.h5", code=2).stderr


def edit_in_mid_sweep(file, new_text):
    """The first configuration that runs saves the edit, and one that has been compiled with it gives a wrong output."""
    place({"s/w.h": "#define Y 1", "edited": new_text})
    save = f'rename("{os.getcwd()}/edited", "{os.getcwd()}/{file}")'
    problem("", ["-isystem s"], values=range(1, 25))
    place({"k.c": f"#include <stdio.h>\n#include <w.h>\nvoid k(int *y) {{ {save}; *y = Y * (P > 0); }}"})


def test_an_edit_in_mid_sweep_reaches_no_row():
    edit_in_mid_sweep("s/w.h", "#define Y 2")
    assert "s/w.h has changed during the sweep" in hone("tune", "p.json", "--jobs", 1, code=1).stderr
    place({"s/w.h": "#define Y 1"})
    assert hone_json("tune", "p.json")["counts"]["ok"] == 24


def test_an_edit_to_the_compilers_wrapper_in_mid_sweep_ends_it():
    place({"wrapper": '#!/bin/sh\nexec cc "$@"'})
    edit_in_mid_sweep("wrapper", '#!/bin/sh\nexec cc -O0 "$@"')
    for script in ("wrapper", "edited"):
        os.chmod(script, 0o755)
    said = hone("tune", "p.json", "--jobs", 1, env={"CC": os.path.abspath("wrapper")}, code=1).stderr
    assert "wrapper has changed during the sweep" in said


def test_a_folders_link_that_moves_in_mid_sweep_reaches_no_row():
    edit_in_mid_sweep("s", "->v2")
    os.rename("s", "v1")
    place({"s": "->v1", "v2/w.h": "#define Y 2"})
    assert "/s has changed during the sweep" in hone("tune", "p.json", "--jobs", 1, code=1).stderr
    assert {row["status"] for row in rows("p.h5")} <= {"ok"}


def test_an_edit_that_is_undone_during_a_compile_reaches_no_row():
    place({"s/w.h": "int a;"})
    script = """#!/bin/sh
        if echo "$*" | grep -q shared && grep -q 'define P 3' "$TMPDIR/hone_kernel.c" && mkdir once; then
            cp s/w.h kept; echo '#error edited' >s/w.h; cc "$@"; status=$?; cat kept >s/w.h; exit $status
        fi 2>/dev/null
        exec cc "$@"
    """
    place({"editing": script})
    os.chmod("editing", 0o755)
    path = problem("#include <w.h>", ["-isystem s"], values=[1, 2, 3])
    assert hone_json("tune", path, "--jobs", 1, env={"CC": os.path.abspath("editing")})["counts"]["ok"] == 3
    assert Path("once").exists()


def test_a_comment_may_be_edited_in_mid_sweep():
    edit_in_mid_sweep("s/w.h", "#define Y 1 // a comment")
    assert hone_json("tune", "p.json", "--jobs", 1)["counts"]["ok"] == 24
    assert not Path("edited").exists()


def test_a_fresh_search_starts_from_what_the_old_store_knew():
    def record(scale):
        times = {p: scale * (1 + (p * 7919 + 13) % 500) or "CompilationFailedConfig" for p in range(500)}
        cache = {f"{p},32": {"P": p, "WIDTH": 32, "time": time} for p, time in times.items()}
        keys = {"tune_params_keys": ["P", "WIDTH"], "tune_params": {"P": list(range(500)), "WIDTH": [32]}}
        return write_json("r.json", {"device_name": "d", "kernel_name": "k", **keys, "cache": cache})

    hone("tune", "--replay", record(1), "-o", "p.h5")
    hone("tune", "--replay", record(0), "-o", "p.h5", "--fresh", "--max-evals", 3, code=1)  # a typo
    hone("tune", "--replay", record(3), "-o", "p.h5", "--fresh", "--max-evals", 3)
    assert min(row["time_ms"] for row in rows("p.h5")) == 3
    assert len(rows("p.h5")) == 3 and len(rows("p.old-1.h5")) == 500
