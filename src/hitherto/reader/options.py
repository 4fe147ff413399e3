"""The reading options: their checks, and how a message spells one."""

import codecs
import difflib
import json
import re
import shlex
from collections.abc import Callable, Iterable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field, fields
from typing import Any

import polars as pl

from hitherto.columns.names import name_key
from hitherto.errors import FileError, did_you_mean, shorten, warn

# The key of a per-column option that stands for every column.
EVERY = "*"

on_command_line = ContextVar("on_command_line", default=False)


def option(name: str, value: object, column: str | None = None) -> str:
    """An option as its user would type it.

    >>> option("text", ["id"]), option("decimal", ",", column="price")
    ('text=["id"]', 'decimal={"price": ","}')
    """
    value = {column: value} if column else value
    if isinstance(value, dict) and [*value] == [EVERY]:
        value = value[EVERY]
    if not on_command_line.get():
        return f"{name}={json.dumps(value, ensure_ascii=False)}"
    texts = []
    for key, each in (value if isinstance(value, dict) else {EVERY: value}).items():
        items = [*map(str, each)] if isinstance(each, list) else [str(each)]
        if isinstance(each, list) and name not in ("missing", "not_missing"):
            quoted = ('"' + x.replace('"', '""') + '"' if {*',"'} & {*x} else x for x in items)
            items = [",".join(quoted)]
        texts += [item if key == EVERY else f"{key}={item}" for item in items]
    return " ".join(f"--{name.replace('_', '-')} {shlex.quote(text)}" for text in texts)


def spell(options: Mapping[str, object]) -> str:
    """Several options as their user would type them."""
    return (" " if on_command_line.get() else ", ").join(map(option, options, options.values()))


def for_column(values: Mapping[str, list[str]], name: str) -> list[str]:
    return [*values.get(EVERY, []), *values.get(name, [])]


@dataclass(frozen=True)
class Options:
    """What the user has said about a file. `hitherto.read` explains each field."""

    missing: dict[str, list[str]] = field(default_factory=dict)
    not_missing: dict[str, list[str]] = field(default_factory=dict)
    date_format: dict[str, str] = field(default_factory=dict)
    decimal: dict[str, str] = field(default_factory=dict)
    time_zone: str | None = None
    time: list[str] = field(default_factory=list)
    text: list[str] = field(default_factory=list)
    boolean: list[str] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    header: int | None = None
    skip_lines: list[int | str] = field(default_factory=list)
    ragged: str | None = None
    flags: list[str] = field(default_factory=list)
    months: list[str] = field(default_factory=list)
    table: str | None = None
    totals: str | None = None
    separator: str | None = None
    quote: str | None = None
    encoding: str | None = None
    sheet: str | int | None = None
    file_column: str | None = None

    @classmethod
    def of(cls, given: Mapping[str, object]) -> "Options":
        """Check options as users write them, and bring each to one form."""
        checked = {}
        for name, value in given.items():
            if name not in _CHECKS:
                known = did_you_mean(name, (each.name for each in fields(cls)))
                raise FileError(f"There is no reading option {shorten(repr(name))}. {known}")
            check, wanted = _CHECKS[name]
            try:
                if value is not None:
                    checked[name] = check(value)
            except (TypeError, ValueError, LookupError, pl.exceptions.PolarsError):
                raise FileError(f"{name} must be {wanted}, not {shorten(repr(value))}.") from None
        return cls(**checked)

    def skipped(self, last_line: Callable[[], int]) -> list[range]:
        """The lines to leave out. `last_line` is called only if some count from the end."""
        spans = []
        for each in self.skip_lines:
            first, colon, last = str(each).partition(":")
            ends = int(first), int(last or 2**62 if colon else first)
            start, end = (at if at > 0 else max(last_line() + 1 + at, 0) for at in ends)
            spans.append(range(max(start, 1), end + 1))
        return spans

    def match(self, columns: list[str]) -> "Options":
        """The same options, with column names spelled as the file spells them."""
        spellings: dict[str, list[str]] = {}
        for column in columns:
            spellings.setdefault(name_key(column), []).append(column)

        def own(name: str) -> str:
            found = spellings.get(name_key(name), [])
            return found[0] if len(found) == 1 else name

        values, named = vars(self).copy(), set()
        for name in ("missing", "not_missing", "date_format", "decimal"):
            values[name] = {own(column): each for column, each in values[name].items()}
            named |= set(values[name])
        for name in ("time", "text", "boolean"):
            values[name] = [own(column) for column in values[name]]
            named |= set(values[name])
        # Options are kept for later files, which may lack a column: only a near miss is suspect.
        for name in sorted(named - {*columns, EVERY})[:20]:
            if near := difflib.get_close_matches(name, list({*columns} - named), 1, cutoff=0.8):
                warn(f"A reading option names the column {name!r}. Did you mean {near[0]!r}?")
        return Options(**values)


def merge_options(*layers: Mapping[str, Any] | None) -> dict[str, Any]:
    """Combine sets of reading options. A later one wins, column by column.

    >>> merge_options({"decimal": {"a": ","}, "text": ["id"]}, {"decimal": {"b": "."}})
    {'decimal': {'a': ',', 'b': '.'}, 'text': ['id']}
    """
    merged: dict[str, Any] = {}
    for layer in layers:
        for name, value in vars(Options.of(layer or {})).items():
            old = merged.get(name)
            if old and name in ("missing", "not_missing"):
                value = old | {at: _union(old.get(at, []), codes) for at, codes in value.items()}
            elif old and isinstance(value, dict) and EVERY not in value:
                value = old | value
            elif old and name in ("text", "boolean", "flags"):
                value = _union(old, value)
            if value not in (None, [], {}):
                merged[name] = value
    return merged


def _union(first: Iterable[str], second: Iterable[str]) -> list[str]:
    return list(dict.fromkeys([*first, *second]))


def _require(value: Any, *kinds: type, holds: Callable[[Any], object] = lambda _: True) -> Any:
    if isinstance(value, bool) or not isinstance(value, kinds) or not holds(value):
        raise ValueError
    return value


def _text(value: object) -> str:
    text: str = _require(value, str)
    text.encode()  # Refuses half of a character.
    return str(text)


def _many(check: Callable[[Any], Any]) -> Callable[[object], list[Any]]:
    return lambda value: [
        check(each) for each in (value if isinstance(value, list | tuple | set) else [value])
    ]


def _by_column(check: Callable[[Any], Any]) -> Callable[[object], dict[str, Any]]:
    return lambda value: {
        _text(column): check(each)
        for column, each in (value if isinstance(value, Mapping) else {EVERY: value}).items()
    }


def _code(value: object) -> str:
    return _text(str(_require(value, str, int, float))).strip()


def _zone(value: object) -> str:
    pl.Series([0], dtype=pl.Datetime).dt.replace_time_zone(_require(value, str, holds=bool))
    return _text(value)


def _date_format(value: object) -> str:
    if _text(value) not in ("excel", "epoch_s", "epoch_ms", "epoch_us", "epoch_ns"):
        written = _require(value, str, holds=_has_field).replace("%q", "%m")
        pl.Series(["?"]).str.to_datetime(written, strict=False)
    return _text(value)


def _has_field(date_format: str) -> bool:
    return "%" in date_format


def _lines(value: object) -> int | str:
    number = r"-?[1-9]\d{0,17}"
    form = f"{number}:({number})?" if isinstance(value, str) else number
    line: int | str = _require(value, int, str, holds=lambda each: re.fullmatch(form, str(each)))
    return line


def _months(value: object) -> list[str]:
    names: list[str] = _require(_many(_text)(value), list, holds=lambda all: len(all) in (0, 12))
    return names


def _separator(value: object) -> str:
    if value in ("spaces", "2spaces", "tabs"):
        return str(value)
    text = {"tab": "\t", "\\t": "\t", "space": " "}.get(_text(value), _text(value))
    if len(text.encode()) != 1 or text in '"\r\n\0':
        raise ValueError
    return text


def _encoding(value: object) -> str:
    "".encode(_text(value))  # Refuses codecs that are not for text, such as "zip".
    return codecs.lookup(_text(value)).name


def _one_of(*choices: str) -> Callable[[object], Any]:
    return lambda value: _require(value, str, holds=choices.__contains__)


_CODES = _by_column(_many(_code)), "a value, a list of values, or such lists by column"
_COLUMNS = _many(_text), "a column's name or a list of names"
_CHECKS: dict[str, tuple[Callable[[Any], Any], str]] = {
    "missing": _CODES,
    "not_missing": _CODES,
    "date_format": (_by_column(_date_format), 'a format such as "%d/%m/%Y", or one by column'),
    "decimal": (_by_column(_one_of(".", ",")), '"." or ",", or one of them by column'),
    "time_zone": (_zone, 'a time zone such as "Europe/Berlin"'),
    "time": _COLUMNS,
    "text": _COLUMNS,
    "boolean": _COLUMNS,
    "names": _COLUMNS,
    "header": (
        lambda value: _require(value, int, holds=lambda line: line >= 0),
        "the number of the line that holds the column names, or 0 for none",
    ),
    "skip_lines": (_many(_lines), 'a list of line numbers or spans, such as [2, "5:9", -1]'),
    "ragged": (_one_of("pad"), '"pad"'),
    "flags": (_many(_code), 'a list of marks that follow numbers, such as ["*", "p"]'),
    "months": (_months, "a list of the twelve months' names"),
    "table": (_text, "the name of a table in a SQLite file, or of a file in a zip"),
    "totals": (_one_of("drop", "keep"), '"drop" or "keep"'),
    "separator": (
        _separator,
        'one character, such as ";", or "tab", "spaces", "2spaces" or "tabs"',
    ),
    "quote": (_one_of('"', "none"), '\'"\' or "none"'),
    "encoding": (_encoding, 'an encoding such as "utf-8" or "shift_jis"'),
    "sheet": (lambda value: _require(value, str, int), "a sheet's name or its number, from 1"),
    "file_column": (_text, "a name for the column"),
}
