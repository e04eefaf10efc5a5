"""A script's functions, as expressions that hone itself evaluates."""

import itertools
import math

import harness
import numpy as np
import pytest

import hone
from hone.kernel_tuner.expressions import as_function, evaluator, translate
from hone.kernel_tuner.parameters import Parameters

VALUES = {
    "a": [1, 2, 3, 4, 6, 8, 12, 48],
    "b": np.array([0, 1, 5, 16]),
    "scale": [0.5, 2.0],
    "on": [False, True],
    "kind": ["rows", "it's", "{x}"],
    "tile": [(1, 2), (4, 4)],
}
SIZES = {"rows": 4, "it's": 8, "{x}": 2}


def halvings(p):
    count, left = 0, p["a"]
    while left % 2 == 0:
        count, left = count + 1, left // 2
    return count > 1


def with_early_returns(p):
    if p["a"] * p["b"] > 64:
        return False
    if p["on"] and p["kind"] == "rows":
        return p["a"] > 2
    return p["b"] != 5


def swallows_errors(p):
    try:
        return p["a"].bit_length() > 2
    except Exception:
        return True


RESTRICTIONS = [
    "4 <= a * b <= 64 and (a % 2 == 0 or not on)",
    "b != 0 and a % b == 0 or kind in ('rows', '{x}')",
    "max(a, b) > 4 and all(a % k for k in range(5, 8))",
    lambda p: -(p["a"] ** 2) + 7 // p["a"] - (1 << p["b"]) < -20,
    lambda p: np.int32(3) * p["a"] > np.float32(0.1) * p["b"] * 20,
    lambda p: math.ceil(p["a"] / 5) == int(p["scale"]) or math.log2(p["a"]) > 3 or np.sqrt(p["b"]) > 3,
    lambda p: SIZES[p["kind"]] * p["tile"][1] <= p["a"] * 2,
    lambda p: {1: 0, 2: 1, 3: 1}.get(p["a"], 0) or f"{p['b']}" == "16",
    lambda p: p["on"] is True and p["a"] > 1,
    lambda p: isinstance(p["a"], int) and p["a"] > 3,
    lambda p: math.gcd(p["a"], p["b"]) == 1,
    lambda p: type(p["a"]) is int and round(p["a"] / 5, 1) > 1,
    "int(a * b / 7) % 2 == 0 and float(a) > np.sqrt(b)",
    "lambda p: p['a'] > 4",
    halvings,
    with_early_returns,
    swallows_errors,
]


def count_in_hone(condition, parameters):
    entries = [{"Name": name, "Values": list(values)} for name, values in parameters.values.items()]
    problem = harness.write_json(
        "p.json", {"ConfigurationSpace": {"TuningParameters": entries, "Conditions": [condition]}}
    )
    return harness.hone_json("space", problem)["valid"]


@pytest.mark.parametrize("restriction", RESTRICTIONS)
def test_an_expression_allows_what_its_function_does(restriction):
    parameters, function = Parameters(VALUES), as_function(restriction)
    text = translate(lambda p: bool(function(p)), parameters, "it")
    every = [dict(zip(VALUES, choice, strict=True)) for choice in itertools.product(*parameters.values.values())]
    allowed = [literals for literals in every if function(parameters.objects(literals))]
    assert 0 < len(allowed) < len(every)
    assert [literals for literals in every if evaluator(text)(literals)] == allowed
    assert count_in_hone(text, parameters) == len(allowed)


def test_one_function_over_a_vast_space_stays_short():
    parameters = Parameters({f"p{k}": range(1, 11) for k in range(12)})
    text = translate(lambda p: all(p[f"p{k}"] < 4 or p[f"p{k + 1}"] == 1 for k in range(0, 12, 2)), parameters, "it")
    assert len(text) < 400
    assert count_in_hone(text, parameters) == 37**6


def test_a_rare_case_is_not_lost_to_a_test_of_its_type():
    parameters = Parameters({"a": range(100), "b": range(100)})
    text = translate(lambda p: not (p["a"] == 7 == p["b"] and isinstance(p["a"], int)), parameters, "it")
    assert count_in_hone(text, parameters) == 9999


def test_a_mistake_is_named():
    with pytest.raises(hone.InputError, match=r"restrictions\[0\].*KeyError\('blok'\)"):
        translate(lambda p: p["a"] * p["blok"], Parameters(VALUES), "restrictions[0]")


def test_an_error_counts_only_for_a_valid_configuration():
    parameters = Parameters({"a": [1, 2, 3]})
    text = translate(lambda p: {1: True, 2: False}[p["a"]], parameters, "it")
    assert count_in_hone(f"a < 3 and {text}", parameters) == 1
    with pytest.raises(AssertionError, match=r"KeyError\(3\)"):
        count_in_hone(text, parameters)
