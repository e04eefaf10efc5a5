"""Kernel Tuner's interface with what only a GPU has: its arrays, memories, templates and sensors."""

import types

import harness
import numpy as np
import pytest

import hone

pytestmark = [harness.needs_gpu, pytest.mark.usefixtures("with_built_program")]

N = 1 << 20
ADD = """
#include <cuda_bf16.h>
template <typename T> __global__ void add(T *c, const T *a, const T *b, int n) {
    int i = blockIdx.x * block_size_x + threadIdx.x;
    if (i < n - (block_size_x == 96)) c[i] = a[i] + b[i];
}
"""
BLOCKS = {"block_size_x": [96, 256, 2048]}


def verdicts(results):
    return {result["block_size_x"]: result.get("verification", "failed") for result in results}


def test_cupy_arrays():
    cupy = pytest.importorskip("cupy")
    a, b = cupy.random.rand(N, dtype="f") + 1, cupy.random.rand(2 * N, dtype="f")[::2]
    call = ("add<float>", ADD, N, [cupy.zeros_like(a), a, b, np.int32(N)])
    results, env = hone.tune_kernel(*call, BLOCKS, answer=[a + b, None, None, None], lang="cupy")
    assert verdicts(results) == {96: "failed", 256: "passed"} and int(env["compute_capability"]) >= 75
    assert np.array_equal(hone.run_kernel(*call, {"block_size_x": 64})[0], (a + b).get())


@pytest.mark.parametrize("device", ["cuda", "cpu"])
def test_pytorch_tensors(device):
    torch = pytest.importorskip("torch")
    a, b = torch.rand(2, 1024, N // 1024, dtype=torch.bfloat16, device=device, requires_grad=True) + 1
    call = ("add<TYPE>", ADD, N, [torch.zeros_like(a), a, b, np.int32(N)])
    results, _ = hone.tune_kernel(*call, BLOCKS | {"TYPE": ["__nv_bfloat16"]}, answer=[a + b, None, None, None])
    assert verdicts(results) == {96: "failed", 256: "passed"}
    assert torch.equal(hone.run_kernel(*call, {"block_size_x": 64, "TYPE": "__nv_bfloat16"})[0], (a + b).cpu())


def test_constant_and_shared_memory():
    source = """
    __constant__ float weights[8];
    __global__ void reverse(float *y) {
        extern __shared__ float tile[];
        tile[threadIdx.x * 200] = weights[threadIdx.x % 2] * threadIdx.x;
        __syncthreads();
        y[threadIdx.x] = tile[(threads - 1 - threadIdx.x) * 200];
    }"""
    options = {"cmem_args": {"weights": np.float32([2, 3])}, "smem_args": {"size": lambda p: 800 * p["threads"]}}
    found = hone.run_kernel(
        "reverse", source, 1, [np.zeros(128, "f")], {"threads": 128}, block_size_names=["threads"], **options
    )
    assert np.array_equal(found[0][::-1], np.arange(128) * np.tile([2, 3], 64))


def test_the_nvml_observer_can_give_the_objective():
    power = types.SimpleNamespace(observables=["nvml_energy", "nvml_power"], continuous_duration=1)
    members = {"observables": ["core_freq"], "save_all": False, "device": None, "measure_power": True}
    observer = type("NVMLObserver", (), members | {"continuous_observer": power})()
    arguments = [np.zeros(N, "f"), np.ones(N, "f"), np.ones(N, "f"), np.int32(N)]
    options = {"observers": [observer], "metrics": {"GFLOP/J": lambda p: N / 1e9 / p["nvml_energy"]}}
    results, env = hone.tune_kernel(
        "add<float>", ADD, N, arguments, {"block_size_x": [32, 256]}, objective="GFLOP/J", **options
    )
    best = env["best_config"]
    assert best["GFLOP/J"] == max(result["GFLOP/J"] for result in results) and 10 < best["nvml_power"] < 2000
    assert best["nvml_energy"] == pytest.approx(best["nvml_power"] * best["time"] / 1e3) and best["core_freq"] > 100


def test_host_code_launches_a_kernel_and_returns_its_time():
    source = """
    __global__ void twice(int *y) { y[threadIdx.x] *= 2; }
    extern "C" float launch(int *y) {
        int *d;
        cudaMalloc(&d, 8);
        cudaMemcpy(d, y, 8, cudaMemcpyHostToDevice);
        twice<<<1, block_size_x>>>(d);
        cudaMemcpy(y, d, 8, cudaMemcpyDeviceToHost);
        cudaFree(d);
        return block_size_x;
    }"""
    call = ("launch", source, 1, [np.int32([3, 4])], {"block_size_x": [1, 2]})
    assert hone.tune_kernel(*call, lang="C", answer=[np.int32([6, 8])])[1]["best_config"]["time"] == 2
