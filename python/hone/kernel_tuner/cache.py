"""`cache`: the sweep lives in a folder beside the file, which gets its results in Kernel Tuner's format.

Scripts draw new random arrays in every run, and a store resumes only on the data that its rows were checked on. So the
folder keeps the arrays of the first run. As in Kernel Tuner, deleting the file starts anew."""

import json
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from hone.kernel_tuner.kernel import Kernel
from hone.kernel_tuner.results import Result

FOLDER_SUFFIX = ".hone"
STORE = "results.h5"


def cache_file(cache: str | os.PathLike[str]) -> Path:
    return Path(os.fspath(cache).removesuffix(".json") + ".json").absolute()


def entry_key(values: Iterable[object]) -> str:
    return ",".join(map(str, values))


def as_json(content: object) -> str:
    return json.dumps(content, default=lambda value: value.tolist() if hasattr(value, "tolist") else str(value))


def identity(kernel: Kernel) -> dict[str, Any]:
    """The members that say which call a cache is for."""
    return {
        "kernel_name": kernel.kernel_name,
        "problem_size": "callable" if callable(kernel.problem_size) else kernel.problem_size,
        "tune_params_keys": list(kernel.parameters.values),
    }


class Cache:
    def __init__(self, cache: str | os.PathLike[str], kernel: Kernel, objectives: Sequence[str]) -> None:
        self.file, self._kernel, self._objectives = cache_file(cache), kernel, objectives
        self.folder = self.file.with_suffix(FOLDER_SUFFIX)
        self.folder.mkdir(parents=True, exist_ok=True)
        self._copy = self.folder / "as-written.json"
        self.resumes = all(path.exists() for path in (self.file, self._copy, self.folder / STORE))

    @property
    def is_foreign(self) -> bool:
        """Whether another program has written to the file. It is then never changed."""
        written = self._copy.read_bytes() if self._copy.exists() else b""
        return self.file.exists() and self.file.read_bytes() not in (written, b"")

    def save(self, results: Sequence[Result], device_name: str) -> None:
        values = {name: list(values.values()) for name, values in self._kernel.parameters.values.items()}
        earlier = json.loads(self._copy.read_text()) if self.resumes else {"tune_params": {}, "cache": {}}
        for name, known in json.loads(as_json(values)).items():
            values[name] += [value for value in earlier["tune_params"].get(name, []) if value not in known]
        content: dict[str, Any] = {
            "device_name": device_name,
            **identity(self._kernel),
            "tune_params": values,
            "objective": self._objectives[0] if len(self._objectives) == 1 else self._objectives,
            "cache": earlier["cache"] | {entry_key(result[name] for name in values): result for result in results},
        }
        # Kernel Tuner adds entries in place of the last two braces, and expects a line break between them.
        text, draft = as_json(content)[:-1] + "\n}", self.folder / "as-written.part"
        for path in self._own_files():
            draft.write_text(text)
            draft.replace(path)

    def discard(self) -> None:
        """The next call starts anew."""
        for path in self._own_files():
            path.unlink(missing_ok=True)

    def _own_files(self) -> list[Path]:
        return [self._copy] if self.is_foreign else [self.file, self._copy]
