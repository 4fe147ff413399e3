"""JSON Lines, or a JSON list of objects, as a block of text cells."""

import json
from collections.abc import Iterator
from types import NoneType
from typing import Any

import polars as pl

from hitherto.errors import FileError, shorten
from hitherto.reader.chunks import decode, text_chunks
from hitherto.reader.header import check_width
from hitherto.reader.input_files import Block, InputFile
from hitherto.reader.options import Options
from hitherto.reader.remedies import skipping


def _members(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """An object's members, with those of inner objects as `outer.inner`."""
    flat: list[tuple[str, Any]] = []
    for name, value in pairs:
        if isinstance(value, dict):
            flat += [(f"{name.strip()}.{inner}", each) for inner, each in value.items()]
        else:
            flat.append((name.strip(), value))
    members = dict(flat)
    if len(members) < len(flat):
        raise ValueError("a key is repeated")
    return members


# Numbers stay as written, in bytes to tell them from strings. Polars' own reader would round or
# drop some that do not fit a column.
_DECODER = json.JSONDecoder(
    object_pairs_hook=_members,
    parse_float=str.encode,
    parse_int=str.encode,
    parse_constant=str.encode,
)


def read_json(source: InputFile, options: Options) -> tuple[list[str], list[Block]]:
    source.check_gzip()
    text = decode(source, b"".join(text_chunks(source, options.encoding)), 1)
    try:
        if text.lstrip().startswith("["):
            source.unit, rows = "item", dict(enumerate(_DECODER.decode(text), 1))
        else:
            rows = dict(_lines(source, text, options))
        for at, row in rows.items():
            if not isinstance(row, dict):
                raise source.error(at, f"expected an object, not {shorten(_cell(row) or 'null')}.")
        if not (names := [*dict.fromkeys(name for row in rows.values() for name in row)]):
            raise FileError(f"{source.label} is empty.")
        check_width(source, len(names))
        columns = {name: [row.get(name) for row in rows.values()] for name in names}
        texts = [pl.Series(name, [*map(_cell, columns[name])], pl.String) for name in names]
    except FileError:
        raise
    except (UnicodeError, TypeError) as error:
        raise FileError(f"{source.label} holds half of a Unicode character: {error}.") from error
    except (ValueError, RecursionError) as error:
        raise FileError(f"{source.label} cannot be read as JSON: {error}.") from error
    source.strings = frozenset(n for n in names if {*map(type, columns[n])} - {NoneType} == {str})
    numbers = {name: [type(value) is bytes for value in columns[name]] for name in names}
    return names, [Block(source, pl.DataFrame(texts), list(rows), True, numbers)]


def _cell(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bytes):
        return value.decode()
    return json.dumps(value, ensure_ascii=False, default=json.loads)


def _lines(source: InputFile, text: str, options: Options) -> Iterator[tuple[int, Any]]:
    lines = text.rstrip().split("\n")
    skipped, faults = options.skipped(lambda: len(lines)), {}
    for at, line in enumerate(lines, 1):
        if line.strip() and not any(at in span for span in skipped):
            try:
                yield at, _DECODER.decode(line)
            except (ValueError, RecursionError) as error:
                reason = getattr(error, "msg", error)
                faults[at] = f"{shorten(line.strip())!r} is not one JSON object ({reason})."
    if len(faults) * 2 > len(lines):
        raise source.error(min(faults), f"{faults[min(faults)]} Save one object on each line.")
    if faults:
        raise source.error(min(faults), faults[min(faults)], skipping(faults, len(lines)))
