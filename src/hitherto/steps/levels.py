"""The levels of a category: counted, put in order, and spelled for column names."""

import datetime as dt
import re
import unicodedata
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from typing import Any

import numpy as np

from hitherto.columns.categories import count_levels, held_levels
from hitherto.columns.fields import NUMERIC, Field, Kind
from hitherto.columns.times import MICROS, NANOS, Times
from hitherto.columns.zones import micros_of
from hitherto.errors import ColumnError, did_you_mean, shorten
from hitherto.graph.binding import Part, Training

_LONGEST_NAME = 80
_SIGNS = {"<=": "le", "≤": "le", ">=": "ge", "≥": "ge", "<": "lt", ">": "gt", "+": "plus"}
# A dash is a sign only before a number and after nothing that it could join to it.
_SIGN = re.compile(r"[<>]=?|[≤≥+]|(?<![^\s(\[,<>=])-(?=\.?\d|inf$)")
_NARROW_FLOATS: dict[int, type[np.floating[Any]]] = {16: np.float16, 32: np.float32}


def tally_levels(
    training: Training, places: Sequence[int], counted: Container[int] = ()
) -> list[Counter[Any]]:
    """The levels of the columns at these places, None among them if a value is missing.

    Only at the `counted` places are the counts those of rows.
    """

    def tally(part: Part) -> list[Counter[Any]]:
        return [
            Counter((count_levels if place in counted else held_levels)(part.columns[place]))
            for place in places
        ]

    totals, *others = training.map(tally)
    for tallies in others:
        for total, counts in zip(totals, tallies, strict=True):
            total.update(counts)
    return totals


def in_order(field: Field, levels: Iterable[Any]) -> list[Any]:
    """Some of a field's levels: in its own order if it has one, else sorted. 1.0 becomes 1."""
    if field.levels is None:
        return sorted(map(_plain, levels))
    wanted = set(levels)
    return [level for level in field.levels if level in wanted]


def level_names(field: Field, levels: Sequence[Any], reserved: Iterable[str] = ()) -> list[str]:
    """A distinct name for each level, of letters, digits and underscores, and none of `reserved`.

    >>> level_names(Field("size", Kind.TEXT), ["[0, 5)", "<5", "-2.5", "a b", "a_b", "बड़ा"])
    ['0_5', 'lt_5', 'minus_2_5', 'a_b_2', 'a_b', 'बड़ा']
    """
    texts = level_labels(field, levels)
    stems = [_as_word(text) for text in texts]
    taken = set(reserved)
    if taken.isdisjoint(stems) and len(set(stems)) == len(stems):
        return stems
    names = list(stems)
    repeats = []
    # A level that is written as its name has the first claim to it.
    for place in sorted(range(len(stems)), key=lambda place: stems[place] != texts[place]):
        if stems[place] in taken:
            repeats.append(place)
        taken.add(stems[place])
    counts: dict[str, int] = {}
    for place in repeats:
        stem = stems[place]
        while names[place] in taken:
            counts[stem] = counts.get(stem, 1) + 1
            names[place] = f"{stem}_{counts[stem]}"
        taken.add(names[place])
    return names


def level_labels(field: Field, levels: Iterable[Any]) -> list[str]:
    """Each level's label, such as `feb`, or else its spelling."""
    labels = dict(zip(field.levels or (), field.labels or (), strict=False))
    return [labels[level] if level in labels else spell_level(field, level) for level in levels]


def spell_level(field: Field, level: Any) -> str:
    """A level as a user would write it."""
    if isinstance(level, str):
        return level
    if field.kind is Kind.TIME:
        # In 64 bits, nanoseconds reach only from 1677 to 2262.
        unit = NANOS if level % MICROS else MICROS
        return Times(np.array([level // unit]), unit, field.zone).spell(0)
    if field.kind is Kind.FLAG:
        return "true" if level else "false"
    level = _plain(level)
    # Widened from float32, 0.1 would read 0.10000000149011612.
    if isinstance(level, float) and abs(level) < 1e38 and float(np.float32(level)) == level:
        return str(np.float32(level))
    return str(level)


def show_level(field: Field, level: Any) -> str:
    """A level, or None, for a message."""
    if level is None:
        return "a missing value"
    return shorten(repr(level) if isinstance(level, str) else spell_level(field, level))


def as_level(field: Field, value: str | float) -> Any:
    """The level that a step's argument stands for. It may be a label, such as `"feb"`."""
    if field.levels and field.labels and value in field.labels and value not in field.levels:
        return field.levels[field.labels.index(value)]
    if field.kind is Kind.TIME:
        return _as_nanos(field, value)
    if isinstance(value, str) == (field.kind in NUMERIC):
        remedy = "Write it as a number." if isinstance(value, str) else "Put it in quotes."
        if field.labels and isinstance(value, str):
            remedy = did_you_mean(value, field.labels)
        raise ColumnError(
            f"{field.name!r} holds {field.sort}, so it cannot hold {shorten(repr(value))}. {remedy}"
        )
    return _plain(value)


def as_held(field: Field, level: Any) -> Any:
    """A number as a column of narrow floats would hold it; anything else as it is."""
    narrow = _NARROW_FLOATS.get(field.bits)
    if narrow is None or not isinstance(level, int | float):
        return level
    limits = np.finfo(narrow)
    in_range = float(limits.smallest_subnormal) <= abs(level) <= float(limits.max)
    return narrow(level) if in_range else level


def twins(field: Field, level: Any) -> list[Any]:
    """A level, then that number as a column of narrow floats holds it and as it prints it.

    >>> twins(Field("rate", bits=32), 0.70000001)
    [0.70000001, 0.699999988079071, 0.7]
    """
    held = as_held(field, level)
    return [level] if held is level else [level, float(held), float(str(held))]


def with_twins(field: Field, places: dict[Any, int]) -> dict[Any, int]:
    """A table of levels that finds each under any of its `twins`."""
    if field.bits not in _NARROW_FLOATS:
        return places
    return {twin: at for level, at in places.items() for twin in twins(field, level)} | places


def is_calendar_part(field: Field) -> bool:
    """Such a field is missing only where there is no time, and so is all that is made of it."""
    return field.levels is not None and field.kind in (Kind.INTEGER, Kind.FLAG)


def _plain(level: Any) -> Any:
    whole = isinstance(level, float) and level.is_integer() and abs(level) <= 2**64
    return int(level) if whole or isinstance(level, bool) else level


def _as_word(text: str) -> str:
    text = text[:_LONGEST_NAME]
    if text.isascii() and text.replace("_", "").isalnum():
        return text
    text = _SIGN.sub(lambda sign: f" {_SIGNS.get(sign[0], 'minus')} ", text)
    # Marks count as letters: Hindi and Thai write their vowels with them.
    kept = (c if unicodedata.category(c)[0] in "LMN" else " " for c in text)
    return "_".join("".join(kept).split()) or ("symbol" if text.strip() else "blank")


def _as_nanos(field: Field, value: str | float) -> int:
    try:
        moment = dt.datetime.fromisoformat(str(value))
    except ValueError:
        raise ColumnError(
            f"{field.name!r} holds times, so it cannot hold {shorten(repr(value))}. "
            "Write a date, such as '2024-01-31'."
        ) from None
    return micros_of(moment, field.zone) * MICROS
