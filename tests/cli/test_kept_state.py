"""Kernels that keep work between launches, on inputs that are not random; and honest ones that look like them."""

import pytest
from harness import hone, hone_json
from known_answers import Case, each, given, output, reduction, scalars

N = 512  # as in state.c
KEEPERS = "first_answer by_address"


def weighed(type, x, **weights):
    arguments = [output("y", N), given("x", N, **x), given("weights", N, type, **weights)]
    return Case(f"state.c:weigh_by_{type}", arguments, wrong=KEEPERS)


FIXED = {"DataSource": "cos(i)"}
LIST = [output("y", N), given("x", N, **FIXED), given("next", N, "int32", DataSource=f"i + 1 if i < {N - 1} else -1")]

STALE = {
    "integer_generator": weighed("int32", FIXED, DataSource="i * 7 % 100"),
    "random_generator": weighed("int32", FIXED, DataSource="int(100 * random())"),
    "beside_a_random_input": weighed("float", {}, DataSource="sin(i)"),
    "whole_floats": weighed("float", {}, DataSource="i % 17"),
    "flags": weighed("uint8", {}, DataSource="i % 2"),
    "constant": weighed("int32", {}, FillValue=3),
    "maximum": Case("state.c:largest", reduction(N, "int32", DataSource="i * 7 % 100"), wrong="first_answer"),
    "scalar": Case("state.c:scale_table", [output("y", N), *scalars(step=0.3)], wrong="first_answer"),
    "beside_links": Case("state.c:walk", LIST, wrong="first_answer"),
}


def scattered(divisors):
    places = given("places", N, "int32", DataSource=f"i * 7 % {N} + 1")
    arguments = [output("y", N, "int32"), places, given("divisors", N, "int32", FillValue=divisors)]
    return Case("state.c:scatter_from_one", arguments, wrong="")


LAYOUTS = [given("forwards", N, DataSource="sin(i)"), given("backwards", N, DataSource=f"sin({N - 1} - i)")]

SEGMENTS = [given("segments", N, "int32", DataSource="i // 16"), given("lengths", N // 16, "int32", FillValue=16)]

HONEST = {
    "is_left_with_stale_counters": Case(
        "state.c:segment_means", [output("y", N // 16), given("x", N), *SEGMENTS], wrong=""
    ),
    "writes_outside_on_the_decoy": scattered(divisors=5),
    "crashes_on_the_decoy": scattered(divisors=1),
    "reads_one_of_two_layouts": Case("state.c:either_layout", [output("y", N), *LAYOUTS], wrong=""),
}

TABLE = Case("state.c:harmonic", [output("y", N), given("x", N, "int32", DataSource="i % 200")], wrong="")


@each(STALE)
def test_work_that_is_kept_on_an_input_is_wrong(case):
    message = case.judge()["first_answer"]["message"]
    assert "between launches" in message and "Check" not in message


def test_kernels_that_keep_the_same_work_do_not_split_the_vote():
    arguments = STALE["integer_generator"].arguments
    Case("state.c:weigh_by_int32", arguments, "plain", KEEPERS, vote=True).judge()


@each(HONEST)
def test_the_decoy_counts_against_nobody(case):
    case.judge()


def test_hone_run_survives_a_kernel_that_needs_its_links():
    hone("run", STALE["beside_links"].write(), "--set", "VARIANT=rewritten", timeout=60)


@pytest.mark.parametrize(
    "keys",
    [{"DataSource": "i % 17"}, {"FillValue": 3}, {"FillType": "Sorted"}, {"type": "int32", "DataSource": "i + 2"}],
    ids=["whole_floats", "constant", "sorted", "integers"],
)
def test_a_cache_by_content_is_timed_at_its_work(keys):
    found = Case("state.c:costly", [output("y", N), given("x", N, **keys)], "plain by_content", "").judge()
    assert found["by_content"]["time_ms"] > found["plain"]["time_ms"] / 4
    assert hone_json("tune", "p.json", "--fresh")["best"][0]["configuration"] == {"VARIANT": "plain"}


def test_a_table_of_the_first_launch_is_not_in_the_time():
    assert TABLE.winner()["configuration"] == {"VARIANT": "rewritten"}


def test_a_symbol_is_checked_after_a_run_of_its_own_module():
    arguments = [output("harmonics", N, MemoryType="Symbol", FillValue=0), TABLE.arguments[1]]
    Case("state.c:harmonic_to_symbol", arguments, wrong="").judge()


def test_the_first_touches_of_static_scratch_space_are_not_in_the_time():
    arguments = [output("y", N), given("x", N), given("keys", N, "int32", DataSource="i * 7919 % 1000003")]
    assert Case("state.c:add_by_key", arguments, wrong="").winner()["configuration"] == {"VARIANT": "rewritten"}
