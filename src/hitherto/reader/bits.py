"""Places in a text as bits, 64 to a word, which is many times as fast as lists of places."""

from collections.abc import Collection, Iterator
from functools import cached_property

import nanoarrow
import numpy as np
import polars as pl
from numpy.typing import NDArray

from hitherto.kernels.arrays import Bytes

Bits = NDArray[np.uint64]
Places = NDArray[np.intp]

# So much stays in the processor's cache while it is gone over several times.
_CACHED_BYTES, _CACHED_WORDS = 2**18, 2**14
_BOOLEAN = nanoarrow.c_schema(nanoarrow.bool_())


class Chunk:
    """Some text, and the places of its bytes.

    >>> places(Chunk(b"a,b,").at(",")).tolist()
    [1, 3]
    """

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.codes = pl.Series(np.frombuffer(data, np.uint8))
        self._marks = self.among(b'\r"\0')
        self._equal: dict[str, pl.Series] = {}
        self._found: dict[str, Bits] = {}

    def has(self, mark: str) -> bool:
        """Whether a return, a quote or a NUL occurs."""
        return ord(mark) in self._marks

    def among(self, wanted: Collection[int]) -> set[int]:
        """Those of the bytes that occur."""
        return {
            byte
            for start in range(0, len(self.data), _CACHED_BYTES)
            for byte in wanted
            if self.data.find(byte, start, start + _CACHED_BYTES) >= 0
        }

    @cached_property
    def line_count(self) -> int:
        return int(self.equals("\n").sum())

    def equals(self, byte: str) -> pl.Series:
        """Polars compares straight into bits, twice as fast as NumPy compares and packs."""
        if (equal := self._equal.get(byte)) is None:
            equal = self._equal[byte] = self.codes == ord(byte)
        return equal

    def at(self, byte: str) -> Bits:
        if byte not in self._found:
            self._found[byte] = where(self.equals(byte))
            self._equal.pop(byte, None)
        return self._found[byte]

    def beside(self, chosen: pl.Series, step: int) -> Bytes:
        """The byte `step` places after each chosen one. The text's start follows its end.

        >>> chunk = Chunk(b"ab,cd,")
        >>> chunk.beside(chunk.equals(","), 1).tobytes()
        b'ca'
        """
        step %= len(self.data)
        return self.codes[step:].append(self.codes[:step]).filter(chosen).to_numpy()


def where(holds: pl.Series) -> Bits:
    """The places at which a comparison holds."""
    bits = np.empty(len(holds) // 64 + 1, "<u8")
    if len(holds):
        (array,) = nanoarrow.c_array_stream(holds.rechunk())
        assert not array.offset
        size = (len(holds) + 7) // 8
        bits.view(np.uint8)[:size] = np.frombuffer(array.view().buffer(1), np.uint8, size)
    # What lies past the end is undefined.
    bits[-1] &= (1 << len(holds) % 64) - 1
    return bits


def truths(bits: Bits, length: int) -> pl.Series:
    """The inverse of `where`."""
    return pl.Series(nanoarrow.c_array_from_buffers(_BOOLEAN, length, [None, bits.view(np.uint8)]))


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


def before(bits: Bits) -> Bits:
    """The places one byte earlier."""
    earlier = bits >> np.uint64(1)
    earlier[:-1] |= bits[1:] << 63
    return earlier


def touch(some: Bits, others: Bits) -> bool:
    """Whether a place of `some` is right before or after one of `others`."""
    return bool((after(some) & others).max() or (after(others) & some).max())


def stretches(*alike: Bits) -> Iterator[list[Bits]]:
    """Parts that fit the processor's cache. They overlap, so that no neighbours are parted."""
    for start in range(0, len(alike[0]), _CACHED_WORDS):
        yield [bits[start : start + _CACHED_WORDS + 1] for bits in alike]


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
