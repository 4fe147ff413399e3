"""The plan's time, from the columns that hold it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Protocol

import numpy as np
import polars as pl

from hitherto.columns.categories import as_categories
from hitherto.columns.columns import Column, as_text, as_times
from hitherto.columns.fields import NUMERIC, Field, Kind
from hitherto.columns.times import MICROS, NANOS, NO_TIME, ORDER_ONLY, Times
from hitherto.columns.zones import fixed_offset
from hitherto.errors import ColumnError
from hitherto.io.series import from_polars
from hitherto.io.time_parts import at_time_of_day, date_of, has_time_of_day, name_parts, refuse
from hitherto.kernels.arrays import Array, Ints, Mask
from hitherto.time.grid import FRACTION_TICKS, NO_GRID, UNITS, Axis, Grid

_ISO_DATE = r"^\d{4}-\d\d-\d\d"


class NamedColumns(Protocol):
    """A user's frame."""

    def find(self, name: str) -> str | None: ...

    def series(self, name: str) -> Any: ...

    def column(self, name: str) -> tuple[Field, Column]: ...


def grid_for(frames: Sequence[NamedColumns], names: Sequence[str], grid: Grid) -> Grid:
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


def read_plan_time(frame: NamedColumns, names: Sequence[str], grid: Grid) -> tuple[Field, Times]:
    """The times carry `grid`, which then says what kind they are."""
    if len(names) == 1 and (durations := _durations(frame.series(names[0]))) is not None:
        return elapsed(names[0], durations, grid)
    parts = [frame.column(name) for name in names]
    if grid.axis is None and not isinstance(frame.series(names[0]), pl.Series):
        zones = [field.zone for field, _ in parts if field.zone]
        if any(fixed_offset(zone) is None for zone in zones):
            tzinfo = getattr(frame.series(names[0]).dtype, "tz", None)
            is_pytz = type(tzinfo).__module__.startswith("pytz")
            grid = replace(grid, system_zone="pytz" if is_pytz else "zoneinfo")
    return plan_time(parts, grid)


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
    named = name_parts(parts) if len(parts) > 1 else {"date": parts[0]}
    if "date" in named:
        field, column = named["date"]
        if field.kind is not Kind.TIME:
            field, column = _from_iso_text(field.name, as_text(column))
        time, is_date = as_times(column), field.is_date
    else:
        time, is_date = date_of(named, grid.stamps), True
    if has_time_of_day(named):
        time, is_date = at_time_of_day(replace(time, grid=grid), named), False
    field = Field(name, Kind.TIME, zone=time.zone, is_date=is_date)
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
        return Field(field.name, Kind.TIME, bits=field.bits), _on_axis(field, time, "elapsed", grid)
    axis: Axis = "integers"
    if grid.axis == "fractions" or (grid.axis != "integers" and has_fractions(column).any()):
        axis = "fractions"
    ticks = _scaled(field, column, FRACTION_TICKS if axis == "fractions" else 1)
    found = Field(field.name, Kind.INTEGER, bits=field.bits)
    return found, _on_axis(field, Times(ticks, ORDER_ONLY), axis, grid)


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
        refuse(
            field,
            column,
            fractions != 0,
            "a whole number, as the fitted times were (unit= allows both)",
        )
    ticks = wholes.astype(np.int64) * scale
    if fractions.any():
        # Only the digits that the float holds: 1700000000.1 is a tenth, not 0.099999905.
        spacing = np.spacing(np.abs(wholes + fractions).astype(f"f{field.bits // 8}"))
        digit = 10 ** np.ceil(np.log10(np.maximum(spacing.astype(float) * scale, 1)))
        ticks += (np.rint(fractions * scale / digit) * digit).astype(np.int64)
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
