"""What passes a check and what fails it, on the host and on OpenCL."""

import numpy as np
import pytest
from harness import hone, hone_json, need_module, rows
from problems import expect, failures, problem, vector

REFERENCE = {"KernelName": "reference"}


def test_a_reordered_sum_that_cancels_passes_and_five_percent_does_not():
    source = """
    void k(float *out, const float *in) {
        for (int row = 0; row < 512; row++) {
            float sum = 0;
            for (int j = 0; j < 1024; j++) sum += in[row * 1024 + (P ? 1023 - j : j)];
            out[row] = P == 2 && row == 101 ? sum * 1.05f : sum;
        }
    }"""
    data = np.random.default_rng(1).uniform(-1, 1, (512, 1024))
    data[::7] -= data[::7].mean(axis=1, keepdims=True)
    data[101] += (0.2 - data[101].sum()) / 1024
    data.astype("f4").tofile("in.bin")
    arguments = [
        vector("out", 512, "WriteOnly"),
        vector("in", data.size, "ReadOnly", FillType="BinaryRaw", DataSource="in.bin"),
    ]
    wrong = failures(problem(source, arguments, {"P": [0, 1, 2]}, Baseline={"P": 0}))
    assert list(wrong) == [2] and wrong[2].startswith("out[101] is 0.2")
    assert next(row for row in rows("p.h5") if row["P"] == 1)["max_error"] > 0


def test_markers_widen_no_tolerance_and_zeros_narrow_none():
    source = """
    void k(float *near, float *far, float *sparse, float *vast, const float *in) {
        for (int i = 0; i < 4096; i++) {
            near[i] = i % 4 ? 1e10f : P ? in[i] * 0.1f + 2 : in[i] / 10 + 2;
            far[i] = i == 4000 ? -1e9f : i == 4001 ? 3.4028235e38f : 1e-3f * (i + 1);
            sparse[i] = 0;
            for (int j = 0; i % 64 == 0 && j < 2048; j++) {
                int at = P ? 2047 - j : j;
                sparse[i] += i % 256 ? in[i / 2 + at] : (at < 1024 ? 1 : -1) * in[i / 2 + at % 1024];
            }
            vast[i] = 1e25f * sparse[i];
        }
        if (P == 2) near[8] *= 1.05f;
        if (P == 3) far[7] *= 1.05f;
        if (P == 4) near[9] = 2;
        if (P == 5) sparse[33] = 0.01f;
    }"""
    arguments = [vector(name, 4096, "WriteOnly") for name in ("near", "far", "sparse", "vast")]
    arguments.append(vector("in", 4096, "ReadOnly", FillType="Random", FillRange=[-1, 1]))
    wrong = failures(problem(source, arguments, {"P": list(range(6))}, Baseline={"P": 0}))
    named = {p: message.split()[0] for p, message in wrong.items()}
    assert named == {2: "near[8]", 3: "far[7]", 4: "near[9]", 5: "sparse[33]"}


def test_every_type_has_a_default_that_tells_rounding_from_error():
    source = """
    void k(unsigned short *h, unsigned short *b, double *d, unsigned long *u, float *v, unsigned char *s) {
        for (int i = 0; i < 64; i++) {
            h[i] = 0x4400, b[i] = 0x4080, d[i] = 4, u[i] = -1;
            v[2 * i] = 1e6, v[2 * i + 1] = 4, s[3 * i] = s[3 * i + 1] = s[3 * i + 2] = 7;
        }
        if (P == 1) h[5]++, b[5]++, d[5] += 1e-12, v[11] += 1e-5f;
        if (P == 2) h[5] += 52;
        if (P == 3) b[5] += 7;
        if (P == 4) d[5] += 1e-6;
        if (P == 5) u[5]--;
        if (P == 6) v[11] = 5;
        if (P == 7) s[17] = 8;
    }"""
    types = {"h": "half", "b": "bfloat16", "d": "double", "u": "uint64", "v": "float2"}
    arguments = [vector(name, 64, type=type) for name, type in types.items()]
    arguments.append(vector("s", 64, type="custom", TypeSize=3))
    wrong = failures(problem(source, arguments, {"P": list(range(8))}, Baseline={"P": 0}))
    assert {p: message.split(";")[0] for p, message in wrong.items()} == {
        2: "h[5] is 4.2031, expected 4",
        3: "b[5] is 4.2188, expected 4",
        4: "d[5] is 4.0000010000000001, expected 4",
        5: "u[5] is 18446744073709551614, expected 18446744073709551615",
        6: "v[5] lane 1 is 5, expected 4",
        7: "s[5] byte 2 is 8, expected 7",
    }


def test_the_problems_own_bounds_replace_the_default():
    source = """
    void k(float *a, float *r, int *m, float *c, float *t, int *near) {
        for (int i = 0; i < 100; i++) a[i] = 10.4f, r[i] = 11, m[i] = i < 2 ? 0 : 10, t[i] = 10.01f, near[i] = 9;
        for (int i = 0; i < 100; i++) c[i] = i < 50 ? 10 : -P;
        if (P == 1) a[3] = 10.6f;
        if (P == 2) r[3] = 12.5f;
        if (P == 3) m[3] = 0;
        if (P == 4) c[49] = 0;
        if (P == 5) t[3] = 11.5f;
        if (P == 6) near[3] = 8;
    }"""
    arguments = [
        vector("a", 100, Check={"Absolute": 0.5}),
        vector("r", 100, Check={"Relative": 0.2}),
        vector("m", 100, type="int32", Check={"MaxMismatches": 2}),
        vector("c", 100, Check={"Count": 50}),
        vector("t", 100),
        vector("near", 100, type="int32", Check={"Absolute": 1}),
    ]
    references = [expect(name, "10") for name in ("a", "r", "m", "near")]
    references.append(expect("c", "10 // (i < 50)"))
    references.append(expect("t", "10", ValidationMethod="AbsoluteDifference", ValidationThreshold=2))
    wrong = failures(problem(source, arguments, {"P": list(range(7))}, ReferenceArguments=references))
    starts = [
        "a[3]",
        "r[3]",
        "m[0] is 0, expected 10; 3 of 100",
        "c[49]",
        "the differences in t add up to 2.49",
        "near[3]",
    ]
    assert sorted(wrong) == [1, 2, 3, 4, 5, 6]
    assert [wrong[p + 1][: len(start)] for p, start in enumerate(starts)] == starts


@pytest.mark.parametrize(
    "reference",
    [
        {"Baseline": {"PARTS": 1, "P": 0}},
        {"ReferenceArguments": [expect("sums", "999 * 500"), expect("any", "999 - i")]},
    ],
)
def test_partial_sums_and_any_order(reference):
    source = """
    void k(int *sums, float *any) {
        for (int i = P == 1 ? 2 : 0; i < 1000; i++) sums[i % PARTS] += i;
        for (int i = 0; i < 1000; i++) any[i * PARTS % 1000] = PARTS == 7 ? i * 1.000001f : i;
        if (P == 2) any[0] = 500;
        if (P == 3) sums[PARTS] = 0;
    }"""
    arguments = [
        vector("sums", "PARTS", type="int32", Check={"Reduce": "sum"}),
        vector("any", 1000, Check={"Reduce": "sorted"}),
    ]
    wrong = failures(problem(source, arguments, {"PARTS": [1, 3, 7], "P": [0, 1, 2, 3]}, **reference))
    assert sorted(row["P"] for row in rows("p.h5") if row["ok"]) == [0, 0, 0]
    assert "of sums is 499499, expected 499500" in wrong[1]
    assert wrong[2].startswith("after sorting, any[0] is 1")
    assert wrong[3].startswith("it wrote to sums[")


def test_stray_reads_and_writes_show_and_are_repaired():
    source = """
    void k(float *out, float *in) {
        static int runs;
        for (int i = 0; i < 99; i++) out[i] = in[i];
        if (P == 1) out[99] = in[99];
        if (P == 2) in[-2] = 0;
        if (P == 3) out[98] += 0 * in[99];
        if (P == 4) in[5] = 0;
        if (P == 5 && runs++) in[6] = 0;
    }"""
    arguments = [vector("out", 99, "WriteOnly"), vector("in", 99, "ReadOnly", DataSource="i")]
    path = problem(source, arguments, {"P": list(range(12))}, ReferenceArguments=[expect("out", "i")])
    assert {p: message.split(";")[0].replace("-nan", "nan") for p, message in failures(path).items()} == {
        1: "it wrote to out[99], outside the 99 elements of out",
        2: "it wrote to in[-2], outside the 99 elements of in",
        3: "out[98] is nan, expected 98",
        4: "it changed a ReadOnly argument: in[5] is 0, was 5",
        5: "on a later run, it changed a ReadOnly argument: in[6] is 0, was 6",
    }


@pytest.mark.parametrize(
    "reference", [{}, {"ReferenceKernel": REFERENCE}, {"ReferenceArguments": [expect("out", "0")]}]
)
def test_writing_nothing_fails_although_the_fill_is_the_right_output(reference):
    source = """
    void reference(int *out) { for (int i = 0; i < 100; i++) out[i] = 0; }
    void k(int *out) { if (P != 2) reference(out); }"""
    assert list(
        failures(problem(source, [vector("out", 100, "WriteOnly", "int32")], {"P": [0, 1, 2]}, **reference))
    ) == [2]


def test_an_output_may_be_left_partly_untouched_but_zeros_must_be_written():
    source = """
    void k(float *edged, float *sparse, float *summed) {
        for (int i = P == 1 ? 0 : 10; i < 100; i++) edged[i] = i < 10 ? 0 : i;
        for (int i = 0; i < 100; i++) if (P != 2 || i % 2) sparse[i] = i % 2;
        for (int i = 0; i < 100; i++) summed[i] += i % 2;
    }"""
    arguments = [vector(name, 100, "WriteOnly") for name in ("edged", "sparse", "summed")]
    wrong = failures(problem(source, arguments, {"P": [0, 1, 2]}, Baseline={"P": 0}))
    assert list(wrong) == [2] and "sparse is WriteOnly" in wrong[2]


def test_a_reference_may_give_nan_and_infinity_which_match_only_themselves():
    source = """
    void reference(float *x) { for (int i = 0; i < 9; i++) x[i] = __builtin_logf(x[i]); }
    void k(float *x) { reference(x); if (P) x[P] = x[P + 1]; }"""
    arguments = [vector("x", 9, DataSource="i - 2")]
    wrong = failures(problem(source, arguments, {"P": [0, 1, 2]}, ReferenceKernel=REFERENCE))
    assert {p: message.split(";")[0].replace("-nan", "nan") for p, message in wrong.items()} == {
        1: "x[1] is -inf, expected nan",
        2: "x[2] is 0, expected -inf",
    }


def test_a_check_that_doing_nothing_would_pass_is_refused():
    path = problem("void k(float *x) {}", [vector("x", 9, FillValue=1)], ReferenceArguments=[expect("x", "1")])
    assert "x passes its check as it is filled" in hone("run", path, code=2).stderr


def test_swapped_buffers_symbols_and_keys_of_their_own():
    source = """
    float weights[2];
    int calls;
    void k(float *to, const float *from) {
        for (int i = 0; i < 50; i++) to[i] = from[i] + weights[1] * SCALE * (6 / STEPS) + (P && i == 9);
        if (++calls > 6) to[0] = -1;
    }"""
    arguments = [
        vector("a", 50, DataSource="i"),
        vector("b", 50, Check=False),
        vector("weights", 2, "ReadOnly", MemoryType="Symbol", DataSource="i + 1"),
        vector("calls", 1, type="int32", MemoryType="Symbol"),
    ]
    launches = [{"Repeat": "STEPS", "Swap": [["a", "b"]], "Launches": [{"KernelName": "k", "Arguments": ["b", "a"]}]}]
    parameters = {"STEPS": [6, 3], "SCALE": {"Values": [1, 2], "ChangesOutput": True}, "P": [0, 1]}
    for reference in {"ReferenceArguments": [expect("a", "i + 12 * SCALE")]}, {"Baseline": {"STEPS": 6, "P": 0}}:
        assert list(failures(problem(source, arguments, parameters, Launches=launches, **reference))) == [1]
        assert [row["ok"] for row in rows("p.h5") if row["P"] == 0] == [True] * 4


@pytest.mark.parametrize(
    ("value", "complaint"),
    [("1 + (A == 0 && B == 0)", "the defaults are outvoted; "), ("1 + A", "no majority of its configurations agrees")],
)
def test_a_vote_without_a_trusted_majority_names_the_parameter(value, complaint):
    path = problem(f"void k(int *x) {{ *x = {value}; }}", [vector("x", 1, type="int32")], {"A": [0, 1], "B": [0, 1]})
    said = hone("run", path, code=2).stderr
    assert complaint in said and "ReferenceKernel" in said and "x[0] is" in said
    assert ("A separates" if value == "1 + A" else "no single parameter separates") in said


def test_a_baseline_that_no_longer_gives_its_stored_output_is_not_used():
    source = '#include <stdlib.h>\nvoid k(float *x) { *x = atoi(getenv("ANSWER")); }'
    path = problem(source, [vector("x", 1)], {"P": [0, 1, 2, 3]}, Baseline={"P": 0})
    hone("tune", path, "--max-evals", 1, env={"ANSWER": "1"})
    said = hone("tune", path, env={"ANSWER": "2"}, code=None)
    assert said.returncode != 0 and "x has 2 where it had 1" in said.stderr
    assert hone_json("tune", path, env={"ANSWER": "1"})["counts"]["ok"] == 4


@pytest.mark.parametrize(
    ("reference", "complaint"),
    [
        ("void reference(float *x) {}", "it changed no output"),
        ("void reference(float *x) { x[0] = x[4]; }", "x[0] is nan"),
        ("void reference(float *x) { x[4] = 1; }", "it wrote to x[4]"),
        ("void reference(float *x, int n) { x[0] = n; }", "reference takes 2 arguments and is given 1 (x)"),
    ],
)
def test_a_reference_kernel_that_is_nonsense_is_bad_input(reference, complaint):
    path = problem(f"{reference}\nvoid k(float *x) {{ x[0] = 1; }}", [vector("x", 4)], ReferenceKernel=REFERENCE)
    said = hone("run", path, code=2).stderr
    assert complaint in said and "ReferenceKernel" in said


@pytest.mark.parametrize(
    ("argument", "complaint"),
    [
        ({"Type": "double", "FillValue": 1}, "a is a float of 8 bytes, and argument 2 of k is a float of 4 bytes"),
        ({"Type": "int32", "FillValue": 1}, "a is an integer of 4 bytes, and argument 2 of k is a float"),
        (vector("a", 1, "ReadOnly"), "a is a pointer, and argument 2 of k is a float"),
    ],
)
def test_an_argument_that_does_not_fit_is_named(argument, complaint):
    arguments = [vector("x", 1), {"Name": "a", **argument}]
    path = problem("void k(float *x, float a) { *x = a; }", arguments, ReferenceArguments=[expect("x", "1")])
    assert f"Arguments[1]: {complaint}" in hone("run", path, code=2).stderr


def test_opencl_with_local_memory_against_a_reference_on_the_host(tmp_path):
    need_module("opencl")
    source = """
    __kernel void k(__global float *out, __global float *in, __local float *tile) {
        size_t i = get_global_id(0), own = get_local_id(0);
        tile[own] = in[i];
        barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = tile[own ^ 1] * (P == 1 && i == 77 ? 1.05f : 1);
        if (P == 2 && i == 0) out[1024] = 0;
    }"""
    (tmp_path / "r.c").write_text("void r(float *o, float *in) { for (int i = 0; i < 1024; i++) o[i] = in[i ^ 1]; }")
    arguments = [
        vector("out", 1024, "WriteOnly"),
        vector("in", 1024, "ReadOnly", FillType="Random", FillRange=[1, 2]),
        {"Name": "tile", "Type": "float", "Size": 16, "MemoryType": "Local"},
    ]
    reference = {"KernelName": "r", "KernelFile": "r.c", "Language": "C", "Arguments": ["out", "in"]}
    sizes = {"GlobalSize": {"X": 1024}, "LocalSize": {"X": 16}}
    wrong = failures(problem(source, arguments, {"P": [0, 1, 2]}, "OpenCL", ReferenceKernel=reference, **sizes))
    assert sorted(wrong) == [1, 2]
    assert wrong[1].startswith("out[77] is") and "out[1024]" in wrong[2]


@pytest.mark.parametrize("wrong", [False, True], ids=["right", "outvoted"])
def test_a_time_limit_postpones_the_vote_and_no_winner_is_confirmed_without_it(wrong):
    source = f"""#include <unistd.h>
void k(float *y) {{ usleep(100000); *y = 1 + ({int(wrong)} && P == 0); }}"""
    tune = ["tune", problem(source, [vector("y", 1, "WriteOnly")], {"P": list(range(9))}), "--time-limit", 0.001]
    assert hone_json(*tune)["best"][0]["provisional"]
    if wrong:
        assert "the defaults are outvoted" in hone(*tune, code=2).stderr
    else:
        hone(*tune)
    assert hone_json("show", "p.h5")["best"][0]["provisional"] == wrong


def test_a_vector_that_the_reference_leaves_alone_counts_as_an_input_until_it_changes():
    source = """void k(float *in, float *out) {
        for (int i = 0; i < 999; i++) out[i] = SCALE * in[i];
        for (int i = 0; i < 999 && P == 1; i++) in[i] = in[i] * 3.1f / 3.1f;
        if (P == 2) in[5] += 1;
    }"""
    arguments = [vector("in", 999, DataSource="1 + i / 7"), vector("out", 999, FillValue=1)]
    wrong = failures(problem(source, arguments, {"P": [0, 1, 2]}, Baseline={"P": 0}, Defines={"SCALE": 2}))
    assert wrong.keys() == {2} and wrong[2].startswith("in[5] is")
    hone("run", problem(source, arguments, Baseline={"P": 0}, Defines={"SCALE": 0}))


@pytest.mark.parametrize("access", ["ReadWrite", "ReadOnly"])
@pytest.mark.parametrize("keys", [{"Baseline": {"P": 0}}, {}], ids=["baseline", "vote"])
def test_inputs_on_which_the_output_is_zero_still_tell_a_kernel_that_ignores_them(access, keys):
    source = """void k(float *x, int *ok) {
        *ok = 1;
        for (int i = 0; i < 999 && P != 1; i++) *ok &= x[i] >= 0;
    }"""
    arguments = [vector("x", 999, access, FillType="Random"), vector("ok", 1, FillValue=-1) | {"Type": "int32"}]
    wrong = failures(problem(source, arguments, {"P": [0, 1, 2, 3]}, **keys))
    assert wrong.keys() == {1} and "give x a FillRange" in wrong[1]


def test_each_input_has_its_own_set_with_an_output_of_zero_which_allows_for_rounding():
    source = """void k(const float *x, const float *y, float *ok) {
        *ok = 1;
        for (int i = 0; i < 999; i++) *ok *= (P == 1 || x[i] >= 0) && (P == 2 || y[i] >= 0);
        if (P == 3) *ok += 1e-9f;
        if (P == 4 && x[0] + x[1] + x[2] + x[3] + x[4] + x[5] + x[6] + x[7] > 8) *ok = 0;
    }"""
    arguments = [*(vector(name, 999, "ReadOnly", FillType="Random") for name in "xy"), vector("ok", 1, FillValue=-1)]
    assert failures(problem(source, arguments, {"P": list(range(5))}, Baseline={"P": 0})).keys() == {1, 2, 4}


def test_a_mask_of_infinities_hides_no_second_set():
    source = "void k(float *m, float *x, float *y) { for (int i = 0; i < 999; i++) y[i] = x[i] + m[i] > 2; }"
    mask = vector("m", 999, DataSource="-1e39 if i % 2 else 0.5")
    path = problem(source, [mask, vector("x", 999, FillType="Random"), vector("y", 999, FillValue=7)])
    assert hone_json("run", path)["input_sets"] == 2
