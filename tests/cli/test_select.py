"""Runtime axes with Select, and shapes, on the host. A metric is the objective, so the winners are known."""

import csv
import io
import json
import shlex

import pytest
from grid import write_product
from harness import hone, hone_json, rows, table, write_json
from problems import expect, problem, vector
from recordings import write_replay_problem

# P is passed as a scalar, so that a whole sweep takes one compile.
SOURCE = "void k(int *out, int n, int p) { for (int i = 0; i < n; i++) out[i] = i; }"
SHAPES = [[2, 3], [4, 3], [8, 1]]


def sized(axes, size, cost, conditions=()):
    arguments = [
        vector("out", size, "WriteOnly", "int32"),
        {"Name": "n", "Type": "int32", "FillValue": size},
        {"Name": "p", "Type": "int32", "FillValue": "P"},
    ]
    top = {"Workloads": axes, "Metrics": {"cost": cost}, "Objective": {"Name": "cost"}}
    parameters = {"P": {"Values": [1, 2, 4, 8], "Macro": False}}
    path = problem(SOURCE, arguments, parameters, top=top, ReferenceArguments=[expect("out", "i")])
    document = json.loads(path.read_text())
    document["ConfigurationSpace"]["Conditions"] = list(conditions)
    return write_json(path, document)


def runtime(name, values, **keys):
    return {"Name": name, "Kind": "Runtime", "Values": values, **keys}


def shaped(values=SHAPES, **keys):
    axis = runtime("SHAPE", values, **{"Select": True, "Parts": ["M", "N"], **keys})
    return sized([axis], "M * SHAPE[1]", "1 + abs(P - M)")


def winners(summary):
    return [(best["workload"], best["configuration"]["P"]) for best in summary["best"]]


def test_each_value_has_its_own_space_and_winner_beside_a_plain_axis():
    axes = [runtime("R", [1, 2]), runtime("N", [2, 4, 8], Select=True)]
    summary = hone_json("tune", sized(axes, "N * R", "R / P", ["P <= N"]))
    assert winners(summary) == [({"N": 2}, 2), ({"N": 4}, 4), ({"N": 8}, 8)]
    assert [case["workload"] for case in summary["best"][0]["cases"]] == [{"R": 1}, {"R": 2}]
    assert summary["counts"]["ok"] == len(rows("p.h5")) == 2 * (2 + 3 + 4)
    assert [best["provisional"] for best in table("p.h5", "best")] == [False] * 3


def test_select_and_values_come_and_go_with_every_row_kept():
    def tune(values, **keys):
        return hone_json("tune", sized([runtime("R", [1, 2]), runtime("N", values, **keys)], "N", "1 + abs(P - N)"))

    assert len(tune([2, 8])["best"]) == 1
    first = rows("p.h5")
    summary = tune([2, 8], Select=True)
    assert (winners(summary), summary["last_run_rows"]) == ([({"N": 2}, 2), ({"N": 8}, 8)], 0)
    summary = tune([2, 4, 8], Select=True)
    assert ([p for _, p in winners(summary)], summary["last_run_rows"]) == ([2, 4, 8], 8)
    summary = tune([2, 4, 8])
    assert (len(summary["best"]), summary["last_run_rows"]) == (1, 0)
    assert [(r["P"], r["R"], r["N"], r["time_ms"]) for r in rows("p.h5")[:16]] == [
        (r["P"], r["R"], r["N"], r["time_ms"]) for r in first
    ]


def test_shapes_go_through_the_store_run_lines_and_exports():
    expected = [({"SHAPE": shape}, shape[0]) for shape in SHAPES]
    summary = hone_json("tune", shaped())
    assert winners(summary) == winners(hone_json("show", "p.h5")) == expected
    assert {row["SHAPE"] for row in rows("p.h5")} == {"[2, 3]", "[4, 3]", "[8, 1]"}
    hone(*shlex.split(summary["best"][1]["command"])[1:])
    assert "SHAPE=[8, 1]" in hone("run", "p.json", "--set", "SHAPE=8x1").stdout
    assert "give one of [2, 3], [4, 3], [8, 1]" in hone("run", "p.json", "--set", "SHAPE=8x2", code=2).stderr
    assert "M is a part of SHAPE" in hone("run", "p.json", "--set", "M=8", code=2).stderr

    lines = csv.DictReader(io.StringIO(hone("export", "p.h5", "--format", "csv").stdout))
    assert sorted(json.loads(line["SHAPE"]) for line in lines) == sorted(SHAPES * 4)
    hone("export", "p.h5", "--format", "t4", "-o", "t4.json")
    assert winners(hone_json("tune", "p.json", "--replay", "t4.json", "-o", "again.h5")) == expected

    assert hone_json("tune", shaped("[(m, 3) for m in (1, 2, 4)]"))["last_run_rows"] == 4
    assert "the place among Parts of" in hone("tune", shaped([[5, 5]], Parts=["N", "M"]), code=2).stderr


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"values": [[1, 2], [3]]}, "[3] is no shape of 2 integers"),
        ({"values": [[1, 2], [3, 0.5]]}, "[3, 0.5] is no shape of 2 integers"),
        ({"values": [[1, 2], [1, 2]]}, "has the value [1, 2] twice"),
        ({"values": [[]]}, "has 0 parts"),
        ({"values": [1, 2]}, "have no parts"),
        ({"Parts": ["M"]}, "1 names for the 2 parts"),
        ({"Parts": ["M", "M"]}, "M is also the name of a part of"),
        ({"Parts": ["M", "P"]}, "P is also the name of"),
        ({"Weights": [1, 1, 1]}, "without Select"),
        ({"Kind": "Constant"}, "has its own winner already"),
        ({"Kind": "Constant", "Select": None}, "only a Runtime axis can have shapes"),
    ],
)
def test_a_bad_axis_is_refused(keys, message):
    assert message in hone("space", shaped(**keys), code=2).stderr


def test_a_configuration_is_compiled_once_for_all_values():
    axis = runtime("N", [2, 4, 8], Select=True)
    arguments = [vector("out", "N", "WriteOnly", "int32"), {"Name": "n", "Type": "int32", "FillValue": "N"}]
    space = {"TuningParameters": [{"Name": "P", "Values": [1, 4, 8]}], "Conditions": ["P <= N"]}
    source = "void k(int *out, int n) { while (n--) out[n] = P / P; }"
    path = problem(source, arguments, top={"Workloads": [axis], "ConfigurationSpace": space})
    hone("tune", path, "--no-cache", "--no-verify")
    assert len(rows("p.h5")) == 6
    assert sorted(row["P"] for row in rows("p.h5") if row["compile_ms"] > 0) == [1, 4, 8]
    assert hone_json("compile", path, "--set", "N=4")["configurations"] == 2
    assert hone_json("compile", path)["configurations"] == 3


def replayed(values, *options, store="r.h5"):
    """x = 20 is within 2% of the best at every N from 16 on."""
    times = {"x": range(40), "N": [4, 8, 16, 17, 24, 32]}
    write_product("times.json", times, lambda x, n: 1.01 if x == 20 and n >= 16 else 1 + abs(x - n))
    write_replay_problem("r.json", list(times["x"]), Workloads=[runtime("N", values, Select=True)])
    return hone_json("tune", "r.json", "--replay", "times.json", "-o", store, *options)


def test_show_counts_the_policies_also_of_merged_shards():
    for shard in range(2):
        replayed([8, 16, 24, 32], "--shard", f"{shard}/2", store=f"{shard}.h5")
    hone("merge", "0.h5", "1.h5", "-o", "r.h5")
    summary = replayed([8, 16, 24, 32])
    assert ([best["configuration"]["x"] for best in summary["best"]], summary["last_run_rows"]) == ([8, 16, 24, 32], 0)
    assert summary["covers"][0]["policies"] == [
        {"configuration": {"x": 8}, "serves": [{"N": 8}]},
        {"configuration": {"x": 20}, "serves": [{"N": 16}, {"N": 24}, {"N": 32}]},
    ]
    assert "2 policies serve the 4 sizes" in hone("show", "r.h5").stdout


def test_a_warm_start_takes_the_nearest_size():
    replayed([4, 16, 32], store="old.h5")
    summary = replayed([17, 24], "--warm-start", "old.h5", "--max-evals", 2)
    assert [best["configuration"]["x"] for best in summary["best"]] == [16, 32]


def test_a_search_begins_with_the_best_of_its_neighbour():
    replayed([32])
    replayed([32, 24], "--max-evals", 2)
    assert [row["x"] for row in rows("r.h5") if row["N"] == 24] == [0, 32]
