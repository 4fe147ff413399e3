"""Puts tables of different rates on one grid."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from hitherto.columns.fields import NUMERIC
from hitherto.engine.fitting import fit
from hitherto.errors import ColumnError, HithertoError, PlanError, did_you_mean
from hitherto.graph.literals import as_literal, as_tuple, column_names
from hitherto.graph.sources import Source
from hitherto.graph.step import Step
from hitherto.io.frames import Frame
from hitherto.io.labelled import labelled
from hitherto.kernels.arrays import Ints
from hitherto.plan import Plan
from hitherto.run.resample.cells import Cells, shift
from hitherto.run.resample.intervals import covering_rows
from hitherto.steps.history.last import Last
from hitherto.steps.history.rolling import Rolling
from hitherto.time.grid import Grid
from hitherto.time.spans import parse_clock

# These are 0 in an empty cell. Every other statistic is missing there.
_COUNTS = ("count", "distinct")
_INTERVALS = (
    "intervals= takes, for each label, a table and the names of its start and end, as in "
    "{'label': (labels, 'start', 'end')}."
)


def resample(
    tables: Any,
    time: str | Sequence[str],
    every: str,
    by: str | Sequence[str] | None = None,
    how: str | Mapping[str, str | Sequence[str]] = "mean",
    intervals: Mapping[str, tuple[Any, str, str]] | None = None,
    *,
    unit: str | None = None,
) -> Any:
    """One table, or several at different rates, on one grid: downsampled and aligned.

    >>> import polars as pl, hitherto as ht
    >>> pulse = pl.DataFrame({"t": [0.2, 0.7, 2.5], "rate": [60, 64, 70]})
    >>> spells = pl.DataFrame({"from": [0], "to": [2], "doing": ["walk"]})
    >>> ht.resample(pulse, "t", "1s", intervals={"doing": (spells, "from", "to")}, unit="s").rows()
    [(1, 62.0, 'walk'), (2, None, 'walk'), (3, 70.0, None)]

    The row at `t` summarises `[t - every, t)`, so it holds nothing from after its time. Each entity
    has a row for every cell from its first reading to its last, and an empty cell's values are
    missing. Days and months follow the wall clock, and weeks start on Monday. Shorter
    cells start at whole multiples of `every` in the zone's standard time.

    On cells that split days, a date's row goes in its day's last cell, since the day's total is not
    known before. Several times that are all midnight could be dates or moments, and are refused.

    Args:
        tables: A Polars or pandas frame, or a dict of them by name. The columns of a dict's
            tables are named `<table>_<column>`.
        time: The time column, which every table has.
        every: The length of a cell, such as `"250ms"`, `"1h"` or `"1mo"`.
        by: The column or columns that name the entity.
        how: One of `Rolling`'s statistics, for every column of numbers; any other column takes
            its last value. Or a dict of the columns to keep, each with a statistic or a list.
        intervals: For each label, a table with a column of that name, and the names of its start
            and end columns. A cell gets the level that covers the most of it, unless more of it
            is not covered at all.
        unit: What a time of numbers counts, such as `"s"` or `"ns"`.
    """
    span, grid = (
        parse_clock(as_literal(every, str), "cell length every="),
        Grid.declare(None, unit=unit),
    )
    is_dict = isinstance(tables, Mapping) and all(hasattr(t, "columns") for t in tables.values())
    frames = {name: Frame(table) for name, table in (tables if is_dict else {"": tables}).items()}
    times, keys = column_names(time, "time"), column_names(by, "by")
    if not frames or not times:
        raise PlanError("resample needs at least one table, and its time column.")
    cells = Cells.covering(frames, times, keys, span, grid)

    # The cells are cutoffs, and each table is a source that they read.
    sources = {f"table {place}": frame for place, frame in enumerate(frames.values())}
    steps = list(_summaries(frames, [*times, *keys], how, str(span)))
    declared = {name: Source(time=times) for name in sources}
    plan = Plan(steps, cells.time_name, keys, freq=None, unit=unit, sources=declared)
    try:
        result = _summarised(plan, cells, sources)
    except HithertoError as error:
        # The message would name a step and a source that the caller never wrote.
        message = re.sub(r"table \d+\.", "", str(error).removeprefix(f"{error.step}: "))
        remedy = "Give it another statistic in how=, such as 'last' or 'mode'."
        raise type(error)(re.sub(r"(?<=numbers are needed\. ).*", remedy, message)) from None
    if not isinstance(intervals or {}, Mapping):
        raise PlanError(_INTERVALS)
    for name, spans in (intervals or {}).items():
        if not (isinstance(spans, tuple | list) and len(spans) == 3):
            raise PlanError(_INTERVALS)
        if name in result.columns:
            raise ColumnError(f"The label {name!r} is also a resampled column. Rename one.")
        frame = Frame(spans[0])
        found = covering_rows(cells, name, frame, spans[1], spans[2])
        result = _with_levels(result, name, frame.series(name), found)
    return result


def _summarised(plan: Plan, cells: Cells, sources: Mapping[str, Frame]) -> Any:
    """The plan's table at the cells, with each reading taken at its very time."""
    frame = Frame(cells.frame)
    given = plan._read_training(frame, sources=sources).settled()
    schema, tables = given.schema, [given.rows.table, *given.sources.tables.values()]
    times = {name: replace(field, is_date=False) for name, field in schema.times.items()}
    for table, ticks in zip(tables[1:], cells.shifts, strict=True):
        shift(table, ticks)
    if cells.by_days:
        # On the wall clock every day starts at midnight, even where the clocks skip that.
        for table in tables:
            assert table.time is not None
            table.time = replace(table.time, ticks=table.time.local(), zone=None)
        ends = given.rows.table.time
        assert ends is not None
        ends.ticks = ends.ticks - ends.ticks % ends.per_day
        times = {name: replace(field, zone=None) for name, field in times.items()}
        schema = replace(schema, time=schema.time and replace(schema.time, zone=None))
    given = given.on(replace(schema, times=times, is_daily=False))
    given.sources.warns = False  # A table may well end before the others, or lack an entity.
    fitted, rows = fit(given, "frame")
    return labelled(fitted.graph, frame, None, rows.outputs(fitted.graph.outputs), "float64")


def _with_levels(result: Any, name: str, levels: Any, rows: Ints) -> Any:
    """Add the `levels` at these rows, where -1 is missing."""
    if not isinstance(result, pl.DataFrame):
        values = np.array([*levels.to_list(), None], object)[rows]
        return result.assign(**{name: values}).infer_objects()
    if not isinstance(levels, pl.Series):
        levels = pl.Series(levels.astype(object).where(levels.notna(), None).to_list())
    return result.with_columns(levels.gather(pl.Series(rows).replace(-1, None)).alias(name))


def _summaries(frames: Mapping[str, Frame], skipped: list[str], how: Any, every: str) -> list[Step]:
    steps: list[Step] = []
    offered = []
    for place, (table, frame) in enumerate(frames.items()):
        for column in (n for n in frame.names if n not in map(frame.find, skipped)):
            name = f"{table}_{column}" if table else column
            offered += [name, column]
            if isinstance(how, Mapping):
                given = how.get(name, how.get(column))
            else:
                given = how if frame.column(column)[0].kind in NUMERIC else "last"
            for stat in () if given is None else as_tuple(given, "statistic"):
                least, own = None if stat in _COUNTS else 1, f"table {place}.{column}"
                full = name if isinstance(given, str) else f"{name}_{stat}"
                step = Rolling(own, stat, every, min_values=least, name=full)
                steps.append(Last(own, every, name=full) if stat == "last" else step)
    for name in how if isinstance(how, Mapping) else ():
        if name not in offered:
            raise ColumnError(
                f"how= names {name!r}, which no table has. {did_you_mean(name, offered)}"
            )
    if not steps:
        raise ColumnError("There is no column to resample, beside the time and the entity.")
    return steps
