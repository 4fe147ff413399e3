"""Months, and the day of each on which a monthly series is stamped."""

import numpy as np

from hitherto.kernels.arrays import Ints
from hitherto.time.workdays import add_workdays

# A day of the month from 1 to 31, where shorter months have their last; or one of these two.
StampDay = int | str
FIRST_WORKDAY, LAST_WORKDAY = "first working day", "last working day"
LAST_DAY = 31


def months_of(days: Ints) -> Ints:
    """Both are counted from the start of 1970."""
    if len(days) > 1 and int(days.max()) - (first := int(days.min())) < len(days) // 2:
        return months_of(np.arange(first, days.max() + 1)).take(days - first)
    return days.view("M8[D]").astype("M8[M]").view(np.int64)


def first_days(months: Ints) -> Ints:
    return months.view("M8[M]").astype("M8[D]").view(np.int64)


def stamped_days(months: Ints, day: StampDay | Ints, workdays: str | None) -> Ints:
    """The day on which each month is stamped."""
    if not isinstance(day, str):
        days: Ints = np.minimum(first_days(months) + day, first_days(months + 1)) - 1
        return days
    if day == FIRST_WORKDAY:
        return add_workdays(first_days(months) - 1, 1, workdays)
    return add_workdays(first_days(months + 1), -1, workdays)


def add_months(days: Ints, count: int | Ints, day: StampDay | None, workdays: str | None) -> Ints:
    """A day that is its month's stamp goes to the other month's. Any other keeps its number."""
    months = months_of(days)
    moved = stamped_days(months + count, days - first_days(months) + 1, None)
    if day is None:
        return moved
    is_stamp = days == stamped_days(months, day, workdays)
    return np.where(is_stamp, stamped_days(months + count, day, workdays), moved)
