"""Memory for large outputs."""

import math
from pathlib import Path

import numpy as np

from hitherto.errors import PlanError
from hitherto.kernels.arrays import Array, Bytes

_LARGE_BYTES = 1 << 21
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def output_rows(
    width: int, n: int, dtype: np.typing.DTypeLike = np.float64, zeroed: bool = False
) -> Array:
    """Room for `width` columns of `n` rows, or a `PlanError` if the process cannot hold them."""
    allocate = np.zeros if zeroed else np.empty
    if n == 1 or (size := width * n * np.dtype(dtype).itemsize) < _LARGE_BYTES:
        return allocate((width, n), dtype)
    if size > _container_bytes():
        raise too_large(width, n, dtype)
    try:
        return allocate((width, n), dtype)
    except MemoryError:
        raise too_large(width, n, dtype) from None


def too_large(width: int, n: int, dtype: np.typing.DTypeLike = np.float64) -> PlanError:
    """What to raise in place of a `MemoryError` while making so many columns."""
    size = width * n * np.dtype(dtype).itemsize
    return PlanError(
        f"{width:,} columns of {n:,} rows need {size / 2**30:,.1f} GiB, which is more memory than "
        "this process has left. Ask for fewer columns, or work in chunks with ht.stream."
    )


def bitmaps_for(values: Array) -> Bytes:
    """Room to mark which values of each column are present."""
    return np.empty((len(values), (values.shape[1] + 7) // 8), np.uint8)


def _container_bytes() -> float:
    """A container grants any request, and kills the process that then uses more than this."""
    try:
        return int(_CONTAINER_LIMIT.read_text())
    except (OSError, ValueError):  # No container, or "max".
        return math.inf
