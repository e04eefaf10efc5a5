"""Several objectives: the front in `hone show`, the store and the exports."""

import re

import pytest
from harness import hone, hone_json, rows, table, write_json
from problems import expect, problem, vector
from recordings import replay, write_cache, write_replay_problem

# By x: the time and the error. 2 ties with 1 in time, 4 with 3 in error, 6 repeats 5, and 8 has no error.
RESULTS = {1: (1, 0.5), 2: (1, 0.25), 3: (3, 1e-6), 4: (2, 1e-6), 5: (8, 0), 6: (8, 0), 7: (9, 0.3), 8: (4, None)}
FRONT = [(1, 0.25), (2, 1e-6), (8, 0)]


def recording(results=RESULTS, name="max_error", **head):
    entries = {x: {"time": time, name: error} for x, (time, error) in results.items()}
    return write_cache("r.json", {**entries, 0: "RuntimeFailedConfig"}, **{"objective": ["time", name], **head})


def front(store):
    return [RESULTS[member["configuration"]["x"]] for member in hone_json("show", store)["front"]]


def test_a_recording_with_two_objectives_replays_to_its_front():
    summary = hone_json("tune", "--replay", recording(), "-o", "s.h5")
    assert [tuple(member["objectives"].values()) for member in summary["front"]] == front("s.h5") == FRONT
    assert all((m["device"], m["workload"], m["confirmed"]) == ("GPU", {}, True) for m in summary["front"])
    assert summary["best"][0]["configuration"] == {"x": 2}
    stored = [(RESULTS[rows("s.h5")[m["row"]]["x"]], (m["time_ms"], m["max_error"])) for m in table("s.h5", "front")]
    assert stored == list(zip(FRONT, FRONT, strict=True))
    text = hone("show", "s.h5").stdout
    assert "Front on GPU: 3 configurations" in text
    assert re.search(r" 0\.25  \|a\n(.*\n)* +\| +b\n(.*\n)* +0  \| {59}c\n", text)
    assert re.search(r"\n  b +2\.00 ms +1e-06 +x=4\n", text)


def test_a_changed_list_resumes_with_every_row():
    def tune(objective):
        path = write_replay_problem("p.json", [1, 2, 3, 4, 5, 7], Objective=objective, Metrics={"twice": "2 * x"})
        return hone_json("tune", path, "--replay", recording(), "-o", "s.h5")

    assert tune("time_ms")["front"] == []
    assert tune(["time_ms", "max_error"])["evaluated"] == 0 and front("s.h5") == FRONT
    assert tune(["max_error", {"Name": "time_ms"}])["best"][0]["configuration"] == {"x": 5}
    assert front("s.h5") == FRONT[::-1]
    members = tune(["time_ms", "max_error", {"Name": "twice", "Direction": "maximize"}])["front"]
    assert [(m["configuration"]["x"], m["confirmed"]) for m in members] == [(x, True) for x in (2, 4, 5, 7)]


@pytest.mark.parametrize("to", ["t4", "kernel-tuner"])
def test_the_list_survives_merging_exporting_and_replaying(to):
    path = recording(name="score", objective_higher_is_better=[False, True])
    hone("merge", *(replay(path, "--shard", f"{i}/2", store=f"{i}.h5") for i in range(2)), "-o", "all.h5")
    assert "Provisional front" in hone("show", "all.h5").stdout
    hone("export", "all.h5", "--format", to, "-o", "out.json")
    assert front("all.h5") == front(replay("out.json")) == [RESULTS[1]]


def test_entries_must_agree_on_their_objectives():
    measurements = [{"name": "time", "value": 1}, {"name": "energy", "value": 1}]
    results = [
        {"configuration": {"x": name}, "objectives": [name], "measurements": measurements}
        for name in ("time", "energy")
    ]
    stderr = hone("tune", "--replay", write_json("r.json", {"results": results}), code=2).stderr
    assert "only some entries have the objective energy" in stderr


def test_the_playoff_of_a_long_front_spans_it_and_the_rest_is_marked():
    store = replay(recording({x: (x, 1 / x) for x in range(1, 301)}))
    members = hone_json("show", store)["front"]
    assert [member["time_ms"] for member in members] == list(range(1, 301))
    confirmed = [member["time_ms"] for member in members if member["confirmed"]]
    assert (confirmed[0], confirmed[-1]) == (1, 300) and 40 <= len(confirmed) <= 49
    assert max(b - a for a, b in zip(confirmed, confirmed[1:], strict=False)) <= 10
    assert f"300 configurations, {len(confirmed)} of them confirmed" in hone("show", store).stdout


def test_a_slow_exact_kernel_is_timed_in_full_and_judged_by_its_worst_case():
    source = """void k(double *out, int work, double error) {
        for (volatile int i = 0; i < work; i++) {}
        *out = 1 + error;
    }"""
    arguments = [
        vector("out", 1, "WriteOnly", "double", Check={"Absolute": 1}),
        {"Name": "work", "Type": "int32", "FillValue": "N * [1, 30, 900, 900][P] * 1000"},
        {"Name": "error", "Type": "double", "FillValue": "N * [1/4, 1/64, 0, 1/2][P]"},
    ]
    top = {"Objective": ["time_ms", "max_error"], "Workloads": [{"Name": "N", "Kind": "Runtime", "Values": [2, 1]}]}
    path = problem(source, arguments, {"P": [0, 1, 2, 3]}, top=top, ReferenceArguments=[expect("out", "1")])
    summary = hone_json("tune", path, "-o", "s.h5", "--jobs", 1)
    assert [objective["figure"] for objective in summary["objectives"]] == ["mean_gain", "worst"]
    members = [(m["configuration"]["P"], m["objectives"]["max_error"], m["confirmed"]) for m in summary["front"]]
    assert members == [(0, 1 / 2, True), (1, 1 / 32, True), (2, 0, True)]
    assert summary["front"][1]["objectives"]["time_ms"] == summary["front"][1]["speedup"]["mean"] < 1
    assert min(row["sample_count"] for row in rows("s.h5")) >= 3
    assert [member["worst_max_error"] for member in table("s.h5", "front")] == [1 / 2, 1 / 32, 0]
