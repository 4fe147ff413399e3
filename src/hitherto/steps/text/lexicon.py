"""Numbers for words, held as lines of UTF-8: a million of them cost no Python objects."""

import secrets
from typing import Self

import numpy as np

from hitherto.core.errors import ColumnError
from hitherto.kernels.arrays import Array, Bytes, Codes
from hitherto.kernels.words import SLACK, number_lines

# New in each process, so that no text can be written to be slow. Results do not depend on it.
SALT = np.uint64(secrets.randbits(64) | 1)
# A token is 32 bits, with one for its sign and one for the start of a sentence.
MAX_TERMS = 2**30


class Lexicon:
    """Distinct spellings, numbered from 0 as they come. Every line ends in a line break.

    >>> lexicon, numbers = Lexicon.of(b"rain\\nwind\\nrain\\n")
    >>> numbers.tolist(), lexicon.find(b"sun\\nwind\\n").tolist()
    ([0, 1, 0], [-1, 1])
    """

    def __init__(self, room: int, size: int) -> None:
        """An empty one, for `room` spellings of `size` bytes in all. Unused room is not touched."""
        check_term_count(room)
        self.count = 0
        self._slots = empty_slots(room)
        self._entries = np.empty((room, 4), np.uint64)
        self._lines = np.empty(size + SLACK, np.uint8)

    @classmethod
    def of(cls, lines: bytes) -> tuple[Self, Codes]:
        """The distinct lines, and the number of each line."""
        text, numbers = _ready(lines)
        lexicon = cls(len(numbers), len(lines))
        lexicon.count = number_lines(text, numbers, *lexicon.table)
        return lexicon, numbers

    @property
    def lines(self) -> bytes:
        end = sum(self._entries[self.count - 1, 2:].tolist()) + 1 if self.count else 0
        return self._lines[:end].tobytes()

    @property
    def table(self) -> tuple[np.uint64, Codes, Array, Bytes, int]:
        """The form in which kernels take it."""
        return SALT, self._slots, self._entries, self._lines, self.count

    def grown(self) -> "Lexicon":
        """The same spellings, with room for four times as many."""
        larger = Lexicon(4 * self.count, len(self._lines))
        text, numbers = _ready(self.lines)
        larger.count = number_lines(text, numbers, *larger.table)
        return larger

    def find(self, lines: bytes) -> Codes:
        """The number of each line, or -1. Safe on any thread, as it leaves no room to add to."""
        text, numbers = _ready(lines)
        full = self._entries[: self.count]
        number_lines(text, numbers, SALT, self._slots, full, self._lines, self.count)
        return numbers


def empty_slots(room: int) -> Codes:
    """A hash table that so many entries leave at least a third empty."""
    return np.zeros(2 << (room * 3 // 4).bit_length(), np.int32)


def check_term_count(count: int) -> None:
    if count >= MAX_TERMS:
        raise ColumnError(
            f"These texts need room for {count:,} terms; the limit is {MAX_TERMS:,} at a time. "
            "Pass fewer rows at once, or lower ngrams=."
        )


def _ready(lines: bytes) -> tuple[Bytes, Codes]:
    text = np.frombuffer(bytearray().join((lines, bytes(SLACK))), np.uint8)
    return text, np.empty(np.count_nonzero(text == 0x0A), np.int32)
