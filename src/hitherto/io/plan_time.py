"""The plan's time, from the one to four columns that hold it."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from hitherto.columns.categories import as_categories
from hitherto.columns.columns import Column, as_numbers, as_text, as_times
from hitherto.columns.fields import NUMERIC, Field, Kind
from hitherto.columns.times import MICROS, NO_TIME, ORDER_ONLY, Times
from hitherto.errors import ColumnError
from hitherto.io.series import from_polars
from hitherto.kernels.arrays import Floats, Ints, Mask
from hitherto.time.spans import HOUR

_ISO_DATE = r"^\d{4}-\d\d-\d\d"


def plan_time(parts: Sequence[tuple[Field, Column]]) -> tuple[Field, Times]:
    name = "_".join(field.name for field, _ in parts)
    field, column = parts[0]
    if field.kind in NUMERIC:
        if len(parts) == 1:
            return Field(name, Kind.INTEGER), Times(_counter(field, column), ORDER_ONLY)
        time, hours = _from_calendar(parts[:3]), parts[3:]
        field = Field(name, Kind.TIME, is_date=True)
    else:
        if field.kind is not Kind.TIME:
            field, column = _from_iso_text(field.name, as_text(column))
        time, hours = as_times(column), parts[1:]
    if len(hours) > 1:
        raise ColumnError("A date column in time= may be followed by one column: the time of day.")
    if hours:
        time = _add_hours(time, *hours[0])
    return Field(name, Kind.TIME, zone=time.zone, is_date=field.is_date and not hours), time


def _counter(field: Field, column: Column) -> Ints:
    if isinstance(column, np.ndarray) and column.dtype.kind in "iu":
        return column.astype(np.int64, copy=False)
    if not isinstance(column, np.ndarray):
        return np.array([*as_categories(column).levels, NO_TIME])[as_categories(column).codes]
    _refuse(
        field, column, column != np.rint(column.clip(-(2**62), 2**62)), "a whole number or a time"
    )
    return np.where(np.isnan(column), NO_TIME, np.nan_to_num(column).astype(np.int64))


def _from_iso_text(name: str, text: pl.Series) -> tuple[Field, Column]:
    """Only year-first text is read here, since it alone cannot be misread."""
    odd = text.filter(~text.str.contains(_ISO_DATE))
    if odd.is_empty():
        try:
            return from_polars(name, text.str.to_datetime(time_unit="us"))
        except pl.exceptions.PolarsError:
            odd = text.drop_nulls()
    raise ColumnError(
        f"The time column {name!r} holds text such as {odd.first()!r}. "
        "Parse it into dates first; ht.read does so for files."
    )


def _from_calendar(parts: Sequence[tuple[Field, Column]]) -> Times:
    """Year, month and perhaps day."""
    numbers = []
    limits = [("year", 1000, 9999), ("month", 1, 12), ("day", 1, 31)]
    for (field, column), (part, low, high) in zip(parts, limits, strict=False):
        field.require_numbers()
        values = as_numbers(column)
        wrong = values != np.rint(values.clip(low, high))
        _refuse(field, values, wrong, f"a {part} from {low} to {high}")
        numbers.append(values)
    missing = np.isnan(sum(numbers))
    year, month, *day = (np.where(missing, 1, values).astype(np.int64) for values in numbers)
    months = ((year - 1970) * 12 + month - 1).astype("M8[M]")
    days = months.astype("M8[D]") + (day[0] - 1 if day else 0)
    _refuse(parts[-1][0], numbers[-1], days.astype("M8[M]") != months, "a day of its month")
    return Times(np.where(missing, NO_TIME, days.astype("M8[us]").view(np.int64)), MICROS)


def _add_hours(dates: Times, field: Field, column: Column) -> Times:
    if field.kind not in NUMERIC:
        raise ColumnError(
            f"{field.name!r} follows the date in time=, so it must hold hours or times of day, "
            f"not {field.sort}. Convert it first; ht.read does so for files."
        )
    hours = as_numbers(column)
    _refuse(field, hours, (hours < 0) | (hours > 24), "an hour from 0 to 24")
    missing = np.isnan(hours) | (dates.ticks == NO_TIME)
    micros = np.rint(np.where(missing, 0, hours) * (HOUR // MICROS)).astype(np.int64)
    local = dates.local()
    ticks = local - local % dates.per_day + micros * (MICROS // dates.unit)
    ticks[missing] = NO_TIME
    if dates.zone is None:
        return dates.like(ticks)
    # The offset at the first guess settles it, unless the clocks changed in between.
    instants = ticks - (local - dates.ticks)
    return dates.like(instants - (dates.like(instants).local() - ticks))


def _refuse(field: Field, values: Floats, wrong: Mask, expected: str) -> None:
    wrong = wrong & ~np.isnan(values)
    if wrong.any():
        raise ColumnError(
            f"{field.name!r} is part of the plan's time, but {values[wrong.argmax()]:g} in row "
            f"{wrong.argmax()} is not {expected}. Correct it, or name another column in time=."
        )
