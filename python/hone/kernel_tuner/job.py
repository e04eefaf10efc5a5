"""One call of `tune_kernel`, from its problem to its rows."""

import contextlib
import filecmp
import functools
import json
import re
import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hone import arrays, process
from hone.errors import HoneError, InputError
from hone.kernel_tuner import arguments, messages, search
from hone.kernel_tuner.arguments import ArgumentWriter
from hone.kernel_tuner.cache import FOLDER_SUFFIX, STORE, Cache
from hone.kernel_tuner.kernel import Kernel
from hone.kernel_tuner.observers import Observers
from hone.kernel_tuner.outputs import run_one
from hone.kernel_tuner.partial_sums import has_value_for_each_block
from hone.kernel_tuner.results import BOOKKEEPING, Result, Results
from hone.kernel_tuner.verifier import Verifier, Verify
from hone.problem import temporary_folder, write

# In the folder of a sweep, which resumes only with the same checks. The second is there if its arrays were all zero.
IMPLIED_CHECKS, ALL_ZERO = "implied-checks.json", "all-zero"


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
        if any(one is not None and self.checks.get(index) is False for index, one in enumerate(self.answer or [])):
            raise InputError("checks: an argument that has an `answer` cannot be left unchecked")

    def tune(self, cache: Cache | None) -> Results:
        if not self.observers.of_outputs:
            search.try_metrics(self.metrics, self.kernel.parameters, [*self.observers.columns, *BOOKKEEPING])
        with temporary_folder(self.ranks) as scratch:
            folder, resumes = (cache.folder, cache.resumes) if cache else (scratch, False)
            if not resumes:
                self._start_anew(folder)
            elif (folder / IMPLIED_CHECKS).exists():
                self.checks = dict(json.loads((folder / IMPLIED_CHECKS).read_text())) | dict(self.checks)
            first_writer = ArgumentWriter(self.kernel.parameters, folder, keeps_files=resumes)
            problem = self._problem(first_writer, all_zero=(folder / ALL_ZERO).exists())
            # This one has the arrays of this call, where a resumed sweep has those of the first.
            writer = ArgumentWriter(self.kernel.parameters, scratch if resumes else folder, keeps_files=True)
            options = {"fresh": not resumes, "warm_start": cache.file if cache and cache.is_foreign else None}
            with _first_use(cache if not resumes else None):
                results = self._voted(problem, folder, writer, **options)
            if self._checks_in_python:
                results = self._verified(results, problem, folder, writer)
            elif resumes and _has_checks(problem):
                self._check_winners_again(results, writer, folder)
            if cache and not resumes and not results.winners:
                cache.discard()
            return results

    def _start_anew(self, folder: Path) -> None:
        for name in IMPLIED_CHECKS, ALL_ZERO:
            (folder / name).unlink(missing_ok=True)
        if arguments.are_all_zero(self.kernel.arguments):
            (folder / ALL_ZERO).touch()

    def _voted(self, problem: dict[str, Any], folder: Path, writer: ArgumentWriter, **options: object) -> Results:
        """The sweep. If its vote fails on an argument with partial sums, another one that compares their total."""
        try:
            return self.sweep(problem, folder, **options)
        except HoneError as error:
            index = messages.disputed_argument(str(error))
            if index is None or index in self.checks or not has_value_for_each_block(self.kernel, writer, index):
                raise
        self._note(f"{arguments.name(index)} has a value for each block, so their sum is compared")
        problem["KernelSpecification"]["Arguments"][index]["Check"] = {"Reduce": "sum"}
        self.checks = {**self.checks, index: {"Reduce": "sum"}}
        (folder / IMPLIED_CHECKS).write_text(json.dumps(list(self.checks.items())))
        return self._voted(problem, folder, writer, **options)

    def _check_winners_again(self, results: Results, writer: ArgumentWriter, kept: Path) -> None:
        """A winner must be right on this call's arrays too."""
        problem = self._problem(writer, all_zero=arguments.are_all_zero(self.kernel.arguments))
        if all(filecmp.cmp(file, kept / file.name, shallow=False) for file in writer.folder.glob("*.h5")):
            return
        self._note(f"the results are for the arrays of the first run, in {kept}; the winner is checked on the new ones")
        path = write(problem, writer.folder / "this-call.json")
        for row in results.winners:
            try:
                run_one(self.kernel, path, row.literals)
            except HoneError as error:
                raise InputError(
                    f"cache: its results are for other arrays, and its winner fails on these. {error}\n"
                    "Delete the cache file to start again, or name another"
                ) from None

    def _note(self, text: str) -> None:
        if not self.quiet:
            print(f"hone: {text}", file=sys.stderr)

    def _verified(self, results: Results, problem: dict[str, Any], folder: Path, writer: ArgumentWriter) -> Results:
        verifier = Verifier(self.kernel, writer, self.answer, self.atol, self.verify)
        while rejects := verifier.reject_leaders(results, self._cost):
            names = ", ".join(self.kernel.parameters.values)
            problem["ConfigurationSpace"]["Conditions"] += [f"[{names}] != {list(row.key)}" for row in rejects]
            results = self.sweep(problem, folder)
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

    def _problem(self, writer: ArgumentWriter, *, all_zero: bool) -> dict[str, Any]:
        problem = self.kernel.problem(writer)
        search.add_search(problem, self.strategy, self.strategy_options, self.kernel.parameters)
        search.add_objectives(problem, self.objectives, self.metrics, self.observers.columns, self.kernel.parameters)
        specification = problem["KernelSpecification"]
        answers = (
            writer.answers(self.answer, self.kernel.arguments) if self.answer and not self._checks_in_python else []
        )
        arguments.set_checks(specification["Arguments"], answers, self.atol, self.checks)
        specification["ReferenceArguments"] = answers or None
        if all_zero and not answers:
            # Zeros tell no kernel from another. With no fill, hone times zeros too, but checks on random values.
            for entry in arguments.vectors(specification["Arguments"]):
                entry |= dict.fromkeys(arrays.fill(Path()))
        entries = {entry["Name"]: entry for entry in problem["ConfigurationSpace"]["TuningParameters"]}
        for name in self.changes_output:
            if name not in entries:
                raise InputError(f"changes_output: {name!r} is not in tune_params")
            entries[name]["ChangesOutput"] = True
        return problem

    def sweep(self, problem: Mapping[str, Any], folder: Path, **options: object) -> Results:
        name = re.sub(r"\W+", "_", self.kernel.kernel_name).strip("_")
        path, store = write(problem, folder / f"{name}.json"), folder / STORE
        is_live = "replay" not in options
        if is_live:
            options |= {"no_verify": self._checks_in_python or not _has_checks(problem), "min_samples": self.iterations}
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


def _has_checks(problem: Mapping[str, Any]) -> bool:
    return any(
        entry.get("Check") is not False for entry in arguments.vectors(problem["KernelSpecification"]["Arguments"])
    )


@contextlib.contextmanager
def _first_use(cache: Cache | None) -> Iterator[None]:
    """The file is there during the sweep, so that a killed one resumes. One that came to nothing leaves none."""
    if cache:
        cache.save([], device_name="")
    try:
        yield
    except HoneError as error:
        if cache and (isinstance(error, InputError) or error.report.get("counts", {}).get("ok") == 0):
            cache.discard()
        raise
