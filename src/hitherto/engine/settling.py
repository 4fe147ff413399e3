"""Settles a plan's grid from its training rows."""

from dataclasses import replace

import numpy as np

from hitherto.columns.table import Table
from hitherto.engine.rows import Rows
from hitherto.graph.graph import Schema
from hitherto.time.gaps import REPEATS, Tally
from hitherto.time.grid import Grid
from hitherto.time.settling import is_surely_events, settle, tally
from hitherto.time.timeline import timeline_of

_HEAD_ROWS = 4096


def settled(schema: Schema, by: tuple[str, ...], rows: Rows, earlier: Table | None) -> Schema:
    """The schema with its grid, which both tables' times then carry.

    `earlier` are rows of the same table. They may overlap `rows`, so each is tallied alone.
    """
    parts = [rows] if earlier is None else [rows, Rows(earlier)]
    found = Tally()
    is_open = schema.grid.declared == "auto" and earlier is None
    if schema.time is not None and is_open and is_surely_events(schema.grid, rows.table, by):
        found = REPEATS
    elif schema.time is not None and schema.grid.declared is not None:
        found = sum((tally_rows(schema.grid, by, part) for part in parts), found)
    grid = settle(schema.grid, found)
    for part in parts:
        part.put_on(grid)
    return replace(schema, grid=grid)


def tally_rows(grid: Grid, by: tuple[str, ...], rows: Rows) -> Tally:
    """Spares the sort of a long table whose first rows repeat a time."""
    if rows.table.n > 8 * _HEAD_ROWS and starts_with_repeats(rows.table, by):
        return REPEATS
    return tally(grid, rows.timeline(by))


def starts_with_repeats(table: Table, by: tuple[str, ...]) -> bool:
    head = table.select(by).take(np.arange(min(table.n, _HEAD_ROWS)))
    return timeline_of(head, by).ties
