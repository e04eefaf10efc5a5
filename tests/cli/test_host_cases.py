"""The cases with known outcomes, tuned on the host backend through real mpirun."""

import json
from pathlib import Path

import pytest
from harness import CASES, EXAMPLES, copy_case, hone, hone_json, rows, table, write_json

HAZARDS = {
    "none": "ok",
    "chatty": "ok",
    "no_compile": "compile_error",
    "null_write": "crash",
    "exits": "crash",
    "endless": "timeout",
    **dict.fromkeys(
        ["one_wrong", "small_wrong", "not_a_number", "writes_nothing", "writes_half", "spoils_input", "overruns"],
        "wrong_output",
    ),
}


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_every_hazard_gets_its_status():
    done = hone("tune", CASES / "host/hazards.json", "--json", "--timeout", 2, ranks=2)
    summary = json.loads(done.stdout)
    assert "noise" not in done.stdout
    assert {row["FAULT"]: row["status"] for row in rows("hazards.h5")} == HAZARDS
    assert (summary["state"], summary["evaluated"]) == ("complete", 13)
    assert summary["best"][0]["configuration"]["FAULT"] in ("none", "chatty")
    assert [path.name for path in Path().iterdir()] == ["hazards.h5"]


def test_a_vote_finds_the_wrong_ones_and_an_edited_header_is_refused():
    copy_case("host")
    summary = hone_json("tune", "in_place.json", ranks=3)
    results = rows("in_place.h5")
    assert len(results) == 21
    assert all(row["status"] == ("wrong_output" if row["STEP"] == 3 else "ok") for row in results)
    assert summary["best"][0]["configuration"]["ROUNDS"] == 1
    assert not table("in_place.h5", "best")[0]["provisional"]
    assert hone_json("tune", "in_place.json")["evaluated"] == 0

    Path("in_place.h").write_text("#define FACTOR 3.0f\n")
    before = files()
    refused = hone("tune", "in_place.json", ranks=2, code=2)
    assert refused.stderr.count("in_place.h ") == 1 and "--fresh" in refused.stderr
    assert files() == before

    assert hone_json("tune", "in_place.json", "--fresh", "--max-evals", 2)["evaluated"] == 2
    assert sorted(len(rows(store)) for store in Path().glob("*.h5*")) == [2, 21]


def test_the_example_is_tuned_with_its_reference_kernel():
    summary = hone_json("tune", EXAMPLES / "matmul/matmul.json", "--strategy", "random", "--max-evals", 4)
    assert summary["counts"]["ok"] == 4
    assert all(row["gflops"] == pytest.approx(2 * 256**3 / row["time_ms"] / 1e6) for row in rows("matmul.h5"))


@pytest.fixture
def problem():
    copy_case("host")
    return json.loads(Path("in_place.json").read_text())


def test_when_nothing_compiles_the_message_comes_once(problem):
    problem["ConfigurationSpace"]["TuningParameters"][0]["Values"] = [1]
    Path("in_place.h").write_text("#error the header is broken\n")
    done = hone("tune", write_json("p.json", problem), ranks=2, code=1)
    assert (done.stdout + done.stderr).count("the header is broken") == 1
    assert [row["status"] for row in rows("p.h5")] == ["compile_error"] * 4
    assert table("p.h5", "best") == []
    assert "no configuration is ok" in hone("export", "p.h5", "--format", "header", code=1).stderr


def drop_last_argument(kernel):
    kernel["Arguments"].pop()


def pass_a_double(kernel):
    kernel["Arguments"][1]["Type"] = "double"


def compare_nothing(kernel):
    kernel["Arguments"][0]["AccessType"] = "ReadOnly"


def change_nothing(kernel):
    kernel["Arguments"][1]["FillValue"] = 0


def trust_a_broken_baseline(kernel):
    kernel["Baseline"] = {"STEP": 2}
    Path("in_place.h").write_text('#define FACTOR 2.0f\n_Static_assert(STEP != 2, "broken");\n')


@pytest.mark.parametrize(
    ("spoil", "named"),
    [
        (drop_last_argument, "Arguments"),
        (pass_a_double, "Arguments[1]"),
        (compare_nothing, "no output is compared"),
        (change_nothing, "a kernel that does nothing"),
        (trust_a_broken_baseline, "Baseline"),
    ],
)
def test_a_problem_that_does_not_fit_its_kernel_changes_no_file(problem, spoil, named):
    problem["ConfigurationSpace"]["TuningParameters"][0]["Values"] = [1, 2]
    spoil(problem["KernelSpecification"])
    write_json("p.json", problem)
    before = files()
    done = hone("tune", "p.json", ranks=2, code=2)
    assert [named in line and "p.json" in line for line in done.stderr.splitlines()].count(True) == 1
    assert files() == before


def test_defaults_that_are_outvoted_name_the_parameter(problem):
    problem["ConfigurationSpace"]["TuningParameters"][0]["Default"] = 3
    done = hone("tune", write_json("p.json", problem), code=2)
    assert "STEP" in done.stderr and "Baseline" in done.stderr
    assert not list(Path().glob("p.h5*"))


def test_a_bad_option_is_reported_by_one_rank():
    done = hone("tune", CASES / "host/in_place.json", "--max-eval5", 3, ranks=3, code=2)
    assert done.stderr.count("--max-evals") == 1
