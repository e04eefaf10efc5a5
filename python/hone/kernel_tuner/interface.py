"""`tune_kernel` and `run_kernel`, with the arguments of Kernel Tuner 1.5. docs/tune_kernel.md says what differs."""

import logging
import os
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from hone.errors import InputError
from hone.kernel_tuner import printing, search, simulation
from hone.kernel_tuner.arguments import ArgumentWriter
from hone.kernel_tuner.cache import Cache, cache_file
from hone.kernel_tuner.expressions import Function, as_function
from hone.kernel_tuner.job import Job
from hone.kernel_tuner.kernel import Kernel, Restriction, Size, Sizes
from hone.kernel_tuner.observers import Observers
from hone.kernel_tuner.outputs import OutputReader
from hone.kernel_tuner.results import Result, environment
from hone.kernel_tuner.source import KernelSource
from hone.kernel_tuner.verifier import Verify
from hone.problem import temporary_folder
from hone.tuning import count_ranks

# A problem needs a parameter.
PLACEHOLDER = {"hone_placeholder": [0]}


def tune_kernel(
    kernel_name: str,
    kernel_source: KernelSource,
    problem_size: Sizes,
    arguments: Sequence[Any],
    tune_params: Mapping[str, Iterable[Any]],
    grid_div_x: Sizes | None = None,
    grid_div_y: Sizes | None = None,
    grid_div_z: Sizes | None = None,
    restrictions: Restriction | Iterable[Restriction] | None = None,
    answer: Sequence[Any] | None = None,
    atol: float = 1e-6,
    verify: Verify | None = None,
    verbose: bool = False,
    lang: str | None = None,
    device: int | None = None,
    platform: int | None = None,
    smem_args: Mapping[str, Size] | None = None,
    cmem_args: Mapping[str, Any] | None = None,
    texmem_args: Mapping[str, Any] | None = None,
    compiler: str | None = None,
    compiler_options: Sequence[str] | None = None,
    defines: Mapping[str, Any] | None = None,
    log: int | None = None,
    iterations: int | None = None,
    block_size_names: Sequence[str] | None = None,
    quiet: bool = False,
    strategy: object = None,
    strategy_options: Mapping[str, Any] | None = None,
    cache: str | os.PathLike[str] | None = None,
    metrics: Mapping[str, str | Function] | None = None,
    simulation_mode: bool | None = None,
    parallel: bool | int | None = None,
    observers: Iterable[Any] | None = None,
    objective: str | Sequence[str] | None = None,
    objective_higher_is_better: bool | Sequence[bool] | None = None,
    objectives: Mapping[str, bool] | None = None,
    seed: int | None = None,
    *,
    changes_output: Iterable[str] = (),
    checks: Mapping[int, bool | dict[str, Any]] | bool | None = None,
) -> tuple[list[Result], dict[str, Any]]:
    """Tunes a kernel as Kernel Tuner's function of this name does, and returns its `(results, env)`.

    Without an `answer`, hone compares the configurations with each other. Two arguments of its own say how they may
    differ: `changes_output` names the parameters that are meant to change the output, and `checks` gives, by an
    argument's index, a problem file's `Check`, such as False or {"Reduce": "sum"}. `checks=False` compares nothing."""
    started = time.perf_counter()
    _start_log(kernel_name, log)
    kernel = Kernel.from_call(locals(), tune_params)
    job = Job(
        kernel=kernel,
        answer=answer,
        atol=atol,
        verify=verify,
        changes_output=[changes_output] if isinstance(changes_output, str) else changes_output,
        checks=_checks_by_index(checks, len(arguments)),
        strategy=search.strategy_name(strategy),
        strategy_options=strategy_options or {},
        objectives=objectives or search.directions(objective, objective_higher_is_better),
        metrics={name: as_function(metric) for name, metric in (metrics or {}).items()},
        observers=Observers(observers or [], device or 0),
        iterations=iterations,
        seed=seed,
        ranks=1 if simulation_mode else _ranks(kernel, parallel),
        quiet=quiet,
    )
    if simulation_mode and (parallel or not cache):
        raise InputError("simulation_mode needs the `cache` that it replays, and cannot go with `parallel`")
    kept = Cache(cache, kernel, list(job.objectives)) if cache and not simulation_mode else None
    found = simulation.replay(job, cache_file(cache)) if cache and simulation_mode else job.tune(kept)

    if job.strategy == "brute_force":
        found.sort_by_parameters()
    results = [row.result for row in found.rows]
    for result in (row.result for row in found.rows if row.is_ok):
        for name, metric in job.metrics.items():
            result[name] = metric(result)
    if kept and found.winners:
        kept.save(results, found.device["model"])
    env = environment(found.device, results, 1e3 * (time.perf_counter() - started))
    env |= {"iterations": iterations, "compiler_options": compiler_options}
    if winners := [row.result for row in found.winners]:
        env["best_config"] = winners if len(job.objectives) > 1 else winners[0]
    if not quiet:
        keys = [*tune_params, *job.observers.columns, *job.metrics]
        printing.print_results(results, winners, keys, list(job.objectives), verbose=verbose)
    return results, env


def run_kernel(
    kernel_name: str,
    kernel_source: KernelSource,
    problem_size: Sizes,
    arguments: Sequence[Any],
    params: Mapping[str, Any],
    grid_div_x: Sizes | None = None,
    grid_div_y: Sizes | None = None,
    grid_div_z: Sizes | None = None,
    lang: str | None = None,
    device: int | None = None,
    platform: int | None = None,
    smem_args: Mapping[str, Size] | None = None,
    cmem_args: Mapping[str, Any] | None = None,
    texmem_args: Mapping[str, Any] | None = None,
    compiler: str | None = None,
    compiler_options: Sequence[str] | None = None,
    defines: Mapping[str, Any] | None = None,
    block_size_names: Sequence[str] | None = None,
    quiet: bool = False,
    log: int | None = None,
) -> list[Any]:
    """Launches a kernel once with one value for each parameter, and returns copies of all arguments as it left them."""
    _start_log(kernel_name, log)
    kernel = Kernel.from_call(locals(), {name: [value] for name, value in params.items()} or PLACEHOLDER)
    with temporary_folder(1) as folder:
        reader = OutputReader(kernel, ArgumentWriter(kernel.parameters, folder), range(len(arguments)))
        return reader.launch({}, quiet=quiet)[0]


def _checks_by_index(checks: Mapping[int, Any] | bool | None, count: int) -> Mapping[int, Any]:
    if checks is None or checks is True:
        return {}
    return dict.fromkeys(range(count), False) if checks is False else checks


def _ranks(kernel: Kernel, parallel: bool | int | None) -> int | None:
    parallel = bool(os.environ.get("KERNEL_TUNER_PARALLEL")) if parallel is None else parallel
    if parallel and (kernel.device or kernel.platform):
        raise InputError("device and platform choose one device, so they cannot go with `parallel`")
    backend = {"CUDA": "cuda", "OpenCL": "opencl", "C++": "host"}.get(kernel.source.language)
    return count_ranks("all" if parallel is True else int(parallel) or 1, backend)


def _start_log(kernel_name: str, level: int | None) -> None:
    """The log gets each command of hone and what it said."""
    if level:
        logging.basicConfig(filename=f"{kernel_name}{time.strftime('%Y%m%d-%H:%M:%S')}.log", level=level)
