"""A small problem for each compiler, and the files around it."""

import os
from pathlib import Path

from harness import need_module, write_json

# The kernel's file, its signature, the module, and the options of `hone check`.
COMPILERS = {
    "cc": ("k.c", "void k(int *y)", "host", []),
    "opencl": ("k.cl", "kernel void k(global int *y)", "opencl", []),
    "nvrtc": ("k.cu", "__global__ void k(int *y)", "nvrtc", ["--arch", "sm_90"]),
    "hiprtc": ("k.hip", "__global__ void k(int *y)", "hiprtc", ["--arch", "gfx90a"]),
}


def place(files):
    """A text that starts with `->` makes a symbolic link."""
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        if text.startswith("->"):
            os.symlink(text[2:], name)
        else:
            Path(name).write_text(text.replace("$HERE", os.getcwd()) + "\n")


def problem(head, options=(), compiler="cc", values=(1, 2), **specification):
    file, signature, module, _ = COMPILERS[compiler]
    need_module(module)
    place({file: f"{head}\n{signature} {{ *y = P > 0; }}"})
    specification = {
        "KernelFile": file,
        "KernelName": "k",
        "CompilerOptions": list(options),
        "LocalSize": 1,
        "GlobalSize": 1,
        "Arguments": [{"Name": "y", "Type": "int32", "Size": 1}],
        "ReferenceArguments": [{"TargetName": "y", "FillValue": 1}],
        **specification,
    }
    parameters = [{"Name": "P", "Values": list(values)}, {"Name": "WIDTH", "Values": [32]}]
    return write_json(
        "p.json", {"ConfigurationSpace": {"TuningParameters": parameters}, "KernelSpecification": specification}
    )
