"""Follows docs/tutorial.md."""

import json
import re
import shlex
from pathlib import Path

from harness import SOURCE, hone, need_module, rows

ON_THE_CPU, ON_A_GPU = (SOURCE / "docs/tutorial.md").read_text().split("## On a GPU")


def follow(part):
    for language, text in re.findall(r"^```(\w+)\n(.*?)^```", part, flags=re.MULTILINE | re.DOTALL):
        if language == "sh":
            for line in text.splitlines():
                assert not re.search("warning|guess", hone(*shlex.split(line)[1:]).stderr)
        else:
            Path(f"saxpy.{language}").write_text(text)


def test_the_tutorial_does_what_it_says():
    follow(ON_THE_CPU)
    results = rows("saxpy.h5")
    assert len(results) == 17
    assert [row["STEP"] for row in results if not row["ok"]] == [3, 3, 3]
    assert Path("saxpy.html").stat().st_size and "saxpy_policy" in Path("saxpy_tuning.h").read_text()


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
