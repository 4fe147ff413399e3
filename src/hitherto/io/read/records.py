"""Cut delimited text into whole records, and find their lines and fields."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from hitherto.io.read.decoding import MAX_LINE_BYTES, count_byte
from hitherto.io.read.quotes import check_quotes, requote, unclosed
from hitherto.io.read.sources import Source

Places = NDArray[np.intp]


@dataclass
class Records:
    """Whole records whose quotes follow RFC 4180, so that a fast parser cannot misread them."""

    data: bytes
    first_line: int
    quoted: bool

    def suits_integers(self, columns: int) -> bool:
        """Whether that many columns of integers may be parsed at once, and are worth checking."""
        # Among long texts, casting the integers costs less than looking for leading zeros.
        return columns * self.line_count * 50 > len(self.data) and not self.has_padded_digits

    @cached_property
    def line_count(self) -> int:
        return count_byte(self.data, "\n")

    @cached_property
    def ends(self) -> Places:
        return self.unquoted("\n")

    @cached_property
    def has_padded_digits(self) -> bool:
        """Whether something like 007 occurs, other than in a decimal, a date or a time."""
        codes, step = np.frombuffer(self.data, np.uint8), 2**18
        if re.match(rb"0\d", self.data):
            return True
        for start in range(0, len(codes), step):
            part = codes[start : start + step + 2]
            # The bytes from "-" to ":" are the digits and what joins them.
            first = (part[1:-1] == ord("0")) & (part[:-2] - ord("-") > 13) & _is_digit(part[2:])
            after = codes[start + 3 :].take(np.flatnonzero(first))
            if after.tobytes().translate(None, b"-./:"):
                return True
        return False

    def unquoted(self, byte: str) -> Places:
        places = _find(self.data, byte)
        if self.quoted:
            places = places[np.searchsorted(_find(self.data, '"'), places) & 1 == 0]
        return places

    def lines(self) -> Places:
        """The line on which each record starts."""
        ends = np.searchsorted(_find(self.data, "\n"), self.ends)
        return np.append(self.first_line, self.first_line + ends[:-1] + 1)

    def widths(self, separator: str) -> Places:
        return np.diff(np.searchsorted(self.unquoted(separator), self.ends), prepend=0) + 1

    def text(self, row: int) -> str:
        start = self.ends[row - 1] + 1 if row else 0
        return self.data[start : self.ends[row]].decode(errors="replace").rstrip("\r")


def whole_records(
    source: Source, chunks: Iterator[bytes], line: int, separator: str, quoted: bool
) -> Iterator[Records]:
    """Regroup chunks of whole lines, the first being number `line`, into whole records."""
    rest = b""
    for chunk in chunks:
        data, rest = rest + chunk, b""
        records = Records(data, line, quoted and b'"' in data)
        if records.quoted:
            is_regular, is_open, records.line_count = check_quotes(data, separator)
            if not is_regular:
                records.data = data = requote(source, data, line, separator)
                is_open = data.count(b'"') % 2 == 1
            if is_open:
                end = records.ends[-1] + 1 if len(records.ends) else 0
                records, rest = Records(data[:end], line, True), data[end:]
        if records.data:
            yield records
            line += records.line_count
        if len(rest) > MAX_LINE_BYTES:
            break
    if rest:
        raise unclosed(source, line, rest)


def _is_digit(codes: NDArray[np.uint8]) -> NDArray[np.bool_]:
    return codes - ord("0") < 10


def _find(data: bytes, byte: str) -> Places:
    return np.flatnonzero(np.frombuffer(data, np.uint8) == ord(byte))
