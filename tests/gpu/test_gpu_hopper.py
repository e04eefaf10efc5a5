"""The examples for Hopper's tensor cores, checked against cuBLAS."""

import os
from pathlib import Path

import pytest
from example_copies import copy_example, only_failure, plant
from harness import EXAMPLES, hone_json, needs_gpu

pytestmark = needs_gpu

# No tile divides these, and each block gets several.
RAGGED = {"M": [3000], "N": [2056], "K": [1000]}


@pytest.fixture(autouse=True)
def hopper():
    if hone_json("devices", "--backend", "cuda")["ranks"][0]["backends"]["cuda"]["device"]["arch"] != "sm_90":
        pytest.skip("the GPU is no sm_90")


def test_each_swizzle_is_right_and_one_lost_wgmma_is_noticed():
    problem = copy_example("tma_gemm/tma_gemm", **RAGGED, TILE_M=[128], TILE_K=[64], STAGES=[3], SPARE=[0])
    lost = "SWIZZLE == 32 && CLUSTER == 2 && TILE_N == 256 && row == 128 && column == 0 && depth == 64"
    plant("tma_gemm.cu", "i < TILE_K;", f"i < TILE_K - 16 * ({lost});")
    assert only_failure(problem, {"SWIZZLE": 32, "CLUSTER": 2, "TILE_N": 256}, 16).startswith("c[")


def test_cublas_is_timed_alone():
    assert hone_json("tune", EXAMPLES / "tma_gemm/cublas.json", "-o", "cublas.h5")["best"][0]["metrics"]["tflops"] > 0


def test_cutlass_agrees_with_cublas():
    if not any(Path(folder, "cutlass").is_dir() for folder in os.environ.get("CPLUS_INCLUDE_PATH", "").split(":")):
        pytest.skip("CUTLASS is not in $CPLUS_INCLUDE_PATH")
    summary = hone_json("tune", EXAMPLES / "cutlass_gemm/cutlass_gemm.json", "--max-evals", 1, "-o", "cutlass.h5")
    assert summary["counts"]["ok"] == 1
