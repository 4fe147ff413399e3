"""A step's arguments as plain literals, so that its text can say all there is to it."""

import datetime as dt
import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from hitherto.errors import PlanError, shorten
from hitherto.time.spans import Span


def as_literal(value: Any, step_type: type) -> Any:
    """A private copy of an argument, made of steps, numbers, strings, lists, tuples and dicts.

    >>> as_literal([range(2), dt.date(2024, 1, 31), dt.timedelta(minutes=90)], int)
    [[0, 1], '2024-01-31', '1h30m']
    """
    if isinstance(value, np.datetime64 | np.timedelta64):
        value = value.astype(value.dtype.str[:3] + "[us]")
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, bool | int | step_type):
        return value
    if isinstance(value, float):
        return None if math.isnan(value) else value
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, dt.date):
        return value.isoformat()
    if isinstance(value, dt.timedelta) and value >= dt.timedelta(microseconds=1):
        return str(Span(nanos=value // dt.timedelta(microseconds=1) * 1000))
    if isinstance(value, Mapping):
        return {as_literal(k, step_type): as_literal(v, step_type) for k, v in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        items = [as_literal(item, step_type) for item in value]
        if isinstance(value, set | frozenset):
            return sorted(items, key=repr)
        return tuple(items) if isinstance(value, tuple) else items
    raise PlanError(
        f"Cannot take {shorten(repr(value))} as an argument. "
        "Use column names, steps, numbers, strings, dates and lists of them."
    )


def spell(value: Any, spell_other: Callable[[Any], str] = repr) -> str:
    """Source text for a literal. `spell_other` spells the steps within it."""
    if isinstance(value, float) and math.isinf(value):
        return "1e999" if value > 0 else "-1e999"
    if isinstance(value, dict):
        pairs = (f"{spell(k)}: {spell(v, spell_other)}" for k, v in value.items())
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list | tuple):
        items = ", ".join(spell(item, spell_other) for item in value)
        return f"[{items}]" if isinstance(value, list) else f"({items}{',' * (len(value) == 1)})"
    return spell_other(value)


def as_tuple(value: Any, what: str) -> tuple[Any, ...]:
    """An argument that may be one value or a list of them, which may not be empty."""
    values = tuple(value) if isinstance(value, list | tuple) else (value,)
    if not values:
        raise PlanError(f"Give at least one {what}.")
    return values


def column_names(value: object, what: str) -> tuple[str, ...]:
    """An argument that names no column, one, or several."""
    if value is None:
        return ()
    names = tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else (value,)
    if not all(isinstance(name, str) for name in names):
        raise PlanError(f"{what}= takes column names, not {shorten(repr(value))}.")
    return tuple(dict.fromkeys(map(str, names)))
