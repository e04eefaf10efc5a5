"""Stores with made-up timings, and compilers for the headers that are exported from them."""

import ctypes
import ctypes.util
import itertools
import shutil
import subprocess

import pytest
from harness import BUILD, SOURCE, hone, write_json

PROGRAMS = SOURCE / "tests" / "selector"
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Wshadow", "-Werror"]
C99, CXX17 = ["gcc", "-std=c99", "-xc", *STRICT], ["g++", "-std=c++17", "-xc++", *STRICT]


def run(*command, **options):
    if not shutil.which(command[0]):
        pytest.skip(f"there is no {command[0]}")
    result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert (result.returncode, result.stderr) == (0, ""), result.stderr
    return result.stdout


def problem(path, parameters, conditions=(), **more):
    tuning = [{"Name": name, "Values": values} for name, values in parameters.items()]
    return write_json(path, {"ConfigurationSpace": {"TuningParameters": tuning, "Conditions": conditions}, **more})


def store(path, problem_path, *models, state="complete"):
    """Each model is (name, architecture, time as an expression)."""
    run(BUILD / "bin" / "make_up_store", path, problem_path, state, *itertools.chain(*models))
    return path


def export(*arguments, **options):
    return hone("export", *arguments, "--format", "header", **options)


def compile_at_run_time(prefix, source, *options):
    """With nvrtc or hiprtc, which must have nothing to say."""
    path = next(filter(None, map(ctypes.util.find_library, [prefix, *["amdhip64"] * (prefix == "hiprtc")])), None)
    if not path:
        pytest.skip(f"there is no {prefix}")
    library, program, size = ctypes.CDLL(path), ctypes.c_void_p(), ctypes.c_size_t()
    words = [word.encode() for word in [*options, "-std=c++17"]]
    assert (
        library[f"{prefix}CreateProgram"](ctypes.byref(program), source.read_bytes(), b"device.cu", 0, None, None) == 0
    )
    status = library[f"{prefix}CompileProgram"](program, len(words), (ctypes.c_char_p * len(words))(*words))
    library[f"{prefix}GetProgramLogSize"](program, ctypes.byref(size))
    log = ctypes.create_string_buffer(size.value + 1)
    library[f"{prefix}GetProgramLog"](program, log)
    assert (status, log.value.decode()) == (0, "")
