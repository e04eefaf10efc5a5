"""Arrays of NumPy, CuPy and PyTorch, as hone's element types and data files."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Anything with a `shape`, a `dtype` and slices, on the host or on a GPU. hone depends on neither CuPy nor PyTorch.
Array = Any

DATASET = "values"
CHUNK_BYTES = 16 << 20

RENAMED = {"float16": "half", "float8_e4m3fn": "e4m3", "float8_e5m2": "e5m2"}
NUMBERS = {"bool", "half", "bfloat16", "e4m3", "e5m2", "float32", "float64", "complex64", "complex128"} | {
    f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)
}
# NumPy itself and HDF5 lack these, so their bits travel.
OPAQUE = {"bfloat16", "e4m3", "e5m2"}


def is_array(value: object) -> bool:
    return hasattr(value, "shape") and hasattr(value, "dtype") and not isinstance(value, np.generic | type)


def native(values: Any) -> Array:
    """An array of CuPy or PyTorch as it is, and anything else as one of NumPy."""
    return values if is_tensor(values) or type(values).__module__.startswith("cupy") else np.asarray(values)


def is_tensor(array: Array) -> bool:
    return hasattr(array, "detach")


def element_type(array: Array) -> dict[str, str | int]:
    """The keys of a problem that describe an element. Records and the like are raw bytes."""
    name = str(getattr(array.dtype, "name", array.dtype)).removeprefix("torch.")
    name = RENAMED.get(name, name)
    if name in NUMBERS:
        return {"Type": name}
    if getattr(array.dtype, "hasobject", False):
        raise TypeError("an array of Python objects cannot be passed to a kernel")
    return {"Type": "custom", "TypeSize": array.dtype.itemsize}


def size(array: Array) -> int:
    return math.prod(array.shape)


def to_host(array: Array) -> NDArray[Any]:
    """The array itself if NumPy can read it where it is, and otherwise a copy."""
    if is_tensor(array):
        import torch

        tensor = array.detach().cpu().resolve_conj().resolve_neg()
        if element_type(tensor)["Type"] in OPAQUE:
            tensor = tensor.view({1: torch.uint8, 2: torch.int16}[tensor.element_size()])
        return np.asarray(tensor)
    array = native(array)
    return np.asarray(array if isinstance(array, np.ndarray) else array.get())


def save(array: Array, path: Path) -> dict[str, str]:
    """Writes the elements in row order, and returns the fill that reads them.

    It goes by slices, so that an array with strides, or on a GPU, is never copied whole into memory.
    A slice of zero bytes is left out, as what is never written reads as zeros. So an empty output costs no disk."""
    import h5py

    if not array.shape or (array.is_contiguous() if is_tensor(array) else array.flags.c_contiguous):
        array = array.reshape(-1)
    rows = max(1, CHUNK_BYTES // max(1, size(array[:1]) * array.dtype.itemsize))
    name = element_type(array)["Type"]
    with h5py.File(path, "w") as file:
        for first in range(0, max(1, len(array)), rows):
            chunk = _storable(np.ascontiguousarray(to_host(array[first : first + rows])), name)
            dataset = file.require_dataset(DATASET, (len(array), *chunk.shape[1:]), chunk.dtype, track_times=False)
            if chunk.view(np.bool_).any():  # of bools, `any` stops at the first that is set
                dataset[first : first + rows] = chunk
    return fill(path)


def fill(path: Path) -> dict[str, str]:
    return {"FillType": "BinaryHDF", "DataSource": str(path), "Dataset": DATASET}


def _storable(chunk: NDArray[Any], name: str | int) -> NDArray[Any]:
    if name == "custom":
        return chunk[..., np.newaxis].view(np.uint8)
    if name in OPAQUE:
        return chunk.view(f"V{chunk.itemsize}")
    return chunk.view(np.uint8) if name == "bool" else chunk
