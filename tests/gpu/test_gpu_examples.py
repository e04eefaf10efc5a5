"""The examples of pipelines and libraries on a real GPU."""

import shutil
import subprocess
from pathlib import Path

import pytest
from example_copies import OPENCL_HAZARDS, copy_example, nvcc, only_failure, plant
from harness import CASES, EXAMPLES, HONE, hone, hone_json, need_module, needs_gpu, rows
from problems import problem, vector

pytestmark = needs_gpu

REDUCTION = {"BLOCK": [256, 512], "ITEMS": [1, 4], "PARTS": [128, 2048]}


def test_partial_sums_notice_one_lost_term():
    problem = copy_example("reduction/partial_sums", **REDUCTION)
    plant("reduction.cu", "BLOCK < n ?", "BLOCK < n - (BLOCK == 512 && ITEMS == 4 && gridDim.x == 2048) ?")
    assert "of sums is" in only_failure(problem, {"BLOCK": 512, "ITEMS": 4, "PARTS": 2048}, 8)


def test_two_stages_notice_one_lost_partial_sum():
    problem = copy_example("reduction/two_stages", **REDUCTION)
    plant("reduction.cu", "i < parts;", "i < parts - (BLOCK == 512 && ITEMS == 1 && parts == 128);")
    assert only_failure(problem, {"BLOCK": 512, "ITEMS": 1, "PARTS": 128}, 8).startswith("total[0] is")
    shown = hone("show", "two_stages.h5").stdout
    assert "1  partial_sums" in shown and "1  final_sum" in shown


def test_the_stencil_notices_a_halo_that_is_too_narrow():
    problem = copy_example("stencil/stencil", [1000, 700], STEPS=[1, 3, 8], BLOCK_X=[32], BLOCK_Y=[8], TILE_X=[56])
    plant("stencil.cu", "max(left + x, 0)", "max(left + x + (STEPS == 3 && TILE_Y == 32 && x == 0), 0)")
    assert only_failure(problem, {"STEPS": 3, "TILE_Y": 32}, 6).startswith("u[")


def test_spmv_notices_a_lost_entry_in_long_rows():
    problem = copy_example("spmv/spmv", BLOCK=[256], LANES=[1, 8, 32], UNROLL=[1, 4])
    plant("spmv.cu", "k < end;", "k < end - (LANES == 8 && UNROLL == 4 && end - starts[row] > 300);")
    assert only_failure(problem, {"LANES": 8, "UNROLL": 4}, 6).startswith("y[")


@pytest.mark.parametrize(
    ("name", "values", "checks"),
    [
        ("transform/transform", {"BLOCK": [256], "ITEMS": [2], "WIDTH": [2, 4], "N": [100003, 2**22]}, 6),
        ("cub_reduce/reduce", {"BLOCK": [256], "ITEMS": [8], "BLOCKS_PER_UNIT": [2, 8], "N": [1000003]}, 5),
        (
            "gemm_library/sgemm",
            {"TILE_M": [16, 64], "TILE_N": [64], "TILE_K": [16], "SHAPE": [[12, 500, 100], [760, 900, 100]]},
            5,
        ),
    ],
)
def test_a_library_is_tuned_exported_compiled_and_run(name, values, checks):
    problem = copy_example(name, **values)
    hone("tune", problem)
    assert all(row["ok"] for row in rows(problem.with_suffix(".h5")))
    hone("export", problem.with_suffix(".h5"), "--format", "header", "-o", f"{problem.stem}_tuning.h")
    nvcc("-arch=native", "main.cu", "-o", "main")
    assert subprocess.check_output("./main", text=True).count(": right\n") == checks


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("sort", {"THREADS": [256], "ITEMS": [20, 21], "MODIFIER": ["cub::LOAD_CG"], "T": ["int8", "int64"]}),
        ("difference", {"THREADS": [128], "T": ["uint8"]}),
    ],
)
def test_cub_takes_an_exported_selector(name, values):
    preprocess = ["nvcc", "-E", "-x", "cu", EXAMPLES / "cub_device/algorithms.cuh"]
    if not shutil.which("nvcc") or b"needs CCCL" in subprocess.run(preprocess, capture_output=True, check=False).stderr:
        pytest.skip("nvcc has no CCCL 3.5; name its folder in $CPATH")
    problem = copy_example(f"cub_device/{name}", N=[1000003], **values)
    hone("tune", problem)
    assert {row["status"] for row in rows(f"{name}.h5")} == {"ok"}
    hone("export", f"{name}.h5", "--format", "header", "-o", f"{name}_tuning.h")
    nvcc("-O2", "-arch=native", f"{name}.cu", "-o", name)
    assert subprocess.check_output(f"./{name}", text=True).count(": right,") == 8


@pytest.fixture
def nvidia_opencl():
    """An environment in which the loader finds NVIDIA's OpenCL, beside the platforms that are installed."""
    need_module("opencl")
    vendors = Path("vendors").resolve()
    vendors.mkdir()
    for path in Path("/etc/OpenCL/vendors").glob("*.icd"):
        shutil.copy(path, vendors)
    (vendors / "nvidia.icd").write_text("libnvidia-opencl.so.1\n")
    return {"OCL_ICD_VENDORS": f"{vendors}/"}


def test_the_opencl_example(nvidia_opencl):
    summary = hone_json("tune", copy_example("reduction/two_stages_opencl"), ranks=2, env=nvidia_opencl)
    assert summary["counts"]["ok"] == 18 and "NVIDIA" in summary["best"][0]["device"]


def test_opencl_has_the_same_sensors(nvidia_opencl):
    source = """kernel void k(global float *x) {
        float v = x[get_global_id(0)];
        for (int i = 0; i < 4000; i++) v = v * 0.5f + 1;
        x[get_global_id(0)] = v;
    }"""
    top = {"Metrics": {"joules": "energy_j"}}
    path = problem(source, [vector("x", 2**22)], language="OpenCL", top=top, LocalSize=256, GlobalSize=2**22)
    result = hone_json("run", path, "--no-verify", env=nvidia_opencl)
    print(result)
    assert 20 < result["power_w"] < 1500
    assert result["metrics"]["joules"] == pytest.approx(result["power_w"] * result["time_ms"] / 1000)
    assert 100 < result["clock_mhz"] < 5000 and 5 < result["temperature_c"] < 110


def with_96_registers(parameters, **keys):
    source = """#define EACH(i) _Pragma("unroll") for (int i = 0; i < 96; i++)
    kernel void k(global float *x, int rounds) {
        float v[96];
        EACH(i) v[i] = x[i * get_global_size(0) + get_global_id(0)];
        for (int r = 0; r < rounds + P / 99; r++) EACH(i) v[i] = 0.5f * v[i] + 0.25f * v[(i + 7) % 96];
        EACH(i) x[i * get_global_size(0) + get_global_id(0)] = v[i];
    }"""
    arguments = [vector("x", 96 << 18, FillType="Random"), {"Name": "rounds", "Type": "int", "FillValue": 3}]
    return problem(source, arguments, parameters, "OpenCL", LocalSize="BLOCK", GlobalSize=1 << 18, **keys)


def test_an_opencl_block_with_too_few_registers_is_no_crash(nvidia_opencl):
    hone("tune", with_96_registers({"BLOCK": [64, 1024], "P": list(range(16))}), env=nvidia_opencl)
    assert {(row["BLOCK"], row["status"]) for row in rows("p.h5")} == {(64, "ok"), (1024, "unsupported")}


def test_opencls_limit_of_registers_is_tuned(nvidia_opencl):
    parameters = {"BLOCK": [1024], "P": [0], "LIMIT": [64, 128]}
    hone("tune", with_96_registers(parameters, CompilerOptions=["-cl-nv-maxrregcount={LIMIT}"]), env=nvidia_opencl)
    assert {row["LIMIT"]: row["status"] for row in rows("p.h5")} == {64: "ok", 128: "unsupported"}


def test_opencl_hazards(nvidia_opencl):
    summary = hone_json("tune", CASES / "opencl/hazards.json", "--timeout", 3, ranks=2, env=nvidia_opencl)
    assert "NVIDIA" in summary["best"][0]["device"]
    assert {(row["FAULT"], row["BLOCK"]): row["status"] for row in rows("hazards.h5")} == OPENCL_HAZARDS


def under(tool, *arguments):
    """Runs `hone run` under a tool, given with its options."""
    if not shutil.which(tool[0]):
        pytest.skip(f"there is no {tool[0]}")
    done = subprocess.run([*tool, HONE, "run", *arguments], capture_output=True, text=True, timeout=60, check=False)
    return done.returncode, done.stdout + done.stderr


def test_compute_sanitizer_finds_a_planted_read_and_nothing_else():
    sanitizer = ["compute-sanitizer", "--error-exitcode", "9"]
    problem = copy_example("spmv/spmv", [2000])
    plant("spmv.cu", "x[columns[k]]", "x[columns[k] + (LANES == 8 && k == 77 ? 1 << 28 : 0)]")
    code, said = under(sanitizer, problem, "--set", "LANES=4")
    if "Device not supported" in said:
        pytest.skip("compute-sanitizer cannot attach to this GPU")
    assert code == 0 and "ERROR SUMMARY: 0 errors" in said, said
    code, said = under(sanitizer, problem, "--set", "LANES=8")
    assert code != 0 and "Invalid __global__ read of size 4" in said and "spmv.cu:" in said, said


def test_ncu_profiles_the_kernel():
    ncu = ["ncu", "--clock-control", "none", "--kernel-name", "spmv", "--launch-count", "1"]
    code, said = under(ncu, copy_example("spmv/spmv", [2000]))
    if "ERR_NVGPUCTRPERM" in said:
        pytest.skip("this user may not read the GPU's counters")
    assert code == 0 and "Duration" in said, said
