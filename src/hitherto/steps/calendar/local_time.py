"""Times as the wall clock shows them, a cache-sized chunk at a time."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from hitherto.columns.fields import Field, Kind
from hitherto.columns.times import NO_TIME, Times
from hitherto.errors import ColumnError
from hitherto.graph.binding import Context
from hitherto.graph.expressions import PlanTime
from hitherto.graph.step import Input, Step, as_step
from hitherto.kernels.arrays import Array, Floats, Ints
from hitherto.kernels.calendar import copy_if_timed, extremes, split_days
from hitherto.kernels.threads import CHUNK_ROWS, even_size, in_chunks


class LocalTimes(NamedTuple):
    """Some rows' local times. A missing one reads as the start of 1970."""

    rows: slice
    # From 1970-01-01.
    days: Ints
    # From that day's midnight.
    seconds: Ints
    # How many are missing.
    missing: int


def time_input(of: Input | None) -> Step:
    """The step that a time step reads: its `of=`, or else the plan's time."""
    return PlanTime() if of is None else as_step(of)


def require_clock(fields: Sequence[Field]) -> Field:
    """The one column of dates or datetimes that an input must be."""
    if len(fields) != 1:
        raise ColumnError(f"of= takes one column of times, not {len(fields)} columns.")
    if fields[0].kind is not Kind.TIME:
        raise ColumnError(
            f"{fields[0].name!r} holds {fields[0].sort}, but this step needs dates or datetimes. "
            "Convert the column first; ht.read does so for files."
        )
    return fields[0]


def require_dates(context: Context, of: Input | None) -> Field:
    """As `require_clock` of a step's first input, which must also lie on the calendar."""
    time = require_clock(context.inputs[0])
    if of is None and not context.grid.is_dated:
        raise ColumnError(
            f"{time.name!r} is elapsed time, which has no place on the calendar. Name a column "
            "of dates in time= or of=; for a cycle of a fixed length, use Seasonal."
        )
    return time


def prefix(of: Input | None, time: Field) -> str:
    """What starts the names of a time's features; nothing for the plan's own."""
    return "" if of is None else f"{time.name}_"


def read_local_times(times: Times, rows: slice) -> LocalTimes:
    local = times.like(times.ticks[rows]).local()
    days, seconds = np.empty(len(local), np.int64), np.empty(len(local), np.int64)
    return LocalTimes(rows, days, seconds, split_days(local, times.per_day, days, seconds))


def fill_by_local_time(times: Times, out: Array, write: Callable[[LocalTimes], None]) -> Array:
    """`out`, a row per feature, once `write` has filled it; as floats if a time is missing."""

    def work(rows: slice) -> int:
        write(local_times := read_local_times(times, rows))
        return local_times.missing

    if not any(in_chunks(work, len(times), even_size(len(times), CHUNK_ROWS // 2))):
        return out
    reals = out if out.dtype == np.float64 else np.empty(out.shape)
    in_chunks(lambda rows: blank(times, rows, out[:, rows], reals[:, rows]), len(times))
    return reals


def blank(times: Times, rows: slice, values: Array, out: Floats) -> None:
    """Copy these rows' features to `out`, which may be `values`; NaN where there is no time."""
    for source, column in zip(values, out, strict=True):
        copy_if_timed(times.ticks[rows], source, column)


def extent(times: Times) -> Times:
    """The first and last of the times, which may be one row; no rows if none is present."""
    ticks = times.ticks
    if len(ticks) == 1:
        return times if ticks[0] != NO_TIME else times.like(ticks[:0])
    ends = np.array(in_chunks(lambda rows: extremes(ticks[rows]), len(ticks), 8 * CHUNK_ROWS))
    first, last = ends[:, 0].min(), ends[:, 1].max()
    return times.like(np.array([first, last] if first <= last else [], np.int64))
