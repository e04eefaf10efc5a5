"""Workload axes through the whole engine, on the host. A metric is the objective, so the winners are known."""

import collections
import itertools
import json
from pathlib import Path

import h5py
import numpy as np
import pytest
from example_copies import nvcc
from harness import BUILD, EXAMPLES, finish, hone, hone_json, rows, start, table
from problems import problem, vector

# P is passed as a scalar, so that a whole sweep takes few compiles. 3 is wrong for one workload alone.
SOURCE = """
void reference(T *out, const T *in, int n) {
    *out = in[0];
    for (int i = 1; i < n; i++) *out = OP(*out, in[i]);
}
void k(T *out, const T *in, int n, int p) {
    reference(out, in, n);
    *out += p == 3 && n == 100 && sizeof(T) == 8 && OP(1, 2) == 3;
}"""
REFERENCE = {"ReferenceKernel": {"KernelName": "reference", "Arguments": ["out", "in", "n"]}}

# With P, the cost falls where N is 100. It rises where N is 10, slowly for plus and quickly for max.
COST = "8 / (1 + P) if N == 100 else 1 + P * (0.1 if OP == 'plus' else 10)"


def workloads(types=("int32", "float64"), sizes=(10, 100), weights=(10, 1), source=SOURCE, more=(), **reference):
    axes = [
        {"Name": "T", "Kind": "Type", "Values": types},
        {"Name": "OP", "Kind": "Operation", "Values": ["plus", "max"]},
        {"Name": "N", "Kind": "Runtime", "Values": sizes, "Weights": weights},
    ]
    arguments = [
        vector("out", 1, "WriteOnly", "T"),
        vector("in", "N", "ReadOnly", "T", DataSource="i + 1"),
        {"Name": "n", "Type": "int32", "FillValue": "N"},
        {"Name": "p", "Type": "int32", "FillValue": "P"},
        *more,
    ]
    top = {"Workloads": axes, "Metrics": {"cost": COST}, "Objective": {"Name": "cost"}}
    return problem(source, arguments, {"P": {"Values": [0, 1, 2, 3], "Macro": False}}, top=top, **reference)


def winners(summary):
    return {(best["workload"]["T"], best["workload"]["OP"]): best["configuration"]["P"] for best in summary["best"]}


@pytest.mark.parametrize(("reference", "ranks"), [(REFERENCE, None), ({}, 2)], ids=["reference", "vote"])
def test_each_workload_is_checked_and_each_variant_has_a_winner_that_is_right_at_all_sizes(reference, ranks):
    summary = hone_json("tune", workloads(**reference), ranks=ranks)
    found = rows("p.h5")
    assert len(found) == 32
    assert [(row["T"], row["OP"], row["N"], row["P"], row["status"]) for row in found if not row["ok"]] == [
        ("float64", "plus", 100, 3, "wrong_output")
    ]
    # The weighted sums of speedups for P = 0 to 3 are 11, 11.1, 11.3 and 11.7 for plus, and 11 and below 5 for max.
    expected = {("int32", "plus"): 3, ("float64", "plus"): 2, ("int32", "max"): 0, ("float64", "max"): 0}
    assert winners(summary) == winners(hone_json("show", "p.h5")) == expected
    assert [best["provisional"] for best in table("p.h5", "best")] == [False] * 4

    header = hone("export", "p.h5", "--format", "header")
    entries = [
        line for line in header.stdout.splitlines() if "HONE_OPERATION_PLUS, " in line and '{{0, ""}' not in line
    ]
    assert header.stderr == "" and [line.rsplit("{", 1)[1] for line in entries] == ["3}},", "2}},"]


def test_a_budget_counts_for_each_variant_and_new_values_keep_the_rows():
    path = workloads(["int32"], **REFERENCE)
    assert hone_json("tune", path, "--max-evals", 2)["evaluated"] == 8
    first = rows("p.h5")
    assert collections.Counter(op for op, _ in {(row["OP"], row["P"]) for row in first}) == {"plus": 2, "max": 2}
    assert sum(row["compile_ms"] > 0 for row in first) <= 2

    path = workloads(["int32", "int16"], [10, 50, 100], [10, 0.001, 1], **REFERENCE)
    assert hone_json("tune", path, "--max-evals", 2)["evaluated"] == 4 + 12
    summary = hone_json("tune", path)
    assert summary["evaluated"] == 24
    assert [row["finished_s"] for row in rows("p.h5")[:8]] == [row["finished_s"] for row in first]
    assert winners(summary) == {(t, op): 3 if op == "plus" else 0 for t in ("int32", "int16") for op in ("plus", "max")}


def test_a_runner_fills_the_buffers_of_a_workload_once():
    """The kernel removes a data file as soon as it has met all four workloads, so a second fill would fail."""
    source = """
    #include <stdio.h>
    #include <unistd.h>
    void k(T *out, const T *in, int n, int p, const char *data) {
        char name[] = {'0' + OP(1, 2) + n / 100 * 2, 0};
        if (chdir("FOLDER") == 0 && fclose(fopen(name, "w")) == 0 && !access("2", 0) && !access("3", 0) &&
            !access("4", 0) && !access("5", 0))
            remove("data.bin");
        *out = data[2];
    }""".replace("FOLDER", str(Path.cwd()))
    np.arange(4, dtype="i1").tofile("data.bin")
    data = vector("data", 4, "ReadOnly", "int8", FillType="BinaryRaw", DataSource="data.bin")
    summary = hone_json("tune", workloads(["int32"], source=source, more=[data]))
    assert summary["counts"]["ok"] == 16 and not Path("data.bin").exists()


@pytest.mark.parametrize("name", ["transform/transform", "cub_reduce/reduce", "gemm_library/sgemm"])
def test_nvcc_compiles_the_application_against_an_exported_header(name):
    path = EXAMPLES / f"{name}.json"
    parameters = json.loads(path.read_text())["ConfigurationSpace"]["TuningParameters"]
    time = f"1 / ({' + '.join(parameter['Name'] for parameter in parameters)})"
    finish(start("s.h5", path, "complete", "H200", "sm_90", time, program=BUILD / "bin" / "make_up_store"))
    hone("export", "s.h5", "--format", "header", "-o", f"{path.stem}_tuning.h")
    nvcc("-arch=sm_90", "-I.", "-c", path.parent / "main.cu")


def test_workloads_share_data_files_and_buffers_of_one_size():
    """The kernel removes the raw files, so only its first case can have read them."""
    source = """#include <stdio.h>
void k(float *y, const float *x, const float *shift, int n) {
    remove("x.bin"), remove("y.bin");
    FILE *log = fopen("addresses", "a");
    fprintf(log, "%d %p\\n", n, (void *)x);
    fclose(log);
    for (int i = 0; i < 5000; i++) y[i] = 2 * x[i] + shift[i] - n;
}"""
    np.arange(5000, dtype="f4").tofile("x.bin")
    np.arange(0, 10000, 2, dtype="f4").tofile("y.bin")
    arguments = [
        vector("y", 5000, "WriteOnly"),
        vector("x", 5000, "ReadOnly", FillType="BinaryRaw", DataSource="x.bin"),
        vector("shift", 5000, "ReadOnly", FillValue="N"),
        {"Name": "n", "Type": "int32", "FillValue": "N"},
    ]
    expected = [{"TargetName": "y", "FillType": "BinaryRaw", "DataSource": "y.bin"}]
    axes = {"Workloads": [{"Name": "N", "Kind": "Runtime", "Values": [1, 2, 3]}]}
    hone("tune", problem(source, arguments, {"P": [0, 1]}, top=axes, ReferenceArguments=expected))
    assert [row["status"] for row in rows("p.h5")] == ["ok"] * 6
    first_addresses = dict(line.split() for line in reversed(Path("addresses").read_text().splitlines()))
    assert len(first_addresses) == 3 and len(set(first_addresses.values())) == 1


@pytest.mark.parametrize(("size", "kept"), [(1000, True), (8_000_000, False)], ids=["small", "large"])
def test_a_cpu_keeps_all_workloads_only_if_they_are_small(size, kept):
    """The reference runs whenever a workload is filled, and there is one playoff after the sweep."""
    source = """#include <stdio.h>
void k(double *y, int n) { y[0] = n; }
void reference(double *y, int n) {
    FILE *log = fopen("references", "a");
    fprintf(log, "%d\\n", n);
    fclose(log);
    k(y, n);
}"""
    arguments = [vector("y", size, type="double"), {"Name": "n", "Type": "int32", "FillValue": "N"}]
    axes = {"Workloads": [{"Name": "N", "Kind": "Runtime", "Values": [1, 2, 3, 4]}]}
    hone("tune", problem(source, arguments, top=axes, ReferenceKernel={"KernelName": "reference"}), "--warm-cache")
    assert [row["status"] for row in rows("p.h5")] == ["ok"] * 4
    fills = [n for n, _ in itertools.groupby(Path("references").read_text().split())]
    assert (len(fills) == 4) == kept


def test_a_data_set_is_converted_for_each_type():
    with h5py.File("data.h5", "w") as file:
        file["x"], file["y"] = np.arange(99), np.arange(99, 0, -1)
    source = "void k(T *y, const T *x) { for (int i = 0; i < 99; i++) y[i] = 99 - x[i]; }"
    stored = {"FillType": "BinaryHDF", "DataSource": "data.h5"}
    arguments = [vector("y", 99, "WriteOnly", "T"), vector("x", 99, "ReadOnly", "T", **stored, Dataset="x")]
    axes = {"Workloads": [{"Name": "T", "Kind": "Type", "Values": ["int32", "float32"]}]}
    expected = [{"TargetName": "y", **stored, "Dataset": "y"}]
    hone("tune", problem(source, arguments, top=axes, ReferenceArguments=expected))
    assert [row["status"] for row in rows("p.h5")] == ["ok"] * 2
