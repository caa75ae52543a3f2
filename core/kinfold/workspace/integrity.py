"""Checks of a workspace's tables. A workspace is untrusted input."""

import numpy as np

from kinfold.model import FloatArray, IntArray


class CorruptWorkspaceError(ValueError):
    """The message is a clause that names the invalid part of the file."""


def check_integrity(condition: object, message: str) -> None:
    if not condition:
        raise CorruptWorkspaceError(message)


def check_indices(indices: IntArray, size: int, name: str) -> IntArray:
    """Return `indices` as int32 if all are in range(size). Kernels do not check bounds."""
    is_in_range = (indices >= 0) & (indices < size)
    check_integrity(is_in_range.all(), f"an index into the {size:,} {name} is out of range")
    return indices.astype(np.int32)


def check_range(values: FloatArray, low: float, high: float, name: str) -> FloatArray:
    check_integrity(((values >= low) & (values <= high)).all(), f"some {name} are out of range")
    return values
