"""The cache of binaries: what it serves, and what it must not. `hone compile` tells which, and a sweep proves it."""

import functools
import os
import resource
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from fake_node import problem
from harness import CASES, finish, hone, hone_json, need_module, rows, start

PLAIN = {"CC": "cc"}


def counts(path="p.json", *options, env=None, **keys):
    """(compiled, cached, failed)"""
    found = hone_json("compile", path, *options, env={**PLAIN, **(env or {})}, **keys)
    return found["compiled"], found["cached"], found["failed"]


def cache_files():
    return [path for path in Path(os.environ["HONE_CACHE_DIR"]).rglob("*") if path.is_file()]


def write(path, text, mode=0o644):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)
    Path(path).chmod(mode)


def wrapper(body):
    """A compiler that runs `body` whenever it makes a library."""
    write("wrapper", f'#!/bin/bash\nif [[ $* == *-shared* ]]; then {body}; fi\nexec cc "$@"\n', 0o755)
    return {"CC": str(Path("wrapper").resolve())}


def test_a_sweep_compiles_nothing_that_was_compiled_ahead_also_from_another_folder():
    write("reference.c", "void right(float *out, const float *in) { for (int i = 64; i--;) out[i] = 2 * in[i]; }\n")
    write("inc/step.h", "#if ID == 2\n#error not this one\n#endif\n")
    reference = {"KernelName": "right", "KernelFile": "reference.c"}
    problem(3, top='#include "inc/step.h"', expected=False, ReferenceKernel=reference)
    shutil.copytree(".", "moved", ignore=shutil.ignore_patterns("moved"))
    env = wrapper(f"echo >> {Path.cwd()}/calls")
    assert counts(env=env) == (2, 0, 1)
    Path("calls").unlink()
    hone("tune", "moved/p.json", "-o", "p.h5", env=env)
    assert not Path("calls").exists()
    found = {row["ID"]: row for row in rows("p.h5")}
    assert [found[i]["status"] for i in range(3)] == ["ok", "ok", "compile_error"]
    assert found[2]["message"].startswith("moved/inc/step.h:2")
    hone("tune", "p.json", "--fresh", "--no-cache", env=env)
    assert Path("calls").exists()


def test_voters_are_compiled_ahead_also_beyond_the_part_that_was_asked_for():
    problem(12, expected=False)
    env = wrapper(f"echo >> {Path.cwd()}/calls")
    assert counts("p.json", "--set", "ID=0", env=env) == (1, 0, 0)
    Path("calls").write_text("")
    hone("tune", "p.json", "--max-evals", 1, env=env)
    assert len(Path("calls").read_text()) == (rows("p.h5")[0]["compile_ms"] > 0)


def test_another_number_of_threads_needs_no_compile():
    problem(1, "\n#pragma omp parallel\nout[0] = 2;", CompilerOptions=["-fopenmp"])
    assert counts(env={"OMP_NUM_THREADS": "1"}) == (1, 0, 0)
    assert counts(env={"OMP_NUM_THREADS": "2"}) == (0, 1, 0)


def test_no_cache_writes_nothing_and_the_default_folder_is_private():
    problem(1)
    assert counts("p.json", "--no-cache") == (1, 0, 0)
    assert not Path(os.environ["HONE_CACHE_DIR"]).exists()
    counts(env={"HONE_CACHE_DIR": "", "XDG_CACHE_HOME": str(Path("xdg").resolve())})
    made = [Path("xdg/hone"), *Path("xdg/hone").rglob("*")]
    assert any(path.is_file() for path in made) and not any(path.stat().st_mode & 0o077 for path in made)


def keep_size_and_time():
    before = Path("second/value.h").stat()
    write("second/value.h", "#define VALUE 2\n")
    os.utime("second/value.h", ns=(before.st_atime_ns, before.st_mtime_ns))


CHANGES = {
    "own header": lambda: write("own.h", "#define OWN 2\n"),
    "library header": keep_size_and_time,
    "shadowing header": lambda: write("first/value.h", "#define VALUE 2\n"),
    "header that is asked for": lambda: write("second/extra/more.h", ""),
}
LIBRARY = "#include <value.h>\n#if __has_include(<extra/more.h>)\n#define MORE\n#endif\n"


@pytest.mark.parametrize(
    ("module", "language", "arch"),
    [
        ("cc", "C", []),
        ("nvrtc", "CUDA", ["--arch", "sm_90"]),
        ("hiprtc", "HIP", ["--arch", "gfx90a"]),
        ("opencl", "OpenCL", []),
    ],
)
def test_what_the_compiler_read_or_would_now_read_counts(module, language, arch):
    need_module(module)
    write("own.h", "#define OWN 1\n")
    write("first/library.h", LIBRARY)
    write("second/value.h", "#define VALUE 1\n")
    write("second/extra/other.h", "")
    sizes = {} if language == "C" else {"LocalSize": {"X": "1"}, "GlobalSize": {"X": "1"}}
    problem(1, Language=language, CompilerOptions=["-isystem first", "-isystem second"], **sizes)
    head = {"C": "void twice(float *out", "OpenCL": "kernel void twice(global float *out"}
    kernel = head.get(language, 'extern "C" __global__ void twice(float *out')
    write("p.c", f'#include "own.h"\n#include <library.h>\n{kernel}) {{ *out = OWN + VALUE; }}\n')
    assert counts("p.json", *arch) == (1, 0, 0)
    write("first/unrelated.h5", "")
    assert counts("p.json", *arch) == (0, 1, 0)
    for name, change in CHANGES.items():
        change()
        assert counts("p.json", *arch) == (1, 0, 0), name
    assert counts("p.json", *arch) == (0, 1, 0)


def test_a_header_that_no_option_leads_to_counts_and_so_does_the_architecture():
    need_module("nvrtc")
    problem(1, Language="CUDA", CompilerOptions=["-isystem library"], LocalSize={"X": "1"}, GlobalSize={"X": "1"})
    write("p.c", '#include <library.h>\nextern "C" __global__ void twice(float *out) { *out = VALUE; }\n')
    with tempfile.TemporaryDirectory(dir="/dev/shm") as elsewhere:  # the rest of /dev is no input
        write("library/library.h", f'#include "{elsewhere}/value.h"\n')
        for value, arch in [(1, "sm_90"), (2, "sm_90"), (2, "sm_80")]:
            write(f"{elsewhere}/value.h", f"#define VALUE {value}\n")
            assert counts("p.json", "--arch", arch) == (1, 0, 0)


def test_a_header_that_hiprtc_would_now_find_by_a_variable_counts():
    need_module("hiprtc")
    problem(1, Language="HIP", LocalSize={"X": "1"}, GlobalSize={"X": "1"})
    write("p.c", '#include <value.h>\nextern "C" __global__ void twice(float *out) { *out = VALUE; }\n')
    env = {"CPATH": f"{Path.cwd()}/first:{Path.cwd()}/second"}
    for value, folder in enumerate(["second", "first"]):
        write(f"{folder}/value.h", f"#define VALUE {value}\n")
        assert counts("p.json", "--arch", "gfx90a", env=env) == (1, 0, 0)


def test_the_compiler_and_its_environment_count():
    write("a/value.h", "")
    write("b/value.h", "")
    write("flags", "-DA")
    write("wrapper", f'#!/bin/sh\nexec cc $(cat {Path.cwd()}/flags) "$@"\n', 0o755)
    problem(1, top="#include <value.h>")
    env = {"CC": str(Path("wrapper").resolve()), "CPATH": str(Path("a").resolve())}
    assert counts(env=env) == (1, 0, 0)
    assert counts(env={**env, "UNRELATED": "1"}) == (0, 1, 0)
    write("flags", "-DB")
    assert counts(env=env) == (1, 0, 0)
    write("wrapper", Path("wrapper").read_text() + "# another release\n", 0o755)
    assert counts(env=env) == (1, 0, 0)
    assert counts(env={**env, "CPATH": str(Path("b").resolve())}) == (1, 0, 0)


@pytest.mark.parametrize("top", ["const char *when = __TIME__;", 'asm(".data; .incbin \\"p.json\\"; .text");'])
def test_what_cannot_be_tracked_is_not_kept(top):
    problem(1, top=top)
    assert "could not be kept" in hone("compile", "p.json", env=PLAIN).stderr
    assert counts() == (1, 0, 0)


def test_a_header_that_changes_during_the_compile_is_not_kept():
    write("library/value.h", "#define VALUE 1\n")
    problem(1, top="#include <value.h>", CompilerOptions=["-isystem library"])
    env = wrapper(f'if [[ $* == *-isystem* ]]; then cc "$@"; echo >> {Path.cwd()}/library/value.h; exit; fi')
    assert counts(env=env) == counts(env=env) == (1, 0, 0)


@pytest.mark.parametrize(
    "mishap",
    ["echo 'p.c:1:1: error: Killed signal terminated program cc1' >&2; exit 1", "echo p.c >&2; exit 1", "sleep 9"],
)
def test_a_failure_of_the_node_is_not_kept(mishap):
    problem(2, "out[0] += 0 * ID;")
    env = wrapper(f'if [[ $SICK ]] && grep -q "define ID 1" "$TMPDIR"/hone_kernel.c; then {mishap}; fi')
    limit = ["--compile-timeout", 3] if "sleep" in mishap else []
    assert counts("p.json", *limit, env={**env, "SICK": "1"})[2] >= 1
    assert counts(env=env)[2] == 0


def test_a_damaged_cache_only_costs_time_and_mends():
    problem(3, "out[0] += 0 * ID;")
    counts()
    for damage in (lambda data: data[: len(data) // 2], lambda data: data[:-20] + bytes([data[-20] ^ 1]) + data[-19:]):
        for path in cache_files():
            path.write_bytes(damage(path.read_bytes()))
        assert counts() == (3, 0, 0)
        assert counts() == (0, 3, 0)


def test_an_unusable_cache_only_costs_time():
    problem(1)
    write("file", "")
    assert "cannot open the cache" in hone("compile", "p.json", env={"HONE_CACHE_DIR": "file/cache"}).stderr
    counts()
    next(Path(os.environ["HONE_CACHE_DIR"]).iterdir()).chmod(0o777)
    assert counts() == (1, 0, 0)
    assert "HONE_CACHE_SIZE" in hone("compile", "p.json", code=2, env={"HONE_CACHE_SIZE": "big"}).stderr


def test_a_limit_on_file_sizes_ends_no_compiler():
    need_module("nvrtc")
    limit = functools.partial(resource.setrlimit, resource.RLIMIT_FSIZE, (4096, 4096))
    assert "compiled" in hone("check", CASES / "cuda" / "template.json", "--arch", "sm_90", preexec_fn=limit).stdout


def test_writers_at_once_stay_within_the_size():
    problem(24, "out[0] += 0 * ID;")
    env = {**PLAIN, "HONE_CACHE_SIZE": "384K"}
    for process in [start("compile", "p.json", "--json", env=env) for _ in range(2)]:
        assert '"failed": 0' in finish(process).stdout
    assert 0 < sum(path.stat().st_size for path in cache_files()) <= 384 << 10


def test_a_library_that_would_now_be_linked_counts():
    def make(path, value):
        write("value.c", f"int value(void) {{ return {value}; }}\n")
        Path(path).parent.mkdir(exist_ok=True)
        subprocess.run(["cc", "-fPIC", "-c", "value.c"], check=True)
        tool = ["ar", "rcs"] if path.endswith(".a") else ["cc", "-shared", "-o"]
        subprocess.run([*tool, path, "value.o"], check=True)

    Path("first").mkdir()
    options = ["-Lfirst", "-Lsecond", "-lvalue", f"-Wl,-rpath,{Path.cwd()}/second"]
    problem(1, "out[0] += 0 * value();", top="int value(void);", CompilerOptions=options)
    for value, path in enumerate(["second/libvalue.a", "second/libvalue.a", "second/libvalue.so", "first/libvalue.a"]):
        make(path, value)
        assert counts() == (1, 0, 0), path
    assert counts() == (0, 1, 0)


def test_binaries_of_a_batch_share_their_image_and_follow_their_library():
    need_module("nvrtc")
    write("library/value.h", "#pragma once\n#include <cuda_fp16.h>\n#define VALUE 1\n")
    problem(40, Language="CUDA", CompilerOptions=["-isystem library"], LocalSize={"X": "1"}, GlobalSize={"X": "1"})
    write("p.c", '#include <value.h>\nextern "C" __global__ void twice(float *out) { *out = VALUE + ID; }\n')
    arguments = ["p.json", "--arch", "sm_90", "-j", 1]
    assert counts(*arguments) == (40, 0, 0)
    assert sum(b"\x7fELF" in path.read_bytes() for path in cache_files()) < 20
    assert counts(*arguments) == (0, 40, 0)
    write("library/value.h", Path("library/value.h").read_text().replace("VALUE 1", "VALUE 2"))
    assert counts(*arguments) == (40, 0, 0)


def test_a_second_run_compiles_nothing_until_its_source_or_folder_changes():
    write("inc/step.h", "#define STEP 1\n")
    problem(1, top='#include "inc/step.h"')
    shutil.copytree(".", "moved", ignore=shutil.ignore_patterns("moved"))
    env = wrapper(f"echo >> {Path.cwd()}/calls")

    def compiles(*options, **keys):
        Path("calls").write_text("")
        hone("run", "p.json", "--once", *options, env=env, **keys)
        return len(Path("calls").read_text())

    assert [compiles(), compiles(), compiles("--no-cache"), compiles(cwd="moved")] == [2, 0, 2, 1]
    write("inc/step.h", "#define STEP 2\n")
    assert compiles() == 1
