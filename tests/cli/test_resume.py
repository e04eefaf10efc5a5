"""Resuming is running the same command again."""

import json
import os
import signal
from pathlib import Path

import h5py
import problems
import pytest
from harness import copy_case, finish, hone, hone_json, rank_pids, rows, start, stored_count, wait_until, write_json


@pytest.fixture
def problem():
    copy_case("host")
    problem = json.loads(Path("in_place.json").read_text())
    problem["KernelSpecification"]["Arguments"][0]["Size"] = 4096
    problem["KernelSpecification"]["Arguments"][1]["FillValue"] = 4096
    problem["ConfigurationSpace"] = {
        "TuningParameters": [{"Name": "STEP", "Values": [1, 2, 4]}, {"Name": "ROUNDS", "Values": "range(1, 21)"}]
    }
    write_json("p.json", problem)
    return problem


def keys(results):
    return [(row["STEP"], row["ROUNDS"]) for row in results]


def identities(results):
    return [(row["STEP"], row["ROUNDS"], row["time_ms"], row["finished_s"]) for row in results]


def test_a_killed_sweep_resumes_with_another_number_of_ranks(problem):
    job = start("tune", "p.json", ranks=2)
    wait_until(lambda: stored_count("p.h5") >= 5)
    for pid in rank_pids(job).values():
        os.kill(pid, signal.SIGKILL)
    finish(job, code=128 + signal.SIGKILL)
    in_file, stored = rows("p.h5"), stored_count("p.h5")
    assert 5 <= stored < 60
    assert hone_json("show", "p.h5")["state"] == "interrupted"

    summary = hone_json("tune", "p.json", ranks=3)
    results = rows("p.h5")
    assert (summary["state"], summary["evaluated"]) == ("complete", 60 - stored)
    assert sorted(keys(results)) == [(step, rounds) for step in (1, 2, 4) for rounds in range(1, 21)]
    assert identities(results[: len(in_file)]) == identities(in_file)
    assert [path.name for path in Path().glob("p.h5*")] == ["p.h5"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGUSR1])
def test_a_signal_saves_the_sweep_and_says_how_to_resume(problem, number):
    problem["ConfigurationSpace"]["TuningParameters"][1]["Values"] = "range(1, 2000)"
    job = start("tune", write_json("p.json", problem), "--fresh", "--seed", 3)
    wait_until(lambda: stored_count("p.h5") >= 2)
    assert "in use" in hone("tune", "p.json", code=2).stderr
    job.send_signal(number)
    done = finish(job, code=75)
    assert done.stderr.rstrip().endswith("hone tune p.json --seed 3")
    summary = hone_json("show", "p.h5")
    assert summary["state"] == "interrupted" and summary["best"][0]["provisional"]
    assert len(rows("p.h5")) == stored_count("p.h5")


def test_a_changed_space_keeps_its_rows_and_only_present_ones_win(problem):
    space = problem["ConfigurationSpace"]
    space["TuningParameters"] = [{"Name": "STEP", "Values": [1]}, {"Name": "ROUNDS", "Values": [1, 40]}]
    hone("tune", write_json("p.json", problem))
    before = rows("p.h5")

    space["TuningParameters"] = [{"Name": "ROUNDS", "Values": [400, 40, 900]}, {"Name": "STEP", "Values": [1]}]
    space["Conditions"] = ["ROUNDS < 900"]
    summary = hone_json("tune", write_json("p.json", problem))
    assert summary["evaluated"] == 1
    assert summary["best"][0]["configuration"] == {"STEP": 1, "ROUNDS": 40}
    assert identities(rows("p.h5")[:2]) == identities(before)


def test_retry_replaces_rows(problem):
    problem["ConfigurationSpace"]["TuningParameters"][1]["Values"] = [1]
    problem["KernelSpecification"]["ReferenceArguments"] = [
        {"TargetName": "x", "FillType": "Generator", "DataSource": "2 * (1 + i % 7)"}
    ]
    Path("in_place.h").write_text('#include <stdlib.h>\n#define FACTOR (STEP == 2 && getenv("SPOIL") ? 3.0f : 2.0f)\n')
    write_json("p.json", problem)
    assert hone_json("tune", "p.json", env={"SPOIL": "1"})["counts"]["wrong_output"] == 1
    assert hone_json("tune", "p.json", "--retry", "crash")["evaluated"] == 0
    summary = hone_json("tune", "p.json", "--retry", "timeout,wrong_output")
    assert (summary["evaluated"], summary["counts"]["ok"], len(rows("p.h5"))) == (1, 3, 3)


def test_a_playoff_is_held_when_the_baseline_has_left_the_space_and_nothing_is_new(problem):
    rounds = problem["ConfigurationSpace"]["TuningParameters"][1]
    rounds["Values"] = [1, 2]
    hone("tune", write_json("p.json", problem))
    rounds["Values"] = [2]
    summary = hone_json("tune", write_json("p.json", problem))
    assert (summary["evaluated"], summary["best"][0]["provisional"]) == (0, False)


def make_old(path):
    """Gives the store the values that are read from one of hone 0.1.0. A real one resumes only on its own CPU model."""
    with h5py.File(path, "r+") as store:
        for name in ("results", "playoffs/results"):
            store[name]["input_sets"] = 0
            store[name]["wrong_signature"] = float("nan")


def test_a_winner_that_an_older_hone_checked_is_provisional_until_the_sweep_is_resumed(problem):
    winner = hone_json("tune", "p.json", "--max-evals", 3)["best"][0]["configuration"]
    make_old("p.h5")
    best = hone_json("show", "p.h5")["best"][0]
    assert (best["configuration"], best["provisional"]) == (winner, True)
    assert "weaker rules" in hone("show", "p.h5").stdout
    assert "provisional; resume the sweep" in hone("export", "p.h5", "--format", "header", "-o", "p.h").stderr

    summary = hone_json("tune", "p.json", "--max-evals", 3)
    assert (summary["evaluated"], summary["best"][0]["provisional"]) == (0, False)
    assert not hone_json("show", "p.h5")["best"][0]["provisional"]


def make_old_rejections(body, rejected, count, **specification):
    """An old store in which the values of P in `rejected` are wrong_output. From then on they run `body` as well."""
    source = f"""#include <stdlib.h>
#define REJECTED ({" || ".join(f"P == {value}" for value in rejected)})
void k(float *y, const float *x)
{{
    int special = REJECTED && !getenv("OLD");
    {body}
    if (REJECTED && !special)
        y[P] = -1000 * P;
}}"""
    arguments = [problems.vector("y", 4096, "WriteOnly"), problems.vector("x", 4096, "ReadOnly", FillType="Random")]
    problems.problem(source, arguments, {"P": list(range(count))}, **specification)
    hone("tune", "p.json", env={"OLD": "1"})
    assert sorted(row["P"] for row in rows("p.h5") if not row["ok"]) == rejected
    make_old("p.h5")


@pytest.mark.parametrize(
    ("body", "rejected", "count", "reason"),
    [
        ("for (int i = 0; i < (special ? 4096 : 4093); i++) y[i] = x[i];", [5], 6, "P=5 writes 3 values"),
        ("for (int i = 0; i < 4096; i++) y[i] = x[special ? 4095 - i : i];", [1, 4, 6, 9], 10, "P separates them"),
    ],
    ids=["unwritten", "split"],
)
def test_an_old_store_confirms_no_winner_of_a_vote_that_cannot_decide(body, rejected, count, reason):
    make_old_rejections(body, rejected, count)
    for options in (["--time-limit", 0.001], []):
        assert reason in hone("tune", "p.json", *options, code=1).stderr
        assert hone_json("show", "p.h5")["best"][0]["provisional"]
        assert len(rows("p.h5")) == count


def test_what_an_older_hone_rejected_is_judged_once_more_and_may_win():
    body = """for (int i = 0; i < 4096; i++) y[i] = P == 2 ? 0 : x[i];
    for (volatile int i = 0; !REJECTED && i < 1000000; i++) {}"""
    make_old_rejections(body, [1, 2], 4, Baseline={"P": 0})
    summary = hone_json("tune", "p.json", "--max-evals", 1)
    assert (summary["evaluated"], summary["counts"]["ok"], summary["counts"]["wrong_output"]) == (2, 3, 1)
    assert (summary["best"][0]["configuration"], summary["best"][0]["provisional"]) == ({"P": 1}, False)
    assert hone_json("tune", "p.json")["evaluated"] == 0


def test_a_replayed_wrong_output_is_not_taken_for_an_old_one():
    make_old_rejections("for (int i = 0; i < 4096; i++) y[i] = x[i];", [1], 3, Baseline={"P": 0})
    replay = ("tune", "--replay", "p.h5", "-o", "replayed.h5")
    assert hone_json(*replay)["counts"]["wrong_output"] == 1
    summary = hone_json(*replay)
    assert (summary["evaluated"], summary["best"][0]["provisional"]) == (0, False)
