"""The results of a sweep."""

import functools
import html
import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hone import process, store
from hone.errors import HoneError
from hone.problem import temporary_folder

if TYPE_CHECKING:
    import pandas


class Sweep:
    """What a store held when it was loaded. In a notebook it displays as the report."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path: Path = Path(path).absolute()
        """The store."""
        self.summary: dict[str, Any] = json.loads(process.run(["show", str(self.path), "--json"]))
        """All that `hone show --json` says."""
        self._tables = store.read(self.path, ["configurations", "results"])

    @property
    def winners(self) -> list[dict[str, Any]]:
        """One for each device model and workload: its parameters, `time_ms`, metrics, `device` and `provisional`."""
        return [
            best["configuration"]
            | best["workload"]
            | {key: best[key] for key in ("time_ms", "device", "provisional") if key not in best["configuration"]}
            | best["metrics"]
            for best in self.summary["best"]
        ]

    @property
    def best(self) -> dict[str, Any]:
        """The winner, as in `winners`. It is an error if the sweep has none, or several."""
        if len(winners := self.winners) != 1:
            hint = "one for each device model and workload; `winners` lists them" if winners else "as nothing is ok"
            raise HoneError(f"{self.path} has {len(winners)} winners, {hint}")
        return winners[0]

    @functools.cached_property
    def table(self) -> "pandas.DataFrame":
        """A row for each result: its parameters and axes, and then the columns and metrics of the store."""
        import pandas

        results = self._tables["results"]
        configurations = {
            f"parameter_{name}" if name in results else name: column
            for name, column in self._tables["configurations"].items()
        }
        return pandas.DataFrame(configurations | results)

    def __repr__(self) -> str:
        counts = ", ".join(f"{count} {status}" for status, count in self.summary["counts"].items() if count)
        return f"<hone.Sweep {self.path}: {self.summary['state']}, {counts or 'no results'}>"

    def _repr_html_(self) -> str:
        with temporary_folder(1) as folder:
            process.run(["report", str(self.path), "--output", report := f"{folder}/report.html"])
            page = html.escape(Path(report).read_text(encoding="utf-8"))
        # The frame keeps the report's style and script apart from the notebook's.
        return f'<iframe sandbox="allow-scripts" style="width: 100%; height: 48em; border: 0" srcdoc="{page}"></iframe>'


def load(path: str | os.PathLike[str]) -> Sweep:
    """Reads a store, also while its sweep runs, or after it was killed."""
    return Sweep(path)
