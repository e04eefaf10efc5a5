"""`hone export --format header`, on stores with made-up timings."""

import hashlib
import re
import shutil
import subprocess
from pathlib import Path

import problems
import pytest
from harness import hone, hone_json
from made_up_stores import C99, CXX17, PROGRAMS, STRICT, compile_at_run_time, export, problem, run, store

INT16, INT32, INT64, UINT32, FLOAT32, FLOAT64 = 2, 3, 4, 8, 13, 14
PLUS, MIN, MAX = range(3)

SCAN = {"BLOCK": [32, 80, 90, 900], "ITEMS": "range(1, 14)", "LOAD": ["direct", "striped"]}
TYPES = ["int32", "float32", "float64", "pair"]
OPERATIONS = ["plus", "max", "product"]


def scan_time(block, types):
    """The winner has this BLOCK, and ITEMS that number the workload."""
    type_number = " + ".join(f"{TYPES.index(name)} * (T == '{name}')" for name in types)
    items = f"2 + {type_number} + 4 * (OP != 'plus') + 4 * (OP == 'product')"
    return f"1 + (BLOCK != {block}) + (LOAD == 'direct') + abs({items} - ITEMS)"


def scan_store(folder, name, model, arch, block, types):
    spelling = {"Spelling": {"pair": "library::Pair"}, "TypeSize": {"pair": 16}} if "pair" in types else {}
    axes = [
        {"Name": "T", "Kind": "Type", "Values": types, **spelling},
        {"Name": "OP", "Kind": "Operation", "Values": OPERATIONS, "Spelling": {"product": "std::multiplies<>"}},
        {"Name": "RADIX", "Kind": "Constant", "Values": [4]},
    ]
    path = problem(folder / "scan.json", SCAN, ["sizeof(T) != 8 or BLOCK > 32"], Workloads=axes)
    return store(folder / name, path, (model, arch, scan_time(block, types)))


@pytest.fixture(scope="module")
def headers(tmp_path_factory):
    """A folder with scan.h, for three architectures, and plain.h, which has no workloads."""
    folder = tmp_path_factory.mktemp("headers")
    stores = [
        scan_store(folder, "a100.h5", "A100", "sm_80", 80, TYPES[:3]),
        scan_store(folder, "h100.h5", "H100", "sm_90", 90, TYPES),
        scan_store(folder, "b200.h5", "B200", "sm_100", 900, ["int32"]),
        scan_store(folder, "mi250.h5", "MI250", "gfx90a:sramecc+:xnack-", 900, TYPES[:2]),
    ]
    export(*stores, "-o", folder / "scan.h")
    plain = problem(folder / "plain.json", {"tile": [4, 8, 16], "fused": [False, True], "ratio": [0.5, 1e-9]})
    export(store(folder / "plain.h5", plain, ("Xeon", "x86_64", "1 / tile")), "-o", folder / "plain.h")
    return folder


def test_c_finds_each_fallback_in_order(headers):
    cases = {
        ("sm_90", FLOAT32, PLUS, 4): "exact 90 3 striped",
        ("sm_90a", FLOAT64, MAX, 4): "exact 90 8 striped",
        ("sm_80", INT32, MAX, 4): "exact 80 6 striped",
        # A type of the same size, of the same family if there is one; it comes before an older architecture.
        ("sm_90", UINT32, PLUS, 4): "fallback 90 2 striped",
        ("sm_90", INT64, PLUS, 4): "fallback 90 4 striped",
        ("sm_100", FLOAT32, PLUS, 4): "fallback 900 2 striped",
        # The newest older architecture that has the size.
        ("sm_89", FLOAT32, PLUS, 4): "fallback 80 3 striped",
        ("sm_120", INT32, PLUS, 4): "fallback 900 2 striped",
        ("sm_120", FLOAT64, PLUS, 4): "fallback 90 4 striped",
        # AMD by name alone.
        ("gfx90a", FLOAT32, PLUS, 4): "exact 900 3 striped",
        ("gfx90a:xnack+", UINT32, PLUS, 4): "fallback 900 2 striped",
        ("gfx90", FLOAT32, PLUS, 4): "default 32 1 direct",
        ("gfx942", FLOAT32, PLUS, 4): "default 32 1 direct",
        # The defaults, which a condition moves for types of 8 bytes.
        ("gfx90a", FLOAT64, PLUS, 4): "default 80 1 direct",
        ("sm_75", FLOAT32, PLUS, 4): "default 32 1 direct",
        ("sm_90", INT16, PLUS, 4): "default 32 1 direct",
        ("sm_90", FLOAT32, MIN, 4): "default 32 1 direct",
        ("sm_90", FLOAT32, PLUS, 8): "default 32 1 direct",
    }
    run(*C99, f"-I{headers}", PROGRAMS / "lookup.c.in", "-o", "lookup")
    answers = run("./lookup", input="\n".join(" ".join(map(str, case)) for case in cases)).splitlines()
    assert dict(zip(cases, answers, strict=True)) == cases


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_cxx_selects_and_dispatches_on_real_types(headers, compiler):
    run(compiler, *CXX17[1:], f"-I{headers}", PROGRAMS / "select.cpp.in", "-o", "select")
    run("./select")


@pytest.mark.parametrize(
    ("runtime", "options"),
    [
        ("cuda_runtime_api.h", ["-isystem/usr/local/cuda/include"]),
        ("hip/hip_runtime_api.h", ["-isystem/opt/rocm/include", "-D__HIP_PLATFORM_AMD__"]),
    ],
)
def test_dispatch_asks_the_runtime_for_the_current_gpu(headers, runtime, options):
    command = ["g++", "-std=c++17", "-xc++", *options, "-include", runtime]
    if subprocess.run([*command, "-E", "/dev/null"], capture_output=True, check=False).returncode != 0:
        pytest.skip(f"there is no {runtime}")
    run(*command, f"-I{headers}", PROGRAMS / "current_gpu.cpp.in", "-o", "current_gpu")
    assert run("./current_gpu") == ("80 90 32 80 " if "cuda" in runtime else "900 32 32 900 ")


def test_nvcc(headers):
    options = ["-std=c++17", "-arch=sm_89", "-Werror=all-warnings", "-Xcompiler=-Wall,-Wextra", "-DEXPECTED_BLOCK=80"]
    nvcc = shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc"
    run(nvcc, *options, f"-I{headers}", "-x", "cu", "-c", PROGRAMS / "device.cu.in", "-o", "device.o")
    kernels = set(re.findall(rb"\.text\.(_Z10dispatched\w+)", Path("device.o").read_bytes()))
    assert len(kernels) == 5, "one for each different policy: four architectures and the defaults"


def test_hipcc(headers):
    shutil.copy(PROGRAMS / "device.cu.in", "device.hip")
    options = ["-std=c++17", "--offload-arch=gfx90a", "-Wall", "-Wextra", "-Werror", "-DEXPECTED_BLOCK=900"]
    run("hipcc", *options, "-Wno-unused-command-line-argument", f"-I{headers}", "-fsyntax-only", "device.hip")


@pytest.mark.parametrize(
    ("prefix", "options"),
    [
        ("hiprtc", ["--gpu-architecture=gfx90a", "-Wall", "-DEXPECTED_BLOCK=900"]),
        ("nvrtc", ["--gpu-architecture=sm_90", "-DEXPECTED_BLOCK=90"]),
    ],
)
def test_run_time_compilers(headers, prefix, options):
    compile_at_run_time(prefix, PROGRAMS / "device.cu.in", *options, f"-I{headers}")


def test_the_block_that_a_header_of_the_first_release_would_supply_is_unchanged(headers):
    block = re.search(rb"#ifndef HONE_SELECTOR_COMMON_1.*COMMON_1 \*/", (headers / "scan.h").read_bytes(), re.DOTALL)[0]
    assert hashlib.sha256(block).hexdigest().startswith("400f2191e8c749dd")


def entry_of(header, arch):
    """The comments above an architecture's first entry, and its policy."""
    comments, policy = re.search(rf'((?: +/\*.*\*/\n)+) +\{{\{{\d+, "{arch}"\}}, \{{(.*)\}}\}},', header).groups()
    return [line.strip(" /*") for line in comments.splitlines()], policy


def test_the_winner_has_the_best_weighted_mean_speedup_over_the_models():
    sizes, weights = [1, 10, 100], [5, 2, 1]
    times = {"big": "1 + N / x + x / 3", "small": "1000 * (1 + N / x + 2 * x)"}
    axes = [{"Name": "N", "Kind": "Runtime", "Values": sizes, "Weights": weights}]
    path = problem("p.json", {"x": "range(1, 33)"}, Workloads=axes)
    stores = {model: store(f"{model}.h5", path, (model, "sm_90", time)) for model, time in times.items()}

    def speedups(model, x):
        ratios = [eval(times[model], {"N": n, "x": 1}) / eval(times[model], {"N": n, "x": x}) for n in sizes]
        return min(ratios), sum(r * w for r, w in zip(ratios, weights, strict=True)) / sum(weights), max(ratios)

    winners = set()
    for models in (["big"], ["small"], ["big", "small"]):
        winner = max(range(1, 33), key=lambda x, models=models: sum(speedups(model, x)[1] for model in models))
        pattern = "{}: speedup over the defaults: least {:.3f}, mean {:.3f}, greatest {:.3f} (provisional)"
        expected = [pattern.format(model, *speedups(model, winner)) for model in models], str(winner)
        assert entry_of(export(*map(stores.get, models)).stdout, "sm_90") == expected
        winners.add(winner)
    assert len(winners) == 3


def test_a_policy_is_ok_on_every_model_of_its_architecture():
    path = problem("p.json", {"x": [1, 2, 3, 4]})
    result = export(store("p.h5", path, ("A", "sm_90", "1 / x"), ("B", "sm_90", "[0, 1, 1, -1, 0][x]")))
    assert entry_of(result.stdout, "sm_90")[1] == "2"
    assert "the winner on A is left out" in result.stderr
    disjoint = store("q.h5", path, ("A", "sm_90", "x <= 2"), ("B", "sm_90", "x > 2"))
    assert "no configuration is ok on all of the 2 device models of sm_90" in export(disjoint, code=1).stderr


@pytest.mark.parametrize(
    ("times", "winner", "means"),
    [
        # The defaults were slow in the sweep, which flatters all that missed the playoff.
        (["[10 if again else 20, 5, 5.5, 6, 7][x]"] * 2, 1, [2, 2]),
        # One lucky measurement.
        (["[10, 8 if again else 1, 5, 6, 7][x]"] * 2, 2, [2, 2]),
        # The winner was unlucky in the sweep, but those behind it stay behind.
        (["[10, 9 if again else 4, 8 if again else 5, 5, 7][x]"] * 2, 2, [1.25, 1.25]),
        # The best for both is in neither playoff.
        (["[10 if again else 20, 4, 4.5, 5, 50, 50][x]", "[10, 50, 50, 5, 4, 4.5][x]"], 3, [2, 2]),
    ],
)
def test_playoffs_decide_between_the_models_of_an_architecture(times, winner, means):
    path = problem("p.json", {"x": list(range(times[0].count(",") + 1))})
    result = export(store("p.h5", path, ("A", "sm_90", times[0]), ("B", "sm_90", times[1]), state="played"))
    comments, policy = entry_of(result.stdout, "sm_90")
    assert (policy, result.stderr) == (str(winner), "")
    assert [float(re.search(r"mean ([\d.]+)", comment)[1]) for comment in comments] == means


TYPE_AND_SIZE = [
    {"Name": "T", "Kind": "Type", "Values": ["int32", "float32"]},
    {"Name": "N", "Kind": "Runtime", "Values": [1, 2]},
]


def looked_up(stores, *queries):
    """The x that C's lookup gives for each (architecture, type). C++'s dispatch must agree."""
    export(*stores, "-o", "p.h")
    lookups = dispatches = ""
    for arch, kind in queries:
        named = f'hone_arch_named("{arch}")'
        lookups += f'printf("%d ", p_lookup({named}, hone_type_of_kind(HONE_TYPE_{kind.upper()}32)).policy.x);\n'
        launcher = "[](auto chosen) { return decltype(chosen)::value.x; }"
        dispatches += f'printf("%d ", p_dispatch(p_selector<{kind}>{{}}, {launcher}, {named}));\n'
    answers = []
    for compiler, body in ((C99, lookups), (CXX17, dispatches)):
        Path("main.c").write_text(f'#include <stdio.h>\n#include "p.h"\nint main(void) {{\n{body}}}\n')
        run(*compiler, "main.c", "-o", "main")
        answers.append(list(map(int, run("./main").split())))
    assert answers[0] == answers[1]
    return answers[0]


def test_defaults_that_fail_in_one_case_on_one_model_are_replaced_for_that_workload():
    path = problem("p.json", {"x": [1, 2, 3]}, Workloads=TYPE_AND_SIZE)
    failing = "0 if T == 'int32' and N == 2 and x != 2 else x"
    stores = [store("p.h5", path, ("A", "sm_90", "1 / x"), ("B", "gfx90a", failing))]
    assert looked_up(stores, ("riscv64", "int"), ("riscv64", "float"), ("sm_90", "int")) == [2, 1, 3]
    assert (
        "the defaults are not ok, so other architectures get a tuned configuration for T=int32"
        in export(*stores).stderr
    )


def test_a_newer_architecture_gets_no_policy_that_fails_on_another():
    path = problem("p.json", {"x": [1, 2, 3]}, Workloads=TYPE_AND_SIZE)
    models = [("A", "sm_90", "1 / x"), ("B", "sm_80", "[0, 2, 1, T == 'float32' and 3][x]")]
    queries = [("sm_90", "int"), ("sm_91", "int"), ("sm_100", "int"), ("sm_100", "float")]
    # For int32 on sm_100, the policy of sm_90 for float32 comes next, and is the same.
    assert looked_up([store("p.h5", path, *models)], *queries) == [3, 2, 2, 3]


@pytest.mark.parametrize(("time", "conditions"), [("x < 3", []), ("x", ["x < 3"]), ("x", ["x * N < 6"])])
def test_a_type_gets_no_policy_of_its_size_that_fails_or_breaks_its_conditions(time, conditions):
    def one_type(name, arch, time, conditions):
        axes = [{**TYPE_AND_SIZE[0], "Values": [name]}, TYPE_AND_SIZE[1]]
        return store(f"{name}.h5", problem("p.json", {"x": [1, 2, 3]}, conditions, Workloads=axes), (arch, arch, time))

    stores = [one_type("float32", "gfx90a", "1 / x", []), one_type("int32", "gfx942", time, conditions)]
    assert looked_up(stores, ("gfx90a", "float"), ("gfx90a", "int")) == [3, 1]


def tune_and_retire(axis, kept, wrong):
    """Tunes all the values of an axis, and then only those `kept`. A smaller x is faster, and 1 is the default."""
    source = f"#include <unistd.h>\nvoid k(int *y, int n) {{ usleep(3000 * (x - 1)); *y = !({wrong}); }}"
    size = {"Name": "n", "Type": "int32", "FillValue": "N" if axis["Kind"] == "Runtime" else 0}
    expected = [{"TargetName": "y", "FillValue": 1}]
    for keys in (axis, {"Name": axis["Name"], "Kind": axis["Kind"], "Values": kept}):
        arguments = [problems.vector("y", 1, type="int32"), size]
        top = {"Workloads": [keys]}
        path = problems.problem(source, arguments, {"x": [1, 2]}, top=top, ReferenceArguments=expected)
        hone("tune", path, code=None)
    return export("p.h5", "-o", "p.h").stderr


def here_and_elsewhere(*workloads):
    """The x of each workload, given as the end of a call, on the tuned architecture and then on another."""
    calls = "".join(
        f'printf("%d ", p_lookup({arch}{workload}).policy.x);\n'
        for arch in ("p_table[0].arch", 'hone_arch_named("other")')
        for workload in workloads
    )
    Path("main.c").write_text(f'#include <stdio.h>\n#include "p.h"\nint main(void) {{\n{calls}}}\n')
    run(*C99, "main.c", "-o", "main")
    return list(map(int, run("./main").split()))


def test_a_retired_constant_gets_nothing_that_failed_for_it():
    tune_and_retire({"Name": "W", "Kind": "Constant", "Values": [1, 2]}, [1, 3], "x == 1 && W == 2")
    assert here_and_elsewhere(", 1", ", 2", ", 3") == [1, 2, 1] * 2


def test_a_retired_type_gets_no_policy_of_its_size_that_failed_for_it():
    own = {"Spelling": {"word": "unsigned"}, "TypeSize": {"word": 4}}
    tune_and_retire({"Name": "T", "Kind": "Type", "Values": ["int32", "word"], **own}, ["int32"], "x == 1 && (T)-1 > 0")
    assert here_and_elsewhere(", hone_type_of_kind(HONE_TYPE_FLOAT32)", ', hone_type_other("word", 4)') == [1, 2] * 2


def test_a_failure_at_a_retired_size_counts_for_fallbacks_but_never_prevents_the_export():
    sizes = {"Name": "N", "Kind": "Runtime", "Values": [1, 2]}
    tune_and_retire(sizes, [1], "x == 1 && n == 2")
    assert here_and_elsewhere("") == [1, 2]
    Path("p.h5").unlink()
    assert "every configuration has failed at a workload that has left" in tune_and_retire(sizes, [1], "n == 2")


def test_architectures_with_no_common_configuration_are_refused_unless_only_their_limits_differ():
    path = problem("p.json", {"x": [1, 2]})
    disjoint = store("p.h5", path, ("A", "sm_90", "x == 1"), ("B", "gfx90a", "x == 2"))
    assert "every configuration fails on some device model" in export(disjoint, code=1).stderr
    stores = [
        store(f"{x}.h5", problem("p.json", {"x": [1, 2]}, [f"x == {x}"]), (arch, arch, "1"))
        for x, arch in ((1, "sm_90"), (2, "gfx90a"))
    ]
    assert "no configuration can be launched on every device model" in export(*stores).stderr


def test_a_workload_that_only_some_models_were_tuned_for_is_exported():
    path = problem("p.json", {"x": [1, 2]}, Workloads=[{"Name": "T", "Kind": "Type", "Values": ["int8", "half"]}])
    result = export(store("p.h5", path, ("A", "sm_80", "1 if T == 'int8' else -1"), ("B", "sm_90", "1")))
    assert "nothing was tuned for T=half on A" in result.stderr
    assert re.findall(r'"(sm_\d+)"}, {HONE_TYPE_(\w+)', result.stdout) == [
        ("sm_90", "INT8"),
        ("sm_90", "HALF"),
        ("sm_80", "INT8"),
    ]
    failed = store("q.h5", path, ("A", "sm_80", "T == 'int8'"), ("B", "sm_90", "1"))
    assert "no configuration is ok for T=half on A" in export(failed, code=1).stderr


def test_stores_may_differ_in_order_and_values():
    first = store("a.h5", problem("p.json", {"x": [1, 2], "y": [5, 6]}), ("A", "sm_80", "1 / x / y"))
    second = store("b.h5", problem("p.json", {"y": [7, 6], "x": [0.5, 2]}), ("B", "sm_90", "x / y"))
    header = export(first, second).stdout
    assert [entry_of(header, arch)[1] for arch in ("sm_80", "sm_90")] == ["2.0, 6", "0.5, 7"]


def test_users_text_stays_text():
    texts = ['*/ \\"a"', "a b", "a-b", "??/", "é #error", "", "text", "@prefix@", "/*"]
    parameters = {"class": [1, 2**40], "class_": [0], "table": texts, "linux": [-(2**63)]}
    axes = [{"Name": "arch", "Kind": "Constant", "Values": [0.5]}, {"Name": "K", "Kind": "Constant", "Values": ["a"]}]
    path = problem("3d stencil.json", parameters, Workloads=axes)
    export(store("s.h5", path, ("GPU */ #error ??/\n\\", 'odd"arch', "1 / class")), "-o", "s.h")
    Path("main.c").write_text(
        '#include <stdio.h>\n#include "s.h"\nint main(void) {\n'
        f'for (int i = 0; i < {len(texts)}; i++) printf("%s|", x3d_stencil_table__text[i]);\n'
        'return x3d_stencil_lookup(hone_arch_named("odd\\"arch"), x3d_stencil_arch_0_5, x3d_stencil_K_a)'
        ".policy.class_ != 1LL << 40; }\n"
    )
    for compiler in (C99, CXX17, ["gcc", "-std=gnu11", *STRICT]):
        run(*compiler, "main.c", "-o", "main")
        assert run("./main") == "|".join(texts) + "|"


def test_strings_that_are_names_give_a_librarys_own_enumerators():
    parameters = {"LOAD": ["lib::fast", "lib::io::slow", "plain"], "STORE": ["lib::fast"], "ODD": ["a", "b::", "c;"]}
    axes = [{"Name": "K", "Kind": "Constant", "Values": [0, 1, 2]}]
    time = "2 - (LOAD == ('lib::fast' if K == 0 else 'lib::io::slow' if K == 1 else 'plain'))"
    export(store("s.h5", problem("p.json", parameters, Workloads=axes), ("GPU", "sm_90", time)), "-o", "s.h")
    Path("main.cpp").write_text("""#include "s.h"
namespace lib { enum class how {}; constexpr how fast{7}; namespace io { constexpr how slow{8}; } }
constexpr lib::how plain{9};
template <int K> constexpr p_policy policy = p_selector<K>{}(hone_arch_sm(90));
static_assert(p_LOAD_named(policy<0>.LOAD) == lib::fast && p_LOAD_named(policy<1>.LOAD) == lib::io::slow);
static_assert(p_LOAD_named(policy<2>.LOAD) == plain && p_STORE_named(policy<2>.STORE) == lib::fast);
lib::how uses_its_argument(p_policy chosen) { return p_STORE_named(chosen.STORE); }
""")
    run(*CXX17, "-fsyntax-only", "main.cpp")
    assert "p_ODD_named" not in Path("s.h").read_text()


def test_an_unfinished_sweep_is_exported_with_a_warning():
    path = store("p.h5", problem("p.json", {"x": [1, 2, 3]}), ("A", "sm_90", "2.5 - x"), state="interrupted")
    result = export(path)
    assert "p.h5: the sweep is unfinished" in result.stderr
    assert entry_of(result.stdout, "sm_90")[1] == "2"


def test_a_workload_with_nothing_ok_is_an_error():
    path = problem("p.json", {"x": [1, 2]}, Workloads=[{"Name": "T", "Kind": "Type", "Values": ["int8", "half"]}])
    result = export(store("p.h5", path, ("A", "sm_90", "T == 'int8'")), "-o", "p.h", code=1)
    assert "p.h5: no configuration is ok for T=half on A" in result.stderr
    assert not Path("p.h").exists()


def test_stores_that_do_not_belong_together_are_refused():
    first = store("a.h5", problem("p.json", {"x": [1]}), ("A", "sm_90", "1"))
    assert "hone merge" in export(first, shutil.copy(first, "again.h5"), code=2).stderr
    other = store("b.h5", problem("p.json", {"y": [1]}), ("B", "sm_80", "1"))
    assert "a.h5 and b.h5 have different parameters" in export(first, other, code=2).stderr


def test_only_its_own_header_is_replaced():
    path = store("p.h5", problem("p.json", {"x": [1]}), ("A", "sm_90", "1"))
    export(path, "-o", "p.h")
    export(path, "-o", "p.h")
    Path("mine.h").write_text("int mine;\n")
    export(path, "-o", "mine.h", code=2)
    assert Path("mine.h").read_text() == "int mine;\n"


def test_a_real_sweep_exports_the_winners_that_show_prints():
    Path("fill.c").write_text("void fill(T *out) { for (volatile int i = 0; i < STEPS; i++) out[0] = 1; }\n")
    output = {"Name": "out", "Type": "T", "Size": 1, "FillType": "Constant", "FillValue": 0}
    kernel = {"Language": "C", "KernelName": "fill", "KernelFile": "fill.c", "Arguments": [output]}
    axes = [{"Name": "T", "Kind": "Type", "Values": ["int32", "float64"]}]
    hone("tune", problem("fill.json", {"STEPS": [20000, 1, 2]}, KernelSpecification=kernel, Workloads=axes))
    result = export("fill.h5")
    exported = re.findall(r'greatest [\d.]+ \*/\n.*HONE_TYPE_\w+, \d+, "(\w+)".*\{(\d+)\}\},', result.stdout)
    winners = hone_json("show", "fill.h5")["best"]
    assert exported == [(best["workload"]["T"], str(best["configuration"]["STEPS"])) for best in winners]
    assert (len(exported), result.stderr) == (2, "")
    hone("tune", "fill.json", "--no-verify", "--max-evals", 1, "-o", "unchecked.h5")
    assert "tuned with --no-verify" in export("unchecked.h5").stderr
