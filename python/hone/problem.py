"""Writes a problem that is given as a dictionary into a folder."""

import contextlib
import json
import os
import re
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from hone import arrays
from hone.errors import InputError

Problem = Mapping[str, Any]

# What may stand before a path in an item of CompilerOptions.
PATH_OPTION = re.compile(r"((?:-I|-L|-iquote|-isystem|-include|--include-path=|--pre-include=)\s*|)([^-].*)")


@contextlib.contextmanager
def temporary_folder(ranks: int | None) -> Iterator[Path]:
    """A folder that all ranks can read. Under Slurm they may be on other nodes, which share the working folder."""
    is_shared = ranks != 1 and "SLURM_JOB_ID" in os.environ
    with tempfile.TemporaryDirectory(prefix="hone-", dir=Path.cwd() if is_shared else None) as folder:
        yield Path(folder)


def write(problem: Problem, path: Path) -> Path:
    """Arrays become data files beside it. Paths in it start in the working folder."""
    path.write_text(json.dumps(_plain(problem, path.with_suffix("")), indent=1, ensure_ascii=False), encoding="utf-8")
    return path


def _plain(value: object, place: Path) -> object:
    """The value as JSON has it. `place` is the name for a data file, and tells where in the problem the value is."""
    if isinstance(value, Mapping):
        members = _with_paths_from(place.parent, _with_saved_array(dict(value), place))
        return {key: _plain(member, Path(f"{place}.{key}")) for key, member in members.items()}
    if isinstance(value, list | tuple | range):
        return [_plain(item, Path(f"{place}.{index}")) for index, item in enumerate(value)]
    if isinstance(value, np.generic) or arrays.is_array(value):
        return _plain(arrays.to_host(value).tolist(), place)
    if isinstance(value, complex):
        return _plain([value.real, value.imag], place)
    if isinstance(value, float) and not np.isfinite(value):
        return f"float('{value}')"
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if value is None or isinstance(value, str | int | float):
        return value
    raise InputError(f"{place.name.partition('.')[2]}: a {type(value).__name__} cannot be part of a problem")


def _with_saved_array(members: dict[str, Any], place: Path) -> dict[str, Any]:
    """An array as a fill also gives an argument its type and size unless it has them, and a NumPy number its type."""
    key = "FillValue" if "FillValue" in members else "DataSource"
    if isinstance(members.get(key), np.generic) and "TargetName" not in members:
        return arrays.element_type(members[key]) | members
    if not arrays.is_array(members.get(key)) or not members[key].shape or members.get("MemoryType") == "Scalar":
        return members
    array = arrays.native(members.pop(key))
    implied = {} if "TargetName" in members else {"Size": arrays.size(array)}
    if implied and "Type" not in members:
        members |= arrays.element_type(array)
    return implied | members | arrays.save(array, Path(f"{place}.h5"))


def _with_paths_from(folder: Path, members: dict[str, Any]) -> dict[str, Any]:
    """A store knows a file by its name, so that of a file in the folder, which may be temporary, is relative."""
    is_file = str(members.get("FillType")).lower().startswith("binary")
    for key in ["KernelFile", "DataSource"] if is_file else ["KernelFile"]:
        if isinstance(members.get(key), str | os.PathLike):
            members[key] = os.path.join(Path.cwd(), members[key]).removeprefix(f"{folder}/")
    if isinstance(members.get("CompilerOptions"), list | tuple):
        members["CompilerOptions"] = [_with_absolute_path(option) for option in members["CompilerOptions"]]
    return members


def _with_absolute_path(option: object) -> object:
    parts = PATH_OPTION.fullmatch(str(option))
    return parts[1] + os.path.join(Path.cwd(), parts[2]) if parts and os.path.exists(parts[2]) else option
