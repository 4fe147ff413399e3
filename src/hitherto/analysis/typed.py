"""Finds in a table the moment or the groups that a user typed."""

import datetime as dt
from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal
from numbers import Integral
from typing import Any

import numpy as np

from hitherto.columns.categories import as_categories
from hitherto.columns.columns import Column
from hitherto.columns.times import MICROS, ORDER_ONLY, Times
from hitherto.columns.zones import micros_of
from hitherto.errors import ColumnError, PlanError, listing, shorten
from hitherto.kernels.arrays import Mask
from hitherto.steps.arguments import MAX_INT64
from hitherto.time.grid import FRACTION_TICKS, UNITS, Grid, grid_on
from hitherto.time.spans import parse_span


def is_whole(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def tick_of(given: Any, time: Times | None, argument: str) -> int:
    """A time with no zone is read on the column's wall clock."""
    if time is not None and (grid := grid_on(time)).axis in ("elapsed", "fractions"):
        tick = _from_zero(given, grid, argument) // (time.unit or 1)
    elif time is not None and time.unit != ORDER_ONLY:
        tick = micros_of(_moment(given, time.zone, argument), time.zone) * MICROS // time.unit
    elif is_whole(given):
        tick = int(given)
    else:
        raise PlanError(
            f"This plan's rows are counted, not timed, so {argument} takes a whole number, "
            f"not {shorten(repr(given))}."
        )
    return min(max(tick, -MAX_INT64), MAX_INT64)


def rows_of_groups(given: Any, name: str, column: Column) -> Mask:
    """Where the column holds one of the `given` values."""
    groups = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not groups:
        raise PlanError("test_groups= is empty. Name the groups to hold out, or leave it out.")
    found = as_categories(column)
    held, spellings = np.zeros(len(column), bool), np.array(list(map(_spelled, found.levels)), str)
    for group in groups:
        if isinstance(column, Times):
            rows = np.equal(column.ticks, tick_of(group, column, "test_groups="))
        else:
            rows = np.append(spellings == _spelled(group), False)[found.codes]
        if not rows.any():
            firsts = (int((found.codes == code).argmax()) for code in range(len(found.levels)))
            levels = map(column.spell, firsts) if isinstance(column, Times) else found.levels
            raise ColumnError(
                f"test_groups= names {shorten(repr(group))}, which {name!r} never holds. "
                f"Choose from {listing(levels)}."
            )
        held |= rows
    return held


def _from_zero(given: Any, grid: Grid, argument: str) -> int:
    """An elapsed time in nanoseconds, or a fraction in its ticks."""
    scale = FRACTION_TICKS if grid.axis == "fractions" else UNITS.get(grid.unit or "")
    with suppress(ValueError, ArithmeticError):  # Such as "90s", which is read below.
        if scale is not None:
            return round(Decimal(str(given)) * scale)
    if grid.axis == "elapsed":
        if isinstance(given, dt.timedelta):
            return given // dt.timedelta(microseconds=1) * MICROS
        with suppress(PlanError):
            if isinstance(given, str) and (span := parse_span(given)).is_even:
                return span.usual_nanos
    wanted = "a number" if scale else "an elapsed time, such as '90s'"
    raise PlanError(f"{argument} takes {wanted}, not {shorten(repr(given))}.")


def _moment(given: object, zone: str | None, argument: str) -> dt.datetime:
    try:
        moment = dt.datetime.fromisoformat("" if is_whole(given) else str(given))
    except ValueError:
        raise PlanError(
            f"{argument} takes a time, such as '2024-07-01', not {shorten(repr(given))}."
        ) from None
    if moment.tzinfo is not None and zone is None:
        raise PlanError(f"{argument}{given!r} has a time zone, but the table's times have none.")
    return moment


def _spelled(group: object) -> str:
    """So that 13, 13.0 and the "13" of a command line name one group, as do True and 1."""
    text = str(int(group) if isinstance(group, float) and group.is_integer() else group)
    return {"true": "1", "false": "0"}.get(text.lower(), text)
