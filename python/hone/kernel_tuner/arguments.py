"""`arguments`, `cmem_args` and `answer`, as the arguments and the expected outputs of a problem."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from hone import arrays
from hone.arrays import Array
from hone.errors import InputError
from hone.kernel_tuner.parameters import Parameters

Entry = dict[str, Any]

# That of numpy.allclose, by which Kernel Tuner compares.
RELATIVE_TOLERANCE = 1e-5


def name(index: int) -> str:
    return f"arguments[{index}]"


def is_tunable(argument: object) -> bool:
    """Kernel Tuner's `Tunable` has an array for each value of a parameter."""
    return hasattr(argument, "select_for_configuration")


def are_all_zero(arguments: Sequence[Any]) -> bool:
    """Whether every array is. A look at their first elements nearly always settles it."""
    given = [arrays.native(argument) for argument in arguments if arrays.is_array(argument)]
    parts = [array[(slice(4),) * array.ndim] for array in given] + given
    return not any(map(is_tunable, arguments)) and not any(np.count_nonzero(arrays.to_host(part)) for part in parts)


def is_transposed(array: Array) -> bool:
    """A kernel sees an array as it lies in memory, so that of a Fortran-ordered one is its transpose."""
    if arrays.is_tensor(array):
        return not array.is_contiguous() and transposed(array).is_contiguous()
    return bool(array.flags.f_contiguous and not array.flags.c_contiguous)


def transposed(array: Array) -> Array:
    return array.permute(*reversed(range(array.ndim))) if arrays.is_tensor(array) else array.T


class ArgumentWriter:
    def __init__(self, parameters: Parameters, folder: Path, *, keeps_files: bool = False) -> None:
        """With `keeps_files`, an array that the folder already has with the same type and size is not written again."""
        self.parameters, self.folder, self.keeps_files = parameters, folder, keeps_files

    def arguments(self, arguments: Sequence[Any], cmem_args: Mapping[str, Any]) -> list[Entry]:
        """Nothing tells inputs from outputs, so every array is one that the kernel may change."""
        entries = [{"Name": name(index)} | self._argument(index, argument) for index, argument in enumerate(arguments)]
        for index, (symbol, value) in enumerate(cmem_args.items()):
            array = arrays.native(value)
            entries.append({"Name": symbol, "MemoryType": "Symbol"} | self._vector(array, f"constant{index}"))
        return entries

    def answers(self, answer: Sequence[Any], arguments: Sequence[Any]) -> list[Entry]:
        entries = []
        for index, (expected, argument) in enumerate(zip(answer, arguments, strict=True)):
            if expected is not None and isinstance(argument, np.generic):
                is_near = argument.dtype.kind in "fc" and np.allclose(argument, expected, RELATIVE_TOLERANCE, atol=0)
                if not (is_near or np.array_equal(expected, argument)):
                    raise InputError(f"answer[{index}] is not {name(index)}, and a kernel cannot change a scalar")
            elif expected is not None and arrays.size(array := self._array(index, argument)):
                entries.append({"TargetName": name(index)} | self._answer(index, expected, array))
        return entries

    def _argument(self, index: int, argument: Any) -> Entry:
        if isinstance(argument, np.generic):
            # A problem's integers end at 2**63, and the kernel gets the same bits.
            argument = argument.view(np.int64) if argument.dtype == np.uint64 else argument
            described = arrays.element_type(argument)
            return described | {"FillValue": list(argument.tobytes()) if "TypeSize" in described else argument}
        if not arrays.size(array := self._array(index, argument)):
            return {"Type": "uint64", "FillValue": 0}  # a null pointer
        vector = self._vector(array, f"argument{index}")
        return vector | {"Type": argument.param_key} if is_tunable(argument) else vector

    def _array(self, index: int, argument: Any) -> Array:
        """For a TunablePrecision, the data in its widest type. hone rounds them to each of the others."""
        if type(argument).__name__ == "TunablePrecision" and argument.param_key in self.parameters.values:
            choices = [argument[value] for value in self.parameters.values[argument.param_key].values()]
            argument = max(choices, key=lambda array: array.dtype.itemsize)
        if not arrays.is_array(argument):
            raise InputError(
                f"{name(index)}: hone cannot take a {type(argument).__name__} here. It takes arrays of NumPy, CuPy or "
                "PyTorch, a TunablePrecision of an array by a parameter's name, and scalars such as numpy.int32(5)"
            )
        return arrays.native(argument)

    def _vector(self, array: Array, stem: str) -> Entry:
        fill = self._save(transposed(array) if is_transposed(array) else array, stem)
        return arrays.element_type(array) | {"Size": arrays.size(array)} | fill

    def _answer(self, index: int, expected: Any, argument: Array) -> Entry:
        expected = arrays.native(expected)
        if (found := arrays.size(expected)) != arrays.size(argument):
            raise InputError(
                f"answer[{index}] has {found} elements, but {name(index)} has {arrays.size(argument)}; "
                "to compare them in another way, pass a function as `verify`"
            )
        kind = str(arrays.element_type(argument)["Type"])
        if ("int" in kind or kind == "bool") and arrays.element_type(expected)["Type"] != kind:
            expected = _as_integers(arrays.to_host(expected), kind, f"answer[{index}]")
        if is_transposed(argument):
            expected = transposed(expected.reshape(tuple(argument.shape)))
        return self._save(expected, f"answer{index}")

    def _save(self, array: Array, stem: str) -> Entry:
        path = self.folder / f"{stem}.{arrays.element_type(array)['Type']}.{arrays.size(array)}.h5"
        if not (self.keeps_files and path.exists()):
            arrays.save(array, partial := path.with_suffix(".part"))
            os.replace(partial, path)
        return arrays.fill(path)


def _as_integers(values: Array, kind: str, place: str) -> Array:
    with np.errstate(invalid="ignore"):
        integers = (np.rint(values) if values.dtype.kind == "f" else values).astype(kind)
    if not np.allclose(values, integers, rtol=0, atol=1e-3):
        raise InputError(f"{place} has values that are no {kind}; round them, or pass a function as `verify`")
    return integers


def vectors(entries: list[Entry]) -> list[Entry]:
    return [entry for entry in entries if "Size" in entry and "MemoryType" not in entry]


def set_checks(entries: list[Entry], answers: list[Entry], atol: float, checks: Mapping[int, Any]) -> None:
    """With an answer, the arrays that it leaves out are not compared. Without one, the vote compares all."""
    answered = {answer["TargetName"] for answer in answers}
    for entry in vectors(entries):
        if entry["Name"] in answered and entry["Type"] not in ("custom", "bool"):
            entry["Check"] = {"Absolute": atol, "Relative": RELATIVE_TOLERANCE}
        elif answered and entry["Name"] not in answered:
            entry["Check"] = False
    by_name = {entry["Name"]: entry for entry in entries}
    for index, check in checks.items():
        if name(index) not in by_name:
            raise InputError(f"checks: {index!r} is not the index of an argument")
        if "Size" in (entry := by_name[name(index)]):
            entry["Check"] = (entry.get("Check") or {}) | check if isinstance(check, dict) else check
