"""`hone export --format header` with Select axes, on stores with made-up timings."""

import itertools
import math
import os
import random
import re
import shutil
from pathlib import Path

import problems
import pytest
from harness import BUILD, SOURCE, hone
from made_up_stores import C99, CXX17, PROGRAMS, compile_at_run_time, export, problem, run, store

SANITIZE = ["-fsanitize=undefined,bounds,float-cast-overflow", "-fno-sanitize-recover=all"]
LEAST, MOST = -(2**63), 2**63 - 1
TYPES = {"Name": "T", "Kind": "Type", "Values": ["int32", "float32"]}


def select(values, name="N", **more):
    return {"Name": name, "Kind": "Runtime", "Select": True, "Values": values, **more}


def picker(stores, axes="", parts=1):
    """A function from an architecture and sizes to the x of C's lookup for each, or None. `axes` may read `kind`."""
    warnings = export(*stores, "-o", "p.h").stderr
    sizes = "".join(f", n[{part}]" for part in range(parts))
    Path("main.c").write_text(f"""#include <stdio.h>
#include <stdlib.h>
#include "p.h"
int main(int argc, char **argv) {{
    const int kind = atoi(argv[argc - 1]);
    (void)kind;
    for (long long n[4], read = 0; scanf("%lld", &n[read % {parts}]) == 1;)
        if (++read % {parts} == 0) {{
            struct p_selection found = p_lookup(hone_arch_named(argv[1]){axes}{sizes});
            printf("%d ", found.allowed ? found.policy.x : -1);
        }}
}}
""")
    run(*C99, *SANITIZE, "main.c", "-o", "main")

    def pick(arch, sizes, kind=0):
        answers = run("./main", arch, str(kind), input=re.sub(r"[^-\d]", " ", str(list(sizes))))
        return [None if x == "-1" else int(x) for x in answers.split()]

    pick.warnings = warnings
    return pick


def policies():
    return sorted(map(int, re.findall(r"^    \{(\d+)\}, /\* \d+ \*/", Path("p.h").read_text(), re.MULTILINE)))


def test_the_header_has_the_cover_and_picks_between_the_sizes_by_their_losses():
    # 3 and 4 each win once, by less than 2% over 2. The larger size loses little with 2, and the smaller much with 5.
    time = "([9, 1.01, 1, 9, 9] if N == 10 else [9, 1.01, 9, 1, 2] if N == 100 else [9, 1.1, 9, 9, 1])[x - 1]"
    path = problem("p.json", {"x": [1, 2, 3, 4, 5]}, Workloads=[select([10, 10000, 100])])
    pick = picker([store("p.h5", path, ("A", "sm_90", time))])
    assert policies() == [1, 2, 5]
    expected = {LEAST: 2, -1: 2, 0: 2, 10: 2, 100: 2, 1500: 2, 5000: 5, 10000: 5, 10**5: 5, MOST: 5}
    assert pick("sm_90", expected) == pick("sm_100", expected) == list(expected.values())
    assert pick("sm_80", expected) == [1] * len(expected)


def test_shapes_get_their_own_winners_and_others_those_of_their_neighbours():
    rng = random.Random(1)
    shapes = sorted({tuple(2 ** rng.randrange(1, 13) for _ in range(3)) for _ in range(200)})
    path = problem("p.json", {"x": [0, 1, 2]}, Workloads=[select(shapes, "SHAPE", Parts=["M", "N", "K"])])
    pick = picker([store("p.h5", path, ("A", "sm_90", "2 - (SHAPE[x] == max(SHAPE))"))], parts=3)
    assert "long long M, long long N, long long K" in Path("p.h").read_text()
    own = dict(zip(shapes, pick("sm_90", shapes), strict=True))
    assert all(shape[x] == max(shape) for shape, x in own.items())

    others = [tuple(round(2 ** rng.uniform(2, 14)) for _ in range(3)) for _ in range(100)]
    for other, x in zip(others, pick("sm_90", others), strict=True):
        nearest = sorted((sum(a / b + b / a - 2 for a, b in zip(s, other, strict=True)), s) for s in shapes)[:4]
        losses = [sum((s[y] != max(s)) / distance for distance, s in nearest) for y in range(3)]
        assert losses[x] <= min(losses) + 0.01 / nearest[0][0]


@pytest.mark.parametrize("overlap", ["1", "(3 if x < 30 else 1)"])
def test_the_grid_shows_where_a_time_jumps_between_the_tuned_sizes(monkeypatch, overlap):
    monkeypatch.setenv("COMPUTE_UNITS", "10")
    time = f"(max(ceil(ceil(N / x) / 10), {overlap}) + 1) * (x + 8)"
    Path("k.cu").write_text("__global__ void k() {}")
    kernel = {"Language": "CUDA", "KernelFile": "k.cu", "KernelName": "k", "ProblemSize": ["N"], "LocalSize": "x"}
    tuned = [round(100 * 1.37**i) for i in range(12)]
    path = problem("p.json", {"x": [12, 20, 32, 50]}, Workloads=[select(tuned)], KernelSpecification=kernel)
    pick = picker([store("p.h5", path, ("A", "sm_90", time))])
    sizes = [*tuned, *range(50, 6000, 7)]
    for n, chosen in zip(sizes, pick("sm_90", sizes), strict=True):
        times = {x: eval(time, {"ceil": math.ceil, "N": n, "x": x}) for x in policies()}
        assert times[chosen] <= 1.021 * min(times.values()), n
    assert len(policies()) > 2 and None not in pick("sm_90", [LEAST, 0, MOST])


def test_no_size_gets_what_a_condition_forbids_and_a_reserve_serves_the_rest():
    conditions = ["N % x == 0 or (T == 'int32' and N % 2 == 0)", "0 <= N * PAD < 2**50"]
    axes = [TYPES, select([1024, 4096]), {"Name": "PAD", "Kind": "Runtime", "Values": [1, 4]}]
    path = problem("p.json", {"x": [4, 1, 2, 8]}, conditions, Workloads=axes)
    stores = [store("p.h5", path, ("A", "sm_90", "1 / x"))]
    pick = picker(stores, ", hone_type_of_kind((enum hone_type_class)kind)")
    assert policies() == [1, 4, 8]
    sizes = [LEAST, -8, 0, 7, 1022, 1024, 1028, 2**48 - 8, 2**48, MOST]
    assert pick("sm_90", sizes, 13) == [None, None, 8, 1, 1, 8, 1, 8, None, None]
    assert pick("sm_90", sizes, 3) == [None, None, 8, 1, 8, 8, 8, 8, None, None]
    assert pick("gfx90a", sizes, 13) == [None, None, 4, 1, 1, 4, 4, 4, None, None]

    Path("main.cpp").write_text("""#include <cstdio>
#include "p.h"
struct own { constexpr p_policy operator()(hone_arch) const { return {3}; } };
int instances = 0;
template <class> const int counted = ++instances;
int main() {
    const auto launcher = [](auto chosen) { return counted<decltype(chosen)> ? decltype(chosen)::value.x : 0; };
    for (int sm = 80; sm <= 100; sm += 10)
        for (long long n = -8; n < 5000; n++) {
            const auto done = p_dispatch(p_selector<float>{}, n, launcher, hone_arch_sm(sm));
            const p_selection found = p_selector<float>::select(hone_arch_sm(sm), n);
            if (done.launched != found.allowed || done.value != found.policy.x || bool(done) != (n >= 0))
                return 1;
        }
    int x = 0;
    const bool launched = p_dispatch(own{}, 7, [&](auto chosen) { x = chosen.value.x; }, hone_arch_sm(90)).launched;
    std::printf("%d %d %d", instances, launched, x);
}
""")
    run(*CXX17, "main.cpp", "-o", "dispatch")
    assert run("./dispatch") == "3 1 3"


def test_a_size_next_to_an_awkward_one_gets_the_policy_that_that_one_could_not_have():
    path = problem("p.json", {"x": [1, 4]}, ["N % x == 0"], Workloads=[select([1001, 2**20])])
    assert picker([store("p.h5", path, ("A", "sm_90", "1 / x"))])("sm_90", [1000, 1001, 1002]) == [4, 1, 1]


def test_a_fallback_meets_the_conditions_of_the_type_that_asks():
    def one_type(name, arch, conditions):
        path = problem("p.json", {"x": [1, 4]}, conditions, Workloads=[{**TYPES, "Values": [name]}, select([64])])
        return store(f"{name}.h5", path, (arch, arch, "1 / x"))

    stores = [one_type("float32", "gfx90a", []), one_type("int32", "gfx942", ["N * sizeof(T) % (4 * x) == 0"])]
    pick = picker(stores, ", hone_type_of_kind((enum hone_type_class)kind)")
    assert [pick("gfx90a", [64, 65], kind) for kind in (13, 3)] == [[4, 4], [1, 1]]
    assert pick("gfx942", [64, 65], 13) == [4, 1]
    # The defaults are tested with the bytes of the type that asks, here int16.
    assert picker(stores[1:], ", hone_type_of_kind(HONE_TYPE_INT16)")("gfx942", [64, 65]) == [1, None]


def test_the_defaults_and_their_reserves_meet_the_conditions_that_read_no_size():
    axes = [{**TYPES, "Values": ["int32"]}, select([64])]
    path = problem("p.json", {"x": [4, 1]}, ["x * sizeof(T) <= 16"], Workloads=axes)
    pick = picker([store("p.h5", path, ("A", "sm_90", "x"))], ", hone_type_of_kind((enum hone_type_class)kind)")
    assert [pick("sm_80", [64], kind) for kind in (2, 3, 14)] == [[4], [4], [None]]

    def one_arch(arch, conditions):
        path = problem("p.json", {"x": [4, 1, 2]}, ["N % x == 0", *conditions], Workloads=[select([64])])
        return store(f"{arch}.h5", path, (arch, arch, "1 / x"))

    pick = picker([one_arch("sm_80", []), one_arch("sm_90", ["x > 1"])])
    assert [pick(arch, [65, 66]) for arch in ("sm_80", "sm_90", "gfx90a")] == [[1, 1], [None, 2], [None, 2]]


def test_stores_whose_shapes_have_their_parts_in_other_orders_are_refused():
    for arch, parts in (("sm_80", ["M", "N"]), ("sm_90", ["N", "M"])):
        path = problem("p.json", {"x": [1, 4]}, ["N % x == 0"], Workloads=[select([[4, 8]], "SHAPE", Parts=parts)])
        store(f"{arch}.h5", path, (arch, arch, "1 / x"))
    assert "sm_90.h5 has N among the Parts of SHAPE where" in export("sm_80.h5", "sm_90.h5", code=2).stderr


def test_a_policy_that_fails_at_one_size_serves_only_those_where_it_was_checked():
    path = problem("p.json", {"x": [1, 2, 3]}, Workloads=[select([16, 1001])])
    pick = picker([store("p.h5", path, ("A", "sm_90", "0 if x == 3 and N % 2 else 1 / x"))])
    assert pick("sm_90", [15, 16, 17, 1001]) == [2, 3, 2, 2]
    assert "x=3 fails at some sizes" in pick.warnings

    other = store("q.h5", path, ("B", "sm_80", "0 if x == 2 and N == 16 else 1 / x"))
    pick = picker(["p.h5", other])
    assert (pick("sm_90", [17]), pick("sm_100", [16, 17, 1001])) == ([2], [1, 1, 1])


def test_the_models_of_an_architecture_share_a_cover():
    path = problem("p.json", {"x": [1, 2, 3, 4]}, Workloads=[select([1, 1000])])
    models = [("A", "sm_90", "[9, 1, 1.01, 2][x - 1]"), ("B", "sm_90", "[9, 2 - (N == 1), 1.01, 1][x - 1]")]
    assert picker([store("p.h5", path, *models)])("sm_90", [1, 30, 1000]) == [3, 3, 3]


def test_a_real_sweep_with_a_device_limit_and_a_retired_size():
    source = "#include <unistd.h>\nvoid k(int *y, int n) { usleep(2000 * (x - 1)); *y = x > 1 || n != 7; }"
    arguments = [problems.vector("y", 1, type="int32"), {"Name": "n", "Type": "int32", "FillValue": "N"}]
    expected = [{"TargetName": "y", "FillValue": 1}]
    for sizes in ([7, 8], [8]):
        top = {"Workloads": [select(sizes)]}
        path = problems.problem(source, arguments, {"x": [1, 2]}, top=top, ReferenceArguments=expected)
        path.write_text(path.read_text().replace('"TuningP', '"Conditions": ["N < device.memory_bytes"], "TuningP'))
        hone("tune", path)
    export("p.h5", "-o", "p.h")
    arch = re.search(r'\{\{0, "(\w+)"\}', Path("p.h").read_text())[1]
    assert picker(["p.h5"])(arch, [7, 8, 9, 2**60]) == [2, 1, 2, None]


@pytest.mark.parametrize(
    ("axis", "condition", "message"),
    [
        (select([4]), "log2(N) >= x", "`log2(N) >= x` cannot be written as C, as that would take log2()"),
        (select([4]), "all(x + k for k in range(N))", "a range of unknown length"),
        (select(["small"]), "x", "the Select axis N has strings"),
    ],
)
def test_what_cannot_be_written_is_refused_by_name(axis, condition, message):
    path = store("p.h5", problem("p.json", {"x": [1]}, [condition], Workloads=[axis]), ("A", "sm_90", "1"))
    assert message in export(path, code=2).stderr


def test_floats_and_several_axes_with_awkward_names_beside_other_headers():
    axes = [select([0.001, 0.1], "loss"), select([[1], [-5]], "class")]
    path = problem("p.json", {"x": [1, 2, 3]}, ["loss * x < 1"], Workloads=axes)
    export(store("p.h5", path, ("A", "sm_90", "2 - (x == (3 if class[0] < 0 else 1 + (loss > 0.01)))")), "-o", "p.h")
    for name, others in (("plain", []), ("sized", [select([1, 9])])):
        other = problem(f"{name}.json", {"x": [1]}, ["N > 0"] * len(others), Workloads=others)
        export(store(f"{name}.h5", other, ("A", "sm_90", "1")), "-o", f"{name}.h")
    Path("main.cpp").write_text("""#include "plain.h"
#include "p.h"
#include "sized.h"
constexpr int x(double loss, long long part) { return p_selector{}(hone_arch_sm(90), loss, part).x; }
static_assert(x(0.002, 1) == 1 && x(0.05, 1) == 2 && x(0.1, -9) == 3 && x(0.4, -5) != 3 && x(1e300, 1) == 0);
""")
    run("clang++", *CXX17[1:], "-fsyntax-only", "main.cpp")


def test_gpu_compilers():
    conditions = ["N % x == 0 and N / 3 > 0"]
    path = problem("p.json", {"x": [1, 4, 8]}, conditions, Workloads=[TYPES, select([4096, 4])])
    export(store("p.h5", path, ("A", "sm_90", "1 / x")), "-o", "p.h")
    source = shutil.copy(PROGRAMS / "sizes.cu.in", "sizes.cu")
    compile_at_run_time("nvrtc", Path(source), "--gpu-architecture=sm_90", "-I.")
    compile_at_run_time("hiprtc", Path(source), "--gpu-architecture=gfx90a", "-Wall", "-I.")
    run("nvcc", "-std=c++17", "-arch=sm_90", "-Werror=all-warnings", "-cubin", source)
    assert len(set(re.findall(rb"\.text\.(_Z10dispatched\w+)", Path("sizes.cubin").read_bytes()))) == 3


INTEGERS = ["a", "b"] * 4 + ["0", "1", "2", "3", "-2", "7", "63", "True", "shape[0]", "shape[-1]", "2**62", "len(s)"]
LEAVES = {"I": INTEGERS, "N": [*INTEGERS, "x", "x", "0.5", "3.0", "1e18"], "L": ["shape", "[1, 4]", "[]"]}
GRAMMAR = {
    "I": [f"(I {op} I)" for op in [*"+-*%&|^", "//", "<<", ">>"]] + ["~I", "ceil(N)", "floor(N)", "int(N)", "round(N)"],
    "N": [
        *(f"(N {op} N)" for op in [*"+-*/%<>", "//", "<=", "==", "!=", ">=", "and", "or", "&"]),
        *["I", "I", "I", "-N", "(not N)", "(N if N else N)", "(N < N <= N)", "(I) ** (I % 70)", "abs(N)", "float(N)"],
        *["bool(N)", "min(N, N)", "max(L)", "sum(L)", "len(L)", "L[I % 3 - 1]", "(N in L)", "(N not in L)", "any(L)"],
        *["(N in range(-4, 70, 3))", "(I in range(9, 0, -2))", "(L == L)", "(shape in [L, L])", "(s == 'x' or N)"],
        *["all(N % k for k in [3, 0])", "sum(k * N for k in shape if k > N)", "any(N > k for k in range(3) if N)"],
    ],
    "L": ["[N, N]", "(N, N, N)", "[k + N for k in shape]"],
}
VALUES = [(7, -3, 2.5), (0, 1, 0.0), (-8, 4, -0.5), (1000, 64, 1e-3), (MOST, -1, 2.0**63), (LEAST, 2**32, -1e30)]


def generate(rng, kind, depth):
    if depth == 0 or rng.random() < 0.2:
        return rng.choice(LEAVES[kind])
    return "".join(generate(rng, c, depth - 1) if c in GRAMMAR else c for c in rng.choice(GRAMMAR[kind]))


def test_random_conditions_mean_in_c_what_they_mean_to_hone():
    rng = random.Random(int(os.environ.get("HONE_SEEDS", "1")))
    texts = [generate(rng, "N", 3) for _ in range(400 * int(os.environ.get("HONE_SEEDS", "1")))]
    points = [str(list(values)).replace(str(LEAST), f"-{MOST} - 1") for values in VALUES]
    lines = run(BUILD / "bin" / "print_residues", *points, input="\n".join(texts) + "\n").splitlines()
    written = {text: line.split("\t") for text, line in zip(texts, lines, strict=True) if line}
    assert len(written) > 0.9 * len(set(texts))
    numbers = (SOURCE / "io/export/header/numbers.h.in").read_text().replace("__attribute__((always_inline))", "")
    Path("main.c").write_text(f"""#include <stdbool.h>
#include <stdio.h>
#define HONE_SELECTOR_FUNCTION static inline
{numbers}
static void show(struct hone_number n) {{
    n.is_fault ? puts("fault") : n.is_real ? printf("%.17e\\n", n.real) : printf("%lld\\n", n.integer);
}}
static void at(long long a, long long b, double x) {{ {"".join(f"show({c});" for c, *_ in written.values())} }}
int main(void) {{ {"".join(f"at({point[1:-1]});" for point in points)} }}
""")
    run(*C99, *SANITIZE, "main.c", "-o", "main")
    cases = itertools.product(range(len(VALUES)), written)
    for (point, text), answer in zip(cases, run("./main").split(), strict=True):
        expected = written[text][1 + point]
        if (
            answer == "fault"
            and re.search(r" / ", text)
            and (abs(VALUES[point][0]) > 2**53 or re.search(r"\*\*|<<|e18", text))
        ):
            continue  # a quotient of integers that no double holds
        if re.search(r"[.e]|inf|nan", expected) and answer != "fault":
            assert float(answer) == float(expected) or math.isnan(float(answer)) and "nan" in expected, (
                text,
                VALUES[point],
            )
        else:
            assert answer == expected, (text, VALUES[point])
