"""The outputs of one launch, for `run_kernel`, `verify` and observers of outputs."""

import functools
import json
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from hone import arrays, process
from hone.arrays import Array
from hone.kernel_tuner import arguments, messages
from hone.kernel_tuner.kernel import Kernel
from hone.kernel_tuner.parameters import Literal


def launch(
    kernel: Kernel,
    problem: Path,
    literals: Mapping[str, Literal],
    wanted: Iterable[int],
    *,
    quiet: bool = True,
) -> list[Any]:
    """The arguments after the launch, on the host. Those whose index is not `wanted` are None."""
    import h5py

    configuration = kernel.parameters.objects(literals)
    settings = [f"{name}={value if isinstance(value, str) else json.dumps(value)}" for name, value in literals.items()]
    outputs: list[Any] = [None] * len(kernel.arguments)
    with tempfile.TemporaryDirectory(prefix="hone-") as folder:
        options = process.options(once=True, json=True, dump=f"{folder}/dump.h5", set=settings)
        reword = functools.partial(messages.for_script, problem=problem)
        process.run(["run", str(problem), *options], environment=kernel.environment(), quiet=quiet, reword=reword)
        with h5py.File(f"{folder}/dump.h5", "r", locking=False) as dump:
            for index in wanted:
                given = kernel.arguments[index]
                given = given.select_for_configuration(configuration) if arguments.is_tunable(given) else given
                is_array = arrays.is_array(given)
                outputs[index] = _like(given, dump["outputs"][arguments.name(index)][...]) if is_array else given
    return outputs


def _like(given: Array, values: np.ndarray[Any, Any]) -> Array:
    """With the type, shape and order of the argument. As in Kernel Tuner, that of CuPy becomes one of NumPy."""
    if arguments.is_transposed(given):
        return arguments.transposed(_like(arguments.transposed(given), values))
    if arrays.is_tensor(given):
        import torch

        return torch.from_numpy(values).to(given.dtype).reshape(given.shape)
    is_raw = "TypeSize" in arrays.element_type(given)
    return (values.view(given.dtype) if is_raw else values.astype(given.dtype, copy=False)).reshape(given.shape)
