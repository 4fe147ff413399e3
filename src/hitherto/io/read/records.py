"""Cut delimited text into whole records, and find their lines and fields."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from hitherto.core.errors import FileError, shorten
from hitherto.io.read.decoding import MAX_LINE_BYTES, count_byte
from hitherto.io.read.options import option
from hitherto.io.read.sources import Source

Places = NDArray[np.intp]


@dataclass
class Records:
    """Whole records whose quotes follow RFC 4180, so that a fast parser cannot misread them."""

    data: bytes
    first_line: int
    quotes: Places

    def prepare(self, digits: bool) -> tuple[int, bool]:
        """Work out now what will be asked for later."""
        return self.line_count, digits and self.has_padded_digits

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
        if len(self.quotes):
            places = places[np.searchsorted(self.quotes, places) & 1 == 0]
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
        records = Records(data, line, np.empty(0, np.intp))
        if quoted and b'"' in data:
            records.quotes = _find(data, '"')
            if not _regular(records, separator):
                data = _requote(source, records, separator)
                records = Records(data, line, _find(data, '"'))
            if len(records.quotes) % 2:
                end = records.ends[-1] + 1 if len(records.ends) else 0
                records = Records(data[:end], line, records.quotes[records.quotes < end])
                rest = data[end:]
        if records.data:
            yield records
            line += records.line_count
        if len(rest) > MAX_LINE_BYTES:
            break
    if rest:
        raise _unclosed(source, line, rest)


def _is_digit(codes: NDArray[np.uint8]) -> NDArray[np.bool_]:
    return codes - ord("0") < 10


def _find(data: bytes, byte: str) -> Places:
    return np.flatnonzero(np.frombuffer(data, np.uint8) == ord(byte))


def _regular(records: Records, separator: str) -> bool:
    """Whether every quote opens a field, closes one or is doubled."""
    codes = np.frombuffer(records.data, np.uint8)
    # Before the first byte, -1 finds the last, which is a line feed.
    beside = (codes.take(records.quotes[::2] - 1), codes[1:].take(records.quotes[1::2]))
    return not any(each.tobytes().translate(None, f'{separator}"\r\n'.encode()) for each in beside)


def _requote(source: Source, records: Records, separator: str) -> bytes:
    """Drop spaces around quoted fields, and quote fields such as `5" disk`. No line moves."""
    end = re.escape(separator.encode()) + rb"\r\n"
    space = b"" if separator == " " else b" *+"
    field = re.compile(
        rb'(?<![^%b])(?:%b(?:("(?:[^"]++|"")*+")%b(?=[%b])|("(?:[^"]++|"")*+\Z))|([^"%b]*+"[^%b]*+))'
        % (end, space, space, end, end, end)
    )

    def mend(found: re.Match[bytes]) -> bytes:
        bare = found[3]
        if bare is None:
            return found[1] or found[2]
        if bare.lstrip().startswith(b'"') and bare.count(b'"') % 2:
            line = records.first_line + records.data.count(b"\n", 0, found.start())
            raise _unclosed(source, line, records.data[found.start() :])
        return b'"' + bare.replace(b'"', b'""') + b'"'

    return field.sub(mend, records.data)


def _unclosed(source: Source, line: int, data: bytes) -> FileError:
    text = shorten(data[:400].decode(errors="replace").splitlines()[0])
    return source.error(
        line,
        f"the quote in {text!r} is not closed at the end of its field. Close it, or pass "
        f"{option('quote', 'none')} if quotes are plain text in this file.",
    )
