"""`cache`: the sweep lives in a folder beside the file, which gets its results in Kernel Tuner's format.

Scripts draw new random arrays in every run, and a store resumes only on the data that its rows were checked on. So the
folder keeps the arrays of the first run. As in Kernel Tuner, deleting the file starts anew."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from hone import process

FOLDER_SUFFIX = ".hone"
STORE = "results.h5"


def cache_file(cache: str | os.PathLike[str]) -> Path:
    return Path(os.fspath(cache).removesuffix(".json") + ".json").absolute()


class Cache:
    def __init__(self, cache: str | os.PathLike[str]) -> None:
        file = cache_file(cache)
        self.folder = file.with_suffix(FOLDER_SUFFIX)
        self.folder.mkdir(exist_ok=True)
        self.store = self.folder / STORE
        stand_in = self.folder / "cache.json"
        has_results = file.exists() and file.stat().st_size > 0
        self.foreign = file if has_results and (stand_in.exists() or not self.store.exists()) else None
        """A cache that this folder's sweep did not write. Its times guide the search, and it is never changed."""
        self.file = stand_in if self.foreign else file
        if not self.foreign:
            stand_in.unlink(missing_ok=True)
        self.resumes = self.file.exists() and self.store.exists()

    @contextlib.contextmanager
    def in_use(self) -> Iterator[None]:
        """The file is there during the sweep, so that a killed one resumes. A first run that fails leaves none."""
        self.file.touch()
        try:
            yield
        except Exception:
            if not self.resumes:
                self.file.unlink()
            raise
        except KeyboardInterrupt:
            self._export()
            raise
        self._export()

    def _export(self) -> None:
        if self.store.exists():
            process.run(["export", str(self.store), *process.options(format="kernel-tuner", output=self.file)])
