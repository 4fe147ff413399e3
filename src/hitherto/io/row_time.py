"""The plan's time in a single row of Python values."""

import datetime as dt
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from hitherto.columns.columns import Column, as_times
from hitherto.columns.fields import Field, Kind
from hitherto.columns.times import MICROS, NO_TIME, ORDER_ONLY, Times
from hitherto.errors import ColumnError, shorten
from hitherto.io.cells import is_missing, reader_of
from hitherto.io.plan_time import elapsed, plan_time
from hitherto.io.time_parts import part_named
from hitherto.time.grid import Grid


def read_row_time(field: Field, grid: Grid, names: Sequence[str], values: Sequence[Any]) -> Times:
    """`values` are those of the columns `names`. `field` and `grid` are the fitted plan's."""
    first = values[0]
    if len(values) == 1 and field.kind is Kind.TIME and grid.is_dated:
        time = as_times(reader_of(field)(field, first))
        time.grid = grid
        return time
    if len(values) == 1 and grid.axis == "integers" and type(first) is int and abs(first) < 2**63:
        return Times(np.array(values), ORDER_ONLY, None, grid)
    if any(map(is_missing, values)):
        unit = MICROS if field.kind is Kind.TIME else ORDER_ONLY
        return Times(np.array([NO_TIME]), unit, field.zone, grid)
    if len(values) == 1 and isinstance(first, dt.timedelta | np.timedelta64):
        # A pandas Timedelta has nanoseconds, which NumPy would drop.
        found, time = elapsed(names[0], np.array([getattr(first, "asm8", first)], "m8"), grid)
    else:
        pairs = enumerate(zip(names, values, strict=True))
        parts = [_part(name, value, field, grid, not place) for place, (name, value) in pairs]
        found, time = plan_time(parts, grid)
    if found.sort != field.sort:
        raise ColumnError(
            f"{field.name!r} is {found.sort} ({shorten(repr(first))}), but the plan was fitted on "
            f"{field.sort}. Convert the value, or fit again."
        )
    return time


def _part(name: str, value: Any, time: Field, grid: Grid, is_first: bool) -> tuple[Field, Column]:
    field = Field(name, bits=time.bits)
    if isinstance(value, str) and ":" in value and not is_first:
        with suppress(ValueError):  # It is then refused as the text that it is.
            value = dt.time.fromisoformat(value)
    if time.kind is Kind.TIME and grid.is_dated:
        is_text = isinstance(value, str)
        if is_text and (not is_first or part_named(name) in ("month", "quarter")):
            field = Field(name, Kind.TEXT)
        elif is_text or isinstance(value, dt.date | np.datetime64) or hasattr(value, "start_time"):
            field = Field(name, Kind.TIME, zone=time.zone)
    return field, reader_of(field)(field, value)
