"""Rows of plain columns."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from hitherto.columns.categories import as_categories
from hitherto.columns.columns import (
    Categories,
    Column,
    Text,
    all_missing,
    as_text,
    outgrows_floats,
    take,
    unmasked,
)
from hitherto.columns.indexing import gather
from hitherto.columns.times import Times
from hitherto.kernels.arrays import Floats, Ints


class Checkpoints(NamedTuple):
    """What stands in for dropped rows: `states[k]` sums up its group as far as row `rows[k]`."""

    rows: Ints
    states: Floats


class Unread(NamedTuple):
    """A table's other columns, which are fetched only for events that tie with earlier ones."""

    fetch: Callable[[Ints], dict[str, Column]]
    # What to ask `fetch` for, at each row; None for the row's own number.
    rows: Ints | None = None

    def at(self, rows: Ints) -> dict[str, Column]:
        return self.fetch(rows if self.rows is None else self.rows[rows])

    def take(self, rows: Ints) -> "Unread":
        return Unread(self.fetch, rows if self.rows is None else self.rows[rows])


@dataclass(slots=True, eq=False)
class Table:
    """Columns by name, the time, and the checkpoints of unbounded steps by their keys."""

    n: int
    columns: dict[str, Column]
    time: Times | None = None
    checkpoints: dict[str, Checkpoints] = field(default_factory=dict)
    unread: Unread | None = None

    def select(self, names: Iterable[str]) -> "Table":
        """Those of the named columns that the table has."""
        columns = {name: self.columns[name] for name in names if name in self.columns}
        return Table(self.n, columns, self.time, self.checkpoints, self.unread)

    def take(self, rows: Ints) -> "Table":
        """A copy of distinct rows, with the checkpoints that lie on them."""
        columns = {name: take(column, rows) for name, column in self.columns.items()}
        time = None if self.time is None else self.time.like(gather(self.time.ticks, rows))
        checkpoints = {}
        if self.checkpoints:
            moved = np.full(self.n, -1)
            moved[rows] = np.arange(len(rows))
            for key, (old_rows, states) in self.checkpoints.items():
                kept = moved[old_rows] >= 0
                checkpoints[key] = Checkpoints(moved[old_rows][kept], states[kept])
        unread = None if self.unread is None else self.unread.take(rows)
        return Table(len(rows), columns, time, checkpoints, unread)


def stack(*tables: Table) -> Table:
    """Each table's rows in turn. A column that one of them lacks is missing there."""
    columns = {}
    for name, like in {name: c for table in tables for name, c in table.columns.items()}.items():
        columns[name] = concat(
            [t.columns[name] if name in t.columns else all_missing(like, t.n) for t in tables]
        )
    times = [table.time for table in tables if table.time is not None]
    n, moved = 0, defaultdict(list)
    for table in tables:
        for key, (rows, states) in table.checkpoints.items():
            moved[key].append((rows + n, states))
        n += table.n
    checkpoints = {
        key: Checkpoints(*map(np.concatenate, zip(*parts, strict=True)))
        for key, parts in moved.items()
    }
    return Table(
        n, columns, _concat_times(times) if len(times) == len(tables) else None, checkpoints
    )


def concat(parts: Sequence[Column]) -> Column:
    """Columns of one sort, end to end."""
    parts = list(map(unmasked, parts))
    if len(arrays := [part for part in parts if isinstance(part, np.ndarray)]) == len(parts):
        joined = np.concatenate(arrays)
        if joined.dtype.kind != "f" or not any(map(outgrows_floats, arrays)):
            return joined
    if times := [part for part in parts if isinstance(part, Times)]:
        return _concat_times(times)
    if any(isinstance(part, Text) for part in parts):
        return Text(pl.concat([as_text(part) for part in parts], rechunk=True))
    places: dict[Any, int] = {}
    codes = []
    for part in map(as_categories, parts):
        lookup = [places.setdefault(level, len(places)) for level in part.levels]
        codes.append(np.array([*lookup, -1], np.int32)[part.codes])
    return Categories(np.concatenate(codes), list(places))


def _concat_times(parts: Sequence[Times]) -> Times:
    unit = min(part.unit for part in parts)
    ticks = np.concatenate([part.in_unit(unit).ticks for part in parts])
    return Times(ticks, unit, parts[0].zone, parts[0].grid)
