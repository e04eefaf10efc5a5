"""Times every command, from the start of its process to its exit, on a tiny input and on large ones. It needs no GPU.

usage: PYTHONPATH=tests/support python3 tests/bench/commands.py [INPUT...]
"""

import contextlib
import functools
import itertools
import math
import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import BUILD, HONE, finish, start, write_json

REPEATS, LONGEST_REPEATED_S = 3, 3
STORE_COMMANDS = {
    "show": "show s.h5",
    "compare": "compare s.h5 s.h5",
    "compare --json": "compare s.h5 s.h5 --json",
    "report": "report s.h5 -o out",
    "report of two stores": "report s.h5 s.h5 -o out",
    **{f"export {name}": f"export s.h5 --format {name} -o out" for name in ("header", "csv")},
    "merge": "merge s.h5 s.h5 -o out",
}
REPLAY_COMMANDS = {
    "space": "space p.json",
    "tune --replay": "tune p.json --replay s.h5 --fresh",
    "the same, with nothing left": "tune p.json --replay s.h5",
}
ONE_WORKLOAD_COMMANDS = {
    f"export {name}": f"export s.h5 --format {name} -o out" for name in ("defines", "flags", "t4", "kernel-tuner")
}
# One configuration at a time, so that a lease brings the bounds that the last one has improved.
WORKLOAD_COMMANDS = {"one by one": "tune p.json --replay s.h5 -o out --strategy annealing --max-evals 4"}
KERNEL_COMMANDS = {
    "init": "init k.c",
    "check": "check k.json",
    "compile": "compile k.json",
    "run": "run k.json",
    "devices": "devices",
    "tune": "tune k.json --fresh",
    "tune, with nothing left": "tune k.json",
}
KERNEL = """void twice(float *out, const float *in, int n)
{
    for (int first = 0; first < n; first += TILE)
        for (int i = first; i < first + TILE; i++)
            out[i] = 2 * in[i];
}
"""


def write_kernel(elements: int) -> dict[str, str]:
    vector = {"Type": "float", "Size": elements}
    arguments = [
        {"Name": "out", **vector, "AccessType": "WriteOnly"},
        {"Name": "in", **vector, "AccessType": "ReadOnly"},
        {"Name": "n", "Type": "int32", "FillValue": elements},
    ]
    Path("k.c").write_text(KERNEL)
    write_json(
        "k.json",
        {
            "ConfigurationSpace": {"TuningParameters": [{"Name": "TILE", "Values": [8, 16, 32, 64]}]},
            "KernelSpecification": {"KernelFile": "k.c", "KernelName": "twice", "Arguments": arguments},
        },
    )
    return KERNEL_COMMANDS


def write_store(value_counts: list[int], axes: list[dict[str, object]], model_count: int = 1) -> None:
    parameters = [{"Name": f"P{p}", "Values": f"range(1, {count + 1})"} for p, count in enumerate(value_counts)]
    write_json("p.json", {"ConfigurationSpace": {"TuningParameters": parameters}, "Workloads": axes})
    time_ms = " + ".join(f"{p + 1} / P{p}" for p in range(len(value_counts)))
    models = itertools.chain(*((f"model {m}", f"arch{m % 4}", time_ms) for m in range(model_count)))
    finish(start("s.h5", "p.json", "complete", *models, program=BUILD / "bin" / "make_up_store"))


def write_rows(*value_counts: int) -> dict[str, str]:
    write_store(list(value_counts), [])
    return REPLAY_COMMANDS | STORE_COMMANDS | ONE_WORKLOAD_COMMANDS


def write_workloads(kind: str, count: int) -> dict[str, str]:
    weights = {"Weights": list(range(1, count + 1))} if kind == "Runtime" else {}
    write_store([4], [{"Name": "W", "Kind": kind, "Values": f"range({count})", **weights}])
    return REPLAY_COMMANDS | WORKLOAD_COMMANDS | STORE_COMMANDS


def write_models(count: int) -> dict[str, str]:
    write_store([4], [], count)
    return STORE_COMMANDS


# Each writes its files and returns the commands to time on them.
INPUTS = {
    "tiny": lambda: write_kernel(1024) | write_rows(4),
    "large": lambda: write_kernel(10 * 2**22) | write_rows(10, 10, 5, 5, 5, 2, 2, 2, 2),
    **{kind: functools.partial(write_workloads, kind, 1600) for kind in ("Runtime", "Constant")},
    "models": functools.partial(write_models, 160),
}


def least_ms(command: str) -> tuple[float, float]:
    """The elapsed time, and the processor time with that of all children. Each run has an empty cache of binaries."""
    elapsed_s = processor_s = math.inf
    for _ in range(REPEATS):
        Path("out").unlink(missing_ok=True)
        with tempfile.TemporaryDirectory() as cache, open("log", "w") as log:
            began, environment = time.monotonic(), {**os.environ, "HONE_CACHE_DIR": cache}
            process = subprocess.Popen([HONE, *shlex.split(command)], env=environment, stdout=log, stderr=log)
            _, status, usage = os.wait4(process.pid, 0)
            elapsed_s = min(elapsed_s, time.monotonic() - began)
        assert status == 0, Path("log").read_text()
        processor_s = min(processor_s, usage.ru_utime + usage.ru_stime)
        if processor_s > LONGEST_REPEATED_S:
            break
    return 1000 * elapsed_s, 1000 * processor_s


def main() -> None:
    for name in sys.argv[1:] or INPUTS:
        print(f"{name:<32}{'elapsed ms':>12}{'processor ms':>14}")
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            for label, command in INPUTS[name]().items():
                print("  {:<30}{:12.0f}{:14.0f}".format(label, *least_ms(command)), flush=True)


if __name__ == "__main__":
    main()
