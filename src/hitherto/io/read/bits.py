"""Places in a text as bits, 64 to a word, which is many times as fast as lists of places."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Bits = NDArray[np.uint64]
Places = NDArray[np.intp]

# So much text stays in the processor's cache while it is searched for one byte after another.
_CACHED_BYTES, _CACHED_WORDS = 2**19, 2**14
_MARKS = '\n\r"\0'


class Chunk:
    """Some text, and the places of its bytes.

    >>> places(Chunk(b"a,b,").at(",")).tolist()
    [1, 3]
    """

    def __init__(self, data: bytes) -> None:
        self.data = data
        self._found = self._find(_MARKS)

    def has(self, mark: str) -> bool:
        """Whether a line feed, a return, a quote or a NUL occurs."""
        return mark in self._found

    @cached_property
    def line_count(self) -> int:
        return count(self.at("\n"))

    def at(self, byte: str) -> Bits:
        if byte not in self._found and byte not in _MARKS:
            self._found |= self._find(byte)
        return self._found[byte] if byte in self._found else self._nowhere()

    def spaces(self) -> Bits:
        """The places of ASCII's spaces and control characters."""
        found = self._nowhere()
        for start, codes in self._pieces():
            _pack(codes <= ord(" "), found, start)
        return found

    def _find(self, wanted: str) -> dict[str, Bits]:
        found: dict[str, Bits] = defaultdict(self._nowhere)
        for start, codes in self._pieces():
            for byte in wanted:
                if self.data.find(ord(byte), start, start + len(codes)) >= 0:
                    _pack(codes == ord(byte), found[byte], start)
        return dict(found)

    def _pieces(self) -> Iterator[tuple[int, NDArray[np.uint8]]]:
        codes = np.frombuffer(self.data, np.uint8)
        for start in range(0, len(codes), _CACHED_BYTES):
            yield start, codes[start : start + _CACHED_BYTES]

    def _nowhere(self) -> Bits:
        return np.zeros(len(self.data) // 64 + 1, "<u8")


def count(bits: Bits) -> int:
    return int(np.bitwise_count(bits).sum(dtype=np.uint32))


def places(bits: Bits) -> Places:
    return np.flatnonzero(np.unpackbits(bits.view(np.uint8), bitorder="little").view(bool))


def last(bits: Bits) -> int:
    """The last place, or -1."""
    words = np.flatnonzero(bits != 0)
    return int(words[-1]) * 64 + int(bits[words[-1]]).bit_length() - 1 if len(words) else -1


def after(bits: Bits) -> Bits:
    """The places one byte later."""
    later = bits << np.uint64(1)
    later[1:] |= bits[:-1] >> 63
    return later


def touch(some: Bits, others: Bits) -> bool:
    """Whether a place of `some` is right before or after one of `others`."""
    for start in range(0, len(some), _CACHED_WORDS):
        one, other = (bits[start : start + _CACHED_WORDS + 1] for bits in (some, others))
        if (after(one) & other).max() or (after(other) & one).max():
            return True
    return False


def between(marks: Bits) -> Bits:
    """The places from the first mark up to the second, from the third up to the fourth, and so on.

    >>> places(between(Chunk(b'a"bc"d').at('"'))).tolist()
    [1, 2, 3]
    """
    # Those with an odd number of marks up to them: before their word, and within it.
    inside = marks.copy()
    inside[1:] ^= np.bitwise_xor.accumulate(np.bitwise_count(marks[:-1])) & 1
    for start in range(0, len(inside), _CACHED_WORDS):
        part = inside[start : start + _CACHED_WORDS]
        for shift in (1, 2, 4, 8, 16, 32):
            part ^= part << shift
    return inside


def _pack(found: NDArray[np.bool_], bits: Bits, start: int) -> None:
    packed = np.packbits(found, bitorder="little")
    bits.view(np.uint8)[start // 8 : start // 8 + len(packed)] = packed
