"""Recordings that were not tuned for time."""

import h5py
import pytest
from harness import BUILD, hone, hone_json, rows, table, write_json
from recordings import replay, write_cache, write_replay_problem

# By x, which is also the time.
FIGURES = {1: 5.0, 2: 9.0, 3: 2.0, 4: 6.0}
FASTEST, GREATEST, LEAST = 1, 2, 3


def cache(name, figures=FIGURES, **head):
    return write_cache("r.json", {x: {"time": x, name: f} for x, f in figures.items()}, **{"objective": name, **head})


def cache_with_a_list(name, **head):
    return cache(name, objective=[name], **head)


def measurement(name, figure):
    value, unit = figure if isinstance(figure, tuple) else (figure, "")
    return {"name": name, "value": value, "unit": unit}


def t4(name, figures=FIGURES, **head):
    results = [
        {
            "configuration": {"x": x},
            "times": {"runtimes": [x]},
            "objectives": [name],
            "measurements": [measurement(name, figure)],
        }
        for x, figure in figures.items()
    ]
    failure = {"configuration": {"x": 0}, "invalidity": "compile"}
    return write_json("r.json", {"results": [failure, *results], **head})


def winner(store):
    return hone_json("show", store)["best"][0]["configuration"]["x"]


@pytest.mark.parametrize("write", [cache, cache_with_a_list, t4])
@pytest.mark.parametrize(("name", "best"), [("nvml_energy", LEAST), ("energy_j", LEAST), ("GFLOPs/W", GREATEST)])
def test_the_recorded_objective_names_the_winner(write, name, best):
    summary = hone_json("tune", "--replay", write(name), "-o", "s.h5")
    assert summary["objective"] == {"name": name, "direction": "minimize" if best == LEAST else "maximize"}
    assert (summary["best"][0]["objective"], summary["best"][0]["time_ms"]) == (FIGURES[best], best)


@pytest.mark.parametrize("write", [cache, t4])
def test_a_direction_is_never_guessed(write):
    stderr = hone("tune", "--replay", write("inverse_energy"), code=2).stderr
    assert "inverse_energy" in stderr and "objective_higher_is_better" in stderr
    assert winner(replay(write("inverse_energy", objective_higher_is_better=True))) == GREATEST
    assert winner(replay(write("energy", objective_higher_is_better=[True]), "--fresh")) == GREATEST
    assert winner(replay(write("GB/s", objective_higher_is_better=False), "--fresh")) == LEAST


@pytest.mark.parametrize(("objective", "cause"), [(["time", "cost"], "no entry has"), ("cost", "no entry has")])
def test_a_recording_without_one_winner_needs_a_problem_with_an_objective(objective, cause):
    recording = cache("energy", objective=objective)
    assert cause in hone("tune", "--replay", recording, code=2).stderr
    assert winner(replay(recording, write_replay_problem("p.json", [1, 2], Objective={"Name": "time_ms"}))) == FASTEST


def test_a_problem_without_an_objective_takes_the_recordings():
    store = replay(cache("energy"), write_replay_problem("p.json", [1, 2, 3, 7], Metrics={"twice": "2 * time_ms"}))
    assert hone_json("show", store)["best"][0]["metrics"] == {"twice": 2 * LEAST, "energy": FIGURES[LEAST]}


def test_a_store_that_was_ranked_by_time_resumes_with_the_objective():
    assert winner(replay(cache("energy", objective="time"))) == FASTEST
    assert hone_json("tune", "--replay", cache("energy"), "-o", "replayed.h5")["evaluated"] == 0
    assert winner("replayed.h5") == LEAST


@pytest.mark.parametrize("to", ["t4", "kernel-tuner"])
@pytest.mark.parametrize("name", ["score", "power_w"])
def test_the_objective_survives_merging_exporting_and_replaying(name, to):
    recording = cache(name, objective_higher_is_better=True)
    shards = [replay(recording, "--shard", f"{i}/2", store=f"{i}.h5") for i in range(2)]
    hone("merge", *shards, "-o", "all.h5")
    hone("export", "all.h5", "--format", to, "-o", "out.json")
    assert [winner(s) for s in ("all.h5", replay("all.h5"), replay("out.json", store="again.h5"))] == [GREATEST] * 3


def test_a_warm_start_begins_at_the_recorded_best():
    recording = cache("GB/s", {x: 100.0 - abs(x - 31) for x in range(1, 60)})
    store = replay(recording, "--warm-start", recording, "--max-evals", 1)
    assert [row["x"] for row in rows(store)] == [31]


@pytest.mark.parametrize("name", ["runtime", "Time", "TotalDuration"])
def test_a_metric_with_a_name_like_the_times_is_not_the_time(name):
    hone("export", replay(cache(name)), "--format", "t4", "-o", "t4.json")
    for store in ("replayed.h5", replay("t4.json", store="again.h5")):
        best = hone_json("show", store)["best"][0]
        assert (best["objective"], best["time_ms"]) == (FIGURES[LEAST], LEAST)


@pytest.mark.parametrize("write", [cache, t4])
@pytest.mark.parametrize(
    ("name", "column"),
    [("energy_j", "energy_j"), ("nvml_energy", "energy_j"), ("ps_power", "power_w"), ("registers", "registers")],
)
def test_a_problems_objective_finds_its_recorded_values(write, name, column):
    problem = write_replay_problem("p.json", list(FIGURES), Objective={"Name": column})
    store = replay(write(name), problem)
    assert {row["x"]: row[column] for row in rows(store)} == FIGURES
    assert winner(store) == LEAST


def test_a_resume_reads_the_energy_that_its_store_lacks():
    store = replay(cache("energy_j", objective="time"))
    with h5py.File(store, "r+") as file:
        file["results"]["energy_j"] = [float("nan")] * len(FIGURES)
    assert hone_json("tune", "--replay", cache("energy_j"), "-o", store)["evaluated"] == 0
    assert winner(store) == LEAST


@pytest.mark.parametrize(
    ("name", "units", "column"),
    [("energy", ("J", "mJ"), "energy_j"), ("power_w", ("W", "mW"), "power_w"), ("latency", ("ms", "us"), "time_ms")],
)
def test_t4_measurements_are_converted_to_one_unit(name, units, column):
    store = replay(t4(name, {1: (5, units[0]), 2: (300, units[1]), 3: (-1e20, units[1])}))
    assert {row["x"]: row[column] for row in rows(store) if row["ok"]} == {1: 5, 2: pytest.approx(0.3)}
    assert winner(store) == 2


def test_an_unknown_unit_of_energy_is_refused():
    assert "'cal' is no unit of energy" in hone("tune", "--replay", t4("energy", {1: (5, "cal")}), code=2).stderr


def test_a_recording_without_times_is_refused_for_that():
    write_cache("c.json", {1: {"fitness": 5}, 2: "InvalidConfig"}, objective="fitness")
    result = {"configuration": {"x": 1}, "objectives": ["energy"], "measurements": [measurement("energy", (5, "J"))]}
    for recording in ("c.json", write_json("t4.json", {"results": [result]})):
        assert "no entry has a time" in hone("tune", "--replay", recording, code=2).stderr


@pytest.mark.parametrize(
    ("name", "recorded", "objective", "first"),
    [
        ("score", "score", {"Name": "score", "Direction": "maximize"}, GREATEST),
        ("score", ["time", "score"], {"Name": "score"}, LEAST),
        ("nvml_energy", "time", {"Name": "energy_j"}, LEAST),
        ("GB/s", "GB/s", {"Name": "time_ms"}, FASTEST),
        ("GB/s", "GB/s", {"Name": "score"}, GREATEST),
        ("GB/s", "GB/s", {"Name": "registers"}, GREATEST),
        ("quality", "quality", {"Name": "score"}, FASTEST),
        ("GB/s", ["GB/s", "time"], {"Name": "score"}, GREATEST),
    ],
)
def test_a_warm_start_ranks_by_the_problems_objective_or_its_own_or_time(name, recorded, objective, first):
    problem = write_replay_problem("p.json", [4, 1, 2, 3], Metrics={"score": "x"}, Objective=objective)
    device = write_cache("d.json", {x: {"time": 1, "nvml_energy": 1} for x in FIGURES})
    store = replay(device, problem, "--warm-start", cache(name, objective=recorded), "--max-evals", 2)
    assert {row["x"] for row in rows(store)} == {4, first}  # the default is always tried


def test_a_merge_computes_all_metrics_by_the_problem_that_was_tuned_last():
    recording = cache("energy")
    for shard, metrics in enumerate([{"score": "x / 1000"}, {"twice": "2 * x", "score": "10 - x"}]):
        problem = write_replay_problem("p.json", list(FIGURES), Metrics=metrics, Objective={"Name": "score"})
        replay(recording, problem, "--shard", f"{shard}/2", store=f"{shard}.h5")
    assert rows("0.h5") and rows("1.h5")
    for stores in (["0.h5", "1.h5"], ["1.h5", "0.h5"]):
        hone("merge", *stores, "-o", "all.h5")
        found = {row["x"]: (row["twice"], row["score"]) for row in rows("all.h5")}
        assert found == {x: (2 * x, 10 - x) for x in FIGURES}


@pytest.mark.parametrize(("formula", "keeps"), [("0", True), ("-x", False)])
def test_a_merge_drops_a_playoff_that_another_formula_decided(formula, keeps):
    def problem(score):
        parameters = [{"Name": "x", "Values": [1, 2, 3, 4], "Default": 4}]
        document = {"ConfigurationSpace": {"TuningParameters": parameters}, "Metrics": {"score": score}}
        return write_json("p.json", {**document, "Objective": {"Name": "score"}})

    make_up_store = BUILD / "bin" / "make_up_store"  # its metrics are all 0
    hone("b.h5", problem(formula), "complete", "B", "b", "x", program=make_up_store)
    hone("a.h5", problem("0"), "played", "A", "a", "x", program=make_up_store)
    hone("merge", "b.h5", "a.h5", "-o", "all.h5")
    assert bool(table("all.h5", "playoffs/searches")) == keeps
