"""Finalists also meet inputs that are all negative, all positive, or have all their bits."""

from known_answers import Case, each, given, mapping, output, reduction, scalars


def row_max(rows, n, **keys):
    return [output("y", rows), given("x", rows * n, **keys), *scalars(rows=rows, n=n)]


CAUGHT = {
    "maximum": Case("edges.c:row_max", row_max(1, 4099), wrong="buggy narrow"),
    "row_maximum": Case("edges.c:row_max", row_max(64, 64), wrong="buggy narrow"),
    "integer_maximum": Case("edges.c:int32_max", reduction(4099, "int32")),
    "integer_minimum": Case("edges.c:int32_min", reduction(4099, "int32")),
    "bits_of_32": Case("edges.c:uint32_bits", mapping(type="uint32")),
    "bits_of_64": Case("edges.c:uint64_bits", mapping(type="uint64")),
    "average": Case("edges.c:average", mapping("a b", "uint32"), wrong="narrow"),
}

SPARED = {
    "given_range": Case("edges.c:row_max", row_max(64, 64, FillRange=[0, 1]), "plain buggy", ""),
    "reference_wraps": Case("edges.c:average", mapping("a b", "uint32"), "narrow plain rewritten", ""),
    "result_does_not_fit": Case("edges.c:half_as_much_again", mapping(type="uint32"), wrong=""),
}


@each(CAUGHT)
def test_an_edge_shows_the_bug(case):
    case.judge()


@each(SPARED)
def test_an_edge_is_left_out_where_it_would_mislead(case):
    case.judge()
