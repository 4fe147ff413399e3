"""Real columns made a chunk at a time."""

from collections.abc import Callable

import numpy as np

from hitherto.core.blocks import Dense
from hitherto.kernels.arrays import Floats
from hitherto.kernels.bitmaps import mark_present
from hitherto.kernels.threads import CHUNK_ROWS, in_chunks


def fill_reals(width: int, n: int, write: Callable[[slice, Floats], None]) -> Dense:
    """`write(rows, out)` fills `out[:, rows]`, whose gaps are then marked while still in cache."""
    out = np.empty((width, n))
    if n <= CHUNK_ROWS:
        write(slice(0, n), out)
        return Dense(out)
    present = np.empty((width, (n + 7) // 8), np.uint8)

    def work(rows: slice) -> None:
        write(rows, out)
        mark_present(out, rows.start, rows.stop, present)

    in_chunks(work, n, CHUNK_ROWS // 4)
    return Dense(out, present)
