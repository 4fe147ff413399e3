"""The keys that a plan file may hold, and how its text is spelled."""

import datetime as dt
import json
import re
from collections.abc import Callable, Mapping

from hitherto.graph.step import Step

# TOML has no None.
EVENTS = "none"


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
Keys = Mapping[str, tuple[Callable[[object], bool], str, str]]
_READ = (_is_table, "{ missing = -200 }", "")
PLAN_KEYS: Keys = {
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
SOURCE_KEYS: Keys = {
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
CUTOFF_KEYS: Keys = {
    "source": (_is_text, '"orders"', "the table that they are made from"),
    "time": (_is_text, '"placed"', "that table's time"),
    "by": (_is_texts, '"customer"', "that table's entity"),
    "every": (_is_freq, '"14d"', "the step between dates"),
    "start": (_is_time, "2024-01-01", "the first date"),
    "end": (_is_time, "2024-12-31", "no date is later"),
    "active": (_is_freq, '"90d"', "only entities with a row in this span before"),
}


def is_step_text(text: str) -> bool:
    """Whether a target or a known column is written as a step, and not as a column's name."""
    return bool(re.search(r"""\([^(]*['"]|\bColumns\(""", text))


def reading_heading(place: str) -> str:
    return f"[{place}.read]" if place else "[read]"


def toml_key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else toml_value(name)


def toml_value(value: object) -> str:
    if isinstance(value, Mapping):
        return (
            "{ "
            + ", ".join(f"{toml_value(k)} = {toml_value(each)}" for k, each in value.items())
            + " }"
        )
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(toml_value, value)) + "]"
    if isinstance(value, dt.date):
        return value.isoformat()
    text = json.dumps(repr(value) if isinstance(value, Step) else value, ensure_ascii=False)
    return text.replace("\x7f", "\\u007f")
