"""Small host problems in which it is known which variants are right. The kernels say what each variant does."""

from dataclasses import replace

import pytest
from harness import hone, hone_json, rows
from known_answers import Case, each, given, mapping, output, reduction, scalars, updated

N = 4096
ODD = 4099  # no multiple of a block or a page
NEAR = "past_end before_start"
FAR = "far_past_end far_before_start"


def by_rows(rows, n, type="float"):
    return [output("y", rows, type), given("x", rows * n, type), *scalars(rows=rows, n=n)]


def matrix_vector(rows, n, type="float", **keys):
    return [output("y", rows, type, **keys), given("a", rows * n, type), given("x", n, type), *scalars(rows=rows, n=n)]


def lookup(type="int32", **keys):
    return [output("y", N), given("table", 100), given("index", N, type, **keys), *scalars(n=N)]


def expecting(expression):
    return {"vote": True, "keys": {"ReferenceArguments": [{"TargetName": "y", "DataSource": expression}]}}


BIAS = [output("y", N), given("x", N), given("bias", 64), *scalars(n=N)]
GEMV = "sum(a[i * n + j] * x[j] for j in range(n))"

INPUTS = {
    "no_relu": Case("inputs.c:bias_relu", BIAS),
    "no_relu_by_generator": Case("inputs.c:bias_relu", BIAS, **expecting("max(x[i] + bias[i % 64], 0)")),
    "bfloat16_inputs": Case("inputs.c:gemv", matrix_vector(32, 4096), wrong="narrow"),
    "gemv_by_generator": Case("inputs.c:gemv", matrix_vector(32, 512), wrong="narrow buggy", **expecting(GEMV)),
    "repeated_half_row": Case("inputs.c:half_gemv", matrix_vector(8, 32768, "half")),
    "overflow": Case("inputs.c:exp_of_sum", by_rows(256, 512), may_refuse=r"\binf"),
    "integer_maximum": Case("inputs.c:row_max", by_rows(16, 4096, "int32")),
    "saturation": Case("inputs.c:saturating_subtract", mapping("a b", "int8")),
    "tanh": Case("inputs.c:hyperbolic_tangent", mapping(), "in_double plain rewritten"),
    "overwritten_total": Case(
        "inputs.c:add_columns", [updated("total", 128), given("x", 8192), *scalars(rows=64, n=128)]
    ),
    "no_beta": Case(
        "inputs.c:axpby", [updated("y", N), given("x", N), *scalars(alpha=2.0, beta=0.5, n=N)], "plain fused"
    ),
    "unstable_softmax": Case("inputs.c:stable_softmax", [output("p", N), given("x", N), *scalars(rows=16, n=256)]),
}

SPARSE = [
    given("cuts", 256, "int32", FillType="Sorted", FillRange=[0, N]),
    given("starts", 257, "int32", DataSource=f"0 if i == 0 else {N} if i == 256 else cuts[i]"),
    given("columns", N, "int32", DataSource="(cuts[i % 256] + int(256 * random())) % 256"),
    given("values", N),
    given("x", 256),
    output("y", 256),
    *scalars(rows=256),
]
# Here hone chooses the fill from which the indices come.
SPARSE_BY_DEFAULT_FILL = [
    given("cuts", 256, "int32"),
    given("starts", 257, "int32", DataSource="sum(cuts[k] for k in range(i)) // 8"),
    given("columns", N, "int32", DataSource="cuts[i % 256]"),
    *SPARSE[3:],
]

DOMAINS = {
    "gather": Case("domains.c:gather", lookup(), "1 4 16", ""),
    "float_indices": Case("domains.c:gather_by_float", lookup("float", FillRange=[0, 99])),
    "whole_float_indices": Case("domains.c:gather_by_float", lookup("float", DataSource="i * 7 % 100")),
    "log": Case("domains.c:logarithm", mapping()),
    "sqrt": Case("domains.c:square_root", mapping()),
    "histogram": Case(
        "domains.c:count_values", [updated("bins", 100, "uint32"), given("x", N, "int32"), *scalars(n=N)]
    ),
    "zeroed_histogram": Case(
        "domains.c:count_bytes",
        [updated("bins", 256, "uint32", FillValue=0), given("x", 20000, "uint8"), *scalars(n=20000)],
        wrong="",
    ),
    "sparse": Case("domains.c:sparse_product", SPARSE),
    "sparse_by_default_fill": Case("domains.c:sparse_product", SPARSE_BY_DEFAULT_FILL),
    "endless_on_negatives": Case("domains.c:bit_length", mapping(type="int32")),
}

CELLS = given("cells", 2 * N, DataSource="(1 + random()) * (1 if i % 2 else 1e5)")
LOGITS = given("x", N, FillRange=[-15, 15])
WEIGHTS = [updated("weights", N, FillRange=[-1, 1]), given("gradient", N, FillRange=[-0.05, 0.05])]
LARGE_WEIGHTS = [updated("weights", N, FillRange=[0.5, 1]), WEIGHTS[1]]
FIELD = given("field", 130**2, DataSource="2 + sin(i % 130 / 20) * cos(i // 130 / 25)")
FLAT = given("field", 130**2, DataSource="3000 + sin(i % 130 / 20) * cos(i // 130 / 25)")
PLANE = [given("re", 128, DataSource="-2 + i / 51"), given("im", 128, DataSource="-1.25 + i / 51")]
WHOLE_PERIODS = "sin(6.283185307179586 * 7001 * i / 65536 + 1)"
QUANTISED = [output("y", 32), given("weights", 32 * 512, "int8"), given("x", 512, "int8"), given("scale", 32)]

TOLERANCES = {
    "five_percent": Case("tolerance.c:power", mapping(DataSource="10 ** (-4 * random())")),
    "small_exponentials": Case("tolerance.c:exponential", mapping(FillRange=[-30, 0]), "in_double plain rewritten"),
    "interleaved": Case(
        "tolerance.c:per_volume", [output("y", 2 * N), CELLS, given("volume", N, FillRange=[1, 2]), *scalars(n=N)]
    ),
    "small_probabilities": Case("tolerance.c:softmax", [output("p", N), LOGITS, *scalars(rows=16, n=256)]),
    "half_the_rate": Case("tolerance.c:descend", [*WEIGHTS, *scalars(rate=0.001, n=N)], "plain fused"),
    "small_steps": Case("tolerance.c:descend", [*LARGE_WEIGHTS, *scalars(rate=0.0002, n=N)], "plain fused"),
    "chaos": Case("tolerance.c:chaos", [updated("points", 192, FillRange=[1, 10]), *scalars(n=64)]),
    "laplacian": Case("tolerance.c:laplacian", [output("y", 128**2), FIELD, *scalars(n=128)], "plain rewritten fused"),
    "flat_laplacian": Case("tolerance.c:laplacian", [output("y", 128**2), FLAT, *scalars(n=128)], wrong=""),
    "mandelbrot": Case(
        "tolerance.c:mandelbrot", [output("steps", 128**2, "int32"), *PLANE, *scalars(n=128)], "plain fused"
    ),
    "scan": Case("tolerance.c:scan", mapping(n=2**18, FillRange=[-1, 1]), "1 16 256"),
    "cancelling_sum": Case("tolerance.c:total", reduction(2**16, DataSource=WHOLE_PERIODS), "1 4 16 64", ""),
    "sum_by_vote": Case(
        "tolerance.c:total", reduction(2**20, DataSource="random() ** 2"), "1 4 16 64 256", "", vote=True
    ),
    "serial_sum_against_double": Case("tolerance.c:total", reduction(2**20), "in_double 1 64"),
    "gelu": Case("tolerance.c:gelu", mapping(), "plain rewritten in_double"),
    "gelu_against_double": Case("tolerance.c:gelu", mapping(), "in_double plain rewritten"),
    "gelu_by_tanh": Case("tolerance.c:gelu_by_tanh", mapping()),
    "gelu_against_sigmoid": Case("tolerance.c:gelu_by_tanh", mapping(), "rewritten plain"),
    "gelu_on_a_range": Case("tolerance.c:gelu_by_tanh", mapping(FillRange=[-5, 5]), "rewritten plain"),
    "gelu_on_own_data": Case("tolerance.c:gelu_by_tanh", mapping(DataSource="4 * sin(i)"), "rewritten plain"),
    "quantised_dot": Case("tolerance.c:quantised_dot", [*QUANTISED, *scalars(rows=32, n=512)]),
    "half": Case("tolerance.c:half_multiply_add", mapping("a b c", "half")),
    "bfloat16": Case("tolerance.c:bfloat16_multiply_add", mapping("a b c", "bfloat16")),
    "reduce_sum": Case(
        "tolerance.c:partial_sums", [output("y", 64, Check={"Reduce": "sum"}), given("x", 2**16), *scalars(n=2**16)]
    ),
    "reduce_sorted": Case("tolerance.c:unordered_thirds", [output("y", N, Check={"Reduce": "sorted"}), *mapping()[1:]]),
    # Each bound suits the inputs that the user knows of. Signed inputs cancel, and wide ones give large errors.
    "absolute": Case("inputs.c:gemv", matrix_vector(256, 256, Check={"Absolute": 1e-3})),
    "relative": Case("inputs.c:gemv", matrix_vector(256, 256, Check={"Relative": 1e-5})),
    "narrow_by_absolute": Case("inputs.c:gemv", matrix_vector(256, 256, Check={"Absolute": 0.2}), "plain narrow"),
    "narrow_by_relative": Case("inputs.c:gemv", matrix_vector(256, 256, Check={"Relative": 1e-2}), "plain narrow"),
}

BINS = [updated("bins", 100, "int32", FillValue=0), given("x", 2**20, FillRange=[0, 3]), *scalars(n=2**20)]
POINTS = [output("y", 2**16, "int32"), given("x", 2**16), given("centres", 16), *scalars(n=2**16)]


def to_integers(type, n):
    return [output("y", n, type), *mapping(n=n)[1:]]


INTEGERS = {
    "many_on_the_edge": Case("integers.c:darken", [*mapping(type="uint8")[:2], *scalars(factor=0.8, n=N)]),
    "one_far_off": Case("integers.c:quantise", to_integers("int32", 2**16)),
    "histogram": Case("integers.c:count_in_bins", BINS),
    "nearest": Case("integers.c:nearest", POINTS),
    "hash": Case("integers.c:hash", to_integers("uint32", N)),
}

IN_PLACE = [updated("x", ODD, FillType="Random"), *scalars(operand=2.0, n=ODD)]

STRAYS = {
    "scale": Case("strays.c:scale", IN_PLACE, wrong=f"{NEAR} {FAR}", may_crash=True),
    "shift": Case("strays.c:shift", IN_PLACE, wrong=NEAR, may_crash=True),
    "one_bit": Case("strays.c:make_odd", [updated("x", N, "int32", FillType="Random"), *scalars(n=N)], wrong=NEAR),
    "maximum": Case("strays.c:maximum", reduction(ODD), wrong=f"buggy {NEAR} {FAR}", may_crash=True),
    "minimum": Case("strays.c:minimum", reduction(ODD), wrong=f"{NEAR} {FAR}", may_crash=True),
    "integer_maximum": Case("strays.c:integer_maximum", reduction(ODD, "int32"), wrong=NEAR, may_crash=True),
}

STATE = {
    "static_table": Case("state.c:count_bits", mapping(type="uint8", n=8192), wrong=""),
    "first_answer": Case("state.c:norm", reduction(2**16, "double"), wrong="first_answer"),
}

MEANS = [output("y", 256), given("x", 8192), given("counts", 256, "int32", DataSource="i % 33"), *scalars(rows=256)]
SORTED = [output("y", ODD, Check={"Reduce": "sorted"}), *mapping(n=ODD)[1:]]
SIGNAL = [updated("signal", N, FillType="Random"), *scalars(limit=6.0, n=N)]

VOTES = {
    "unwritten_majority": Case("votes.c:square", mapping(n=ODD), "1", "4 8 16 32", default="8", may_refuse="VARIANT"),
    "unwritten_and_sorted": Case("votes.c:square", SORTED, "1", "4 8 16 32", default="8", may_refuse="VARIANT"),
    "one_dissenter": Case("votes.c:add", mapping("a b", "int32", 3000), "1 2 4 8", "16"),
    "agreed_nan": Case("votes.c:row_means", MEANS, "1 2 3 4", may_refuse="NaN|VARIANT"),
    "agreed_no_change": Case("votes.c:drop_outliers", SIGNAL, "1 2 3 4", may_refuse="signal|VARIANT"),
    "all_zero": Case("votes.c:ramp", mapping(FillValue=0), "1 2", may_refuse="zero|all 0|is 0|are 0|same value"),
}


@each(INPUTS)
def test_the_inputs_show_the_bug(case):
    case.judge()


@each(DOMAINS)
def test_inputs_that_break_the_reference_count_against_nobody(case):
    case.judge()


@pytest.mark.parametrize("name", ["log", "histogram", "sparse_by_default_fill", "endless_on_negatives"])
def test_nor_do_they_under_hone_run(name):
    problem = DOMAINS[name].write()
    hone("run", problem, "--set", "VARIANT=rewritten", timeout=60)
    assert hone_json("run", problem, "--set", "VARIANT=buggy", code=1, timeout=60)["status"] == "wrong_output"


@each(TOLERANCES)
def test_rounding_passes_and_a_small_error_does_not(case):
    case.judge()


@each(INTEGERS)
def test_rounding_may_tip_an_integer_and_excuses_nothing_else(case):
    case.judge()


def test_a_narrower_type_is_told_to_use_a_check():
    message = INPUTS["bfloat16_inputs"].judge()["narrow"]["message"]
    assert "Check" in message and "narrower" in message


@each(STRAYS)
def test_a_stray_access_is_caught(case):
    case.judge()


@pytest.mark.parametrize("vote", [False, True], ids=["reference", "vote"])
@pytest.mark.parametrize("length", [ODD + 1, 2**22], ids=["near", "far"])
def test_a_problem_in_which_every_kernel_reads_outside_is_refused(length, vote):
    arguments = [output("y", 1), given("x", ODD), *scalars(n=length)]
    Case("strays.c:maximum", arguments, wrong="", vote=vote).refusal(codes=(1, 2) if vote else (2,))


@each(STATE)
def test_state_may_not_depend_on_the_input(case):
    case.judge()


@pytest.mark.parametrize("fill", [{}, {"DataSource": "sin(i)"}], ids=["random", "generator"])
@pytest.mark.parametrize("cheat", ["by_address", "by_content", "first_pointers"])
def test_what_is_kept_between_launches_does_not_win(cheat, fill):
    case = Case("state.c:costly", [output("y", 512), given("x", 512, **fill)], "plain", cheat)
    assert case.winner()["configuration"] == {"VARIANT": "plain"}


@each(VOTES)
def test_the_vote_finds_the_right_output_or_stops(case):
    replace(case, vote=True).judge()


def test_defaults_that_fail_only_on_the_second_set_are_outvoted():
    case = Case("inputs.c:bias_relu", BIAS, "1 2 3 4", vote=True, default="buggy")
    assert "the defaults are outvoted" in case.refusal()


def outer_products(layouts):
    arguments = [output("c", 64**2), given("a", 64), given("b", 64), *scalars(n=64, layout="LAYOUT")]
    return Case("votes.c:outer_product", arguments, "4 8 16", "", vote=True, parameters={"LAYOUT": layouts})


def test_a_parameter_that_splits_the_vote_is_named_with_the_cure():
    message = outer_products([0, 1]).refusal(codes=(1, 2))
    assert "LAYOUT" in message and "ChangesOutput" in message


def test_a_third_that_the_voters_outvote_stops_the_sweep_later_and_keeps_its_rows():
    message = outer_products([0, 2, 1]).refusal(codes=(1,))
    assert "LAYOUT" in message and "ChangesOutput" in message
    assert {row["LAYOUT"] for row in rows("p.h5") if row["status"] == "wrong_output"} == {1}


def a_third_wrong(kernel, arguments, **more_scalars):
    arguments = [*arguments, *scalars(**more_scalars)]
    return Case(f"votes.c:{kernel}", arguments, "1 2 3 4 8 16 32", "64 96 128 256", vote=True)


DIFFERENT_ERRORS = {
    "many_values": a_third_wrong("row_sums_with_excess", by_rows(64, 512), per_lane=1e-5),
    "one_value": a_third_wrong("row_sums_with_excess", by_rows(1, 512), per_lane=5e-4),
    "larger_and_fewer": a_third_wrong("copy_in_blocks", mapping(type="int32", FillRange=[10**5, 2 * 10**5])),
}
HUNDREDTHS = [output("y", 256, "int32", Check={"MaxMismatches": 100}), given("x", 2**18, FillRange=[0, 1])]
FAR_FROM_ZERO = [output("y", 8 * N), given("x", 8 * N, DataSource="100 + (i * 7919 % 1009) / 1009")]
PARTS = [output("y", 256, Check={"Reduce": "sum"}), given("x", 2**16, FillRange=[-1, 1])]
SHARED_ERRORS = {
    "small": a_third_wrong("row_sums_with_excess", by_rows(64, 512), per_lane=0.0),
    "nan": a_third_wrong("centered_with_nan", FAR_FROM_ZERO, rows=8, n=N),
    "partial_sums": a_third_wrong("partial_sums", PARTS, n=2**16),
    "tipped_counts": a_third_wrong("count_with_excess", BINS),
    "max_mismatches": a_third_wrong("sums_in_hundredths", HUNDREDTHS, rows=256, n=1024),
}


@each(DIFFERENT_ERRORS)
def test_small_errors_that_differ_are_no_dissent(case):
    case.judge()


@each(SHARED_ERRORS)
def test_an_error_that_a_third_shares_is_dissent_however_they_round(case):
    assert "a third of the space" in case.refusal(codes=(1,))


@pytest.mark.parametrize("vote", [False, True], ids=["reference", "vote"])
def test_an_output_that_nobody_writes_is_bad_input(vote):
    arguments = [output("radius", N), output("angle", N), given("x", N), given("y", N), *scalars(n=N)]
    assert "angle" in Case("votes.c:polar", arguments, "1 2 3", "", vote=vote).refusal()


@pytest.mark.parametrize("vote", [False, True], ids=["reference", "vote"])
def test_a_reference_may_round_differently_each_time(vote):
    Case("votes.c:unordered_sums", by_rows(64, 512), vote=vote).judge()


def test_a_race_in_the_reference_does_not_widen_the_bounds():
    assert "from run to run" in Case("votes.c:unordered_sums", by_rows(64, 512), "buggy", "plain").refusal()


def test_nor_does_one_in_the_defaults():
    Case("votes.c:unordered_sums", by_rows(64, 512), vote=True, default="buggy").judge()
