"""Reads the tables of a store, whose format is in docs/store.md."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hone import process
from hone.problem import temporary_folder

Table = dict[str, NDArray[Any]]


def read(store: Path, names: Iterable[str]) -> dict[str, Table]:
    """Each table's columns, with text as strings. The rows that are still in the store's journal are among them."""
    if not Path(f"{store.resolve()}.journal").exists():
        return _read_file(store, names)
    with temporary_folder(1) as folder:
        process.run(["merge", str(store), "--output", whole := f"{folder}/whole.h5"])
        return _read_file(Path(whole), names)


def rows(table: Table) -> list[dict[str, Any]]:
    """The table by rows, with Python's own numbers."""
    columns = [column.tolist() for column in table.values()]
    return [dict(zip(table, row, strict=True)) for row in zip(*columns, strict=True)]


def _read_file(store: Path, names: Iterable[str]) -> dict[str, Table]:
    import h5py

    with h5py.File(store, "r", locking=False) as file:
        tables = {name: file[name][:] for name in names}
    return {name: {field: _decoded(table[field]) for field in table.dtype.names} for name, table in tables.items()}


def _decoded(column: NDArray[Any]) -> NDArray[Any]:
    if column.dtype.kind != "S":
        return column
    texts = column.tolist()
    decoded = {text: text.decode() for text in set(texts)}
    return np.array([decoded[text] for text in texts], dtype=object)
