"""`hone run`, and through its dumps the values that fills make."""

import json
from pathlib import Path

import h5py
import numpy as np
import pytest
from fake_node import node
from harness import CASES, hone, hone_json
from problems import expect, problem, vector

HAZARDS = CASES / "host" / "hazards.json"
IN_PLACE = CASES / "host" / "in_place.json"


def dumped(path, *options, code=0):
    hone("run", path, "--dump", "d.h5", *options, code=code)
    with h5py.File("d.h5") as file:
        return {f"{group}/{name}": data[:] for group in file for name, data in file[group].items()}


@pytest.mark.parametrize(
    ("fault", "status", "message"),
    [
        ("no_compile", "compile_error", "does not compile"),
        ("null_write", "crash", "gdb"),
        ("exits", "crash", "gdb"),
        ("small_wrong", "wrong_output", "out[0] is 2.0999999, expected 2; 1 of 4096 values differs"),
    ],
)
def test_a_failure_is_a_result_and_exit_1(fault, status, message):
    result = hone_json("run", HAZARDS, "--set", f"FAULT={fault}", code=1)
    assert (result["status"], result["time_ms"]) == (status, None)
    assert message in result["message"]


def test_a_kernels_printing_is_visible_but_stays_out_of_the_json():
    assert '{"noise": true}\nFAULT=chatty on' in hone("run", HAZARDS, "--set", "FAULT=chatty").stdout
    ran = hone("run", HAZARDS, "--set", "FAULT=chatty", "--json")
    result = json.loads(ran.stdout)
    assert "noise" in ran.stderr
    assert result["time_ms"] == pytest.approx(np.median(result["samples_ms"]))
    assert result["sample_count"] == len(result["samples_ms"]) >= 3


def test_values_come_in_either_spelling_and_a_vote_gives_the_expected_output():
    result = hone_json("run", IN_PLACE, "--set", "STEP=3", "ROUNDS=1.0", code=1)
    assert result["configuration"] == {"STEP": 3, "ROUNDS": 1}
    assert result["message"].startswith("x[262143] is 1, expected 2")
    said = hone("run", IN_PLACE, "--set", "STEP=3", "--set", "ROUNDS=1", "--no-verify", "--warm-cache").stdout
    assert "STEP=3 ROUNDS=1" in said and "ok (not checked)" in said


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["STPE=1"], "the nearest is STEP"),
        (["STEP=5"], "give one of 1, 2, 3, 4, 8, 16"),
        (["STEP"], "write NAME=VALUE"),
        (["STEP=1", "STEP=2"], "set twice"),
        (["STEP=16"], "`STEP * ROUNDS <= 64` is false for STEP=16 ROUNDS=16"),
        (["STEP=1", "--backend", "cuda"], "cuda"),
    ],
)
def test_bad_words_are_named(words, complaint):
    assert complaint in hone("run", IN_PLACE, "--set", *words, code=2).stderr


def test_a_voter_that_crashes_only_loses_its_vote():
    source = "void k(int *x) { *(P == 0 ? (volatile int *)0 : x) = 1; }"
    path = problem(source, [vector("x", 1, type="int32")], {"P": [0, 1]})
    assert hone_json("run", path, "P=1")["status"] == "ok"


def test_arguments_that_fit_in_memory_only_one_by_one_are_refused():
    arguments = [vector("in", 100000, "ReadOnly"), vector("x", 100000)]
    path = problem("void k(float *in, float *x) { *x = 1; }", arguments, ReferenceArguments=[expect("x", "1")])
    said = hone("run", path, env=node("A", memory=2**20), code=2).stderr
    assert "Arguments[1].Size" in said and "make the arguments smaller" in said


def test_energy_needs_sensors():
    top = {"Objective": {"Name": "energy_j"}}
    path = problem("void k(float *x) { *x = 1; }", [vector("x", 1)], top=top)
    assert "cannot measure" in hone("run", path, code=2).stderr


def test_a_dump_holds_the_wrong_output_and_replaces_only_a_dump():
    Path("d.h5").touch()
    dumped(HAZARDS)
    data = dumped(HAZARDS, "--set", "FAULT=writes_half", code=1)
    assert sorted(data) == ["expected/out", "inputs/in", "inputs/n", "inputs/out", "outputs/out"]
    assert data["inputs/n"] == [4096]
    assert np.array_equal(data["expected/out"], 2 * data["inputs/in"])
    assert np.array_equal(np.flatnonzero(data["outputs/out"] != data["expected/out"]), np.arange(2048, 4096))

    h5py.File("other.h5", "w").close()
    Path("notes.txt").write_text("mine")
    for name in "other.h5", "notes.txt":
        before = Path(name).read_bytes()
        assert "does not overwrite" in hone("run", HAZARDS, "--dump", name, code=2).stderr
        assert Path(name).read_bytes() == before
    assert "cannot write there" in hone("run", HAZARDS, "--dump", "no/d.h5", code=2).stderr


def test_fills():
    np.arange(12, dtype="i2").tofile("raw.bin")
    with h5py.File("data.h5", "w") as file:
        file["grid"] = np.arange(6.0).reshape(2, 3) / 4
        file["flags"] = np.array([True, False])
        file["records"] = np.array([(1, 2.0)], dtype="i4,f4")
    hdf = {"FillType": "BinaryHDF", "DataSource": "data.h5"}
    count = 100003
    fills = {
        "uniform": ("float", count, {"FillType": "Random", "FillRange": [-2, 6]}),
        "again": ("float", count, {"FillType": "Random", "FillRange": [-2, 6]}),
        "dice": ("int8", 999, {"FillType": "Random", "FillRange": [1, 7]}),
        "ascending": ("double", 999, {"FillType": "Sorted", "FillRange": [-1, 1]}),
        "derived": ("float", count, {"DataSource": "2 * uniform[100002 - i]"}),
        "drawn": ("double", count, {"DataSource": "random() - random()"}),
        "pairs": ("float2", 3, {"DataSource": "i"}),
        "constant": ("bfloat16", 3, {"FillValue": 1.5}),
        "raw": ("int16", 12, {"FillType": "BinaryRaw", "DataSource": "raw.bin"}),
        "halves": ("half", 6, {**hdf, "Dataset": "grid"}),
        "wide": ("int128", 6, {**hdf, "Dataset": "grid"}),
        "flags": ("bool", 2, {**hdf, "Dataset": "flags"}),
        "records": ("custom", 1, {**hdf, "Dataset": "records", "TypeSize": 8}),
    }
    arguments = [vector(name, size, "ReadOnly", type, **keys) for name, (type, size, keys) in fills.items()]
    source = f"void k({''.join(f'void *a{i}, ' for i in range(len(fills)))}float *x) {{ *x = 1; }}"
    path = problem(source, [*arguments, vector("x", 1)], ReferenceArguments=[expect("x", "1")])
    data = {name.removeprefix("inputs/"): values for name, values in dumped(path).items()}

    assert -2 <= data["uniform"].min() < -1.99 and 5.99 < data["uniform"].max() < 6
    assert abs(np.corrcoef(data["uniform"], data["again"])[0, 1]) < 0.02
    assert set(data["dice"]) == {1, 2, 3, 4, 5, 6}
    assert np.all(np.diff(data["ascending"]) > 0) and data["ascending"][0] < -0.9
    assert np.array_equal(data["derived"], 2 * data["uniform"][::-1])
    assert data["drawn"].var() == pytest.approx(1 / 6, rel=0.02) and len(set(data["drawn"])) == count
    assert data["pairs"].tolist() == [[0, 1], [2, 3], [4, 5]]
    assert data["constant"].tolist() == [1.5] * 3
    assert data["raw"].tolist() == list(range(12))
    assert data["halves"].dtype == np.float16 and data["halves"].tolist() == [0, 0.25, 0.5, 0.75, 1, 1.25]
    assert data["wide"].sum(axis=1).tolist() == [0, 0, 0, 0, 1, 1]
    assert data["flags"].tolist() == [1, 0]
    assert data["records"].tobytes() == np.array([(1, 2.0)], dtype="i4,f4").tobytes()
    repeated = dumped(path)
    assert all(np.array_equal(data[name], repeated[f"inputs/{name}"]) for name in fills)


def test_a_generator_that_fails_names_the_element():
    arguments = [vector("a", 4, "ReadOnly"), vector("x", 9, DataSource="a[i if i == 5 else 0]")]
    path = problem("void k(float *a, float *x) { *x = 1; }", arguments)
    assert "at i = 5" in hone("run", path, code=2).stderr


def test_once_launches_once_and_dumps_only_what_may_be_written():
    x = np.arange(3_000_001, dtype=np.float32)  # several chunks
    raw = np.arange(15, dtype=np.uint8)
    x.tofile("x.bin")
    raw.tofile("raw.bin")
    source = """#include <stdio.h>
        void k(float *x, unsigned char *raw, const float *in, const int *one, T *out, int n) {
            puts("launched");
            for (int i = 0; i < n; i++) x[i] += *one;
            raw[14 + (P == 1)] = 99;
            for (int i = 0; i < 4; i++) out[i] += in[i];
            if (P == 2) *(volatile int *)0 = 1;
        }"""
    arguments = [
        vector("x", x.size, FillType="BinaryRaw", DataSource="x.bin", Check=False),
        vector("raw", 5, type="custom", TypeSize=3, FillType="BinaryRaw", DataSource="raw.bin"),
        vector("in", 4, "ReadOnly", DataSource="x[i + 1]"),
        vector("one", 1, "ReadOnly", type="int32", DataSource="1"),
        vector("out", 4, type="T", DataSource="0.1"),
        {"Name": "n", "Type": "int32", "FillValue": x.size},
    ]
    path = problem(source, arguments, {"P": [0, 1, 2], "T": {"Kind": "Type", "Values": ["double", "float"]}})
    assert hone("run", path, "--once").stdout.count("launched") == 1
    found = dumped(path, "--once", "T=float")
    assert found.keys() == {"outputs/x", "outputs/raw", "outputs/out"}
    assert np.array_equal(found["outputs/x"], x + 1)
    assert found["outputs/raw"].tolist() == np.append(raw[:14], 99).reshape(5, 3).tolist()
    assert np.array_equal(found["outputs/out"], np.float32(0.1) + x[1:5])
    assert "it wrote to raw[5], outside" in hone("run", path, "--once", "P=1", code=1).stdout
    assert "crash" in hone("run", path, "--once", "P=2", code=1).stdout
