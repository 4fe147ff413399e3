"""JSON Lines, or a JSON list of objects, as a block of text cells."""

import json
from collections.abc import Iterator
from typing import Any

import polars as pl

from hitherto.core.errors import FileError, shorten
from hitherto.io.read.decoding import decode, text_chunks
from hitherto.io.read.header import MAX_COLUMNS
from hitherto.io.read.options import Options, option
from hitherto.io.read.sources import Block, Source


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


# Numbers stay as written: Polars' own reader would round or drop some that do not fit a column.
_DECODER = json.JSONDecoder(
    object_pairs_hook=_members, parse_float=str, parse_int=str, parse_constant=str
)


def read_json(source: Source, options: Options) -> Block:
    text = decode(source, b"".join(text_chunks(source, options.encoding)), 1)
    unit = "item" if text.lstrip().startswith("[") else "line"
    rows: dict[int, dict[str, Any]] = {}
    for at, row in _items(source, text) if unit == "item" else _lines(source, text, options):
        if not isinstance(row, dict):
            raise source.error(at, f"expected an object, not {shorten(repr(row))}.", unit)
        rows[at] = row
    names = dict.fromkeys(name for row in rows.values() for name in row)
    if not names:
        raise FileError(f"{source.label} is empty.")
    if len(names) > MAX_COLUMNS:
        raise FileError(f"{source.label} has more than the limit of {MAX_COLUMNS:,} columns.")
    columns = {name: [_cell(row.get(name)) for row in rows.values()] for name in names}
    try:
        cells = pl.DataFrame(columns, dict.fromkeys(names, pl.String))
    except (UnicodeError, TypeError) as error:
        raise FileError(f"{source.label} holds half of a Unicode character: {error}.") from error
    return Block(source, cells, list(rows), unit)


def _cell(value: object) -> str | None:
    return (
        value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    )


def _items(source: Source, text: str) -> Iterator[tuple[int, Any]]:
    try:
        return enumerate(_DECODER.decode(text), 1)
    except (ValueError, RecursionError) as error:
        raise FileError(f"{source.label} cannot be read as JSON: {error}.") from error


def _lines(source: Source, text: str, options: Options) -> Iterator[tuple[int, Any]]:
    lines = text.rstrip().split("\n")
    skipped = {line if line > 0 else len(lines) + 1 + line for line in options.skip_lines}
    for at, line in enumerate(lines, 1):
        if line.strip() and at not in skipped:
            try:
                yield at, _DECODER.decode(line)
            except (ValueError, RecursionError) as error:
                raise source.error(
                    at,
                    f"{shorten(line.strip())!r} is not one JSON object "
                    f"({getattr(error, 'msg', error)}). Mend the line, or leave it out with "
                    f"{option('skip_lines', [at])}.",
                ) from error
