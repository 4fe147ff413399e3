"""Check that quotes follow RFC 4180, and mend the harmless ways in which they do not."""

import re
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from hitherto.core.errors import FileError, shorten
from hitherto.io.read.options import option
from hitherto.io.read.sources import Source

Bits = NDArray[np.uint64]

_CACHED_BYTES = 2**19


def check_quotes(data: bytes, separator: str) -> tuple[bool, bool, int]:
    """Whether every quote opens a field, closes one or is doubled; whether one is left open; and
    the number of lines. Lines that end in two ways may make good quotes look bad.

    >>> check_quotes(b'"a""b",c\\n', ","), check_quotes(b'5"\\n', ",")
    ((True, False, 1), (False, True, 1))
    """
    codes, wanted = np.frombuffer(data, np.uint8), f'"\n{separator}'.encode()
    wanted += b"\r" * data.endswith(b"\r\n")
    is_regular, is_open, lines, start = True, False, 0, 0
    while start < len(data):
        stop = data.find(b"\n", start + _CACHED_BYTES) + 1 or len(data)
        quotes, edges, *others = _bits(codes[start:stop], wanted)
        lines += int(np.bitwise_count(edges).sum(dtype=np.int64))
        for bits in (quotes, *others):
            edges |= bits
        # A byte is inside quotes if an odd number come up to it: before its word, and within.
        inside = quotes.copy()
        inside[0] ^= is_open
        odd = np.bitwise_xor.accumulate(np.bitwise_count(inside)) & 1
        inside[1:] ^= odd[:-1]
        for shift in (1, 2, 4, 8, 16, 32):
            inside ^= inside << shift
        opening, plain = quotes & inside, ~edges
        is_regular &= not (_follows(opening, plain) or _follows(plain, quotes ^ opening))
        is_open, start = bool(odd[-1]), stop
    return is_regular, is_open, lines


def _follows(late: Bits, early: Bits) -> bool:
    """Whether some bit of `late` comes right after one of `early`."""
    return bool((early << 1 & late).max() or (early[:-1] >> 63 & late[1:]).max(initial=0))


def _bits(codes: NDArray[np.uint8], wanted: bytes) -> Iterator[Bits]:
    """Where each byte is, 64 places to a word, which is faster than a list."""
    found = np.empty(len(codes) // 64 * 64 + 64, bool)
    found[len(codes) :] = False
    for byte in wanted:
        np.equal(codes, byte, found[: len(codes)])
        yield np.packbits(found, bitorder="little").view("<u8")


def requote(source: Source, data: bytes, line: int, separator: str) -> bytes:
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
            raise unclosed(source, line + data.count(b"\n", 0, start), data[start:])
        return b'"' + bare.replace(b'"', b'""') + b'"'

    return re.sub(field.encode(), mend, data)


def unclosed(source: Source, line: int, data: bytes) -> FileError:
    text = shorten(data[:400].decode(errors="replace").splitlines()[0])
    return source.error(
        line,
        f"the quote in {text!r} is not closed at the end of its field. Close it, or pass "
        f"{option('quote', 'none')} if quotes are plain text in this file.",
    )
