"""Follows docs/tutorial.md."""

import json
import os
import re
import shlex
import subprocess
from pathlib import Path

from harness import BUILD, HONE, SOURCE, hone, hone_json, need_module, rows

ON_THE_CPU, ON_A_GPU = (SOURCE / "docs/tutorial.md").read_text().split("## On a GPU")


def follow(part):
    for language, text in re.findall(r"^```(\w+)\n(.*?)^```", part, flags=re.MULTILINE | re.DOTALL):
        if language == "sh":
            for line in text.splitlines():
                assert not re.search("warning|guess", hone(*shlex.split(line)[1:]).stderr)
        else:
            Path(f"saxpy.{language}").write_text(text)


def rebuild():
    environment = {**os.environ, "PATH": f"{HONE.parent}:{os.environ['PATH']}"}
    result = subprocess.run(["bash", "-e", "saxpy.bash"], env=environment, capture_output=True, text=True, check=False)
    assert result.returncode == 0 and not re.search("define[sd]|does not use", result.stderr), result.stderr
    return result.stdout


def test_the_tutorial_does_what_it_says():
    follow(ON_THE_CPU)
    results = rows("saxpy.h5")
    assert len(results) == 17
    assert [row["STEP"] for row in results if not row["ok"]] == [3, 3, 3]
    assert Path("saxpy.html").stat().st_size and "saxpy_policy" in Path("saxpy_tuning.h").read_text()
    before_ms, after_ms = map(int, re.findall(r"0.000000 in (\d+) ms", rebuild()))
    winner = hone_json("show", "saxpy.h5")["best"][0]["configuration"]
    assert f"-DSTEP={winner['STEP']} " in hone("export", "saxpy.h5", "--format", "flags").stdout
    # On a busy machine another level may win.
    assert after_ms < before_ms or winner["LEVEL"] < 3


def test_the_cuda_program_is_drafted_as_shown():
    need_module("nvcc")
    follow(ON_A_GPU)
    kernel, launcher = (json.loads(Path(f"{name}.json").read_text()) for name in ("kernel", "launcher"))
    for key in "LocalSize", "GlobalSize":
        assert f'"{key}": {json.dumps(kernel["KernelSpecification"][key])}' in ON_A_GPU
    assert kernel["ConfigurationSpace"] == launcher["ConfigurationSpace"]
    assert [p["Name"] for p in kernel["ConfigurationSpace"]["TuningParameters"]] == ["ITEMS", "block_size_x"]
    assert launcher["KernelSpecification"]["Launcher"] == "run_saxpy"
    assert [a.get("FillValue") for a in launcher["KernelSpecification"]["Arguments"]][2:] == [2.5, "N", "block_size_x"]

    time = "1 + abs(ITEMS - 2) + abs(block_size_x - 128)"
    subprocess.run(
        [BUILD / "bin/make_up_store", "kernel.h5", "kernel.json", "complete", "H100", "sm_90", time], check=True
    )
    Path("saxpy.bash").write_text(Path("saxpy.bash").read_text().replace("-arch=native", "-E"))
    rebuild()
    assert "k < 2 &&" in Path("saxpy").read_text() and "2.5f, n, 128)" in Path("saxpy").read_text()
