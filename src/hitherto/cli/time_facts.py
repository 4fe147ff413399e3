"""What `hitherto inspect` says of a table's time: series or events, its gaps and its repeats."""

from contextlib import suppress

import numpy as np
import polars as pl

from hitherto.analysis.suggest.clock import find_time, words_of
from hitherto.errors import ColumnError, count_of
from hitherto.io.frames import Frame
from hitherto.kernels.arrays import Ints
from hitherto.reader.options import option
from hitherto.time.grid import Grid
from hitherto.time.settling import grid_of
from hitherto.time.timeline import Timeline, timeline_of
from hitherto.time.workdays import workday_numbers


def time_facts(data: pl.DataFrame, time: list[str], by: list[str]) -> list[list[str]]:
    """Pairs of a heading and a finding. Without `time`, the likeliest columns are taken."""
    frame = Frame(data)
    by = [frame.require(name) for name in by]
    time = [frame.require(name) for name in time] or _likely_time(frame)
    if not time:
        return [["time", f"no dates found; if there are some, pass {option('time', ['COLUMN'])}"]]
    table = frame.read(by, time)[0]
    timeline = timeline_of(table, by)
    assert timeline.time is not None
    rows, ticks = timeline.sorted_rows(), timeline.time.ticks
    # The positions that follow one of the same entity.
    later = np.setdiff1d(np.arange(len(rows)), timeline.offsets)
    repeats = rows[later[ticks[later] == ticks[later - 1]]]

    def when(row: int) -> str:
        return " ".join(str(data[name][int(row)]) for name in time)

    grid = grid_of(timeline)
    facts = {
        "time": " + ".join(time) + (f", by {', '.join(by)}" if by else ""),
        "order": "sorted" if (rows[later] > rows[later - 1]).all() else "not sorted",
        "rows": f"a series, freq {grid.freq}" if grid.is_series else "events",
    }
    if grid.is_series:
        absent = _steps(timeline, grid, later) - 1
        facts["gaps"] = "none"
        if absent.any():
            facts["gaps"] = (
                f"{np.count_nonzero(absent):,}, lacking {count_of(int(absent.sum()), 'row')}; the "
                f"longest lacks {absent.max():,}, before {when(rows[later[absent.argmax()]])}"
            )
    facts["repeated"] = "none"
    if len(repeats):
        facts["repeated"] = f"{count_of(len(repeats), 'row')}, the first at {when(repeats[0])}"
        if not by and len(repeats) > data.height / 3:
            facts["repeated"] += f"; for several series, pass {option('by', ['COLUMN'])}"
        elif freq := grid_of(timeline_of(table.take(np.setdiff1d(rows, repeats)), by)).freq:
            facts["rows"] += f"; without the repeated times, a series of freq {freq}"
    return [list(fact) for fact in facts.items()]


def _likely_time(frame: Frame) -> list[str]:
    """The time that `suggest` would take, or else what the first columns look like."""
    columns = {}
    for name in frame.names:
        with suppress(ColumnError):
            columns[name] = frame.column(name)
    with suppress(ColumnError):
        if frame.n and (found := find_time(columns)):
            return list(found)
    if dates := [each.name for each in frame.data if each.dtype in (pl.Date, pl.Datetime)]:
        return dates[:1]
    # Official tables start with a year and a month, and recordings with the time since the start.
    first, *rest = frame.data
    if rest and first.dtype.is_integer() and first.is_between(1700, 2100).all():
        with suppress(ColumnError):
            frame.read([], [first.name, rest[0].name])
            return [first.name, rest[0].name] if rest[0].n_unique() == 12 else []
    return [first.name] if first.dtype.is_numeric() and "time" in words_of(first.name) else []


def _steps(timeline: Timeline, grid: Grid, later: Ints) -> Ints:
    """How many of a series' steps lie between these positions and those before them."""
    time, step = timeline.time, grid.step
    assert time is not None
    if step.workdays:
        places, size = workday_numbers(time.local() // time.per_day, grid.workdays), step.workdays
    else:
        places, size = time.ticks, step.usual_nanos // time.unit if step else grid.stride
    steps: Ints = np.rint((places[later] - places[later - 1]) / size).astype(np.int64)
    return steps
