"""Cuts texts into words as they are written, and numbers the distinct ones."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from hitherto.core.strings import string_chunks
from hitherto.kernels.arrays import Bytes, Codes, Ints
from hitherto.kernels.threads import parallel, thread_count
from hitherto.kernels.words import SLACK, find_words, locate_texts
from hitherto.steps.text.lexicon import Lexicon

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
    lines: bytes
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

    def read(rows: slice) -> Lexicon:
        return _read(addresses[rows], sizes[rows], kinds, tokens, starts[rows], ends[rows])

    cuts = _cut(room)
    found = parallel(read, cuts)
    if len(found) == 1:
        lexicon, own = found[0], [np.arange(found[0].count, dtype=np.int32)]
    else:
        lexicon, numbers = Lexicon.of(b"".join(each.lines for each in found))
        own = np.split(numbers, np.cumsum([each.count for each in found]))
    return Spellings(lexicon.lines, list(map(Piece, cuts, own)), tokens, starts, ends)


def _cut(room: Ints) -> list[slice]:
    """Rows of about equal size for each thread."""
    count = 2 * int(room[-1]) // _PIECE_BYTES
    if count < 2:
        return [slice(0, len(room) - 1)]
    count = min(count, thread_count(), _MAX_PIECES)
    inner = room.searchsorted(np.arange(1, count) * room[-1] // count).tolist()
    return [slice(a, b) for a, b in pairwise([0, *inner, len(room) - 1])]


def _read(
    addresses: Ints, sizes: Ints, kinds: Bytes, tokens: Codes, starts: Ints, ends: Ints
) -> Lexicon:
    """Write the texts' tokens, and give the spellings that these number."""
    total, row = int(sizes.sum()), 0
    text = np.empty(sizes.max(initial=0) + SLACK, np.uint8)
    # Overlapping pairs spell each character twice, and add a line break.
    lexicon = Lexicon(min(total, _FIRST_ROOM), 3 * total)
    while row < len(sizes):
        rest = addresses[row:], sizes[row:], kinds, text, tokens, starts[row:], ends[row:]
        done, lexicon.count = find_words(*rest + lexicon.table)
        if (row := row + done) < len(sizes):
            lexicon = lexicon.grown()
    return lexicon
