"""What `tune_kernel` and `run_kernel` have in common: a kernel with its launch and its arguments."""

import dataclasses
import functools
import inspect
import math
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from hone.errors import InputError
from hone.kernel_tuner.arguments import ArgumentWriter
from hone.kernel_tuner.expressions import Function, as_function, translate
from hone.kernel_tuner.parameters import Configuration, Parameters
from hone.kernel_tuner.source import KernelSource, Source

Size = int | np.integer[Any] | str | Function
Sizes = Size | Iterable[Size]
Restriction = str | Callable[..., Any]

BLOCK_NAMES = ["block_size_x", "block_size_y", "block_size_z"]
DEFAULT_BLOCK = [256, 1, 1]
# Kernel Tuner leaves larger blocks out of the space. An OpenCL device has a limit of its own.
MOST_BLOCK_THREADS = 1024
NVCC_AS_HOST_COMPILER = " -x cu -forward-unknown-to-host-compiler"


@dataclasses.dataclass
class Kernel:
    """The fields are the arguments of `tune_kernel` with those names."""

    kernel_name: str
    kernel_source: KernelSource
    problem_size: Sizes
    arguments: Sequence[Any]
    grid_div_x: Sizes | None
    grid_div_y: Sizes | None
    grid_div_z: Sizes | None
    lang: str | None
    device: int | None
    platform: int | None
    smem_args: Mapping[str, Size] | None
    cmem_args: Mapping[str, Any] | None
    texmem_args: Mapping[str, Any] | None
    compiler: str | None
    compiler_options: Sequence[str] | None
    defines: Mapping[str, Any] | None
    block_size_names: Sequence[str] | None
    parameters: Parameters
    restrictions: Restriction | Iterable[Restriction] | None

    @classmethod
    def from_call(cls, call: Mapping[str, Any], tune_params: Mapping[str, Iterable[Any]]) -> "Kernel":
        """`call` has the arguments by their names."""
        given: dict[str, Any] = {"restrictions": None, **call, "parameters": Parameters(tune_params)}
        return cls(**{field.name: given[field.name] for field in dataclasses.fields(cls)})

    def __post_init__(self) -> None:
        if self.texmem_args:
            raise InputError("texmem_args: hone has no textures; pass the data as an array")
        if others := set(self.smem_args or {}) - {"size"}:
            raise InputError(f"smem_args: hone takes only 'size', and not {others.pop()!r}")
        if not isinstance(self.arguments, list | tuple):
            raise InputError("arguments: it must be a list")
        in_any_case = {name.lower(): name for name in self.parameters.values}
        named = list(self.block_size_names or [])
        self.block_names = named + [in_any_case.get(name, name) for name in BLOCK_NAMES[len(named) :]]

    def problem(self, writer: ArgumentWriter) -> dict[str, Any]:
        """Its source and data files go into the writer's folder."""
        conditions, written = list(self.conditions), self.source.write(writer.folder)
        block = [name if name in self.parameters.values else size for name, size in self._block()]
        if self.source.language != "OpenCL" and any(
            len(self.parameters.values.get(name, ())) > 1 for name in self.block_names
        ):
            conditions.append(f"{' * '.join(map(str, block))} <= {MOST_BLOCK_THREADS}")
        specification = {
            "KernelFile": written.path,
            "KernelName": self.kernel_name,
            "Language": self.source.language,
            "CompilerOptions": [*(self.compiler_options or []), *written.options],
            "Defines": self._defines() | written.defines,
            "LocalSize": block,
            "GlobalSize": self.grid,
            "GlobalSizeType": "CUDA",
            "Arguments": writer.arguments(self.arguments, self.cmem_args or {}),
        }
        if self.smem_args:
            size = self.smem_args["size"]
            specification["SharedMemory"] = self._translate(lambda p: _product(size, p), "smem_args")
        if self.source.language == "C++":
            specification["ReturnsTime"] = True
        return {"ConfigurationSpace": self.space(conditions), "KernelSpecification": specification}

    def space(self, conditions: list[str]) -> dict[str, Any]:
        parameters = [
            {"Name": name, "Values": list(values), "Macro": self._is_macro(name)}
            | ({"Type": "string"} if any(isinstance(value, str) for value in values) else {})
            for name, values in self.parameters.values.items()
        ]
        return {"TuningParameters": parameters, "Conditions": conditions}

    @functools.cached_property
    def source(self) -> Source:
        return Source(self.kernel_source, self.lang, self.parameters, self.conditions)

    @functools.cached_property
    def grid(self) -> list[str]:
        """An expression for the blocks along each axis."""
        return [self._blocks(axis) for axis in range(3)]

    @functools.cached_property
    def conditions(self) -> list[str]:
        given = self.restrictions or []
        listed = [given] if isinstance(given, str) or callable(given) else given
        return [self._translate(self._predicate(one), f"restrictions[{index}]") for index, one in enumerate(listed)]

    def environment(self) -> dict[str, str]:
        """The variables by which the program learns the device and the compiler."""
        language = self.source.language
        if language == "C++":
            compiler = self.compiler or ("nvcc" if self.source.has_cuda else None)
            return {"CXX": compiler + NVCC_AS_HOST_COMPILER * compiler.endswith("nvcc")} if compiler else {}
        if language == "OpenCL":
            is_chosen = self.platform is not None or self.device is not None
            return {"HONE_OPENCL_DEVICE": f"{self.platform or 0}:{self.device or 0}"} if is_chosen else {}
        if not self.device:
            return {}
        variables = ["CUDA_VISIBLE_DEVICES"] + ["ROCR_VISIBLE_DEVICES"] * (language == "HIP")
        return {variable: _visible_device(variable, self.device) for variable in variables}

    def block_threads(self, configuration: Configuration) -> int:
        return math.prod(int(configuration.get(name, size)) for name, size in self._block())

    def _block(self) -> list[tuple[str, int]]:
        return list(zip(self.block_names, DEFAULT_BLOCK, strict=False))

    def _translate(self, function: Function, place: str) -> str:
        return translate(function, self.parameters, place)

    def _blocks(self, axis: int) -> str:
        def blocks(p: Configuration) -> Any:
            given: Any = self.problem_size(p) if callable(self.problem_size) else self.problem_size
            sizes = [*(given if _is_list(given) else [given]), 1, 1]
            divisors = [self.grid_div_x, self.grid_div_y, self.grid_div_z][axis]
            divisor = p.get(self.block_names[axis], 1) if divisors is None else _product(divisors, p)
            return math.ceil(_product(sizes[axis], p) / divisor)

        return self._translate(blocks, f"problem_size or grid_div_{'xyz'[axis]}")

    def _predicate(self, restriction: Restriction) -> Function:
        """A function takes the configuration, or else parameters by their names."""
        names = list(self.parameters.values)
        if hasattr(restriction, "preProcess"):  # a Constraint of python-constraint, which is on all parameters
            constraint: Any = restriction
            domains = {name: list(values.values()) for name, values in self.parameters.values.items()}
            constraint.preProcess(
                names, domains, [(constraint, names)], {name: [(constraint, names)] for name in names}
            )
            return lambda p: bool(constraint(names, domains, dict(p)))
        function: Callable[..., Any] = as_function(restriction)
        formals = inspect.signature(function).parameters
        if all(name in names or formal.default is not formal.empty for name, formal in formals.items()):
            return lambda p: bool(function(**{name: p[name] for name in formals if name in names}))
        return lambda p: bool(function(p))

    def _is_macro(self, name: str) -> bool:
        return self.defines is None or self.defines.get(name) == name

    def _defines(self) -> dict[str, str]:
        def text(value: Any) -> Function:
            def substituted(p: Configuration) -> str:
                return re.sub(r"\w+", lambda word: str(p[word[0]]) if word[0] in p else word[0], str(value))

            return lambda p: str(value(p) if callable(value) else substituted(p)).replace("\n", " ")

        return {
            name: self._translate(text(value), f"defines[{name!r}]")
            for name, value in (self.defines or {}).items()
            if not (name in self.parameters.values and self._is_macro(name))
        }


def _is_list(sizes: object) -> bool:
    return hasattr(sizes, "__iter__") and type(sizes) is not str


def _product(sizes: Any, p: Configuration) -> Any:
    if _is_list(sizes):
        return math.prod(_product(size, p) for size in sizes)
    if type(sizes) is str:
        return as_function(f"int({sizes})")(p)
    return sizes(p) if callable(sizes) else sizes


def _visible_device(variable: str, device: int) -> str:
    if variable not in os.environ:
        return str(device)
    visible = os.environ[variable].split(",")
    if not 0 <= device < len(visible):
        raise InputError(f"device is {device}, but {variable} is {os.environ[variable]}")
    return visible[device]
