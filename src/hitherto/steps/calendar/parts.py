"""The parts of the calendar, each as a table to look a day or a second up in.

The Gregorian calendar repeats after 400 years, weekdays included, so one table serves all dates.
"""

import datetime as dt
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from hitherto.columns.fields import Field, Kind
from hitherto.kernels.arrays import Array, Floats, Ints
from hitherto.kernels.calendar import DAY_SECONDS
from hitherto.steps.calendar.local_time import LocalTimes

ERA_YEARS, ERA_DAYS = 400, 146_097
WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
SEASONS = ("winter", "spring", "summer", "autumn")


@dataclass(frozen=True)
class CalendarPart:
    """One way to number days, or the seconds of a day."""

    # The value of each day from 1970-01-01, or of each second from midnight.
    value: Callable[[Ints], Ints]
    # None where they never come round again.
    levels: range | None
    labels: tuple[str, ...] | None = None
    of_clock: bool = False
    # How many levels each day's own cycle has, where that varies.
    length: Callable[[Ints], Ints] | None = None
    kind: Kind = Kind.INTEGER

    def field(self, name: str, every: int) -> Field:
        levels = None if self.levels is None else tuple(self.levels[::every])
        return Field(name, self.kind, levels, self.labels and self.labels[::every])

    def places(self, local_times: LocalTimes) -> Ints:
        """Where to look these rows up in the part's tables."""
        return local_times.seconds if self.of_clock else local_times.days

    def domain(self) -> Ints:
        return np.arange(DAY_SECONDS if self.of_clock else ERA_DAYS)


@cache
def values(part: CalendarPart, every: int, kind: type) -> Array:
    """The part's table, with each value rounded down to the first of its group."""
    found = part.value(part.domain())
    first = 0 if part.levels is None else part.levels.start
    return (found - (found - first) % every).astype(kind)


@lru_cache(64)
def circle(part: CalendarPart, every: int, period: float | None) -> tuple[Floats, Array]:
    """Each share of its cycle that a value can be at, and the part's table of places among them."""
    assert part.levels is not None
    own = len(part.levels) if part.length is None else part.length(part.domain())
    turns = np.divide(
        values(part, every, np.int16) - part.levels.start, period or own, dtype=np.float64
    )
    distinct, table = np.unique(turns, return_inverse=True)
    return distinct, table.astype(np.uint16)


def day_number(date: dt.date) -> int:
    return (date - dt.date(1970, 1, 1)).days


def _count(days: Ints, unit: str) -> Ints:
    """Whole months (`"M"`) or years (`"Y"`) from 1970 to each day."""
    return days.astype("M8[D]").astype(f"M8[{unit}]").astype(np.int64)


def _first_day(counts: Ints, unit: str) -> Ints:
    return counts.astype(f"M8[{unit}]").astype("M8[D]").astype(np.int64)


def weekday(days: Ints) -> Ints:
    return (days + 3) % 7


def _day_within(days: Ints, unit: str) -> Ints:
    return days - _first_day(_count(days, unit), unit) + 1


def _days_in(days: Ints, unit: str) -> Ints:
    counts = _count(days, unit)
    return _first_day(counts + 1, unit) - _first_day(counts, unit)


def _thursday(days: Ints) -> Ints:
    """An ISO week belongs to the year that holds its Thursday."""
    return days - weekday(days) + 3


def _week(days: Ints) -> Ints:
    return (_day_within(_thursday(days), "Y") + 6) // 7


def _weeks_in_year(days: Ints) -> Ints:
    december_28 = _first_day(_count(_thursday(days), "Y") + 1, "Y") - 4
    return _week(december_28)


def _season(months_ahead: int) -> CalendarPart:
    return CalendarPart(
        lambda d: (_count(d, "M") + months_ahead) % 12 // 3 + 1, range(1, 5), SEASONS
    )


PARTS = {
    "second": CalendarPart(lambda s: s % 60, range(60), of_clock=True),
    "minute": CalendarPart(lambda s: s // 60 % 60, range(60), of_clock=True),
    "hour": CalendarPart(lambda s: s // 3600, range(24), of_clock=True),
    "weekday": CalendarPart(weekday, range(7), WEEKDAYS),
    "day": CalendarPart(
        lambda d: _day_within(d, "M"), range(1, 32), length=lambda d: _days_in(d, "M")
    ),
    "dayofyear": CalendarPart(
        lambda d: _day_within(d, "Y"), range(1, 367), length=lambda d: _days_in(d, "Y")
    ),
    "week": CalendarPart(_week, range(1, 54), length=_weeks_in_year),
    "month": CalendarPart(lambda d: _count(d, "M") % 12 + 1, range(1, 13), MONTHS),
    "quarter": CalendarPart(lambda d: _count(d, "M") % 12 // 3 + 1, range(1, 5)),
    "season": _season(1),
    "year": CalendarPart(lambda d: _count(d, "Y") + 1970, None),
    "weekend": CalendarPart(lambda d: weekday(d) // 5, range(2), ("no", "yes"), kind=Kind.FLAG),
}
HEMISPHERES = {"north": PARTS, "south": PARTS | {"season": _season(7)}}


@cache
def fiscal_parts(first_month: int) -> dict[str, CalendarPart]:
    """The year and quarter of a year that starts in this month, and is named after its end."""
    if first_month == 1:
        return {}
    ahead = 13 - first_month
    return {
        "quarter": CalendarPart(lambda d: (_count(d, "M") + ahead) % 12 // 3 + 1, range(1, 5)),
        "year": CalendarPart(lambda d: (_count(d, "M") + ahead) // 12 + 1970, None),
    }
