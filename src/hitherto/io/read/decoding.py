"""From a file's bytes to whole lines of UTF-8, a few megabytes at a time."""

import codecs
import re
from collections.abc import Iterator

import numpy as np

from hitherto.core.errors import FileError, warn
from hitherto.io.read.options import option
from hitherto.io.read.sources import Source

CHUNK_BYTES = 8 * 2**20
MAX_LINE_BYTES = 16 * 2**20

_CONTROLS = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1e]")


def count_byte(data: bytes, byte: str) -> int:
    """As `bytes.count`, four times as fast."""
    codes, step = np.frombuffer(data, np.uint8), 2**18
    parts = (codes[start : start + step] for start in range(0, len(codes), step))
    return sum(int(np.count_nonzero(part == ord(byte))) for part in parts)


def text_chunks(source: Source, encoding: str | None) -> Iterator[bytes]:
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
        data = rest + data
        if b"\r" in data and _has_lone_return(data):
            data = re.sub(rb"\r++(?:\n|(?!\Z))", _line_feeds, data)
        if b"\0" in data:  # Fixed-width exports pad with NULs.
            data = data.replace(b"\0", b" ")
        end = data.rfind(b"\n") + 1
        if (data.find(b"\n") if end else len(data)) > MAX_LINE_BYTES:
            raise FileError(
                f"{source.label} has a line longer than the limit of {MAX_LINE_BYTES >> 20} MB, "
                f"starting {data[:30].decode(errors='replace')!r}. Is it a table?"
            )
        data, rest = data[:end], data[end:]
        if data:
            yield data
    if rest:
        yield rest.rstrip(b"\r") + b"\n"


def _has_lone_return(data: bytes) -> bool:
    codes = np.frombuffer(data, np.uint8)
    return bool((codes[np.flatnonzero(codes[:-1] == ord("\r")) + 1] != ord("\n")).any())


def _line_feeds(returns: re.Match[bytes]) -> bytes:
    return b"\n" if returns[0].endswith(b"\n") else b"\n" * len(returns[0])


def _as_utf8(source: Source, encoding: str | None) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(encoding)() if encoding else None
    source.notes.setdefault("encoding", encoding or "utf-8")
    with source.open() as file:
        start = 0
        # Ending on a line's end spares copying the chunk to cut it there.
        while data := file.read(CHUNK_BYTES) + file.readline(CHUNK_BYTES):
            # Plain ASCII says nothing of the encoding, and reads the same in all but UTF-16.
            if decoder is None and (not data.isascii() or (start == 0 and b"\0" in data[:2])):
                encoding = _detect(source, data)
                decoder = codecs.getincrementaldecoder(encoding)()
            try:
                last = len(data) < CHUNK_BYTES
                yield decoder.decode(data, last).encode() if decoder else data
            except UnicodeError as error:
                at = getattr(error, "start", 0)
                raise source.error(
                    _line_at(source, start + at),
                    f"the bytes {data[max(at - 10, 0) : at + 10]!r} are not {encoding} text. If "
                    f"this is a table, name its encoding, as in {option('encoding', 'shift_jis')}.",
                ) from error
            start += len(data)


def _detect(source: Source, data: bytes) -> str:
    import chardet

    first = int(np.argmax(np.frombuffer(data, np.uint8) > 127))
    start = 0 if b"\0" in data[:2] else data.rfind(b"\n", 0, first) + 1
    sample = data[start : data.find(b"\n", first + 200_000) + 1 or None]
    candidates = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
    found = chardet.detect(sample, max_bytes=len(sample), include_encodings=candidates)
    encoding = codecs.lookup(found["encoding"] or "utf-8").name
    if encoding == "cp1252" != source.notes["encoding"] and not _CONTROLS.search(data, 0, 4096):
        word = data[max(first - 10, start) : first + 10].splitlines()[0].decode(encoding, "replace")
        warn(
            f"{source.label} is not Unicode, so it was read as Windows-1252, giving {word!r}. "
            f"Confirm that with {option('encoding', 'cp1252')}, or name another encoding."
        )
    source.notes["encoding"] = encoding
    return encoding


def _line_at(source: Source, offset: int) -> int:
    with source.open() as file:
        sizes = (min(CHUNK_BYTES, offset - start) for start in range(0, offset, CHUNK_BYTES))
        return 1 + sum(file.read(size).count(b"\n") for size in sizes)
