"""The cells of a grid that covers some tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from hitherto.columns.fields import Field, Kind
from hitherto.columns.indexing import ranges
from hitherto.columns.table import Table, stack
from hitherto.columns.times import DAY, NANOS, NO_TIME, Times
from hitherto.columns.zones import from_local
from hitherto.engine.rows import Rows
from hitherto.errors import ColumnError, PlanError
from hitherto.graph.graph import Schema
from hitherto.io.frames import Frame
from hitherto.io.output import to_pandas, to_polars
from hitherto.kernels.arrays import Ints
from hitherto.time.grid import UNITS, Grid
from hitherto.time.spans import Span
from hitherto.time.stamps import are_midnights
from hitherto.time.timeline import timeline_of

MAX_CELLS = 50_000_000
# 1970 began on a Thursday.
_MONDAY = 4


@dataclass(frozen=True)
class Cells:
    """Sorted by entity, then time. Entity `g` has the cells `offsets[g]` to `offsets[g + 1]`."""

    offsets: Ints
    starts: Times
    ends: Times
    # A row for each entity, with its keys.
    entities: Table
    schema: Schema
    # The cells' ends and keys, in the kind of frame that was given.
    frame: Any
    # Whether they are whole days, weeks or months in a time zone.
    by_days: bool
    # For each table, the ticks from its times to the moments that they count at.
    shifts: list[int]

    @classmethod
    def covering(
        cls,
        frames: Mapping[str, Frame],
        time: tuple[str, ...],
        by: tuple[str, ...],
        every: Span,
        grid: Grid,
    ) -> "Cells":
        parts, shifts, schema = [], [], None
        values: dict[str, list[Any]] = {name: [] for name in by}
        for name, frame in frames.items():
            for column in (*time, *by):
                frame.require(column, f"The table {name!r}" if name else "The table")
            table, seen = read_like(frame, by, time, schema, grid)
            shifts.append(_to_day_end(table, seen, every))
            shift(table, shifts[-1])
            schema, rows = schema or seen, Rows(table).end_rows([by])
            parts.append(table.take(rows))
            for key, held in values.items():
                series = frame.series(key)
                held += (series.iloc[rows] if frame.is_pandas else series.gather(rows)).to_list()
        assert schema is not None
        _check(schema, every)
        outermost = stack(*parts)
        timeline = timeline_of(outermost, by)
        assert timeline.time is not None
        clock = timeline.time
        clock = clock.in_unit(NANOS) if every.nanos % clock.unit else clock
        firsts, lasts = (
            _cell_numbers(clock.like(clock.ticks[at]), every)
            for at in (timeline.offsets[:-1], timeline.offsets[1:] - 1)
        )
        sizes = lasts - firsts + 1
        if (total := sum(sizes.tolist())) > MAX_CELLS:
            raise PlanError(
                f"Cells of {every} would make {total:,} rows, and the limit is {MAX_CELLS:,}. "
                "Choose a longer every=, or drop any rows whose time lies far from the others."
            )
        numbers, rows = ranges(firsts, lasts + 1), timeline.first_rows()
        starts, ends = (_cell_starts(clock, numbers + later, every) for later in (0, 1))
        keys = {name: [held[row] for row in rows] for name, held in values.items()}
        first = next(iter(frames.values()))
        frame = _as_frame(first, schema, ends, every, keys, np.arange(len(sizes)).repeat(sizes))
        return cls(
            np.append(0, sizes.cumsum()),
            starts,
            ends,
            outermost.take(rows),
            schema,
            frame,
            bool(clock.zone) and not every.nanos,
            shifts,
        )

    @property
    def time_name(self) -> str:
        return str(self.frame.columns[0])


def read_like(
    frame: Frame, by: Sequence[str], time: Sequence[str], first: Schema | None, grid: Grid
) -> tuple[Table, Schema]:
    """A table's keys and time, which must be of the types that the first table's are."""
    table, seen = frame.read(by, time, grid=grid if first is None else first.grid)
    if first is not None and frame.n:
        ours, theirs = ([each.time, *each.columns.values()] for each in (seen, first))
        for own, other in zip(ours, theirs, strict=True):
            if own and other and own.sort != other.sort:
                raise ColumnError(
                    f"{own.name!r} holds {own.sort}, but the first table's {other.name!r} holds "
                    f"{other.sort}. Convert one of them."
                )
    return table, seen


def shift(table: Table, ticks: int) -> None:
    """Make the table's times later by `ticks`."""
    if ticks and (time := table.time) is not None:
        table.time = time.like(np.where(time.ticks == NO_TIME, NO_TIME, time.ticks + ticks))


def _to_day_end(table: Table, schema: Schema, every: Span) -> int:
    """On cells that split days, a date counts at its last tick: its total is not known before."""
    time, field = table.time, schema.time
    if not (time and field and field.kind is Kind.TIME and schema.grid.is_dated and every.nanos):
        return 0
    if field.is_date:
        return time.per_day - 1
    if every.nanos % DAY and are_midnights(time) and np.ptp(time.local()[time.ticks != NO_TIME]):
        raise ColumnError(
            f"Every time in {field.name!r} is a midnight, and cells of {every} split days. If a "
            "row tells of its whole day, convert the times to dates: it then goes in the day's "
            "last cell. If it was read at that moment, add a microsecond: it goes in the first."
        )
    return 0


def _check(schema: Schema, every: Span) -> None:
    assert schema.time is not None
    if schema.time.kind is not Kind.TIME:
        raise ColumnError(
            f"{schema.time.name!r} holds numbers. Say what they count, as in unit='s', or "
            "convert them to times."
        )
    parts = sum(map(bool, (every.months, every.days, every.nanos)))
    if every.workdays or (every.months and (parts > 1 or not schema.grid.is_dated)):
        raise PlanError(
            f"Cells cannot be {every} long. Give a fixed length such as '15m', or, for dates, "
            "whole days, weeks or months."
        )
    if every.days and every.nanos and schema.time.zone:
        raise PlanError(f"In a time zone, give {every} in whole days or in hours.")


def _cell_numbers(time: Times, every: Span) -> Ints:
    """Which cell each time lies in, counting from 1970."""
    if every.months:
        return time.local_datetimes().astype("M8[M]").view(np.int64) // every.months
    if not every.nanos:
        return (time.local() // time.per_day - _first_day(time, every)) // every.days
    return (time.ticks + _offset(time)) // (every.usual_nanos // time.unit)


def _cell_starts(like: Times, numbers: Ints, every: Span) -> Times:
    if every.nanos:
        return like.like(numbers * (every.usual_nanos // like.unit) - _offset(like))
    days = numbers * every.days + _first_day(like, every)
    if every.months:
        days = (numbers * every.months).astype("M8[M]").astype("M8[D]").view(np.int64)
    return like.like(from_local(days * like.per_day, like.zone, like.unit))


def _first_day(time: Times, every: Span) -> int:
    return _MONDAY if time.grid.is_dated and not every.days % 7 else 0


def _offset(time: Times) -> int:
    """Fixed lengths cannot follow a clock change, so they keep to the standard time of 2020."""
    new_year = np.array(["2020-01-01", "2020-07-01"], time.dtype).view(np.int64)
    return int((time.like(new_year).local() - new_year).min())


def _keys(name: str, values: list[Any], dtype: pl.DataType) -> pl.Series:
    """Of the first table's type, unless that cannot hold the other tables' keys."""
    series = pl.Series(name, values, strict=False)
    narrow = series.cast(dtype, strict=False)
    return narrow if narrow.null_count() == series.null_count() else series


def _as_frame(
    like: Frame, schema: Schema, ends: Times, every: Span, keys: dict[str, list[Any]], owners: Ints
) -> Any:
    assert schema.time is not None
    field: Field = replace(schema.time, is_date=schema.time.is_date and not every.nanos)
    elapsed = None
    if not schema.grid.is_dated:
        elapsed = ends.ticks.view(ends.dtype.replace("M", "m"))
        if schema.grid.unit is not None:
            ticks = UNITS[schema.grid.unit] / ends.unit
            is_whole = ticks >= 1 and not every.usual_nanos % UNITS[schema.grid.unit]
            elapsed = ends.ticks // int(ticks) if is_whole else ends.ticks / ticks
    if not like.is_pandas:
        times = to_polars([field], [ends], "float64") if elapsed is None else {field.name: elapsed}
        named = (_keys(name, held, like.series(name).dtype) for name, held in keys.items())
        return pl.DataFrame(times).with_columns(series.gather(owners) for series in named)
    import pandas as pd

    frame = to_pandas([field], [ends], "float64", range(len(ends))) if elapsed is None else None
    frame = pd.DataFrame({field.name: elapsed}) if frame is None else frame
    return frame.assign(**{name: pd.Series(held).array.take(owners) for name, held in keys.items()})
