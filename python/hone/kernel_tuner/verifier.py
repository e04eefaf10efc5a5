"""`verify` and observers of outputs. They are Python, so each configuration that they see costs a launch of its own."""

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any

from hone import arrays, process
from hone.errors import HoneError
from hone.kernel_tuner.arguments import ArgumentWriter
from hone.kernel_tuner.kernel import Kernel
from hone.kernel_tuner.outputs import OutputReader
from hone.kernel_tuner.results import Result, Results, Row

Verify = Callable[..., Any]


class Verifier:
    def __init__(
        self, kernel: Kernel, writer: ArgumentWriter, answer: Sequence[Any] | None, atol: float, verify: Verify | None
    ) -> None:
        self._atol, self._verify = atol, verify
        self._answer = answer and [arrays.to_host(one) if arrays.is_array(one) else one for one in answer]
        wanted = [index for index in range(len(kernel.arguments)) if not answer or answer[index] is not None]
        self._reader = OutputReader(kernel, writer, wanted)
        self._passed: set[tuple[object, ...]] = set()
        self._rejected: dict[tuple[object, ...], Row] = {}

    def reject_leaders(self, results: Results, cost: Callable[[Result], float]) -> list[Row]:
        """Tries the winners, and then the next best until one passes. Returns those that failed, unless all did: the
        sweep must leave them out and name its winners again."""
        if not self._verify:
            return []
        rejects = [row for row in results.winners if not self._passes(row)]
        if len(rejects) < len(results.winners):
            return rejects
        for row in sorted((row for row in results.rows if row.is_ok), key=lambda row: cost(row.result)):
            if self._passes(row):
                return rejects
            rejects.append(row)
        return []

    def record(self, results: Results, observers: Sequence[Any]) -> None:
        """Puts the verdicts into the results, and what the observers make of each configuration's outputs.
        With large arrays they take as long as a launch, so they work during the next one."""
        results.rows = list(({row.key: row for row in results.rows} | self._rejected).values())
        results.winners = [row for row in results.winners if row.is_ok]
        observe_last = None
        for row in results.rows:
            if row.key in self._passed:
                row.result["verification"] = "passed"
            if observers and row.is_ok:
                found = self._launch(row, meanwhile=observe_last)
                observe_last = functools.partial(self._observe, row, found, observers) if found else None
        if observe_last:
            observe_last()

    def _observe(self, row: Row, found: list[Any], observers: Sequence[Any]) -> None:
        try:
            for observer in observers:
                observer.process_output(self._answer, found)
                row.result |= observer.get_results()
        except HoneError as error:  # which `_launch` would otherwise blame on the next configuration
            raise HoneError(f"an observer's own call of hone failed: {error}") from error

    def _passes(self, row: Row) -> bool:
        assert self._verify
        if row.key not in self._passed and (found := self._launch(row)):
            tolerance = {"atol": self._atol} if "atol" in inspect.signature(self._verify).parameters else {}
            if self._verify(self._answer, found, **tolerance):
                self._passed.add(row.key)
            else:
                self._reject(row, "wrong_output", "`verify` returned False")
        return row.key in self._passed

    def _launch(self, row: Row, meanwhile: process.Task | None = None) -> list[Any] | None:
        try:
            return self._reader.launch(row.literals, meanwhile=meanwhile)[0]
        except HoneError as error:
            if "status" not in error.report:
                raise
            self._reject(row, error.report["status"], error.report["message"])
            return None

    def _reject(self, row: Row, status: str, message: str) -> None:
        row.fail(status, message)
        self._rejected[row.key] = row
