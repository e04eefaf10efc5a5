"""Finalists and voters also meet inputs that are all negative, and integers without zero."""

import pytest
from known_answers import Case, each, given, mapping, output, reduction, scalars


def row_max(rows, n, **keys):
    return [output("y", rows), given("x", rows * n, **keys), *scalars(rows=rows, n=n)]


CAUGHT = {
    "maximum": Case("edges.c:row_max", row_max(1, 4099), wrong="buggy narrow"),
    "row_maximum": Case("edges.c:row_max", row_max(64, 64), wrong="buggy narrow"),
    "reference_starts_slowly": Case("edges.c:row_max_of_a_library", row_max(1, 4099), "plain"),
    "integer_maximum": Case("edges.c:int32_max", reduction(4099, "int32")),
    "integer_minimum": Case("edges.c:int32_min", reduction(4099, "int32")),
    "unsigned_minimum": Case("edges.c:uint32_min", reduction(4099, "uint32")),
}

SPARED = {
    "given_range": Case("edges.c:row_max", row_max(64, 64, FillRange=[0, 1]), "plain buggy", ""),
    "reference_could_wrap": Case("edges.c:add_modulo", mapping("a b", "uint32"), wrong=""),
}


@each(CAUGHT)
def test_an_edge_shows_the_bug(case):
    case.judge()


@each(SPARED)
def test_an_edge_is_left_out_where_it_would_mislead(case):
    case.judge()


@pytest.mark.parametrize("default", ["buggy", "narrow"])
def test_defaults_that_fail_on_an_edge_are_outvoted(default):
    case = Case("edges.c:row_max", row_max(1, 4099), "1 2 3 4", default, vote=True, default=default)
    assert "the defaults are outvoted" in case.refusal()
