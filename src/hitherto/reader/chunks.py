"""Cut a text file into chunks of a few megabytes of UTF-8, each of whole lines or records."""

import codecs
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from hitherto.errors import FileError, shorten, warn
from hitherto.reader.input_files import InputFile
from hitherto.reader.options import option
from hitherto.reader.remedies import Choice

CHUNK_BYTES = 8 * 2**20
# The first chunk is small, because the header and the columns' forms are looked for in it.
FIRST_CHUNK_BYTES = 2**20
MAX_LINE_BYTES = 16 * 2**20

_CONTROLS = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1e]")


def count(data: bytes, mark: str) -> int:
    """How often a character occurs, several times as fast as `bytes.count`."""
    return int((pl.Series(np.frombuffer(data, np.uint8)) == ord(mark)).sum())


def decode(source: InputFile, data: bytes, line: int) -> str:
    """Text that starts on `line`. UTF-8 is checked only here, and by Polars as it parses."""
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        raise _undecodable(source, line, error) from error


def text_chunks(source: InputFile, encoding: str | None) -> Iterator[bytes]:
    """The file as UTF-8 without a byte-order mark. Each chunk ends in a line feed."""
    rest = b""
    for place, data in enumerate(_as_utf8(source, encoding)):
        if place == 0:
            data = data.removeprefix(codecs.BOM_UTF8)
            if len(_CONTROLS.findall(data, 0, 4096)) > min(len(data), 4096) / 25:
                raise FileError(
                    f"{source.label} is not a table: line 1 starts with the bytes {data[:12]!r}. "
                    "Save it as CSV, Excel, Parquet or JSON Lines."
                )
        # Fixed-width exports pad with NULs.
        data = rest + (data.replace(b"\0", b" ") if b"\0" in data else data)
        # Returns end lines by themselves, unless a line feed follows, perhaps in the next chunk.
        if b"\r" in data and re.search(rb"\r[^\n]", data):
            data = re.sub(rb"\r(?<!\r\r)\r*+\n|\r(?!\Z)", b"\n", data)
        end = data.rfind(b"\n") + 1
        if (data.find(b"\n") if end else len(data)) > MAX_LINE_BYTES:
            raise FileError(
                f"{source.label} has a line longer than the limit of {MAX_LINE_BYTES >> 20} MB, "
                f"starting {data[:30].decode(errors='replace')!r}. Is it a table?"
            )
        rest = data[end:]
        if end:
            yield data[:end]
    if rest:
        yield rest.rstrip(b"\r") + b"\n"


def _as_utf8(source: InputFile, encoding: str | None) -> Iterator[bytes]:
    source.notes.setdefault("encoding", encoding or "utf-8")
    decoder, line, size = None, 1, FIRST_CHUNK_BYTES
    with source.open() as file:
        while data := file.read(size) + file.readline(CHUNK_BYTES):
            # Plain ASCII says nothing of the encoding, and reads the same in all but UTF-16.
            if not encoding and (not data.isascii() or b"\0" in data[:2]):
                encoding = source.encoding = source.encoding or _detect(source, data)
            if encoding and not encoding.startswith("utf-8"):
                decoder = decoder or codecs.getincrementaldecoder(encoding)()
                try:
                    data = decoder.decode(data, len(data) < size).encode()
                except UnicodeDecodeError as error:
                    raise _undecodable(source, line, error) from error
                except UnicodeError as error:
                    raise source.error(line, f"this is not {encoding} text: {error}.") from error
            yield data
            line, size = line + count(data, "\n"), CHUNK_BYTES


def _undecodable(source: InputFile, line: int, error: UnicodeDecodeError) -> FileError:
    near = error.object[max(error.start - 10, 0) : error.start + 10]
    return source.error(
        line + error.object.count(b"\n", 0, error.start),
        f"the bytes {near!r} are not {source.notes['encoding']} text. If this is a table, name "
        f"its encoding, as in {option('encoding', 'cp1252')} or {option('encoding', 'shift_jis')}.",
    )


def _detect(source: InputFile, data: bytes) -> str:
    import chardet

    first = int(np.argmax(np.frombuffer(data, np.uint8) > 127))
    start = 0 if b"\0" in data[:2] else data.rfind(b"\n", 0, first) + 1
    sample = data[start : data.find(b"\n", first + 200_000) + 1 or None]
    candidates = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
    found = chardet.detect(sample, max_bytes=len(sample), include_encodings=candidates)
    encoding = codecs.lookup(found["encoding"] or "utf-8").name
    if encoding == "cp1252" and not _CONTROLS.search(data, 0, 4096):
        word = data[max(first - 10, start) : first + 10].splitlines()[0].decode(encoding, "replace")
        warn(
            f"{source.label} is not Unicode, so it was read as Windows-1252, giving {word!r}. "
            f"Confirm that with {option('encoding', 'cp1252')}, or name another encoding."
        )
    source.notes["encoding"] = encoding
    return encoding


class Records(NamedTuple):
    """Whole records of delimited text."""

    data: bytes
    first_line: int
    line_count: int
    has_quotes: bool


def whole_records(
    source: InputFile, chunks: Iterator[bytes], line: int, separator: str, quoted: bool
) -> Iterator[Records]:
    """Regroup chunks of whole lines, the first being `line`, into records as RFC 4180 has them."""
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
