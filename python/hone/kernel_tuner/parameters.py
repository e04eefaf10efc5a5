"""The tunable parameters. A script may give them any objects as values, which reach the source as text."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from hone.errors import InputError

# A value as a problem file has it.
Literal = bool | int | float | str
# A value for each parameter, as the script gave it.
Configuration = dict[str, Any]


class Parameters:
    def __init__(self, tune_params: Mapping[str, Iterable[Any]]) -> None:
        self.values: dict[str, dict[Literal, Any]] = {}
        """For each parameter, the script's own object for each of the problem's values."""
        for name, given in tune_params.items():
            if name.startswith(("nvml_", "tegra_")):
                raise InputError(f"tune_params: hone cannot tune {name}, as it never changes a GPU's clocks or limits")
            objects = list(given)
            self.values[name] = dict(zip(_literals(objects), objects, strict=True))

    def objects(self, literals: Mapping[str, Literal]) -> Configuration:
        return {name: values[literals[name]] for name, values in self.values.items()}

    def is_numeric(self, name: str) -> bool:
        return not any(isinstance(literal, str | bool) for literal in self.values[name])


def _literals(objects: list[Any]) -> list[Literal]:
    if all(isinstance(value, bool | np.bool_) for value in objects):
        return [bool(value) for value in objects]
    if all(isinstance(value, int | np.integer) for value in objects):
        return [int(value) for value in objects]
    if all(isinstance(value, float | np.floating) and np.isfinite(value) for value in objects):
        return [float(str(value)) for value in objects]
    # Among floats, 2 must not become 2.0 in the source.
    return [str(value) for value in objects]
