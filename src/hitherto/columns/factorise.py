"""Finds a column's distinct values with a hash table on each thread."""

from collections.abc import Callable, Iterator
from copy import copy
from functools import partial
from typing import Any

import numpy as np

from hitherto.columns.columns import Column, Text, take
from hitherto.columns.strings import StringChunk, string_chunks
from hitherto.columns.times import Times
from hitherto.kernels import factorise as kernels
from hitherto.kernels.arrays import Array, Codes, Ints
from hitherto.kernels.threads import in_chunks, thread_count

# The tables are merged on one thread, so more of them would only repeat the work.
_MOST_TABLES = 8
_SHARE_ROWS = 1 << 17
_OPENING_ROWS = 1 << 13
# Narrow integers are widened this many at a time.
_PIECE_ROWS = 1 << 18

# Calls a kernel on a piece of a column, given a row to start from and the kernel's last arguments.
_Run = Callable[..., tuple[int, int]]


def factorise(column: Array | Text | Times) -> tuple[Codes, Ints]:
    """Each row's code, or -1 if it is missing, and each code's first row.

    Codes are given in order of first occurrence, so how the rows are shared out changes nothing.
    """
    n = len(column)
    codes = np.empty(n, np.int32)
    share = -(-n // min(thread_count(), _MOST_TABLES, n // _SHARE_ROWS or 1))
    if n <= share:
        return codes, _Table().number(column, slice(0, n), codes)
    # Where the first rows hold every level, all threads agree on the codes from the start.
    opening = _Table()
    opening.number(column, slice(0, _OPENING_ROWS), codes[:_OPENING_ROWS])
    found = in_chunks(lambda rows: opening.copy().number(column, rows, codes[rows]), n, share)
    if all(len(own) == opening.count for own in found[1:]):
        return codes, found[0]

    firsts = np.concatenate(found)
    merged = np.empty(len(firsts), np.int32)
    firsts = firsts[_Table().number(take(column, firsts), slice(0, len(firsts)), merged)]
    ends = np.cumsum([len(own) for own in found])
    for part, own in enumerate(np.split(merged, ends[:-1])[1:], 1):
        _renumber(codes[part * share : (part + 1) * share], np.append(np.int32(-1), own))
    return codes, firsts


def _renumber(codes: Codes, table: Codes) -> None:
    in_chunks(
        lambda rows: kernels.look_up(codes[rows], -1, table, codes[rows]),
        len(codes),
        2 * _PIECE_ROWS,
    )


class _Table:
    """A hash table that grows. With few levels it is nearly empty, so that they seldom collide."""

    def __init__(self) -> None:
        self.count = 0
        self.hashes = self.firsts = np.empty(0, np.int64)
        self.keys = np.empty((0, 2), np.int64)
        self._grow(1 << 9)
        # The keys point into these.
        self._chunks: list[StringChunk] = []

    def copy(self) -> "_Table":
        twin = copy(self)
        twin._grow(len(self.hashes))
        twin._chunks = list(self._chunks)
        return twin

    def number(self, column: Column, rows: slice, out: Codes) -> Ints:
        """Write these rows' codes, and return the first row of every code so far."""
        done = 0
        for n, run in self._pieces(column, rows):
            start = 0
            while start < n:
                before, own = self.count, out[done : done + n - start]
                ran, self.count = run(start, self.slots, self.hashes, self.firsts, before, own)
                self.firsts[before : self.count] += rows.start + done
                start, done = start + ran, done + ran
                if start < n:
                    self._grow(4 * self.count)
        return self.firsts[: self.count]

    def _pieces(self, column: Column, rows: slice) -> Iterator[tuple[int, _Run]]:
        if isinstance(column, Text):
            for chunk in string_chunks(column.series[rows]):
                self._chunks.append(chunk)
                yield len(chunk.views), partial(self._strings, chunk)
            return
        values = column.ticks if isinstance(column, Times) else column
        assert isinstance(values, np.ndarray)
        real = values.dtype.kind == "f"
        missing = kernels.NAN_MISSING if real else kernels.NEVER_MISSING
        missing = kernels.LEAST_MISSING if isinstance(column, Times) else missing
        for start in range(rows.start, rows.stop, _PIECE_ROWS):
            piece = values[start : min(start + _PIECE_ROWS, rows.stop)]
            words = np.ascontiguousarray(piece, np.float64 if real else np.int64).view(np.int64)
            yield len(words), partial(self._words, words, missing)

    def _words(self, words: Ints, missing: int, start: int, *table: Any) -> tuple[int, int]:
        return kernels.number_words(words[start:], missing, *table)

    def _strings(self, chunk: StringChunk, start: int, *table: Any) -> tuple[int, int]:
        views, buffers, validity, first_bit, _ = chunk
        return kernels.number_strings(
            views[start:], buffers, validity, first_bit + start, self.keys, *table
        )

    def _grow(self, capacity: int) -> None:
        """Move to new arrays, with room for this many codes."""
        self.slots = np.full(capacity * (16 if capacity <= 1 << 13 else 4), -1, np.int32)
        kernels.place_codes(self.hashes[: self.count], self.slots)
        self.hashes, self.firsts, self.keys = (
            _enlarged(known[: self.count], capacity)
            for known in (self.hashes, self.firsts, self.keys)
        )


def _enlarged(known: Ints, capacity: int) -> Ints:
    larger = np.empty((capacity, *known.shape[1:]), np.int64)
    larger[: len(known)] = known
    return larger
