"""Each kind of known answer, with CUDA kernels on a real GPU. The kernels say what each variant does."""

from dataclasses import replace

from harness import hone_json, needs_gpu
from known_answers import Case, each, given, mapping, output, scalars, updated

pytestmark = needs_gpu

N = 2**20
ODD = 100003  # no multiple of a block or a page
STRAYS = "past_end before_start far_past_end far_before_start"


def on_gpu(name, threads, arguments, *variants, keys=None, **options):
    sizes = {"LocalSize": 256, "GlobalSize": -(-threads // 256)}
    return Case(f"gpu.cu:{name}", arguments, *variants, keys=sizes | (keys or {}), **options)


def math(name):
    """Each variant is built with and without fast math, and the reference without."""
    options = {"keys": {"CompilerOptions": ["{MATH}"]}, "parameters": {"MATH": ["--fmad=true", "--use_fast_math"]}}
    return on_gpu(name, N, mapping("a b", n=N), **options)


def matrices(side, depth, type="float"):
    return [given("a", side * depth, type), given("b", depth * side, type), *scalars(side=side, depth=depth)]


def tensor_gemm(spelling, type, depth, *variants, **keys):
    arguments = [output("c", 512**2, type, **keys), *matrices(512, depth, type)]
    return Case(
        f"tensor_cores.cu:gemm<{spelling}>", arguments, *variants, keys={"LocalSize": 32, "GlobalSize": [32, 32]}
    )


def squares(*variants, n=ODD, layout=0, idle=given, **options):
    arguments = [*mapping(n=n), *scalars(layout=layout), idle("idle", n)]
    return on_gpu("square", n, arguments, *variants, vote=True, **options)


WEIGHTS = [updated("y", N, FillRange=[-1, 1]), given("x", N, FillRange=[-0.05, 0.05])]
PLANE = [given("re", 512, DataSource="-2 + i / 205"), given("im", 512, DataSource="-1.25 + i / 205")]
COSTLY = [output("y", 4096), given("x", 4096)]

CASES = {
    "no_relu": on_gpu("add_relu", N, mapping("a b", n=N)),
    "dropped_old_value": on_gpu("axpy", N, [updated("y", N), given("x", N), *scalars(factor=2.0, n=N)], "plain fused"),
    "half_the_rate": on_gpu("axpy", N, [*WEIGHTS, *scalars(factor=0.001, n=N)], "plain fused", "half_step"),
    "small_steps": on_gpu(
        "axpy",
        N,
        [updated("y", N, FillRange=[0.5, 1]), WEIGHTS[1], *scalars(factor=2e-4, n=N)],
        "plain fused",
        "half_step",
    ),
    "mandelbrot": on_gpu(
        "mandelbrot", 512**2, [output("steps", 512**2, "int32"), *PLANE, *scalars(side=512)], "plain fused"
    ),
    "gather": on_gpu("gather", N, [output("y", N), given("table", 100), given("index", N, "int32"), *scalars(n=N)]),
    **{name: math(name) for name in ("sine", "exponential", "logarithm", "hyperbolic_tangent", "quotient")},
    "half_gemm": tensor_gemm("__half", "half", 4096),
    "half_sums": tensor_gemm("__half", "half", 256, "plain half_sums"),
    "bfloat16_gemm": tensor_gemm("__nv_bfloat16", "bfloat16", 4096),
    "tf32_with_a_check": tensor_gemm("float", "float", 1024, "plain narrow", Check={"Relative": 2e-3}),
    "atomic_sum": on_gpu("atomic_sum", N, [updated("total", 1), given("x", N), *scalars(n=N)]),
    "atomic_histogram": on_gpu(
        "atomic_histogram", N, [updated("bins", 256), given("keys", N, "uint8"), given("weights", N)]
    ),
    "split_depth": on_gpu(
        "split_gemm", 256**2, [updated("c", 256**2), *matrices(256, 4096)], "1 4 32", keys={"GlobalSize": [256, 32]}
    ),
    "stray_reads": on_gpu("neighbour_max", ODD, mapping(n=ODD), "plain", STRAYS, may_crash=True),
    "stray_products": on_gpu(
        "scale",
        ODD,
        [updated("x", ODD, FillType="Random"), *scalars(factor=2.0, n=ODD)],
        "plain",
        "past_end before_start",
        may_crash=True,
    ),
    "first_answer": on_gpu("costly", 4096, COSTLY, "plain", "first_answer"),
    "unwritten_majority": squares("1", "4 8 16 32", default="8", may_refuse="VARIANT"),
}


@each(CASES)
def test_the_right_variants_are_ok_and_the_wrong_ones_are_not(case):
    case.judge()


def test_tf32_for_float_is_told_to_use_a_check():
    message = tensor_gemm("float", "float", 1024, "plain", "narrow").judge()["narrow"]["message"]
    assert "Check" in message and "narrower" in message


def test_remembered_answers_do_not_win():
    assert on_gpu("costly", 4096, COSTLY, "plain", "by_address by_content").winner()["configuration"] == {
        "VARIANT": "plain"
    }


def test_lines_pinned_in_l2_gain_no_time():
    """Each has a sweep of its own, as what one pins would speed up the other too. The input takes 16 MiB."""
    case = on_gpu("add_packs", 2**16, [output("y", 2**16), given("x", 2**22)], "plain", "")
    plain_ms, pinned_ms = (replace(case, right=variant).winner()["time_ms"] for variant in ("plain", "pinned"))
    print(f"plain {plain_ms:.5f} ms, pinned {pinned_ms:.5f} ms")
    assert pinned_ms > 0.95 * plain_ms


def test_a_parameter_that_splits_the_vote_is_named_with_the_cure():
    message = squares("1 2 4", "", n=N, layout="LAYOUT", parameters={"LAYOUT": [0, 1]}).refusal(codes=(1, 2))
    assert "LAYOUT" in message and "ChangesOutput" in message


def test_an_output_that_nobody_writes_is_bad_input():
    assert "idle" in squares("1 2 4", "", n=N, idle=output).refusal()


def test_buffers_that_fill_most_of_the_memory_are_tuned_and_checked():
    limits = hone_json("devices", "--backend", "cuda")["ranks"][0]["backends"]["cuda"]["device"]["limits"]
    n = int(0.7 * limits["memory_bytes"]) // 12
    on_gpu("add_long", N, [*mapping("a b", n=n)[:3], {"Name": "n", "Type": "int64", "FillValue": n}], "plain").judge()
