"""A store's rows, as the results and the environment that Kernel Tuner returns."""

import datetime
import sys
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hone import store
from hone.kernel_tuner.kernel import Kernel
from hone.kernel_tuner.messages import reworded
from hone.kernel_tuner.parameters import Literal

Result = dict[str, Any]

MEASUREMENTS = ["configurations", "results", "samples"]
TABLES = [*MEASUREMENTS, *(f"playoffs/{name}" for name in MEASUREMENTS), "best", "front", "devices", "runs"]
ERRORS = {"compile_error": "CompilationFailedConfig", "unsupported": "InvalidConfig"}
TIMINGS = {"compile_time": "compile_ms", "verification_time": "check_ms", "benchmark_time": "timing_ms"}
TIMINGS |= {"framework_time": "wait_ms"}
BOOKKEEPING = {*TIMINGS, "strategy_time", "timestamp"}


@dataclass
class Row:
    literals: dict[str, Literal]
    result: Result

    @property
    def key(self) -> tuple[Literal, ...]:
        return tuple(self.literals.values())

    @property
    def is_ok(self) -> bool:
        return "__error__" not in self.result

    def fail(self, status: str, message: str) -> None:
        """Kernel Tuner's utilities know a failure by its class, so it has theirs if the script has imported them."""
        name = ERRORS.get(status, "RuntimeFailedConfig")
        kind = getattr(sys.modules.get("kernel_tuner.util"), name, str)
        self.result = {key: value for key, value in self.result.items() if key in self.literals or key in BOOKKEEPING}
        self.result |= {"__error__": kind(name), "error_message": f"{status}: {message}"}


class Results:
    """The rows of one device model. Each has a search of its own, and their times are never compared."""

    def __init__(self, path: Path, kernel: Kernel, measured: Mapping[str, str]) -> None:
        self._tables, self._measured, self._kernel = store.read(path, TABLES), measured, kernel
        self.device = store.rows(self._tables["devices"])[0]
        self._runs = store.rows(self._tables["runs"])
        played = {
            tuple(literals.values()): {key: columns[key] for key in [*measured.values(), "times"]}
            for literals, columns in self._measurements("playoffs/").values()
            if columns["ok"]
        }
        rows = {
            index: self._row(literals, columns | played.get(tuple(literals.values()), {}))
            for index, (literals, columns) in self._measurements("").items()
            if columns["in_space"] and not self._is_too_large(literals, columns)
        }
        self.rows = list(rows.values())
        winners = self._tables["front"]["row"].tolist() or self._tables["best"]["row"].tolist()
        self.winners = [rows[index] for index in winners if index in rows]
        """The one winner, or with several objectives the front."""

    def sort_by_parameters(self) -> None:
        places = [
            {literal: place for place, literal in enumerate(values)}
            for values in self._kernel.parameters.values.values()
        ]
        self.rows.sort(key=lambda row: [place[literal] for place, literal in zip(places, row.key, strict=True)])

    def _measurements(self, group: str) -> dict[int, tuple[dict[str, Literal], dict[str, Any]]]:
        configurations, results, samples = (self._tables[group + name] for name in MEASUREMENTS)
        times = defaultdict(list)
        for row, time_ms in zip(samples["row"].tolist(), samples["time_ms"].tolist(), strict=True):
            times[row].append(time_ms)
        return {
            index: (
                {name: literals[name] for name in self._kernel.parameters.values},
                columns | {"times": times[index]},
            )
            for index, (literals, columns) in enumerate(
                zip(store.rows(configurations), store.rows(results), strict=True)
            )
            if columns["device"] == self.device["model"]
        }

    def _is_too_large(self, literals: Mapping[str, Literal], columns: Mapping[str, Any]) -> bool:
        """Kernel Tuner's space has no block with more threads than the device allows."""
        limit = self.device["max_block_threads"]
        return bool(columns["status"] == "unsupported" and 0 < limit < self._kernel.block_threads(dict(literals)))

    def _row(self, literals: dict[str, Literal], columns: dict[str, Any]) -> Row:
        result = self._kernel.parameters.objects(literals)
        result |= {key: columns[column] for key, column in self._measured.items()} | {"times": columns["times"]}
        result["verification"] = "passed" if columns["input_sets"] else "unchecked"
        # A step that did not take place is NaN in the store.
        result |= {key: max(0.0, columns[column]) for key, column in TIMINGS.items()}
        result |= {"strategy_time": 0.0, "timestamp": self._timestamp(columns["finished_s"])}
        row = Row(literals, result)
        if not columns["ok"]:
            row.fail(columns["status"], reworded(columns["message"]))
        return row

    def _timestamp(self, finished_s: float) -> str:
        """`finished_s` counts through all runs."""
        for run in self._runs:
            if finished_s <= run["seconds"] or run is self._runs[-1]:
                break
            finished_s -= run["seconds"]
        return str(datetime.datetime.fromtimestamp(run["started"] + finished_s, datetime.timezone.utc))


def environment(device: Mapping[str, Any], results: list[Result], elapsed_ms: float) -> dict[str, Any]:
    totals = {f"total_{key}": sum(result[key] for result in results) for key in [*TIMINGS, "strategy_time"]}
    described = {"device_name": device["model"], "driver_version": device["driver"], "compiler": device["compiler"]}
    if device["arch"].startswith("sm_"):
        described["compute_capability"] = device["arch"].removeprefix("sm_")
    # Compiling overlaps the rest, so the totals can exceed the time that it all took.
    overhead = {"overhead_time": max(0.0, elapsed_ms - sum(totals.values()))}
    return described | {"uuid": device["uuid"], "device_properties": dict(device)} | totals | overhead
