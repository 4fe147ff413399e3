"""The reading options: their checks, and how a message spells one."""

import codecs
import difflib
import json
import re
import shlex
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Annotated, Any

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


def _like(pattern: str, *kinds: type) -> Callable[[object], Any]:
    """A check that a value is text, or of other `kinds`, and is written as the pattern says."""

    def check(value: object) -> object:
        is_kind = isinstance(value, kinds or str) and not isinstance(value, bool)
        if not is_kind or not re.fullmatch(pattern, str(value), re.DOTALL):
            raise ValueError
        return str(value) if isinstance(value, str) else value

    return check


# Refuses half of a character.
_text = _like(r"[^\ud800-\udfff]*")
_span = _like(r"-?[1-9]\d{0,17}(:(-?[1-9]\d{0,17})?)?", int, str)
_gap = _like(r'tabs?|\\t|spaces?|2spaces|(?!["\r\n])[\x01-\x7f]')


def _many(check: Callable[[Any], Any]) -> Callable[[object], list[Any]]:
    return lambda value: [*map(check, value if isinstance(value, list | tuple | set) else [value])]


def _by_column(check: Callable[[Any], Any]) -> Callable[[object], dict[str, Any]]:
    return lambda value: {
        _text(column): check(each)
        for column, each in (value if isinstance(value, Mapping) else {EVERY: value}).items()
    }


def _code(value: object) -> Any:
    return _text(str(_like(".*", str, int, float)(value))).strip()


def _zone(value: object) -> Any:
    pl.Series([0], dtype=pl.Datetime).dt.replace_time_zone(_like(".+")(value))
    return _text(value)


def _date_format(value: object) -> Any:
    if "%" in _text(value):
        pl.Series(["?"]).str.to_datetime(_text(value).replace("%q", "%m"), strict=False)
    return _like("excel|epoch_[mun]?s|.*%.*")(value)


def _months(value: object) -> list[str]:
    if len(names := _many(_text)(value)) not in (0, 12):
        raise ValueError
    return names


def _encoding(value: object) -> str:
    "".encode(_text(value))  # Refuses codecs that are not for text, such as "zip".
    return codecs.lookup(_text(value)).name


# Each option's type carries its check, and the words for what passes it.
_Codes = Annotated[dict[str, list[str]], _by_column(_many(_code)), "values, or values by column"]
_Formats = Annotated[dict[str, str], _by_column(_date_format), 'a format such as "%d/%m/%Y"']
_Marks = Annotated[dict[str, str], _by_column(_like("[.,]")), '"." or ",", or one by column']
_Columns = Annotated[list[str], _many(_text), "a column's name or a list of names"]
_Header = Annotated[int | None, _like(r"\d+", int), "the number of the line of names, or 0"]
_Lines = Annotated[list[int | str], _many(_span), 'line numbers or spans, such as [2, "5:9", -1]']
_Flags = Annotated[list[str], _many(_code), 'marks that follow numbers, such as ["*", "p"]']
_Months = Annotated[list[str], _months, "a list of the twelve months' names"]
_Separator = Annotated[str | None, _gap, 'one character, or "tab", "spaces", "2spaces" or "tabs"']


@dataclass(frozen=True)
class Options:
    """What the user has said about a file. The manual's page on files explains each field."""

    missing: _Codes = field(default_factory=dict)
    not_missing: _Codes = field(default_factory=dict)
    date_format: _Formats = field(default_factory=dict)
    decimal: _Marks = field(default_factory=dict)
    time_zone: Annotated[str | None, _zone, 'a time zone such as "Europe/Berlin"'] = None
    time: _Columns = field(default_factory=list)
    text: _Columns = field(default_factory=list)
    boolean: _Columns = field(default_factory=list)
    names: _Columns = field(default_factory=list)
    header: _Header = None
    skip_lines: _Lines = field(default_factory=list)
    ragged: Annotated[str | None, _like("pad"), '"pad"'] = None
    flags: _Flags = field(default_factory=list)
    months: _Months = field(default_factory=list)
    table: Annotated[str | None, _text, "the name of a SQLite table, or of a file in a zip"] = None
    totals: Annotated[str | None, _like("drop|keep"), '"drop" or "keep"'] = None
    separator: _Separator = None
    quote: Annotated[str | None, _like('"|none'), '\'"\' or "none"'] = None
    encoding: Annotated[str | None, _encoding, 'an encoding such as "utf-8" or "shift_jis"'] = None
    sheet: Annotated[str | int | None, _like(".*", str, int), "a name, or a number from 1"] = None
    file_column: Annotated[str | None, _text, "a name for the column"] = None

    @classmethod
    def of(cls, given: Mapping[str, object]) -> "Options":
        """Check options as users write them, and bring each to one form."""
        checked, types = {}, cls.__annotations__
        for name, value in given.items():
            if name not in types:
                known = did_you_mean(name, types)
                raise FileError(f"There is no reading option {shorten(repr(name))}. {known}")
            check, wanted = types[name].__metadata__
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

        def own(name: str) -> str:
            key = name_key(name)
            return columns[keys.index(key)] if name not in exact and keys.count(key) == 1 else name

        keys, exact = [*map(name_key, columns)], {*columns}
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
                value = old | {at: [*dict.fromkeys(old.get(at, []) + value[at])] for at in value}
            elif old and isinstance(value, dict) and EVERY not in value:
                value = old | value
            elif old and name in ("text", "boolean", "flags"):
                value = [*dict.fromkeys(old + value)]
            if value not in (None, [], {}):
                merged[name] = value
    return merged
