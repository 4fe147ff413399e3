"""Cuts texts into words as they are written, and numbers the distinct ones."""

import secrets
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from hitherto.core.errors import ColumnError
from hitherto.core.strings import string_chunks
from hitherto.kernels.arrays import Bytes, Codes, Ints
from hitherto.kernels.threads import parallel, thread_count
from hitherto.kernels.words import SLACK, find_words, locate_texts

# New in each process, so that no text can be written to be slow. Results do not depend on it.
SALT = np.uint64(secrets.randbits(64) | 1)
# A token is 32 bits, with one for its sign and one for the start of a sentence.
MAX_TERMS = 2**30
_PIECE_BYTES = 1 << 18
# Each piece finds the common words again, so more pieces soon stop paying.
_MAX_PIECES = 16
_FIRST_ROOM = 1 << 17


class Piece(NamedTuple):
    """Some consecutive texts, which one thread reads."""

    rows: slice
    # For each number in their tokens, the line of `Spellings.lines` that it stands for.
    lines: Codes


class Spellings(NamedTuple):
    # The distinct words, one to a line.
    lines: str
    pieces: list[Piece]
    # As `kernels.bags` takes them, but each piece has its own numbers.
    tokens: Codes
    starts: Ints
    ends: Ints


def find_spellings(texts: pl.Series, kinds: Bytes) -> Spellings:
    addresses, sizes, starts, ends = np.zeros((4, len(texts)), np.int64)
    chunks, row = list(string_chunks(texts)), 0
    for chunk in chunks:
        locate_texts(*chunk[:4], addresses[row:], sizes[row:])
        row += len(chunk.views)

    # A word and what parts it from the next take two bytes at least. Unused room is never touched.
    room = np.zeros(len(texts) + 1, np.int64)
    np.cumsum((sizes + 1) >> 1, out=room[1:])
    tokens, starts[:] = np.empty(room[-1] + 1, np.int32), room[:-1]

    def read(rows: slice) -> tuple[Bytes, int]:
        return _read(addresses[rows], sizes[rows], kinds, tokens, starts[rows], ends[rows])

    cuts = _cut(room)
    found = parallel(read, cuts)
    if len(found) == 1:
        lines, count = found[0]
        pieces = [Piece(cuts[0], np.arange(count, dtype=np.int32))]
    else:
        lines, numbers = _merge([lines for lines, _ in found], kinds)
        own = np.split(numbers, np.cumsum([count for _, count in found]))
        pieces = list(map(Piece, cuts, own))
    return Spellings(str(lines.data, "utf-8"), pieces, tokens, starts, ends)


def _cut(room: Ints) -> list[slice]:
    """Rows of about equal size for each thread."""
    count = 2 * int(room[-1]) // _PIECE_BYTES
    if count < 2:
        return [slice(0, len(room) - 1)]
    count = min(count, thread_count(), _MAX_PIECES)
    inner = room.searchsorted(np.arange(1, count) * room[-1] // count).tolist()
    return [slice(a, b) for a, b in pairwise([0, *inner, len(room) - 1])]


def _merge(lists: list[Bytes], kinds: Bytes) -> tuple[Bytes, Codes]:
    """The distinct words of several lists, and each line's place among them.

    A word on a line of its own is found again as it is, so the lists are just one more text.
    """
    text = np.concatenate(lists)
    tokens = np.empty(len(text) // 2, np.int32)
    address, size, start, end = np.array([[text.ctypes.data], [len(text)], [0], [0]], np.int64)
    lines, _ = _read(address, size, kinds, tokens, start, end)
    return lines, tokens[: end[0]] >> 1


def _read(
    addresses: Ints, sizes: Ints, kinds: Bytes, tokens: Codes, starts: Ints, ends: Ints
) -> tuple[Bytes, int]:
    """Write the texts' tokens; give the lines that these number, and how many there are."""
    total = int(sizes.sum())
    if not total:
        ends[:] = starts
        return np.empty(0, np.uint8), 0
    text = np.empty(sizes.max() + SLACK, np.uint8)
    # Overlapping pairs spell each character twice, and add a line break.
    lines = np.empty(3 * total + SLACK, np.uint8)
    entries = np.empty((min(1 << total.bit_length(), _FIRST_ROOM), 4), np.uint64)
    row = count = 0
    while True:
        table = np.zeros(2 * len(entries), np.int32), entries, count, lines
        done, count = find_words(
            addresses[row:],
            sizes[row:],
            kinds,
            SALT,
            text,
            *table,
            tokens,
            starts[row:],
            ends[row:],
        )
        if (row := row + done) == len(sizes):
            return lines[: sum(entries[count - 1, 2:].tolist()) + 1 if count else 0], count
        check_term_count(4 * count)
        full, entries = entries, np.empty((4 * count, 4), np.uint64)
        entries[:count] = full


def check_term_count(count: int) -> None:
    if count >= MAX_TERMS:
        raise ColumnError(
            f"These texts need room for {count:,} terms; the limit is {MAX_TERMS:,} at a time. "
            "Pass fewer rows at once, or lower ngrams=."
        )
