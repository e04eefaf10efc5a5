"""Tile sizes with long lists of values, of which a condition leaves few."""

import math
import signal
from pathlib import Path

import pytest
from harness import finish, hone, hone_json, rows, start, wait_until, write_json

# hone cannot see through int(), so it finds the configurations of these only by trying values.
OPAQUE = "64 % int(A * B * C * D) == 0"
UNDECIDED = "int(A * B * C * D) == -1"


def problem(conditions, names="ABCD", values="range(1, 1025)", others=None, **more):
    parameters = {**dict.fromkeys(names, values), **(others or {})}
    tuning = [{"Name": name, "Values": values} for name, values in parameters.items()]
    return write_json("p.json", {"ConfigurationSpace": {"TuningParameters": tuning, "Conditions": conditions}, **more})


def tiles(total, count):
    """Every `count` positive numbers whose product divides `total`."""
    if not count:
        return [()]
    return [(d, *rest) for d in range(1, total + 1) if total % d == 0 for rest in tiles(total // d, count - 1)]


def record(configurations):
    cache = {str(tile): {**dict(zip("ABCD", tile, strict=True)), "time": 1 + sum(tile)} for tile in configurations}
    values = {name: sorted({entry[name] for entry in cache.values()}) for name in "ABCD"}
    write_json("r.json", {"device_name": "d", "tune_params_keys": list("ABCD"), "tune_params": values, "cache": cache})


def tune(*options, **more):
    return hone("tune", "p.json", "--replay", "r.json", *options, **more)


def swept(store="p.h5"):
    return sorted(tuple(row[name] for name in "ABCD") for row in rows(store))


def assert_count(path, valid):
    size = hone_json("space", path)
    assert (size["valid"], size["exact"]) == (valid, True)


@pytest.mark.parametrize(
    "condition",
    [
        "720 % (A * B * C * D) == 0",
        "0 == 720 % (D * (C * B) * A)",
        "not 720 % (A * B * C * D)",
        "1440 / 2 % (A * B * C * D) < 1",
        "720 % A == 0 and (720 // A) % B == 0 and 720 // A // B % (C * D) == 0",
        "720 // (A * B * C * D) * (A * B * C * D) == 720",
        "720 % (A * B * C * D) == 0 or A * B * C * D in (16, 45)",
    ],
)
def test_each_way_to_write_divisibility_is_counted(condition):
    assert_count(problem([condition]), len(tiles(720, 4)))


@pytest.mark.parametrize(
    ("conditions", "values", "valid"),
    [
        (["1024 % (A*B*C*D*E*F) == 0"], "range(1, 1025)", math.comb(16, 6)),
        (["A*B*C*D*E*F == 1024"], "range(1024, 0, -1)", math.comb(15, 5)),
        (["A*B*C*D*E*F == 2**57"], "range(1, 1025)", math.comb(8, 5)),
        (["A*B*C*D*E*F <= 4"], "range(1, 1025)", 1 + 6 + 6 + 21),
        (["A*B*C*D*E*F == 1024"], "range(1025)", math.comb(15, 5)),
        (["A*B*C*D*E*F == 8"], "range(-512, 513)", math.comb(8, 5) * 2**5),
        (["A*B*C*D*E*F != 0 and 4 % (A*B*C*D*E*F) == 0"], "range(-512, 513)", math.comb(8, 6) * 2**6),
        (["64 % (A*B*C*D*E*F) == 0", "min(A, B, C, D, E, F) > 0"], "range(-9, 1025)", math.comb(12, 6)),
    ],
)
def test_six_factors_are_counted(conditions, values, valid):
    assert_count(problem(conditions, "ABCDEF", values), valid)


def test_the_dividend_may_be_a_parameter_or_an_axis():
    conditions = ["A <= B <= C <= D", "K % (A * B * C * D) == 0"]
    counts = [sum(list(tile) == sorted(tile) for tile in tiles(total, 4)) for total in (768, 1000)]
    assert_count(problem(conditions, others={"K": [768, 1000]}), sum(counts))
    path = problem(conditions, Workloads=[{"Name": "K", "Kind": "Constant", "Values": [768, 1000]}])
    assert [(entry["valid"], entry["exact"]) for entry in hone_json("space", path)["workloads"]] == [
        (count, True) for count in counts
    ]


def test_pruning_hides_no_division_by_zero():
    path = problem(["512 % (A * B * C * D) == 0"], others={"D": "range(1024, -1, -1)"})
    assert "division by zero" in hone("space", path, code=2).stderr


def test_shards_sweep_a_sparse_space_whole():
    problem(["64 % (A * B * C * D) == 0"])
    record(tiles(64, 4))
    for shard in (0, 1):
        tune("--shard", f"{shard}/2", "-o", f"{shard}.h5")
    assert sorted(swept("0.h5") + swept("1.h5")) == tiles(64, 4)


def test_a_space_that_cannot_be_listed_has_a_lower_bound_and_needs_a_budget():
    path = problem([OPAQUE])
    size = hone_json("space", path)
    assert (size["valid"], size["exact"], size["lower_bound"]) == (210, False, True)
    record(tiles(64, 4))
    assert "at least 210 configurations are valid, but to find them all among 1.1e+12" in tune(code=2).stderr


@pytest.mark.parametrize("strategy", ["random", "auto"])
def test_its_search_ends_when_nothing_is_left(strategy):
    problem([OPAQUE])
    record(tiles(64, 4))
    tune("--strategy", strategy, "--max-evals", 500)
    assert swept() == tiles(64, 4)


def test_a_time_limit_ends_the_listing():
    """The listing would take 10**8 tries, each with a loop."""
    problem(["sum(A * B * C * D for i in range(20)) == 20"], values="range(1, 101)")
    record([(1, 1, 1, 1)])
    assert "would take too much of the time limit" in tune("--time-limit", 1, "--strategy", "exhaustive", code=2).stderr
    tune("--time-limit", 8)
    assert swept() == [(1, 1, 1, 1)]


def test_a_space_is_not_called_empty_for_lack_of_time():
    problem([UNDECIDED])
    record([(1, 1, 1, 1)])
    assert "the time ran out while hone looked for values" in tune("--time-limit", 1, code=1).stderr


def catches(pid, number):
    (mask,) = [line.split()[1] for line in Path(f"/proc/{pid}/status").read_text().splitlines() if "SigCgt" in line]
    return int(mask, 16) >> (number - 1) & 1


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_ends_the_listing(number):
    problem([UNDECIDED])
    record([(1, 1, 1, 1)])
    job = start("tune", "p.json", "--replay", "r.json")
    wait_until(lambda: catches(job.pid, number))
    job.send_signal(number)
    assert f"stopped by {number.name}" in finish(job, code=75).stderr
    assert not Path("p.h5").exists()
