"""Recordings that were not tuned for time."""

import pytest
from harness import hone, hone_json, rows, write_json
from recordings import replay, write_cache, write_replay_problem

# By x, which is also the time.
FIGURES = {1: 5.0, 2: 9.0, 3: 2.0, 4: 6.0}
FASTEST, GREATEST, LEAST = 1, 2, 3


def cache(name, figures=FIGURES, **head):
    return write_cache("r.json", {x: {"time": x, name: f} for x, f in figures.items()}, **{"objective": name, **head})


def cache_with_a_list(name, **head):
    return cache(name, objective=[name], **head)


def t4(name, **head):
    results = [
        {
            "configuration": {"x": x},
            "times": {"runtimes": [x]},
            "objectives": [name],
            "measurements": [{"name": name, "value": figure, "unit": ""}],
        }
        for x, figure in FIGURES.items()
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
    assert winner(replay(write("GB/s", objective_higher_is_better=False), "--fresh")) == LEAST


@pytest.mark.parametrize(("objective", "cause"), [(["time", "energy"], "several objectives"), ("cost", "no entry has")])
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
