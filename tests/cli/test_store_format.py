"""A store as other programs see it."""

import math
import re
import shutil
import subprocess
from pathlib import Path

import h5py
import pandas as pd
import pytest
from harness import SOURCE, finish, hone, hone_json, rows, start, table, wait_until, write_json
from recordings import replay, sample_store, write_cache, write_replay_problem


def table_names(store):
    names = []
    with h5py.File(store, "r") as file:
        file.visititems(lambda name, item: names.append(name) if isinstance(item, h5py.Dataset) else None)
    return names


@pytest.mark.parametrize("kind", ["empty", "complete"])
def test_every_table_reads_in_h5py_and_pandas(kind):
    store = sample_store(kind)
    names = table_names(store)
    assert {"configurations", "results", "best", "samples", "logs", "devices", "runs", "problem/values"} <= set(names)
    for name in names:
        with h5py.File(store, "r") as file:
            data = file[name][:]
        frame = pd.read_hdf(store, name)
        assert (tuple(frame.columns), len(frame)) == (data.dtype.names, len(data)), name


@pytest.mark.skipif(not shutil.which("h5dump"), reason="h5dump is not installed")
@pytest.mark.parametrize("kind", ["empty", "complete"])
def test_every_table_reads_in_h5dump(kind):
    store = sample_store(kind)
    dump = subprocess.run(["h5dump", store], capture_output=True, check=True)
    assert (dump.stdout.count(b"DATASET "), dump.stderr) == (len(table_names(store)), b"")


def test_the_page_names_every_table_and_field():
    store = sample_store()
    words = set(re.findall(r"\w+", " ".join(re.findall("`([^`\n]+)`", (SOURCE / "docs" / "store.md").read_text()))))
    assert {word for name in table_names(store) for word in name.split("/")} <= words
    assert set(table(store, "results")[0]) - words == {"metric_device"}


def test_fields_are_typed_and_hold_what_was_stored():
    store = sample_store()
    with h5py.File(store, "r") as file:
        assert [file.attrs[name] for name in ("format", "format_version", "state")] == ["hone", 1, "complete"]
        assert [file["configurations"].dtype[name].str for name in ("BLOCK", "SCALE", "FAST", "T")] == [
            "<i8",
            "<f8",
            "|b1",
            "|S6",
        ]
        assert file["results"]["ok"].tolist() == [True, True, False, False, False, False, False]
        assert file["results"].dtype["ok"].name == "bool"
    stored = rows(store)
    assert (stored[0]["time_ms"], stored[0]["GB_per_s"], stored[0]["device"]) == (0.0004, 1500.5, "NVIDIA H100")
    assert (stored[2]["status"], stored[2]["MODE"], stored[2]["BLOCK"]) == ("compile_error", 'café, "x"\n', 2**63 - 1)
    assert math.isnan(stored[2]["time_ms"])
    assert table(store, "best") == [{"row": 1, "time_ms": 0.002, "provisional": False}]
    assert [row["log"] for row in stored] == [0, 0, 1, 1, -1, 1, 1]
    assert [line["text"] for line in table(store, "logs")] == ["a warning\n", "k.cu(1): error\n", "  x\n", "no newline"]
    assert "".join(line["text"] for line in table(store, "problem/sources") if line["file"] == 3) == "é" * 349
    kinds = {value["value"]: (value["kind"], value["bytes"]) for value in table(store, "problem/values")}
    assert (kinds["float"], kinds["float4"], kinds["max"]) == (("float32", 4), ("other", 16), ("max", 0))


def test_the_recipes_of_the_manual_run_on_a_kernel_saved_in_latin_1(capsys):
    Path("k.c").write_bytes(b"#warning caf\xe9\n#if X == 6\n#error th\xe9\n#endif\nvoid k(int *out) { *out = 1; }\n")
    output = {"Type": "int32", "Size": 1, "FillType": "Constant", "FillValue": 0}
    kernel = {"Language": "C", "KernelName": "k", "KernelFile": "k.c", "Arguments": [output]}
    space = {"TuningParameters": [{"Name": "X", "Values": [1, 2, 6]}]}
    hone("tune", write_json("gemm.json", {"ConfigurationSpace": space, "KernelSpecification": kernel}))
    frames = {name: pd.read_hdf("gemm.h5", name) for name in table_names("gemm.h5")}
    hone("export", "gemm.h5", "--format", "csv", "-o", "gemm.csv")
    for results in (frames["results"], pd.read_csv("gemm.csv")):
        assert "th?" in results[results.status == "compile_error"].message.item()

    recipes = re.findall(r"```python\n(.*?)```", (SOURCE / "docs" / "store.md").read_text(), re.DOTALL)
    assert len([line for line in recipes[0].splitlines() if line]) == 5
    scope = {}
    exec("".join(recipes), scope)
    assert scope["winners"].time_ms.tolist() == sorted(row["time_ms"] for row in rows("gemm.h5") if row["ok"])[:5]
    assert scope["best"].time_ms.tolist() == [hone_json("show", "gemm.h5")["best"][0]["time_ms"]]
    assert "caf?" in capsys.readouterr().out


def test_the_file_follows_a_sweep_and_an_open_reader_does_not_stop_it():
    write_cache("slow.json", {x: {"time": x, "compile_time": 50} for x in range(1, 5001)})
    sweep = start("tune", "--replay", "slow.json", "--replay-pace", 1, "--strategy", "random", "-o", "live.h5")
    try:
        wait_until(Path("live.h5").exists)
        with h5py.File("live.h5", "r") as held:
            count = len(held["results"])
            wait_until(lambda: len(table(shutil.copy("live.h5", "copy.h5"), "results")) > count)
            assert len(held["results"][:]) == count
            assert hone_json("show", "live.h5")["state"] == "running"
            assert "in use" in hone("tune", "--replay", "slow.json", "-o", "live.h5", code=2).stderr
    finally:
        sweep.terminate()
        finish(sweep, code=75)


def test_resuming_computes_metrics_for_old_rows():
    write_cache("cache.json", {1: 4.0, 2: 2.0, 3: 1.0})
    replay("cache.json", write_replay_problem("p.json", [1, 2, 3]))
    for formula, expected in [("x / time_ms", [0.25, 1, 3]), ("time_ms * x", [4, 4, 3])]:
        write_replay_problem("p.json", [2, 1], Metrics={"rate": formula})
        assert hone_json("tune", "p.json", "--replay", "cache.json", "-o", "replayed.h5")["evaluated"] == 0
        stored = sorted(rows("replayed.h5"), key=lambda row: row["x"])
        assert [row["rate"] for row in stored] == expected
        assert [row["in_space"] for row in stored] == [True, True, False]


def test_pandas_reads_parameters_of_any_name():
    names = {"index": "index", "a/b": "a_per_b", "a_per_b": "parameter_a_per_b", "_v_x": "parameter__v_x"}
    result = {"configuration": dict.fromkeys(names, 7), "times": {"runtimes": [1]}}
    store = replay(replay(write_json("t4.json", {"results": [result]})), store="again.h5")
    assert pd.read_hdf(store, "configurations").to_dict("records") == [dict.fromkeys(names.values(), 7)]
    assert hone_json("show", store)["best"][0]["configuration"] == result["configuration"]


@pytest.mark.parametrize("name", ["input_sets", "relative_error"])
def test_a_metric_keeps_a_name_that_a_column_got_later(name):
    """A store of 0.1.0 has such a metric under its own name."""
    path = write_replay_problem("p.json", [1, 2, 4], Metrics={name: "1 / x", "twice": f"2 * {name}"}, Objective=name)
    hone("tune", path, "--replay", write_cache("r.json", {x: {"time": x} for x in (1, 2, 4)}), "-o", "s.h5")
    assert sorted((row[name], row["twice"]) for row in rows("s.h5")) == [(0.25, 0.5), (0.5, 1), (1, 2)]
    assert hone_json("show", "s.h5")["best"][0]["configuration"] == {"x": 4}
    hone("export", "s.h5", "--format", "csv", "-o", "s.csv")
    frame = pd.read_csv("s.csv")
    assert list(frame[name]) == list(1 / frame["x"]) and f"column_{name}" in frame
