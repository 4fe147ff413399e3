"""Lengths of history: a number of rows, or a stretch of clock time."""

import re
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from hitherto.columns.times import DAY as DAY
from hitherto.columns.times import HOUR as HOUR
from hitherto.columns.times import SECOND as SECOND
from hitherto.errors import PlanError, shorten

MAX_ROWS = 1_000_000_000
# Two such spans, a delay and a window, still fit in 64 bits of nanoseconds.
MAX_YEARS = 100

_NANOS = {"h": HOUR, "m": 60 * SECOND, "s": SECOND, "ms": SECOND // 1000, "us": 1000, "ns": 1}
_ALIASES = {"min": "m", "D": "d"}
_DAYS = {"w": 7, "d": 1}
_MONTHS = {"y": 12, "q": 3, "mo": 1}
_PART = re.compile(r"([0-9]{1,18}(?:\.[0-9]{1,18})?)(min|ms|mo|us|ns|bd|[smhdDwqy])")


@dataclass(frozen=True)
class Span:
    """Either `rows`, or wall-clock `months`, `workdays` and `days` plus fixed `nanos`."""

    rows: int = 0
    months: int = 0
    days: int = 0
    nanos: int = 0
    workdays: int = 0

    def __bool__(self) -> bool:
        return bool(self.rows or self.months or self.days or self.nanos or self.workdays)

    def __add__(self, other: "Span") -> "Span":
        return Span(
            self.rows + other.rows,
            self.months + other.months,
            self.days + other.days,
            self.nanos + other.nanos,
            self.workdays + other.workdays,
        )

    def __mul__(self, times: int) -> "Span":
        parts = (self.rows, self.months, self.days, self.nanos, self.workdays)
        return Span(*(part * times for part in parts))

    def __str__(self) -> str:
        if not self.is_clock:
            return f"{self.rows} row{'s' * (self.rows != 1)}"
        parts = [(self.months // 12, "y"), (self.months % 12, "mo")]
        parts += [(self.workdays, "bd"), (self.days, "d")]
        rest = self.nanos
        for unit, length in _NANOS.items():
            count, rest = divmod(rest, length)
            parts.append((count, unit))
        return "".join(f"{count}{unit}" for count, unit in parts if count)

    @cached_property
    def is_clock(self) -> bool:
        return bool(self.months or self.days or self.nanos or self.workdays)

    @property
    def is_even(self) -> bool:
        """Whether it is equally long on every date, clock changes aside."""
        return not (self.months or self.workdays)

    @property
    def is_within_limit(self) -> bool:
        return self.usual_nanos <= Span(months=12 * MAX_YEARS).usual_nanos

    @property
    def literal(self) -> int | str:
        """The span as users write it."""
        return str(self) if self.is_clock else self.rows

    @cached_property
    def usual_nanos(self) -> int:
        """The clock length, with days of 24 hours, 5 working days in 7, and 365.2425 a year."""
        days = self.days * DAY + self.workdays * DAY * 7 // 5
        return self.months * 2_629_746 * SECOND + days + self.nanos

    def is_always_shorter_than(self, other: "Span") -> bool:
        """Shorter in every month. Clock changes aside: those are checked row by row."""
        if self.rows or other.rows:
            return not self.is_clock and self.rows < other.rows
        if self.workdays > other.workdays:
            return False  # Any number of days off may lie between two working days.
        years, months = divmod(abs(self.months - other.months), 12)
        if self.months > other.months:
            lead = years * 366 + months * 31
        else:
            lead = -(years * 365 + months * 28)
        lead += self.workdays - other.workdays
        return (lead + self.days - other.days) * DAY + self.nanos < other.nanos


def parse_span(value: object, what: str = "duration") -> Span:
    """Read an integer as rows and a string as clock time. `what` names it in errors.

    >>> parse_span("1w12h")
    Span(rows=0, months=0, days=7, nanos=43200000000000, workdays=0)
    """
    if isinstance(value, int) and not isinstance(value, bool):
        if not 0 <= value <= MAX_ROWS:
            raise PlanError(f"{what} must count from 0 to {MAX_ROWS:,} rows.")
        return Span(rows=value)
    if not isinstance(value, str) or not value or len(value) > 200 or _PART.sub("", value):
        raise PlanError(
            f"Cannot read {shorten(repr(value))} as the {what}. Give a whole number of rows, "
            "such as 7, or a clock time such as '7d' or '1h30m' "
            "(units: ns us ms s m h d bd w mo q y)."
        )
    span = sum((_part(number, unit, what) for number, unit in _PART.findall(value)), Span())
    if not span.is_within_limit:
        raise PlanError(
            f"The {what} {value!r} is over {MAX_YEARS} years. For all history, use over='all'."
        )
    return span


def _part(number: str, unit: str, what: str) -> Span:
    count, unit = Fraction(number), _ALIASES.get(unit, unit)
    if (nanos := count * _NANOS.get(unit, 0)).denominator > 1:
        raise PlanError(f"The {what} '{number}{unit}' is no whole number of nanoseconds. Round it.")
    if unit in _NANOS:
        return Span(nanos=int(nanos))
    if count.denominator > 1:
        raise PlanError(
            f"The {what} '{number}{unit}' is a fraction of a unit whose length varies. "
            "Use a smaller unit, as in '36h' for a day and a half, or '18mo'."
        )
    return Span(0, _MONTHS.get(unit, 0), _DAYS.get(unit, 0), 0, unit == "bd") * int(count)


def spell_step(span: Span) -> str:
    """A clock span in weeks or quarters, where it is whole ones.

    >>> spell_step(Span(days=364)), spell_step(Span(months=3)), spell_step(Span(months=24))
    ('52w', '1q', '2y')
    """
    if span == Span(days=span.days // 7 * 7):
        return f"{span.days // 7}w"
    return "1q" if span == Span(months=3) else str(span)


def parse_length(value: object, what: str) -> Span:
    """A span that is longer than nothing."""
    span = parse_span(value, what)
    if not span:
        raise PlanError(f"The {what} must be longer than zero, not {value!r}.")
    return span


def parse_clock(value: object, what: str) -> Span:
    """A length that makes sense only in clock time."""
    span = parse_length(value, what)
    if not span.is_clock:
        raise PlanError(f"The {what} must be a clock time such as '5s', not {value!r} rows.")
    return span


def parse_window(value: object) -> Span | None:
    """The `over` of a step. None stands for `"all"`."""
    return None if value == "all" else parse_length(value, "window")
