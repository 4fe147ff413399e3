"""Rows that only ask: each entity of a log at regular dates."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
import polars as pl

from hitherto.columns.fields import Field
from hitherto.columns.times import DAY, MICROS, ORDER_ONLY, Times
from hitherto.columns.zones import from_local, micros_of
from hitherto.errors import ColumnError, PlanError, shorten
from hitherto.graph.literals import column_names
from hitherto.io.frames import Frame
from hitherto.io.output.pandas_frame import to_pandas
from hitherto.io.output.polars_frame import to_polars
from hitherto.io.sources import are_whole_days
from hitherto.kernels.arrays import Ints
from hitherto.time.grid import FRACTION_TICKS, grid_on
from hitherto.time.months import first_days, months_of
from hitherto.time.shifts import back, fixed_ticks, moved
from hitherto.time.spans import Span, parse_clock
from hitherto.time.timeline import timeline_of
from hitherto.time.workdays import add_workdays

MAX_ROWS = 50_000_000


def cutoffs(
    table: Any,
    time: str,
    by: str | Sequence[str] | None,
    every: str | float,
    start: Any = None,
    end: Any = None,
    active: str | float | None = None,
) -> Any:
    """Each entity of a log at each of some regular dates after its first row.

    >>> import polars as pl, hitherto as ht
    >>> from datetime import date
    >>> days = [date(2024, 1, 1), date(2024, 1, 20), date(2024, 1, 9)]
    >>> orders = pl.DataFrame({"customer": ["ann", "ann", "bob"], "placed": days})
    >>> rows = ht.cutoffs(orders, time="placed", by="customer", every="7d")
    >>> [(customer, day.day) for customer, day in rows.rows()]
    [('ann', 8), ('ann', 15), ('bob', 15)]

    Args:
        table: A Polars or pandas frame. The result is of the same kind, and has its `by` and
            `time` columns, in order of entity and then time. It may have 50 million rows.
        by: The entity's column or columns; None for one timeline.
        every: The step between dates, such as `"14d"`, `"1mo"` or `"1bd"`. A number, if the time
            is numbers.
        start: The first date, from which the others are counted. By default they are counted from
            the midnight before the first row, or from the start of its month, quarter or year.
        end: No date is later. By default it is the time of the last row.
        active: Keep only entities with a row in this span before the date: those for which
            `Rolling(source, "count", active)` is above zero.
    """
    frame = Frame(table)
    time = frame.require(time)
    keys = [frame.require(key) for key in column_names(by, "by")]
    if len({time, *keys}) <= len(keys):
        raise PlanError(f"time={time!r} and by={keys} must name different columns, each once.")
    events, schema = frame.read(keys, [time])
    line = timeline_of(events, keys)
    if line.time is None or schema.time is None or not len(line.time):
        raise ColumnError(f"The table has no row with a time in {time!r}, so it has no cutoffs.")
    dates = _dates(line.time, every, start, end, are_whole_days(schema.time, line.time))

    # Each row answers for the dates at which it is its entity's latest.
    ticks, count = line.time.ticks, len(dates)
    firsts = dates.ticks.searchsorted(ticks, "right")
    stops = np.append(firsts[1:], count)
    stops[line.offsets[1:] - 1] = count
    if active is not None:
        edges = _earlier(dates, active)
        # Clock changes and short months can move an edge back, so this is only a bound.
        bounds = np.minimum.accumulate(edges[::-1])[::-1].searchsorted(ticks, "right")
        stops = np.clip(bounds, firsts, stops)
    sizes = stops - firsts
    _check_size(int(sizes.sum()), every)
    positions = np.arange(len(ticks)).repeat(sizes)
    places = np.arange(len(positions)) - (sizes.cumsum() - stops).repeat(sizes)
    if active is not None:
        inside = edges[places] <= ticks[positions]
        positions, places = positions[inside], places[inside]

    columns = {key: (frame.series(key), line.rows_at(positions)) for key in keys}
    columns[time] = _as_series(frame, time, schema.time, dates), places
    if not frame.is_pandas:
        return pl.DataFrame({name: own.gather(rows) for name, (own, rows) in columns.items()})
    import pandas as pd

    return pd.DataFrame(
        {name: own.take(rows).reset_index(drop=True) for name, (own, rows) in columns.items()}
    )


def _dates(time: Times, every: Any, start: Any, end: Any, is_daily: bool) -> Times:
    """All the dates from `start` to `end`, on the clock of `time`."""
    last = int(time.ticks.max()) if end is None else _tick(time, end, "end")
    first = int(time.ticks.min()) if start is None else _tick(time, start, "start")
    if first > last:
        ends = time.like(np.array([first, last]))
        raise PlanError(
            f"The cutoffs would start at {ends.spell(0)}, after their end at {ends.spell(1)}. "
            "Give an earlier start= or a later end=."
        )
    if time.unit == ORDER_ONLY:
        stride = _length(time, every, "every")
        _check_size((last - first) // stride, every)
        return time.like(np.arange(first - first % stride * (start is None), last + 1, stride))

    step = _span(time, every, "every")
    origin = time.like(np.array([first]))
    origin.grid = replace(grid_on(time), freq=str(step))
    if is_daily and step.nanos % DAY:
        raise PlanError(f"The table has dates, so every={every!r} must be whole days, as '1d' is.")
    if is_daily and not _is_midnight(origin):
        raise PlanError(f"The table has dates, so start={start!r} must have no time of day.")
    if start is None:
        origin = _start_of_period(origin, step)
    if step.workdays:
        day = origin.local() // origin.per_day
        wait = add_workdays(day - 1, 1, None) - day
        origin = back(origin, Span(days=-int(wait[0])))
    # A few more than fit, since months and days differ in length.
    count = (last - int(origin.ticks[0])) * time.unit // step.usual_nanos + 4
    _check_size(count, every)
    ticks = moved(origin.like(origin.ticks.repeat(count)), np.arange(count)).ticks
    return time.like(np.unique(ticks[ticks <= last]))


def _is_midnight(time: Times) -> bool:
    return bool(_start_of_period(time, Span(days=1)).ticks[0] == time.ticks[0])


def _start_of_period(time: Times, step: Span) -> Times:
    day = time.local() // time.per_day
    if step.months:
        month = months_of(day)
        day = first_days(month - month % np.gcd(step.months, 12))
    ticks = from_local(day * time.per_day, time.rules, time.unit)
    if length := fixed_ticks(time, step):
        ticks += (time.ticks - ticks) // length * length
    return time.like(ticks)


def _earlier(dates: Times, active: Any) -> Ints:
    if dates.unit == ORDER_ONLY:
        return dates.ticks - _length(dates, active, "active")
    return back(dates, _span(dates, active, "active", is_step=False)).ticks


def _span(time: Times, value: Any, name: str, is_step: bool = True) -> Span:
    span = parse_clock(value, f"{name}= of cutoffs")
    if not (span.is_even or grid_on(time).is_dated):
        raise PlanError(
            f"The time is elapsed, so {name}={value!r} has no meaning. Give, say, '1d'."
        )
    if is_step and sum(map(bool, (span.months, span.workdays, span.days or span.nanos))) > 1:
        raise PlanError(f"every={value!r} mixes units. Give one step, such as '1mo' or '1bd'.")
    if is_step and span.nanos % time.unit:
        raise PlanError(f"every={value!r} is finer than the table's microseconds. Round it.")
    return Span(nanos=span.usual_nanos) if is_step and span.nanos else span


def _length(time: Times, value: Any, name: str) -> int:
    if (length := _tick(time, value, name)) <= 0:
        raise PlanError(f"{name}= must be above zero, not {value!r}.")
    return length


def _tick(time: Times, value: Any, name: str) -> int:
    """An argument as a tick of `time`."""
    axis, moment = grid_on(time).axis, value
    if time.unit == ORDER_ONLY:
        scale, wanted = (FRACTION_TICKS, "a") if axis == "fractions" else (1, "a whole")
        is_number = isinstance(value, Real) and abs(float(value)) * scale < 2**62
        if is_number and (axis == "fractions" or value == int(value)):
            return round(float(value) * scale) if axis == "fractions" else int(value)
        wanted += " number, as the table's times are"
    elif axis == "elapsed":
        if isinstance(value, dt.timedelta):
            return value // dt.timedelta(microseconds=1) * MICROS // time.unit
        wanted = "a timedelta, as the table's times are"
    else:
        if isinstance(value, np.datetime64):
            moment = value.astype("M8[us]").item()
        try:
            moment = dt.datetime.fromisoformat(
                str(moment) if isinstance(moment, dt.date) else moment
            )
        except (TypeError, ValueError):
            wanted = "a date such as '2024-01-31'"
        else:
            if time.zone or not moment.tzinfo:
                micros = Times(np.array([micros_of(moment, time.rules)]))
                return int(micros.in_unit(time.unit).ticks[0])
            wanted = "a time in no zone, as the table's are"
    raise PlanError(f"{name}= must be {wanted}, not {shorten(repr(value))}.")


def _check_size(rows: int, every: Any) -> None:
    if rows > MAX_ROWS:
        raise PlanError(
            f"every={every!r} would make about {rows:,} cutoffs, and the limit is {MAX_ROWS:,}. "
            "Give a longer every=, or narrow them with start=, end= or active=."
        )


def _as_series(frame: Frame, name: str, field: Field, dates: Times) -> Any:
    """The dates in the type of the frame's own time column."""
    own, axis = frame.series(name), grid_on(dates).axis
    series: Any
    if axis == "dates" and frame.is_pandas:
        series = to_pandas([field], [dates], "float64", range(len(dates))).iloc[:, 0]
        if own.dtype.kind != "M":
            return series.dt.date if field.is_date else series
    elif axis == "dates":
        series = to_polars([field], [dates], "float64").to_series()
        if not own.dtype.is_temporal():
            return series
    else:
        values = dates.ticks / FRACTION_TICKS if axis == "fractions" else dates.ticks
        series = type(own)(values.view(dates.dtype.lower()) if axis == "elapsed" else values)
    return series.astype(own.dtype) if frame.is_pandas else series.cast(own.dtype)
