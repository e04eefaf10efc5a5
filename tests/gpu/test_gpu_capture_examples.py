"""The examples go from a capture to a program that is rebuilt with the exported header."""

import shutil
import subprocess

import pytest
from harness import EXAMPLES, hone, needs_gpu, rows

pytestmark = needs_gpu


def build(name, *options):
    subprocess.run(["nvcc", "-std=c++17", "-arch=native", f"{name}.cu", "-o", name, *options], check=True)


@pytest.mark.parametrize(("name", "kernel", "size"), [("sparse", "product", "5000"), ("heat", "diffuse", "300")])
def test_a_captured_example_tunes_and_keeps_its_result(name, kernel, size):
    shutil.copytree(EXAMPLES / "capture", ".", dirs_exist_ok=True)
    build(name)
    options = ["--kernel", kernel, "--source", f"{name}.cu", "-o", f"{name}.json"]
    before = hone("capture", *options, "--", f"./{name}", size).stdout
    hone("tune", f"{name}.json")
    assert {row["status"] for row in rows(f"{name}.h5")} == {"ok"}
    hone("export", f"{name}.h5", "--format", "header", "-o", f"{name}_tuning.h")
    build(name, "-DTUNED")
    after = subprocess.check_output([f"./{name}", size], text=True)
    assert float(after.split()[1]) == pytest.approx(float(before.split()[1]), rel=1e-5)
