"""What a table's times are stamped at: whole days, or the ends of months."""

from collections.abc import Callable

import numpy as np

from hitherto.columns.times import NO_TIME, Times
from hitherto.kernels.arrays import Ints, Mask
from hitherto.time.grid import grid_on
from hitherto.time.months import LAST_DAY, LAST_WORKDAY, StampDay, months_of, stamped_days

_MONTH_ENDS: tuple[StampDay, ...] = (LAST_DAY, LAST_WORKDAY)
# Most tables show within this many rows that they keep no such rule.
_HEAD_ROWS = 1000


def are_midnights(time: Times) -> bool:
    return _off_midnight(time) is None and bool((time.ticks != NO_TIME).any())


def month_end_of(dates: Times) -> StampDay | None:
    """Which end of its month every date is, if one."""
    return next((day for day in _MONTH_ENDS if _off_day(dates, day) is None), None)


def exceptions(time: Times) -> list[int]:
    """Rows that show which of these rules the times break, to stand for them in a sample."""
    found = [_off_midnight(time), *(_off_day(time, day) for day in _MONTH_ENDS)]
    return [row for row in found if row is not None]


def _off_midnight(time: Times) -> int | None:
    return _first(time, lambda local: local % time.per_day != 0)


def _off_day(time: Times, day: StampDay) -> int | None:
    def is_off(local: Ints) -> Mask:
        days = local // time.per_day
        return np.not_equal(days, stamped_days(months_of(days), day, grid_on(time).workdays))

    return _first(time, is_off)


def _first(time: Times, breaks: Callable[[Ints], Mask]) -> int | None:
    """The first row whose wall-clock time breaks a rule."""
    for ticks in (time.ticks[:_HEAD_ROWS], time.ticks):
        present = ticks != NO_TIME
        known = ticks if present.all() else ticks[present]
        if len(known) and (broken := breaks(time.like(known).local())).any():
            return int(np.flatnonzero(present)[broken.argmax()])
    return None
