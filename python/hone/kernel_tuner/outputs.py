"""The outputs of one launch, for `run_kernel`, `verify` and observers of outputs."""

import functools
import json
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from hone import arrays, process
from hone.arrays import Array
from hone.kernel_tuner import arguments, messages
from hone.kernel_tuner.arguments import ArgumentWriter
from hone.kernel_tuner.kernel import Kernel
from hone.kernel_tuner.parameters import Literal
from hone.problem import temporary_folder, write


def run_one(
    kernel: Kernel,
    problem: Path,
    literals: Mapping[str, Literal],
    *,
    quiet: bool = True,
    meanwhile: process.Task | None = None,
    **options: object,
) -> dict[str, Literal]:
    """`hone run`. It returns the configuration, in which a parameter that `literals` leaves out has its default."""
    settings = [f"{name}={value if isinstance(value, str) else json.dumps(value)}" for name, value in literals.items()]
    words = ["run", str(problem), *process.options(json=True, set=settings, **options)]
    reword = functools.partial(messages.for_script, problem=problem)
    said = process.run(words, environment=kernel.environment(), quiet=quiet, reword=reword, meanwhile=meanwhile)
    return dict(json.loads(said)["configuration"])


class OutputReader:
    def __init__(self, kernel: Kernel, writer: ArgumentWriter, wanted: Collection[int]) -> None:
        """`wanted` has the indices of the arguments to read."""
        self._kernel, self._wanted = kernel, wanted
        problem = kernel.problem(writer)
        problem["KernelSpecification"].pop("ReturnsTime", None)
        for index, entry in enumerate(problem["KernelSpecification"]["Arguments"]):
            if index not in wanted and "Size" in entry:
                entry["AccessType"] = "ReadOnly"  # so that it is not dumped
        self._problem = write(problem, writer.folder / "one-launch.json")

    def launch(
        self, literals: Mapping[str, Literal], *, quiet: bool = True, meanwhile: process.Task | None = None
    ) -> tuple[list[Any], dict[str, Literal]]:
        """The arguments after the launch, on the host, or None if they are not wanted. Also the configuration."""
        import h5py

        outputs: list[Any] = [None] * len(self._kernel.arguments)
        with temporary_folder(1) as folder:
            used = run_one(
                self._kernel, self._problem, literals, quiet=quiet, meanwhile=meanwhile, once=True, dump=f"{folder}/h5"
            )
            with h5py.File(f"{folder}/h5", "r", locking=False) as dump:
                for index in self._wanted:
                    given = self._kernel.arguments[index]
                    if arguments.is_tunable(given):
                        given = given.select_for_configuration(self._kernel.parameters.objects(used))
                    values = dump.get(f"outputs/{arguments.name(index)}")
                    outputs[index] = given if values is None else _like(given, values[...])
        return outputs, used


def _like(given: Array, values: NDArray[Any]) -> Array:
    """With the type, shape and order of the argument. As in Kernel Tuner, that of CuPy becomes one of NumPy."""
    if arguments.is_transposed(given):
        return arguments.transposed(_like(arguments.transposed(given), values))
    if arrays.is_tensor(given):
        import torch

        return torch.from_numpy(values).to(given.dtype).reshape(given.shape)
    is_raw = "TypeSize" in arrays.element_type(given)
    return (values.view(given.dtype) if is_raw else values.astype(given.dtype, copy=False)).reshape(given.shape)
