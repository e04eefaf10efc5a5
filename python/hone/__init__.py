"""Tune GPU kernels from Python. The package writes a problem, runs the program `hone`, and reads its store."""

from hone.errors import HoneError, InputError
from hone.kernel_tuner.interface import run_kernel, tune_kernel
from hone.sweep import Sweep, load
from hone.tuning import tune

__all__ = ["HoneError", "InputError", "Sweep", "load", "run_kernel", "tune", "tune_kernel"]
