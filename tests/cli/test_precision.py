"""Parameters that are element types, the column relative_error and its bound."""

import json
import shutil
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from example_copies import copy_example
from harness import CASES, hone, hone_json, need_module, rows, write_json
from problems import expect, problem

# The bits of the mantissa, the exponent of the least normal number, and the largest number of a type that saturates.
FORMATS = {
    "e4m3": (3, -6, 448),
    "e5m2": (2, -14, 57344),
    "half": (10, -14, None),
    "bfloat16": (7, -126, None),
    "float": (23, -126, None),
}


def rounded(values, name):
    bits, least, largest = FORMATS[name]
    step = np.exp2(np.maximum(np.frexp(values)[1] - 1, least) - bits)
    near = np.rint(values / step) * step
    if name == "half":
        return np.where(abs(near) > 65504, np.copysign(np.inf, near), near)
    return np.clip(near, -largest, largest) if largest else near


def given(name, size, type="T", **fill):
    return {"Name": name, "Type": type, "Size": size, "AccessType": "ReadOnly", **fill}


def output(name, size, type="T", **keys):
    return {"Name": name, "Type": type, "Size": size, "AccessType": "WriteOnly", **keys}


def scalar(name, value, type="int32"):
    return {"Name": name, "Type": type, "FillValue": value}


def as_cpp(path):
    path.write_text(path.read_text().replace('"Language": "C"', '"Language": "C++"'))
    return path


def dump(path, *options):
    hone("run", path, "--dump", "dump.h5", "--warm-cache", *options)
    with h5py.File("dump.h5") as file:
        return {f"{group}/{name}": data[()] for group in file for name, data in file[group].items()}


def in_every_type(fills, language):
    """A kernel that does nothing, with an argument FILL_TYPE for each fill and format."""
    arguments = [{**given(f"{fill}_{t}", 99, f"T_{t}"), **keys} for t in FORMATS for fill, keys in fills.items()]
    parameters = {f"T_{t}": {"Values": [t, "double"], "Spelling": {t: "char"}} for t in FORMATS}
    source = "kernel void k() {}" if language == "OpenCL" else "void k(void) {}"
    launches = [{"KernelName": "k", "Arguments": []}]
    return problem(source, arguments, parameters, language, Launches=launches, LocalSize=1, GlobalSize=1)


@pytest.mark.parametrize("language", ["C", "OpenCL"])
def test_a_file_is_rounded_to_the_nearest_even_number(language):
    if language == "OpenCL":
        need_module("opencl")
    ties = np.ldexp(1 + np.exp2(-np.arange(1.0, 26))[:, None] * [1, 3], np.arange(-26, 18)[:, None, None]).ravel()
    data = np.concatenate([ties, -np.nextafter(ties, 0), np.nextafter(ties, 1e9), [0, 65519.9, 65520, 464, np.nan]])
    data.tofile("data.bin")
    fill = {"Size": len(data), "FillType": "BinaryRaw", "DataSource": "data.bin", "AccessType": "ReadWrite"}
    found = dump(in_every_type({"file": fill}, language), "--no-verify")
    for name in FORMATS:
        assert np.array_equal(found[f"outputs/file_{name}"], rounded(data, name), equal_nan=True), name
        assert np.array_equal(found[f"inputs/file_{name}"], rounded(data, name), equal_nan=True), name


def test_every_fill_gives_all_types_the_same_data():
    fills = {
        "random": {"FillType": "Random"},
        "sorted": {"FillType": "Sorted", "FillRange": [-500, 500]},
        "generated": {"DataSource": "sin(i) / 3"},
        "constant": {"FillValue": 0.3},
    }
    path = in_every_type({name: {**keys, "AccessType": "ReadWrite"} for name, keys in fills.items()}, "C")
    narrow, wide = dump(path, "--no-verify"), dump(path, "--no-verify", "--set", *(f"T_{t}=double" for t in FORMATS))
    assert len(narrow) == 40
    for name, values in narrow.items():
        assert np.array_equal(values, rounded(wide[name], name.split("_")[1])) and any(values != wide[name]), name


def product(types, accumulators, bugs, fill=None, **keys):
    shutil.copy(CASES / "precision/product.cpp", ".")
    arguments = [output("y", 200, **keys), given("a", 200 * 64, **(fill or {})), given("x", 64)]
    parameters = {"T": types, "ACC": accumulators, "BUG": bugs}
    path = problem("", [*arguments, scalar("rows", 200), scalar("columns", 64), scalar("bug", "BUG")], parameters)
    document = json.loads(path.read_text())
    document["KernelSpecification"].update(Language="C++", KernelFile="product.cpp", KernelName="product")
    document["KernelSpecification"]["ReferenceKernel"] = {"KernelName": "product"}
    document["ConfigurationSpace"]["TuningParameters"][2]["Macro"] = False
    return write_json(path, document)


def test_rounding_passes_and_bugs_fail_in_every_precision():
    hone("tune", product(["e4m3", "half", "double"], ["half", "double"], list(range(6))), "--warm-cache")
    found = rows("p.h5")
    assert len(found) == 36
    assert [row for row in found if row["status"] != ("wrong_output" if row["BUG"] else "ok")] == []
    assert all("it wrote to y[200], outside the 200 elements" in row["message"] for row in found if row["BUG"] == 4)
    assert all("ReadOnly argument: a[7] is -3" in row["message"] for row in found if row["BUG"] == 5)
    errors = {(row["T"], row["ACC"]): row["relative_error"] for row in found if row["ok"]}
    assert 0 == errors["double", "double"] < errors["half", "double"] < 2**-11 < errors["double", "half"] < 2**-7
    assert 2**-7 < errors["e4m3", "double"] < 2**-4


def test_the_error_is_against_the_unrounded_data_and_a_wider_reference():
    path = product(
        {"Values": ["half"], "ReferenceType": "double"}, {"Values": ["float"], "ReferenceType": "double"}, [0]
    )
    result, narrow = hone_json("run", path, "--warm-cache"), dump(path)
    wide = dump(product(["double"], ["double"], [0]))
    right = wide["inputs/a"].reshape(200, 64) @ wide["inputs/x"]
    errors = abs(narrow["outputs/y"] - right)
    assert narrow["unrounded/y"] == pytest.approx(right, rel=1e-14)
    assert result["max_error"] == pytest.approx(errors.max(), rel=1e-6)
    assert result["relative_error"] == pytest.approx((errors / (right + np.quantile(right, 0.75))).max(), rel=0.02)


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"Check": {"MaxRelativeError": 1e-5}}, "and its MaxRelativeError is 1e-05"),
        ({"Check": {"Absolute": 1e-4}}, "which its Check does not allow"),
        ({"fill": {"FillRange": [0, 60000]}}, "y has a relative error of inf"),
    ],
)
def test_a_type_that_is_too_narrow_cannot_win(keys, said):
    hone("tune", product(["half", "double"], ["double"], [0], **keys), "--warm-cache")
    assert said in next(row for row in rows("p.h5") if row["T"] == "half")["message"]
    assert hone_json("show", "p.h5")["best"][0]["configuration"]["T"] == "double"


def test_a_bound_for_data_that_lose_their_digits_excuses_no_gross_bug():
    source = """extern "C" void k(T *y, const T *x, int by)
    { for (int i = 0; i < 300; i++) y[i] = T(float(by) * (float(x[i + 1]) - float(x[i]))); }"""
    arguments = [output("y", 300, Check={"MaxRelativeError": 5}), given("x", 301, DataSource="sin(i / 50)")]
    parameters = {"T": ["e4m3"], "BY": {"Values": [1, 0, -1], "Macro": False}}
    hone("tune", as_cpp(problem(source, [*arguments, scalar("by", "BY")], parameters)), "--warm-cache")
    assert [(row["BY"], row["relative_error"] > 1) for row in rows("p.h5") if row["ok"]] == [(1, True)]


def test_wrong_defaults_do_not_win_as_their_own_reference():
    source = "void k(T *y, const T *x, int p) { for (int i = 0; i < 300; i++) y[i] = p ? x[i] * x[i] : x[i]; }"
    arguments = [output("y", 300), given("x", 300), scalar("p", "P")]
    path = problem(source, arguments, {"T": ["float", "double"], "P": {"Values": [0, 1, 2], "Macro": False}})
    said = hone("tune", path, "--warm-cache", code=1).stderr
    assert "without a reference, hone cannot decide" in said and "P separates them" in said


def test_sums_that_stall_in_16_bits_fail_and_the_sweep_goes_on():
    source = """void k(float *y, const float *x, int p)
    { *y = 0; for (int i = 0; i < 9999; i++) *y = p ? (ACC)(*y + x[i]) : *y + x[i]; }"""
    arguments = [output("y", 1, "float"), given("x", 9999, "float"), scalar("p", "P")]
    parameters = {"ACC": {"Values": ["float", "half"], "Kind": "Type"}, "P": {"Values": [0, 1, 2], "Macro": False}}
    hone("tune", problem(source, arguments, parameters), "--warm-cache")
    assert {(row["ACC"], row["P"]) for row in rows("p.h5") if not row["ok"]} == {("half", 1), ("half", 2)}


def test_the_bound_admits_an_approximation_with_no_type_parameter():
    source = """void k(float *y, const float *x, int terms)
    { for (int i = 0; i < 999; i++) { y[i] = 1; for (int t = terms; t; t--) y[i] = 1 + y[i] * x[i] / t; } }"""
    arguments = [
        output("y", 999, "float", Check={"MaxRelativeError": 1e-3}),
        given("x", 999, "float", FillRange=[0, 1]),
    ]
    terms = {"TERMS": {"Values": [4, 5, 8], "Macro": False}}
    expected = [expect("y", "exp(x[i])")]
    hone("tune", problem(source, [*arguments, scalar("terms", "TERMS")], terms, ReferenceArguments=expected))
    found = {row["TERMS"]: row for row in rows("p.h5")}
    assert [found[terms]["status"] for terms in (4, 5, 8)] == ["wrong_output", "ok", "ok"]
    assert found[5]["relative_error"] == pytest.approx(1.615e-3 / (np.e + np.exp(0.75)), rel=0.1)


SCALE = "void k(T *y, const T *x, T by) { for (int i = 0; i < 300; i++) y[i] = by * x[i]; }"


def scaling(types, by=0.3, **specification):
    return problem(SCALE, [output("y", 300), given("x", 300), scalar("by", by, "T")], {"T": types}, **specification)


@pytest.mark.parametrize(
    "reference",
    [{"Baseline": {}}, {"ReferenceArguments": [expect("y", "by * x[i]")]}, {"ReferenceKernel": {"KernelName": "k"}}],
    ids=lambda reference: next(iter(reference)),
)
def test_each_kind_of_reference_has_the_widest_type(reference):
    hone("tune", scaling(["float", "double"], **reference), "--warm-cache")
    errors = {row["T"]: row["relative_error"] for row in rows("p.h5") if row["ok"]}
    assert errors["double"] == 0 and 2**-26 < errors["float"] < 2**-23


def test_8_bits_between_launches_are_no_bug():
    source = "void k(T *v, const T *u, float by) { for (int i = 0; i < 300; i++) v[i] = T(by * (u[i] + u[299 - i])); }"
    arguments = [output("v", 300, Check=False), given("u", 300, AccessType="ReadWrite", FillType="Random")]
    launches = [{"Repeat": 2, "Swap": [["u", "v"]], "Launches": [{"KernelName": "k"}]}]
    parameters = {"T": ["e4m3"], "BY": {"Values": [0.7, -0.7, 0.3], "Macro": False}}
    path = problem(f'extern "C" {source}', [*arguments, scalar("by", "BY", "float")], parameters, Launches=launches)
    hone("tune", as_cpp(path), "--warm-cache")
    assert {row["BY"]: row["ok"] for row in rows("p.h5")} == {0.7: True, -0.7: True, 0.3: False}


def test_a_resume_takes_a_narrower_type_and_refuses_another_reference():
    hone("tune", scaling(["float"], by=1e5), "--warm-cache")
    hone("tune", scaling(["half", "float"], by=1e5), "--warm-cache")
    assert {row["T"]: row["status"] for row in rows("p.h5")} == {"float": "ok", "half": "unsupported"}
    assert "ReferenceType" in hone("tune", scaling(["float", "double"], by=1e5), code=2).stderr


def test_the_header_gives_the_type():
    hone("tune", scaling({"Values": ["float", "double"]}, top={"Objective": {"Name": "relative_error"}}))
    hone("export", "p.h5", "--format", "header", "-o", "p.h")
    Path("main.cpp").write_text('#include "p.h"\nstatic_assert(sizeof(p_T_type(p_table[0].policy.T)) == 8, "");')
    subprocess.run(["c++", "-Wall", "-Werror", "-fsyntax-only", "main.cpp"], check=True)


@pytest.mark.parametrize(
    ("types", "keys", "said"),
    [
        (["float", "int32"], {}, "T is a type, and int32 is no float type"),
        (["float", "float2"], {}, "float2 is no float type with the lanes of the first"),
        (["float", "float32"], {}, "float and float32 are the same"),
        ({"Values": ["double"], "ReferenceType": "float"}, {}, "float cannot be the reference for T"),
        (["float", "double"], {"Baseline": {"T": "float"}}, "errors are measured against T=double"),
        (["half"], {"Baseline": {}}, "T=float32, which is not among its values"),
    ],
)
def test_what_cannot_be_honoured_is_refused(types, keys, said):
    assert said in hone("check", scaling(types, **keys), code=2).stderr


def test_a_struct_in_device_memory_cannot_change_its_layout():
    table = {"Name": "table", "Size": 4, "Fields": [scalar("weight", 1, "T")]}
    path = problem(SCALE, [output("y", 9), table], {"T": ["float", "double"]})
    assert "would change the layout of structs" in hone("check", path, code=2).stderr


def test_the_example_gains_digits_by_compensating():
    path = copy_example("gemv/gemv_host", [32, 1024], T=["float"], ACC=["float", "double"], LANES=[4])
    hone("tune", path, "--warm-cache")
    errors = {(row["ACC"], row["COMPENSATED"]): row["relative_error"] for row in rows("gemv_host.h5") if row["ok"]}
    assert errors["double", False] == 0 < 10 * errors["float", True] < errors["float", False] < 1e-6
