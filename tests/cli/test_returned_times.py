"""Host functions that return their own time, and --min-samples, for which they give steady times."""

from pathlib import Path

import pytest
from harness import hone, hone_json, rows, table
from problems import problem, vector

OUT = [vector("out", 4, "WriteOnly")]


def costing(cost, parameters=None, result="float", **keys):
    source = f"""#include <math.h>
        void plain(float *out) {{ for (int i = 0; i < 4; i++) out[i] = 1; }}
        {result} k(float *out) {{ plain(out); return {cost}; }}"""
    return problem(source, OUT, parameters, **{"ReturnsTime": True, **keys})


def test_the_returned_value_is_the_time_or_a_failure():
    path = costing("(float[]){-1, 3e7, 0, 0.25, NAN, INFINITY}[P]", {"P": list(range(6))})
    # The second would not fit the time limit if it took as long as it says.
    (best,) = hone_json("tune", path, "--time-limit", 100)["best"]
    assert (best["configuration"], best["provisional"]) == ({"P": 2}, False)
    found = {row["P"]: row for row in rows("p.h5")}
    assert [found[p]["time_ms"] for p in (1, 2, 3)] == [3e7, 1e-9, 0.25]
    for p, value in ((0, "-1"), (4, "nan"), (5, "inf")):
        assert found[p]["status"] == "unsupported" and f"it returned {value}," in found[p]["message"]
    path = costing("(float[]){-1, 3e7, 0, 0.25, NAN, INFINITY}[P]", {"P": list(range(6))}, ReturnsTime=False)
    assert "ReturnsTime" in hone("tune", path, code=2).stderr


def test_a_time_limit_goes_by_the_clock_and_a_reference_returns_nothing():
    path = costing("1e9 + 1e8 * P", {"P": [0, 1]}, ReferenceKernel={"KernelName": "plain"})
    assert not hone_json("tune", path, "--time-limit", 100)["best"][0]["provisional"]
    assert len(table("p.h5", "playoffs/results")) == 2


@pytest.mark.parametrize("signature", ["float k(float *out)", "float k(float *out, ...)"])
def test_cxx_and_the_launches_of_a_list_add_up(signature):
    Path("k.cpp").write_text(f'extern "C" {signature} {{ *out = 1; return 1.5; }}')
    launches = [{"Repeat": 3, "Launches": [{"KernelName": "k"}]}]
    path = problem("", OUT, Language="C++", KernelFile="k.cpp", Launches=launches, ReturnsTime=True)
    assert hone_json("run", path, "--no-verify")["time_ms"] == 4.5


def test_what_returns_no_float_is_bad_input():
    assert "k does not return a float" in hone("tune", costing("1", result="double"), code=2).stderr
    Path("k.cpp").write_text('extern "C" void k(float *out) {}')
    path = problem("", OUT, Language="C++", KernelFile="k.cpp", ReturnsTime=True)
    assert "k does not return a float" in hone("run", path, code=2).stderr
    path = problem("kernel void k(global float *out) {}", OUT, language="OpenCL", ReturnsTime=True)
    assert "ReturnsTime: it is for C and C++" in hone("tune", path, code=2).stderr


def test_min_samples_holds_for_losers_and_entrants_and_may_change_on_a_resume():
    path = costing("1 + 9 * P", {"P": [0, 1, 2]})
    hone("tune", path, "--min-samples", 300, "--strategy", "exhaustive", "--max-evals", 2)
    assert [row["sample_count"] for row in rows("p.h5")] == [300, 300]
    assert {row["sample_count"] for row in table("p.h5", "playoffs/results")} == {300}
    hone("tune", path, "--min-samples", 17)
    assert sorted(row["sample_count"] for row in rows("p.h5")) == [17, 300, 300]
