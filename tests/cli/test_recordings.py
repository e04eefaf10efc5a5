"""Other tuners' files, as they are found in the wild."""

import gzip
import json
from pathlib import Path

import pytest
from harness import hone, hone_json, rows, shared, table, write_json
from recordings import cache_document, replay, write_cache, write_replay_problem


def outcomes(recording):
    return {row["x"]: row["time_ms"] if row["ok"] else row["status"] for row in rows(replay(recording, "--fresh"))}


def t4_result(x, time=None, invalidity="correct", unit="", **times):
    measurements = [] if time is None else [{"name": "time", "value": time, "unit": unit}]
    correctness = int(invalidity == "correct")
    return dict(
        configuration={"x": x}, times=times, invalidity=invalidity, correctness=correctness, measurements=measurements
    )


@pytest.mark.parametrize(
    ("name", "count", "ran", "best_ms", "device"),
    [
        ("convolution-A100.json.gz", 4362, 4201, 0.5536, "NVIDIA A100-PCIE-40GB"),
        ("convolution-A100.t4.json.gz", 4362, 4201, 0.5536, "unnamed device"),
        ("convolution-MI250X.json.gz", 4362, 4362, 0.6588, "unnamed device"),
    ],
)
def test_published_recordings(name, count, ran, best_ms, device):
    summary = hone_json("tune", "--replay", shared(f"recorded/{name}"), "-o", "out.h5")
    assert (summary["evaluated"], summary["counts"]["ok"], summary["best"][0]["device"]) == (count, ran, device)
    assert summary["best"][0]["time_ms"] == pytest.approx(best_ms, rel=1e-4)
    assert all(row["compile_ms"] >= 0 and row["timing_ms"] > 0 for row in rows("out.h5") if row["ok"])
    assert len(table("out.h5", "samples")) == 32 * ran


def test_errors_and_impossible_times_never_win():
    times = {
        1: 0.0004,
        2: "CompilationFailedConfig",
        3: {"time": 1e-9, "__error__": "InvalidConfig"},
        4: {"__error__": "RuntimeFailedConfig"},
        5: 0,
        6: -1,
        7: {"time": float("nan"), "times": [1e-9]},
        8: float("inf"),
        9: float("-inf"),
        10: {"time": 1e-9, "GB/s": "RuntimeFailedConfig"},
        11: 1e20,
        12: 1.7976931348623157e308,
        13: {"time": 1e-9, "GB/s": 1e20},
        "NaN {,": {"time": 2, "GB/s": 5},
    }
    expected = {"1": 0.0004, "2": "compile_error", "3": "unsupported", "NaN {,": 2}
    found = outcomes(write_cache("c.json", times, objective="GB/s"))
    assert found == {**{str(x): "crash" for x in range(4, 14)}, **expected}


@pytest.mark.parametrize("ending", ["", ",", ",\n", "}", ', "3": {"x": 3, "time": 0.', ', "3', ",}}", ",\n\0\0\0"])
def test_the_cache_of_an_interrupted_sweep(ending):
    Path("c.json").write_text(json.dumps(cache_document({1: {"time": 1, "times": [float("nan")]}, 2: 2}))[:-2] + ending)
    assert outcomes("c.json") == {1: 1, 2: 2}


def test_a_file_is_the_same_recording_however_it_is_saved():
    text = json.dumps(cache_document({1: 1, 2: 2}), indent=1)
    Path("a.json").write_text(text)
    Path("b.gz").write_bytes(gzip.compress(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode()))
    replay("a.json")
    assert hone_json("tune", "--replay", "b.gz", "-o", "replayed.h5")["evaluated"] == 0
    other = write_cache("c.json", {1: 1, 2: 3})
    assert "has changed" in hone("tune", "--replay", other, "-o", "replayed.h5", code=2).stderr


def test_values_keep_their_declared_order_and_else_ascend():
    store = replay(write_cache("c.json", {10: 1, 2.5: 1, 8: 1, 4: 1}, tune_params={"x": [8, 16, 4, 8]}))
    assert [value["value"] for value in table(store, "problem/values")] == ["8.0", "16.0", "4.0", "2.5", "10.0"]
    assert table(store, "problem/spaces") == [{"valid": 4}]


def test_t4_units_and_invalidities():
    results = [
        t4_result(1, 2, compilation=3, runtimes=[1, 2, 6]),
        t4_result(2, 400, unit="ns", compilation_time=5),
        t4_result(3, runtimes=[9, 1, 4]),
        *(t4_result(4 + i, 1e-9, word) for i, word in enumerate(["compile", "constraints", "runtime", "timeout"])),
        {**t4_result(8, 1e-9), "correctness": 0},
    ]
    write_json("t4.json", {"metadata": {"timeunit": "seconds"}, "results": results})
    failures = dict(enumerate(["compile_error", "unsupported", "crash", "timeout", "wrong_output"], 4))
    assert outcomes("t4.json") == {1: 2000, 2: pytest.approx(0.0004, rel=1e-12), 3: 4000, **failures}
    stored = {row["x"]: row for row in rows("replayed.h5")}
    assert (stored[1]["compile_ms"], stored[1]["timing_ms"], stored[2]["compile_ms"]) == (3000, 9000, 5000)


@pytest.mark.parametrize("name", ["time", "TotalDuration", "kernel_latency"])
def test_t4_without_metadata_has_the_unit_of_its_measurement(name):
    measurements = [{"name": name, "value": 250, "unit": "Microseconds"}]
    result = {**t4_result(1, runtimes=[200, 300], compilation_time=8000), "measurements": measurements}
    write_json("t4.json", {"results": [{**result, "objectives": [name]}]})
    assert outcomes("t4.json") == {1: 0.25}
    assert [(row["compile_ms"], row["timing_ms"]) for row in rows("replayed.h5")] == [(8, 0.5)]


@pytest.mark.parametrize(("name", "runtimes"), [("Duration", []), ("Duration", [250]), ("elapsed", [200, 300])])
def test_t4_has_the_unit_of_a_time_that_is_not_its_objective(name, runtimes):
    measured = [(name, 250, "us"), ("setup", 3, "s"), ("energy", 5, "J")]
    result = t4_result(1, runtimes=runtimes)
    result["measurements"] = [dict(name=name, value=value, unit=unit) for name, value, unit in measured]
    assert outcomes(write_json("t4.json", {"results": [{**result, "objectives": ["energy"]}]})) == {1: 0.25}


@pytest.mark.parametrize("key", ["timeunit", "TimeUnit"])
def test_what_describes_the_entries_may_follow_them(key):
    write_json("t4.json", {"results": [t4_result(1, 2)], "metadata": {key: "seconds"}})
    assert outcomes("t4.json") == {1: 2000}
    Path("c.json").write_text(json.dumps(cache_document({1: 3}), sort_keys=True))
    assert outcomes("c.json") == {1: 3}


def test_the_quoted_numbers_of_ktts_t4_meet_a_problems_values():
    results = [t4_result("0.500000", 300), t4_result("16.000000", 200), t4_result("16.000000", 400)]
    write_json("t4.json", {"metadata": {"autotuner": "KTT", "timeunit": "microseconds"}, "results": results})
    store = replay("t4.json", write_replay_problem("p.json", [0.5, 16]))
    assert {row["x"]: row["time_ms"] for row in rows(store)} == {0.5: 0.3, 16: 0.2}


def write_ktt(*runs):
    results = [
        {"Configuration": [{"Name": "x", "Value": x}], "Status": status, "TotalDuration": time, "KernelName": kernel}
        for x, status, time, kernel in runs
    ]
    return write_json("ktt.json", {"Metadata": {"Device": "A GPU", "TimeUnit": "Seconds"}, "Results": results})


def test_ktts_statuses_and_repeated_runs():
    failures = ["CompilationFailed", "DeviceLimitsExceeded", "ComputationFailed", "ValidationFailed"]
    runs = [
        *((x, status, 1e-9) for x, status in enumerate(failures)),
        (3, "Ok", 1),
        *((4, "Ok", time) for time in (3, 2, 4)),
        (4, "ComputationFailed", 0),
        (5, "Ok", 2**64 / 1e9),
    ]
    found = outcomes(write_ktt(*((*run, "blur") for run in runs)))
    assert found == {0: "compile_error", 1: "unsupported", 2: "crash", 3: "wrong_output", 4: 2000, 5: "crash"}
    assert hone_json("show", "replayed.h5")["best"][0]["device"] == "A GPU"


def test_ktts_results_of_two_kernels_are_not_ranked_together():
    recording = write_ktt((1, "Ok", 1, "blur"), (2, "Ok", 1, "scan"))
    assert "Results[1]: it is of the kernel scan" in hone("tune", "--replay", recording, code=2).stderr


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "line 1"),
        (b'{"cache":\n {"1": nope}}', "line 2"),
        (b"[1, 2]", "neither"),
        (b'{"cache": {', "no results"),
        (b'{"tune_params_keys": ["x", "x"], "cache": {"1": {"x": 1}}}', "listed twice"),
        (b'{"tune_params_keys": ["x"], "cache": {"1": {"time": 1}}}', 'cache["1"]: it has no value for x'),
        (b'{"results": [7]}', "results[0]: it names no parameter"),
        (b'{"results": [{"configuration": {"x": 1}},', "cut short"),
        (b'{"results": [{"configuration": {"x": 1}}],\n\n "metadata": nope}', "line 3, column 17"),
        (b'{"results": [{"configuration": {"x": 1}}, nope]}', "line 1, column 46"),
        (b'{"tune_params_keys": ["x"], "cache": {"1": {"x": 1,\n"2": {"x": 2} "3": {"x": 3},', "line 2"),
        (b'<?xml version="1.0"?><KttOutput/>', "KTT's results as JSON"),
        (b'{"Results": [{"Status": "Ok"}]}', "Metadata.TimeUnit is missing"),
        (b'{"metadata": {"timeunit": "ticks"}, "results": [{}]}', "metadata.timeunit: 'ticks'"),
        (gzip.compress(b"1" * 1000)[:-9], "cut short"),
    ],
    ids=range(15),
)
def test_bad_recordings_are_bad_input(content, message):
    Path("bad.json").write_bytes(content)
    stderr = hone("tune", "--replay", "bad.json", code=2).stderr
    assert "bad.json: " in stderr and message in stderr
    assert [path.name for path in Path().iterdir()] == ["bad.json"]
