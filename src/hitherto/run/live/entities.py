"""The rows that a `Live` keeps of an entity, in time order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from hitherto.columns.categories import as_categories, compact
from hitherto.columns.columns import Categories, Column, Text, take, unmasked
from hitherto.columns.table import Checkpoints, Table, concat, stack
from hitherto.columns.times import NO_TIME, Times
from hitherto.io.cells import plain_key, plain_values
from hitherto.kernels.arrays import Array, Ints

# The values of an entity's key columns, or of a row's id columns.
Key = tuple[object, ...]

# Trimming costs as much as many calls, so an entity gains at least this many rows in between.
SLACK_ROWS = 128


@dataclass(slots=True)
class EntityRows:
    """One entity's kept rows. Never changed in place, so a call that fails leaves no trace."""

    table: Table
    # This many rows, at the start, are only what later rows need of the past: others like them
    # have been dropped. With none, the table is the entity's whole history.
    old: int = 0
    # The number of rows at which to trim them.
    limit: int = 0

    def place(self, time: Times | None, after_ties: bool = True) -> int:
        """Where a row of this time belongs. With no time, all rows tie."""
        kept = self.table.time
        if time is None or kept is None:
            return self.table.n * after_ties
        if kept.unit != time.unit:
            kept, time = in_one_unit(kept, time)
        tick = time.ticks.item(0)
        if not self.table.n or tick > kept.ticks.item(-1):
            return self.table.n
        return int(kept.ticks.searchsorted(tick, "right" if after_ties else "left"))

    def spliced(self, row: Table, start: int, stop: int) -> Table:
        """The rows, with `row` for those from `start` to `stop`. No checkpoint may be moved."""
        old, columns, time = self.table, {}, None
        for name, column in old.columns.items():
            columns[name] = _spliced(column, row.columns[name], start, stop)
        if old.time is not None and row.time is not None:
            time = _spliced_times(old.time, row.time, start, stop)
        return Table(old.n + 1 - stop + start, columns, time, old.checkpoints)

    def without(self, at: int) -> "EntityRows":
        others = np.delete(np.arange(self.table.n), at)
        return EntityRows(self.table.take(others), self.old, self.limit)


@dataclass(frozen=True)
class Entities:
    """Many entities' rows end to end, to be trimmed or saved at once. Each has some."""

    keys: list[Key]
    offsets: Ints
    old: Ints
    table: Table
    # The ids of rows that have been dropped and have no time by which to know them again.
    dropped_ids: list[Key] = field(default_factory=list)

    def __post_init__(self) -> None:
        ordered = {}
        for key, (rows, states) in self.table.checkpoints.items():
            order = rows.argsort()
            ordered[key] = Checkpoints(rows[order], states[order])
        self.table.checkpoints = ordered

    @classmethod
    def of(cls, entities: Mapping[Key, EntityRows], blank: Table) -> "Entities":
        tables = [rows.table for rows in entities.values()]
        offsets = np.cumsum([0, *(table.n for table in tables)])
        old = np.array([rows.old for rows in entities.values()], np.int64)
        return cls(list(entities), offsets, old, stack(*tables) if tables else blank)

    def at(self, place: int) -> EntityRows:
        start, stop = self.offsets[place : place + 2].tolist()
        table = sliced(self.table, start, stop)
        for key, (rows, states) in self.table.checkpoints.items():
            if (own := slice(*rows.searchsorted((start, stop)))).start < own.stop:
                table.checkpoints[key] = Checkpoints(rows[own] - start, states[own])
        return EntityRows(table, self.old.item(place), limit_after(table.n))

    def keys_by_id(self, id: Sequence[str]) -> dict[Key, Key]:
        """The entity of each row's id, and `()` for those that have been dropped."""
        if not id:
            return {}
        owners = np.arange(len(self.keys)).repeat(np.diff(self.offsets)).tolist()
        kept = zip(row_keys(self.table, id), map(self.keys.__getitem__, owners), strict=True)
        return dict.fromkeys(self.dropped_ids, ()) | dict(kept)


def limit_after(n: int) -> int:
    """The size at which to trim an entity that has `n` rows now."""
    return n + max(n // 2, SLACK_ROWS)


def row_key(row: Table, names: Sequence[str]) -> Key:
    return tuple([plain_key(row.columns[name]) for name in names])


def row_keys(table: Table, names: Sequence[str]) -> list[Key]:
    if table.n == 1:
        return [row_key(table, names)]
    return zipped([plain_values(table.columns[name]) for name in names], table.n)


def zipped(columns: list[list[object]], n: int) -> list[Key]:
    return list(zip(*columns, strict=True)) if columns else [()] * n


def as_kept(table: Table) -> Table:
    """Convert a table to the column types that single rows come in, so that adding one is quick."""
    columns = {name: _as_kept(unmasked(column)) for name, column in table.columns.items()}
    return Table(table.n, columns, table.time, table.checkpoints)


def sliced(table: Table, start: int, stop: int) -> Table:
    """Some rows of a table that is `as_kept`, without its checkpoints."""
    part = slice(start, stop)
    columns = {name: _sliced(column, part) for name, column in table.columns.items()}
    time = None if table.time is None else table.time.like(table.time.ticks[part])
    return Table(stop - start, columns, time)


def in_one_unit(first: Times, second: Times) -> tuple[Times, Times]:
    unit = min(first.unit, second.unit)
    return first.in_unit(unit), second.in_unit(unit)


def has_no_time(row: Table) -> bool:
    """Whether a row is on no timeline, in a plan that has a time."""
    return row.time is not None and row.time.ticks.item(0) == NO_TIME


def _as_kept(column: Column) -> Column:
    if isinstance(column, np.ndarray):
        return column if column.dtype == np.float64 else concat([column, np.empty(0)])
    return as_categories(column) if isinstance(column, Text) else column


def _spliced(old: Column, cell: Column, start: int, stop: int) -> Column:
    if type(old) is np.ndarray and type(cell) is np.ndarray and old.dtype == cell.dtype:
        return _joined(old, cell, start, stop)
    if isinstance(old, Times) and isinstance(cell, Times):
        return _spliced_times(old, cell, start, stop)
    if isinstance(old, Categories) and isinstance(cell, Categories):
        levels, code = old.levels, cell.codes
        if code[0] >= 0:
            if (level := cell.levels[code[0]]) not in levels:
                levels = [*levels, level]
            code = np.array([levels.index(level)], np.int32)
        return Categories(_joined(old.codes, code, start, stop), levels)
    return take(concat([old, cell]), np.r_[:start, len(old), stop : len(old)])


def _spliced_times(old: Times, cell: Times, start: int, stop: int) -> Times:
    if old.unit != cell.unit:
        old, cell = in_one_unit(old, cell)
    return old.like(_joined(old.ticks, cell.ticks, start, stop))


def _joined(old: Array, cell: Array, start: int, stop: int) -> Array:
    return np.concatenate((old, cell) if start == len(old) else (old[:start], cell, old[stop:]))


def _sliced(column: Column, part: slice) -> Column:
    if isinstance(column, Times):
        return column.like(column.ticks[part])
    if isinstance(column, Categories):
        return compact(Categories(column.codes[part], column.levels))
    assert isinstance(column, np.ndarray)
    return column[part]
