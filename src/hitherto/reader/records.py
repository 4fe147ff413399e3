"""Cut delimited text into whole records whose quotes follow RFC 4180."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from hitherto.errors import FileError, shorten
from hitherto.reader.decoding import MAX_LINE_BYTES, count
from hitherto.reader.input_files import InputFile
from hitherto.reader.remedies import Choice


class Records(NamedTuple):
    """Whole records of delimited text."""

    data: bytes
    first_line: int
    line_count: int
    has_quotes: bool


def whole_records(
    source: InputFile, chunks: Iterator[bytes], line: int, separator: str, quoted: bool
) -> Iterator[Records]:
    """Regroup chunks of whole lines, the first being number `line`, into whole records."""
    rest = b""
    for chunk in chunks:
        data, rest = rest + chunk, b""
        if has_quotes := quoted and b'"' in data:
            if (quotes := _regular_quotes(data, separator)) is None:
                data = _requote(source, data, line, separator)
            end, is_open = len(data), (quotes or count(data, '"')) % 2
            while is_open:
                start = data.rfind(b"\n", 0, end - 1) + 1
                end, is_open = start, (is_open + data.count(b'"', start, end)) % 2
            data, rest = data[:end], data[end:]
        if data:
            records = Records(data, line, count(data, "\n"), has_quotes)
            line += records.line_count
            yield records
        if len(rest) > MAX_LINE_BYTES:
            break
    if rest:
        raise _unclosed(source, line, rest)


def _regular_quotes(data: bytes, separator: str) -> int | None:
    """How many quotes there are, if each opens a field, closes one or is doubled.

    Polars may misread any others.
    """
    codes = pl.Series(np.frombuffer(data, np.uint8))
    is_quote = codes == ord('"')
    # The text ends in a line feed, which also serves as the byte before its first.
    before = codes[-1:].append(codes[:-1]).filter(is_quote).to_numpy()
    outside = before[::2].tobytes() + codes[1:].filter(is_quote[:-1]).to_numpy()[1::2].tobytes()
    return None if outside.translate(None, f'"\r\n{separator}'.encode()) else len(before)


def _requote(source: InputFile, data: bytes, line: int, separator: str) -> bytes:
    """Drop spaces around quoted fields, and quote fields such as `5" disk`. No line moves."""
    end = re.escape(separator) + r"\r\n"
    spaces = "" if separator == " " else " *+"
    opened = '"(?:[^"]++|"")*+'
    # At a field's start: a quoted field, one that runs on past the data, or a bare one.
    field = (
        rf'(?<![^{end}])(?:{spaces}(?:({opened}"){spaces}(?=[{end}])|({opened}\Z))'
        rf'|([^"{end}]*+"[^{end}]*+))'
    )

    def mend(found: re.Match[bytes]) -> bytes:
        bare = found[3]
        if bare is None:
            return found[1] or found[2]
        if bare.lstrip().startswith(b'"') and bare.count(b'"') % 2:
            start = found.start()
            raise _unclosed(source, line + data.count(b"\n", 0, start), data[start:])
        return b'"' + bare.replace(b'"', b'""') + b'"'

    return re.sub(field.encode(), mend, data)


def _unclosed(source: InputFile, line: int, data: bytes) -> FileError:
    text = shorten(data[:400].decode(errors="replace").splitlines()[0])
    cause = f"the quote in {text!r} is not closed at the end of its field. It may need closing."
    plain = Choice({"quote": "none"}, "if quotes are plain text in this file")
    return source.error(line, cause, plain)
