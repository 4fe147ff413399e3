"""Memory for large outputs.

The system clears each fresh page, which takes as long as a simple step does. So the memory of an
output that is gone serves the next one of its size, as in a stream or a search over models.
"""

import math
import weakref
from pathlib import Path

import numpy as np

from hitherto.errors import PlanError
from hitherto.kernels.arrays import Array, Bytes
from hitherto.kernels.memory import aligned
from hitherto.kernels.threads import in_chunks

MAX_SPARE_BYTES = 1 << 27
_HUGE_PAGE = 1 << 21
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")

# By size in bytes. Each use is one operation on a dict or a list, so threads need no lock.
_spare: dict[int, list[Bytes]] = {}


class Lease:
    """The base of every view of some pages, which are spare once the last view is gone."""

    def __init__(self, pages: Bytes) -> None:
        self.pages, self.__array_interface__ = pages, pages.__array_interface__
        weakref.finalize(self, _give_back, pages).atexit = False


def output_rows(
    width: int, n: int, dtype: np.typing.DTypeLike = np.float64, zeroed: bool = False
) -> Array:
    """Room for `width` columns of `n` rows, on whole huge pages if it is large.

    NumPy's own starts anywhere, and the small pages at its ends cost a millisecond to fault in.
    """
    allocate = np.zeros if zeroed else np.empty
    if n == 1 or (size := width * n * np.dtype(dtype).itemsize) < _HUGE_PAGE:
        return allocate((width, n), dtype)
    whole = size + -size % _HUGE_PAGE
    try:
        pages, stride = _spare[whole].pop(), 1
    except LookupError:
        release_spare()  # Or it would add to the peak.
        if size > _container_bytes():
            raise too_large(width, n, dtype) from None
        try:
            pages = aligned(allocate(whole + _HUGE_PAGE, np.uint8), _HUGE_PAGE)[:whole]
        except MemoryError:
            raise too_large(width, n, dtype) from None
        # Fresh pages are zero, but threads that fill side by side would both wait for each.
        stride = 4096
    if zeroed:
        in_chunks(lambda part: pages[part][::stride].fill(0), size, 2 * _HUGE_PAGE)
    return np.ndarray((width, n), dtype, np.asarray(Lease(pages)))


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


def release_spare() -> None:
    _spare.clear()


def _container_bytes() -> float:
    """A container grants any request, and kills the process that then uses more than this."""
    try:
        return int(_CONTAINER_LIMIT.read_text())
    except (OSError, ValueError):  # No container, or "max".
        return math.inf


def _give_back(pages: Bytes) -> None:
    if (
        len(pages) + sum(size * len(held) for size, held in _spare.copy().items())
        <= MAX_SPARE_BYTES
    ):
        _spare.setdefault(len(pages), []).append(pages)
