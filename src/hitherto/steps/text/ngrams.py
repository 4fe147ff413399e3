"""Adds each run of neighbouring words as a term of its own."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from hitherto.kernels.bags import add_ngrams, measure_ngrams, spell_ngrams
from hitherto.steps.text import lexicon
from hitherto.steps.text.corpus import Corpus, Piece, Share, Slab, gone_through

_FIRST_CAPACITY = 1 << 19


def with_ngrams(corpus: Corpus, longest: int, hold: bool) -> Corpus:
    """`hold` says whether the result holds its tokens, as the corpus then must."""

    def capacity(piece: Piece) -> int:
        return int(piece.ends[-1]) * longest + len(piece.ends)

    def total(share: Share) -> int:
        return sum(capacity(piece) + 1 for piece in share()) if hold else 0

    words = corpus.count
    table = _Pairs(words, min(sum(map(total, corpus.shares)) or _FIRST_CAPACITY, _FIRST_CAPACITY))

    def pieces(share: Share) -> Iterator[Piece]:
        slab = Slab(total(share))
        for piece in share():
            lexicon.check_term_count(capacity(piece))
            yield table.add(piece, longest, slab.piece(piece.rows, capacity(piece)))

    # The table is filled on one thread. After that, threads only read it.
    shares = [gone_through(partial(pieces, share), hold) for share in corpus.shares]
    pairs = table.pairs[: table.count]
    spelled, count = np.frombuffer(corpus.lines, np.uint8), words + len(pairs)
    places = np.zeros(count + 1, np.int64)
    places[1 : words + 1] = np.flatnonzero(spelled == 0x0A) + 1
    measure_ngrams(pairs, places)
    lines = np.empty(places[-1], np.uint8)
    lines[: len(spelled)] = spelled
    spell_ngrams(pairs, places, lines)
    return Corpus(lines.tobytes(), count, corpus.texts, shares)


class _Pairs:
    """The n-grams so far, as `add_ngrams` takes them."""

    def __init__(self, words: int, capacity: int) -> None:
        self.words, self.count = words, 0
        self._empty(capacity)

    def add(self, piece: Piece, longest: int, out: Piece) -> Piece:
        while True:
            table = self.words, lexicon.SALT, self.slots, self.pairs, self.count
            count = add_ngrams(
                piece.tokens, piece.starts, piece.ends, longest, *table, out.tokens, out.ends
            )
            if count >= 0:
                self.count = count
                return out
            self._grow()

    def _empty(self, capacity: int) -> None:
        lexicon.check_term_count(self.words + capacity)
        self.slots, self.pairs, self.count = (
            lexicon.empty_slots(capacity),
            np.empty(capacity, np.int64),
            0,
        )

    def _grow(self) -> None:
        """Each pair is read again as a text of two words, and so keeps its number."""
        n, tokens = len(self.pairs), self.pairs.view(np.int32).reshape(-1, 2)[:, ::-1].ravel() * 2
        bounds, rows = np.arange(0, 2 * n + 1, 2, dtype=np.uint32), slice(0, n)
        self._empty(4 * n)
        self.add(Piece(rows, tokens, bounds[:-1], bounds[1:]), 2, Slab(0).piece(rows, 4 * n))
