"""One call of `tune_kernel`, from its problem to its rows."""

import contextlib
import functools
import re
import sys
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hone import process
from hone.errors import HoneError, InputError
from hone.kernel_tuner import arguments, messages, search
from hone.kernel_tuner.arguments import ArgumentWriter
from hone.kernel_tuner.cache import FOLDER_SUFFIX, STORE, Cache
from hone.kernel_tuner.kernel import Kernel
from hone.kernel_tuner.observers import Observers
from hone.kernel_tuner.partial_sums import has_value_for_each_block
from hone.kernel_tuner.results import Result, Results
from hone.kernel_tuner.verifier import Verifier, Verify
from hone.problem import temporary_folder, write


@dataclass
class Job:
    """Most fields are the arguments of `tune_kernel` with those names."""

    kernel: Kernel
    answer: Sequence[Any] | None
    atol: float
    verify: Verify | None
    changes_output: Iterable[str]
    checks: Mapping[int, Any]
    strategy: str
    strategy_options: Mapping[str, Any]
    objectives: Mapping[str, bool]
    metrics: search.Metrics
    observers: Observers
    iterations: int | None
    seed: int | None
    ranks: int | None
    quiet: bool

    def __post_init__(self) -> None:
        if self.answer is not None and not isinstance(self.answer, list | tuple):
            raise InputError(
                f"answer: hone takes a list with an item for each argument, not a {type(self.answer).__name__}"
            )
        if self.answer and len(self.answer) != len(self.kernel.arguments):
            raise InputError(f"answer has {len(self.answer)} items, but arguments has {len(self.kernel.arguments)}")

    def replay(self, recording: Path) -> Results:
        with temporary_folder(self.ranks) as folder:
            problem = self._with_search({"ConfigurationSpace": self.kernel.space(self.kernel.conditions)})
            return self._sweep(problem, folder, replay=recording)

    def tune(self, cache: Cache | None) -> Results:
        with temporary_folder(self.ranks) as scratch:
            folder, resumes = (cache.folder, cache.resumes) if cache else (scratch, False)
            problem = self._problem(ArgumentWriter(self.kernel.parameters, folder, keeps_files=resumes))
            # A launch from Python takes this call's arrays, and a resumed sweep has others.
            writer = ArgumentWriter(self.kernel.parameters, scratch if resumes else folder, keeps_files=True)
            with cache.in_use() if cache else contextlib.nullcontext():
                results = self._voted(problem, folder, writer, fresh=not resumes, warm_start=cache and cache.foreign)
                return self._verified(results, problem, folder, writer) if self._checks_in_python else results

    def _voted(self, problem: dict[str, Any], folder: Path, writer: ArgumentWriter, **options: object) -> Results:
        """The sweep. If its vote fails on an argument with partial sums, another one that compares their total."""
        try:
            return self._sweep(problem, folder, **options)
        except HoneError as error:
            index = messages.disputed_argument(str(error))
            entries = problem["KernelSpecification"]["Arguments"]
            if index is None or "Check" in entries[index] or not has_value_for_each_block(self.kernel, writer, index):
                raise
        if not self.quiet:
            print(
                f"hone: {arguments.name(index)} has a value for each block, so their sum is compared", file=sys.stderr
            )
        entries[index]["Check"] = {"Reduce": "sum"}
        return self._voted(problem, folder, writer, **options)

    def _verified(self, results: Results, problem: dict[str, Any], folder: Path, writer: ArgumentWriter) -> Results:
        verifier = Verifier(self.kernel, writer, self.answer, self.atol, self.verify)
        while rejects := verifier.reject_leaders(results, self._cost):
            names = ", ".join(self.kernel.parameters.values)
            problem["ConfigurationSpace"]["Conditions"] += [f"[{names}] != {list(row.key)}" for row in rejects]
            results = self._sweep(problem, folder)
        verifier.record(results, self.observers.of_outputs)
        return results

    @property
    def _checks_in_python(self) -> bool:
        """In Kernel Tuner either of these takes the place of the comparison with the answer."""
        return bool(self.verify or self.observers.of_outputs)

    def _cost(self, result: Result) -> float:
        name, is_maximized = next(iter(self.objectives.items()))
        value = float(search.WithMetrics(result, self.metrics)[name])
        return -value if is_maximized else value

    def _problem(self, writer: ArgumentWriter) -> dict[str, Any]:
        problem = self._with_search(self.kernel.problem(writer))
        specification = problem["KernelSpecification"]
        answers = (
            writer.answers(self.answer, self.kernel.arguments) if self.answer and not self._checks_in_python else []
        )
        arguments.set_checks(specification["Arguments"], answers, self.atol, self.checks)
        specification["ReferenceArguments"] = answers or None
        entries = {entry["Name"]: entry for entry in problem["ConfigurationSpace"]["TuningParameters"]}
        for name in self.changes_output:
            if name not in entries:
                raise InputError(f"changes_output: {name!r} is not in tune_params")
            entries[name]["ChangesOutput"] = True
        return problem

    def _with_search(self, problem: dict[str, Any]) -> dict[str, Any]:
        search.add_search(problem, self.strategy, self.strategy_options, self.kernel.parameters)
        search.add_objectives(problem, self.objectives, self.metrics, self.observers.columns, self.kernel.parameters)
        return problem

    def _sweep(self, problem: Mapping[str, Any], folder: Path, **options: object) -> Results:
        name = re.sub(r"\W+", "_", self.kernel.kernel_name).strip("_")
        path, store = write(problem, folder / f"{name}.json"), folder / STORE
        is_live = "replay" not in options
        if is_live:
            options |= {"no_verify": self._checks_in_python, "min_samples": self.iterations}
        words = ["tune", str(path), *process.options(output=store, json=True, seed=self.seed, **options)]
        environment = self.kernel.environment() if is_live else {}
        reword = functools.partial(messages.for_script, problem=path, keeps_store=folder.suffix == FOLDER_SUFFIX)
        try:
            process.run(words, ranks=self.ranks, environment=environment, quiet=self.quiet, reword=reword)
        except HoneError as error:
            # A wrong answer is a result, even if every configuration gives one.
            if error.report.get("state") != "complete" or not error.report["counts"]["wrong_output"]:
                raise
            warnings.warn(str(error), stacklevel=4)
        return Results(store, self.kernel, self.observers.columns)
