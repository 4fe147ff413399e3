"""Cut delimited text into whole records, and find their lines and fields."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial, reduce
from operator import or_

import numpy as np

from hitherto.reader import bits
from hitherto.reader.bits import Bits, Chunk, Places
from hitherto.reader.decoding import MAX_LINE_BYTES
from hitherto.reader.field_ends import FieldEnds
from hitherto.reader.quotes import requote, unclosed
from hitherto.reader.sources import Source


@dataclass
class Records:
    """Whole lines of delimited text. Each fact about them is worked out when first needed."""

    chunk: Chunk
    first_line: int
    separator: str
    quoted: bool

    def __post_init__(self) -> None:
        self.data, self.line_count = self.chunk.data, self.chunk.line_count

    @cached_property
    def height(self) -> int:
        return self.line_count - (bits.count(self._inner_feeds) if self.quoted else 0)

    @cached_property
    def ends(self) -> Places:
        return bits.places(self._unquoted(self._feeds))

    @property
    def field_count(self) -> int:
        return self.height + bits.count(self._unquoted(self.chunk.at(self.separator)))

    @property
    def is_regular(self) -> bool:
        """Whether every quote opens a field, closes one or is doubled, as RFC 4180 asks."""
        parts = bits.stretches(self.chunk.at('"'), self._inside, *map(self.chunk.at, self._edges))
        return not any(bits.touch(quotes, ~reduce(or_, rest, quotes)) for quotes, *rest in parts)

    @property
    def is_open(self) -> bool:
        """Whether the text stops inside quotes."""
        return self.quoted and bool(self._inside[-1] >> 63)

    def field_ends(self) -> FieldEnds:
        bounds = self._unquoted(reduce(or_, map(self.chunk.at, self._edges)))
        if self.quoted:
            quotes = self.chunk.at('"')
            # The second of a doubled quote opens the quotes again.
            seconds = bits.after(quotes) & quotes & self._inside
            bounds |= quotes ^ seconds ^ bits.before(seconds)
        return FieldEnds(self.chunk, bounds)

    def lines(self) -> Callable[[int], int]:
        """A function for the line on which a record starts. It does not keep the text alive."""
        first = self.first_line
        if self.height == self.line_count:
            return lambda row: first + row
        before = cache(partial(_lines_before, self._feeds, self._inside))
        return lambda row: first + int(before()[row])

    def spans(self) -> Places:
        """How many lines each record takes."""
        return np.diff(_lines_before(self._feeds, self._inside))

    def widths(self) -> Places:
        separators = bits.places(self._unquoted(self.chunk.at(self.separator)))
        return np.diff(np.searchsorted(separators, self.ends), prepend=0) + 1

    def text(self, row: int) -> str:
        start = self.ends[row - 1] + 1 if row else 0
        return self.data[start : self.ends[row]].decode(errors="replace").rstrip("\r")

    def joined_lines(self) -> Iterator[bytes]:
        """A sample of the lines that end inside quotes, each followed by the next line."""
        inner = self._inner_feeds
        first = int(inner.view(bool).argmax()) // 8
        for word in first + np.flatnonzero(inner[first : first + 1000]):
            feed = int(word) * 64 + int(inner[word]).bit_length() - 1
            yield self.data[self.data.rfind(b"\n", 0, feed) + 1 : feed]
            yield self.data[feed + 1 : self.data.find(b"\n", feed + 1)]

    def split(self) -> tuple["Records", bytes]:
        """The records that are whole, and the start of one whose quote is still open."""
        end = bits.last(self._unquoted(self._feeds)) + 1
        return replace(self, chunk=Chunk(self.data[:end])), self.data[end:]

    def _unquoted(self, found: Bits) -> Bits:
        return found & ~self._inside if self.quoted else found

    @property
    def _edges(self) -> str:
        """What ends a field, unless it is quoted."""
        return self.separator + ("\r\n" if self.chunk.has("\r") else "\n")

    @property
    def _feeds(self) -> Bits:
        return self.chunk.at("\n")

    @cached_property
    def _inner_feeds(self) -> Bits:
        return self._feeds & self._inside

    @cached_property
    def _inside(self) -> Bits:
        return bits.between(self.chunk.at('"'))


def whole_records(
    source: Source, chunks: Iterator[Chunk], line: int, separator: str, quoted: bool
) -> Iterator[Records]:
    """Regroup chunks of whole lines, the first being number `line`, into whole records.

    Their quotes are regular, so that a fast parser cannot misread them.
    """
    rest = b""
    for chunk in chunks:
        whole, rest = Chunk(rest + chunk.data) if rest else chunk, b""
        records = Records(whole, line, separator, quoted and whole.has('"'))
        if records.quoted and not records.is_regular:
            records = replace(records, chunk=Chunk(requote(source, whole.data, line, separator)))
        if records.is_open:
            records, rest = records.split()
        if records.data:
            line += records.line_count
            yield records
        if len(rest) > MAX_LINE_BYTES:
            break
    if rest:
        raise unclosed(source, line, rest)


def _lines_before(feeds: Bits, inside: Bits) -> Places:
    """How many lines come before each record, and then how many there are in all."""
    return np.append(0, np.searchsorted(bits.places(feeds), bits.places(feeds & ~inside)) + 1)
