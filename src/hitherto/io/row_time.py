"""The plan's time in a single row of Python values."""

import datetime as dt
from collections.abc import Sequence
from contextlib import suppress
from numbers import Real
from typing import Any

import numpy as np

from hitherto.columns.columns import Column, as_times
from hitherto.columns.fields import Field, Kind
from hitherto.columns.times import MICROS, NO_TIME, ORDER_ONLY, Times
from hitherto.errors import ColumnError, shorten
from hitherto.io.cells import is_missing, reader_of
from hitherto.io.plan_time import elapsed, plan_time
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
        parts = [
            _part(name, value, field if not place and grid.is_dated else None)
            for place, (name, value) in enumerate(zip(names, values, strict=True))
        ]
        found, time = plan_time(parts, grid)
    if found.sort != field.sort:
        raise ColumnError(
            f"{field.name!r} is {found.sort} ({shorten(repr(first))}), but the plan was fitted on "
            f"{field.sort}. Convert the value, or fit again."
        )
    return time


def _part(name: str, value: Any, dated: Field | None) -> tuple[Field, Column]:
    """`dated` is the plan's time, if this value may be its date."""
    field = Field(name)
    if dated is not None and dated.kind is Kind.TIME and not isinstance(value, Real):
        field = Field(name, Kind.TIME, zone=dated.zone)
    elif isinstance(value, str) and ":" in value:
        with suppress(ValueError):  # It is then refused as the text that it is.
            value = dt.time.fromisoformat(value)
    return field, reader_of(field)(field, value)
