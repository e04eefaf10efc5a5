"""hone.tune and hone.load."""

import html
import inspect
import os
import re
import signal
import subprocess
import sys
import tracemalloc
from pathlib import Path

import harness
import numpy as np
import pytest

import hone

pytestmark = pytest.mark.usefixtures("with_built_program")

SCALE = """
#include "factor.h"
void scale(float *y, const float *x, int n) {
    for (int i = 0; i < n; i += STEP) y[i] = FACTOR * x[i];
}
"""

SLOW = """
import hone, pathlib
pathlib.Path("slow.c").write_text("#include <unistd.h>\\nvoid slow(int *y) { usleep(20000 + P); *y = 1; }")
problem = {
    "ConfigurationSpace": {"TuningParameters": [{"Name": "P", "Values": range(1000)}]},
    "KernelSpecification": {
        "KernelFile": "slow.c",
        "KernelName": "slow",
        "Arguments": [{"Name": "y", "Type": "int", "Size": 1}],
        "ReferenceArguments": [{"TargetName": "y", "FillValue": 1}],
    },
}
"""


def scale_problem(x, expected, **x_keys):
    Path("include").mkdir(exist_ok=True)
    Path("include/factor.h").write_text("#define FACTOR 3\n")
    Path("scale.c").write_text(SCALE)
    parameters = [{"Name": "STEP", "Values": np.array([1, 2])}, {"Name": "rank", "Values": ["é"], "Macro": False}]
    return {
        "ConfigurationSpace": {"TuningParameters": [*parameters, {"Name": "ON", "Values": [True], "Macro": True}]},
        "KernelSpecification": {
            "KernelFile": Path("scale.c"),
            "KernelName": "scale",
            "CompilerOptions": ["-I", "include"],
            "Arguments": [
                {"Name": "y", "FillValue": np.zeros(x.size, np.float32)},
                {"Name": "x", "FillValue": x, "AccessType": "ReadOnly", **x_keys},
                {"Name": "n", "FillValue": np.int32(x.size)},
            ],
            "ReferenceArguments": [{"TargetName": "y", "FillValue": expected}],
        },
        "Metrics": {"GB/s": "8e-3 / time_ms"},
    }


def test_a_dictionary_with_arrays_is_tuned_and_resumes(capsys):
    x = np.random.default_rng(1).random((40, 50)).T[::2]
    problem = scale_problem(x, 3 * x, Type="float")
    sweep = hone.tune(problem)
    assert sweep.path == Path("scale.h5").absolute() and "STEP=1" in capsys.readouterr().out
    assert sweep.best["STEP"] == 1 and sweep.best["GB/s"] == pytest.approx(8e-3 / sweep.best["time_ms"])
    table = sweep.table
    assert list(table[table.status == "wrong_output"].STEP) == [2] and list(table[table.ok].STEP) == [1]
    assert list(table.parameter_rank) == ["é", "é"] and table.ON.dtype == bool
    assert sorted(os.listdir()) == ["include", "scale.c", "scale.h5"]
    assert problem["KernelSpecification"]["Arguments"][1]["FillValue"] is x

    assert hone.tune(problem, quiet=True).table.equals(table)
    assert capsys.readouterr() == ("", "")
    with pytest.raises(hone.InputError, match="fresh=True"):
        hone.tune(scale_problem(x + 1, 3 * x + 3, Type="float"), quiet=True)
    assert hone.load("scale.h5").best == sweep.best

    harness.hone("report", "scale.h5", "-o", "scale.html")
    frame = re.fullmatch(r'<iframe [^>]*srcdoc="([^"<]*)"></iframe>', sweep._repr_html_())
    assert html.unescape(frame[1])[:2000] == Path("scale.html").read_text()[:2000]


def test_a_file_is_tuned_on_two_ranks():
    sweep = hone.tune(harness.EXAMPLES / "matmul" / "matmul.json", ranks=2, max_evals=4, strategy="random", quiet=True)
    assert len(sweep.table) == 4 and sweep.path.name == "matmul.h5"
    assert harness.table("matmul.h5", "runs")[0]["ranks"] == 2


@pytest.mark.parametrize("ranks", [1, 2])
def test_bad_input_raises_with_the_message(ranks):
    x = np.ones(4, np.float32)
    with pytest.raises(hone.InputError, match=r'^KernelSpecification.Arguments\[1\].*"flaot".*float') as caught:
        hone.tune(scale_problem(x, x, Type="flaot"), ranks=ranks, quiet=True)
    assert "\n" not in str(caught.value)
    with pytest.raises(hone.InputError, match="missing.h5"):
        hone.load("missing.h5")


def test_every_option_of_the_command_is_an_argument():
    options = set(re.findall(r"^ +(?:-\w, )?--([\w-]+)", harness.hone("tune", "--help").stdout, re.MULTILINE))
    arguments = {name.replace("_", "-") for name in inspect.signature(hone.tune).parameters}
    assert options ^ arguments <= {"help", "json", "problem", "quiet", "ranks"}


def test_an_array_is_written_without_a_whole_copy():
    x = np.ones((4096, 8192), np.float32)
    tracemalloc.start()
    for view in x, x.T:
        hone.arrays.save(view, Path("x.h5"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    Path("x.h5").unlink()
    assert peak < x.nbytes / 3


@pytest.mark.parametrize("place", [None, 0, 500, 999])
def test_slices_of_zeros_are_not_written_and_reach_the_kernel(place, monkeypatch):
    monkeypatch.setattr(hone.arrays, "CHUNK_BYTES", 400)
    x = np.zeros(1000, np.float32)
    if place is None:
        hone.arrays.save(np.tile(x, 100), Path("x.h5"))
        assert Path("x.h5").stat().st_size < 10 * x.nbytes
    else:
        x[place] = -0.0
    source = "void copy(float *y, float *x) { for (int i = 0; i < 1000; i++) y[i] = x[i]; }"
    y, _ = hone.run_kernel("copy", source, 1, [x + 1, x], {}, lang="C")
    assert y.tobytes() == x.tobytes()


def start_slow_sweep(call, **options):
    script = subprocess.Popen([sys.executable, "-c", SLOW + call], **{"stderr": subprocess.PIPE, **options})
    harness.wait_until(lambda: harness.stored_count("slow.h5") >= 2)
    return script


@pytest.mark.parametrize("ranks", [1, 2])
def test_ctrl_c_leaves_a_store_that_resumes(ranks):
    script = start_slow_sweep(f"hone.tune(problem, ranks={ranks})")
    script.send_signal(signal.SIGINT)
    assert script.communicate(timeout=60)[1].rstrip().endswith(b"KeyboardInterrupt")
    before = hone.load("slow.h5")
    assert before.summary["state"] == "interrupted" and not Path("slow.h5.journal").exists()
    names = {}
    exec(SLOW, names)
    after = hone.tune(names["problem"], max_evals=len(before.table) + 1, strategy="random", quiet=True)
    assert list(after.table.P[:-1]) == list(before.table.P)


def test_the_sweep_is_loaded_while_it_runs_and_ends_with_python():
    terminal, its_terminal = os.openpty()
    under_nohup = "import signal; signal.signal(signal.SIGHUP, signal.SIG_IGN); "
    script = start_slow_sweep(
        under_nohup + "hone.tune(problem)", stderr=its_terminal, env={**os.environ, "TMPDIR": os.getcwd()}
    )
    stored = harness.stored_count("slow.h5")
    assert len(hone.load("slow.h5").table) >= stored
    script.kill()
    script.wait()
    harness.wait_until(lambda: not Path("slow.h5.lock").exists(), timeout=30)
    assert hone.load("slow.h5").summary["state"] == "interrupted"
    assert re.search(rb"\r\[[#.]+\] \d+ of 1000", os.read(terminal, 1 << 16))


def test_a_notebook_shows_the_bar_without_codes_for_a_terminal(monkeypatch):
    class Cell(list):
        __module__ = "ipykernel.iostream"
        write, flush, isatty = list.append, lambda self: None, lambda self: False

    monkeypatch.setattr(sys, "stderr", cell := Cell())
    names = {}
    exec(SLOW, names)
    hone.tune(names["problem"], max_evals=3, strategy="random")
    assert re.search(r"\r\[[#.]+\] \d of 3", "".join(cell)) and "\033" not in "".join(cell)
