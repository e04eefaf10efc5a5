"""Kernel Tuner's interface, on C functions, whose times the tests choose, and on OpenCL."""

import json
import os
import subprocess
import types
from pathlib import Path

import harness
import numpy as np
import pytest

import hone
from hone import run_kernel, tune_kernel

pytestmark = pytest.mark.usefixtures("with_built_program")

N = 1000
ADD = """
float add(float *c, float *a, float *b, int n) {
    for (int i = 0; i < n; i++) c[i] = a[i] + b[i] + (P == WRONG ? 1e-3f : 0);
    return P;
}
"""
OPENCL_ADD = """
__kernel void add(__global float *c, __global const float *a, __global const float *b, int n) {
    int i = get_group_id(0) * block_size_x * items + get_local_id(0);
    for (int k = 0; k < items; k++, i += block_size_x)
        if (i < n) c[i] = a[i] + b[i];
}
"""


def vectors():
    a, b = np.random.default_rng().standard_normal((2, N)).astype(np.float32)
    return [np.zeros_like(a), a, b, np.int32(N)], [a + b, None, None, None]


def tune_add(values=(3, 1, 2), wrong=0, arguments=None, **options):
    source = f"#define WRONG {wrong}\n{ADD}"
    return tune_kernel("add", source, N, arguments or vectors()[0], {"P": values}, **{"quiet": True, **options})


def times(results):
    return {result["P"]: result.get("time") for result in results}


def test_results_have_kernel_tuners_form(capsys):
    arguments, answer = vectors()
    metrics = {"double": "2 * time", "per": lambda p: p["double"] / len(str(p["P"]))}
    results, env = tune_add(wrong=1, arguments=arguments, answer=answer, metrics=metrics, iterations=70, quiet=False)
    assert list(times(results).items()) == [(3, 3), (1, None), (2, 2)]
    assert env["best_config"] is results[2] and results[2]["per"] == 4 and results[2]["verification"] == "passed"
    assert len(results[0]["times"]) >= 70 and env["iterations"] == 70 and env["device_name"]
    assert results[1]["__error__"] == "RuntimeFailedConfig" and "arguments[0]" in results[1]["error_message"]
    assert json.loads(json.dumps((results, env), allow_nan=False))[0] == results
    assert capsys.readouterr().out.endswith("best by time:\nP=2, time=2 ms, double=4, per=4\n")
    assert not arguments[0].any() and os.listdir() == []


def test_atol_is_the_bound_and_all_may_fail():
    arguments, answer = vectors()
    assert times(tune_add([1], wrong=1, arguments=arguments, answer=answer, atol=2e-3)[0]) == {1: 1}
    with pytest.warns(match="no configuration is ok"):
        results, env = tune_add([1], wrong=1, arguments=arguments, answer=answer, atol=5e-4)
    assert "__error__" in results[0] and "best_config" not in env


def test_a_source_that_never_compiles_raises():
    with pytest.raises(hone.HoneError, match="undeclared_name"):
        tune_kernel("f", "float f(int *y) { return undeclared_name; }", 1, [np.zeros(1, np.int32)], {"P": [1]})


def test_the_vote_says_what_to_add():
    source = "float f(float *y, float *x) { y[0] = x[0] * P; return Q; }"
    call = ("f", source, 1, [np.zeros(1, np.float32), np.ones(1, np.float32)], {"P": [2, 3, 4], "Q": [1]})
    with pytest.raises(hone.InputError, match=r"(?s)answer=.*changes_output=\['P'\].*checks=\{0: False\}") as caught:
        tune_kernel(*call, quiet=True)
    assert not any(word in str(caught.value) for word in ("ChangesOutput", "ReferenceKernel", ".json"))
    assert len(tune_kernel(*call, quiet=True, changes_output=["P"])[0]) == 3


def test_partial_sums_pass_with_a_check():
    source = "float f(float *y, float *x) { for (int i = 0; i < (P == 1 ? 63 : 64); i++) y[i % P] += x[i]; return P; }"
    arguments = [np.zeros(8, np.float32), np.arange(1, 65, dtype=np.float32)]
    _, env = tune_kernel("f", source, 1, arguments, {"P": [8, 4, 2, 1]}, quiet=True, checks={0: {"Reduce": "sum"}})
    assert env["best_config"]["P"] == 2


def test_a_value_for_each_block_is_compared_by_its_sum(capsys):
    source = """float f(float *y, float *x, char *nothing) {
        for (int i = 0; i < (block_size_x == 32 ? 63 : 64) && !nothing; i++) y[PLACE] += x[i];
        return grid_size_x;
    }"""
    arguments = [np.zeros(64, np.float32), np.arange(1, 65, dtype=np.float32), np.zeros(0, np.int8)]
    parameters = {"block_size_x": [2, 4, 8, 16, 32]}
    for resumes in False, True:
        _, env = tune_kernel("f", source.replace("PLACE", "i / block_size_x"), 64, arguments, parameters, cache="c")
        assert env["best_config"]["block_size_x"] == 16
        notes = capsys.readouterr().err
        assert ("resuming" if resumes else "their sum is compared") in notes and "changes_output" not in notes
    with pytest.raises(hone.InputError, match="changes_output"):
        tune_kernel("f", source.replace("PLACE", "i ^ block_size_x"), 64, arguments, parameters)


def test_verify_sees_the_leaders_until_one_passes():
    arguments, answer = vectors()
    source = ADD.replace("P == WRONG", "P < 3").replace("return", "a[0]++; return")
    seen = []

    def verify(expected, found, atol=None):
        seen.append((atol, found[1]))
        return np.allclose(expected[0], found[0], atol=atol)

    call = ("add", source, N, arguments, {"P": [5, 1, 3, 2, 4]})
    results, env = tune_kernel(*call, answer=answer, atol=1e-5, verify=verify, quiet=True, cache="c")
    assert seen == [(1e-5, None)] * 3 and env["best_config"]["P"] == 3
    verdicts = {result["P"]: result.get("verification", "failed") for result in results}
    assert verdicts == {5: "unchecked", 1: "failed", 3: "passed", 2: "failed", 4: "unchecked"}
    assert tune_kernel(*call, cache="c", simulation_mode=True, quiet=True)[1]["best_config"]["P"] == 3

    results, env = tune_add([1, 2], verify=lambda expected, found: False)
    assert times(results) == {1: None, 2: None} and "best_config" not in env


def test_a_cache_resumes_with_new_random_arrays_and_starts_anew_without_its_file():
    def tune(evaluations):
        arguments, answer = vectors()
        options = {"strategy": "random_sample", "strategy_options": {"max_fevals": evaluations}}
        return tune_add(range(1, 9), arguments=arguments, answer=answer, cache=Path("c.json"), **options)[0]

    first, second = tune(2), tune(3)
    assert [result["timestamp"] for result in second[:2]] == [result["timestamp"] for result in first]
    assert len(json.loads(Path("c.json").read_text())["cache"]) == 3 and None not in times(second).values()
    with pytest.raises(hone.InputError, match="delete the cache file"):
        tune_add(range(1, 9), wrong=1, cache="c")
    assert len(tune(3)) == 3
    Path("c.json").unlink()
    assert len(tune(1)) == 1


def test_a_cached_winner_must_pass_the_new_answer():
    call = ("f", "float f(int *y) { *y = P; return P; }", 1, [np.zeros(1, np.int32)], {"P": [1, 2]})
    with pytest.warns(match="no configuration is ok"):
        tune_kernel(*call, answer=[[7]], cache="new/c")
    assert tune_kernel(*call, answer=[[0.9999999]], cache="new/c")[1]["best_config"]["P"] == 1
    with pytest.raises(hone.InputError, match="its winner fails"):
        tune_kernel(*call, answer=[[2]], cache="new/c")
    Path("new/c.json").write_text(text := Path("new/c.json").read_text().replace('"time":', '"mine": 1, "time":'))
    tune_kernel(*call, answer=[[1]], cache="new/c")
    assert Path("new/c.json").read_text() == text
    with pytest.raises(hone.InputError, match="are no int32"):
        tune_kernel(*call, answer=[[1.5]])


def test_what_is_not_compared_is_marked_unchecked():
    results, _ = tune_kernel("f", "float f() { return 1 + 3 / P; }", 1, [], {"P": [2, 2.5]})
    assert [(result["time"], result["verification"]) for result in results] == [
        (2, "unchecked"),
        (pytest.approx(2.2), "unchecked"),
    ]
    call = ("f", "float f(int *y, int n) { return P; }", 1, [np.ones(1, np.int32), np.int32(1)], {"P": [1]})
    with pytest.raises(hone.InputError, match="^arguments.0. passes .* checks=False$"):
        tune_kernel(*call)
    assert tune_kernel(*call, checks=False)[0][0]["verification"] == "unchecked"


def test_arrays_of_zeros_are_checked_on_other_values():
    source = "float f(float *y, float *x) { *y = P == 1 ? 0 : 2 * *x; return P; }"
    _, env = tune_kernel("f", source, 1, [np.zeros(1, "f"), np.zeros(1, "f")], {"P": [4, 3, 2, 1]})
    assert env["best_config"]["P"] == 2


def test_zeros_hide_no_kernel_that_ignores_what_it_should_change_and_a_counter_takes_an_answer():
    source = "float f(int *y, int n) { if (P == 1) *y = n; else *y += n; return P; }"
    call = ("f", source, 1, [np.zeros(1, "i"), np.int32(9)], {"P": [4, 3, 2, 1]})
    results, env = tune_kernel(*call)
    assert env["best_config"]["P"] == 2 and "pass an `answer`" in results[3]["error_message"]
    assert tune_kernel(*call, answer=[[9], None])[1]["best_config"]["P"] == 1


@pytest.mark.parametrize("values", [(0, 1), (1, 0)])
def test_a_cache_resumes_between_zeros_and_other_arrays(values):
    source = "float f(float *y, float *x) { *y = 2 * *x; return P; }"
    first, second = (
        tune_kernel("f", source, 1, [np.zeros(1, "f"), np.float32([x])], {"P": [1]}, cache="c") for x in values
    )
    assert first[0] == second[0]


def test_a_cache_file_fits_its_header_after_a_narrower_call():
    for values in [1, 2, 3], [2, 3]:
        tune_add(values, cache="c")
    file = json.loads(Path("c.json").read_text())
    assert sorted(file["tune_params"]["P"]) == sorted(map(int, file["cache"])) == [1, 2, 3]


def test_a_scalars_answer_may_have_another_precision():
    call = ("f", "float f(float *y, float x) { *y = x; return 1; }", 1, [np.zeros(1, "f"), np.float32(0.1)], {"P": [1]})
    assert "best_config" in tune_kernel(*call, answer=[[0.1], 0.1], checks=None)[1]


def test_a_cache_keeps_what_a_narrower_call_leaves_out_and_what_a_stopped_one_found():
    source = """#include <signal.h>
    #include <unistd.h>
    float f(int *y) {
        if (P == 3 && unlink("armed") == 0) sleep(1), kill(getppid(), SIGTERM), sleep(1);
        *y = 1;
        return P;
    }"""
    call = ("f", source, 1, [np.zeros(1, np.int32)], {"P": [1, 2, 3], "values": [3]})
    Path("armed").touch()
    with pytest.raises(hone.HoneError, match="The same call resumes"):
        tune_kernel(*call, answer=[[1]], cache="c")
    tune_kernel(*call, answer=[[1]], cache="c")
    tune_kernel(*call, answer=[[1]], cache="c", restrictions="P >= values")
    assert len(json.loads(Path("c.json").read_text())["cache"]) == 3
    assert len(harness.table("c.hone/results.h5", "runs")) == 3


def test_kernel_tuners_own_cache_is_replayed_and_never_changed():
    entries = {str(p): {"P": p, "time": 10 - p, "energy": p * p} for p in (1, 2, 3)}
    cache = {"device_name": "G", "kernel_name": "add", "problem_size": [N], "tune_params_keys": ["P"], "cache": entries}
    cache = {"tune_params": {"P": [1, 2, 3]}} | cache
    text = harness.write_json("c.json", cache).read_text()
    results, env = tune_add(cache="c", simulation_mode=True, restrictions="P < 3")
    assert times(results) == {1: 9, 2: 8} and env["device_name"] == "G"
    options = {"metrics": {"cost": lambda p: p["energy"] * p["time"]}, "objective": "cost"}
    assert tune_add(cache="c", simulation_mode=True, **options)[1]["best_config"]["cost"] == 9
    with pytest.raises(hone.InputError, match="kernel_name"):
        tune_kernel("other", "", N, [], {"P": [1]}, cache="c", simulation_mode=True)
    for _ in range(2):
        assert times(tune_add(cache="c")[0]) == {1: 1, 2: 2, 3: 3}
    assert Path("c.json").read_text() == text


def test_the_search_follows_a_metric_and_several_objectives():
    metrics = {"unused": lambda p: np.median(p["times"]), "t": "time", "gain": lambda p: -((p["t"] - 2) ** 2)}
    assert tune_add(metrics=metrics, objective="gain", objective_higher_is_better=True)[1]["best_config"]["P"] == 2
    front = tune_add(metrics=metrics, objectives={"time": False, "gain": True})[1]["best_config"]
    assert [result["P"] for result in front] == [1, 2]


def test_strategies_take_their_budgets():
    results, _ = tune_add(range(1, 31), strategy="random_sample", strategy_options={"x0": [17]}, seed=4)
    assert len(results) == 3 and 17 in times(results)
    assert len(tune_add(range(1, 31), strategy="genetic_algorithm", strategy_options={"max_fevals": 4})[0]) == 4


def test_a_function_generates_the_source_for_valid_configurations():
    def generate(p):
        assert p["shape"] != (2, 2) or p["kind"] == "a/b"
        return f"float f(int *y) {{ *y = 7; return {p['shape'][0] + len(p['kind'])}; }}"

    parameters = {"shape": [(2, 2), (5, 1)], "kind": ["a/b", "x"]}
    call = ("f", generate, 1, [np.zeros(1, np.int32)], parameters)
    results, _ = tune_kernel(*call, restrictions=[lambda kind, shape=None: shape[0] > 2 or kind != "x"], quiet=True)
    assert [(r["shape"], r["kind"], r["time"]) for r in results] == [
        ((2, 2), "a/b", 5),
        ((5, 1), "a/b", 8),
        ((5, 1), "x", 6),
    ]


def test_files_and_defines():
    Path("the part.h").write_text("float f(double *y) { *y = 1; return TWICE + Q; }")
    Path("main.cc").write_text('#include "the part.h"\nconst int P = 0;')
    parameters = {"P": [1, 2], "Q": [100]}
    defines = {"TWICE": "(2 * P)", "Q": "Q", "UNUSED": lambda p: p["P"] + 1}
    call = ("f", ["main.cc", "the part.h"], 1, [np.zeros(1)], parameters)
    assert times(tune_kernel(*call, defines=defines, quiet=True)[0]) == {1: 102, 2: 104}


def test_run_kernel_returns_every_argument_as_one_launch_left_it(capfd):
    source = """
    #include <stdio.h>
    #include <math.h>
    struct Pair { int a; float b; };
    void f(short *matrix, Pair *pairs, bool *flags, float *z, Pair one, double huge, unsigned long all, bool yes) {
        matrix[1] += STEP; pairs[1].b += one.b; flags[0] = isinf(huge) && all == ~0UL && yes; z[1] = grid_size_x;
        printf("launched\\n");
    }"""
    pair = np.dtype([("a", "i4"), ("b", "f4")])
    arguments = [np.asfortranarray([[1, 2, 3], [4, 5, 6]], np.int16), np.array([(1, 2), (3, 4)], pair)]
    arguments += [np.zeros(2, bool), np.zeros(1, np.complex64), np.array([(0, 0.5)], pair)[0], np.float64("inf")]
    arguments += [np.uint64(2**64 - 1), np.bool_(True)]
    found = run_kernel("f", source, lambda p: (100 * p["STEP"], 1), arguments, {"STEP": 10}, grid_div_x=["STEP * 3"])
    assert found[0].tolist() == [[1, 2, 3], [14, 5, 6]] and found[0].dtype == np.int16 and arguments[0][1, 0] == 4
    assert found[1].tolist() == [(1, 2), (3, 4.5)] and found[2].tolist() == [True, False] and found[3] == 34j
    assert found[5] is arguments[5] and capfd.readouterr().err.count("launched") == 1
    with pytest.raises(hone.HoneError, match=r"wrong_output.*arguments\[0\]"):
        run_kernel("f", "float f(int *y) { y[1] = 1; return 1; }", 1, [np.zeros(1, np.int32)], {})


def test_an_answer_follows_its_arguments_order_in_memory():
    source = "float f(int *y) { for (int i = 0; i < 6; i++) y[i] = i; return 1; }"
    call = ("f", source, 1, [np.zeros((2, 3), np.int32, order="F")], {"P": [1]})
    assert "best_config" in tune_kernel(*call, answer=[np.array([[0, 2, 4], [1, 3, 5]])], quiet=True)[1]


class PMTObserver:
    pass


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"texmem_args": {"t": np.zeros(1)}}, "texmem_args"),
        ({"smem_args": {"size": 4, "carveout": 1}}, "carveout"),
        ({"lang": "Julia"}, "Julia"),
        ({"observers": [PMTObserver()]}, "PMTObserver"),
        ({"strategy": PMTObserver()}, "strategy"),
        ({"strategy": "sideways"}, "sideways"),
        ({"strategy": "pso", "strategy_options": {"popsize": 3}}, "popsize"),
        ({"objective": "speed"}, "objective_higher_is_better"),
        ({"objective": "cost", "metrics": {"cost": lambda p: min(p["times"])}}, "cost.*times"),
        ({"answer": [np.zeros(3), None, None, None]}, r"answer\[0\] has 3"),
        ({"arguments": [*vectors()[0][:3], N]}, r"arguments\[3\].*numpy.int32"),
        ({"restrictions": ["Q > 1"]}, "'Q' is not defined"),
        ({"simulation_mode": True}, "cache"),
        ({"metrics": {"rate": lambda p: 1 / p["tiem"]}}, "rate.*tiem"),
        ({"answer": [None, None, None, np.int32(1)]}, "cannot change a scalar"),
        ({"answer": vectors()[1], "checks": False}, "checks"),
        ({"changes_output": ["Q"]}, "'Q'"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(options, named):
    with pytest.raises(hone.InputError, match=named):
        tune_add(**options)


def test_opencl_on_two_ranks_leaves_out_blocks_that_are_too_large():
    harness.need_module("opencl")
    arguments, answer = vectors()
    parameters = {"block_size_x": [32, 2**20], "items": [1, 3]}
    call = ("add", OPENCL_ADD, N, arguments, parameters)
    results, _ = tune_kernel(*call, grid_div_x=lambda p: p["block_size_x"] * p["items"], answer=answer, parallel=2)
    assert [(r["block_size_x"], r["items"], r["verification"]) for r in results] == [
        (32, 1, "passed"),
        (32, 3, "passed"),
    ]
    with pytest.raises(hone.HoneError, match="0:99"):
        tune_kernel(*call, device=99)


def test_observers_see_their_own_outputs_while_the_next_launch_runs():
    """The observer waits in its second call until a third launch has left its mark, and makes the fourth crash."""
    source = f"""
    #include <stdlib.h>
    #include <string>
    #include <sys/stat.h>
    #include <unistd.h>
    float f(int *y) {{
        if (chdir("{Path.cwd()}") != 0 || rmdir("crash") == 0)
            abort();
        mkdir(("launched/" + std::to_string(P)).c_str(), 0700);
        return *y = P;
    }}"""
    seen = []

    def process_output(answer, outputs):
        seen.append(outputs[0][0])
        Path("launched").mkdir(exist_ok=True)
        if len(seen) == 2:
            harness.wait_until(lambda: set(map(int, os.listdir("launched"))) - set(seen))
            Path("crash").mkdir()

    observer = types.SimpleNamespace(process_output=process_output, get_results=lambda: {"seen": seen[-1]})
    results, _ = tune_kernel("f", source, 1, [np.zeros(1, "i")], {"P": [1, 2, 3, 4, 5]}, observers=[observer])
    passed = [result for result in results if "__error__" not in result]
    assert len(results) == 5 and len(passed) == 4 and all(result["seen"] == result["P"] for result in passed)


@pytest.mark.parametrize("error", [KeyboardInterrupt(), hone.HoneError("its own", {"status": "crash", "message": ""})])
def test_an_exception_in_an_observer_stops_the_next_launch(error):
    """The kernel stalls in the second `hone run`. The sweep runs it in a program with another name."""
    source = f"""
    #include <errno.h>
    #include <string.h>
    #include <sys/stat.h>
    #include <unistd.h>
    float f(int *y) {{
        if (!strcmp(program_invocation_short_name, "hone") && !chdir("{Path.cwd()}") && mkdir("first", 0700) != 0) {{
            mkdir("stalled", 0700);
            sleep(200);
            mkdir("finished", 0700);
        }}
        return *y = P;
    }}"""

    def process_output(answer, outputs):
        harness.wait_until(Path("stalled").exists)
        raise error

    observer = types.SimpleNamespace(process_output=process_output)
    with pytest.raises(type(error)):
        tune_kernel("f", source, 1, [np.zeros(1, "i")], {"P": [1, 2, 3]}, observers=[observer])
    assert not Path("finished").exists()


WITH_UTILITIES = """
import inspect, json, numpy as np, kernel_tuner, hone
from kernel_tuner.accuracy import AccuracyObserver, TunablePrecision
from kernel_tuner.file_utils import store_output_file
from kernel_tuner.strategies import minimize
from kernel_tuner.util import get_best_config
from constraint import MaxProdConstraint

for name in "tune_kernel", "run_kernel":
    theirs, ours = (list(inspect.signature(getattr(module, name)).parameters) for module in (kernel_tuner, hone))
    assert ours[: len(theirs)] == theirs

x = np.linspace(0.1, 0.9, 100)
source = "float f(T *y, T *x) { for (int i = 0; i < 100; i++) y[i] = 2 * x[i]; return P ? sizeof(T) : -1.f; }"
arguments = [TunablePrecision("T", np.zeros(100)), TunablePrecision("T", x)]
parameters = {"T": ["double", "float"], "P": [0, 1]}
results, env = hone.tune_kernel(
    "f", source, 1, arguments, parameters, answer=[2 * x, None], observers=[AccuracyObserver("max")], strategy=minimize
)
assert {r["T"]: r["error"] for r in results if r["P"]} == {"double": 0, "float": abs(2 * x.astype("f") - 2 * x).max()}
assert get_best_config(results, "time") is env["best_config"]
store_output_file("t4.json", results, parameters)
assert sorted(r["invalidity"] for r in json.load(open("t4.json"))["results"]) == ["constraints"] * 2 + ["correct"] * 2

source = "float f(int *y) { *y = 1; return A; }"
hone.tune_kernel("f", source, (1, 1), [np.zeros(1, "i")], {"A": [1, 4]}, cache="c", metrics={"half": "time / 2"})
results, _ = kernel_tuner.tune_kernel("f", source, (1, 1), [], {"A": [1, 4]}, cache="c", simulation_mode=True)
assert [r["half"] for r in results] == [0.5, 2]
parameters = {"A": [1, 4], "B": [2]}
results, _ = hone.tune_kernel("f", source, 1, [np.zeros(1, "i")], parameters, restrictions=MaxProdConstraint(4))
assert [r["A"] for r in results] == [1]
"""


def test_kernel_tuners_utilities_work_with_it():
    python = os.environ.get("HONE_KERNEL_TUNER_PYTHON") or pytest.skip("HONE_KERNEL_TUNER_PYTHON is not set")
    done = subprocess.run([python, "-c", WITH_UTILITIES], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
