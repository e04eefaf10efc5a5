"""Has Kernel Tuner measure a share of a problem's space, unverified. See contenders.run_kernel_tuners.

usage: with_kernel_tuner.py DEADLINE FILE, where the results replace the request in FILE
"""

import fcntl
import json
import os
import sys
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np

TYPES = {"float": np.float32, "int32": np.int32, "uint32": np.uint32}


class InOrder:
    """A strategy that visits a list until the deadline. It holds a lock while Kernel Tuner times a kernel, and only
    then, so that other processes compile and load theirs meanwhile."""

    def __init__(self, configurations: list[Any], deadline: float, lock: str):
        self.configurations, self.deadline, self.lock = configurations, deadline, lock
        self.locked_s = 0.0

    def tune(self, searchspace: Any, runner: Any, tuning_options: Any) -> list[dict[str, Any]]:
        benchmark = runner.dev.benchmark

        def benchmark_alone(*arguments: Any, **options: Any) -> Any:
            with open(self.lock, "a") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                began = time.monotonic()
                result = benchmark(*arguments, **options)
                self.locked_s += time.monotonic() - began
            return result

        runner.dev.benchmark = benchmark_alone
        runner.warmed_up = True  # or each process would compile its first configuration twice
        results = []
        for configuration in self.configurations:
            if results and time.monotonic() > self.deadline:
                break
            self.locked_s = 0.0
            (result,) = runner.run([tuple(configuration)], tuning_options)
            results.append({**result, "finished_s": time.monotonic(), "locked_s": self.locked_s})
        return results


def make_argument(argument: dict[str, Any], problem_size: list[int], random: np.random.Generator) -> Any:
    def evaluate(key: str) -> Any:
        return eval(str(argument[key]), {"ProblemSize": problem_size})

    element = TYPES[argument["Type"]]
    if "Size" not in argument:
        return element(evaluate("FillValue"))
    if argument["FillType"] != "Random":
        return np.zeros(evaluate("Size"), element)
    if element is np.float32:
        return random.random(evaluate("Size"), element)
    return random.integers(evaluate("FillValue"), size=evaluate("Size"), dtype=element)


def name_block_sizes(request: dict[str, Any]) -> list[str]:
    """Kernel Tuner wants each side of a block to be a parameter, so one that is an expression becomes one."""
    names = []
    for axis, expression in request["kernel"]["LocalSize"].items():
        names.append(expression if expression in request["values"] else f"block_size_{axis.lower()}")
        if names[-1] == expression:
            continue
        size_of = eval(f"lambda {', '.join(request['values'])}: {expression}")
        for configuration in request["configurations"]:
            configuration.append(size_of(*configuration))
        request["values"][names[-1]] = sorted({configuration[-1] for configuration in request["configurations"]})
    return names


def describe_kernel(request: dict[str, Any], arguments: dict[str, Any]) -> dict[str, Any]:
    kernel, source = request["kernel"], Path(request["source"])
    symbols = {a["Name"]: arguments.pop(a["Name"]) for a in kernel["Arguments"] if a.get("MemoryType") == "Symbol"}
    headers = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"), "include")
    return {
        "kernel_name": kernel["KernelName"],
        "kernel_source": source.read_text(),
        "arguments": list(arguments.values()),
        "grid_div_x": kernel["GridDivX"],
        "grid_div_y": kernel.get("GridDivY"),
        "block_size_names": name_block_sizes(request),
        "cmem_args": symbols or None,
        "lang": request["backend"],
        "compiler_options": ["--std=c++17", "--no-cache", f"-I{source.parent}", f"-I{headers}", f"-I{headers}/cccl"],
    }


def describe_launcher(request: dict[str, Any], arguments: dict[str, Any]) -> dict[str, Any]:
    """The vectors are copied to the device once, and stay in `arguments`. The function gets their addresses."""
    import cupy

    source = Path(request["source"])
    arguments.update({name: cupy.asarray(value) for name, value in arguments.items() if value.ndim})
    return {
        "kernel_name": "timed",
        "kernel_source": source.read_text() + source.with_stem(f"{source.stem}_timed").read_text(),
        "arguments": [np.uint64(value.data.ptr) if value.ndim else value for value in arguments.values()],
        "lang": "C",
        "compiler": "nvcc",
        "compiler_options": ["-arch=native", "-O2"],
    }


def tune(request: dict[str, Any], deadline: float) -> list[dict[str, Any]]:
    # It imports PyTorch wherever that is installed, which takes seconds and which no CUDA kernel needs.
    sys.modules["torch"] = None
    from kernel_tuner import tune_kernel

    kernel, random = request["kernel"], np.random.default_rng(0)
    arguments = {a["Name"]: make_argument(a, kernel["ProblemSize"], random) for a in kernel["Arguments"]}
    results, _ = tune_kernel(
        **(describe_launcher if "Launcher" in kernel else describe_kernel)(request, arguments),
        problem_size=kernel["ProblemSize"],
        tune_params=request["values"],
        restrictions=request["conditions"],
        iterations=request["iterations"],
        strategy=InOrder(request["configurations"], deadline, request["lock"]),
        quiet=True,
    )
    return [
        {"time_ms": None if "__error__" in result else float(result["time"])}
        | {key: result[key] for key in ("finished_s", "locked_s")}
        for result in results
    ]


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    file = Path(sys.argv[2])
    file.write_text(json.dumps(tune(json.loads(file.read_text()), float(sys.argv[1]))))
