"""The plan's time, from the columns that hold it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Protocol

import numpy as np
import polars as pl

from hitherto.columns.categories import as_categories
from hitherto.columns.columns import Column, as_numbers, as_text, as_times
from hitherto.columns.fields import NUMERIC, Field, Kind
from hitherto.columns.times import MICROS, NANOS, NO_TIME, ORDER_ONLY, Times
from hitherto.errors import ColumnError
from hitherto.io.series import from_polars
from hitherto.kernels.arrays import Array, Floats, Ints, Mask
from hitherto.time.grid import FRACTION_TICKS, NO_GRID, UNITS, Axis, Grid
from hitherto.time.spans import HOUR

_ISO_DATE = r"^\d{4}-\d\d-\d\d"


class Columns(Protocol):
    """A user's frame."""

    def find(self, name: str) -> str | None: ...

    def series(self, name: str) -> Any: ...

    def column(self, name: str) -> tuple[Field, Column]: ...


def grid_for(frames: Sequence[Columns], names: Sequence[str], grid: Grid) -> Grid:
    """The grid to read these frames by: if one's time has fractions, all are read as such."""
    if len(frames) > 1 and len(names) == 1 and grid.unit is None:
        for frame in frames:
            is_plain = frame.find(names[0]) and _durations(frame.series(names[0])) is None
            if is_plain and has_fractions(frame.column(names[0])[1]).any():
                return replace(grid, axis="fractions")
    return grid


def has_fractions(column: Column) -> Mask:
    if isinstance(column, np.ndarray) and column.dtype.kind == "f":
        return np.greater(np.abs(np.modf(column)[0]), 0)
    return np.zeros(len(column), bool)


def read_plan_time(frame: Columns, names: Sequence[str], grid: Grid) -> tuple[Field, Times]:
    """The times carry `grid`, which then says what kind they are."""
    if len(names) == 1 and (durations := _durations(frame.series(names[0]))) is not None:
        return elapsed(names[0], durations, grid)
    return plan_time([frame.column(name) for name in names], grid)


def elapsed(name: str, durations: Array, grid: Grid) -> tuple[Field, Times]:
    """From NumPy's timedeltas."""
    is_fine = np.datetime_data(durations.dtype)[0] == "ns"
    ticks = durations.astype("m8[ns]" if is_fine else "m8[us]").view(np.int64)
    field = Field(name, Kind.TIME)
    return field, _on_axis(field, Times(ticks, NANOS if is_fine else MICROS), "elapsed", grid)


def plan_time(parts: Sequence[tuple[Field, Column]], grid: Grid = NO_GRID) -> tuple[Field, Times]:
    name = "_".join(field.name for field, _ in parts)
    field, column = parts[0]
    if field.kind in NUMERIC and len(parts) == 1:
        return _from_numbers(field, column, grid)
    if field.kind in NUMERIC:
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
    field = Field(name, Kind.TIME, zone=time.zone, is_date=field.is_date and not hours)
    return field, _on_axis(field, time, "dates", grid)


def _durations(series: Any) -> Array | None:
    """A Polars or pandas column as NumPy's timedeltas, if it holds durations."""
    if isinstance(series, pl.Series):
        return series.to_numpy() if series.dtype == pl.Duration else None
    if series.dtype.kind != "m":
        return None
    durations: Array = series.astype(getattr(series.dtype, "numpy_dtype", series.dtype)).to_numpy()
    return durations


def _on_axis(field: Field, time: Times, axis: Axis, grid: Grid) -> Times:
    """Refuse dates in place of elapsed times, and the reverse."""
    clash = {axis, "elapsed" if grid.unit else grid.axis} == {"dates", "elapsed"}
    if clash and (time.ticks != NO_TIME).any():
        found, usual = ("dates", "elapsed") if axis == "dates" else ("durations", "dates")
        remedy = "Leave out unit=" if grid.unit else "Convert the column, or fit again"
        raise ColumnError(
            f"{field.name!r} holds {found}, but the plan's time is {usual}. {remedy}."
        )
    return Times(time.ticks, time.unit, time.zone, grid if grid.axis else replace(grid, axis=axis))


def _from_numbers(field: Field, column: Column, grid: Grid) -> tuple[Field, Times]:
    if grid.unit is not None:
        time = Times(_scaled(field, column, UNITS[grid.unit]), NANOS)
        return Field(field.name, Kind.TIME), _on_axis(field, time, "elapsed", grid)
    axis: Axis = "integers"
    if grid.axis == "fractions" or (grid.axis != "integers" and has_fractions(column).any()):
        axis = "fractions"
    ticks = _scaled(field, column, FRACTION_TICKS if axis == "fractions" else 1)
    return Field(field.name, Kind.INTEGER), _on_axis(field, Times(ticks, ORDER_ONLY), axis, grid)


def _scaled(field: Field, column: Column, scale: int) -> Ints:
    """Numbers as ticks, `scale` of them to 1."""
    if not isinstance(column, np.ndarray):
        found = as_categories(column)
        levels = np.array(found.levels)
        levels = levels.astype(float) if levels.dtype == object else levels
        return np.append(_scaled(field, levels, scale), NO_TIME)[found.codes]
    if scale == 1 and column.dtype.kind == "i":
        return column.astype(np.int64, copy=False)
    limit = (2**63 - 1) // scale - (scale > 1)
    far = (column > limit) | (column < -limit) if column.dtype.kind != "f" else abs(column) >= limit
    if far.any():
        raise ColumnError(
            f"{field.name!r} is the plan's time, but {column[far.argmax()]} is beyond the "
            f"{limit:,} that it can reach. Subtract the earliest time from the column."
        )
    if column.dtype.kind != "f":
        return column.astype(np.int64) * scale
    missing = np.isnan(column)
    fractions, wholes = np.modf(np.where(missing, 0, column))
    if scale == 1:
        _refuse(field, column, fractions != 0, "a whole number, as the fitted times were")
    ticks = wholes.astype(np.int64) * scale + np.rint(fractions * scale).astype(np.int64)
    return np.where(missing, NO_TIME, ticks)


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
