"""The bytes of a Polars string series, where they lie, in a form that kernels can read."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from hitherto.kernels.arrays import Bytes, Ints

# Chunks that are shorter than this on average cost more to visit than to join.
_LEAST_CHUNK_ROWS = 4096


class StringChunk(NamedTuple):
    """Consecutive strings in Arrow's view layout. `kernels.memory.locate_string` reads one."""

    # Two words a row: the length and first bytes, then the rest or where to find them.
    views: Ints
    # The address of each buffer of long strings.
    buffers: Ints
    # Row `i` is present if bit `first_bit + i` is set. Empty if all rows are.
    validity: Bytes
    first_bit: int
    # The addresses are good for as long as this, or the series, is held.
    owner: Any


def string_chunks(series: pl.Series) -> Iterator[StringChunk]:
    """A string series, chunk by chunk, with no copy of its text.

    >>> [chunk.views[:, 0].astype("int32").tolist() for chunk in string_chunks(pl.Series(["abc"]))]
    [[3]]
    """
    import nanoarrow

    if (series.n_chunks() - 1) * _LEAST_CHUNK_ROWS > len(series):
        series = series.rechunk()
    for array in nanoarrow.c_array_stream(series):
        assert array.schema.format == "vu"
        if not array.length:
            continue
        view, start = array.view(), array.offset
        views = np.frombuffer(view.buffer(1), np.int64).reshape(-1, 2)[start : start + array.length]
        validity = np.frombuffer(view.buffer(0) if array.null_count else b"", np.uint8)
        yield StringChunk(views, np.array(array.buffers[2:-1], np.int64), validity, start, array)
