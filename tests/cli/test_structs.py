"""Arguments that hold addresses, through whole sweeps on the host. Tensor maps are run in tests/gpu."""

import h5py
import pytest
from harness import hone, need_module, rows
from problems import expect, failures, problem, vector

N = 64


def given(name, size=N, **keys):
    return {"Name": name, "Type": "float", "Size": size, "AccessType": "ReadOnly", **keys}


def scalar(name, type, value, **keys):
    return {"Name": name, "Type": type, "FillValue": value, **keys}


def test_a_structs_fields_lie_where_the_compiler_puts_them_and_its_vectors_are_checked():
    source = """
    struct scale { char negate; double by; };
    struct job { short n; const float *in; int skip[3]; struct scale scales[2]; _Alignas(32) int p; float *out; };
    void k(struct job job) {
        for (int i = 0; i < job.n + (job.p == 2); i++) {
            struct scale s = job.scales[i % 2];
            job.out[i] = (s.negate ? -s.by : s.by) * job.in[i] + job.skip[i % 3] + (job.p == 1 && i == 9);
        }
    }"""
    scales = [scalar("negate", "int8", "i"), scalar("by", "double", "1.5 + i")]
    fields = [
        scalar("n", "int16", N),
        given("x"),
        scalar("skip", "int32", [3, 4, 5], MemoryType="Scalar", Size=3),
        {"Name": "scales", "MemoryType": "Scalar", "Size": 2, "Fields": scales},
        scalar("p", "int32", "P", FieldOffset=64),
        vector("out", N, "WriteOnly"),
    ]
    right = [expect("out", "[1.5, -2.5][i % 2] * x[i] + 3 + i % 3 + 0 * n")]
    job = {"Name": "job", "TypeSize": 96, "Fields": fields}
    path = problem(source, [job], {"P": [0, 1, 2]}, ReferenceArguments=right)
    wrong = failures(path)
    assert sorted(wrong) == [1, 2] and "out[9]" in wrong[1] and "out" in wrong[2]
    hone("run", path, "--dump", "dump.h5")
    with h5py.File("dump.h5") as dump:
        assert dump["inputs/skip"][:].tolist() == [3, 4, 5] and len(dump["outputs/out"]) == N


def test_a_type_axis_moves_the_fields_of_a_struct_in_memory():
    source = """
    struct job { char n; T step; T *out; };
    void k(const struct job *job) { for (int i = 0; i < job->n; i++) job->out[i] = job->step * (i + 1); }"""
    fields = [scalar("n", "int8", 8), scalar("step", "T", 3), vector("out", 8, "WriteOnly", "T")]
    types = {"Workloads": [{"Name": "T", "Kind": "Type", "Values": ["int16", "double"]}]}
    job = {"Name": "job", "Size": 1, "Fields": fields}
    assert not failures(problem(source, [job], top=types, ReferenceArguments=[expect("out", "3 * (i + 1)")]))


TABLE = """
void k(float *out, const float **rows, const float *last) {
    for (int i = 0; i < 8; i++) {
        out[i] = last[i];
        for (int r = 0; r < 7; r++) out[i] += rows[r][i];
    }
    if (P == 2) rows[3] = rows[4];
}
void plain(float *out, const float *m) {
    for (int i = 0; i < 8; i++) {
        out[i] = m[56 + i];
        for (int r = 0; r < 7; r++) out[i] += m[8 * r + i];
    }
}"""


def table_problem(row="8 * i", **keys):
    arguments = [
        vector("out", 8, "WriteOnly"),
        {"Name": "rows", "Size": 7, "Fields": [{"Name": "row", "View": "m", "Offset": row}], **keys},
        given("m", Passed=False),
        {"Name": "last", "View": "m", "Type": "uint8", "Offset": "4 * 56"},
    ]
    reference = {"KernelName": "plain", "Arguments": ["out", "m"]}
    return problem(TABLE, arguments, {"P": [0, 1, 2]}, ReferenceKernel=reference)


def test_a_table_is_made_for_each_configuration_and_guarded():
    wrong = failures(table_problem("8 * i + (P == 1)"))
    assert sorted(wrong) == [1, 2] and "ReadOnly argument: row in rows[3]" in wrong[2]


def test_a_table_that_may_be_written_is_put_back_and_an_edit_of_it_refuses_a_resume():
    assert not failures(table_problem(Check=False))
    assert "row" in hone("tune", table_problem("48 - 8 * i", Check=False), code=2).stderr


@pytest.mark.parametrize("memory", ["Vector", "Symbol"])
def test_the_numbers_that_a_kernel_writes_in_its_structs_are_outputs(memory):
    source = """
    struct queue { const float *in; int n, count; float sums[2]; } queues[3];
    static void add(struct queue *q, int p) {
        for (int j = 0; j < 8; j++) {
            int i = p == 1 ? 7 - j : j;
            q->sums[i % 2] += q->in[i] * (p == 3 && i == 5 ? 2 : 1);
        }
        q->count += q->n + (p == 2);
        q->n += p == 4;
    }
    void k(PARAMETERS) { for (int q = 0; q < 3; q++) add(&queues[q], q == 2 ? P : 0); }"""
    source = source.replace("PARAMETERS", "struct queue *queues" if memory == "Vector" else "void")
    fields = [
        {"Name": "row", "View": "m", "Offset": "8 * i"},
        scalar("n", "int32", "i + 1"),
        scalar("count", "int32", 5, AccessType="ReadWrite"),
        scalar("sums", "float", 0, AccessType="ReadWrite", MemoryType="Scalar", Size=2),
    ]
    arguments = [{"Name": "queues", "MemoryType": memory, "Size": 3, "Fields": fields}, given("m", Passed=False)]
    wrong = failures(problem(source, arguments, {"P": [0, 1, 2, 3, 4]}, Baseline={"P": 0}))
    assert sorted(wrong) == [2, 3, 4] and "count[2] is 9, expected 8" in wrong[2] and "sums[5]" in wrong[3]
    assert 'n in queues[2]; if it may, give n "AccessType": "ReadWrite"' in wrong[4]


def test_a_symbol_and_a_swapped_struct_hold_pointers():
    source = """
    struct { const float *add; } settings;
    struct pair { const float *from; float *to; int t; };
    void k(struct pair p) { for (int i = 0; i < 64; i++) p.to[i] = p.from[i] + p.t * settings.add[i]; }"""
    arguments = [
        {"Name": "settings", "MemoryType": "Symbol", "Fields": [given("add")]},
        {"Name": "p", "Fields": [vector("u", N, FillValue=1), vector("v", N, Check=False), scalar("t", "int", "step")]},
    ]
    launches = [{"Repeat": 3, "Index": "step", "Swap": [["u", "v"]], "Launches": [{"KernelName": "k"}]}]
    assert not failures(
        problem(source, arguments, Launches=launches, ReferenceArguments=[expect("u", "1 + 3 * add[i]")])
    )


def test_opencl_takes_views_and_structs_of_scalars_but_no_pointer_in_a_struct():
    need_module("opencl")
    source = """
    typedef struct { char n; float2 by; float8 add; } scale;
    kernel void k(global float *out, global const float *x, scale s, global float *none) {
        out[get_global_id(0)] = none ? 0 : s.n + s.by.y * x[get_global_id(0)] + s.add.s7;
    }"""
    fields = [scalar("n", "int8", -3), scalar("by", "float2", [0, 3]), scalar("add", "float8", 5)]
    arguments = [vector("out", N, "WriteOnly"), given("x", 2048, Passed=False)]
    arguments += [{"Name": "tail", "View": "x", "Offset": 1024}, {"Name": "s", "Fields": fields}]
    arguments += [scalar("none", "uint64", 0)]
    keys = {"language": "OpenCL", "LocalSize": 8, "GlobalSize": N}
    assert not failures(problem(source, arguments, ReferenceArguments=[expect("out", "2 + 3 * x[1024 + i]")], **keys))
    fields.append(given("hidden"))
    assert "OpenCL" in hone("check", problem(source, arguments, **keys), code=2).stderr


def test_a_uint64_of_0_is_a_null_pointer_and_no_other_number_is():
    source = "void k(float *out, const float *bias) { for (int i = 0; i < 64; i++) out[i] = bias ? bias[i] : i; }"
    out = vector("out", N, "WriteOnly")
    assert not failures(problem(source, [out, scalar("bias", "uint64", 0)], ReferenceArguments=[expect("out", "i")]))
    assert "null pointer" in hone("check", problem(source, [out, scalar("bias", "uint64", 8)]), code=2).stderr


def test_each_struct_of_an_array_draws_its_own_numbers_and_the_dump_has_all():
    source = """
    struct row { float w; float _Complex z[2]; };
    void k(float *out, const struct row *rows) { for (int i = 0; i < 8; i++) out[i] = rows[P ? 0 : i].w; }"""
    fields = [{"Name": "w", "Type": "float", "FillType": "Random"}]
    fields += [scalar("z", "complex64", [1, 2, "i", 4], MemoryType="Scalar", Size=2)]
    arguments = [vector("out", 8, "WriteOnly"), {"Name": "rows", "Size": 8, "Fields": fields}]
    path = problem(source, arguments, {"P": [0, 1]}, Baseline={"P": 0})
    assert sorted(failures(path)) == [1]
    hone("run", path, "--dump", "dump.h5")
    with h5py.File("dump.h5") as dump:
        assert dump["inputs/w"][:].tolist() == dump["outputs/out"][:].tolist()
        assert dump["inputs/z"][-2:].tolist() == [1 + 2j, 7 + 4j]


def test_a_vector_that_device_memory_points_to_cannot_be_swapped():
    table = {"Name": "pair", "Size": 1, "Fields": [{"Name": "from", "View": "u"}]}
    launches = [{"Repeat": 2, "Swap": [["u", "v"]], "Launches": [{"KernelName": "k"}]}]
    path = problem("void k() {}", [vector("u", N), vector("v", N), table], Launches=launches)
    assert "u cannot be swapped, as pair holds its address" in hone("check", path, code=2).stderr


def tensor(**keys):
    return {"Name": "v", "View": "x", "TensorMap": {"Sizes": [16, 4], "Box": [8, 2], **keys}}


@pytest.mark.parametrize(
    "argument, words",
    [
        ({"Name": "v", "View": "y"}, "no argument y"),
        ({"Name": "v", "View": "v"}, "v is no Vector"),
        ({"Name": "v", "View": "x", "Offset": N + 1}, "Offset: it is 65, and x has 64"),
        ({"Name": "v", "View": "x", "AccessType": "ReadOnly"}, "AccessType: a view only points"),
        (given("v", Offset=1), "Offset: only a view"),
        ({"Name": "s", "Fields": [given("x")]}, "x is also the name of Arguments[0]"),
        ({"Name": "s", "Fields": [given("a"), given("b", FieldOffset=4)]}, "the field before ends at byte 8"),
        ({"Name": "s", "TypeSize": 12, "Fields": [given("a"), given("b")]}, "b ends at byte 16"),
        ({"Name": "s", "Size": 1, "AccessType": "ReadWrite", "Fields": [given("a")]}, '"Check": false'),
        ({"Name": "s", "Size": 2, "Fields": [given("a")]}, "every struct of the array would point to this one vector"),
        ({"Name": "s", "Size": 2**24, "Fields": [given("a")]}, "64 MiB"),
        ({"Name": "s", "Size": 9, "Fields": [{"View": "x", "Offset": "9 * i"}]}, "(at i=8)"),
        (tensor(Box=[8]), "Box: it has 1 numbers; give 2"),
        (tensor(Strides=[32]), "the tensor ends at element 112 of a vector that has 64"),
        (tensor(Box=[2.5, 2]), "Box: write whole numbers"),
    ],
)
def test_a_bad_argument_is_named_with_its_cure(argument, words):
    assert words in hone("check", problem("void k() {}", [vector("x", N), argument]), code=2).stderr


def test_a_tensor_map_that_breaks_a_rule_is_unsupported_and_names_it():
    arguments = [vector("x", N), tensor(Box=["[8, 300, 2, 16][P]", 2], Swizzle="[48, 0, 0, 32][P]")]
    path = problem("void k() {}", arguments, {"P": [0, 1, 2, 3]}, ReferenceArguments=[expect("x", "1")])
    hone("tune", path, code=None)
    found = {row["P"]: row["message"] for row in rows("p.h5") if row["status"] == "unsupported"}
    rules = ["Swizzle is 48", "the range is 1 to 256", "no multiple of 16", "no longer than the Swizzle"]
    assert all(rule in found[p] for p, rule in enumerate(rules))
