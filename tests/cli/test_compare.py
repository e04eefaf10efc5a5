"""`hone compare`, on replays whose times are known. tests/unit/test_comparison.c has the noise."""

import shutil

import problems
import pytest
from grid import write_product
from harness import SOURCE, hone, hone_json, write_json
from recordings import replay, write_cache


def replayed(name, parameters, time_of, device="GPU", **problem):
    """A store of a whole product. `problem` has keys such as Workloads, whose axes must be among the parameters."""
    write_product(f"{name}.json", parameters, time_of, device=device)
    axes = [axis["Name"] for axis in problem.get("Workloads", [])]
    tuned = [{"Name": key, "Values": list(values)} for key, values in parameters.items() if key not in axes]
    path = [write_json("p.json", {"ConfigurationSpace": {"TuningParameters": tuned}, **problem})] if problem else []
    hone("tune", *path, "--replay", f"{name}.json", "-o", f"{name}.h5")
    return f"{name}.h5"


def test_configurations_are_paired_by_name_and_value():
    old = replayed("old", {"A": [1, 2, 3, 4], "B": ["x", "y"]}, lambda a, b: a + (b == "y") / 2, device="first")

    def new_time(c, b, a):
        return "RuntimeFailedConfig" if (a, b) == (1, "x") else (a + (b == "y") / 2) * {2: 0.5, 3: 1.5}.get(a, 1) / c

    new = replayed("new", {"C": [1, 2], "B": ["y", "x"], "A": [5, 3, 2, 1]}, new_time, device="second")
    compared = hone_json("compare", old, new, "--fail-slower", 0)
    (workload,) = compared["workloads"]
    assert workload["old"]["configuration"] == {"A": 1, "B": "x"}
    assert workload["new"]["configuration"] == {"C": 2, "B": "x", "A": 2}
    assert (workload["verdict"], workload["speedup"], compared["speedup"]) == ("better", 2, 2)
    common = workload["common"]
    assert common["counts"] == {"better": 2, "worse": 2, "same": 1, "lost": 1, "gained": 0, "neither": 0}
    moves = sorted(zip(common["moves"]["old"], common["moves"]["new"], strict=True))
    assert moves == [(1.5, 1.5), (2, 1), (2.5, 1.25), (3, 4.5), (3.5, 5.25)]
    assert common["quartiles"] == pytest.approx([2 / 3, 1, 2])
    assert common["old_winner"]["status"] == "crash"
    (change,) = workload["status_changes"]
    assert (change["configuration"], change["old"], change["new"]) == ({"C": 1, "B": "x", "A": 1}, "ok", "crash")
    assert {
        "the device was first, and is second",
        "the parameter C was added; configurations are paired at its default, 1",
        "A has gained the value 5",
        "A has lost the value 4",
    } <= set(compared["differences"])
    text = hone("compare", old, new).stdout
    assert "2.00× faster" in text and "1 from ok to crash" in text and "50% slower, from 3." in text

    assert hone_json("compare", new, old)["workloads"][0]["common"]["counts"]["gained"] == 1
    assert "2.00× slower" in hone("compare", new, old, "--fail-slower", "99%", code=1).stderr
    assert hone("compare", new, old, "--fail-slower", 100).stderr == ""


def sizes(values, **keys):
    return [{"Name": "N", "Kind": "Runtime", "Values": values, **keys}]


def test_each_runtime_value_is_judged_alone_with_or_without_select():
    def time_of(a, n):
        return n * (2 if a == 1 else 3 if n < 20 else 1)

    old = replayed("old", {"A": [1, 2], "N": [10, 20, 30]}, time_of, Workloads=sizes([10, 20, 30], Select=True))
    workloads = sizes([40, 20, 10], Weights=[1, 9, 1])
    new = replayed("new", {"A": [1, 2], "N": [10, 20, 40]}, lambda a, n: time_of(a, n) * 0.8, Workloads=workloads)
    failed = hone("compare", old, new, "--fail-slower", 10, code=1)
    assert "N=10: the winner is 20% slower" in failed.stderr and "lacks 1 of the old one's workloads" in failed.stderr
    compared = hone_json("compare", old, new)
    verdicts = [(workload["workload"]["N"], workload["verdict"]) for workload in compared["workloads"]]
    assert verdicts == [(40, "added"), (20, "better"), (10, "worse"), (30, "removed")]
    assert compared["speedup"] == pytest.approx(1.25**0.9 * (1 / 1.2) ** 0.1)
    assert "the weights of N have changed" in compared["differences"]
    assert "only the old sweep has a winner for each value of N" in compared["differences"]


def test_objectives_are_compared_only_if_they_mean_the_same():
    def rated(name, formula, factor):
        goal = {"Metrics": {"rate": formula}, "Objective": {"Name": "rate", "Direction": "maximize"}}
        return replayed(name, {"A": [1, 2]}, lambda a: a * factor, **goal)

    old = rated("old", "8 / time_ms", 1)
    for new, measure, value in [
        (rated("slow", "8 / time_ms", 2), "rate", 4),
        (rated("x", "80 / time_ms", 2), "time_ms", 2),
    ]:
        compared = hone_json("compare", old, new, "--fail-slower", 50, code=1)
        assert (compared["measure"]["name"], compared["speedup"]) == (measure, 0.5)
        assert compared["workloads"][0]["new"]["value"] == value


def test_the_winners_further_objectives_are_shown():
    def stored(name, time, error):
        entries = {1: {"time": time, "error": error}, 2: {"time": 9, "error": 0}}
        recording = write_cache(f"{name}.json", entries, objective=["time", "error"], objective_higher_is_better=False)
        return replay(recording, store=f"{name}.h5")

    stores = stored("old", 2, 0.125), stored("new", 1, 0.75)
    (workload,) = hone_json("compare", *stores, "--fail-slower", 0)["workloads"]
    assert [workload[side]["figures"] for side in ("old", "new")] == [{"error": 0.125}, {"error": 0.75}]
    assert "new 1.00 ms 0.75 x=1" in " ".join(hone("compare", *stores).stdout.split())


def test_it_names_an_edit_and_a_gate_needs_something_to_compare():
    def tune(store, result, *options, code=0):
        source = f"void k(int *y) {{ *y = {result}; }}"
        arguments = [problems.vector("y", 1, "WriteOnly", "int32")]
        path = problems.problem(source, arguments, ReferenceArguments=[{"TargetName": "y", "FillValue": 1}])
        hone("tune", path, "-o", store, *options, code=code)
        return store

    old, wrong = tune("old.h5", "1"), tune("wrong.h5", "2", code=1)
    compared = hone_json("compare", old, wrong, "--fail-slower", 1000, code=1)
    assert compared["differences"] == ["the file k.c has changed"]
    assert compared["workloads"][0]["verdict"] == "lost"
    assert compared["workloads"][0]["status_changes"][0]["new"] == "wrong_output"
    assert "nothing can be compared" in hone("compare", wrong, old, "--fail-slower", 1000, code=2).stderr

    warm = tune("warm.h5", "1 /* a comment */", "--warm-cache")
    refused = hone("compare", old, warm, "--fail-slower", 1000, code=2)
    assert "only the new sweep had warm caches" in refused.stdout and "k.c" not in refused.stdout


def test_a_store_of_the_first_version_equals_itself_and_bad_input_is_refused():
    shutil.copy(SOURCE / "tests/fixtures/first_version/p.h5", ".")
    compared = hone_json("compare", "p.h5", "p.h5", "--fail-slower", 0)
    assert (compared["differences"], compared["speedup"]) == ([], 1)
    assert compared["workloads"][0]["old"]["provisional"]
    for words in (
        ["p.h5"],
        ["p.h5", "absent.h5"],
        *(["p.h5", "p.h5", f"--fail-slower={x}"] for x in ("-1", "nan", "5x")),
    ):
        assert hone("compare", *words, code=2).stdout == ""
