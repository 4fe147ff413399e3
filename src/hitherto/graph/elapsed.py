"""The time between two columns of times, which subtraction and comparison share."""

import numpy as np

from hitherto.columns.fields import Field
from hitherto.columns.times import MICROS, NANOS, NO_TIME, Times
from hitherto.errors import ColumnError
from hitherto.kernels.arrays import Floats
from hitherto.time.spans import DAY


def days_between(fields: tuple[Field, Field], left: Times, right: Times) -> Floats:
    """`left - right` in days of 24 hours. Its sign is exact, and a side of one row is repeated.

    A date is the midnight that starts it, on the other side's wall clock.
    """
    if (left.zone is None) != (right.zone is None):
        left, right = _on_wall_clock(left, *fields), _on_wall_clock(right, *reversed(fields))
    days = (left.coarse() - right.coarse()).astype(np.float64)
    if NANOS in (left.unit, right.unit):
        days += (left.ticks % (MICROS // left.unit) - right.ticks % (MICROS // right.unit)) / MICROS
    days /= DAY // MICROS
    days[(left.ticks == NO_TIME) | (right.ticks == NO_TIME)] = np.nan
    return days


def _on_wall_clock(times: Times, field: Field, other: Field) -> Times:
    if times.zone is not None:
        return Times(times.local(), times.unit)
    # pandas has no type for dates, so midnights pass for them.
    if not field.is_date and ((times.ticks % times.per_day != 0) & (times.ticks != NO_TIME)).any():
        raise ColumnError(
            f"{field.name!r} holds times of day with no time zone, and {other.name!r} holds "
            f"{other.sort}. Give {field.name!r} its time zone, or convert it to dates."
        )
    return times
