"""Tallies of the gaps between each entity's rows, from which the grid is settled.

Tallies of tables that share no entity add up to the tally of the whole, exactly.
"""

import math
from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np

from hitherto.columns.times import DAY, HOUR, Times
from hitherto.kernels.arrays import Ints
from hitherto.kernels.gaps import measure_gaps
from hitherto.kernels.threads import in_chunks
from hitherto.time.months import (
    FIRST_WORKDAY,
    LAST_DAY,
    LAST_WORKDAY,
    StampDay,
    first_days,
    months_of,
    stamped_days,
)
from hitherto.time.timeline import Timeline
from hitherto.time.workdays import is_workday, workday_numbers

# Weekdays in a month's first or last week: its first or last working day, by some calendar.
EARLY, LATE = "first week", "last week"
_ANY_DAY = frozenset[StampDay]([*range(1, LAST_DAY + 1), FIRST_WORKDAY, LAST_WORKDAY, EARLY, LATE])

_SCAN_ROWS = 1 << 19
# No clock has changed by more, but for a whole day.
_CLOCK_CHANGE = 3 * HOUR


@dataclass(frozen=True)
class Gaps:
    """Gaps in one measure."""

    count: int = 0
    least: int = 0
    # How many are the least.
    shortest: int = 0
    # Their greatest common divisor.
    divisor: int = 0

    def __add__(self, other: "Gaps") -> "Gaps":
        if not (self.count and other.count):
            return self if self.count else other
        least = min(self.least, other.least)
        shortest = sum(gaps.shortest for gaps in (self, other) if gaps.least == least)
        return Gaps(
            self.count + other.count, least, shortest, math.gcd(self.divisor, other.divisor)
        )

    @property
    def is_regular(self) -> bool:
        """Whether all are whole steps, and at least half of them one."""
        return 0 < self.least == self.divisor and 2 * self.shortest >= self.count

    def fits(self, step: int) -> bool:
        return not self.count or (self.least > 0 and self.divisor % step == 0)


@dataclass(frozen=True)
class Tally:
    """The gaps in each measure; None where the rows rule that measure out."""

    # In nanoseconds, or in ticks of a time that is no clock. None if an entity repeats a time.
    fixed: Gaps | None = Gaps()
    # In days on the wall clock, and in working days.
    days: Gaps | None = Gaps()
    workdays: Gaps | None = Gaps()
    # From month to month, whichever day is stamped.
    months: Gaps | None = Gaps()
    # The days of the month that describe every row.
    stamp_days: frozenset[StampDay] = _ANY_DAY

    def __add__(self, other: "Tally") -> "Tally":
        pairs = (
            (self.fixed, other.fixed),
            (self.days, other.days),
            (self.workdays, other.workdays),
            (self.months, other.months),
        )
        fixed, days, workdays, months = (a and b and a + b for a, b in pairs)
        return Tally(fixed, days, workdays, months, self.stamp_days & other.stamp_days)


REPEATS = Tally(None, None, None, None)


def tally_of(timeline: Timeline, dated: bool, workdays: str | None) -> Tally:
    """`dated` says that the times are on the calendar, not elapsed or mere numbers."""
    time, offsets = timeline.time, timeline.offsets
    if time is None or not len(time):
        return Tally()
    fixed = _gaps(time.ticks, offsets, time.unit or 1)
    if fixed.count and not fixed.least:
        return REPEATS
    if not dated or 0 < fixed.least < DAY - _CLOCK_CHANGE:
        return Tally(fixed, None, None, None)

    days = _day_gaps(time, offsets, fixed)
    # The first rows are mostly enough to rule a measure out.
    head = _days(time.like(time.ticks[: min(offsets[1], 64)]))
    working = None
    if days is not None and is_workday(head, workdays).all():
        numbers = _days(time)
        if is_workday(_distinct(numbers), workdays).all():
            working = _gaps(workday_numbers(numbers, workdays), offsets)
    if np.diff(months_of(head)).all():
        numbers = _days(time)
        months = _gaps(months_of(numbers), offsets)
        if months.fits(1):
            return Tally(fixed, days, working, months, _stamp_days(_distinct(numbers), workdays))
    return Tally(fixed, days, working, None)


def _days(time: Times) -> Ints:
    return time.local() // time.per_day


def _distinct(days: Ints) -> Ints:
    first = days.min()
    distinct: Ints = np.flatnonzero(np.bincount(days - first)) + first
    return distinct


def _day_gaps(time: Times, offsets: Ints, fixed: Gaps) -> Gaps | None:
    """None unless each entity's rows are all at one time of day, where that time exists."""
    gaps = fixed
    if time.zone is not None:
        local = time.local()
        gaps = _gaps(local, offsets, time.unit)
        if gaps.divisor % DAY:
            before = time.like(time.ticks - _CLOCK_CHANGE // time.unit)
            just_changed = local - time.ticks > before.local() - before.ticks
            usual = np.flatnonzero(~just_changed)
            if _gaps(local[usual], usual.searchsorted(offsets), time.unit).divisor % DAY:
                return None
            gaps = _gaps(local // time.per_day, offsets, DAY)
    if not gaps.fits(DAY):
        return None
    return Gaps(gaps.count, gaps.least // DAY, gaps.shortest, gaps.divisor // DAY)


def _stamp_days(days: Ints, workdays: str | None) -> frozenset[StampDay]:
    months = months_of(days)
    numbers = days - first_days(months) + 1
    options: list[StampDay] = [*range(int(numbers.max()), LAST_DAY + 1)]
    options += [FIRST_WORKDAY, LAST_WORKDAY]
    found = {day for day in options if (stamped_days(months, day, workdays) == days).all()}
    if is_workday(days, None).all():
        weeks = {EARLY: numbers <= 7, LATE: first_days(months + 1) - days <= 7}
        found |= {week for week, holds in weeks.items() if holds.all()}
    return frozenset(found)


def _gaps(values: Ints, offsets: Ints, scale: int = 1) -> Gaps:
    """The gaps between neighbours within each group, times `scale`."""

    def scan(part: slice) -> Gaps:
        first, last = offsets.searchsorted((part.start, part.stop)).tolist()
        own = offsets[max(first - 1, 0) : last + 1]
        count, least, shortest, divisor = measure_gaps(values, own, part.start, part.stop)
        return Gaps(count, least * scale, shortest, divisor * scale) if count else Gaps()

    return reduce(add, in_chunks(scan, len(values), _SCAN_ROWS), Gaps())
