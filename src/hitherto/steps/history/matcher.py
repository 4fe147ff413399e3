"""Looks for many patterns at once in each row's window."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from hitherto.columns.indexing import ranges
from hitherto.kernels import bitsets
from hitherto.kernels.arrays import Array, Bytes, Codes, Ints, Mask
from hitherto.kernels.bitsets import EVERY, MARGIN, Words
from hitherto.kernels.threads import in_chunks
from hitherto.time.queries import Queries
from hitherto.time.windows import Window

# Items are numbered from 1, column by column.
Group = tuple[int, ...]
Pattern = tuple[Group, ...]

_PART_POSITIONS = 1 << 16
_FLAGS_AT_ONCE = 1 << 24


class Coded(NamedTuple):
    """A column of integers, in which `keys[k]` stands for item `items[k]`."""

    values: Array
    keys: Array
    items: Codes


class Stretch:
    """Some rows' windows, and the items at the positions that they cover."""

    def __init__(
        self, part: Queries, window: Window, codes: Sequence[Coded], count: int, counting: bool
    ) -> None:
        self.rows, self.full = window.rows, np.ones(part.n, bool)
        end = window.steady_end(part) if window.rows and not counting and part.n > 1 else None
        if end is not None and end >= 0:
            # Flags need only the first of windows that run on, which spares a pass per bound.
            low, high = max(end - window.rows, 0), end + part.n - 1
            self.starts, self.ends = np.array([low]), np.array([end])
            opening, closing = part.splits[:-1], part.splits[1:]
            filled = (part.offsets[:-1] + window.rows - end).clip(opening, closing)
            self.full[ranges(opening, filled)] = False
        else:
            self.starts, self.ends = window.bounds(part)
            self.full &= self.ends - self.starts >= max(window.rows, 1)
            low, high = (int(self.starts.min()), int(self.ends.max())) if part.n else (0, 0)
        # A position plus this is the number of its bit.
        self.shift = MARGIN - low
        self.items = np.zeros((count + 1, (high - low + 63) // 64 + 2), np.uint64)
        self.items[EVERY, 1:] = 2**64 - 1
        for values, keys, items in codes:
            bitsets.mark_items(values[low:high], keys, items, self.items)


class Matcher:
    """Patterns as chains of sets of rows, with whatever they have in common found once.

    With `max_gap`, a group's set keeps only the rows close enough after one of the last set's.
    Any chain of those rows then implies one whose every gap is short.
    """

    def __init__(self, patterns: Sequence[Pattern], items: int, max_gap: int | None) -> None:
        self._items = items
        self._sets: dict[tuple[int, int, int], int] = {}
        self._parts: dict[tuple[int, ...], int] = {(): 0}
        self._cut_list: list[list[tuple[int, int]]] = [[]]
        chains = [self._chain(pattern, max_gap) for pattern in patterns]
        self._wholes = np.array([self._part(chain) for chain in chains], np.int64)
        self._recipes = np.array(list(self._sets), np.int64).reshape(-1, 3)
        self._links = np.array([link for chain in chains for link in chain], np.int64)
        self._link_offsets = _offsets(chains)
        self._lone = np.array([EVERY, *(c[0] if len(c) == 1 else -1 for c in self._parts if c)])
        self._cuts = np.array([c for cuts in self._cut_list for c in cuts], np.int64).reshape(-1, 2)
        self._cut_offsets = _offsets(self._cut_list)

    def flags(self, stretch: Stretch) -> Words:
        """For each pattern, a bit for each row: whether it occurs. Only full windows count."""
        if not stretch.rows:
            return as_words(self.counts(stretch) > 0)
        sets = self._derive(stretch)
        found = np.zeros((len(self._lone) + 1, sets.shape[1]), np.uint64)
        homes, chains = np.arange(len(found)), (self._lone, self._cuts, self._cut_offsets)
        bitsets.find_chains(sets, *chains, stretch.rows, found, homes)
        out = np.empty((len(self._wholes), (len(stretch.full) + 63) // 64), np.uint64)
        bitsets.pick_bits(found, homes[self._wholes], stretch.ends + (stretch.shift - 1), out)
        return out

    def counts(self, stretch: Stretch) -> Codes:
        """For each pattern and window, the rows at which an occurrence ends."""
        sets = self._derive(stretch)
        work = np.empty((2, sets.shape[1] * 64 + 1), np.int64)
        out = np.empty((len(self._wholes), len(stretch.ends)), np.int32)
        chains = (self._links, self._link_offsets)
        starts, ends = stretch.starts + stretch.shift, stretch.ends + stretch.shift
        bitsets.count_endings(sets, *chains, starts, ends, work, out)
        return out

    def _derive(self, stretch: Stretch) -> Words:
        items = stretch.items
        sets = np.empty((len(items) + len(self._recipes) + 1, items.shape[1]), np.uint64)
        sets[: len(items)] = items
        if len(self._recipes):
            bitsets.derive(sets[:-1], self._recipes, sets[-1])
        return sets

    def _chain(self, pattern: Pattern, max_gap: int | None) -> tuple[int, ...]:
        chain: list[int] = []
        for rows, *others in pattern:
            for item in others:
                rows = self._set(rows, item, 0)
            if chain and max_gap is not None:
                rows = self._set(chain[-1], rows, max_gap + 1)
            chain.append(rows)
        return tuple(chain)

    def _set(self, a: int, b: int, reach: int) -> int:
        return self._sets.setdefault((a, b, reach), self._items + 1 + len(self._sets))

    def _part(self, chain: tuple[int, ...]) -> int:
        if chain not in self._parts:
            cuts = [(self._part(chain[:at]), self._part(chain[at:])) for at in range(1, len(chain))]
            own = self._parts[chain] = len(self._parts)
            self._cut_list.append([(own, 0), *cuts])
        return self._parts[chain]


def part_size(queries: Queries, window: Window) -> int:
    """As many rows as cover a stretch whose sets fit in the cache, in whole words."""
    positions = max(int(queries.timeline.offsets[-1]), queries.n)
    parts = positions // max(_PART_POSITIONS, 4 * window.rows)
    # An even number of equal parts keeps two threads busy to the end.
    return 64 * (queries.n // (64 * max(parts + parts % 2, 1)) + 1)


def as_words(flags: Mask) -> Words:
    """The last axis as bits."""
    words = np.zeros((*flags.shape[:-1], (flags.shape[-1] + 63) // 64), np.uint64)
    packed = np.packbits(flags, axis=-1, bitorder="little")
    words.view(np.uint8)[..., : packed.shape[-1]] = packed
    return words


def as_flags(words: Words, n: int) -> list[Bytes]:
    """The first `n` bits of each row as bytes, a few rows to an array."""

    def unpack(rows: slice) -> Bytes:
        return np.unpackbits(words[rows].view(np.uint8), axis=1, count=n, bitorder="little")

    return in_chunks(unpack, len(words), _FLAGS_AT_ONCE // max(n, 1) + 1)


def _offsets(lists: Sequence[Sequence[object]]) -> Ints:
    return np.array([0, *accumulate(map(len, lists))], np.int64)
