"""Sensors, and times on a GPU that several ranks share."""

import json
import math
import shutil
import statistics
from pathlib import Path

import pytest
from harness import EXAMPLES, hone_json, needs_gpu, rows, write_json

pytestmark = needs_gpu


def test_energy_is_an_objective():
    shutil.copytree(EXAMPLES / "gemm", ".", dirs_exist_ok=True)
    problem = json.loads(Path("gemm.json").read_text())
    problem["Metrics"] = {"gflop_per_j": "2 * ProblemSize[0]**3 / energy_j / 1e9", "kilowatts": "power_w / 1000"}
    problem["Objective"] = {"Name": "gflop_per_j", "Direction": "maximize"}
    summary = hone_json("tune", write_json("gemm.json", problem), "--strategy", "exhaustive", "--max-evals", 2)

    results = rows("gemm.h5")
    assert [row["status"] for row in results] == ["ok", "ok"]
    for row in results:
        assert 20 < row["power_w"] < 1500
        assert row["energy_j"] == pytest.approx(row["power_w"] * row["time_ms"] / 1000)
        assert row["gflop_per_j"] == pytest.approx(2 * 4096**3 / row["energy_j"] / 1e9)
        assert row["kilowatts"] == pytest.approx(row["power_w"] / 1000)
    assert not summary["best"][0]["provisional"]
    # The playoff may reverse the order of two that are close.
    (winner,) = [row for row in results if summary["best"][0]["configuration"].items() <= row.items()]
    assert winner["gflop_per_j"] >= 0.9 * max(row["gflop_per_j"] for row in results)


def test_clocks_and_temperature_are_recorded_and_energy_is_not():
    hone_json("tune", EXAMPLES / "vector_add/vector_add.json", "--strategy", "exhaustive", "--max-evals", 200)
    results = rows("vector_add.h5")
    assert all(math.isnan(row["energy_j"]) and math.isnan(row["power_w"]) for row in results)
    assert 100 < results[-1]["clock_mhz"] < 5000
    assert 100 < results[-1]["memory_clock_mhz"] < 20000
    assert 5 < results[-1]["temperature_c"] < 110


def test_four_ranks_on_one_gpu_measure_as_one_does():
    times_ms = []
    for ranks in (1, 4):
        options = ["--strategy", "exhaustive", "--seed", 1, "--max-evals", 400, "-o", f"{ranks}.h5"]
        summary = hone_json(
            "tune", EXAMPLES / "vector_add/vector_add.json", *options, ranks=ranks, env={"CUDA_VISIBLE_DEVICES": "0"}
        )
        names, results = summary["best"][0]["configuration"], rows(f"{ranks}.h5")
        assert len({row["rank"] for row in results}) == ranks
        times_ms.append({tuple(row[name] for name in names): row["time_ms"] for row in results})
    alone, shared = times_ms
    assert alone.keys() == shared.keys()
    ratios = [shared[configuration] / alone[configuration] for configuration in alone]
    fifth, *_, ninety_fifth = statistics.quantiles(ratios, n=20)
    print(f"four ranks over one: median {statistics.median(ratios):.4f}, 90% in {fifth:.4f} to {ninety_fifth:.4f}")
    assert statistics.median(ratios) == pytest.approx(1, abs=0.01)
    assert 0.95 < fifth < ninety_fifth < 1.05
