"""Only what meets the present conditions wins, after a resume, a merge or a replay; and when a store is complete."""

import json
import shutil
from pathlib import Path

import h5py
import problems
import pytest
from grid import write_product
from harness import BUILD, finish, hone, hone_json, rows, start, write_json

SOURCE = "void k(int *y) { for (volatile int i = 0; i < (4 - P) * 400000; i++) {} y[0] = 1; }"
SIZES = [{"Name": "N", "Kind": "Runtime", "Values": [1, 2]}]
# Each allows P up to the number, in every case. A host's warp_size is 1.
BOUNDS = {"plain": "P <= {}", "limit": "P <= {} * device.warp_size", "runtime": "P <= {} * N"}
LATE = pytest.mark.parametrize("bound", [BOUNDS["limit"], BOUNDS["runtime"]], ids=["limit", "runtime"])


def write_problem(*conditions, values=(1, 2, 3, 4), default=1):
    """A larger P is faster."""
    parameters = {"P": {"Values": list(values), "Default": default}}
    problems.problem(SOURCE, [problems.vector("y", 1, type="int32")], parameters, top={"Workloads": SIZES})
    document = json.loads(Path("p.json").read_text())
    document["ConfigurationSpace"]["Conditions"] = conditions
    return write_json("p.json", document)


def placed(summary):
    """Every P that the summary ranks. Their order depends on timing."""
    (best,) = summary["best"]
    return sorted(place["configuration"]["P"] for place in [best, *best["runners_up"]])


def times(store):
    return [row["time_ms"] for row in rows(store)]


@LATE
def test_a_tightened_condition_keeps_the_measurements_but_lets_none_of_them_win(bound):
    hone("tune", write_problem(bound.format(4), default=4))
    before = times("p.h5")
    summary = hone_json("tune", write_problem(bound.format(2), default=4))
    assert (placed(summary), summary["evaluated"], summary["state"]) == ([1, 2], 0, "complete")
    assert not summary["best"][0]["provisional"]

    assert "exclude every" in hone("tune", write_problem(bound.format(0.5), default=4), code=1).stderr
    summary = hone_json("tune", write_problem(bound.format(4), default=4))
    assert (placed(summary), summary["evaluated"], times("p.h5")) == ([1, 2, 3, 4], 0, before)


@LATE
def test_a_loosened_condition_has_what_it_refused_evaluated_once_within_the_same_budget(bound):
    hone("tune", write_problem(bound.format(2)))
    refused = sum(not row["ok"] and row["P"] == 3 for row in rows("p.h5"))
    summary = hone_json("tune", write_problem(bound.format(3)), "--max-evals", 4)
    assert (placed(summary), summary["evaluated"], summary["outside"]) == ([1, 2, 3], refused, 0)
    assert f"`{bound.format(3)}` is false" in summary["failures"][0]["message"]
    assert hone_json("tune", "p.json")["evaluated"] == 0


def test_a_condition_that_could_not_be_evaluated_is_tried_again_once_it_is_mended():
    assert placed(hone_json("tune", write_problem("N / (4 - P) > 0"))) == [1, 2, 3]
    assert placed(hone_json("tune", write_problem("P == 4 or N / (4 - P) > 0"))) == [1, 2, 3, 4]


@pytest.mark.parametrize("bound", BOUNDS.values(), ids=BOUNDS)
def test_a_merge_applies_the_conditions_that_were_tuned_last(bound):
    hone("tune", write_problem(bound.format(4)), "-o", "wide.h5")
    shutil.copy("wide.h5", "narrow.h5")
    hone("tune", write_problem(bound.format(2)), "-o", "narrow.h5")
    hone("tune", "p.json", "-o", "fresh.h5")
    for stores in (["wide.h5", "fresh.h5"], ["fresh.h5", "wide.h5"]):
        hone("merge", *stores, "-o", "merged.h5")
        summary = hone_json("show", "merged.h5")
        assert (placed(summary), summary["state"]) == ([1, 2], "complete")

    hone("tune", write_problem(bound.format(4)), "-o", "latest.h5", "--max-evals", 1)
    hone("merge", "narrow.h5", "latest.h5", "-o", "returned.h5")
    assert placed(hone_json("show", "returned.h5")) == [1, 2, 3, 4]
    hone("merge", "fresh.h5", "latest.h5", "-o", "lacking.h5")
    assert placed(hone_json("tune", "p.json", "-o", "lacking.h5")) == [1, 2, 3, 4]


def test_a_replay_obeys_the_conditions_that_its_recording_can_decide():
    write_product("r.json", {"P": [1, 2, 3, 4], "N": [1, 2]}, lambda p, n: n / p)
    for most in (2, 3, 1):
        path = write_problem(BOUNDS["runtime"].format(most), BOUNDS["limit"].format(1))
        assert placed(hone_json("tune", path, "--replay", "r.json")) == list(range(1, most + 1))


def replay_two_models(*options, ranks=None):
    """Rank 0 stands for model A, and rank 1 for B."""
    if not Path("r.h5").exists():
        models = ("A", "a", "1 / P", "B", "b", "P")
        finish(start("r.h5", write_problem(), "complete", *models, program=BUILD / "bin" / "make_up_store"))
    return hone("tune", "p.json", "--replay", "r.h5", *options, ranks=ranks)


def state(store="p.h5"):
    return hone_json("show", store)["state"]


def test_a_store_is_partial_while_a_model_that_the_run_lacks_has_work_left():
    replay_two_models("--max-evals", 2, ranks=2)
    replay_two_models("--max-evals", 2)
    assert state() == "complete"
    assert "the search on B is unfinished" in replay_two_models().stderr
    assert state() == "partial"
    replay_two_models(ranks=2)
    assert state() == "complete"

    write_problem("P < 4")
    replay_two_models()
    assert state() == "partial", "B has lost its playoff"


def rename_model(path):
    with h5py.File(path, "r+") as store:
        for name in ("results", "playoffs/results", "playoffs/searches"):
            store[name]["device"] = b"Other"
        store["devices"]["model"] = b"Other"


@pytest.mark.parametrize(
    ("first", "last", "expected"),
    [("P < 4", "P < 5", "interrupted"), ("P < 4 * N", "P < 5 * N", "interrupted"), ("P < 5", "P < 4", "complete")],
)
def test_a_merge_is_complete_only_if_every_model_has_searched_the_present_space(first, last, expected):
    write_product("r.json", {"P": [1, 2, 3, 4], "N": [1, 2]}, lambda p, n: n / p)
    for device, condition in (("A", first), ("B", last)):
        hone("tune", write_problem(condition), "--replay", "r.json", "-o", f"{device}.h5")
    rename_model("A.h5")
    hone("merge", "A.h5", "B.h5", "-o", "p.h5")
    assert state() == expected


@pytest.mark.parametrize("budget", [[], ["--max-evals", 3]], ids=["whole", "budget"])
def test_a_partial_store_is_completed_by_a_merge_with_the_model_that_it_lacks(budget):
    write_product("r.json", {"P": [1, 2, 3, 4], "N": [1, 2]}, lambda p, n: n / p)
    tune = ["tune", write_problem(), "--replay", "r.json"]
    hone(*tune, "--max-evals", 2)
    hone(*tune, *budget, "-o", "other.h5")
    rename_model("p.h5")
    rename_model("other.h5")
    hone(*tune, *budget)
    assert state() == "partial"
    assert "what is missing" in hone("merge", "p.h5", "-o", "copy.h5").stdout
    hone("merge", "p.h5", "other.h5", "-o", "all.h5")
    assert state("all.h5") == "complete"
