"""8-bit floats, complex numbers and vectors of three lanes."""

import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from element_types import cases
from harness import hone, need_module, table
from known_answers import each, given, output
from problems import expect, failures, problem

ONE_THREAD = {"LocalSize": 1, "GlobalSize": 1}
ON_THE_HOST = ("quantize", "dequantize", "row_sums", "gemm_of_whole_numbers", "strays", "nearly_real")


@each({name: cases(1001, 8)[name] for name in ON_THE_HOST})
def test_the_right_variants_are_ok_and_the_wrong_ones_are_not(case):
    case.judge("--warm-cache")


def dumped(arguments, language="C"):
    """What each argument holds for a kernel that does nothing."""
    pointer = "global const char *" if language == "OpenCL" else "const char *"
    source = f"void k({', '.join(pointer + argument['Name'] for argument in arguments)}) {{}}"
    path = problem(f"kernel {source}" if language == "OpenCL" else source, arguments, language=language, **ONE_THREAD)
    hone("run", path, "--no-verify", "--dump", "dump.h5")
    with h5py.File("dump.h5") as dump:
        return {name: data[()] for name, data in dump["inputs"].items()}


def from_file(name, size, type):
    return given(name, size, type, FillType="BinaryHDF", DataSource="data.h5")


def test_every_fill_gives_its_values():
    bits = np.array([0x38, 0xFE, 0x01], "u1")
    bits.tofile("bits.bin")
    with h5py.File("data.h5", "w") as data:
        data.update(bits=bits, opaque=bits.view("V1"), numbers=[1.0625, 1.1875, -1e9], z=[1 + 2j, -3j], parts=[[1, 2]])
    found = dumped(
        [
            *(from_file(name, 3, "e4m3") for name in ("bits", "opaque", "numbers")),
            given("raw", 3, "e5m2", FillType="BinaryRaw", DataSource="bits.bin"),
            given("generated", 3, "e5m2", DataSource="bits[i] / 2"),
            given("sorted", 999, "e4m3", FillType="Sorted", FillRange=[0.3, 0.41]),
            from_file("z", 2, "complex64"),
            from_file("parts", 1, "complex128"),
            given("real", 2, "complex64", FillValue=2),
            given("both", 2, "complex128", FillValue=[2, -1]),
            given("counted", 2, "uchar3", DataSource="i"),
        ]
    )
    found = {name: values.tolist() for name, values in found.items()}
    assert found.pop("bits") == found.pop("opaque") == [1, -448, 2**-9]
    assert np.array_equal(found.pop("raw"), [0.5, np.nan, 2**-16], equal_nan=True)
    assert found["sorted"] == sorted(found["sorted"]) and set(found.pop("sorted")) == {0.3125, 0.34375, 0.375, 0.40625}
    assert found == {
        "numbers": [1, 1.25, -448],
        "generated": [0.5, -224, 2**-10],
        "z": [1 + 2j, -3j],
        "parts": [1 + 2j],
        "real": [2, 2],
        "both": [2 - 1j, 2 - 1j],
        "counted": [[0, 1, 2], [3, 4, 5]],
    }


def test_a_data_set_of_several_slices_arrives_whole():
    need_module("opencl")
    values = np.arange(3 * 7 * 210_001, dtype="f4")  # 16.8 MiB
    with h5py.File("data.h5", "w") as data:
        data.update(flat=values, wide=values.astype(">f8").reshape(7, 3, -1), opaque=values.view("V1"), one=2.5)
        data.create_dataset("packed", data=values.reshape(-1, 7), chunks=(100_000, 2), compression=1)
        data["unpadded"] = values
    plain = ("flat", "wide", "opaque", "packed")
    arguments = [from_file(name, values.size, "float") for name in plain]
    found = dumped(
        [*arguments, from_file("unpadded", values.size // 3, "float3"), from_file("one", 1, "float")], "OpenCL"
    )
    assert [name for name in plain if not np.array_equal(found[name], values)] == []
    assert np.array_equal(found["unpadded"][:, :3].ravel(), values)
    assert found["one"].tolist() == [2.5]


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        (given("x", 4, "e4m3", FillRange=[0, 1000]), "1000 does not fit in e4m3"),
        (given("x", 4, "e5m2", FillRange=[1.01, 1.2]), "no e5m2 can be drawn"),
        (given("x", 4, "complex64", FillValue=[1, 2, 3]), "has 3 numbers and the type has 2"),
        (given("x", 4, "complex32"), "the nearest is complex64"),
    ],
)
def test_what_a_type_cannot_hold_is_refused(argument, message):
    assert message in hone("check", problem("void k(char *x) {}", [argument]), code=2).stderr


def test_opencls_padding_is_neither_filled_nor_compared():
    need_module("opencl")
    source = """
    kernel void k(global T *y, global int3 *any, global T *sum, global T *swapped,
                  global T *three, global T *four, T by) {
        for (int i = 0; i < 8; i++) {
            y[i] = three[i] * by + four[i];
            any[7 - i] = 3 * i + (int3)(0, 1, 2);
            sum[7 - i] = three[i];
            swapped[i] = three[i].xzy;
            ((global float *)y)[4 * i + 3] = ((global float *)sum)[4 * i + 3] = NAN;
            ((global int *)any)[4 * i + 3] = i;
        }
    }"""
    values = np.arange(32.0).reshape(8, 4)
    with h5py.File("data.h5", "w") as data:
        data.update(three=values[:, :3], four=-values)
    arguments = [
        output("y", 8, "T"),
        output("any", 8, "int3", Check={"Reduce": "sorted"}),
        output("sum", 8, "T", Check={"Reduce": "sum"}),
        output("swapped", 8, "T", Check={"Absolute": 0.5}),
        *(from_file(name, 8, "T") for name in ("three", "four")),
        {"Name": "by", "Type": "T", "FillValue": [2, 3, "sizeof(T) // 4"]},
    ]
    references = [expect("y", "three[i] * (1 + i % 3)"), expect("any", "i")]
    references += [expect(name, "three[i]") for name in ("sum", "swapped")]
    top = {"Workloads": [{"Name": "T", "Kind": "Type", "Values": ["float3"]}]}
    path = problem(source, arguments, None, "OpenCL", top, ReferenceArguments=references, **ONE_THREAD)
    quick_compiles = {"POCL_EXTRA_BUILD_FLAGS": "-cl-opt-disable", "POCL_WORK_GROUP_SPECIALIZATION": "0"}
    hone("run", path, "--dump", "dump.h5", code=1, env=quick_compiles)
    with h5py.File("dump.h5") as dump:
        assert dump.attrs["message"].startswith("swapped[0] lane 1 is 2, expected 1; 16 of 24 values differ")
        assert np.array_equal(dump["outputs/y"], values[:, :3] * [1, 2, 3])


@pytest.mark.parametrize(("module", "arch"), [("nvrtc", "sm_90"), ("hiprtc", "gfx90a")])
def test_a_type_axis_brings_each_vendors_types(module, arch):
    need_module(module)
    source = "__global__ void k(T *y, Z by) { *y = T(by.imag()); }"
    arguments = [output("y", 1, "T"), {"Name": "by", "Type": "Z", "FillValue": 2}]
    axes = [{"Name": name, "Kind": "Type", "Values": [type]} for name, type in (("T", "e5m2"), ("Z", "complex64"))]
    hone("check", problem(source, arguments, None, "CUDA", {"Workloads": axes}, **ONE_THREAD), "--arch", arch)


def typed(source, types, **axis):
    arguments = [output("y", 8, "T"), given("x", 8, "T"), {"Name": "by", "Type": "T", "FillValue": 2}]
    top = {"Workloads": [{"Name": "T", "Kind": "Type", "Values": types, **axis}]}
    return problem(source, arguments, top=top, **ONE_THREAD)


def test_the_store_and_the_selector_name_the_types():
    source = "void k(T *y, const T *x, T by) { for (int i = 0; i < 8; i++) y[i] = x[7 - i]; }"
    types = ["e4m3", "e5m2", "complex64", "float64"]
    assert "C has no e4m3" in hone("check", typed(source, types), code=2).stderr
    hone("tune", typed(source, types, Spelling={"e4m3": "char", "e5m2": "char"}), "--warm-cache")
    assert [row["kind"] for row in table("p.h5", "problem/values") if row["dimension"] == "T"] == types
    hone("export", "p.h5", "--format", "header", "-o", "p.h")
    Path("main.cpp").write_text("""
    #include "p.h"
    namespace lib { template <class Part> struct complex { Part parts[2]; }; }
    struct __nv_fp8_e5m2 { char bits; };
    template <class Type> constexpr hone_match match =
        p_selector<Type>::select(hone_arch_named(p_table[0].arch.name)).match;
    static_assert(match<__nv_fp8_e5m2> == HONE_MATCH_EXACT && match<lib::complex<float>> == HONE_MATCH_EXACT);
    static_assert(match<char> == HONE_MATCH_FALLBACK && match<lib::complex<int>> == HONE_MATCH_FALLBACK);
    static_assert(HONE_TYPE_HALF == 11 && HONE_TYPE_OTHER == 15);
    """)
    subprocess.run(["c++", "-std=c++17", "-fsyntax-only", "main.cpp"], check=True)


def test_a_type_size_keeps_a_name_for_a_type_of_ones_own():
    source = """
    typedef struct { char bytes[3]; } complex64;
    void k(T *y, const T *x, T by) { for (int i = 0; i < 8; i++) y[i] = x[7 - i]; }"""
    assert not failures(typed(source, ["complex64"], TypeSize={"complex64": 3}), "--warm-cache")
