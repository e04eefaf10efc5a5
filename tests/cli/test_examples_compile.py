"""The GPU examples compile for NVIDIA and for AMD, with no GPU."""

import json
import os

import pytest
from harness import EXAMPLES, hone, need_module

AMD = os.environ.get("HONE_TEST_AMD_ARCH", "gfx90a")

# Launchers call NVIDIA's libraries and are slow to compile, so tests/gpu has the examples with one.
PORTABLE = [
    path
    for path in sorted(EXAMPLES.rglob("*.json"))
    if json.loads(path.read_text())["KernelSpecification"]["Language"] in ("CUDA", "HIP")
    and '"Launcher"' not in path.read_text()
]


@pytest.mark.parametrize("problem", PORTABLE, ids=lambda path: path.stem)
@pytest.mark.parametrize(("module", "arch"), [("nvrtc", "sm_90"), ("hiprtc", AMD)])
def test_the_defaults_compile(problem, module, arch):
    need_module(module)
    done = hone("check", problem, "--arch", arch)
    assert arch in done.stdout and "warning" not in done.stderr


def test_the_tma_gemm_compiles_with_nvrtc():
    need_module("nvrtc")
    done = hone("check", EXAMPLES / "tma_gemm/tma_gemm.json", "--arch", "sm_90", "--no-verify")
    assert "compiler: NVRTC" in done.stdout and "warning" not in done.stderr
