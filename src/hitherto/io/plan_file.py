"""Plan files: TOML that holds a plan's arguments, how to read its files, and its cutoffs."""

import datetime as dt
import json
import os
import re
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hitherto.errors import FileError, HithertoError, PlanError, did_you_mean, shorten
from hitherto.graph.expressions import Col
from hitherto.graph.sources import Source
from hitherto.graph.step import Step
from hitherto.io.atomic import atomic
from hitherto.io.plan_text import parse_feature, parse_step
from hitherto.reader.options import Options

MAX_PLAN_BYTES = 2**20
# TOML has no None.
_EVENTS = "none"

# tomllib takes time and memory in the square of a dotted key's length.
_DEEP_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){50}""")


def _is_text(value: object) -> bool:
    return isinstance(value, str)


def _is_texts(value: object) -> bool:
    return _is_text(value) or (isinstance(value, list) and all(map(_is_text, value)))


def _is_span(value: object) -> bool:
    return type(value) in (str, int)


def _is_freq(value: object) -> bool:
    return type(value) in (str, int, float)


def _is_table(value: object) -> bool:
    return isinstance(value, dict)


def _is_time(value: object) -> bool:
    return _is_freq(value) or isinstance(value, dt.date)


def _table_of(check: Callable[[object], bool]) -> Callable[[object], bool]:
    return lambda value: isinstance(value, dict) and all(map(check, value.values()))


# For each key: its check, an example, and the comment written beside it.
_Keys = Mapping[str, tuple[Callable[[object], bool], str, str]]
_READ = (_is_table, "{ missing = -200 }", "")
_KEYS: _Keys = {
    "time": (_is_texts, '"date" or ["date", "hour"]', "when each row happened"),
    "by": (_is_texts, '"store" or ["store", "item"]', "history never crosses these entities"),
    "id": (_is_texts, '"order"', "tells rows apart, so that one sent twice counts once"),
    "target": (_is_text, '"sales"', "what is predicted"),
    "response": (_is_text, "\"Log('sales')\"", "what a model is fitted to"),
    "horizon": (_is_span, '"1d"', "how long before its time a row is predicted"),
    "known": (_is_texts, '["promo"]', "columns that are known in advance"),
    "delay": (_table_of(_is_span), '{ temp = "1h" }', "columns that arrive late"),
    "freq": (_is_freq, '"1d", or "none" for events', "the step between an entity's rows"),
    "stamps": (_is_text, '"end"', "which end of its week a row is stamped at"),
    "unit": (_is_text, '"s"', "what the numbers in the time column count"),
    "workdays": (_is_text, '"NYSE"', "whose days off are no working days"),
    "output": (_is_text, '"frame"', "the kind of table that transform returns"),
    "dtype": (_is_text, '"float32"', "the type of real values"),
    "features": (_is_texts, "[\"promo\", \"Lag('sales', '7d')\"]", ""),
    "read": _READ,
    "sources": (_table_of(_is_table), '{ orders = { time = "placed" } }', ""),
    "cutoffs": (_is_table, '{ source = "orders", every = "14d" }', ""),
}
_SOURCE_KEYS: _Keys = {
    "time": (_is_texts, '"placed"', "when each row became known"),
    "on": (
        lambda value: _is_texts(value) or _table_of(_is_text)(value),
        '"store", ["store", "item"] or { city = "station" }',
        "the keys that it is joined by",
    ),
    "of": (_is_text, '"orders"', "the source whose rows it adds columns to"),
    "delay": (_is_span, '"1h"', "how late its rows arrive"),
    "known": (lambda value: isinstance(value, bool), "true", "it is planned in advance"),
    "id": (_is_texts, '"order"', "tells its rows apart"),
    "columns": (_table_of(_is_text), '{ gap = "Since()" }', "computed on its own rows"),
    "read": _READ,
}
_CUTOFF_KEYS: _Keys = {
    "source": (_is_text, '"orders"', "the table that they are made from"),
    "time": (_is_text, '"placed"', "that table's time"),
    "by": (_is_texts, '"customer"', "that table's entity"),
    "every": (_is_freq, '"14d"', "the step between dates"),
    "start": (_is_time, "2024-01-01", "the first date"),
    "end": (_is_time, "2024-12-31", "no date is later"),
    "active": (_is_freq, '"90d"', "only entities with a row in this span before"),
}


@dataclass
class PlanFile:
    """What a plan file says, with its steps parsed."""

    # The keyword arguments of `Plan`.
    arguments: dict[str, Any]
    # The options of `read`, for the data and for each source's file.
    reading: dict[str, Any]
    source_reading: dict[str, dict[str, Any]] = field(default_factory=dict)
    # The arguments of `cutoffs`, with the name of a `source` in place of the table, if any.
    cutoffs: dict[str, Any] | None = None


def read_plan_file(path: str | os.PathLike[str]) -> PlanFile:
    try:
        with Path(path).expanduser().open("rb") as file:
            data = file.read(MAX_PLAN_BYTES + 1)
    except OSError as error:
        raise FileError(f"Cannot read the plan {path}: {error.strerror or error}.") from error
    try:
        return parse_plan_file(data)
    except HithertoError as error:
        error.args = (f"{path}: {error}",)
        raise


def parse_plan_file(data: bytes) -> PlanFile:
    settings = _parse_toml(data)
    _check_keys(settings, _KEYS, "")
    written = PlanFile(settings, _reading(settings, ""), cutoffs=settings.pop("cutoffs", None))
    if settings.get("freq") == _EVENTS:
        settings["freq"] = None
    for name, table in settings.get("sources", {}).items():
        place = f"sources.{_key(name)}"
        _check_keys(table, _SOURCE_KEYS, place)
        if options := _reading(table, place):
            written.source_reading[name] = options
        try:
            if "columns" in table:
                table["columns"] = {k: parse_feature(v) for k, v in table["columns"].items()}
            settings["sources"][name] = Source(**table)
        except HithertoError as error:
            error.args = (f"[{place}]: {error}",)
            raise
    if written.cutoffs is not None:
        _check_cutoffs(written.cutoffs, settings.get("sources", {}))
    features = settings.get("features")
    if not features:
        raise PlanError(f"there are no features. Write features = {_KEYS['features'][1]}.")
    settings["features"] = [
        parse_feature(text) for text in ([features] if _is_text(features) else features)
    ]
    if "target" in settings:
        settings["target"] = parse_role(settings["target"])
    if "response" in settings:
        settings["response"] = parse_step(settings["response"])
    if known := settings.get("known"):
        settings["known"] = parse_role(known) if _is_text(known) else list(map(parse_role, known))
    return written


def parse_role(text: str) -> Step | str:
    """A target or a known column: a step only if it quotes a name or is a `Columns`.

    >>> parse_role("Log(price)"), parse_role("Log('price')"), parse_role("Columns()")
    ('Log(price)', Log('price'), Columns())
    """
    found = parse_feature(text) if _is_step_text(text) else text
    if isinstance(found, Col) and found.name is None and found.column is not None:
        return found.column
    return found


def _is_step_text(text: str) -> bool:
    return bool(re.search(r"""\([^(]*['"]|\bColumns\(""", text))


def _check_keys(table: Mapping[str, Any], keys: _Keys, place: str) -> None:
    """`place` is the table's heading; empty for the top of the file."""
    for name, value in table.items():
        if name not in keys:
            hint = did_you_mean(name, keys)
            if name in _KEYS:
                hint = "Move it above the first line in brackets."
            elif name in vars(Options()) and "read" in keys:
                hint = f"It is a reading option: put it under a line that says {_read_in(place)}."
            holder = f"[{place}]" if place else "a plan"
            raise PlanError(f"{holder} has no key {shorten(name)!r}. {hint}")
        check, example, _ = keys[name]
        if not check(value):
            raise PlanError(
                f"{name}{f' under [{place}]' * bool(place)} cannot be {shorten(repr(value))}. "
                f"Write {name} = {example}."
            )


def _reading(table: dict[str, Any], place: str) -> dict[str, Any]:
    """Take out a table's reading options."""
    reading: dict[str, Any] = table.pop("read", {})
    if misplaced := [name for name in reading if name in {*_KEYS, *_SOURCE_KEYS} - {"time"}]:
        raise PlanError(f"{misplaced[0]} stands under {_read_in(place)}. Move it above that line.")
    Options.of(reading)
    return reading


def _read_in(place: str) -> str:
    return f"[{place}.read]" if place else "[read]"


def _check_cutoffs(cutoffs: Mapping[str, Any], sources: Mapping[str, Source]) -> None:
    _check_keys(cutoffs, _CUTOFF_KEYS, "cutoffs")
    if "every" not in cutoffs:
        raise PlanError('[cutoffs] needs the step between its dates. Write every = "14d".')
    if (name := cutoffs.get("source")) is not None and name not in sources:
        raise PlanError(
            f"[cutoffs] are made from {shorten(name)!r}, but there is no [sources.{_key(name)}]. "
            + did_you_mean(name, sources)
        )


def _parse_toml(data: bytes) -> dict[str, Any]:
    if len(data) > MAX_PLAN_BYTES:
        raise PlanError("it is larger than a plan's limit of 1 MB. The plan comes before the data.")
    try:
        # Windows PowerShell saves text as UTF-16.
        text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except UnicodeError as error:
        raise PlanError("it is not UTF-8 text. Save the plan as UTF-8.") from error
    if text.lstrip().startswith("{"):
        raise PlanError("it is JSON, not TOML. To use a fitted plan, run `hitherto apply`.")
    if _DEEP_KEY.search(text):
        raise PlanError("a key is nested too deeply. A plan needs five levels at most.")
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        reason = "it is nested too deeply" if isinstance(error, RecursionError) else error
        raise PlanError(
            f"it is not valid TOML: {shorten(str(reason), 200)}. "
            'Each line is like target = "sales", with text in straight quotes.'
        ) from error


def format_plan_file(
    arguments: Mapping[str, Any],
    reading: Mapping[str, Any] | None = None,
    comment: str = "",
    source_reading: Mapping[str, Mapping[str, Any]] | None = None,
    cutoffs: Mapping[str, Any] | None = None,
) -> str:
    """The text of a plan file. Arguments that are None or empty are left out.

    The parts are those of `PlanFile`, and `comment` opens the file.

    >>> print(format_plan_file({"target": "sales", "features": ["promo"]}, {"missing": -200}))
    target = "sales"  # what is predicted
    <BLANKLINE>
    features = [
        "promo",
    ]
    <BLANKLINE>
    [read]
    missing = -200
    <BLANKLINE>
    """
    freq = arguments.get("freq", "auto") or _EVENTS
    given = {**arguments, "freq": None if freq == "auto" else freq}
    given = {name: value for name, value in given.items() if not _is_empty(value)}
    for name in given.keys() & {"target", "known"}:
        given[name] = _role_text(given[name])
    features = [f"    {_toml(_feature_text(each))}," for each in arguments["features"]]
    sections = [
        [f"# {''.join(filter(str.isprintable, line))}".rstrip() for line in comment.splitlines()],
        _lines(given, _KEYS),
        ["features = [", *features, "]"],
        _reading_lines(reading, ""),
    ]
    for name, source in given.get("sources", {}).items():
        place, own = f"sources.{_key(name)}", source.arguments()
        if "columns" in own:
            own["columns"] = {key: _feature_text(each) for key, each in own["columns"].items()}
        sections.append([f"[{place}]", *_lines(own, _SOURCE_KEYS)])
        sections.append(_reading_lines((source_reading or {}).get(name), place))
    if cutoffs:
        sections.append(["[cutoffs]", *_lines(cutoffs, _CUTOFF_KEYS)])
    return "\n\n".join("\n".join(lines) for lines in sections if lines) + "\n"


def write_plan_file(
    path: str | os.PathLike[str],
    arguments: Mapping[str, Any],
    reading: Mapping[str, Any] | None = None,
    comment: str = "",
    source_reading: Mapping[str, Mapping[str, Any]] | None = None,
    cutoffs: Mapping[str, Any] | None = None,
) -> None:
    """Write `format_plan_file`'s text, whole or not at all."""
    text = format_plan_file(arguments, reading, comment, source_reading, cutoffs)
    with atomic(path) as temporary:
        temporary.write_text(text, encoding="utf-8")


def _is_empty(value: object) -> bool:
    return value is None or (isinstance(value, list | tuple | dict) and not value)


def _lines(values: Mapping[str, Any], keys: _Keys) -> list[str]:
    return [
        f"{name} = {_toml(values[name])}  # {note}"
        for name, (_, _, note) in keys.items()
        if note and values.get(name) is not None
    ]


def _reading_lines(options: Mapping[str, Any] | None, place: str) -> list[str]:
    lines = [f"{k} = {_toml(value)}" for k, value in (options or {}).items() if value is not None]
    return [_read_in(place), *lines] if lines else []


def _feature_text(feature: object) -> str:
    """A column's name stands bare, unless it could be taken for a step."""
    if isinstance(feature, str):
        return f"Col({feature!r})" if "(" in feature else feature
    return repr(feature)


def _role_text(value: object) -> object:
    if isinstance(value, list | tuple):
        return list(map(_role_text, value))
    return _feature_text(value) if isinstance(value, str) and _is_step_text(value) else value


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _toml(name)


def _toml(value: object) -> str:
    if isinstance(value, Mapping):
        return "{ " + ", ".join(f"{_toml(k)} = {_toml(each)}" for k, each in value.items()) + " }"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_toml, value)) + "]"
    if isinstance(value, dt.date):
        return value.isoformat()
    text = json.dumps(repr(value) if isinstance(value, Step) else value, ensure_ascii=False)
    return text.replace("\x7f", "\\u007f")
