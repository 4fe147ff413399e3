"""Numbers for words, held as lines of UTF-8: a million of them cost no Python objects."""

import secrets

import numpy as np

from hitherto.errors import ColumnError
from hitherto.kernels.arrays import Array, Bytes, Codes
from hitherto.kernels.words import SLACK, number_lines

# New in each process, so that no text can be written to be slow. Results do not depend on it.
SALT = np.uint64(secrets.randbits(64) | 1)
# A token is 32 bits, with one for its sign and one for the start of a sentence.
MAX_TERMS = 2**30


class Lexicon:
    """Distinct spellings, numbered from 0 as they come. Every line ends in a line break.

    >>> lexicon = Lexicon()
    >>> lexicon.add(b"rain\\nwind\\nrain\\n").tolist(), lexicon.find(b"sun\\nwind\\n").tolist()
    ([0, 1, 0], [-1, 1])
    """

    def __init__(self, capacity: int = 0, size: int = 0) -> None:
        """For `capacity` spellings of `size` bytes in all. Unused memory is not touched."""
        self._empty(capacity, size)

    def lines(self, first: int = 0) -> bytes:
        """The spellings from this one on."""
        return self._lines[self._end(first) : self._end(self.count)].tobytes()

    def longest(self, first: int) -> int:
        return int(self._entries[first : self.count, 2].max(initial=0))

    @property
    def table(self) -> tuple[np.uint64, Codes, Array, Bytes, int]:
        """The form in which kernels take it."""
        return SALT, self._slots, self._entries, self._lines, self.count

    def add(self, lines: bytes) -> Codes:
        """The number of each line."""
        text, numbers = _ready(lines)
        self.reserve(len(numbers), len(lines))
        self.count = number_lines(text, numbers, *self.table)
        return numbers

    def reserve(self, capacity: int, size: int) -> None:
        """Make sure of room for so many more spellings, of so many bytes in all."""
        used, held = self._end(self.count), len(self._lines) - SLACK
        if self.count + capacity <= len(self._entries) and used + size <= held:
            return
        lines, meanings = self.lines(), self.meanings[: self.count]
        self._empty(max(4 * self.count + capacity, len(self._entries)), max(4 * used + size, held))
        if lines:
            self.meanings[self.add(lines)] = meanings

    def find(self, lines: bytes) -> Codes:
        """The number of each line, or -1. Safe on any thread, as it leaves no room to add to."""
        text, numbers = _ready(lines)
        full = self._entries[: self.count]
        number_lines(text, numbers, SALT, self._slots, full, self._lines, self.count)
        return numbers

    def _empty(self, capacity: int, size: int) -> None:
        check_term_count(capacity)
        self.count = 0
        # A number for each spelling, which is the owner's to set.
        self.meanings: Codes = np.empty(capacity, np.int32)
        self._slots = empty_slots(capacity)
        self._entries: Array = np.empty((capacity, 4), np.uint64)
        self._lines: Bytes = np.empty(size + SLACK, np.uint8)

    def _end(self, count: int) -> int:
        """Where the first `count` lines end."""
        return sum(self._entries[count - 1, 2:].tolist()) + 1 if count else 0


def empty_slots(capacity: int) -> Codes:
    """A hash table that so many entries leave at least a third empty."""
    return np.zeros(2 << (capacity * 3 // 4).bit_length(), np.int32)


def check_term_count(count: int) -> None:
    if count >= MAX_TERMS:
        raise ColumnError(
            f"These texts need room for {count:,} terms; the limit is {MAX_TERMS:,} at a time. "
            "Pass fewer rows at once, or lower ngrams= or chars=."
        )


def _ready(lines: bytes) -> tuple[Bytes, Codes]:
    text = np.frombuffer(bytearray().join((lines, bytes(SLACK))), np.uint8)
    return text, np.empty(np.count_nonzero(text == 0x0A), np.int32)
