"""Strategies, budgets and warm starts, through hone tune."""

import json

import pytest
from grid import made_up_time, write_recording
from harness import CASES, hone, hone_json, rows, table, write_json

SIDE = 30
SPACE = {"TuningParameters": [{"Name": name, "Values": f"range({SIDE})", "Default": SIDE - 1} for name in "xy"]}


@pytest.fixture(autouse=True)
def recording(in_own_folder):
    return write_recording("r.json", SIDE, SIDE)


def search(store, *options):
    """The configurations in the store afterwards, in order."""
    hone("tune", "--replay", "r.json", "--jobs", 1, "-o", store, *options)
    return [(row["x"], row["y"]) for row in rows(store)]


def strategy_of(store):
    return table(store, "runs")[-1]["strategy"]


@pytest.mark.parametrize("strategy", ["random", "bayes", "annealing", "genetic", "local"])
def test_a_seed_gives_the_same_search(strategy):
    first, again, other = (
        search(store, "--strategy", strategy, "--max-evals", 40, "--seed", seed)
        for store, seed in [("a.h5", 1), ("b.h5", 1), ("c.h5", 2)]
    )
    assert first == again != other
    assert len(set(first)) == 40


@pytest.mark.parametrize(("strategy", "jobs"), [("random", 1), ("local", 1), ("bayes", 1), ("bayes", 16)])
def test_a_short_search_is_the_start_of_a_long_one(strategy, jobs):
    """tests/bench/search.py relies on this."""
    short, long = (search(f"{n}.h5", "--strategy", strategy, "--max-evals", n, "--jobs", jobs) for n in (100, 130))
    assert short == long[:100]


def test_the_default_under_a_budget_is_bayes_and_it_resumes():
    first = search("s.h5", "--max-evals", 15)
    both = search("s.h5", "--max-evals", 45)
    assert strategy_of("s.h5") == "bayes"
    assert both[:15] == first and len(set(both)) == len(both) == 45
    assert (3, 2) in both
    assert search("s.h5", "--max-evals", 30) == both


@pytest.mark.parametrize(
    ("name", "strategy", "budget", "count"),
    [
        ("simulated_annealing", "annealing", [{"Type": "ConfigurationCount", "BudgetValue": 17}], 17),
        ("MCMC", "annealing", [{"Type": "ConfigurationFraction", "BudgetValue": 0.1}], 90),
        (
            "greedy_ils",
            "local",
            [{"Type": "TuningDuration", "BudgetValue": 3600}, {"Type": "ConfigurationCount", "BudgetValue": 9}],
            9,
        ),
    ],
)
def test_search_and_budget_of_a_t1_file_are_honoured(name, strategy, budget, count):
    problem = write_json("p.json", {"ConfigurationSpace": SPACE, "Search": {"Name": name}, "Budget": budget})
    done = hone("tune", problem, "--replay", "r.json")
    assert f"'{name}' is {strategy}" in done.stderr
    assert (strategy_of("p.h5"), len(rows("p.h5"))) == (strategy, count)


def test_options_win_over_the_file():
    budget = [{"Type": "ConfigurationCount", "BudgetValue": 5}]
    problem = write_json("p.json", {"ConfigurationSpace": SPACE, "Search": {"Name": "Random"}, "Budget": budget})
    assert len(search("s.h5", problem, "--strategy", "genetic", "--max-evals", 12)) == 12
    assert strategy_of("s.h5") == "genetic"


def test_an_unknown_strategy_is_bad_input():
    assert "'genetic'" in hone("tune", "--replay", "r.json", "--strategy", "genetc", code=2).stderr


def test_a_warm_start_guides_the_search_and_adds_no_rows(recording):
    other = json.loads(recording.read_text()) | {"device_name": "Faster GPU"}
    for entry in other["cache"].values():
        entry["time"] = made_up_time(entry["x"] - 1, entry["y"]) / 100
    hone("tune", "--replay", write_json("other.json", other))

    warm = search("warm.h5", "--max-evals", 10, "--warm-start", "other.h5")
    assert warm[0] == (4, 2), "the best of the other device comes first"
    assert len(warm) == 10 and (3, 2) in warm
    for row in rows("warm.h5"):
        assert (row["device"], row["time_ms"]) == ("Made-up GPU", made_up_time(row["x"], row["y"]))


def test_a_vast_space_is_searched_but_not_swept(tmp_path):
    (tmp_path / "k.c").write_text("void k(int *out) { out[0] = 1; }\n")
    kernel = {
        "Language": "C",
        "KernelFile": "k.c",
        "KernelName": "k",
        "Arguments": [{"Name": "out", "Type": "int32", "Size": 1, "FillType": "Constant", "FillValue": 0}],
    }
    problem = write_json(
        "p.json", json.loads((CASES / "spaces/vast.json").read_text()) | {"KernelSpecification": kernel}
    )
    assert "--max-evals" in hone("tune", problem, code=2).stderr
    assert "exhaustive" in hone("tune", problem, "--strategy", "exhaustive", "--max-evals", 14, code=2).stderr
    assert not (tmp_path / "p.h5").exists()
    assert hone_json("tune", problem, "--max-evals", 14)["counts"]["ok"] == 14


def test_the_help_describes_every_strategy():
    refusal = hone("tune", CASES / "host/in_place.json", "--strategy", "none", code=2).stderr
    lines = [line.split() for line in hone("tune", "--help").stdout.splitlines()]
    described = {words[0] for words in lines if len(words) > 3}
    assert set(refusal.split("use one of ")[1].strip().split(", ")) <= described
