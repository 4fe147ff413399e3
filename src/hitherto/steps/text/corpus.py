"""Texts as runs of term numbers, in pieces that fit the cache."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from hitherto.kernels.arrays import Array, Codes
from hitherto.kernels.bags import count_texts
from hitherto.kernels.threads import parallel, thread_count
from hitherto.steps.text.lexicon import check_term_count

T = TypeVar("T")

# A piece has room for about so many tokens.
PIECE_CAPACITY = 1 << 17
# Each share finds the common words again, so more shares soon stop paying.
_MAX_SHARES = 16


class Piece(NamedTuple):
    """Some consecutive texts, and their tokens as `kernels.bags` takes them."""

    rows: slice
    tokens: Codes
    starts: Array
    ends: Array


# Gives one thread's pieces in order. Unless they are held, each call works them out anew.
Share = Callable[[], Iterable[Piece]]


@dataclass(eq=False)
class Corpus:
    # The terms, a line each and in no set order. Spaces part the words of an n-gram.
    lines: bytes
    count: int
    texts: int
    shares: list[Share]
    _docs: list[Codes] = field(default_factory=list)

    def docs(self) -> list[Codes]:
        """How many texts of each share hold each term."""

        def count(share: Share) -> Codes:
            last_row, docs = np.zeros(self.count, np.int32), np.zeros(self.count, np.int32)
            for rows, tokens, starts, ends in share():
                count_texts(tokens, starts, ends, rows.start, last_row, docs)
            return docs

        self._docs = self._docs or parallel(count, self.shares)
        return self._docs

    def pieces(self) -> list[Piece]:
        return [piece for share in self.shares for piece in share()]

    def take(self, texts: Codes) -> "Corpus":
        """These texts, with no copy of a token for each time that it recurs."""
        (_, tokens, starts, ends), *others = found = self.pieces()
        if others:
            tokens = np.concatenate([piece.tokens[: piece.ends[-1]] for piece in found])
            check_term_count(len(tokens))
            sizes = np.concatenate([piece.ends - piece.starts for piece in found])
            starts = (ends := sizes.cumsum(dtype=np.uint32)) - sizes
        n, step = len(texts), PIECE_CAPACITY // (int(ends[-1]) // len(ends) + 1) + 1

        def taken(firsts: Sequence[int]) -> Iterator[Piece]:
            for first in firsts:
                rows = slice(first, min(first + step, n))
                yield Piece(rows, tokens, starts[texts[rows]], ends[texts[rows]])

        shares: list[Share] = [partial(taken, own) for own in share_out(range(0, n, step))]
        return Corpus(self.lines, self.count, n, shares)


class Slab:
    """Gives blank pieces, end to end in one array while that lasts.

    Unused memory is never touched, and the system gets one large array back as soon as it is
    dropped.
    """

    def __init__(self, capacity: int) -> None:
        self._spare: Codes = np.empty(capacity, np.int32)
        self._last: Piece | None = None

    def piece(self, rows: slice, capacity: int) -> Piece:
        """Holds `capacity` numbers: its tokens, and one bound a text. Fill the last piece first."""
        spare = self._last.tokens[self._last.ends[-1] :] if self._last else self._spare
        if len(spare) <= capacity:
            spare = np.empty(capacity + 1, np.int32)
        bounds = spare[: rows.stop - rows.start + 1].view(np.uint32)
        bounds[0] = 0
        self._last = Piece(rows, spare[len(bounds) :], bounds[:-1], bounds[1:])
        return self._last


def share_out(pieces: Sequence[T]) -> list[Sequence[T]]:
    """Split the pieces into consecutive runs, at most one for each thread."""
    if len(pieces) < 3:
        return [pieces]
    count = min(len(pieces) - 1, thread_count(), _MAX_SHARES)
    return [pieces[a:b] for a, b in pairwise(len(pieces) * n // count for n in range(count + 1))]


def gone_through(share: Share, hold: bool) -> Share:
    """The same pieces, after they have all been worked out once."""
    if hold:
        return list(share()).__iter__
    deque(share(), 0)
    return share
