"""Tile sizes with long lists of values, of which a condition leaves few."""

import math
import signal
from pathlib import Path

import pytest
from grid import write_product
from harness import finish, hone, hone_json, rows, start, wait_until, write_json

# hone cannot see through `|`, so it finds the configurations of these only by trying values.
OPAQUE = "64 % (A * B * C * D | 0) == 0"
UNDECIDED = "A * B * C * D | 0 == -1"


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
        "A * B * C * D in [d for d in range(1, 721) if 720 % d == 0]",
        "A * B * C * D in range(1, 721) and 720 % (A * B * C * D | 0) == 0",
        "all(n % (A * B * C * D) == 0 for n in (1440, 2160))",
        "any([n % (A * B * C * D) == 0 for n in range(240, 721, 240) if n != 480])",
        "720 % int(A * B * C * D) == 0",
        "720 % abs(-A * B * C * D) == 0",
        "ceil(720 / (A * B * C * D)) * (A * B * C * D) == 720",
        "math.floor(720 / (A * B * C * D)) == 720 / (A * B * C * D)",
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
        (["log2(A*B*C*D*E*F) == 4"], "range(1, 1025)", math.comb(9, 5)),
        (["A*B*C*D*E*F in range(512, 1025, 512)"], "range(1, 1025)", math.comb(14, 5) + math.comb(15, 5)),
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


@pytest.mark.parametrize("values", ["range(1, 1025)", "range(1024, 0, -1)", "[1, 2, 2**40]"])
def test_a_product_beyond_64_bits_is_ruled_out_like_any_other(values):
    valid = len([tile for tile in tiles(8, 8) if "range" in values or max(tile) <= 2])
    assert_count(problem(["8 % (A*B*C*D*E*F*G*H) == 0"], "ABCDEFGH", values), valid)


def test_an_overflow_that_nothing_rules_out_is_an_error():
    assert "64 bits" in hone("space", problem(["A * B > 8"], "AB", "[1, 2**40]"), code=2).stderr


def runtime(**axes):
    return [{"Name": name, "Kind": "Runtime", "Values": values} for name, values in axes.items()]


@pytest.mark.parametrize(
    ("condition", "axes", "is_late"),
    [
        ("N % (A * B * C * D) == 0", {"N": [32, 48]}, False),
        ("M * N % (A * B * C * D) == 0", {"M": [2, 6], "K": [1, 2], "N": [16, 24]}, False),
        ("all(n % (A * B * C * D) == 0 for n in (M, N))", {"M": [32, 64], "N": [48]}, False),
        ("16 % (A * B * C * D) == 0 and A <= N", {"N": [16, 32]}, False),
        ("16 // (16 // (A * B * C * D)) == A * B * C * D and N % (A * B * C * D) == 0", {"N": [16]}, False),
        ("N % (A * B * C * D) == 0", {"N": "range(16, 1600, 16)"}, True),
        ("16 % (A * B * C * D) == 0 and A * B <= device.warp_size", {"N": [1]}, True),
    ],
)
def test_what_breaks_a_condition_in_some_case_is_left_out_of_a_large_space(condition, axes, is_late):
    path = problem([condition], Workloads=runtime(**axes))
    assert_count(path, len(tiles(16, 4)))
    assert ("Not counted" in hone("space", path).stdout) == is_late


@pytest.mark.parametrize(("values", "sizes"), [("range(1, 101)", [4, 8]), ("range(1, 2001)", [1500, 4000])])
def test_a_space_that_is_small_or_would_lose_little_stays_whole(values, sizes):
    size = hone_json("space", problem(["A <= N"], "A", values, Workloads=runtime(N=sizes)))
    assert size["valid"] == size["cartesian"]


@pytest.mark.parametrize("shard", ["0/1", "1/2"])
def test_a_resume_keeps_every_row_when_a_runtime_condition_begins_and_ceases_to_prune(shard):
    write_product("r.json", {"A": list(range(1, 1025)), "N": [48, 96]}, lambda a, n: n / a)

    def resume(values):
        problem(["N % A == 0"], "A", values, Workloads=runtime(N=[48, 96]))
        summary = hone_json("tune", "p.json", "--replay", "r.json", "--shard", shard)
        assert summary["state"] == "complete"
        return summary["evaluated"], summary["best"][0]["configuration"], len(rows("p.h5"))

    evaluated, winner, row_count = resume("range(1, 101)")
    assert evaluated == row_count
    assert resume("range(1, 1025)") == (0, winner, row_count)
    assert resume("range(1, 101)") == (0, winner, row_count)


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
    assert "valid ones may be missed" in tune("--strategy", strategy, "--max-evals", 500).stderr
    assert swept() == tiles(64, 4)


@pytest.mark.parametrize("values", ["range(1, 1025)", "range(1024, 0, -1)"])
def test_draws_find_nearly_all_of_a_space_in_which_no_parameter_can_change_alone(values):
    valid = [tile for tile in tiles(600, 4) if math.prod(tile) == 600]
    problem(["A * B * C * D | 0 == 600"], values=values)
    record(valid)
    tune("--strategy", "random", "--max-evals", 2000)
    assert len(set(swept()) & set(valid)) > 0.95 * len(valid)


def test_a_search_that_spends_its_budget_or_a_listed_space_has_not_run_dry():
    record(tiles(64, 4))
    for condition, budget in ((OPAQUE, 20), ("64 % (A * B * C * D) == 0", 500)):
        problem([condition])
        assert "missed" not in tune("--strategy", "random", "--max-evals", budget).stderr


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
