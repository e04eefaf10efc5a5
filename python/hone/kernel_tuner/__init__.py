"""Kernel Tuner's `tune_kernel` and `run_kernel`, translated into problems of hone."""
