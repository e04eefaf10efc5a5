"""A script that only wants times may pass nothing but zeros, which tell no kernel from another. If an argument has no
fill, hone times it as zeros too, but also checks on random values."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from hone import arrays
from hone.errors import HoneError
from hone.kernel_tuner.arguments import ArgumentWriter, is_tunable
from hone.kernel_tuner.kernel import Kernel
from hone.kernel_tuner.outputs import OutputReader


def arrays_to_draw(kernel: Kernel, writer: ArgumentWriter) -> list[int]:
    """If every array is zero, the indices of those that the defaults leave so. The others may have to start at zero, as
    a counter does."""
    indices = [index for index, argument in enumerate(kernel.arguments) if arrays.is_array(argument)]
    if not indices or any(map(is_tunable, kernel.arguments)) or _has_nonzero([kernel.arguments[i] for i in indices]):
        return []
    try:
        outputs, _ = OutputReader(kernel, writer, indices).launch({})
    except HoneError:  # other configurations may run
        return indices
    return [index for index in indices if not _has_nonzero([outputs[index]])]


def drop_fills(problem: dict[str, Any], indices: Sequence[int]) -> None:
    for index in indices:
        problem["KernelSpecification"]["Arguments"][index] |= dict.fromkeys(arrays.fill(Path()))


def _has_nonzero(arguments: Sequence[Any]) -> bool:
    """A look at the arrays' first elements nearly always settles it."""
    given = [arrays.native(argument) for argument in arguments]
    parts = [array[(slice(4),) * array.ndim] for array in given] + given
    return any(np.count_nonzero(arrays.to_host(part)) for part in parts)
