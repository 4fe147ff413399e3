"""Check that quotes follow RFC 4180, and mend the harmless ways in which they do not."""

import re

import numpy as np
from numpy.typing import NDArray

from hitherto.core.errors import FileError, shorten
from hitherto.io.read.options import option
from hitherto.io.read.sources import Source


def check_quotes(data: bytes, separator: str) -> tuple[bool, bool]:
    """Whether every quote opens a field, closes one or is doubled; and whether one is left open.

    >>> check_quotes(b'"a""b",c\\n', ","), check_quotes(b'5"\\n', ",")
    ((True, False), (False, True))
    """
    quotes = _bits(data, '"')
    edges = quotes | _bits(data, separator + "\r\n")
    # A byte is inside quotes if an odd number of them come up to it: within its word, and before.
    inside = quotes.copy()
    for shift in (1, 2, 4, 8, 16, 32):
        inside ^= inside << shift
    odd = np.bitwise_xor.accumulate(inside >> 63)
    inside[1:] ^= -odd[:-1]
    after_edge = edges << 1 | np.append(np.uint64(1), edges[:-1] >> 63)
    before_edge = edges >> 1 | np.append(edges[1:] << 63, np.uint64(0))
    misplaced = quotes & (inside & ~after_edge | ~inside & ~before_edge)
    return not misplaced.any(), bool(odd[-1])


def _bits(data: bytes, wanted: str) -> NDArray[np.uint64]:
    """One bit per byte, 64 to a word, which is faster than listing the places."""
    codes, step = np.frombuffer(data, np.uint8), 2**18
    bits = np.zeros(len(codes) // 64 * 8 + 8, np.uint8)
    for byte in (byte for byte in wanted.encode() if byte in data):
        for start in range(0, len(codes), step):
            found = np.packbits(codes[start : start + step] == byte, bitorder="little")
            bits[start // 8 : start // 8 + len(found)] |= found
    return bits.view("<u8")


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
