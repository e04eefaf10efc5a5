"""The first kernel of a reduction writes one value for each block. If the grid is tuned, its configurations then agree
only on the sum of those values, and a script has no way to say so."""

import math

import numpy as np

from hone import arrays
from hone.errors import HoneError
from hone.kernel_tuner.arguments import ArgumentWriter
from hone.kernel_tuner.expressions import evaluator
from hone.kernel_tuner.kernel import Kernel
from hone.kernel_tuner.outputs import OutputReader


def has_value_for_each_block(kernel: Kernel, writer: ArgumentWriter, index: int) -> bool:
    """Whether the defaults change only the first elements of this argument, one for each block of a tuned grid."""
    given = kernel.arguments[index]
    if not arrays.is_array(given) or all(blocks.isdigit() for blocks in kernel.grid):
        return False
    try:
        outputs, literals = OutputReader(kernel, writer, [index]).launch({})
    except HoneError:
        return False
    changed = np.flatnonzero(arrays.to_host(outputs[index]) != arrays.to_host(given))
    blocks = math.prod(evaluator(text)(literals) for text in kernel.grid)
    # Some sums may be the zero that was there before.
    return bool(kernel.block_threads(literals) > 1 and len(changed) > blocks / 2 and changed[-1] < blocks)
