"""Labels the cells of a grid from a table of intervals."""

import numpy as np
import polars as pl

from hitherto.columns.categories import as_categories
from hitherto.columns.indexing import ranges
from hitherto.columns.matching import find_keys
from hitherto.columns.times import NO_TIME, Times
from hitherto.errors import ColumnError, warn
from hitherto.io.frames import Frame
from hitherto.kernels import order
from hitherto.kernels.arrays import Ints
from hitherto.run.resample.cells import Cells, read_like


def covering_rows(cells: Cells, name: str, frame: Frame, start: str, end: str) -> Ints:
    """For each cell, a row of the intervals with the level that covers the most of it, or -1."""
    by = list(cells.entities.columns)
    for column in (name, start, end, *by):
        frame.require(column, f"The table of intervals for {name!r}")
    keyed, ended = (
        read_like(frame, by, [time], cells.schema, cells.schema.grid)[0] for time in (start, end)
    )
    assert keyed.time is not None
    assert ended.time is not None
    unit = min(keyed.time.unit, ended.time.unit, cells.ends.unit)
    starts, ends, opens, closes = (
        time.in_unit(unit).ticks for time in (keyed.time, ended.time, cells.starts, cells.ends)
    )
    _check(name, keyed.time, ended.time, (ends < starts) | (starts == NO_TIME))
    owners = np.full(frame.n, 0 if cells.entities.n else -1)
    if by:
        owners = find_keys([keyed.columns[k] for k in by], [cells.entities.columns[k] for k in by])
    levels = as_categories(frame.column(name)[1]).codes

    # Intervals of one level that overlap are counted once.
    spans = (
        pl.DataFrame({"owner": owners, "level": levels, "start": starts, "end": ends})
        .with_row_index("row")
        .filter(pl.col("owner") >= 0, pl.col("level") >= 0)
        .sort("owner", "start")
        .with_columns(
            start=pl.max_horizontal("start", pl.col("end").cum_max().shift().over("owner", "level"))
        )
        .filter(pl.col("start") < pl.col("end"))
    )
    splits = spans["owner"].to_numpy().searchsorted(np.arange(len(cells.offsets)))
    firsts, stops = np.empty((2, len(spans)), np.int64)
    order.seek(closes, cells.offsets, splits, spans["start"].to_numpy(), 0, firsts)
    order.seek(opens, cells.offsets, splits, spans["end"].to_numpy(), 1, stops)
    cell = ranges(firsts, stops)
    pairs = spans[np.arange(len(spans)).repeat(stops - firsts)]
    covered = np.minimum(pairs["end"].to_numpy(), closes[cell]) - np.maximum(
        pairs["start"].to_numpy(), opens[cell]
    )
    best = (
        pairs.with_columns(cell=cell, covered=covered)
        .group_by("cell", "level", maintain_order=True)
        .agg(pl.col("covered").sum(), pl.col("row").first())
        .group_by("cell")
        .agg(
            pl.col("row").get(pl.col("covered").arg_max()),
            most=pl.max("covered"),
            all=pl.sum("covered"),
        )
    )
    at, rows = best["cell"].to_numpy(), np.full(len(closes), -1)
    wins = best["most"].to_numpy() >= (closes - opens)[at] - best["all"].to_numpy()
    rows[at[wins]] = best["row"].to_numpy()[wins]
    if frame.n and len(rows) and not len(at):
        warn(
            f"No interval for {name!r} meets a cell: the first starts at {keyed.time.spell(0)}, "
            f"and the cells at {cells.starts.spell(0)}. Check that their clocks and keys agree."
        )
    return rows


def _check(name: str, starts: Times, ends: Times, wrong: np.typing.NDArray[np.bool_]) -> None:
    if wrong.any():
        row = int(wrong.argmax())
        lacks = NO_TIME in (starts.ticks[row], ends.ticks[row])
        fault = "lacks its start or its end"
        if not lacks:
            fault = f"ends at {ends.spell(row)}, before it starts at {starts.spell(row)}"
        raise ColumnError(
            f"The interval for {name!r} in row {row:,} {fault}. Correct it or drop it."
        )
