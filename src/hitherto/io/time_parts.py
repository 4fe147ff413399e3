"""A time that is held in several columns, such as a year and a quarter, or a date and an hour."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from hitherto.columns.categories import as_categories
from hitherto.columns.columns import Column, as_numbers
from hitherto.columns.fields import NUMERIC, Field, Kind
from hitherto.columns.times import HOUR, MICROS, NO_TIME, SECOND, Times
from hitherto.columns.zones import from_local
from hitherto.errors import ColumnError, listing, shorten
from hitherto.kernels.arrays import Floats, Ints, Mask
from hitherto.time.months import first_days

Parts = dict[str, tuple[Field, Column]]

_SPELLINGS = {
    "year": "year yr yyyy",
    "quarter": "quarter qtr q",
    "month": "month mnth mon mo",
    "week": "week wk woy weekofyear isoweek",
    "doy": "doy dayofyear yday",
    "day": "day dom dayofmonth mday",
    "weekday": "weekday dow dayofweek wday",
    "hour": "hour hours hr",
    "minute": "minute minutes min",
    "second": "second seconds sec",
}
_PART_OF = {word: part for part, words in _SPELLINGS.items() for word in words.split()}
# What a column with no clear name is, after each part.
_NEXT = {"year": "month", "quarter": "month", "month": "day", "hour": "minute", "minute": "second"}
_DATES = (
    "date",
    "year",
    "year quarter",
    "year month",
    "year quarter month",
    "year month day",
    "year quarter month day",
    "year week",
    "year doy",
)
_NANOS = {"hour": HOUR, "minute": 60 * SECOND, "second": SECOND}
_RANGES = {"year": 9999, "quarter": 4, "month": 12, "week": 53, "doy": 366, "day": 31}
_MONTHS = "january february march april may june july august september october november december"
_NAMED = {
    "month": {
        spelling: number
        for number, name in enumerate(_MONTHS.split(), 1)
        for spelling in (name, name[:3], name[:4])
    },
    "quarter": {f"q{number}": number for number in range(1, 5)},
}


@lru_cache(1024)
def part_named(name: str) -> str | None:
    """The part of a time that a column's name clearly stands for.

    >>> [part_named(name) for name in ("YrSold", "day_of_year", "minute of hour", "period")]
    ['year', 'doy', 'minute', None]
    """
    words = [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]
    text = re.sub(r"\b(day|week) of (?:the )?(year|month|week)\b", r"\1of\2", " ".join(words))
    found = {_PART_OF[word] for word in text.split(" of ")[0].split() if word in _PART_OF}
    return found.pop() if len(found) == 1 else None


def name_parts(columns: Sequence[tuple[Field, Column]]) -> Parts:
    """Each column under the part that it holds: by its name, or else by its place."""
    parts: Parts = {}
    part = None
    for field, column in columns:
        named = part_named(field.name)
        is_text = field.kind not in NUMERIC and named not in _NAMED
        if field.kind is Kind.TIME or (is_text and not parts):
            part = "date"
        else:
            part = named or ("year" if part is None else _NEXT.get(part, "hour"))
        if part in parts:
            raise ColumnError(
                f"In time=, both {parts[part][0].name!r} and {field.name!r} would be the {part}. "
                "Leave one out, or rename it after the part that it holds."
            )
        parts[part] = field, column
    if parts.keys() - _NANOS.keys() not in [set(date.split()) for date in _DATES]:
        raise ColumnError(
            f"{listing(field.name for field, _ in columns)} in time= were taken for "
            f"{', '.join(parts)}, which make no date. Give a date, or a year with a quarter, a "
            "month, a month and day, a week or a doy (day of the year); then any hour, minute and "
            "second. Columns go by those names, or else by their place."
        )
    return parts


def date_of(parts: Parts, stamps: str | None) -> Times:
    """The first day of the period that is named; with `stamps="end"`, a week's last."""
    found = {part: _numbers(part, *parts[part]) for part in parts if part in _RANGES}
    missing = np.isnan(sum(found.values()))
    whole = {part: np.where(missing, 1, values).astype(np.int64) for part, values in found.items()}

    def require(part: str, holds: Mask, expected: str) -> None:
        refuse(parts[part][0], found[part], ~holds & ~missing, expected)

    january = (whole["year"] - 1970) * 12
    months = january + (whole["month"] - 1 if "month" in whole else 3 * whole.get("quarter", 1) - 3)
    days: Ints = first_days(months) + whole.get("day", 1) + whole.get("doy", 1) - 2
    if "quarter" in whole:
        require("quarter", months % 12 // 3 + 1 == whole["quarter"], "its month's quarter")
    if "day" in whole:
        require("day", days < first_days(months + 1), "a day of its month")
    if "doy" in whole:
        require("doy", days < first_days(january + 12), "a day of its year")
    if "week" in whole:
        # An ISO week belongs to the year that holds its Thursday, as 1970-01-01 was.
        thursdays = days + -days % 7 + 7 * (whole["week"] - 1)
        require("week", thursdays < first_days(january + 12), "an ISO week of its year")
        days = thursdays + (3 if stamps == "end" else -3)
    return Times(np.where(missing, NO_TIME, days.astype("M8[D]").astype("M8[us]").view(np.int64)))


def has_time_of_day(parts: Parts) -> bool:
    return not parts.keys().isdisjoint(_NANOS)


def at_time_of_day(dates: Times, parts: Parts) -> Times:
    """The dates, at the hours, minutes and seconds among `parts`."""
    micros, within = np.zeros(len(dates)), 24 * HOUR
    for part, nanos in _NANOS.items():
        if part not in parts:
            continue
        field, column = parts[part]
        if field.kind not in NUMERIC:
            raise ColumnError(
                f"{field.name!r} follows the date in time=, so it must hold {part}s or times of "
                f"day, not {field.sort}. Convert it first; ht.read does so for files."
            )
        values, most = as_numbers(column), within // nanos
        expected = f"{'an' if part == 'hour' else 'a'} {part} from 0 to {most}"
        refuse(field, values, (values < 0) | (values > most), expected)
        micros += np.rint(values * (nanos // MICROS))
        within = nanos
    missing = np.isnan(micros) | (dates.ticks == NO_TIME)
    local = np.where(missing, 0, dates.local())
    local += np.where(missing, 0, micros).astype(np.int64) * (MICROS // dates.unit) - (
        local % dates.per_day
    )
    return dates.like(np.where(missing, NO_TIME, from_local(local, dates.rules, dates.unit)))


def _numbers(part: str, field: Field, column: Column) -> Floats:
    if field.kind not in NUMERIC and part in _NAMED:
        found = as_categories(column)
        texts = [str(level).strip().lower().rstrip(".") for level in found.levels]
        names = _NAMED[part]
        known = [int(text) if text.isdecimal() else names.get(text, -1) for text in texts]
        values = np.array([*known, np.nan], float)[found.codes]
        if (odd := values < 0).any():
            raise ColumnError(
                f"{field.name!r} is part of the plan's time, but "
                f"{shorten(repr(found.levels[found.codes[odd.argmax()]]))} is no {part}. "
                f"Give its number, or a name such as {next(iter(names)).title()!r}."
            )
    else:
        field.require_numbers()
        values = as_numbers(column)
    low, high = 1000 if part == "year" else 1, _RANGES[part]
    wrong = values != np.rint(values.clip(low, high))
    refuse(field, values, wrong, f"a {part} from {low} to {high}")
    return values


def refuse(field: Field, values: Floats, wrong: Mask, expected: str) -> None:
    wrong = wrong & ~np.isnan(values)
    if wrong.any():
        raise ColumnError(
            f"{field.name!r} is part of the plan's time, but {values[wrong.argmax()]:g} in row "
            f"{wrong.argmax()} is not {expected}. Correct it, or name another column in time=."
        )
