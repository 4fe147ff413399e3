"""JSON Lines, or a JSON list of objects, as a block of text cells."""

import json
from collections.abc import Iterator
from types import NoneType
from typing import Any

import polars as pl

from hitherto.errors import FileError, shorten
from hitherto.reader.decoding import decode, text_chunks
from hitherto.reader.header import MAX_COLUMNS
from hitherto.reader.options import Options
from hitherto.reader.remedies import Choice, refusal, skipping
from hitherto.reader.sources import Block, Source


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


def read_json(source: Source, options: Options) -> Block:
    text = decode(source, b"".join(text_chunks(source, options.encoding)), 1)
    unit = "item" if text.lstrip().startswith("[") else "line"
    rows: dict[int, dict[str, Any]] = {}
    for at, row in _items(source, text) if unit == "item" else _lines(source, text, options):
        if not isinstance(row, dict):
            raise source.error(
                at, f"expected an object, not {shorten(_cell(row) or 'null')}.", unit
            )
        rows[at] = row
    names = dict.fromkeys(name for row in rows.values() for name in row)
    if not names:
        raise FileError(f"{source.label} is empty.")
    if len(names) > MAX_COLUMNS:
        raise FileError(f"{source.label} has more than the limit of {MAX_COLUMNS:,} columns.")
    columns = {name: [row.get(name) for row in rows.values()] for name in names}
    source.strings = frozenset(
        name for name, values in columns.items() if {*map(type, values)} - {NoneType} == {str}
    )
    try:
        texts = {name: list(map(_cell, values)) for name, values in columns.items()}
        cells = pl.DataFrame(texts, dict.fromkeys(names, pl.String))
    except (UnicodeError, TypeError) as error:
        raise FileError(f"{source.label} holds half of a Unicode character: {error}.") from error
    except (ValueError, RecursionError) as error:
        raise FileError(f"{source.label} holds a list that cannot be read: {error}.") from error
    numbers = {
        name: pl.Series([isinstance(value, bytes) for value in values], dtype=pl.Boolean)
        for name, values in columns.items()
    }
    return Block(source, cells, list(rows).__getitem__, unit, numbers=numbers)


def _cell(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bytes):
        return value.decode()
    return json.dumps(value, ensure_ascii=False, default=json.loads)


def _items(source: Source, text: str) -> Iterator[tuple[int, Any]]:
    try:
        return enumerate(_DECODER.decode(text), 1)
    except (ValueError, RecursionError) as error:
        raise FileError(f"{source.label} cannot be read as JSON: {error}.") from error


def _lines(source: Source, text: str, options: Options) -> Iterator[tuple[int, Any]]:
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
        cause = source.error(min(faults), faults[min(faults)])
        raise refusal(cause, Choice(skipping(faults, len(lines)), "to leave out such lines"))
