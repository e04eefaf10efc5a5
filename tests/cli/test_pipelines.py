"""Launches, outputs that rightly differ, structured inputs and OpenMP, through a whole sweep on the host."""

import os
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from harness import HONE, SANITIZED, finish, hone, hone_json, rows, start
from problems import expect, failures, problem, vector


def test_show_gives_the_winners_time_for_each_kernel():
    source = """
    #include <unistd.h>
    void slow(int *x, int t) { usleep(2000); x[t] = t + 1; }
    void quick(int *x) { x[3] = x[0] + x[1] + x[2]; }
    void never(int *x) { x[3] = 0; }"""
    launches = [
        {"Repeat": 3, "Index": "t", "Launches": [{"KernelName": "slow"}]},
        {"KernelName": "quick", "Arguments": ["x"]},
        {"KernelName": "never", "Arguments": ["x"], "When": "P == 1"},
    ]
    arguments = [vector("x", 4, type="int32"), {"Name": "step", "Type": "int32", "FillValue": "t"}]
    right = [expect("x", "[1, 2, 3, 6][i]")]
    assert list(failures(problem(source, arguments, {"P": [0, 1]}, Launches=launches, ReferenceArguments=right))) == [1]
    kernels = hone_json("show", "p.h5")["best"][0]["kernels"]
    assert [(kernel["kernel"], kernel["launches"]) for kernel in kernels] == [("slow", 3), ("quick", 1)]
    assert kernels[0]["time_ms"] >= 6
    shown = hone("show", "p.h5").stdout
    assert "3  slow\n" in shown and "1  quick\n" in shown


@pytest.mark.parametrize("reference", [{}, {"ReferenceKernel": {"KernelName": "reference", "Arguments": ["x"]}}])
def test_each_layout_has_its_own_output_and_the_greatest_metric_wins_over_all(reference):
    source = """
    static void fill(int *x, int flip) { for (int i = 0; i < 8; i++) x[i] = flip ? 8 - i : i + 1; }
    void reference(int *x) { fill(x, FLIP); }
    void k(int *x, int p) { fill(x, FLIP && p != 3); }"""
    parameters = {"FLIP": {"Values": [0, 1], "ChangesOutput": True}, "P": {"Values": [0, 1, 2, 3], "Macro": False}}
    goal = {"Metrics": {"score": "1 + P + 2 * FLIP"}, "Objective": {"Name": "score", "Direction": "maximize"}}
    arguments = [vector("x", 8, type="int32"), {"Name": "p", "Type": "int32", "FillValue": "P"}]
    summary = hone_json("tune", problem(source, arguments, parameters, top=goal, **reference))
    assert [(row["FLIP"], row["P"], row["status"]) for row in rows("p.h5") if not row["ok"]] == [(1, 3, "wrong_output")]
    assert [best["configuration"] for best in summary["best"]] == [{"FLIP": 1, "P": 2}]


def test_structs_from_hdf5_are_selected_by_a_struct_and_searched_for_in_any_order():
    source = """
    struct record { int key; float weight; };
    void k(int *places, const struct record *records, const float *edges, struct record least) {
        for (int i = 0, count = 0; i < 100; i++) {
            struct record own = records[P ? 99 - i : i];
            if (own.key < least.key)
                continue;
            int place = 0;
            while (place < 50 && edges[place] < own.weight) place++;
            places[count++] = place + (P == 2 && own.key == 70);
        }
    }"""
    records = np.array([(key, 10 + key / 10) for key in range(100)], dtype="i4,f4")
    with h5py.File("data.h5", "w") as file:
        file["input/records"] = records
        file["weights"] = records["f1"][40:]
    arguments = [
        vector("places", 100, type="int32", Check={"Count": 60, "Reduce": "sorted"}),
        vector(
            "records", 100, "ReadOnly", "custom", TypeSize=8, FillType="BinaryHDF", DataSource="data.h5:/input/records"
        ),
        vector("edges", 50, "ReadOnly", FillType="Sorted", FillRange=[10, 20]),
        {"Name": "least", "Type": "custom", "TypeSize": 8, "FillValue": [40, 0, 0, 0, 0, 0, 0, 0]},
        vector("weights", 60, "ReadOnly", FillType="BinaryHDF", DataSource="data.h5"),
    ]
    path = problem(
        source,
        arguments,
        {"P": [0, 1, 2]},
        Launches=[{"KernelName": "k", "Arguments": ["places", "records", "edges", "least"]}],
        ReferenceArguments=[expect("places", "sum(edges[e] < weights[i] for e in range(50)) if i < 60 else -1")],
    )
    wrong = failures(path)
    assert list(wrong) == [2] and wrong[2].startswith("after sorting, places[")


def test_openmp_gets_all_cores_although_mpirun_binds_the_rank_to_one():
    source = """
    #define _GNU_SOURCE
    #include <omp.h>
    #include <sched.h>
    #include <stdio.h>
    void k(int *x) {
        FILE *log = fopen("LOG", "a");
    #pragma omp parallel
        {
            cpu_set_t cores;
            sched_getaffinity(0, sizeof cores, &cores);
            fprintf(log, "%d %d\\n", omp_get_num_threads(), CPU_COUNT(&cores));
        }
        fclose(log);
        *x = 1;
    }""".replace("LOG", str(Path("log").resolve()))
    cores = len(os.sched_getaffinity(0))
    if cores == 1 or "OMP_NUM_THREADS" in os.environ:
        pytest.skip("OpenMP can have one number of threads only")
    hone("tune", problem(source, [vector("x", 1, type="int32")], CompilerOptions=["-fopenmp"]), ranks=1)
    assert set(Path("log").read_text().splitlines()) == {f"{cores} {cores}"}


@pytest.mark.skipif(not shutil.which("gdb") or SANITIZED, reason="there is no gdb, or LeakSanitizer is in its way")
def test_gdb_stops_in_the_kernel_and_shows_its_source():
    source = "void k(int *x, int n)\n{\n    *x = n + P;\n}\n"
    arguments = [vector("x", 1, type="int32"), {"Name": "n", "Type": "int32", "FillValue": 41}]
    path = problem(source, arguments, ReferenceArguments=[expect("x", "41")])
    commands = ["set breakpoint pending on", "break k.c:3", "run", "print n", "delete", "continue"]
    words = [word for command in commands for word in ("-ex", command)]
    said = finish(start("-nx", "-batch", *words, "--args", HONE, "run", path, program="gdb")).stdout
    assert "Breakpoint 1, k (" in said and "*x = n + P;" in said and "$1 = 41" in said and "exited normally" in said
