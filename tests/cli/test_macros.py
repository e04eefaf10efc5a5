"""`hone export --format defines` and `--format flags`: programs are built with what they write."""

import shlex
import shutil
import subprocess
from pathlib import Path

import h5py
import pytest
from harness import BUILD, hone, hone_json, need_module, rows, write_json
from problems import expect, problem, vector

OUTPUT = [vector("y", 4, "WriteOnly")]
ONE_BLOCK = {"LocalSize": 1, "GlobalSize": 1}


def run(*command, code=0):
    if not shutil.which(command[0]):
        pytest.skip(f"there is no {command[0]}")
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (result.returncode != 0) == code, result.stderr
    return result


def store(*models, path="p.h5"):
    """Of p.json. Each model is (name, architecture, time as an expression)."""
    run(BUILD / "bin" / "make_up_store", path, "p.json", "complete", *(word for model in models for word in model))


def export(format, *options, **more):
    return hone("export", "p.h5", "--format", format, *options, **more)


def build_and_run(*options, compiler="gcc", source="k.c"):
    run(compiler, "-Wall", "-Werror", *options, source, "-o", "program")
    return run("./program").stdout


def expand(text, *options, code=0):
    """What the preprocessor makes of a text after tuned.h, or its errors."""
    Path("probe.c").write_text(f'#include "tuned.h"\n{text}\n')
    result = run("gcc", "-E", "-P", "-Wall", "-Wundef", "-Werror", *options, "probe.c", code=code)
    return result.stderr if code else " ".join(result.stdout.replace("enum { FACTOR = 3 };", "").split())


PROGRAM = r"""
#define TEXT_(...) #__VA_ARGS__
#define TEXT(...) TEXT_(__VA_ARGS__)
#include <stdio.h>
void k(float *y) { y[0] = 1; }
int main(void)
{
#if BACKWARDS && FIXED
    printf("backwards ");
#endif
#ifdef __OPTIMIZE_SIZE__
    printf("small ");
#endif
    printf("%s %g %d %d %s %d", TEXT(KIND), RATIO, TWICE, WIDTH, TEXT(PAIR), p_tuned_printf);
}
"""


def write_program(kinds):
    parameters = {
        "BACKWARDS": [False, True],
        "KIND": kinds,
        "RATIO": [0.5, 1e-9],
        "SIZE": [1, 2],
        "LEVEL": ["-O1", "-Os -g"],
        "printf": {"Values": [7, 8], "Macro": False},
    }
    options = ["{LEVEL}", "-DWIDTH={SIZE}0", "-fno-builtin", "-DFIXED", "-Iinclude", "-lm"]
    problem(PROGRAM, OUTPUT, parameters, CompilerOptions=options, Defines={"TWICE": "2 * SIZE", "PAIR": "[SIZE]"})
    store(("Xeon */", "x86_64", "30 - BACKWARDS - (KIND != 'a') + RATIO - SIZE - (LEVEL != '-O1') - printf"))


def test_flags_and_the_header_build_the_winner():
    write_program(["a", "b"])
    flags = export("flags")
    assert (flags.stdout, flags.stderr.count("warning")) == (
        "-Dp_tuned_printf=8 -DBACKWARDS=1 -DKIND=b -DRATIO=1e-09 -DSIZE=2 -DTWICE=4 -DPAIR=2 "
        "-Os -g -DWIDTH=20 -fno-builtin -DFIXED\n",
        1,  # that there was no playoff
    )
    assert build_and_run(*flags.stdout.split()) == "backwards small b 1e-09 4 20 2 8"
    for _ in range(2):
        assert "compile with -Os -g;" in export("defines", "-o", "tuned.h").stderr
    assert build_and_run("-include", "tuned.h", "-include", "tuned.h") == "backwards b 1e-09 4 20 2 8"
    assert "does not overwrite" in export("flags", "-o", "k.c", code=2).stderr


def test_text_stays_text_in_a_shell_make_cmake_and_a_file():
    kind = r"""f<long long, 2>("*/ \\n $HOME `id`", '"')"""
    write_program(["a", kind])
    expected = f"backwards small {kind} 1e-09 4 20 2 8"
    flags = export("flags")
    assert "needs quotes" in flags.stderr
    for _ in range(2):
        export("flags", "-o", "flags")
    assert build_and_run("@flags") == expected
    Path("Makefile").write_text("made: ; gcc $(shell cat flags) k.c -o made")
    run("make")
    assert run("./made").stdout == expected
    Path("split.cmake").write_text(
        "file(READ flags text)\nseparate_arguments(words UNIX_COMMAND ${text})\n"
        "execute_process(COMMAND gcc ${words} k.c -o split)"
    )
    run("cmake", "-P", "split.cmake")
    assert run("./split").stdout == expected
    export("defines", "-o", "tuned.h")
    assert expand("KIND") == kind


def test_a_value_that_no_macro_can_hold_is_refused():
    write_program(["a", "a /* b"])
    assert "no #define can say KIND=" in export("defines", "-o", "tuned.h", code=2).stderr
    assert not Path("tuned.h").exists()


def test_set_picks_the_workload_and_types_come_with_their_definitions():
    axes = [
        {"Name": "T", "Kind": "Type", "Values": ["float32", "uint8"]},
        {"Name": "OP", "Kind": "Operation", "Values": ["max"]},
        {"Name": "SHAPE", "Kind": "Runtime", "Select": True, "Values": [[1, 2], [3, 4], [5, 6]]},
        {"Name": "N", "Kind": "Runtime", "Values": [1, 2]},
    ]
    source = '#include <cstdio>\nint main() { std::printf("%d %zu %d", P, sizeof(T), (int)OP{}(T(3), T(4))); }'
    problem(source, OUTPUT, {"P": "range(8)"}, Language="C++", top={"Workloads": axes})
    # One policy would do for all shapes within 2%, but each has a winner of its own.
    store(("Xeon", "x86_64", "1000 + abs(P - SHAPE[0] - (T == 'uint8'))"))
    assert "--set T=float32 (or uint8), and --set SHAPE=[1, 2] (or [3, 4], [5, 6])" in export("flags", code=2).stderr
    assert "give one of float32, uint8" in export("flags", "--set", "T=half", code=2).stderr
    assert "P is a parameter" in export("flags", "--set", "P=1", code=2).stderr
    assert "defines and flags" in export("csv", "--set", "T=uint8", code=2).stderr
    assert export("flags", "--set", "T=float32", "--set", "SHAPE=5x6").stdout.startswith("-DP=5 -DT=float -DOP=")

    choice = ["--set", "T=uint8", "--set", "SHAPE=3,4"]
    flags = shlex.split(export("flags", *choice).stdout)
    export("defines", *choice, "-o", "tuned.h")
    for options in flags, ["-include", "tuned.h", *flags]:
        assert build_and_run("-xc++", *options, compiler="g++") == "4 1 4"


def test_a_default_type_is_defined_while_another_is_tuned():
    source = """
    #include "tuned.h"
    void k(float *y) { y[0] = sizeof(p_tuned_T); }
    int main(void) { return sizeof(p_tuned_T) != 4; }
    """
    axes = [{"Name": "T", "Kind": "Type", "Macro": False, "Values": ["complex64", "float32"]}]
    problem("void k(float *y) {}", [vector("y", 1)], top={"Workloads": axes}, ReferenceArguments=[expect("y", "8")])
    store(("Xeon", "x86_64", "1"))
    export("defines", "--set", "T=float32", "-o", "tuned.h")
    Path("k.c").write_text(source)
    build_and_run()
    hone("run", "p.json", "--set", "T=float32")


def test_an_option_stays_with_its_value():
    options = ["-ccbin /usr/bin/g++ -Xptxas -O{P} -mllvm -inline-threshold=9 -Xlinker -lm -lm --param a={P} -DA"]
    problem("__global__ void k(float *y) {}", OUTPUT, {"P": [2]}, "CUDA", CompilerOptions=options, **ONE_BLOCK)
    store(("H100", "sm_90", "1"), ("MI250", "gfx90a", "1"))
    for arch, words in {
        "sm_90": "-ccbin=/usr/bin/g++ --ptxas-options=-O2",
        "gfx90a": "-mllvm -inline-threshold=9",
    }.items():
        assert export("flags", "--arch", arch).stdout == f"-DP=2 {words} -Xlinker -lm --param a=2 -DA\n"
    assert "compile with --ptxas-options=-O2 --param a=2;" in export("defines", "--arch", "sm_90").stderr


def test_files_that_differ_in_a_size_get_it_in_a_warning():
    for name in "ab":
        Path(f"{name}.cu").write_text(f"__global__ void {name}(float *y) {{ y[block_size_x] = grid_size_x * P; }}")
    launches = [
        {"KernelName": name, "KernelFile": f"{name}.cu", "LocalSize": size} for name, size in [("a", 2), ("b", 3)]
    ]
    problem("unused", OUTPUT, {"P": [1]}, "CUDA", Launches=launches, GlobalSize=1)
    store(("H100", "sm_90", "1"))
    flags = export("flags")
    assert flags.stdout == "-Dgrid_size_x=1 -DP=1\n"
    assert "a.cu with -Dblock_size_x=2, " in flags.stderr and "b.cu with -Dblock_size_x=3\n" in flags.stderr


def test_a_grid_that_is_a_macro_needs_its_runtime_value():
    axes = [{"Name": "N", "Kind": "Runtime", "Values": [64, 256]}]
    source = "__global__ void k(float *y) { y[0] = block_size_x * grid_size_x; }"
    problem(source, OUTPUT, {"P": [16, 32]}, "CUDA", {"Workloads": axes}, LocalSize="P", GlobalSize="N // P")
    store(("H100", "sm_90", "1 / P"))
    assert "choose with --set, as in N=256" in export("flags", code=2).stderr
    assert export("flags", "--set", "N=256").stdout == "-Dblock_size_x=32 -Dgrid_size_x=8 -DP=32\n"


@pytest.mark.parametrize(
    ("lines", "advice"),
    [
        ("{}", "put #undef block_size_x before it"),
        ("#undef block_size_x\n{}", None),
        ("#ifdef kernel_tuner\n#else\n{}\n#endif", "put #ifndef block_size_x around it"),
    ],
)
def test_a_sources_own_size_stays_if_it_was_timed(lines, advice):
    source = lines.format("#define block_size_x 32") + "\n__global__ void k(float *y) { *y = block_size_x; }"
    problem(source, OUTPUT, language="CUDA", **ONE_BLOCK)
    store(("H100", "sm_90", "1"))
    warnings = export("flags").stderr
    assert advice in warnings if advice else "k.cu" not in warnings


KERNEL = """
template <int ITEMS> __global__ void k(float *y, int n)
{
#pragma unroll FACTOR
    for (int i = 0; i < n; i++)
        y[i] = y[i] * BLOCK + ITEMS;
}
#ifndef kernel_tuner
void launch(float *y) { k<p_tuned_ITEMS><<<1, BLOCK>>>(y, 1); }
static_assert(BLOCK == EXPECTED, "in both passes");
#endif
"""


def write_gpus(**more):
    parameters = {"BLOCK": [32, 70, 80, 90, 900], "ITEMS": [1, 2], "FACTOR": [3], "REGISTERS": [0, 40]}
    options = ["-maxrregcount={REGISTERS}", "-use_fast_math", "-arch=sm_90a"]
    arguments = [*OUTPUT, {"Name": "n", "Type": "int32", "FillValue": 1}]
    problem(KERNEL, arguments, parameters, "CUDA", KernelName="k<ITEMS>", CompilerOptions=options, **ONE_BLOCK, **more)
    time = "9 + (BLOCK != {}) - ITEMS + abs(REGISTERS - {}) / 40"
    store(
        ("NVIDIA A100", "sm_80", time.format(80, 0)),
        ("NVIDIA H100", "sm_90", time.format(90, 40)),
        ("NVIDIA H200", "sm_90", time.format(90, 40) + " - 1.5 * (BLOCK == 70)"),
        ("NVIDIA B200", "sm_100", time.format(90, 40)),
        ("MI250", "gfx90a:xnack-", time.format(900, 40)),
    )


def test_a_build_gets_one_winner_or_an_error():
    write_gpus()
    warnings = export("defines", "-o", "tuned.h").stderr
    assert "compile for sm_90 with --maxrregcount=40;" in warnings and "sm_80" not in warnings
    for macro, block in {
        "__CUDA_ARCH_LIST__=800": 80,
        "__CUDA_ARCH_LIST__=800,860,890": 80,
        "__CUDA_ARCH_LIST__=900,1000,1200": 90,
        "__CUDA_ARCH__=890": 80,
        "__gfx90a__": 900,
        "HONE_ARCH_gfx90a": 900,
    }.items():
        assert expand("BLOCK p_tuned_ITEMS", f"-D{macro}") == f"{block} 2"
    assert expand("BLOCK", "-D__CUDA_ARCH_LIST__=750").endswith('gets the defaults") 32')
    assert expand("BLOCK", "-D__CUDA_ARCH_LIST__=800,900", "-DHONE_ARCH_sm_80").endswith("80")
    assert "no one winner" in expand("", "-D__CUDA_ARCH_LIST__=800,900", "-D__CUDA_ARCH__=800", code=1)
    assert "define one of HONE_ARCH_sm_100, HONE_ARCH_sm_90," in expand("", code=1)
    assert expand("BLOCK p_tuned_ITEMS", "-Dkernel_tuner") == "BLOCK 1"


def test_flags_are_for_one_architecture_in_its_compilers_words():
    write_gpus()
    assert "give --arch one of sm_100, sm_90, sm_80, gfx90a" in export("flags", code=2).stderr
    assert "sm90 was not tuned" in export("flags", "--arch", "sm90", code=2).stderr
    assert "several models" in export("flags", "--device", "nvidia", code=2).stderr
    tuned = "-Dp_tuned_ITEMS=2 -DBLOCK={} -DFACTOR=3 -DREGISTERS={} {}\n"
    for options, flags in {
        "--arch sm_90a": tuned.format(90, 40, "--maxrregcount=40 --use_fast_math"),
        "--device h200": tuned.format(70, 40, "--maxrregcount=40 --use_fast_math"),
        "--arch gfx90a": tuned.format(900, 40, "-ffast-math"),
        "--arch gfx942": tuned.format(32, 0, "-ffast-math").replace("ITEMS=2", "ITEMS=1"),
    }.items():
        assert export("flags", *options.split()).stdout == flags
    older = export("flags", "--arch", "sm_86")
    assert older.stdout == tuned.format(80, 0, "--use_fast_math") and "gets the winner of sm_80" in older.stderr
    assert "k.cu:4: nvcc does not expand FACTOR" in older.stderr


def test_a_winner_that_fails_elsewhere_is_no_fallback():
    axes = [{"Name": "N", "Kind": "Runtime", "Select": True, "Values": [1, 2]}]
    problem(
        "void k(float *y) {} int main() {}",
        OUTPUT,
        {"P": {"Values": [1, 2, 3], "Macro": False}},
        top={"Workloads": axes},
    )
    store(("A100", "sm_80", "1 + (P != 2)"), ("H100", "sm_90", "0 if P == 2 and N == 2 else 1 + (P != 3)"))
    for n, fallback in (1, "2"), (2, "1"):
        assert "k.c: it does not use p_tuned_P" in export("defines", "--set", f"N={n}", "-o", "tuned.h").stderr
        assert [expand("p_tuned_P", f"-D__CUDA_ARCH_LIST__={arch}")[-1] for arch in (800, 860)] == ["2", fallback]


def test_defines_have_the_limits_of_their_device_and_no_fallback():
    write_gpus(Defines={"WARP": "device.warp_size"})
    assert "guessed" in export("defines", "-o", "tuned.h").stderr
    assert [expand("WARP", f"-DHONE_ARCH_{arch}")[-2:] for arch in ("sm_80", "gfx90a")] == ["32", "64"]
    assert "no one winner" in expand("", "-D__CUDA_ARCH_LIST__=860", code=1)


def test_nvcc_gives_both_passes_the_winner_and_unrolls():
    need_module("nvcc")
    write_gpus()
    export("defines", "-o", "tuned.h")
    run("nvcc", "-arch=sm_86", "-DEXPECTED=80", "-include", "tuned.h", "-c", "--keep", "k.cu")
    assert Path("k.ptx").read_text().count("st.global") == 3 + 1  # and the loop for what remains


SWITCHES = """
#define STEP 4U
#define SCALE 0.5f
#define FAST
{}
void k(float *y)
{{
    for (int i = 0; i < 4; i++)
        y[i] = 1;
#ifdef FAST
    y[0] = 2;
#endif
    y[1] = STEP == 2 && STEP - 3 > 0 && sizeof(SCALE) == 4;
}}
#ifndef kernel_tuner
int main(void) {{ float y[4]; k(y); return y[0] != 1 || y[1] != 1 || SCALE != 2; }}
#endif
"""


def test_replaced_lines_get_a_warning_until_they_are_mended_and_the_store_lives_on():
    values = {"STEP": [4, 2], "SCALE": [2], "FAST": [1, 0]}
    parameters = {name: {"Values": values[name], "Replace": True} for name in values}
    problem(SWITCHES.format(""), OUTPUT, parameters, ReferenceArguments=[expect("y", "1")])
    hone("tune", "p.json")
    assert [(row["STEP"], row["FAST"]) for row in rows("p.h5") if row["ok"]] == [(2, 0)]

    def resumes():
        hone("tune", "p.json")
        with h5py.File("p.h5") as file:
            return file["runs"]["evaluated"][-1] == 0

    flags = export("flags")
    assert flags.stdout == "-DSTEP=2U -DSCALE=2.0f\n"
    assert "k.c:2: this defines STEP too" in flags.stderr and "k.c:4: the winner has FAST off" in flags.stderr
    assert export("defines", "-o", "tuned.h").stderr.count("include the header after this line") == 3

    guarded = SWITCHES.replace("#define STEP 4U", "#ifndef STEP\n#define STEP 4U\n#endif")
    Path("k.c").write_text(guarded.format('#include "tuned.h"'))
    assert "STEP" not in export("flags").stderr
    assert not export("defines", "-o", "tuned.h").stderr
    build_and_run()
    assert resumes()
    Path("tuned.h").write_text(Path("tuned.h").read_text().replace("2U", "8U"))
    assert resumes()
    hone("tune", "p.json", "--fresh")
    assert hone_json("show", "p.h5")["counts"]["ok"] == 1 and export("flags").stdout == flags.stdout

    Path("k.c").write_text(guarded.format('#include "tuned.h"\n#include <math.h>'))
    assert "k.c has changed" in hone("tune", "p.json", code=2).stderr


@pytest.mark.parametrize(("more", "code"), [("", 0), ("#define OTHER\n", 2)])
def test_a_header_that_was_waited_for_keeps_the_rows_unless_more_depends_on_it(more, code):
    source = f'#if __has_include("tuned.h")\n#include "tuned.h"\n{more}#endif\nvoid k(float *y) {{ y[0] = P; }}'
    hone("tune", problem(source, [vector("y", 1)], {"P": [1]}, ReferenceArguments=[expect("y", "1")]))
    export("defines", "-o", "tuned.h")
    hone("tune", "p.json", code=code)


def test_a_recording_gives_its_parameters():
    entries = {f"{x},{k}": {"x": x, "kind": k, "time": x + (k == "a")} for x in (1, 2) for k in "ab"}
    write_json(
        "cache.json", {"device_name": "A", "tune_params_keys": ["x", "kind"], "objective": "time", "cache": entries}
    )
    hone("tune", "--replay", "cache.json", "-o", "p.h5")
    assert export("flags").stdout == "-Dx=1 -Dkind=b\n"
