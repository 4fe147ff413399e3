"""Cuts texts into words as they are written, and looks at each distinct one once."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from hitherto.columns.strings import StringChunk, string_chunks
from hitherto.kernels.arrays import Bytes, Codes
from hitherto.kernels.bags import renumber
from hitherto.kernels.words import SLACK, find_words, measure_texts
from hitherto.steps.text.corpus import PIECE_CAPACITY, Piece, Share, Slab, gone_through
from hitherto.steps.text.lexicon import Lexicon

_FIRST_CAPACITY = 1 << 16
# Room for a token is two bytes of text, which overlapping pairs spell twice, with line breaks.
_BYTES_A_TOKEN = 6


class Stretch(NamedTuple):
    """The texts of one piece."""

    rows: slice
    texts: StringChunk
    capacity: int
    longest: int


def cut(texts: pl.Series) -> Iterator[Stretch]:
    row = 0
    for views, buffers, validity, first_bit, owner in string_chunks(texts):
        while len(views):
            n, capacity, longest = measure_texts(
                views, buffers, validity, first_bit, PIECE_CAPACITY
            )
            own = StringChunk(views[:n], buffers, validity, first_bit, owner)
            yield Stretch(slice(row, row + n), own, capacity, longest)
            views, first_bit, row = views[n:], first_bit + n, row + n


def first_capacity(stretches: Sequence[Stretch]) -> int:
    """How many distinct words to expect."""
    return min(sum(stretch.capacity for stretch in stretches), _FIRST_CAPACITY)


def find_tokens(
    stretches: Sequence[Stretch], kinds: Bytes, number: Callable[[bytes], Codes], hold: bool
) -> Share:
    """`number` is given each spelling once, and says which term it is, or -1 to leave it out."""
    total = sum(stretch.capacity + 1 for stretch in stretches)
    spellings = Lexicon(first_capacity(stretches), 2 * _BYTES_A_TOKEN * min(total, PIECE_CAPACITY))

    def pieces() -> Iterator[Piece]:
        slab = Slab(total if hold else 0)
        for rows, texts, capacity, longest in stretches:
            piece, text = slab.piece(rows, capacity), np.empty(longest + SLACK, np.uint8)
            given, known = (*texts[:4], kinds, text, piece.tokens, piece.ends), spellings.count
            spellings.reserve(0, _BYTES_A_TOKEN * capacity)
            while (count := find_words(*given + spellings.table)) < 0:
                spellings.count = len(spellings.meanings)
                spellings.reserve(1, _BYTES_A_TOKEN * capacity)
            spellings.count = count
            if count > known:
                spellings.meanings[known:count] = number(spellings.lines(known))
            renumber(piece.tokens, piece.ends, spellings.meanings)
            yield piece

    return gone_through(pieces, hold)
