"""Mend the harmless ways in which quotes depart from RFC 4180, and refuse the others."""

import re

from hitherto.errors import FileError, shorten
from hitherto.reader.options import option
from hitherto.reader.sources import Source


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
