"""Finds a column's distinct values with a hash table on each thread."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from hitherto.core.columns import Column, Text, take
from hitherto.core.strings import StringChunk, string_chunks
from hitherto.core.times import Times
from hitherto.kernels import factorise as kernels
from hitherto.kernels.arrays import Array, Codes, Ints
from hitherto.kernels.threads import CHUNK_ROWS, in_chunks, thread_count

# The tables are merged on one thread, so more of them would only repeat the work.
_MOST_TABLES = 8


def factorise(column: Array | Text | Times) -> tuple[Codes, Ints]:
    """Each row's code, or -1 if it is missing, and each code's first row.

    Codes are given in order of first occurrence, so how the rows are shared out changes nothing.
    """
    n = len(column)
    codes = np.empty(n, np.int32)
    share = max(-(-n // min(thread_count(), _MOST_TABLES)), CHUNK_ROWS)
    found = in_chunks(lambda rows: _number(column, rows, codes[rows]), n, share)
    if len(found) == 1:
        return codes, found[0]

    firsts = np.concatenate(found)
    merged = np.empty(len(firsts), np.int32)
    firsts = firsts[_number(take(column, firsts), slice(0, len(firsts)), merged)]
    ends = np.cumsum([len(own) for own in found])
    tables = [np.append(np.int32(-1), own) for own in np.split(merged, ends[:-1])]

    def renumber(rows: slice) -> None:
        if part := rows.start // share:
            kernels.look_up(codes[rows].copy(), -1, tables[part], codes[rows])

    in_chunks(renumber, n, share)
    return codes, firsts


class _Table:
    """A hash table that grows. With few levels it is nearly empty, so that they seldom collide."""

    def __init__(self) -> None:
        self.count = 0
        self.slots = np.full(1 << 13, -1, np.int32)
        self.hashes, self.firsts = np.empty((2, 1 << 9), np.int64)
        self.keys = np.empty((1 << 9, 2), np.int64)

    def number(self, run: Callable[..., tuple[int, int]], first_row: int, out: Codes) -> None:
        """Fill `out`. `run(start, ...)` calls a kernel on the rows from `start`."""
        start = 0
        while True:
            before = self.count
            done, self.count = run(start, self.slots, self.hashes, self.firsts, before, out[start:])
            self.firsts[before : self.count] += first_row + start
            start += done
            if start == len(out):
                return
            self._grow()

    def words(self, words: Ints, missing: int, start: int, *table: Any) -> tuple[int, int]:
        return kernels.number_words(words[start:], missing, *table)

    def strings(self, chunk: StringChunk, start: int, *table: Any) -> tuple[int, int]:
        views, buffers, validity, first_bit, _ = chunk
        return kernels.number_strings(
            views[start:], buffers, validity, first_bit + start, self.keys, *table
        )

    def _grow(self) -> None:
        room = 4 * self.count
        self.slots = np.full(room * (8 if room <= 1 << 13 else 2), -1, np.int32)
        kernels.place_codes(self.hashes, self.slots)
        self.hashes, self.firsts, self.keys = (
            _with_room(known, room) for known in (self.hashes, self.firsts, self.keys)
        )


def _with_room(known: Ints, room: int) -> Ints:
    larger = np.empty((room, *known.shape[1:]), np.int64)
    larger[: len(known)] = known
    return larger


def _number(column: Column, rows: slice, out: Codes) -> Ints:
    """Give these rows codes of their own, and return the first row of each."""
    table, done = _Table(), 0
    if isinstance(column, Text):
        # Held to the end, since the table points into them.
        chunks = list(string_chunks(column.series[rows]))
        for chunk in chunks:
            own = out[done : done + len(chunk.views)]
            table.number(partial(table.strings, chunk), rows.start + done, own)
            done += len(own)
        return table.firsts[: table.count]

    values = column.ticks if isinstance(column, Times) else column
    assert isinstance(values, np.ndarray)
    real = values.dtype.kind == "f"
    missing = kernels.NAN_MISSING if real else kernels.NEVER_MISSING
    missing = kernels.LEAST_MISSING if isinstance(column, Times) else missing
    for done in range(0, len(out), CHUNK_ROWS):
        piece = values[rows][done : done + CHUNK_ROWS]
        words = np.ascontiguousarray(piece, np.float64 if real else np.int64).view(np.int64)
        own = out[done : done + CHUNK_ROWS]
        table.number(partial(table.words, words, missing), rows.start + done, own)
    return table.firsts[: table.count]
